"""The nodes for inputs, LETs and their rules. A large decision table is one node."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from attrs import frozen

from credent.authoring.graphs.parts import RuleNode, ValueNode
from credent.compiler.program import Program
from credent.explanation.tree import short_figure
from credent.language.writing import spell_condition, spell_rule
from credent.model.conditions import Computed
from credent.model.expressions import Constant, spell_formula
from credent.model.rules import Assignment
from credent.runtime import Inspector

#: The rules of a LET that has more than this are drawn as one box.
MAX_ROWS = 12


@frozen
class LetRules:
    """The LETs of one rule or, for a large table, of all its rows."""

    rules: Sequence[Assignment]
    rows: int = 1

    def node(self, facts: Inspector | None) -> RuleNode:
        outputs, first = dict.fromkeys(rule.output for rule in self.rules), self.rules[0]
        winners = [row.rule for row in map(facts.winner, outputs) if row] if facts else []
        own = set(map(id, self.rules))
        won = [rule for rule in winners if id(rule) in own]
        fired = bool(won) if facts else None
        if self.rows > 1:
            notes = [f"{won[0].name} wins", *_premise(won[0])] if won else []
            text = f"{self.rows:,} rules give {', '.join(outputs)}"
            return RuleNode(f"{self.rows:,} rules", text, None, tuple(notes), fired, True)
        values = (f"{rule.output} = {spell_formula(rule.expression)}" for rule in self.rules)
        text = "; ".join(map(spell_rule, self.rules))
        return RuleNode(first.name, text, None, (*_premise(first), *values), fired, True)


def let_rules(program: Program) -> list[LetRules]:
    rows = {
        name: tuple(_row(e.rule) for e in each.rows) for name, each in program.decisions.items()
    }
    tables: dict[Hashable, int] = {}
    numbers = {name: tables.setdefault(each, len(tables)) for name, each in rows.items()}
    groups: dict[Hashable, list[Assignment]] = {}
    for rule in program.ruleset.assignments:
        is_large = len(rows[rule.output]) > MAX_ROWS
        groups.setdefault(numbers[rule.output] if is_large else _row(rule), []).append(rule)
    return [LetRules(rules, len({*map(_row, rules)})) for rules in groups.values()]


def value_node(name: str, program: Program, facts: Inspector | None) -> ValueNode:
    declared = program.inputs.top.get(name)
    kind = declared.type if declared else str(program.formulas.types[name])
    if facts is None:
        return ValueNode(name, kind, declared is not None)
    value = facts.named()[name]
    text = program.formulas.describe(name, value)[len(name) + 1 :].removeprefix("of ")
    if value is None:
        unsure = {c: facts.certainty(at) for c, at in program.tables.choices.get(name, {}).items()}
        text = ", ".join(f"{c} {short_figure(cf, '+')}" for c, cf in unsure.items() if cf) or text
    return ValueNode(name, kind, declared is not None, text)


def _row(rule: Assignment) -> Hashable:
    """The same for the LETs of one rule, or of one row of a table."""
    return rule.name, rule.place


def _premise(rule: Assignment) -> list[str]:
    if rule.is_default or rule.premise == Computed(Constant(True)):
        return []
    threshold = "" if rule.threshold is None else f" {{threshold {rule.threshold:g}}}"
    return [f"IF {spell_condition(rule.premise)}{threshold}"]
