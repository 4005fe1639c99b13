"""A file of the rule language, as a ruleset."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import accumulate

from credent.errors import CredentError, Place
from credent.language.captions import take_captions
from credent.language.declarations import Declared, take_declarations
from credent.language.entries import RuleEntry, read_entries
from credent.language.facts import FactReader
from credent.language.lines import split_lines
from credent.language.rules import RuleReader
from credent.language.settings import Settings
from credent.language.strict import check_comment, check_input_types
from credent.model.probabilities import Conditional
from credent.model.rules import Action, Assignment, Inference, Ruleset


def parse_text(
    text: str,
    name: str = "<rules>",
    *,
    terms: Mapping[str, float] | None = None,
    sources: Mapping[str, float] | None = None,
    measures: str | None = None,
    declared: Declared | None = None,
    recorded: bool = False,
    first_language: bool = False,
) -> Ruleset:
    """The rules, facts and settings in some text, which messages call `name`.

    `terms`, `sources`, `measures` and `declared` are those of the files loaded beside it. The text
    may use them, but the ruleset holds only its own. Text that is `recorded` in a trail has run
    already, so the `strict` checks are skipped. In the `first_language`, that of Credent 0.1.0,
    INPUT, LET, QUESTION, ADVICE and calls are words of a sentence.
    """
    if not isinstance(text, str):
        raise CredentError(f"rules are read from text, not from {type(text).__name__}")
    lines = split_lines(text, name)
    settings = Settings(terms or {}, sources or {}, measures, is_strict=not recorded)
    settings.take_from(lines, name)
    questions, advice = take_captions([] if first_language else lines, name)
    inputs, own, doubtful = take_declarations([] if first_language else lines, name)
    settings.declared = None if first_language else own | (declared or Declared())
    for number, line in enumerate(lines, 1) if "#" in text and not recorded else ():
        if "#" in line:
            check_comment(line, Place(name, number))
    if doubtful and not recorded:
        check_input_types(doubtful, text, bool(settings.declared))
    facts, priors, entries = read_entries(lines, name, FactReader(settings), settings.declared)
    reader = RuleReader(settings)
    rules = [rule for each in zip(entries, _names(entries)) for rule in reader.read(*each)]
    return Ruleset(
        tuple(rule for rule in rules if isinstance(rule, Inference)),
        tuple(rule for rule in rules if isinstance(rule, Action)),
        tuple(facts),
        threshold=settings.threshold,
        terms=tuple(settings.terms.items()),
        sources=tuple(settings.sources.items()),
        aliases=tuple(settings.aliases),
        measures=settings.measures,
        priors=tuple(priors),
        conditionals=tuple(rule for rule in rules if isinstance(rule, Conditional)),
        attributes=tuple(settings.attributes),
        inputs=tuple(inputs),
        assignments=tuple(rule for rule in rules if isinstance(rule, Assignment)),
        text=text,
        name=name,
        labels=tuple(entry.label for entry in entries if entry.label),
        questions=questions,
        advice=advice,
    )


def parse_settings(text: str, name: str) -> Ruleset:
    """Only what a text sets for the files beside it: its terms, sources and MEASURES."""
    settings = Settings({}, {}, None)
    settings.take_from(split_lines(text, name), name)
    terms, sources = tuple(settings.terms.items()), tuple(settings.sources.items())
    return Ruleset(terms=terms, sources=sources, measures=settings.measures)


def declared_in(text: str, name: str) -> Declared:
    """The inputs and the LETs that a text declares for the files beside it."""
    _, declared, _ = take_declarations(split_lines(text, name), name)
    return declared


def _names(entries: list[RuleEntry]) -> list[str]:
    """Each rule's label or else, for the third rule, R3; or R3.1 where a label has taken that.

    A default is not counted, and is named after its value.
    """
    labelled: dict[str, Place] = {}
    for entry in entries:
        if entry.label and labelled.setdefault(entry.label, entry.place) != entry.place:
            cause = f'the rule at {labelled[entry.label]} is already named "{entry.label}"'
            hint = "the trail could not tell duplicate names apart: rename one"
            raise CredentError(cause, entry.place, hint)
    positions = accumulate(int(not entry.is_default) for entry in entries)
    return [
        entry.label or ("" if entry.is_default else unused_name(f"R{position}", labelled))
        for position, entry in zip(positions, entries)
    ]


def unused_name(wanted: str, taken: Mapping[str, object]) -> str:
    name, attempt = wanted, 0
    while name in taken:
        attempt += 1
        name = f"{wanted}.{attempt}"
    return name
