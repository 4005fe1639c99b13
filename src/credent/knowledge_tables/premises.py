"""A cell of conditions: `G1 AND (G2 OR G3)`, `yellow leaves; soft stem` or `G1, G2`."""

from __future__ import annotations

import json
import re
from collections import Counter

from credent.errors import CredentError
from credent.knowledge_tables.columns import Column
from credent.knowledge_tables.glossary import Glossary
from credent.knowledge_tables.headings import Topic
from credent.knowledge_tables.options import option
from credent.language.grammar import MAX_NESTING
from credent.model.conditions import And, Condition, Not, Or
from credent.tabular.cells import is_code, key_of


def _words(*words: str) -> str:
    return rf"(?<![^\s)])(?:{'|'.join(words)})(?![^\s(])"


_OR = re.compile(_words("OR", "ATAU"))
_AND = re.compile(_words("AND", "DAN"))
_SEMICOLON = re.compile(";")
_COMMA = re.compile(r",(?!\d)|(?<!\d),")
_OPERATOR = re.compile(f";|{_OR.pattern}|{_AND.pattern}")
_NOT = re.compile(r"NOT(?![^\s(])")
_IF = re.compile(r"\A(?:IF|JIKA)\s")
_PARENTHESIS = re.compile(r"[()]")
_WEIGHT_INSIDE = re.compile(r"\b(\w+) ?[(:=] ?-?[01][.,]\d+\)?(?=$|[;,]| AND | OR )")

# Between codes nothing is part of a name, so there are more ways to list them.
_CODE_TOKEN = re.compile(r"[^\s,;&+()|\[\]'\"]+|[,;&+()|]")
_OPERATOR_FOR = {
    **{word: word.upper() for word in ("and", "dan", "or", "atau", "not", "if", "jika", "(", ")")},
    **dict.fromkeys(",;|", ";"),
    **dict.fromkeys("&+", "AND"),
}


# A collection as Python, JSON or R writes it: `frozenset({'a', 'b'})`, `["a", "b"]` or `{a,b}`.
_COLLECTION = re.compile(
    r"(?:(?:frozen)?set\(|c(?=\())?([\[{(])(.*?)[\]})]\)?|(?:frozen)?set\(\)", re.S
)
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


def collected(text: str) -> list[str] | None:
    """The items of a cell that holds a collection. None for any other cell."""
    found = _COLLECTION.fullmatch(text)
    if found is None:
        return None
    inside = found[2] or ""
    between = _QUOTED.sub("", inside)
    if not between.strip(", "):
        return list(map(_unquoted, _QUOTED.findall(inside)))
    if _QUOTED.match(inside.lstrip("[{( ")) and found[1] != "(":
        hint = "give each condition a row, with any weight in a column"
        raise CredentError(f'"{text}" is not a plain list of names', hint=hint)
    is_list = found[1] == "{" or (found[1] == "[" and "," in inside)
    if is_list and not re.search(r"[\[\]{}]", inside):
        return list(filter(None, map(str.strip, inside.split(","))))
    return None


def _unquoted(item: str) -> str:
    try:
        return str(json.loads(item))
    except ValueError:
        return re.sub(r"\\(['\\])", r"\1", item[1:-1])


def joined(kind: type[And] | type[Or], parts: list[Condition]) -> Condition:
    distinct = tuple(dict.fromkeys(parts))
    return distinct[0] if len(distinct) == 1 else kind(distinct)


class PremiseReader:
    """Reads the cells of one column. A name that a table defines is never split."""

    def __init__(self, glossary: Glossary, kind: Topic, column: Column, listing: bool) -> None:
        self._glossary, self._kind = glossary, kind
        #: The user has said that cells hold lists, so `|` separates their items.
        self._listing = listing
        plural = column.title.casefold().endswith("s")
        announced = plural or bool(column.heading.topics & {Topic.IF, Topic.CONDITION, Topic.RULE})
        self._has_operators = announced or listing or _shows_operators(column)
        self._has_commas = column.mostly(_COMMA.search) and (announced or _shares_pieces(column))
        self._read: dict[str, Condition] = {}

    def read(self, text: str) -> Condition:
        if text not in self._read:
            known = self._glossary.find(self._kind, text)
            self._read[text] = known or self._premise(" ".join(text.split()))
        return self._read[text]

    def _premise(self, text: str) -> Condition:
        weighted = _WEIGHT_INSIDE.findall(text)
        if len(weighted) > 1 or any(map(is_code, weighted)):
            hint = "give each condition a row, with its weight in a column"
            raise CredentError(f'"{text}" has a weight inside it', hint=hint)
        if names := collected(text):
            return joined(And, [self._glossary.mention(self._kind, name) for name in names])
        codes = self._between_codes(text)
        if codes is None and not self._has_operators:
            return self._names(text)
        text = _IF.sub("", codes or text)
        if _OPERATOR.search(text) and text.count("(") != text.count(")"):
            raise CredentError(f'the parentheses in "{text}" do not match')
        return self._condition(text, 0)

    def _between_codes(self, text: str) -> str | None:
        """The cell with its operators in capitals, if all its other words are codes."""
        tokens = _CODE_TOKEN.findall(text)
        words = [token for token in tokens if token.casefold() not in _OPERATOR_FOR]
        if not words or not all(is_code(w) or self._glossary.knows(self._kind, w) for w in words):
            return None
        if len(words) == len(tokens) and not all(map(is_code, words)):
            return None
        if "|" in tokens and not self._listing:
            hint = f"write AND or OR, or pass {option('conditions')} if it is a list"
            raise CredentError(f'"|" in "{text}" could mean OR, or just separate', hint=hint)
        if len(words) == len(tokens):
            return ";".join(words)
        return " ".join(_OPERATOR_FOR.get(token.casefold(), token) for token in tokens)

    def _condition(self, text: str, depth: int) -> Condition:
        if depth > MAX_NESTING:
            raise CredentError(f"the conditions are nested more than {MAX_NESTING} levels deep")
        if not text:
            raise CredentError("an operator has no condition beside it")
        if known := self._glossary.find(self._kind, text):
            return known
        items, alternatives = _split(text, _SEMICOLON), _split(text, _OR)
        if len(items) > 1 and len(alternatives) > 1 and all(items):
            hint = "put parentheses around the conditions that belong together"
            raise CredentError(f'"{text}" mixes a list with OR', hint=hint)
        if len(items) > 1:
            return self._each(And, list(filter(None, items)) or [""], depth)
        if len(alternatives) > 1:
            return self._each(Or, alternatives, depth)
        if len(parts := _split(text, _AND)) > 1:
            return self._each(And, parts, depth)
        if _NOT.match(text):
            return Not(self._condition(text[len("NOT") :].strip(), depth + 1))
        if _is_group(text):
            return self._condition(text[1:-1].strip(), depth + 1)
        return self._names(text)

    def _each(self, kind: type[And] | type[Or], parts: list[str], depth: int) -> Condition:
        return joined(kind, [self._condition(part, depth) for part in parts])

    def _names(self, text: str) -> Condition:
        """One name, or several with commas between them."""
        pieces = list(filter(None, _split(text, _COMMA)))
        listed = self._kind in self._glossary.lists and all(
            self._glossary.knows(self._kind, piece) for piece in pieces
        )
        names = pieces if pieces and (listed or self._has_commas) else [text]
        return joined(And, [self._glossary.mention(self._kind, name) for name in names])


def _split(text: str, separator: re.Pattern[str]) -> list[str]:
    """The pieces between those separators that stand outside all parentheses."""
    pieces, start, scanned, depth = [], 0, 0, 0
    for found in separator.finditer(text):
        depth += text.count("(", scanned, found.start()) - text.count(")", scanned, found.start())
        scanned = found.start()
        if depth <= 0:
            pieces.append(text[start : found.start()].strip())
            start = found.end()
    return [*pieces, text[start:].strip()]


def _is_group(text: str) -> bool:
    """Whether one pair of parentheses holds all of the text."""
    depth = 0
    for found in _PARENTHESIS.finditer(text) if text.startswith("(") else ():
        depth += 1 if found[0] == "(" else -1
        if depth == 0:
            return found.end() == len(text)
    return False


def _shows_operators(column: Column) -> bool:
    """Whether a column headed only `symptom` holds conditions, and not names with `;` or AND."""
    compound = [cell for cell in set(column.cells) if _OPERATOR.search(cell)]
    singles = set(map(key_of, column.cells))
    return column.mostly(_OPERATOR.search) or any(
        (not cell.isupper() and (_AND.search(cell) or _OR.search(cell)))
        or any(key_of(piece) in singles for piece in _OPERATOR.split(cell))
        for cell in compound
    )


def _shares_pieces(column: Column) -> bool:
    pieces = Counter(key_of(piece) for cell in set(column.cells) for piece in _split(cell, _COMMA))
    return any(uses > 1 for piece, uses in pieces.items() if piece)
