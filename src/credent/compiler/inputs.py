"""A ruleset's inputs, and the reading of a record by them. Only declared fields are touched."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date
from enum import Enum
from functools import cached_property, lru_cache
from numbers import Number
from typing import Any

from credent.errors import CredentError, InvalidInput
from credent.model.expressions import Each, Expression, Item, Name, operands_of
from credent.model.inputs import Input, Misfit, is_missing
from credent.model.rules import Ruleset, Told, expressions_of
from credent.model.statements import trim
from credent.values.kinds import ANY
from credent.values.near_misses import did_you_mean, typo_of

#: Checked values by the names of their inputs. None withdraws one. A list holds no None, and each
#: record in it is a dictionary of all its declared fields.
Given = dict[str, Any]

#: What is wrong, by where in the record it is.
_Problems = dict[str, CredentError]

_ABSENT: Any = object()
_MISSING = Misfit("is missing")
_MOST_SHOWN = 50

_TO_DECLARE = "declare each field that the rules read, as in: INPUT age: number"


class InputSchema:
    def __init__(self, ruleset: Ruleset) -> None:
        #: All of them, with the fields of lists.
        self.declared: dict[str, Input] = {}
        for each in ruleset.inputs:
            if (first := self.declared.setdefault(each.name, each)) != each:
                raise CredentError(
                    f"{each.name} is declared otherwise at {first.place}", each.place
                )
        self._add_used_fields(ruleset)
        #: The list whose items have this field, or "" for a field of the record itself.
        self.owners = {name: self._checked_owner(name) for name in self.declared}
        fields: dict[str, list[str]] = {"": []}
        for name in sorted(self.declared, key=lambda name: name.count(".")):
            owner = self.owners[name]
            if owner and self.declared[owner].private:
                self.declared[name] = self.declared[name].as_private()
        for name, owner in self.owners.items():
            fields.setdefault(owner, []).append(name)
        #: The declared fields of the record, and of the items of each list that has any.
        self.fields = fields
        #: Those of the record itself: what a case gives, and an engine is given.
        self.top = {name: self.declared[name] for name in fields[""]}
        self.required = frozenset(name for name, each in self.top.items() if each.is_required)
        #: Each `one of` that has sentences.
        self.chosen = [each for each in self.top.values() if each.choices and not each.is_list]
        self._layout, self._facts = _Fields(self, ""), ruleset.facts

    def root_of(self, name: str) -> str:
        """The input of the record itself that holds this one. Any other name is its own root."""
        while self.owners.get(name):
            name = self.owners[name]
        return name

    def owner_of(self, name: str) -> str:
        """As `owners`, for any dotted name."""
        return next((each for each in prefixes(name) if each in self.declared), "")

    def paths_in(self, owner: str) -> dict[str, Input]:
        """The fields of the record, or of the items of a list, by their paths from there."""
        skipped = len(owner) + 1 if owner else 0
        return {name[skipped:]: self.declared[name] for name in self.fields[owner]}

    def layout_of(self, name: str) -> list[Input]:
        """The input with the fields of its items, at any depth."""
        inner = (each for field in self.fields.get(name, ()) for each in self.layout_of(field))
        return [self.declared[name], *inner]

    def read(self, record: Any) -> Given:
        """The inputs that a record gives or withdraws. It may lack any."""
        problems: _Problems = {}
        given = self._read(record, problems)
        _refuse(problems)
        for key in record if not given and isinstance(record, Mapping) else ():
            meant = typo_of(str(key), {*self.top, *(name.partition(".")[0] for name in self.top)})
            if meant not in (None, key):
                raise InvalidInput(f'no input is named "{key}"', hint=f'did you mean "{meant}"?')
        return given

    def read_case(self, record: Any, earlier: Given, is_told: Callable[[Input], bool]) -> Given:
        """All the inputs of a case: those of the record, if there is one, over the earlier ones.

        `is_told` says whether a fact tells a sentence of a `one of`.
        """
        problems: _Problems = {}
        given = {} if record is None else self._read(record, problems)
        if earlier:
            given = earlier | given
        if not given.keys() >= self.required or None in given.values():
            given = {name: value for name, value in given.items() if value is not None}
            for name, each in self.top.items():
                lacks = each.is_required and name not in given and not _is_under(name, problems)
                if lacks and not (each in self.chosen and is_told(each)):
                    problems[name] = _MISSING
        _refuse(problems)
        return given

    def given_by(self, fact: Any) -> tuple[Input, str] | None:
        """For a line such as `claim.amount = 7000`: the input, and the text of its value."""
        if not self.top or not isinstance(fact, Told):
            return None
        name, equals, text = fact.sentence.partition("=")
        found = self.declared.get(name.strip()) if equals else None
        return None if found is None else (found, trim(text))

    @cached_property
    def own(self) -> Given:
        """What the lines beside the rules give. It is shared, and must not be changed."""
        return self.among(self._facts, by_file=False)

    def among(self, facts: Iterable[Any], by_file: bool = True) -> Given:
        """What lines give. With `by_file`, one file cannot give an input two values."""
        given: Given = {}
        files: dict[str, Told] = {}
        for fact in facts if self.top and not isinstance(facts, Mapping) else ():
            if line := self.given_by(fact):
                name = line[0].name
                if fact.cf != 1.0 or fact.source is not None:
                    cause = f"{name} is an input, so its value has no certainty and no source"
                    raise CredentError(cause, fact.place)
                try:
                    [value] = self.read_typed({name: line[1]}).values()
                except CredentError as error:
                    raise error.at(fact.place) from None
                first = files[name].place if by_file and name in files else None
                if first and fact.place and first.file == fact.place.file and given[name] != value:
                    raise CredentError(f"{name} has another value at {first}", fact.place)
                given[name], files[name] = value, fact
        return given

    def read_typed(self, texts: Mapping[str, str]) -> Given:
        """Inputs by their whole names, as a person types them. Text may stand in quotes."""
        record, problems = {}, _Problems()
        for name, text in texts.items():
            if name not in self.top:
                raise self.unknown(name)
            try:
                record[name] = self.top[name].written(text)
            except Misfit as misfit:
                problems[name] = misfit
        given = self._layout.read(record, "", problems)
        _refuse(problems)
        return given

    def unknown(self, name: str) -> CredentError:
        if name in self.declared:
            cause = f"{name} is a field of the items of a list"
            return InvalidInput(cause, hint=f"give {self.root_of(name)} whole, in JSON")
        hint = did_you_mean(name, self.top) or f"the inputs are: {', '.join(self.top)}"
        return InvalidInput(f'no input is named "{name}"', hint=hint if self.top else _TO_DECLARE)

    def _read(self, record: Any, problems: _Problems) -> Given:
        if type(record) is not dict and not is_record(record):
            hint = "give a mapping, a dataclass, or an attrs or pydantic object"
            raise InvalidInput(f"a record is needed, not {type(record).__name__}", hint=hint)
        if not self.top and record != {}:
            raise InvalidInput("these rules have no INPUT, so they take no data", hint=_TO_DECLARE)
        return self._layout.read(record, "", problems)

    def _checked_owner(self, name: str) -> str:
        owner = self.owner_of(name)
        outer = self.declared.get(owner)
        if outer and not (outer.is_list and outer.kind == ANY):
            cause = f"{name} cannot be a field of {owner}, whose type is {outer.type}"
            raise CredentError(cause, self.declared[name].place)
        return owner

    def _add_used_fields(self, ruleset: Ruleset) -> None:
        """A list that declares no field has those that the rules read, of any kind."""
        inner = {prefix for name in self.declared for prefix in prefixes(name)}
        bare = {n for n, each in self.declared.items() if each.type == "list" and n not in inner}
        for rule in ruleset.rules if bare else ():
            for name, is_list in (
                u for each in expressions_of(rule) for u in fields_read(each, {})
            ):
                if not bare.isdisjoint(prefixes(name)) and (is_list or name not in self.declared):
                    self.declared[name] = Input(name, ANY, is_list, place=rule.place)


class _Fields:
    """The fields of one kind of record, as a tree of keys."""

    def __init__(self, inputs: InputSchema, owner: str) -> None:
        self._fields = inputs.paths_in(owner)
        self._dotted = frozenset(path for path in self._fields if "." in path)
        self._items = {
            path: _Fields(inputs, each.name)
            for path, each in self._fields.items()
            if each.name in inputs.fields
        }
        self._tree = tree_of(self._fields)

    def read(self, record: Any, where: str, problems: _Problems) -> Given:
        """A mapping may also hold a whole path as one key: `{"claim.amount": 7000}`."""
        given: Given = {}
        self._walk(self._tree, record, "", given, where, problems)
        if self._dotted and _has_keys(record):
            for path in sorted(self._dotted.intersection(record.keys())):
                self._take(path, record[path], given, where, problems)
        return given

    def _walk(
        self, level: Any, record: Any, path: str, given: Given, where: str, problems: _Problems
    ) -> None:
        for key, meant in respelled_in(record, tuple(level)):
            problems[where + path + meant] = Misfit(f'is spelled "{key}" in the record')
        for key, below in level.items():
            value = record.get(key, _ABSENT) if type(record) is dict else _field(record, key)
            if value is _ABSENT:
                continue
            if type(below) is str:
                self._take(below, value, given, where, problems)
            elif type(value) is dict or is_record(value):
                self._walk(below, value, f"{path}{key}.", given, where, problems)
            elif is_missing(value):
                self._walk(below, None, f"{path}{key}.", given, where, problems)
            else:
                problems[where + path + key] = _no_record(value)

    def _take(self, path: str, value: Any, given: Given, where: str, problems: _Problems) -> None:
        wanted = self._fields[path]
        try:
            if not wanted.is_list:
                given[path] = wanted.one(value)
            elif is_missing(value):
                given[path] = None
            else:
                given[path] = self._list(path, wanted.items(value), where + path, problems)
        except Misfit as misfit:
            problems[where + path] = misfit

    def _list(self, path: str, items: Iterable[Any], where: str, problems: _Problems) -> list[Any]:
        """Missing items are left out, since every use of a list passes over them."""
        wanted, layout, found = self._fields[path], self._items.get(path), list[Any]()
        for at, item in enumerate(items):
            if layout and (type(item) is dict or is_record(item)):
                found.append(layout._item(item, f"{where}[{at}].", problems))
            elif is_missing(item):
                continue
            elif layout:
                problems[f"{where}[{at}]"] = _no_record(item)
            else:
                try:
                    found.append(plain_item(wanted, item))
                except Misfit as misfit:
                    problems[f"{where}[{at}]"] = misfit
            if len(problems) > _MOST_SHOWN:
                break
        return found

    def _item(self, record: Any, where: str, problems: _Problems) -> Given:
        item = self.read(record, where, problems)
        if len(item) < len(self._fields) or None in item.values():
            for path, wanted in self._fields.items():
                if item.get(path) is None:
                    item[path] = wanted.unless_given
                    if wanted.is_required and not _is_under(where + path, problems):
                        problems[where + path] = _MISSING
        return item


def plain_item(wanted: Input, item: Any) -> Any:
    """In a list without fields. Of a record there, nothing is read."""
    is_unread = wanted.kind == ANY and (is_record(item) or isinstance(item, (list, tuple)))
    return {} if is_unread else wanted.one(item)


def tree_of(paths: Iterable[str]) -> dict[str, Any]:
    """Dotted paths as nested keys. Each leaf is its path."""
    tree: dict[str, Any] = {}
    for path in paths:
        *outer, last = path.split(".")
        level = tree
        for key in outer:
            level = level.setdefault(key, {})
        level[last] = path
    return tree


def respelled_in(record: Any, wanted: tuple[str, ...]) -> list[tuple[str, str]]:
    """Each key such as `creditScore`, with the absent `credit_score` that would get its default."""
    if _has_keys(record):
        return _respelled(tuple(record.keys()), wanted)
    found = _respelled(_fields(record.__class__), wanted)
    return found and [(key, meant) for key, meant in found if not hasattr(record, meant)]


@lru_cache(maxsize=256)
def _fields(kind: type) -> tuple[str, ...]:
    """Those of a dataclass, a named tuple, or an attrs or pydantic class."""
    listed = (
        getattr(kind, each, ())
        for each in ("model_fields", "__dataclass_fields__", "__match_args__")
    )
    return tuple(next(filter(None, listed), ()))


@lru_cache(maxsize=256)
def _respelled(keys: tuple[Any, ...], wanted: tuple[str, ...]) -> list[tuple[str, str]]:
    def letters(key: Any) -> str:
        return "".join(filter(str.isalnum, str(key))).casefold()

    absent = {letters(each): each for each in wanted if each not in keys}
    others = (key for key in keys if absent and key not in wanted and str(key)[:1] != "_")
    return [(key, absent[letters(key)]) for key in others if letters(key) in absent]


def fields_of(record: Any, keys: Iterable[str]) -> dict[str, Any]:
    return {key: value for key in keys if (value := _field(record, key)) is not _ABSENT}


def prefixes(name: str) -> Iterator[str]:
    """The longest first."""
    while "." in name:
        name = name.rpartition(".")[0]
        yield name


def _is_under(name: str, problems: _Problems) -> bool:
    return name in problems or any(each in problems for each in prefixes(name))


def fields_read(expression: Expression, items: Mapping[str, str]) -> Iterator[tuple[str, bool]]:
    """The whole name of each field that is read, and whether a `for` ranges over it."""
    if isinstance(expression, Name):
        yield expression.name, False
    elif isinstance(expression, Item) and expression.path:
        yield f"{items[expression.name]}.{expression.path}", False
    elif isinstance(expression, Each):
        source = next((name for name, _ in fields_read(expression.source, items)), "")
        yield source, True
        for part in filter(None, (expression.value, expression.test)):
            yield from fields_read(part, {**items, expression.item: source})
    else:
        for operand in operands_of(expression):
            yield from fields_read(operand, items)


def _has_keys(record: Any) -> bool:
    """A mapping, or a row of a frame or of a database."""
    return type(record) is dict or callable(getattr(type(record), "keys", None))


def is_record(value: Any) -> bool:
    if _has_keys(value) or hasattr(value, "_fields"):
        return True
    plain = str, bytes, list, tuple, set, frozenset, Number, date, Enum, Misfit
    return not (isinstance(value, plain) or type(value).__module__ == "numpy" or is_missing(value))


def _field(record: Any, key: str) -> Any:
    if record is None:
        return None
    if _has_keys(record):
        return record[key] if key in record.keys() else _ABSENT  # noqa: SIM118
    try:
        value = getattr(record, key)
    except AttributeError:
        if isinstance(getattr(type(record), key, None), (property, cached_property)):
            # The field is there, and its own code failed.
            raise
        return _ABSENT
    return _ABSENT if callable(value) else value


def _no_record(value: Any) -> Misfit:
    if isinstance(value, Misfit):
        return value
    return Misfit(f"must be a record with fields; got a value of the type {type(value).__name__}")


def _refuse(problems: _Problems) -> None:
    if not problems:
        return
    lines = [f"{name} {problem.cause}" for name, problem in problems.items()]
    hint = next((each.hint for each in problems.values() if each.hint), None)
    if len(lines) > _MOST_SHOWN:
        lines[_MOST_SHOWN:] = ["and there may be more"]
    if len(lines) > 1:
        lines.insert(0, "these inputs cannot be used:")
    raise InvalidInput("\n  ".join(lines), hint=hint)
