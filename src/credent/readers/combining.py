"""Several rulesets as one."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

from attrs import evolve, fields

from credent.errors import CredentError
from credent.model.rules import Action, Inference, Ruleset

_NUMBERED = re.compile(r"R\d+")


def combined(parts: Sequence[Ruleset]) -> Ruleset:
    """Rules of a later part whose numbered names are taken get the next free numbers."""
    if len(parts) == 1:
        return parts[0]
    taken: dict[str, Inference | Action] = {}
    parts = [_renamed(part, taken) for part in parts]
    whole: dict[str, Any] = {
        each.name: tuple(item for part in parts for item in getattr(part, each.name))
        for each in fields(Ruleset)
        if each.default == ()
    }
    for name in ("terms", "sources"):
        whole[name] = tuple(_agreed(whole[name]).items())
    given = [(n, getattr(part, n)) for n in ("threshold", "measures") for part in parts]
    whole.update(_agreed(pair for pair in given if pair[1] is not None))
    main = next((part for part in parts if part.rules or part.priors), parts[0])
    return with_text(Ruleset(**whole, name=main.name))


def with_text(ruleset: Ruleset) -> Ruleset:
    """The ruleset with a text that reads as it now stands."""
    from credent.readers.text.writing import spell_ruleset

    return evolve(ruleset, text=spell_ruleset(ruleset))


def _renamed(part: Ruleset, taken: dict[str, Inference | Action]) -> Ruleset:
    rules = part.rules
    own = {rule.name: rule for rule in reversed(rules)}
    free = (f"R{n}" for n in count(1) if f"R{n}" not in taken and f"R{n}" not in own)
    names = {}
    for name in dict.fromkeys(rule.name for rule in rules):
        if name in taken and not _NUMBERED.fullmatch(name):
            cause = f'the name "{name}" is that of the rule at {taken[name].place} too'
            raise CredentError(cause, own[name].place)
        if name in taken and evolve(taken[name], place=None) == evolve(own[name], place=None):
            cause = f"{name} is at {taken[name].place} already, and would count twice"
            raise CredentError(cause, own[name].place)
        names[name] = next(free) if name in taken else name
    taken.update((new, own[old]) for old, new in names.items())
    if all(old == new for old, new in names.items()):
        return part
    inferences = tuple(evolve(rule, name=names[rule.name]) for rule in part.inferences)
    actions = tuple(evolve(rule, name=names[rule.name]) for rule in part.actions)
    return evolve(part, inferences=inferences, actions=actions)


def _agreed(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    agreed: dict[str, Any] = {}
    for name, value in pairs:
        if agreed.setdefault(name, value) != value:
            raise CredentError(f'the files disagree on "{name}": {agreed[name]} and {value}')
    return agreed
