"""A whole ruleset as one straight line, for a case that is told once and never revised.

Such a case needs no truth maintenance. Every stage runs once, in order, and keeps no firings.
"""

from __future__ import annotations

from collections.abc import Iterator, Set
from functools import cached_property
from typing import Any

from credent.compiler import ir
from credent.compiler.derivations import Derivation, prepared
from credent.compiler.first_cases import line_function
from credent.compiler.hidden_rules import hidden_rule
from credent.compiler.productions import Branch
from credent.compiler.program import MAX_STRAIGHT_RULES, Program
from credent.compiler.source import Function
from credent.compiler.straight_lines import StraightLine, Trigger
from credent.compiler.tables import Tables
from credent.model.rules import Assert


class OneLine:
    def __init__(self, program: Program) -> None:
        self.program, vocabulary = program, program.vocabulary
        texts = vocabulary.proposition_texts
        targets = (s.rules[0].target for s in program.stages if s.rules and not s.recursive)
        in_order = dict.fromkeys((*filter(texts.__contains__, targets), *texts))
        #: The slot of each sentence that has one, by its table and by its text.
        self.slots = {table: slot for slot, table in enumerate(in_order)}
        self.by_text = {text: self.slots[table] for table, text in texts.items()}
        # The views of triggers are kept apart, or each session would have to maintain them.
        own = Tables(vocabulary, program.formulas) if program.branches else program.tables
        inert = _inert_tables(program) if program.branches else set()
        triggers = [_trigger(branch, own, inert) for branch in program.branches]
        self.views = {v.table: v for each in (program.tables, own) for v in each.views.values()}
        origins = {table: view.schema.number for table, view in self.views.items()}
        self.line = StraightLine(0, program.stages, self.slots, (), triggers, origins)
        self.totals = {total.table: total for total in program.members}
        #: One more than the highest number of a table.
        self.size = next(vocabulary.numbers)
        #: Whether any sentence or step needs more than slots.
        self.has_tables = bool(self.line.joined) or len(texts) < len(vocabulary.sentences)

    @cached_property
    def settle(self) -> Function:
        return line_function(self.line, self.program.convention)


def one_line(program: Program) -> OneLine | None:
    """None for the rules of Python classes, and for a `one of` whose sentences have a variable."""
    return program.ruleset.kept(OneLine, _if_possible, program)


def _if_possible(program: Program) -> OneLine | None:
    vocabulary = program.vocabulary
    is_possible = (
        len(program.derivations) <= MAX_STRAIGHT_RULES
        and all(each.is_hidden for each in vocabulary.classes.values())
        and program.tables.chosen.keys() <= vocabulary.proposition_texts.keys()
    )
    return OneLine(program) if is_possible else None


def _inert_tables(program: Program) -> set[int]:
    """Those in which it makes no difference when, or in what order, actions assert."""
    vocabulary, tables = program.vocabulary, program.tables
    touched = {*tables.viewed, *tables.chosen, *program.matched_tables, *program.concluded}
    touched.update(*(rule.reads.values() for rule in program.derivations))
    touched.update(*(each.tables for each in program.decisions.values()))
    told: dict[int, float] = {}
    for effect in (effect for action in program.ruleset.actions for effect in action.effects):
        if isinstance(effect, Assert) and effect.source is None:
            table = vocabulary.sentence_schema(effect.pattern).number
            if told.setdefault(table, effect.cf) != effect.cf or not effect.cf:
                touched.add(table)
    return told.keys() - touched


def _trigger(branch: Branch, tables: Tables, inert: Set[int]) -> Trigger:
    # The only plain fact in a rule of a file is the initial fact, which is always there.
    parts = (p for p in branch.parts if not (isinstance(p, ir.Atom) and p.pattern.plain))
    variables = [each for each in branch.variables if not each.anonymous]
    hidden = hidden_rule(branch.action, branch.action.premise, variables)
    numbers = tables.vocabulary.numbers
    rule = Derivation(hidden, prepared(ir.all_of(parts)), 1.0, tables, next(numbers))
    asserts = [*_asserts(branch, tables, inert)]
    return Trigger(rule, asserts if len(asserts) == len(branch.action.effects) else None)


def _asserts(
    branch: Branch, tables: Tables, inert: Set[int]
) -> Iterator[tuple[int, tuple[Any, ...], float]]:
    for effect in branch.action.effects:
        if isinstance(effect, Assert) and effect.source is None:
            schema = tables.vocabulary.sentence_schema(effect.pattern)
            if schema.number in inert:
                yield schema.number, schema.key_terms(effect.pattern), effect.cf
