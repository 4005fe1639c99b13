"""The tables of a MySQL or PostgreSQL dump. Its statements are read, and never run.

No message quotes the dump, since it may hold anything about anyone.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from attrs import Factory, define

from credent.errors import CredentError, Place, missing_extra
from credent.files import read_text
from credent.tabular.databases.statements import DumpStatement, dialect_of, statements_in
from credent.tabular.databases.stored import StoredTable

with missing_extra("sql", "reading a SQL dump"):
    from sqlglot import Dialect, TokenType, exp
    from sqlglot.errors import SqlglotError
    from sqlglot.tokenizer_core import Token

_NAME = r"""(?:`[^`]+`|"[^"]+"|'[^']+'|\[[^\]]+\]|[\w$]+)"""
#: Only so much of a statement is looked at until its table is known to be wanted.
_OPENING = re.compile(
    r"(?:(?P<use>USE)|(?P<create>CREATE\s+(?:UNLOGGED\s+)?TABLE(?:\s+IF\s+NOT\s+EXISTS)?)"
    r"|(?P<insert>(?:INSERT|REPLACE)(?:\s+(?:IGNORE|DELAYED|LOW_PRIORITY|OR\s+\w+|INTO))*|COPY)"
    r"|(?P<clear>DROP\s+TABLE(?:\s+IF\s+EXISTS)?|TRUNCATE(?:\s+TABLE)?|DELETE\s+FROM)"
    rf"|(?P<update>UPDATE)|(?P<alter>ALTER\s+TABLE(?:\s+ONLY)?))\b\s*(?:(?P<schema>{_NAME})\.)?(?P<table>{_NAME})\s*",
    re.IGNORECASE,
)
_CONSTRAINT = re.compile(
    r"(?i)(?:PRIMARY|FOREIGN|UNIQUE|CONSTRAINT|CHECK|KEY|INDEX|FULLTEXT|SPATIAL|EXCLUDE)\b"
)
#: Only MySQL reserves these. Elsewhere they may name a column.
_INDEX = re.compile(r"(?i)(?:KEY|INDEX|FULLTEXT|SPATIAL)\b")
#: A function that stamps a row with the time of loading, or with a random id.
_STAMP = re.compile(r"(?i)\w*(?:now|date|time|uuid)\w*(?:\(\d*\))?$")
_CODE_POINT = re.compile(r"\\(?:u?([0-9a-fA-F]{4})|\\)")
_NEW_COLUMNS = re.compile(
    rf"(?i)(?:CHANGE|RENAME|DROP\s+COLUMN|ADD\s+(?!\s|{_CONSTRAINT.pattern[4:]}))"
)
_COUNTS = re.compile(r"(?i)\b(?:AUTO_?INCREMENT|(?:BIG|SMALL)?SERIAL|IDENTITY|INTEGER PRIMARY)\b")
_COPY_ESCAPE = re.compile(r"\\(.)")
_COPY_ESCAPES = dict(zip("bfnrtv", "\b\f\n\r\t\v"))
_TEXTS = {TokenType.STRING, TokenType.NATIONAL_STRING, TokenType.BYTE_STRING, TokenType.NUMBER}
_LITERALS = (exp.Literal, exp.National, exp.ByteString, exp.RawString, exp.BitString, exp.Boolean)
_LONGEST_DEFAULT = 5
_EXPORT = "export the database as it now stands, with mysqldump or pg_dump"


class _DumpColumn(NamedTuple):
    name: str
    default: str = ""
    #: Whether the database numbers the rows that leave it out.
    counts: bool = False


@define
class _DumpTable:
    label: str
    database: str
    created: DumpStatement | None = None
    inserts: list[DumpStatement] = Factory(list)
    fault: CredentError | None = None


def read_dump(path: str, encoding: str | None) -> list[StoredTable]:
    text = read_text(path, encoding)
    dialect = dialect_of(text)
    reader = _TableReader(dialect)
    stored = []
    for table in _tables(statements_in(text, path, dialect)):
        columns = reader.columns(table)
        headings = [column.name for column in columns]
        stored.append(
            StoredTable(path, table.label, headings, partial(reader.rows, table, columns))
        )
    if not stored:
        raise CredentError("this dump has no rows", Place(path), "export the data with the tables")
    return stored


def _tables(statements: Iterator[DumpStatement]) -> list[_DumpTable]:
    """Those that have rows at the end, each with the statements that gave them."""
    tables: dict[str, _DumpTable] = {}
    in_use = ""
    for whole in statements:
        if not (opening := _OPENING.match(whole.text)):
            continue
        label, schema = (
            name.strip("`\"'[]") for name in (opening["table"], opening["schema"] or "")
        )
        if opening["use"]:
            in_use = label
            continue
        statement, database = whole._replace(text=whole.text[opening.end() :]), schema or in_use
        table = tables.setdefault(label.casefold(), _DumpTable(label, database))
        if table.inserts and database and table.database not in ("", database):
            cause = f"two databases of this dump have a table {label}"
            table.fault = CredentError(cause, whole.place, "export one of them")
        elif opening["insert"]:
            table.inserts.append(statement)
        elif opening["create"]:
            table.created, table.database = statement, database
        elif opening["clear"] and not re.search(r"(?i)\b(?:WHERE|LIMIT)\b", statement.text):
            others = re.findall(rf",\s*(?:{_NAME}\.)?({_NAME})", statement.text)
            for each in (label, *(name.strip("`\"'[]") for name in others)):
                tables.setdefault(each.casefold(), _DumpTable(each, database)).inserts.clear()
        elif table.inserts and (not opening["alter"] or _NEW_COLUMNS.match(statement.text)):
            cause = f"this statement changes {label}, and no statement is ever run"
            table.fault = CredentError(cause, whole.place, _EXPORT)
    return [table for table in tables.values() if table.inserts]


class _TableReader:
    """Each statement comes without its opening, and so starts after the table's name."""

    def __init__(self, dialect: str) -> None:
        self._dialect, self._is_mysql = Dialect.get_or_raise(dialect), dialect == "mysql"

    def columns(self, table: _DumpTable) -> list[_DumpColumn]:
        """As it was created or, in a dump of data alone, as its first rows name them."""
        text = (statement := table.created or table.inserts[0]).text
        try:
            tokens = self._tokens(statement)
            listed, _ = _list_at(tokens, 0, statement) if text.startswith("(") else ([], 0)
            own = [each for each in listed if not self._is_constraint(text, each[0].start)]
            return [self._column(each, statement) for each in own]
        except CredentError as error:
            table.fault = error
            return []

    def rows(self, table: _DumpTable, columns: Sequence[_DumpColumn]) -> Iterator[list[str]]:
        if table.fault:
            raise table.fault
        names, last = [column.name.casefold() for column in columns], 0
        ids = set()
        for statement in table.inserts:
            listed, rows = self._inserted(statement)
            if not (names and set(listed) <= set(names)):
                cause = f"the dump does not say what the columns of {table.label} are"
                raise CredentError(cause, statement.place, _EXPORT)
            for cells in rows:
                if len(cells) != len(listed or names):
                    cause = f"a row of {table.label} has too few values, or too many"
                    raise CredentError(cause, statement.place)
                given = dict(zip(listed or names, cells))
                row = [
                    c.default if (v := given.get(n)) is None else v for n, c in zip(names, columns)
                ]
                for at in (at for at, column in enumerate(columns) if column.counts):
                    row[at] = row[at] or str(last + 1)
                    last = max(last, int(row[at])) if re.fullmatch(r"\d{1,20}", row[at]) else last
                if names[0] == "id" or columns[0].counts:
                    if row[0] in ids and row[0]:
                        cause = f"two rows of {table.label} have one id"
                        raise CredentError(cause, statement.place, _EXPORT)
                    ids.add(row[0])
                yield row

    def _column(self, tokens: Sequence[Token], statement: DumpStatement) -> _DumpColumn:
        words = [token for token in tokens[1:] if token.token_type is not TokenType.STRING]
        counts = _COUNTS.search(" ".join(token.text for token in words)) is not None
        kinds = [token.token_type for token in tokens]
        after = tokens[kinds.index(TokenType.DEFAULT) + 1 :] if TokenType.DEFAULT in kinds else []
        return _DumpColumn(tokens[0].text, self._default(after, statement), counts)

    def _is_constraint(self, text: str, at: int) -> bool:
        return bool(_CONSTRAINT.match(text, at) and (self._is_mysql or not _INDEX.match(text, at)))

    def _default(self, tokens: Sequence[Token], statement: DumpStatement) -> str:
        """The shortest constant that these start with. Empty if it would have to be worked out."""
        if tokens and tokens[0].token_type is TokenType.IDENTIFIER:
            # SQLite takes text in double quotes.
            return tokens[0].text
        for end in range(1, min(len(tokens), _LONGEST_DEFAULT) + 1):
            with suppress(CredentError):
                return self._value([*tokens[:end]], statement) or ""
        return ""

    def _inserted(self, statement: DumpStatement) -> tuple[list[str], Iterator[list[str | None]]]:
        """The columns that a statement names, and its rows. None stands for DEFAULT."""
        tokens = self._tokens(statement)
        listed, at = _list_at(tokens, 0, statement) if statement.text[:1] == "(" else ([], 0)
        names = [each[0].text.casefold() for each in listed]
        rest = " ".join(token.text.upper() for token in tokens[at : at + 4])
        if rest == "FROM STDIN":
            return names, _copied(statement.data)
        if not (opening := re.match(r"(?:OVERRIDING \w+ VALUE )?VALUES?\b", rest)):
            raise _unreadable(statement)
        return names, self._values(tokens, at + len(opening[0].split()), statement)

    def _values(
        self, tokens: list[Token], at: int, statement: DumpStatement
    ) -> Iterator[list[str | None]]:
        while True:
            values, at = _list_at(tokens, at, statement)
            yield [self._value(each, statement) for each in values]
            if at == len(tokens) or tokens[at].token_type is TokenType.ON:
                return
            if tokens[at].token_type is not TokenType.COMMA:
                raise _unreadable(statement)
            at += 1

    def _value(self, tokens: list[Token], statement: DumpStatement) -> str | None:
        if len(tokens) == 1 and (kind := tokens[0].token_type) in _PLAIN:
            return tokens[0].text if kind in _TEXTS else _PLAIN[kind]
        # The parser would log a query that it cannot read.
        if any(token.token_type in (TokenType.SELECT, TokenType.WITH) for token in tokens):
            raise _unreadable(statement)
        try:
            [node] = self._dialect.parser().parse_into(exp.Condition, tokens, statement.text)
        except (SqlglotError, RecursionError):
            raise _unreadable(statement) from None
        if (text := _constant(node)) is None:
            raise _unreadable(statement)
        return text

    def _tokens(self, statement: DumpStatement) -> list[Token]:
        try:
            return self._dialect.tokenize(statement.text)
        except SqlglotError:
            raise _unreadable(statement) from None


_PLAIN = {**dict.fromkeys([*_TEXTS, TokenType.DEFAULT]), TokenType.NULL: ""}
_DEPTH = {
    TokenType.L_PAREN: 1,
    TokenType.L_BRACKET: 1,
    TokenType.R_PAREN: -1,
    TokenType.R_BRACKET: -1,
}


def _list_at(
    tokens: list[Token], start: int, statement: DumpStatement
) -> tuple[list[list[Token]], int]:
    """The items between the parenthesis at `start` and its partner, and where the rest begins."""
    items, first, depth = [], start + 1, 0
    for at in range(start, len(tokens)):
        kind = tokens[at].token_type
        depth += _DEPTH.get(kind, 0)
        if depth <= 0 or (depth == 1 and kind is TokenType.COMMA):
            if at <= first:
                break
            items.append(tokens[first:at])
            first = at + 1
            if not depth:
                return items, first
    raise _unreadable(statement)


def _constant(node: object) -> str | None:
    """None if it would have to be worked out. Bytes, and the time of loading, are left empty."""
    if isinstance(node, (exp.Cast, exp.Paren, exp.Introducer)):
        return _constant(node.expression if isinstance(node, exp.Introducer) else node.this)
    if isinstance(node, _LITERALS):
        return str(node.this)
    if isinstance(node, exp.Neg) and node.this.is_number:
        return f"-{node.this.this}"
    if isinstance(node, exp.Array) and all(isinstance(e, exp.Literal) for e in node.expressions):
        return json.dumps([each.this for each in node.expressions], ensure_ascii=False)
    # SQLite writes a line break as replace('a\nb', '\n', char(10)).
    if isinstance(node, exp.Chr):
        return {"10": "\n", "13": "\r"}.get(",".join(each.name for each in node.expressions))
    if isinstance(node, exp.Replace):
        text, old, new = (
            _constant(node.args.get(k)) for k in ("this", "expression", "replacement")
        )
        return text.replace(old, new) if text and old and new in ("\n", "\r") else None
    if isinstance(node, exp.HexString) and len(node.this) <= 2:
        return str(node.this)
    # From version 3.50 it writes unistr('a\u000ab').
    if isinstance(node, exp.Anonymous) and node.name.lower() == "unistr" and node.expressions:
        text = _constant(node.expressions[0])
        return text and _CODE_POINT.sub(lambda m: chr(int(m[1], 16)) if m[1] else "\\", text)
    is_stamp = isinstance(node, exp.Func) and _STAMP.match(node.sql())
    return "" if is_stamp or isinstance(node, (exp.Null, exp.HexString)) else None


def _copied(data: str) -> Iterator[list[str | None]]:
    def unescaped(cell: str) -> str:
        return _COPY_ESCAPE.sub(lambda found: _COPY_ESCAPES.get(found[1], found[1]), cell)

    for line in data.split("\n")[:-1]:
        cells = line.rstrip("\r ").split("\t")
        yield ["" if cell == r"\N" else unescaped(cell) for cell in cells]


def _unreadable(statement: DumpStatement) -> CredentError:
    cause = "this statement is cut short, or has a value that is not a plain number or text"
    return CredentError(cause, statement.place, _EXPORT)
