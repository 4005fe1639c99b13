"""Lines like `THRESHOLD 0.2`, which hold for the whole file wherever they stand."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

from credent.errors import CredentError, Place
from credent.language.declarations import Declared
from credent.language.lines import Span, read_line
from credent.model.patterns import Pattern
from credent.model.probabilities import Attribute
from credent.model.rules import Ruleset
from credent.model.statements import QUOTED, tokenize, trim, unquote
from credent.values.cells import read_number
from credent.values.near_misses import did_you_mean
from credent.values.regexes import regex
from credent.values.sources import Sources
from credent.values.terms import TERMS, fold_term, read_certainty, read_threshold

#: The ways in which MB and MD make a certainty. The first is the default.
MEASURES = ("textbook", "difference", "apart")

_QUOTED = regex(QUOTED)


class Settings:
    """The settings of a file, added to those of the files loaded beside it."""

    def __init__(
        self,
        terms: Mapping[str, float],
        sources: Mapping[str, float],
        measures: str | None,
        is_strict: bool = True,
    ) -> None:
        self.is_strict = is_strict
        #: None for text in the first language, which knows no inputs, values or calls.
        self.declared: Declared | None = Declared()
        self.threshold: float | None = None
        self.terms: dict[str, float] = {}
        self.sources: dict[str, float] = {}
        self.aliases: list[tuple[str, Pattern]] = []
        self.attributes: list[Attribute] = []
        self.measures: str | None = None
        #: The convention for MB and MD that is in force.
        self.convention = measures
        #: Every term that the file may use.
        self.scale = {**TERMS, **{fold_term(term): cf for term, cf in terms.items()}}
        self._other_sources = sources
        self._set: dict[str, tuple[Any, Place]] = {}

    @classmethod
    def of(cls, ruleset: Ruleset) -> Settings:
        """For facts that are read apart from their rules."""
        settings = cls(dict(ruleset.terms), dict(ruleset.sources), ruleset.measures)
        settings.declared = Declared.of(ruleset)
        return settings

    def take_from(self, lines: list[str], name: str) -> None:
        """Reads the settings among these lines, and leaves those lines blank."""
        for index, line in enumerate(lines):
            if opening := SETTING.match(line):
                setting = read_line(line[opening.end() :], Place(name, index + 1))
                try:
                    _READERS[opening[1]](self, setting)
                except CredentError as error:
                    raise error.at(setting.place) from None
                lines[index] = ""

    def use_convention(self) -> str:
        """How MB and MD make a certainty here. If no file says, the ruleset names the default."""
        # A ruleset that keeps MB and MD apart must say so, since it merges them in its own way.
        if self.convention in (None, "apart"):
            self.measures = self.convention = self.convention or MEASURES[0]
        return self.convention or MEASURES[0]

    def source_named(self, text: str) -> str:
        source = read_name(text)
        if self.is_strict:
            self._weighed_sources.check(source)
        return source

    @cached_property
    def _weighed_sources(self) -> Sources:
        """Not used until all the settings are read."""
        return Sources({**self._other_sources, **self.sources})

    def _read_threshold(self, setting: Span) -> None:
        number = _value(setting)
        if not number:
            raise CredentError("THRESHOLD needs a number", hint="for example: THRESHOLD 0.2")
        self.threshold = read_threshold(number)
        self._set_once("the threshold", self.threshold, setting.place)

    def _read_term(self, setting: Span) -> None:
        name, value = _definition(setting, "TERM fairly sure = 0.7")
        term = fold_term(name)
        if read_number(term) is not None:
            raise CredentError(f'a term is made of words, and "{name}" is a number')
        self.terms[term] = self.scale[term] = read_certainty(value)
        self._set_once(f'the term "{term}"', self.terms[term], setting.place)

    def _read_source(self, setting: Span) -> None:
        source, value = _definition(setting, "SOURCE Ann = 0.8")
        weight = read_number(value)
        if weight is None or not 0.0 <= weight <= 1.0:
            raise CredentError(f"a source's weight lies between 0 and 1, and {value} does not")
        self.sources[source] = weight
        self._set_once(f'the source "{source}"', weight, setting.place)

    def _read_alias(self, setting: Span) -> None:
        alias, sentence = _definition(setting, "ALIAS G01 = yellow leaves")
        pattern = Pattern(tokenize(sentence))
        if pattern.variables:
            raise CredentError(f"an alias cannot hold the variable {pattern.variables[0]}")
        self.aliases.append((alias, pattern))

    def _read_attribute(self, setting: Span) -> None:
        if not _value(setting):
            raise CredentError("ATTRIBUTE needs a name", hint="for example: ATTRIBUTE income")
        self.attributes.append(Attribute(Pattern(tokenize(_value(setting))), setting.place))

    def _read_measures(self, setting: Span) -> None:
        self.measures = self.convention = _value(setting).lower()
        if self.measures not in MEASURES:
            cause = f"MEASURES is one of {', '.join(MEASURES)}, and {setting} is not"
            raise CredentError(cause, hint=did_you_mean(self.measures, MEASURES))
        self._set_once("MEASURES", self.measures, setting.place)

    def _set_once(self, what: str, value: object, place: Place) -> None:
        earlier, first = self._set.setdefault(what, (value, place))
        if earlier != value:
            raise CredentError(f"{what} is {value} here, but {earlier} at {first}", hint="keep one")


_READERS: dict[str, Callable[[Settings, Span], None]] = {
    "THRESHOLD": Settings._read_threshold,
    "TERM": Settings._read_term,
    "SOURCE": Settings._read_source,
    "ALIAS": Settings._read_alias,
    "ATTRIBUTE": Settings._read_attribute,
    "MEASURES": Settings._read_measures,
}

SETTING = regex(rf"\s*({'|'.join(_READERS)})(?![^\s=:])")


def read_name(text: str) -> str:
    """The name of a rule, a term or a source: some words, or anything in quotes."""
    return str(unquote(text)) if _QUOTED.fullmatch(text) else " ".join(text.split())


def _value(setting: Span) -> str:
    return trim(setting.text.lstrip("=:"))


def _definition(setting: Span, example: str) -> tuple[str, str]:
    equals = setting.bare.find("=")
    name, value = setting.cut(0, equals).text, trim(setting.cut(equals + 1).text)
    if equals < 0 or not name or not value:
        cause = f"{example.split()[0]} needs a name, an equals sign and a value"
        raise CredentError(cause, hint=f"for example: {example}")
    return read_name(name), value
