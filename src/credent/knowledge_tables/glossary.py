"""The statements that tables speak of, by code and by name."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

from credent.errors import CredentError, Place
from credent.knowledge_tables.columns import Column
from credent.knowledge_tables.headings import Role, words_of
from credent.knowledge_tables.subjects import KINDS
from credent.model.conditions import Pattern
from credent.model.statements import Quoted, Variable, fold, spell, tokenize, trim
from credent.tabular.cells import is_code, is_number, key_of
from credent.values.near_misses import did_you_mean, nearest

_SPREADSHEET_ERROR = re.compile(r"#(?:[A-Z/0]+[!?]|N/A)")
#: A code and a name in one cell: `blight (P1)`, `P1 (blight)`, `[P1] blight` or `P1 - blight`.
_BETWEEN_CODE_AND_NAME = re.compile(r"[()\[\]:]| [-–] ")


class Item(NamedTuple):
    """A question, a symptom or a disease."""

    kind: Role
    code: str
    name: str
    place: Place | None = None
    #: The column that holds its name, unless a description or the like stands in for one.
    column: Column | None = None


class Glossary:
    """Hands out a stand-in for each statement, because its wording depends on all the others."""

    def __init__(self) -> None:
        self._items: dict[Pattern, Item] = {}
        self._codes: dict[Role, dict[str, Pattern]] = defaultdict(dict)
        self._names: dict[Role, dict[str, list[Pattern]]] = defaultdict(dict)
        #: What rules mention without any table defining it.
        self._undefined: dict[str, Pattern] = {}
        #: For each kind, the table that lists every statement of it.
        self.lists: dict[Role, str] = {}
        self.lists_without_codes: dict[Role, str] = {}

    def define(self, item: Item, other_codes: Sequence[str] = ()) -> bool:
        """Whether it is new. The first to name a code wins."""
        name, code = key_of(item.name), key_of(item.code)
        namesakes = self._names[item.kind].get(name, [])
        statement = self._codes[item.kind].get(code) if code else next(iter(namesakes), None)
        if statement is not None:
            _check_same_name(self._items[statement], item)
            return False
        if namesakes and not self._items[namesakes[0]].code:
            statement = namesakes[0]
            self._items[statement] = item
        else:
            statement = self._twin(code, name) or self._add(item)
            self._names[item.kind].setdefault(name, []).append(statement)
        for each in filter(None, (code, *map(key_of, other_codes))):
            self._codes[item.kind].setdefault(each, statement)
        return True

    def find_own(self, kind: Role, text: str) -> Pattern | None:
        """What a table of this kind defines under this code or name."""
        key = key_of(text)
        if statement := self._codes[kind].get(key):
            return statement
        namesakes = self._names[kind].get(key, [])
        if len(namesakes) > 1:
            codes = " and ".join(self._items[each].code for each in namesakes[:2])
            raise CredentError(f'"{text}" is the name of both {codes}', hint="write its code")
        return namesakes[0] if namesakes else None

    def find(self, kind: Role, text: str, *, by_any_name: bool = True) -> Pattern | None:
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

    def knows(self, kind: Role, text: str) -> bool:
        """Whether a code or name of this kind has been met."""
        key = key_of(text)
        met = self._undefined.get(key)
        defined = key in self._codes[kind] or key in self._names[kind]
        return defined or (met is not None and self._items[met].kind is kind)

    def mention(self, kind: Role, text: str, *, by_any_name: bool = True) -> Pattern:
        """The statement that a rule means. It may be new only if no table lists its kind."""
        if found := self.find(kind, text, by_any_name=by_any_name):
            return found
        if found := self._find_by_both(kind, text):
            return found
        if kind in self.lists:
            raise self._undefined_error(kind, text)
        if is_number(text):
            # Symptom 1 and disease 1 are not one statement.
            self.define(Item(kind, text, f"{kind.value} {text}"))
            return self._codes[kind][key_of(text)]
        statement = self._undefined[key_of(text)] = self._add(Item(kind, "", text))
        return statement

    def check_lists_are_reached(self, used: Collection[Pattern]) -> None:
        """Rules in codes and a list without any never meet, so no fact told by name would count."""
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
        """The sentence for each stand-in: its name, with its code where names clash."""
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
        """Each other text for a statement. A shared one means what is told, not concluded."""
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
                if each not in concluded and self._items[each].kind is not Role.DISEASE
            ]
            yield from ((_spelled(text), sentences[each]) for text, each in told or rivals)

    def _find_by_both(self, kind: Role, text: str) -> Pattern | None:
        """A code with its name beside it, of which words may be left out but none added."""
        parts = list(filter(None, map(str.strip, _BETWEEN_CODE_AND_NAME.split(text))))
        for code, name in ((parts[0], parts[1:]), (parts[-1], parts[:-1])) if parts[1:] else ():
            found = self._codes[kind].get(key_of(code))
            words = words_of(" ".join(name))
            if found and words and words <= words_of(self._items[found].name):
                rivals = self._names[kind].get(key_of(" ".join(name)), [found])
                return found if found in rivals else None
        return None

    def _add(self, item: Item) -> Pattern:
        for text in filter(None, (item.code, item.name)):
            if _SPREADSHEET_ERROR.fullmatch(text):
                raise CredentError(f"{text} is a spreadsheet's error, and no code or name")
            tokenize(text)  # Refuses a name without a word while its cell is known.
        statement = Pattern((len(self._items),))
        self._items[statement] = item
        return statement

    def _twin(self, code: str, name: str) -> Pattern | None:
        """The same code and name under another kind: a step between two tiers."""
        if code and not is_number(code):
            for codes in self._codes.values():
                if code in codes and key_of(self._items[codes[code]].name) == name:
                    return codes[code]
        return None

    def _undefined_error(self, kind: Role, text: str) -> CredentError:
        items = [item for item in self._items.values() if item.kind is kind]
        coded = is_code(text) and any(item.code for item in items)
        match = did_you_mean(text, [item.code if coded else item.name for item in items])
        remedy = f"add it to {self.lists[kind]}"
        cause = f'no table defines the {"code" if coded else kind.value} "{text}"'
        return CredentError(cause, hint=f"{match} If not, {remedy}" if match else remedy)


def _check_same_name(first: Item, second: Item) -> None:
    """A code has one name, although another table may shorten it or spell it a little otherwise."""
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


def _distinct(item: Item) -> Iterator[str]:
    name, kind = trim(item.name), item.kind.value
    yield f"{name} ({item.code or kind})"
    for number in count(1):
        yield f"{name} ({kind} {item.code})" if number == 1 else f"{name} ({kind} {number})"
