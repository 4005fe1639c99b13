"""The statements in the tables, by code and by name."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

from credent.errors import CredentError, Place
from credent.knowledge_tables.columns import Column, is_prose, is_remark
from credent.knowledge_tables.headings import Topic, words_of
from credent.knowledge_tables.mapping import KINDS, Content, Side, Table
from credent.model.patterns import Pattern
from credent.model.statements import Quoted, Variable, fold, spell, tokenize, trim
from credent.tabular.cells import is_code, is_formula_error, is_number, key_of
from credent.values.near_misses import did_you_mean, nearest

#: A code and a name in one cell: `blight (P1)`, `P1 (blight)`, `[P1] blight` or `P1 - blight`.
_BETWEEN_CODE_AND_NAME = re.compile(r"[()\[\]:]| [-–] ")
_BETWEEN_CODES = re.compile(r"(?:[\s,;&\[\]'\"]|(?<![Ee])\+)+")
#: What a list may use as its names, if it has no column of names.
_NAME_SUBSTITUTES = (Topic.NAME, Topic.QUESTION, Topic.FACT, Topic.DESCRIPTION, Topic.OTHER)


class Listed(NamedTuple):
    """A question, a symptom or a disease."""

    kind: Topic
    code: str
    name: str
    place: Place | None = None
    #: The column that holds its name, unless a description or similar text is used as one.
    column: Column | None = None


class Glossary:
    """Gives a placeholder for each statement, because its wording depends on all the others."""

    def __init__(self) -> None:
        self._items: dict[Pattern, Listed] = {}
        self._codes: dict[Topic, dict[str, Pattern]] = defaultdict(dict)
        self._names: dict[Topic, dict[str, list[Pattern]]] = defaultdict(dict)
        #: What rules mention without any table defining it.
        self._undefined: dict[str, Pattern] = {}
        #: For each kind, the table that lists every statement of it.
        self.lists: dict[Topic, str] = {}
        self.lists_without_codes: dict[Topic, str] = {}

    def define(self, item: Listed, other_codes: Sequence[str] = ()) -> bool:
        """Returns whether it is new. A code keeps the first name that it gets."""
        name, code = key_of(item.name), key_of(item.code)
        same_name = self._names[item.kind].get(name, [])
        statement = self._codes[item.kind].get(code) if code else next(iter(same_name), None)
        if statement is not None:
            _check_same_name(self._items[statement], item)
            return False
        if same_name and not self._items[same_name[0]].code:
            statement = same_name[0]
            self._items[statement] = item
        else:
            statement = self._same_in_other_kind(code, name) or self._add(item)
            self._names[item.kind].setdefault(name, []).append(statement)
        for each in filter(None, (code, *map(key_of, other_codes))):
            self._codes[item.kind].setdefault(each, statement)
        return True

    def find_own(self, kind: Topic, text: str) -> Pattern | None:
        """What a table of this kind defines under this code or name."""
        key = key_of(text)
        if statement := self._codes[kind].get(key):
            return statement
        same_name = self._names[kind].get(key, [])
        if len(same_name) > 1:
            codes = " and ".join(self._items[each].code for each in same_name[:2])
            raise CredentError(f'"{text}" is the name of both {codes}', hint="write its code")
        return same_name[0] if same_name else None

    def find(self, kind: Topic, text: str, *, by_any_name: bool = True) -> Pattern | None:
        """A statement of this kind or else of another, since rules may be chained."""
        if found := self.find_own(kind, text):
            return found
        if is_number(text):
            return None
        for other in KINDS:
            found = (
                self.find_own(other, text) if by_any_name else self._codes[other].get(key_of(text))
            )
            if found:
                return found
        return self._undefined.get(key_of(text))

    def knows(self, kind: Topic, text: str) -> bool:
        """Whether a table has defined or used this code or name for this kind."""
        key = key_of(text)
        met = self._undefined.get(key)
        defined = key in self._codes[kind] or key in self._names[kind]
        return defined or (met is not None and self._items[met].kind is kind)

    def mention(self, kind: Topic, text: str, *, by_any_name: bool = True) -> Pattern:
        """The statement that a rule means. It may be new only if no table lists its kind."""
        if found := self.find(kind, text, by_any_name=by_any_name):
            return found
        if found := self._find_by_both(kind, text):
            return found
        if kind in self.lists:
            raise self._undefined_error(kind, text)
        if is_number(text):
            # Symptom 1 and disease 1 are not one statement.
            self.define(Listed(kind, text, f"{kind.value} {text}"))
            return self._codes[kind][key_of(text)]
        statement = self._undefined[key_of(text)] = self._add(Listed(kind, "", text))
        return statement

    def check_lists_have_codes(self, used: Collection[Pattern]) -> None:
        """Refuses rules in codes beside a list without codes: no fact told by name would count."""
        for kind, table in self.lists_without_codes.items():
            items = [
                item for each, item in self._items.items() if item.kind is kind and each in used
            ]
            if items and all(not item.place and is_code(item.code or item.name) for item in items):
                raise CredentError(
                    f'the rules have codes such as "{items[0].code or items[0].name}" for each '
                    f"{kind.value}, but this list has only names",
                    Place(table),
                    'add a column "code" that holds the code of each name',
                )

    def wordings(self) -> dict[Pattern, Pattern]:
        """The sentence for each placeholder: its name, with its code where names clash."""
        names = Counter(_folded(item.name) for item in self._items.values())
        taken = {name for name, uses in names.items() if uses == 1}
        sentences = {}
        for statement, item in self._items.items():
            text = item.name
            if names[_folded(text)] > 1:
                text = next(each for each in _distinct(item) if _folded(each) not in taken)
                taken.add(_folded(text))
            sentences[statement] = Pattern(_literal(text))
        return sentences

    def aliases(
        self, sentences: dict[Pattern, Pattern], used: Collection[Pattern], concluded: set[Pattern]
    ) -> Iterator[tuple[str, Pattern]]:
        """The other texts for each statement. A shared text means the fact, not the conclusion."""
        meanings: dict[tuple[Any, ...], list[tuple[str, Pattern]]] = defaultdict(list)
        for statement, item in self._items.items():
            reworded = sentences[statement].terms != _literal(item.name)
            unmentioned = statement not in used and not item.code
            for text in filter(None, (item.code, item.name if reworded or unmentioned else "")):
                meanings[_folded(text)].append((text, statement))
        for rivals in meanings.values():
            told = [
                (text, each)
                for text, each in rivals
                if each not in concluded and self._items[each].kind is not Topic.DISEASE
            ]
            yield from ((_spelled(text), sentences[each]) for text, each in told or rivals)

    def _find_by_both(self, kind: Topic, text: str) -> Pattern | None:
        """Finds `blight (P1)`. The name may lack some words, but may not have extra ones."""
        parts = list(filter(None, map(str.strip, _BETWEEN_CODE_AND_NAME.split(text))))
        for code, name in ((parts[0], parts[1:]), (parts[-1], parts[:-1])) if parts[1:] else ():
            found = self._codes[kind].get(key_of(code))
            words = words_of(" ".join(name))
            if found and words and words <= words_of(self._items[found].name):
                rivals = self._names[kind].get(key_of(" ".join(name)), [found])
                return found if found in rivals else None
        return None

    def _add(self, item: Listed) -> Pattern:
        for text in filter(None, (item.code, item.name)):
            if is_formula_error(text):
                raise CredentError(f"{text} is a spreadsheet's error, and no code or name")
            tokenize(text)  # Refuses a name without a word while its cell is known.
        statement = Pattern((len(self._items),))
        self._items[statement] = item
        return statement

    def _same_in_other_kind(self, code: str, name: str) -> Pattern | None:
        """The statement of another kind with this code and name. It links two tiers of rules."""
        if code and not is_number(code):
            for codes in self._codes.values():
                if code in codes and key_of(self._items[codes[code]].name) == name:
                    return codes[code]
        return None

    def _undefined_error(self, kind: Topic, text: str) -> CredentError:
        items = [item for item in self._items.values() if item.kind is kind]
        coded = is_code(text) and any(item.code for item in items)
        match = did_you_mean(text, [item.code if coded else item.name for item in items])
        remedy = f"add it to {self.lists[kind]}"
        cause = f'no table defines the {"code" if coded else kind.value} "{text}"'
        return CredentError(cause, hint=f"{match} If not, {remedy}" if match else remedy)


def _check_same_name(first: Listed, second: Listed) -> None:
    """A code has one name, although another table may shorten it or misspell it."""
    old, new = key_of(first.name), key_of(second.name)
    if old == new or first.column is None or second.column is None:
        return
    if first.column is second.column or not (old in new or new in old or nearest(old, [new])):
        cause = f'{second.code} is "{second.name}" here, but "{first.name}" at {first.place}'
        raise CredentError(cause, hint="give each code one name")


def _literal(name: str) -> tuple[Any, ...]:
    """The tokens of a name, in which `?x` is a word."""
    return tuple([Quoted(t) if isinstance(t, Variable) else t for t in tokenize(name)])


def _spelled(text: str) -> str:
    has_variable = any(isinstance(token, Variable) for token in tokenize(text))
    return spell(_literal(text)) if has_variable else " ".join(text.split())


def _folded(name: str) -> tuple[Any, ...]:
    return tuple(map(fold, _literal(name)))


def _distinct(item: Listed) -> Iterator[str]:
    name, kind = trim(item.name), item.kind.value
    yield f"{name} ({item.code or kind})"
    for number in count(1):
        yield f"{name} ({kind} {item.code})" if number == 1 else f"{name} ({kind} {number})"


def read_glossary(tables: Sequence[Table], chosen: Sequence[Table]) -> Glossary:
    """Lists come first, and among them those that are named after what they list."""
    glossary = Glossary()
    # Chosen rules that give names to all their own codes need no other table.
    are_rules = all(table.content is Content.RULES for table in chosen)
    if are_rules and all(each.code and each.name for table in chosen for each in table.sides):
        tables = chosen
    tables = [table for table in tables if table in chosen or not _reuses_codes(table)]
    lists = [table for table in tables if table.content is Content.LIST and len(table.sides) == 1]
    for table in sorted(lists, key=lambda table: (not table.topic, not table.sides[0].name)):
        _read_list(table, glossary, is_chosen=table in chosen)
    beside_rules = [each for each in tables if each.content in (Content.RULES, Content.RULE_PARTS)]
    for table in sorted(beside_rules, key=lambda table: not table.topic):
        for side in table.sides:
            if side.code and side.name:
                _define_rows(table, side, glossary, is_chosen=table in chosen)
                if table.topic is side.kind and side.code.is_unique:
                    glossary.lists.setdefault(side.kind, table.grid.name)
    return glossary


def _reuses_codes(table: Table) -> bool:
    """Whether one code has several names, which then are something else, such as past answers."""
    named = [(each.name, each.code) for each in table.sides if each.code and each.name]
    is_list = table.content is Content.LIST and table.topic and len(table.label) == 1
    return not is_list and not all(table.follows(name, code) for name, code in named)


def _read_list(table: Table, glossary: Glossary, is_chosen: bool) -> None:
    kind, code, name = side = table.sides[0]
    is_named_for_it = table.topic is kind
    if name is None and (is_named_for_it or (kind not in glossary.lists and side.key.is_unique)):
        name = _name_substitute(table, side.key)
    if name is None or not (code or is_named_for_it or table.having(Topic.CODE)):
        return
    keys = table.having(Topic.CODE, Topic.NUMBER)
    if code is None and keys and (is_named_for_it or keys[0].topic is Topic.CODE):
        code = keys[0] if keys[0].is_unique else None
    side = Side(kind, code, name)
    _define_rows(table, side, glossary, is_chosen)
    if code:
        glossary.lists.setdefault(kind, table.grid.name)
    else:
        glossary.lists_without_codes.setdefault(kind, table.grid.name)


def _name_substitute(table: Table, code: Column) -> Column | None:
    columns = [column for topic in _NAME_SUBSTITUTES for column in table.having(topic)]
    texts = [c for c in columns if c is not code and c.cells and not c.mostly(is_number)]
    if not texts or texts[0].topic is Topic.NAME:
        return next(iter(texts), None)
    unknown = [column for column in texts if column.topic is Topic.OTHER and not is_remark(column)]
    names = [column for column in unknown if Topic.NAME in column.heading.topics]
    if texts[0].topic is Topic.DESCRIPTION and is_prose(texts[0]):
        names += [c for c in unknown if c.index < texts[0].index and c.is_unique]
    return (names or texts)[0]


def _other_codes(table: Table, side: Side) -> list[Column]:
    """A database's `id` beside `kode_gejala`: other tables may refer to either."""
    topics = (side.kind, Topic.CODE) if table.topic is side.kind else (side.kind,)
    return [c for c in table.columns if c.topic in topics and c.says_code and c is not side.code]


def _define_rows(table: Table, side: Side, glossary: Glossary, is_chosen: bool) -> None:
    grid, others = table.grid, _other_codes(table, side)
    is_name = side.name is not None and side.name.topic not in _NAME_SUBSTITUTES[1:]
    # A table that an option left out may add to a list, but a name that differs is no error.
    names_column = side.name if is_name and (is_chosen or side.kind not in glossary.lists) else None
    for row in grid.rows:
        code, name = (
            row.cells[column.index] if column and column.is_filled(row) else ""
            for column in (side.code, side.name)
        )
        codes = listed_codes(code)
        names = [name] if len(codes) == 1 else name.split(";" if ";" in name else ",")
        if not name or (side.code and not code) or len(codes) != len(names):
            if table.content is Content.LIST:
                table.skipped.add(row.number)
            continue
        with grid.blaming(row, side.key.index):
            for each_code, each_name in zip(codes, names):
                item = Listed(
                    side.kind, each_code, each_name.strip(), grid.place(row), names_column
                )
                if glossary.define(item, [row.cells[column.index] for column in others]):
                    table.taken.update(side.columns + others)


def listed_codes(text: str) -> list[str]:
    """The codes in `P1, P2`. Any other text comes back whole."""
    parts = [part for part in _BETWEEN_CODES.split(text) if part]
    return parts if len(parts) > 1 and all(map(is_code, parts)) else [text]
