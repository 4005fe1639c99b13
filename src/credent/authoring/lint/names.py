"""What inputs and LETs can hold, and the slips in how rules use their names."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from credent.authoring.lint.claims import Claim, Outlines, Role
from credent.authoring.lint.clauses import about
from credent.authoring.lint.findings import LintFinding, LintKind, finding
from credent.compiler.inputs import fields_read, prefixes
from credent.compiler.program import Program
from credent.compiler.told import own_changes
from credent.model.conditions import Computed, patterns_in
from credent.model.expressions import (
    Apply,
    Arithmetic,
    Comparison,
    Constant,
    Each,
    Expression,
    Name,
    operands_of,
    spell_constant,
    subexpressions,
)
from credent.model.patterns import Pattern
from credent.model.rules import Assignment, ModelRule, expressions_of, outcomes_of
from credent.model.statements import as_token
from credent.values.kinds import TEXT
from credent.values.near_misses import did_you_mean

_MOST_LISTED = 10


class DeclaredNames:
    def __init__(self, program: Program) -> None:
        self._program, rules = program, program.ruleset.rules
        #: The input and the choice that each sentence of a `one of` stands for.
        self.choices = {
            self._claim(each.sentence(choice)): (each.name, choice)
            for each in program.inputs.chosen
            for choice in each.choices
        }
        self._written = Outlines(self._claim(each) for rule in rules for each in outcomes_of(rule))
        self._read = Outlines(self._claim(each) for rule in rules for each in sentences_read(rule))
        self._told = {change.location for change in own_changes(program, strict=False)}
        #: Each `one of` whose sentences rules or facts speak of, so that several may hold.
        self.unsure = {
            name
            for name, choice in self.choices.values()
            if self.is_given(program.inputs.top[name].sentence(choice))
        }
        self._values: dict[str, set[Any] | None] = {}
        self._optional: set[str] = set()
        for decision in filter(None, (stage.decision for stage in program.stages)):
            rows = [row.rule for row in decision.rows]
            self._values[decision.output] = self._any_of([rule.expression for rule in rows])
            has_last = rows[-1].is_default or rows[-1].premise == Computed(Constant(True))
            if not has_last or any(self.may_be_missing(rule.expression) for rule in rows):
                self._optional.add(decision.output)

    def is_given(self, sentence: Pattern) -> bool:
        """Whether a rule concludes or asserts it, or a fact in sight tells it."""
        schema = self._program.vocabulary.sentence_schema(sentence)
        if sentence.variables:
            is_told = any(table == schema.number for table, _ in self._told)
        else:
            is_told = (
                schema.number,
                schema.key(self._program.vocabulary.respelled(sentence).terms),
            ) in self._told
        return is_told or any(self._written.covering(self._claim(sentence)))

    def is_read(self, sentence: Pattern) -> bool:
        return any(self._read.covering(self._claim(sentence)))

    def values_of(self, value: Expression) -> set[Any] | None:
        """All that it can be when it is not missing, or None where those are not just a few."""
        if isinstance(value, Constant):
            return {as_token(value.value)} - {None}
        if isinstance(value, Apply) and value.function == "if":
            return self._any_of(value.arguments[1:])
        if not isinstance(value, Name):
            return None
        declared = self._program.inputs.top.get(value.name)
        if declared and declared.choices and not declared.is_list:
            return set(declared.choices)
        return self._values.get(value.name)

    def may_be_missing(self, value: Expression) -> bool:
        """In a case that has all its required inputs. If in doubt, it may."""
        if isinstance(value, Constant):
            return value.value is None
        if isinstance(value, Name):
            root = self._program.inputs.root_of(value.name)
            if (declared := self._program.inputs.top.get(root)) is None:
                return root in self._optional
            return root in self.unsure or (declared.optional and declared.default is None)
        is_total = isinstance(value, (Apply, Each)) and value.function in ("count", "sum")
        if isinstance(value, Each):
            return not is_total or self.may_be_missing(value.source)
        is_plain = is_total or isinstance(value, (Arithmetic, Comparison))
        return not is_plain or any(map(self.may_be_missing, operands_of(value)))

    def unused_inputs(self) -> Iterator[LintFinding]:
        program, read = self._program, set[str]()
        wholes = set[str]()
        for rule in program.ruleset.rules:
            for expression in expressions_of(rule):
                names = {name for name, _ in fields_read(expression, {})}
                read |= names | {outer for name in names for outer in prefixes(name)}
                # A list that becomes an output or an argument is handed over with all its fields.
                if isinstance(expression, Name) or (
                    expression is getattr(rule, "expression", None)
                    and program.formulas.value(expression).type.item
                ):
                    wholes |= names
        for each in program.inputs.declared.values():
            is_read = each.name in read or not wholes.isdisjoint(prefixes(each.name))
            if each in program.inputs.chosen:
                is_read |= any(self.is_read(each.sentence(choice)) for choice in each.choices)
            owner = program.inputs.owners[each.name]
            if not is_read and (not owner or owner in read):
                message = f"no rule reads the input {each.name}"
                hint = "remove it, unless it is there for the trail"
                yield LintFinding(LintKind.UNUSED_INPUT, message, each.place, (), hint)

    def impossible_values(self) -> Iterator[LintFinding]:
        for rule in self._program.ruleset.rules:
            tests = (each for whole in expressions_of(rule) for each in subexpressions(whole))
            for name, text in (pair for test in tests for pair in _sought(test)):
                values = self._values.get(name)
                is_text = values and self._program.formulas.types[name].kind == TEXT
                if values and is_text and as_token(text) not in values:
                    message = (
                        f"{rule.name} compares {name} with {spell_constant(text)},"
                        " which none of its rules gives"
                    )
                    listed = ", ".join(map(spell_constant, sorted(values)[:_MOST_LISTED]))
                    more = ", ..." * (len(values) > _MOST_LISTED)
                    hint = did_you_mean(text, sorted(values)) or f"they give {listed}{more}"
                    yield finding(LintKind.NO_SUCH_VALUE, message, hint, rule)

    def _any_of(self, expressions: Any) -> set[Any] | None:
        found = [*map(self.values_of, expressions)]
        return None if None in found else {value for each in found for value in each or ()}

    def _claim(self, sentence: Pattern) -> Claim:
        return about(sentence, Role.FOR, self._program.vocabulary)


def sentences_read(rule: ModelRule) -> list[Pattern]:
    counted = patterns_in(Computed(rule.expression)) if isinstance(rule, Assignment) else ()
    return [each for each in (*patterns_in(rule.premise), *counted) if each.kind is None]


def _sought(test: Expression) -> Iterator[tuple[str, str]]:
    """Each name with a text that it is tested for."""
    is_equality = isinstance(test, Comparison) and test.is_equality
    if is_equality or (isinstance(test, Apply) and test.function == "in"):
        first, *rest = operands_of(test)
        for one, other in (pair for each in rest for pair in ((first, each), (each, first))):
            text = other.value if isinstance(other, Constant) else None
            if isinstance(one, Name) and isinstance(text, str):
                yield one.name, text
