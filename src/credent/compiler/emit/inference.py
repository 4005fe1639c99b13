"""Code for inference rules: find the bindings that a change affects, then weigh each one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from typing import Any

from credent.compiler import ir
from credent.compiler.emit.guards import guard_code
from credent.compiler.emit.strength import StrengthWriter
from credent.compiler.formulas.computations import ComputedValue, TotalledValue, best_match, grader
from credent.compiler.plan import Fanout, Guess, JoinStep, join_order, surroundings, ways_to_bind
from credent.compiler.rule_plans import PlannedInference
from credent.compiler.source import Function, Source, generator, key_of, row_of
from credent.compiler.straight_lines import MOST_GATHERED, leave_the_line
from credent.model.statements import Variable

_NOTHING: dict[Any, float] = {}


class _FlatBindings:
    """The values of many bindings in one list. A tuple is made only when it is read."""

    def __init__(self, values: list[Any], width: int) -> None:
        self._values, self._width = values, width

    def __len__(self) -> int:
        return len(self._values) // self._width

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return zip(*[iter(self._values)] * self._width)


def search(rule: PlannedInference, changed: ir.Atom | None, fanout: Fanout) -> Function | None:
    """`search(keys, tables)` gives the bindings. None where the keys are the bindings already."""
    if changed and changed.variables == rule.variables:
        return None
    writer = _InferenceWriter(rule, Source("search", "keys, tables"))
    around = dict(surroundings(rule.premise)) if changed else {}
    parts = list(around.get(changed, ir.conjuncts(rule.premise)))  # type: ignore[arg-type]
    known = set(changed.variables if changed else ())
    ways = ways_to_bind(set(rule.variables), [p for p in parts if p is not changed], known, fanout)
    first = [f"for {writer.target(changed.variables)} in keys"] if changed else []
    writer.source.line(f"return {writer.joined(rule.variables, ways, first)}")
    return writer.source.function()


def evaluator(rule: PlannedInference) -> Function:
    """Gives the contribution of each binding that fires, and the bindings that no longer do."""
    source = Source("evaluate", "bindings, tables, least, fired, faults")
    writer = _InferenceWriter(rule, source)
    source.given(factor=rule.factor)
    source.line("found, lost = {}, []")
    fallible = ir.can_raise(rule.premise)
    if fallible:
        source.line("def fail(error):\n    faults[binding] = error")
    with source.block("for binding in bindings"):
        if fallible:
            source.line("faults.pop(binding, None)")
        if rule.variables:
            source.line(f"{writer.key(rule.variables)} = binding")
        writer.weigh(rule.premise, "premise", set(rule.variables))
        source.line("if premise > least:\n    found[binding] = premise * factor")
        source.line("elif binding in fired:\n    lost.append(binding)")
    source.line("return found, lost")
    return source.function()


def deriver(rule: PlannedInference, seed: ir.Atom, fanout: Fanout) -> Function:
    """For a conjunction: `derive(new_keys, ...)` gives the firings for new statements of `seed`.

    They come as bindings, contributions and the keys of their conclusions, side by side.
    Nothing can be lost or be there already, so it joins and weighs in one pass.
    """
    source = Source("derive", "new_keys, tables, least, fail, most")
    writer = _InferenceWriter(rule, source)
    flat = not rule.direct and len(rule.variables) > 1
    bindings = f"FlatBindings(found, {len(rule.variables)})" if flat else "found"
    rest = "found.values(), found" if rule.direct else "contributions, keys"
    done, counted = f"return {bindings}, {rest}", "found" if rule.direct else "keys"
    source.given(FlatBindings=_FlatBindings)
    source.line("found = {}" if rule.direct else "found, contributions, keys = [], [], []")
    before_loop = f"if len({counted}) > most:\n    {done}"
    with writer.each_firing(seed, "new_keys", fanout, before_loop) as contribution:
        binding = writer.key(rule.variables)
        if rule.direct:
            source.line(f"found[{binding}] = {contribution}")
        else:
            source.line(f"found += {binding}" if flat else f"found.append({binding})")
            source.line(f"contributions.append({contribution})")
            source.line(f"keys.append({writer.conclusion()})")
    source.line(done)
    return source.function()


def gatherer(rule: PlannedInference, seed: ir.Atom | None, fanout: Fanout) -> Function:
    """`gather(known, tables, least, found)` lists each contribution under its conclusion's key.

    It is for a case that is worked out once, and raises `BeyondTheLine` if anything fails.
    """
    source = Source("gather", "known, tables, least, found")
    writer = _GatheringWriter(rule, source)
    source.given(fail=leave_the_line)
    source.line(f"left = {MOST_GATHERED}")
    with writer.each_firing(seed, None, fanout) if seed else writer.each_binding(fanout) as amount:
        source.line(f"if (key := {writer.conclusion()}) in found:")
        source.line(f"    found[key].append({amount})\nelse:\n    found[key] = [{amount}]")
        if sum(bool(atom.variables) for atom in rule.reads) > 1:
            source.line("if not (left := left - 1):\n    fail()")
    return source.function()


def _weakest(strengths: Sequence[str]) -> str:
    if len(strengths) == 2:
        return "({0} if {0} < {1} else {1})".format(*strengths)
    return f"min({', '.join(strengths)})" if len(strengths) > 2 else [*strengths, "1.0"][0]


def concluder(rule: PlannedInference) -> Function:
    source = Source("conclusions", "bindings")
    writer = _InferenceWriter(rule, source)
    source.line(f"return [{writer.conclusion()} for {writer.target(rule.variables)} in bindings]")
    return source.function()


class _InferenceWriter(StrengthWriter):
    def __init__(self, rule: PlannedInference, source: Source) -> None:
        super().__init__(source)
        self.rule = rule

    def term(self, term: Any) -> str:
        if isinstance(term, Variable):
            return self.source.name("v", term)
        return self.source.constant("token", term)

    def key(self, variables: Iterable[Variable]) -> str:
        return key_of(map(self.term, variables))

    def conclusion(self) -> str:
        return key_of(map(self.term, self.rule.key_terms))

    def target(self, variables: Sequence[Variable], known: Set[Variable] = frozenset()) -> str:
        names = ["_" if variable in known else self.term(variable) for variable in variables]
        return ", ".join(names) or "_"

    def joined(
        self, result: Sequence[Variable], ways: list[list[JoinStep]], first: Sequence[str] = ()
    ) -> str:
        """An iterable of the keys of `result` that the ways find."""
        found = []
        for way in ways:
            clauses = [*first, *map(self._clause, way)]
            if not clauses or clauses[0].startswith("if"):
                clauses.insert(0, "for _ in (None,)")
            found.append(generator(self.key(result), clauses))
        if len(found) == 1:
            return found[0]
        self.source.given(chain=chain)
        return f"chain({', '.join(found)})"

    @contextmanager
    def each_firing(
        self, seed: ir.Atom, statements: str | None, fanout: Fanout, before_loop: str = ""
    ) -> Iterator[str]:
        """For a conjunction: write the loops that join from `seed`, and give the contribution."""
        rule, source, strengths = self.rule, self.source, list[str]()
        others = (part for part in ir.conjuncts(rule.premise) if part is not seed)
        steps = join_order(sorted(others, key=ir.can_raise), {*seed.variables}, ir.bound_by, fanout)
        source.given(factor=rule.factor)
        with ExitStack() as nested:
            for step in (JoinStep(seed, frozenset()), *steps):
                if isinstance(step.node, ir.Guard):
                    nested.enter_context(source.block(f"if {self.holds(step.node, step.known)}"))
                    continue
                assert isinstance(step.node, ir.Atom)
                cf, sign = source.name("cf", step.node), step.node.sign
                header = self._weighing(step, cf, statements if step.node is seed else None)
                if before_loop and header.startswith("for") and step.node is not seed:
                    source.line(before_loop)
                nested.enter_context(source.block(header))
                if sign:
                    strengths.append(f"{'-' * (sign < 0)}{cf}")
                    nested.enter_context(source.block(f"if {strengths[-1]} > least"))
            yield _weakest(strengths) + " * factor" * (rule.factor != 1.0)

    def certainties(self, atom: ir.Atom) -> str:
        return f"{self._table(atom)}.cf"

    def certainty(self, atom: ir.Atom) -> str:
        get = self.source.hoisted("certainty", f"{self.certainties(atom)}.get")
        return f"{get}({self.key(atom.variables)}, 0.0)"

    def has_evidence(self, atom: ir.Atom) -> str:
        evidence = self.source.hoisted("evidence", self.certainties(atom))
        return f"{self.key(atom.variables)} in {evidence}"

    def graded(self, node: ir.Graded) -> str:
        grade = self.source.constant("grade", grader(node, self.rule.rule, self.rule.formulas))
        return f"{grade}({', '.join(['fail, tables.named', *map(self.term, node.variables)])})"

    def holds(self, node: ir.Guard | ir.Bind, known: Set[Variable]) -> str:
        if isinstance(node, ir.Guard):
            return guard_code(self.source, node, known, self.rule.rule, self.rule.premise)
        given = ", ".join(map(self.term, (node.variable, *node.needs)))
        return f"{self.source.constant('holds', self._binder(node).holds)}(fail, tables, {given})"

    def best_match(self, node: ir.Quantifier) -> str | None:
        if not isinstance(node, ir.Some) or (total := self.rule.totals.get(node)) is None:
            return None
        table = self.source.constant("table", total.table, (total.table,))
        best = f"tables[{table}].result({row_of(map(self.term, ir.free(node)))})"
        self.source.given(best_match=best_match)
        return f"best_match(fail, {best})" if ir.can_raise(node) else best

    def matches(self, node: ir.Quantifier, known: Set[Variable]) -> str:
        own = sorted(node.own, key=lambda each: each.name)
        if not own:
            return super().matches(node, known)
        found = self.joined(own, ways_to_bind(node.own, node.parts, known, Guess()))
        return f"{self.target(own)} in {found}"

    def _weighing(self, step: JoinStep, cf: str, statements: str | None) -> str:
        """A header that leaves in `cf` the certainty of each statement that the step finds."""
        atom = step.node
        assert isinstance(atom, ir.Atom)
        variables, table = atom.variables, self._table(atom)
        columns = tuple(at for at, variable in enumerate(variables) if variable in step.known)
        if statements is None and len(columns) == len(variables):
            get = self.source.hoisted("certainty", f"{self.certainties(atom)}.get")
            return f"if ({cf} := {get}({self.key(variables)})) is not None"
        if columns:
            index = self.source.hoisted("index", f"{table}.index({columns})")
            self.source.given(nothing=_NOTHING)
            statements = f"{index}.get({self.key(variables[at] for at in columns)}, nothing)"
        target = key_of(self.target(variables, step.known).split(", "))
        return f"for {target}, {cf} in {statements or self.certainties(atom)}.items()"

    def _binder(self, bind: ir.Bind) -> ComputedValue | TotalledValue:
        if bind.is_total:
            return TotalledValue(bind, self.rule.totals[bind], self.rule.rule)
        return ComputedValue(bind, self.rule.formulas, self.rule.rule)

    def _clause(self, step: JoinStep) -> str:
        atom = step.node
        if isinstance(atom, ir.Bind):
            candidates = self.source.constant("candidates", self._binder(atom).candidates)
            given = ", ".join(["tables", *map(self.term, atom.needs)])
            return f"for {self.term(atom.variable)} in {candidates}({given})"
        if not isinstance(atom, ir.Atom):
            new = [variable for variable in ir.free(atom) if variable not in step.known]
            found = self.joined(new, ways_to_bind(set(new), [atom], step.known, Guess()))
            return f"for {self.target(new)} in dict.fromkeys({found})"
        variables, table = atom.variables, self._table(atom)
        columns = tuple(at for at, variable in enumerate(variables) if variable in step.known)
        if len(columns) == len(variables):
            return f"if {self.source.hoisted('had', f'{table}.had')}({self.key(variables)})"
        target = self.target(variables, step.known)
        if not columns:
            return f"for {target} in {self.source.hoisted('every', f'{table}.keys')}()"
        index = self.source.hoisted("index", f"{table}.index({columns})")
        return f"for {target} in {index}.get({self.key(variables[at] for at in columns)}, ())"

    def _table(self, atom: ir.Atom) -> str:
        return f"tables[{self._number(atom)}]"

    def _number(self, atom: ir.Atom) -> str:
        table = self.rule.reads[atom]
        return self.source.constant("table", table, (table,))


class _GatheringWriter(_InferenceWriter):
    """`known` has the certainties of each table. `tables` is asked only for indexes and totals."""

    def certainties(self, atom: ir.Atom) -> str:
        return f"known[{self._number(atom)}]"

    @contextmanager
    def each_binding(self, fanout: Fanout) -> Iterator[str]:
        """For any premise: write a loop over those that fire, and give the contribution."""
        rule, source = self.rule, self.source
        source.given(factor=rule.factor)
        with ExitStack() as nested:
            if rule.variables:
                ways = ways_to_bind({*rule.variables}, ir.conjuncts(rule.premise), set(), fanout)
                source.given(distinct=_distinct)
                source.line(f"bindings = distinct({self.joined(rule.variables, ways)})")
                nested.enter_context(source.block(f"for {self.key(rule.variables)} in bindings"))
            self.weigh(rule.premise, "premise", {*rule.variables})
            nested.enter_context(source.block("if premise > least"))
            yield "premise * factor"


def _distinct(bindings: Iterator[Any]) -> Iterable[Any]:
    found = dict.fromkeys(islice(bindings, MOST_GATHERED))
    for _ in bindings:
        leave_the_line()
    return found
