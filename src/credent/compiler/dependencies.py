"""What each conclusion and each LET rests on, and the loops that no order can settle."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set
from itertools import pairwise
from typing import Any, NamedTuple

from credent.compiler import ir
from credent.compiler.graph_algorithms import components, shortest_path
from credent.compiler.pattern_index import kind_of, literals_of
from credent.compiler.rule_plans import PlannedDecision, PlannedInference
from credent.compiler.vocabulary import Vocabulary
from credent.errors import CredentError, assert_never
from credent.model.patterns import Pattern
from credent.model.statements import Variable, field_path, fold
from credent.model.unify import overlaps, unify


class Vertex(NamedTuple):
    """A group of rules with one conclusion, a table, a LET, or a hub that links what overlaps."""

    role: int
    number: int


_CONCLUSION, _TABLE, _HUB, _VALUE = range(4)

_new = tuple.__new__


class Dependencies:
    """Edges run from a conclusion to the tables that its rules read, and on to their sources."""

    def __init__(
        self,
        rules: Sequence[PlannedInference],
        decisions: Sequence[PlannedDecision],
        vocabulary: Vocabulary,
    ) -> None:
        self._decisions = decisions
        groups: dict[Hashable, list[PlannedInference]] = {}
        self._patterns: dict[int, Pattern] = {}
        by_pattern: dict[int, list[PlannedInference]] = {}
        for rule in rules:
            if (group := by_pattern.get(id(head := rule.conclusion))) is None:
                conclusion = kind_of(head), head.fields, tuple(literals_of(head).items())
                group = by_pattern[id(head)] = groups.setdefault(conclusion, [])
            group.append(rule)
            for atom, table in rule.reads.items():
                if table not in self._patterns:
                    self._patterns[table] = vocabulary.respelled(atom.pattern)
        for atom, table in (
            each for d in decisions for row in d.rows for each in row.reads.items()
        ):
            if table not in self._patterns:
                self._patterns[table] = vocabulary.respelled(atom.pattern)
        self._groups = list(groups.values())
        self._tables = {table: _new(Vertex, (_TABLE, table)) for table in self._patterns}
        self.edges: dict[Vertex, list[Vertex]] = {
            _new(Vertex, (_CONCLUSION, number)): [
                self._tables[table] for rule in group for table in rule.reads.values()
            ]
            for number, group in enumerate(self._groups)
        }
        self._link_overlaps(vocabulary)
        #: The inputs on which each vertex rests. It is filled in from the bottom up.
        self._inputs: dict[Vertex, frozenset[str]] = {}
        if decisions or any(rule.totals for rule in rules):
            self._link_values()

    def decision_in(
        self, component: Sequence[Vertex], below: Sequence[Vertex]
    ) -> PlannedDecision | None:
        """The LET that a component is. Each must be given in turn, after all that it rests on."""
        under = (self._inputs.get(node, ()) for node in (*component, *below))
        inputs = frozenset[str]().union(*under)
        self._inputs.update(dict.fromkeys(component, inputs))
        node = max(component)
        if node.role != _VALUE:
            return None
        if len(component) > 1 or node in below:
            raise self._value_loop_error(
                min(each for each in component if each.role == _VALUE), component
            )
        decision = self._decisions[node.number]
        decision.required = decision.formulas.inputs.required & inputs
        return decision

    def rules_at(self, node: Vertex) -> Sequence[PlannedInference]:
        return self._groups[node.number] if node.role == _CONCLUSION else ()

    def check_recursion(self, component: set[Vertex], members: Sequence[PlannedInference]) -> bool:
        """Refuse what cannot recur, and say whether the rest is monotone."""
        targets = {rule.target for rule in members}
        for rule in members:
            self._check_computed(rule, component, targets)
        inner = {
            n: [each for each in self.edges[n] if each in component] for n in sorted(component)
        }
        ground = {node: edges for node, edges in inner.items() if self._is_ground(node)}
        for loop in components(ground):
            if len(loop) > 1:
                start = min(loop)
                through = next(node for node in ground[start] if node in loop)
                raise self._loop_error("these rules form a loop", ground, start, through)
        monotone = True
        for node in inner:
            for rule in self.rules_at(node):
                for atom, negated in _negations(rule.premise):
                    table = Vertex(_TABLE, rule.reads[atom])
                    if table in component and negated:
                        cause = "these rules form a loop through NOT, UNKNOWN or FORALL"
                        raise self._loop_error(cause, inner, node, table)
                    if table in component and (rule.factor < 0 or atom.sign == 0):
                        monotone = False
        return monotone

    def _check_computed(
        self, rule: PlannedInference, component: set[Vertex], targets: Set[int]
    ) -> None:
        place, concluded = rule.rule.place, set(rule.conclusion.variables)
        if any(total.table in targets for total in rule.totals.values()):
            cause = f"{rule.rule.name} is in a loop through an aggregate"
            raise CredentError(cause, place, "a statement may not be counted towards itself")
        binds = [each for each in ir.computed(rule.premise) if isinstance(each, ir.Bind)]
        recurs = any(Vertex(_TABLE, table) in component for table in rule.reads.values())
        for bind in binds if recurs else ():
            if (
                bind.variable in concluded
                and not isinstance(bind.expression, Variable)
                and bind.needs
            ):
                cause = (
                    f"{rule.rule.name} is a recursion that computes new values for {bind.variable}"
                )
                raise CredentError(cause, place, "it might never end")

    def _link_values(self) -> None:
        values = {each.output: Vertex(_VALUE, at) for at, each in enumerate(self._decisions)}
        hidden = {g[0].target: Vertex(_CONCLUSION, at) for at, g in enumerate(self._groups)}

        def link(node: Vertex, names: Set[str], tables: Iterable[int]) -> None:
            self.edges[node] += [values[name] for name in sorted(names) if name in values]
            self.edges[node] += [hidden[table] for table in tables]
            self._inputs[node] = self._inputs.get(node, frozenset()).union(names - values.keys())

        for number, group in enumerate(self._groups):
            for rule in group:
                tables = (total.table for total in rule.totals.values())
                link(Vertex(_CONCLUSION, number), rule.names, tables)
        for decision, node in zip(self._decisions, values.values()):
            self.edges[node] = [Vertex(_TABLE, table) for table in decision.tables]
            link(node, decision.names, decision.helper_tables)
        for each in self._decisions[0].formulas.inputs.chosen if self._decisions else ():
            sentences = [tuple(map(fold, each.sentence(choice).terms)) for choice in each.choices]
            for table, pattern in self._patterns.items():
                terms = (
                    [] if pattern.kind or len(pattern.terms) != 3 else [*map(fold, pattern.terms)]
                )
                if terms and any(unify(zip(terms, said)) is not None for said in sentences):
                    node = Vertex(_TABLE, table)
                    self._inputs[node] = self._inputs.get(node, frozenset()) | {each.name}

    def _value_loop_error(self, start: Vertex, component: Sequence[Vertex]) -> CredentError:
        through = next(node for node in self.edges[start] if node in component)
        names = [
            self._decisions[node.number].output
            if node.role == _VALUE
            else f'"{self._patterns[node.number]}"'
            for node in (start, *shortest_path(self.edges, through, start))
            if node.role in (_VALUE, _TABLE)
        ]
        steps = ", and ".join(f"{one} needs {other}" for one, other in pairwise(names))
        rows = self._decisions[start.number].rows
        needed = self._decisions[through.number].output if through.role == _VALUE else None
        row = next(
            (r for r in rows if needed in r.names or through.number in r.reads.values()), rows[0]
        )
        hint = "a value may not be worked out from itself"
        return CredentError(f"these values form a loop: {steps}", row.rule.place, hint)

    def _link_overlaps(self, vocabulary: Vocabulary) -> None:
        reading: dict[Hashable, list[int]] = defaultdict(list)
        writing: dict[Hashable, list[int]] = defaultdict(list)
        by_target: dict[int, list[Vertex]] = defaultdict(list)
        for node, group in zip(self.edges, self._groups):
            writing[kind_of(group[0].conclusion)].append(node.number)
            by_target[group[0].target].append(node)
        for table, pattern in self._patterns.items():
            # A whole table of sentences rests on all that is concluded in it, and on nothing else.
            if table not in vocabulary.sentences or len(by_target[table]) > 1:
                reading[kind_of(pattern)].append(table)
            elif by_target[table]:
                self.edges[self._tables[table]] = by_target[table]
        for kind, tables in reading.items():
            groups = writing[kind]
            read = [self._patterns[table] for table in tables]
            written = [self._groups[number][0].conclusion for number in groups]
            wanted = {field_path(field)[0]: False for pattern in read for field in pattern.fields}
            left = [_fixed(pattern, {}) for pattern in read]
            for readers, writers in overlaps(left, [_fixed(each, wanted) for each in written]):
                hub = Vertex(_HUB, len(self.edges))
                self.edges[hub] = [Vertex(_CONCLUSION, groups[at]) for at in writers]
                for at in readers:
                    self.edges.setdefault(Vertex(_TABLE, tables[at]), []).append(hub)

    def _is_ground(self, node: Vertex) -> bool:
        if node.role == _HUB:
            return True
        rules = self.rules_at(node)
        pattern = rules[0].conclusion if rules else self._patterns[node.number]
        return all(variable is pattern.certainty for variable in pattern.variables)

    def _loop_error(
        self, cause: str, edges: Mapping[Vertex, list[Vertex]], start: Vertex, table: Vertex
    ) -> CredentError:
        loop = [start, *shortest_path(edges, table, start)]
        steps = [
            (next(rule for rule in self.rules_at(node) if read in rule.reads.values()), read)
            for node, (_, read) in pairwise(loop)
            if node.role == _CONCLUSION
        ]
        told = (
            f'{r.rule.name} concludes "{r.conclusion}" from "{self._patterns[t]}"' for r, t in steps
        )
        hint = "a statement may not be evidence for itself"
        (first, _), *_ = steps
        return CredentError(f"{cause}: {', and '.join(told)}", first.rule.place, hint)


def _fixed(pattern: Pattern, lacking: Mapping[Any, bool]) -> dict[Any, Any]:
    """Its literals, and which fields it has: a pattern cannot match what lacks one of its own."""
    fields = {**lacking, **{field_path(field)[0]: True for field in pattern.fields}}
    return {**literals_of(pattern), **{(name,): has for name, has in fields.items()}}


def _negations(node: ir.Node, negated: bool = False) -> Iterator[tuple[ir.Atom, bool]]:
    """Each atom, and whether its table must be complete before the node can be judged."""
    match node:
        case ir.Atom():
            yield node, negated or node.sign < 0
        case ir.NoneOf() | ir.Every() | ir.NoEvidence() | ir.HasEvidence():
            negated = True
        case (
            ir.Guard() | ir.Graded() | ir.Bind() | ir.AllOf() | ir.AnyOf() | ir.Some() | ir.BestOf()
        ):
            pass
        case _:
            assert_never(node)
    for child in ir.children(node):
        yield from _negations(child, negated)
