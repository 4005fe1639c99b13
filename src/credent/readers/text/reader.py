"""A file of the rule language, as a ruleset."""

from __future__ import annotations

from collections.abc import Mapping

from credent.errors import CredentError, Place
from credent.model.rules import Action, Inference, Ruleset, Told
from credent.readers.text.entries import RuleEntry, read_entries
from credent.readers.text.facts import FactReader
from credent.readers.text.lines import split_lines
from credent.readers.text.rules import RuleReader
from credent.readers.text.settings import Settings


def parse_text(
    text: str,
    name: str = "<rules>",
    *,
    terms: Mapping[str, float] | None = None,
    sources: Mapping[str, float] | None = None,
    measures: str | None = None,
) -> Ruleset:
    """The rules, facts and settings in some text, which messages call `name`.

    `terms`, `sources` and `measures` are those of the files loaded beside it. The text may use
    them, but the ruleset holds only its own.
    """
    if not isinstance(text, str):
        raise CredentError(f"rules are read from text, not from {type(text).__name__}")
    lines = split_lines(text, name)
    settings = Settings(terms or {}, sources or {}, measures)
    settings.take_from(lines, name)
    facts: list[Told] = []
    entries: list[RuleEntry] = []
    for entry in read_entries(lines, name, FactReader(settings)):
        if isinstance(entry, RuleEntry):
            entries.append(entry)
        else:
            facts.append(entry)
    inferences, actions = _read_rules(entries, settings)
    return Ruleset(
        tuple(inferences),
        tuple(actions),
        tuple(facts),
        threshold=settings.threshold,
        terms=tuple(settings.terms.items()),
        sources=tuple(settings.sources.items()),
        aliases=tuple(settings.aliases),
        measures=settings.measures,
        text=text,
        name=name,
    )


def _read_rules(
    entries: list[RuleEntry], settings: Settings
) -> tuple[list[Inference], list[Action]]:
    reader = RuleReader(settings)
    inferences: list[Inference] = []
    actions: list[Action] = []
    for entry, name in zip(entries, _names(entries)):
        concluding, acting = reader.read(entry, name)
        inferences += concluding
        actions += acting
    return inferences, actions


def _names(entries: list[RuleEntry]) -> list[str]:
    """Each rule's label or else, for the third rule, R3; or R3.1 where a label has taken that."""
    labelled: dict[str, Place] = {}
    for entry in entries:
        if entry.label and labelled.setdefault(entry.label, entry.place) != entry.place:
            cause = f'the rule at {labelled[entry.label]} is already named "{entry.label}"'
            raise CredentError(
                cause, entry.place, "a duplicate name would blur the trail: rename one"
            )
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
