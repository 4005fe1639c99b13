"""Code for a straight line. A dialect spells each step: for floats here, and for arrays too."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import ExitStack
from operator import itemgetter

from credent.compiler import ir
from credent.compiler.emit.strength import PropositionWriter
from credent.compiler.formulas.code import LineExpressionWriter
from credent.compiler.formulas.compiled import Formulas
from credent.compiler.rule_plans import PlannedDecision, PlannedInference, PlannedRule
from credent.compiler.source import Function, Source, row_of
from credent.compiler.straight_lines import Joins, Run, StraightLine, Trigger, leave_the_line
from credent.errors import assert_never
from credent.model.expressions import Expression
from credent.values.merging import SAFE_DOUBT, TEXTBOOK, Convention
from credent.values.thresholds import least_for


class Dialect(ABC):
    """`s<n>` holds what was told of table n, and later its certainty.

    A slot of `evidence` starts as 0. It is set where a rule contributes, even if that cancels out.
    """

    parameters = "certainties, evidence, least, named=None, tables=None"

    def __init__(self, line: StraightLine, convention: Convention) -> None:
        self.line, self.convention = line, convention
        self.source = Source("settle", self.parameters)

    def function(self) -> Function:
        """`settle(certainties, evidence, least)` fills in the slots of the line's conclusions.

        A line that has LETs or computed conditions also takes `named`, and fills in their values.
        One that has joins takes their `tables`.
        """
        line, source = self.line, self.source
        if 2 * len(line.inputs) > len(line.slots):
            in_order = sorted(line.slots, key=line.slots.__getitem__)
            source.line(f"{''.join(f's{table}, ' for table in in_order)}= certainties")
        elif line.inputs:
            source.given(inputs=itemgetter(*(line.slots[table] for table in line.inputs), 0))
            source.line(f"{''.join(f's{table}, ' for table in line.inputs)}_ = inputs(certainties)")
        earlier = None
        for step in line.steps:
            source.line()
            if isinstance(step, PlannedDecision):
                self.decide(step)
            elif isinstance(step, Joins):
                self.join(step)
            elif isinstance(step, Trigger):
                self.act(step)
            else:
                for number, run in enumerate(line.runs[step]):
                    for at, rule in enumerate(run.rules):
                        self.fire(f"run{number}", not at, rule, self.least(rule))
                is_joined = isinstance(earlier, Joins) and earlier.target == step
                self.conclude(step, line.runs[step], is_joined)
            earlier = step
        self.finish()
        return source.function()

    def finish(self) -> None:
        self.source.line("return")

    def strength(self, node: ir.Node, rule: PlannedInference, least: str) -> str:
        match node:
            case ir.Atom():
                return self.leaf(f"{'-' * (node.sign < 0)}s{rule.reads[node]}", least)
            case ir.NoEvidence() | ir.HasEvidence():
                table = rule.reads[ir.atoms(node)[0]]
                given = f"evidence[{self.line.slots[table]}]"
                return self.leaf(
                    self.has_evidence(table, given, type(node) is ir.NoEvidence), least
                )
            case ir.Graded():
                return self.leaf("-" * node.negated + self.graded(node, rule), least)
            case ir.AllOf() | ir.AnyOf():
                parts = [self.strength(part, rule, least) for part in node.parts]
                return self.fold(parts, weakest=isinstance(node, ir.AllOf))
            case ir.Guard() | ir.Bind() | ir.Some() | ir.BestOf() | ir.NoneOf() | ir.Every():
                raise AssertionError("a rule with this condition is not made of sentences alone")
            case _:
                assert_never(node)

    def graded(self, node: ir.Graded, rule: PlannedInference) -> str:
        raise AssertionError("this dialect weighs a rule with a computed condition as a whole")

    def are_safely_opposed(self, runs: Sequence[Run]) -> bool:
        """Whether there is one run for and one against, which the textbook's formula can merge."""
        is_safe = self.convention is TEXTBOOK and all(run.doubt > SAFE_DOUBT for run in runs)
        return is_safe and [run.sign for run in runs] == [1, -1]

    def places(self, table: int) -> tuple[str, str]:
        return f"s{table}", f"evidence[{self.line.slots[table]}]"

    def least(self, rule: PlannedRule) -> str:
        own = rule.rule.threshold
        return "least" if own is None else repr(least_for(own))

    @abstractmethod
    def fire(self, run: str, first: bool, rule: PlannedInference, least: str) -> None:
        """If the rule fires, merge the size of its contribution into the variable `run`."""

    @abstractmethod
    def conclude(self, table: int, runs: Sequence[Run], is_joined: bool) -> None:
        """Merge `run0`, `run1` and so on into `s<table>`, and fill in its slots.

        If it `is_joined`, the step before has left more contributions in `found`.
        """

    @abstractmethod
    def join(self, step: Joins) -> None: ...

    @abstractmethod
    def act(self, trigger: Trigger) -> None: ...

    @abstractmethod
    def decide(self, decision: PlannedDecision) -> None: ...

    @abstractmethod
    def leaf(self, strength: str, least: str) -> str: ...

    @abstractmethod
    def has_evidence(self, table: int, from_rules: str, negated: bool) -> str: ...

    @abstractmethod
    def fold(self, parts: Sequence[str], weakest: bool) -> str: ...


class FloatDialect(Dialect):
    """One case at a time."""

    no_contributions = "0.0"

    def fire(self, run: str, first: bool, rule: PlannedInference, least: str) -> None:
        if first:
            self.source.line(f"{run} = {self.no_contributions}")
        self._folds = 0
        if rule.needs_values:
            self.weigh(rule, rule.formulas, least)
            holds, strength = f"premise > {least}", "premise"
        else:
            holds, strength = self._holds(rule.premise, rule, least), None
        with self.source.block(f"if {holds}"):
            strength = strength or self.strength(rule.premise, rule, least)
            self.contribute(run, first, rule, f"{strength} * {abs(float(rule.factor))!r}")

    def contribute(self, run: str, first: bool, rule: PlannedInference, size: str) -> None:
        self.source.line(f"{run} = {size}" if first else f"{run} += {size} * (1.0 - {run})")

    def conclude(self, table: int, runs: Sequence[Run], is_joined: bool) -> None:
        names = [f"run{number}" for number, _ in enumerate(runs)]
        signed = ["-" * (run.sign < 0) + name for name, run in zip(names, runs)]
        self.source.given(merge=self.convention.merge)
        merged = f"merge({row_of([f's{table}', *signed])})"
        if len(runs) == 1:
            merged += f" if s{table} else {signed[0]}"
        elif self.are_safely_opposed(runs):
            merged += f" if s{table} else (run0 - run1) / (1.0 - (run0 if run0 < run1 else run1))"
        slot = self.line.slots[table]
        keep, word = f"evidence[{slot}] = 1\ncertainties[{slot}] = s{table} =", "if"
        if is_joined:
            with self.source.block("if found"):
                everything = ", ".join([f"s{table}", *signed, "*sorted(found[()])"])
                self.source.line(f"{keep} merge(({everything}))")
            word = "elif"
        with self.source.block(f"{word} {' or '.join(names) or 'False'}"):
            self.source.line(f"{keep} {merged}")

    def join(self, step: Joins) -> None:
        source = self.source
        source.line("found = {}")
        for rule in step.rules:
            with source.block(f"if {self._may_hold(rule.premise, rule)}"):
                self.gather(rule)
        if step.target is None:
            source.given(leave=leave_the_line)
            source.line("if found:\n    leave()")
        elif step.target not in self.line.slots:
            source.line(f"if found:\n    tables.add({step.target}, found)")

    def act(self, trigger: Trigger) -> None:
        source = self.source
        with source.block(f"if {self._may_hold(trigger.rule.premise, trigger.rule)}"):
            source.line("found = {}")
            self.gather(trigger.rule)
            with source.block("if found"):
                source.line(
                    f"tables.act({source.constant('trigger', trigger)}, found, certainties)"
                )

    def decide(self, decision: PlannedDecision) -> None:
        source = self.source
        key = source.constant("output", decision.output)
        output = f"{source.name('let', decision.output)} = named[{key}]"
        if decision.is_long or decision.helper_tables:
            places = [self.places(table) for table in decision.tables]
            certainties, evidence = (row_of(each[at] for each in places) for at in (0, 1))
            decide = source.constant("decide", decision.decide)
            source.line(f"row, value = {decide}(named, {certainties}, {evidence}, least, tables)")
            return source.line(f"{output} = value{self.credit(key, None)}")
        with ExitStack() as nested:
            for row in decision.rows:
                give = (
                    f"{output} = {self._writer(decision.formulas).value(row.rule.expression).whole}"
                )
                give += self.credit(key, row)
                if row.rule.is_default:
                    return source.line(give)
                least = self.least(row)
                self.weigh(row, decision.formulas, least)
                source.line(f"if premise > {least}:\n    {give}")
                nested.enter_context(source.block("else"))
            source.line(f"{output} = None")

    def credit(self, output: str, rule: PlannedRule | None) -> str:
        """Code to follow that which gives a LET its value, by this rule or else by `row`."""
        return ""

    def weigh(self, rule: PlannedRule, formulas: Formulas, least: str) -> None:
        """Leave in `premise` the strength of one that has computed conditions."""

        def condition(expression: Expression) -> str:
            return self._writer(formulas).condition(expression).strength

        writer = PropositionWriter(self.source, least, condition, rule.reads, self.places)
        writer.weigh(rule.premise, "premise", set())

    def _writer(self, formulas: Formulas) -> LineExpressionWriter:
        return LineExpressionWriter(self.source, formulas.inputs, formulas.types)

    def leaf(self, strength: str, least: str) -> str:
        return strength

    def has_evidence(self, table: int, from_rules: str, negated: bool) -> str:
        return f"(1.0 if {'not ' * negated}(s{table} or {from_rules}) else -1.0)"

    def fold(self, parts: Sequence[str], weakest: bool) -> str:
        so_far, *others = parts
        for other in others:
            so_far, other = self._named(so_far), self._named(other)
            so_far = f"({other} if {other} {'><'[weakest]} {so_far} else {so_far})"
        return so_far

    def _named(self, strength: str) -> str:
        """Code that is cheap to repeat."""
        if not strength.startswith("("):
            return strength
        self._folds += 1
        self.source.line(f"fold{self._folds} = {strength}")
        return f"fold{self._folds}"

    def _holds(self, node: ir.Node, rule: PlannedInference, least: str) -> str:
        """A test that stops at the first part that decides it. Most rules do not fire."""
        if isinstance(node, (ir.AllOf, ir.AnyOf)):
            word = " and " if isinstance(node, ir.AllOf) else " or "
            return f"({word.join(self._holds(part, rule, least) for part in node.parts)})"
        return f"{self.strength(node, rule, least)} > {least}"

    def gather(self, rule: PlannedInference) -> None:
        source, line = self.source, self.line
        known = source.hoisted("known", "tables.known")
        for table in filter(line.slots.__contains__, line.sources(rule)):
            source.line(f"if {' or '.join(self.places(table))}:")
            source.line(f"    {known}[{table}] = {{(): s{table}}}")
        for view in filter(line.origins.__contains__, dict.fromkeys(rule.reads.values())):
            source.line(f"tables.show({view})")
        arguments = f"{known}, tables, {self.least(rule)}, found"
        source.line(f"{source.constant('rule', rule)}.gather({arguments})")

    def _may_hold(self, node: ir.Node, rule: PlannedInference) -> str:
        """A quick test that is false only if the node can neither hold nor fail."""
        if isinstance(node, ir.Atom):
            table = self.line.origins.get(rule.reads[node], rule.reads[node])
            if table not in self.line.slots:
                return f"{self.source.hoisted('known', 'tables.known')}[{table}]"
            return f"{'-' * (node.sign < 0)}s{table} > {self.least(rule)}" if node.sign else "True"
        if isinstance(node, ir.AllOf):
            tests = dict.fromkeys(self._may_hold(part, rule) for part in node.parts)
            return " and ".join(each for each in tests if each != "True") or "True"
        if isinstance(node, ir.AnyOf) and node.parts and not ir.can_raise(node):
            return f"({' or '.join(self._may_hold(part, rule) for part in node.parts)})"
        return "True"
