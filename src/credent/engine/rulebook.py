"""All the rules of an engine, from text and from its class, as one program."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from attrs import evolve

from credent.compiler.emit.guards import naming
from credent.compiler.ir import AllOf
from credent.compiler.normalise import check_unknowns
from credent.compiler.program import Program, compiled
from credent.compiler.told import check_clashes
from credent.errors import CredentError
from credent.experta_compat.bases import BaseRule
from credent.experta_compat.reader import read_rule
from credent.experta_compat.rules import Infer, members
from credent.language.combining import combined, with_text
from credent.language.declarations import Declared
from credent.model.conditions import patterns_in
from credent.model.rules import Action, Inference, ModelRule, Ruleset
from credent.values.near_misses import did_you_mean

_NO_RULES = Ruleset()

#: Where a class keeps the last program that was compiled for it.
_CACHE = "_credent_program"


class Rulebook:
    program: Program

    def __init__(
        self,
        text: Ruleset,
        python: Mapping[str, Any],
        previous: Rulebook | None = None,
        order: Sequence[str] = (),
    ) -> None:
        """`order` is the `action_order` of a program that this one is to repeat."""
        self.text, self.python = text, dict(python)
        known = previous._models if previous else {}
        self._models: dict[tuple[str, int], list[Inference | Action]] = {
            (name, id(rule)): known.get((name, id(rule))) or read_rule(name, rule)
            for name, rule in _in_source_order(python)
        }
        rules = [rule for models in self._models.values() for rule in models]
        for rule in text.rules if python else ():
            if rule.name in python:
                raise CredentError(f'"{rule.name}" names a rule in Python too', rule.place)
        if rules and text.has_data:
            _check_sentences(rules, text)
        if rules or previous or (order and order != [action.name for action in text.actions]):
            inferences = (*text.inferences, *(r for r in rules if isinstance(r, Inference)))
            actions = (*text.actions, *(r for r in rules if isinstance(r, Action)))
            whole = evolve(text, inferences=inferences, actions=actions)
            self.program = Program(whole, previous.program if previous else None, order)
            check_sources([rule for rule in rules if isinstance(rule, Inference)], self.program)
            # The compiler lets this pass, so that old trails with such a rule still replay.
            checked = previous.program.branches if previous else {}
            for branch in (each for each in self.program.branches if each not in checked):
                with naming(branch.action):
                    check_unknowns(AllOf(tuple(branch.parts)))
        else:
            self.program = compiled(text)

    @classmethod
    def of(cls, owner: type, text: Ruleset | None, python: Mapping[str, Any]) -> Rulebook:
        """The rulebook for an engine. The next engine of its class gets it without compiling."""
        text = _NO_RULES if text is None else compiled(text).ruleset
        if not python:
            return cls(text, python)
        last: Rulebook | None = vars(owner).get(_CACHE)
        if last is None or last.text is not text or _identities(last.python) != _identities(python):
            last = cls(text, python)
            check_clashes(last.program)
            setattr(owner, _CACHE, last)
        return last

    def plus(self, texts: Sequence[Ruleset], python: Mapping[str, Any]) -> Rulebook:
        for name in python.keys() & self.python.keys():
            raise CredentError(f'there is a rule named "{name}" already')
        for name, rule in python.items():
            if getattr(rule, "_wrapped", True) is None:
                raise CredentError(f"the rule {name} has no action", hint="write Rule(...)(action)")
        whole = Rulebook(combined([self.text, *texts], adding=True), self.python | {**python}, self)
        for text in texts:
            check_sources(text.rules, whole.program)
        # The rules of a resumed trail may clash already.
        if not self.program.vocabulary.clashes:
            check_clashes(whole.program)
        return whole

    def instead(self, text: Ruleset) -> Rulebook:
        """Compiled afresh, so that ties go by the order of the new text."""
        whole = Rulebook(compiled(text).ruleset, self.python)
        check_clashes(whole.program)
        return whole

    def minus(self, names: Iterable[str]) -> Rulebook:
        gone, whole = dict.fromkeys(names), self.program.ruleset
        known = {rule.name for rule in whole.rules}
        for name in gone:
            if name not in known:
                hint = did_you_mean(str(name), known)
                raise CredentError(f'no rule is named "{name}"', hint=hint)
        text = with_text(self.text.with_rules(r for r in self.text.rules if r.name not in gone))
        return Rulebook(text, {n: rule for n, rule in self.python.items() if n not in gone}, self)


def rules_of(engine: Any) -> dict[str, Any]:
    """The `Rule` and `Infer` objects of an engine by name, as its own `get_rules` has them."""
    found = {n: original(rule) for n, rule in members(engine, (BaseRule, Infer)).items()}
    if type(engine).get_rules.__module__.startswith("credent."):
        return found
    names = {id(rule): name for name, rule in found.items()}
    rules = {name: rule for name, rule in found.items() if isinstance(rule, Infer)}
    for number, rule in enumerate(map(original, engine.get_rules())):
        name = names.get(id(rule)) or getattr(rule, "__name__", "rule")
        rules[f"{name} {number}" if name in rules else name] = rule
    return rules


def original(rule: Any) -> Any:
    if not isinstance(rule, (BaseRule, Infer)):
        raise CredentError(f"{rule!r} is neither a Rule nor an Infer")
    return vars(rule).get("_original", rule)


def check_sources(rules: Iterable[ModelRule], program: Program) -> None:
    """For rules that were read without the program's SOURCE lines in sight."""
    for rule in rules:
        for each in rule.effects if isinstance(rule, Action) else (rule,):
            with naming(rule):
                program.sources.check(getattr(each, "source", None))


def as_rulesets(given: Sequence[Ruleset | str], beside: Ruleset) -> list[Ruleset]:
    """Text may use the inputs and LETs that the engine has, or that are added with it."""
    from credent.loading import parse_beside

    if any(isinstance(each, (BaseRule, Infer)) for each in given):
        raise CredentError("a rule in Python is added by name", hint="add_rules(name=rule)")
    return parse_beside([e if isinstance(e, str) else compiled(e).ruleset for e in given], beside)


def _check_sentences(rules: Iterable[ModelRule], text: Ruleset) -> None:
    """A sentence in a Python rule is never an expression, and so could never hold as one."""
    from credent.language.writing import reads_as_expression

    declared = Declared.of(text)
    for rule in rules:
        for sentence in (each for each in patterns_in(rule.premise) if each.kind is None):
            if sentence.terms[0] in declared.names.values() and reads_as_expression(
                sentence, declared
            ):
                cause = f'{rule.name}: "{sentence}" is a sentence here, and tests no value'
                raise CredentError(
                    cause, rule.place, "conclude a sentence from it in a rule of text"
                )


def _identities(rules: Mapping[str, Any]) -> list[tuple[str, int]]:
    return [(name, id(rule)) for name, rule in rules.items()]


def _in_source_order(rules: Mapping[str, Any]) -> list[tuple[str, Any]]:
    """Each rule once. Experta's own carry no number, and stay in the order of their classes."""
    first = {id(rule): name for name, rule in reversed(list(rules.items()))}
    names = [name for name, rule in rules.items() if first[id(rule)] == name]
    if all(hasattr(rules[name], "_serial") for name in names):
        names.sort(key=lambda name: rules[name]._serial)
    return [(name, rules[name]) for name in names]
