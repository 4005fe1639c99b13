"""A file of the rule language, as a ruleset."""

from __future__ import annotations

from collections.abc import Mapping

from credent.errors import CredentError, Place
from credent.language.entries import RuleEntry, read_entries
from credent.language.facts import FactReader
from credent.language.lines import split_lines
from credent.language.rules import RuleReader
from credent.language.settings import Settings
from credent.language.strict import check_comment
from credent.model.probabilities import Conditional
from credent.model.rules import Action, Inference, Ruleset


def parse_text(
    text: str,
    name: str = "<rules>",
    *,
    terms: Mapping[str, float] | None = None,
    sources: Mapping[str, float] | None = None,
    measures: str | None = None,
    recorded: bool = False,
) -> Ruleset:
    """The rules, facts and settings in some text, which messages call `name`.

    `terms`, `sources` and `measures` are those of the files loaded beside it. The text may use
    them, but the ruleset holds only its own. Text that is `recorded` in a trail has run already, so
    the `strict` checks are skipped.
    """
    if not isinstance(text, str):
        raise CredentError(f"rules are read from text, not from {type(text).__name__}")
    lines = split_lines(text, name)
    settings = Settings(terms or {}, sources or {}, measures, is_strict=not recorded)
    settings.take_from(lines, name)
    for number, line in enumerate(lines, 1) if "#" in text and not recorded else ():
        if "#" in line:
            check_comment(line, Place(name, number))
    facts, priors, entries = read_entries(lines, name, FactReader(settings))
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
        text=text,
        name=name,
        labels=tuple(entry.label for entry in entries if entry.label),
    )


def parse_settings(text: str, name: str) -> Ruleset:
    """Only what a text sets for the files beside it: its terms, sources and MEASURES."""
    settings = Settings({}, {}, None)
    settings.take_from(split_lines(text, name), name)
    terms, sources = tuple(settings.terms.items()), tuple(settings.sources.items())
    return Ruleset(terms=terms, sources=sources, measures=settings.measures)


def _names(entries: list[RuleEntry]) -> list[str]:
    """Each rule's label or else, for the third rule, R3; or R3.1 where a label has taken that."""
    labelled: dict[str, Place] = {}
    for entry in entries:
        if entry.label and labelled.setdefault(entry.label, entry.place) != entry.place:
            cause = f'the rule at {labelled[entry.label]} is already named "{entry.label}"'
            hint = "the trail could not tell duplicate names apart: rename one"
            raise CredentError(cause, entry.place, hint)
    return [
        entry.label or unused_name(f"R{position}", labelled)
        for position, entry in enumerate(entries, 1)
    ]


def unused_name(wanted: str, taken: Mapping[str, object]) -> str:
    name, attempt = wanted, 0
    while name in taken:
        attempt += 1
        name = f"{wanted}.{attempt}"
    return name
