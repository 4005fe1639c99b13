"""INPUT lines, and the names that they and LET declare.

What a condition means depends on those names, so they are found in every file before any is read.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from attrs import evolve, field, frozen

from credent.errors import CredentError, Place
from credent.language.lines import Span, keyword, read_line
from credent.model.inputs import DEEPEST_NAME, NAME, ONE_OF, Input, Misfit
from credent.model.rules import Ruleset
from credent.model.statements import Variable, as_token, fold, trim
from credent.values.kinds import ANY, DATE, NUMBER, TIME, TRUTHS, YES_NO
from credent.values.near_misses import did_you_mean
from credent.values.regexes import regex

#: `LET name =`, up to its expression.
LET = r"LET\s+(?P<output>[^\W\d][\w.]*)\s*=(?!=)"

#: What cannot be a name, in any letter case.
RESERVED = frozenset({*TRUTHS, "null", "and", "or", "not", "if", "then", "in", "for"})

TYPES = "number, text, yes/no, date, time, one of a, b, list, or list of one of those"

_LET = regex(rf"(?:^|[;:]|{keyword('(?ai:then)')},?)\s*{LET}")
_INPUT = regex(r"INPUT\s+(?P<name>[^\s:]+)\s*:\s*")
_TYPE = regex(
    r"(?:(?P<list>list\s+of\s+)?(?:(?P<kind>number|text|date|time)s?|(?P<truth>yes\s*/\s*no)"
    r"|one\s+of\s(?P<choices>[^{}]*))|(?P<records>list))\s*(?:\{(?P<options>[^{}]*)\})?",
    re.IGNORECASE,
)
_OPTION = regex(
    r"(?P<flag>optional|private)|default\s+(?P<default>.+)"
    r"|from\s+(?P<low>\S+)(?:\s+to\s+(?P<both>\S+))?|to\s+(?P<high>\S+)",
    re.IGNORECASE,
)
_BETWEEN_COMMAS = regex("[^,]+")
_NAME = regex(NAME)


@frozen
class Declared:
    """The inputs and the LETs of a ruleset. It is false where there are none."""

    inputs: Mapping[str, Input] = field(factory=dict)
    outputs: frozenset[str] = frozenset()

    @classmethod
    def of(cls, ruleset: Ruleset) -> Declared:
        outputs = frozenset(rule.output for rule in ruleset.assignments)
        return cls({each.name: each for each in ruleset.inputs}, outputs)

    def __or__(self, other: Declared) -> Declared:
        return Declared({**other.inputs, **self.inputs}, self.outputs | other.outputs)

    def __bool__(self) -> bool:
        return bool(self.inputs or self.outputs)

    def __contains__(self, name: str) -> bool:
        """Any field of a list counts, since a list need not declare its fields."""
        return name in self.inputs or name in self.outputs or self.is_list(name)

    @cached_property
    def names(self) -> dict[str, str]:
        """By their folded form."""
        return {fold(name): name for name in (*sorted(self.outputs), *self.inputs)}

    @cached_property
    def choices(self) -> frozenset[Any]:
        """Those of all the inputs."""
        return frozenset(choice for each in self.inputs.values() for choice in each.choices)

    def is_list(self, name: str) -> bool:
        """Whether it is an input that is a list, or a field of one."""
        parts = name.split(".", DEEPEST_NAME)
        owners = (self.inputs.get(".".join(parts[: at + 1])) for at in range(len(parts)))
        return any(each.is_list for each in owners if each)

    def choice_input(self, name: Any) -> Input | None:
        """The `one of` with this name, if it has sentences: one in a list has none."""
        found = self.inputs.get(name)
        return found if found and found.choices and not self.is_list(name) else None


def take_declarations(lines: list[str], file: str) -> tuple[list[Input], Declared, list[Span]]:
    """Reads the INPUT lines and leaves them blank. Last come those whose type is not known."""
    inputs, outputs, doubtful = [], set[str](), []
    for index, text in enumerate(lines):
        if "INPUT" not in text and "LET" not in text:
            continue
        line = read_line(text, Place(file, index + 1))
        outputs.update(found["output"] for found in _LET.finditer(line.bare))
        if opening := _INPUT.match(line.bare):
            if declared := _read_input(
                opening["name"], line.cut(opening.end(), len(trim(line.bare)))
            ):
                inputs.append(declared)
                lines[index] = ""
            else:
                doubtful.append(line)
    return inputs, Declared({each.name: each for each in inputs}, frozenset(outputs)), doubtful


def check_name(name: str, place: Place | None) -> None:
    if not _NAME.fullmatch(name):
        hint = "each part of a name starts with a letter, and dots join the parts: claim.amount"
        raise CredentError(f'"{name}" cannot be a name', place, hint)
    if name.lower() in RESERVED or name in ("UNKNOWN", "EXISTS", "FORALL", "ELSE"):
        raise CredentError(f'"{name}" is a word of the language, and cannot be a name', place)
    if name.count(".") >= DEEPEST_NAME:
        raise CredentError(f"the name has more parts than the limit of {DEEPEST_NAME}", place)


def _read_input(name: str, rest: Span) -> Input | None:
    if (found := _TYPE.fullmatch(rest.bare)) is None:
        return None
    check_name(name, rest.place)
    choices = () if found["choices"] is None else _read_choices(rest.cut(*found.span("choices")))
    kind = ONE_OF if choices else YES_NO if found["truth"] else (found["kind"] or ANY).lower()
    declared = Input(name, kind, bool(found["list"] or found["records"]), choices, place=rest.place)
    if found["options"] is None:
        return declared
    try:
        return _with_options(declared, _parts(rest.cut(*found.span("options"))))
    except Misfit as misfit:
        raise rest.error(f"the default or range of {name} {misfit.cause}", misfit.hint) from None


def _parts(span: Span) -> list[Span]:
    parts = (span.cut(*each.span()) for each in _BETWEEN_COMMAS.finditer(span.bare))
    return [part for part in parts if part.text]


def _read_choices(listed: Span) -> tuple[Any, ...]:
    choices: dict[Any, Any] = {}
    for part in _parts(listed):
        choice, *more = part.tokens()
        if more or isinstance(choice, Variable):
            hint = 'separate choices with commas, and put several words in quotes: "water damage"'
            raise part.error(f"a choice is one word or number, and {part} is not", hint)
        if fold(choice) in choices:
            raise part.error(f"the choice {part} is there twice")
        choices[fold(choice)] = as_token(choice)
    if not choices:
        raise listed.error('"one of" needs its choices', "for example: one of low, medium, high")
    return tuple(choices.values())


def _with_options(declared: Input, options: Iterable[Span]) -> Input:
    given: dict[str, Span] = {}
    for option in options:
        if (found := _OPTION.fullmatch(option.bare)) is None:
            hint = did_you_mean(option.text, ("optional", "private"))
            hint = hint or "an input takes: optional, private, default 0, from 0 to 120"
            raise option.error(f"{option} means nothing for an input", hint)
        for group, text in found.groupdict().items():
            key = text.lower() if text and group == "flag" else group.replace("both", "high")
            if text and key in given:
                raise option.error(f"{option} repeats what the braces say already")
            if text:
                given[key] = option.cut(*found.span(group))
    ends = {end: _value(declared, given[end]) for end in ("low", "high") if end in given}
    declared = evolve(declared, optional="optional" in given, **ends)
    if ends and declared.kind not in (NUMBER, DATE, TIME):
        raise CredentError("only a number, a date or a time has a range", declared.place)
    for end in ends.values():
        declared.one(end)
    if "default" in given:
        declared = evolve(declared, default=_default(declared, given["default"]))
    return declared.as_private() if "private" in given else declared


def _default(declared: Input, span: Span) -> Any:
    if not declared.is_list:
        return _value(declared, span)
    if span.text.replace(" ", "") != "[]":
        raise span.error("the only default of a list is the empty one", "write: {default []}")
    return ()


def _value(declared: Input, span: Span) -> Any:
    plain = evolve(declared, is_list=False)
    return plain.one(plain.written(span.text))
