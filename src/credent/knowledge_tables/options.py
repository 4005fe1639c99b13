"""The options that say how to read a table, where a guess is not enough."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from attrs import fields_dict, frozen

from credent.errors import CredentError
from credent.knowledge_tables.headings import Topic
from credent.language.settings import MEASURES
from credent.tabular.cells import key_of
from credent.values.near_misses import did_you_mean
from credent.values.terms import read_certainty

CHOICES: Mapping[str, Sequence[str]] = {
    "measures": MEASURES,
    "rows": ("conditions", "conclusions"),
    "conditions": ("together", "separate"),
}


@frozen(kw_only=True)
class TableOptions:
    #: The headings of columns that are not known by their words. Conditions may have several.
    if_column: str | None = None
    then_column: str | None = None
    cf_column: str | None = None
    mb_column: str | None = None
    md_column: str | None = None
    rule_column: str | None = None
    expert_column: str | None = None
    #: The columns to ignore.
    ignore_column: tuple[str, ...] = ()
    #: The sheets or files to take rules from, with commas between them.
    rule_table: str | None = None
    #: What the rows of a matrix stand for.
    rows: str | None = None
    #: Whether the conditions listed for one rule must hold together, or each is a rule.
    conditions: str | None = None
    #: How MB and MD make a certainty.
    measures: str | None = None
    #: The cf of a rule that has no weight.
    default_cf: float | None = None

    def named_columns(self, headings: Sequence[str]) -> Iterator[tuple[str, Topic]]:
        """Each heading that an option names, with the topic that the option gives it."""
        for topic in (Topic.IF, Topic.THEN, Topic.CF, Topic.MB, Topic.MD, Topic.RULE, Topic.EXPERT):
            given = getattr(self, f"{topic.name.lower()}_column")
            for title in _titles_in(given, headings, several=topic is Topic.IF):
                yield title, topic

    def ignored_columns(self, headings: Sequence[str]) -> list[str]:
        return [title for each in self.ignore_column for title in _titles_in(each, headings)]


def read_options(given: Mapping[str, Any]) -> TableOptions:
    known = fields_dict(TableOptions)
    chosen = {name: value for name, value in given.items() if value is not None}
    for name, value in chosen.items():
        if name not in known:
            raise CredentError(f'"{name}" is not an option', hint=did_you_mean(name, known))
        if name == "default_cf":
            chosen[name] = read_certainty(value)
        elif name == "ignore_column" and isinstance(value, str):
            chosen[name] = (value,)
        elif name == "ignore_column" and _is_texts(value):
            chosen[name] = tuple(value)
        elif not isinstance(value, str):
            raise CredentError(f"{name} takes text, and {value!r} is not")
        elif name in CHOICES and value not in CHOICES[name]:
            raise CredentError(f'{name} is {" or ".join(CHOICES[name])}, and not "{value}"')
    return TableOptions(**chosen)


def _is_texts(value: object) -> bool:
    return isinstance(value, (list, tuple, set)) and all(isinstance(each, str) for each in value)


def option(name: str, *values: str) -> str:
    """An option as messages name it, for the command line and for Python."""
    choice = "|".join(values or CHOICES.get(name, ()))
    return f"--{name.replace('_', '-')} {choice or 'NAME'} ({name}=)"


def _titles_in(given: str | None, headings: Sequence[str], *, several: bool = True) -> list[str]:
    """The headings that an option names. Commas divide them, unless one heading holds those."""
    if not given:
        return []
    if not several or key_of(given) in map(key_of, headings):
        return [given]
    return [title.strip() for title in given.split(",") if title.strip()]
