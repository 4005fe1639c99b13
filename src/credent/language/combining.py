"""Several rulesets as one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

from attrs import evolve, fields

from credent.errors import CredentError, Place
from credent.model.rules import Assignment, ModelRule, Ruleset
from credent.values.regexes import regex

_NUMBERED = regex(r"R\d+")


class RuleNames:
    """The names that rules have taken. A taken name like R1 becomes the next free one."""

    def __init__(self) -> None:
        self._taken: dict[str, ModelRule] = {}
        self._numbered = (f"R{number}" for number in count(1))

    def __contains__(self, name: str) -> bool:
        return name in self._taken

    def take(self, part: Ruleset, keeps_labels: bool = False) -> Ruleset:
        """The part under free names. If it `keeps_labels`, a written `R1:` is never renamed."""
        taken, own = self._taken, {rule.name: rule for rule in reversed(part.rules)}
        kept = set(part.labels) if keeps_labels else ()
        free = (name for name in self._numbered if name not in taken and name not in own)
        names = {}
        for name in dict.fromkeys(rule.name for rule in part.rules):
            if name in taken and isinstance(rule := own[name], Assignment) and rule.is_default:
                raise rule.beside(taken[name])
            if name in taken and (name in kept or not _NUMBERED.fullmatch(name)):
                cause = f'the name "{name}" is that of the rule at {taken[name].place} too'
                raise CredentError(cause, own[name].place, "rename one, or remove the other first")
            if name in taken and evolve(taken[name], place=None) == evolve(own[name], place=None):
                cause = f"{name} is at {taken[name].place} already, and would count twice"
                hint = "remove one; if both are to count, give this one a label of its own"
                raise CredentError(cause, own[name].place, hint)
            names[name] = next(free) if name in taken else name
        taken.update((new, own[old]) for old, new in names.items())
        if all(old == new for old, new in names.items()):
            return part
        return part.with_rules(evolve(rule, name=names[rule.name]) for rule in part.rules)


def combined(parts: Sequence[Ruleset], adding: bool = False) -> Ruleset:
    """When `adding`, the first part is an engine's, and its settings hold for the others."""
    if len(parts) == 1:
        return parts[0]
    _check_shared_settings(parts, adding)
    names = RuleNames()
    parts = [names.take(part, keeps_labels=adding) for part in parts]
    whole: dict[str, Any] = {
        each.name: tuple(item for part in parts for item in getattr(part, each.name))
        for each in fields(Ruleset)
        if each.default == ()
    }
    for name in ("terms", "sources"):
        whole[name] = tuple(_agreed(whole[name]).items())
    whole["inputs"] = tuple(dict.fromkeys(whole["inputs"]))
    given = [(n, getattr(part, n)) for n in ("threshold", "measures") for part in parts]
    whole.update(_agreed(pair for pair in given if pair[1] is not None))
    main = next((part for part in parts if part.rules or part.priors), parts[0])
    return with_text(Ruleset(**whole, name=main.name))


def with_text(ruleset: Ruleset) -> Ruleset:
    """The ruleset with its text written again from its rules."""
    from credent.language.writing import spell_ruleset

    return evolve(ruleset, text=spell_ruleset(ruleset))


def _check_shared_settings(parts: Sequence[Ruleset], adding: bool) -> None:
    """Only a file without rules may set something for the rules of another file."""
    for_all = [part for at, part in enumerate(parts) if not part.rules or (adding and at == 0)]
    set_for_all = {line for part in for_all for line in _setting_lines(part)}
    setters = {line: part for part in parts for line in _setting_lines(part)}
    for line in sorted(setters.keys() - set_for_all):
        for part in parts:
            if _would_change(line, part):
                cause = f"{line} would also change the rules of {part.name}"
                hint = "write that line in both, or in a file of settings without any rules"
                raise CredentError(cause, Place(setters[line].name), hint)


def _setting_lines(part: Ruleset) -> list[str]:
    threshold = [f"THRESHOLD {part.threshold:g}"] if part.threshold else []
    return threshold + ["MEASURES apart"] * (part.measures == "apart")


def _would_change(line: str, part: Ruleset) -> bool:
    if line.startswith("MEASURES"):
        return part.measures is None and bool(part.inferences)
    return part.threshold is None and any(rule.threshold is None for rule in part.rules)


def _agreed(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    agreed: dict[str, Any] = {}
    for name, value in pairs:
        if agreed.setdefault(name, value) != value:
            raise CredentError(f'the files disagree on "{name}": {agreed[name]} and {value}')
    return agreed
