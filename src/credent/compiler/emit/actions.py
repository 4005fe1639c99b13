"""Code for action rules: indexed joins that give their matches lazily, the newest facts first.

A row is `(id, element, *values)`, and a match is `(recency, rank, ids, branch, values)`, which
sorts as the agenda does.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from contextlib import ExitStack
from enum import Enum, auto
from functools import cached_property
from typing import Any, NamedTuple

from credent.compiler import ir
from credent.compiler.emit.guards import guard_code, takes_in_order
from credent.compiler.pattern_index import kind_of
from credent.compiler.plan import Fanout, Guess, JoinStep, join_order, surroundings
from credent.compiler.rule_plans import Alpha, PlannedBranch
from credent.compiler.source import Function, Source, Template, generator, key_of, row_of
from credent.errors import InvalidRule, assert_never
from credent.model.rules import Method
from credent.model.statements import Variable
from credent.values.signatures import signature_of


class IndexOf(NamedTuple):
    """A constant that each engine fills in: its rows of an alpha, by id or by these columns."""

    alpha: Alpha
    columns: tuple[int, ...] = ()


class Level(NamedTuple):
    """A constant that each engine fills in: its agenda's list for this salience."""

    salience: Any


class Hook(Enum):
    """Constants that each engine fills in with a function."""

    #: Takes the error of a guard that raised.
    FAIL = auto()
    #: Takes a salience and a match, for the agenda.
    PUSH = auto()
    #: Takes a salience and a list of matches.
    PUSH_ALL = auto()
    #: Takes a row, and leaves a cursor for it.
    DEFER = auto()


#: Never changed. A read-only proxy would slow every look-up that misses.
_NOTHING: dict[int, Any] = {}

#: A join with one loop, over no more rows than this, costs less than a cursor for it would.
_AT_ONCE = 4

#: Python refuses statements that are nested much deeper.
_DEEPEST = 10


class Join:
    """One order in which to join a branch, starting from a row of one of its atoms.

    From an atom of its own, it finds the matches in which the row's fact is the newest. From one
    in a quantifier, it finds those that are blocked now, and may not be once the row comes or goes.
    """

    def __init__(self, branch: PlannedBranch, atom: ir.Atom, fanout: Fanout) -> None:
        self.branch, self.atom, self._seeded = branch, atom, atom in branch.atoms
        parts = [p for p in branch.parts if p is not atom] if self._seeded else self._waking()
        self._steps = join_order(parts, set(atom.names), _binds, fanout)
        self.loops = tuple(step.node for step in self._steps if isinstance(step.node, ir.Atom))

    @cached_property
    def matches(self) -> Template:
        """`matches(row)` generates them, each loop running from the newest fact to the oldest."""
        writer = _ActionWriter(self.branch, "matches", "row")
        # The copy lets a join pause while actions change the memory.
        order = "[*{}][::-1]" if self._seeded else "{}"
        clauses = [f"for {writer.target(self.atom)} in (row,)", *self._clauses(writer, order)]
        return writer.returning(generator(writer.match(self.atom), clauses))

    @cached_property
    def start(self) -> Template:
        """`start(row)` puts a few matches on the agenda at once, and leaves a cursor for many."""
        writer = _ActionWriter(self.branch, "start", "row")
        source, at_once = writer.source, len(self.loops) <= 1 and len(self._steps) <= _DEEPEST
        source.line(f"{writer.target(self.atom)} = row")
        if self.loops or not at_once:
            source.given(defer=Hook.DEFER)
            # The first loop with variables is the likeliest to be empty.
            first = min(self.loops, key=lambda atom: not atom.variables, default=None)
            rows = writer.rows(first, set(self.atom.names)) if first else "row"
            source.line(f"rows = {rows}")
            source.line(f"if len(rows) > {_AT_ONCE if at_once else 0}:\n    return defer(row)")
        if at_once:
            salience = self.branch.salience
            source.given(push=Hook.PUSH, salience=salience, level=Level(salience))
            with ExitStack() as nested:
                for clause in self._clauses(writer, "rows.values()"):
                    nested.enter_context(source.block(clause))
                source.line(f"match = {writer.match(self.atom)}")
                source.line("if level and match > level[-1]:\n    level.append(match)")
                source.line("else:\n    push(salience, match)")
        return source.template()

    @cached_property
    def release(self) -> Template:
        """`release(row)`, once a sole blocker has gone, puts what it blocked on the agenda."""
        writer = _ActionWriter(self.branch, "release", "row")
        source = writer.source
        source.given(push_all=Hook.PUSH_ALL, salience=self.branch.salience)
        source.line(f"{writer.target(self.atom)} = row\nfound = []")
        with ExitStack() as nested:
            for clause in self._clauses(writer, "{}"):
                nested.enter_context(source.block(clause))
            source.line(f"found.append({writer.match(self.atom)})")
        source.line("if found:\n    push_all(salience, found)")
        return source.template()

    def _clauses(self, writer: _ActionWriter, order: str) -> Iterator[str]:
        for step in self._steps:
            yield writer.clause(step, order)
            if self._seeded and isinstance(step.node, ir.Atom):
                # A fact that fills two atoms is the seed only of the first.
                later = self.branch.atoms.index(step.node) > self.branch.atoms.index(self.atom)
                yield f"if {writer.id(step.node)} {'<=' if later else '<'} {writer.id(self.atom)}"

    def _waking(self) -> list[ir.Node]:
        atom, parts = self.atom, self.branch.parts
        if is_sole_blocker(self.branch, atom):
            return list(parts)
        at, blocker = next((at, part) for at, part in enumerate(parts) if atom in ir.atoms(part))
        if isinstance(blocker, (ir.NoneOf, ir.NoEvidence)) and atom in blocker.parts:
            inside = [part for part in blocker.parts if part is not atom]
        else:
            # The new row is not in its memory yet, so a join on a similar atom would miss it.
            links = dict(surroundings(blocker))[atom]
            inside = [
                each for each in links if isinstance(each, ir.Atom) and not _alike(each, atom)
            ]
            inside.append(_failing(blocker))
        before = [part for part in parts[:at] if isinstance(part, (ir.Atom, ir.Guard))]
        return [*before, *inside, *(part for part in parts[at:] if isinstance(part, ir.Atom))]


def is_sole_blocker(branch: PlannedBranch, atom: ir.Atom) -> bool:
    """Whether a NOT holds this atom alone, so that what a row blocked is found after it goes."""
    is_plain = not branch.can_raise and len(branch.parts) <= _DEEPEST
    return is_plain and any(type(p) is ir.NoneOf and p.parts == (atom,) for p in branch.parts)


def holds(branch: PlannedBranch, with_guards: bool) -> Template:
    writer = _ActionWriter(branch, "holds", "ids, values")
    writer.source.line(f"{row_of(map(writer.id, branch.atoms))} = ids")
    tests = [f"{writer.id(atom)} in {writer.index(atom)}" for atom in branch.atoms]
    others = [
        p
        for p in branch.parts
        if not isinstance(p, ir.Atom if with_guards else (ir.Atom, ir.Guard))
    ]
    if others and branch.variables:
        writer.source.line(f"{writer.values()} = values")
    tests += [writer.test(part, set(branch.variables)) for part in others]
    return writer.returning(generator(tests[0], [f"and {test}" for test in tests[1:]]))


def caller(branch: PlannedBranch, method: Method) -> Function:
    source = Source("call", "engine, values")
    function = method.rule._wrapped  # type: ignore[attr-defined]
    parameters = list(signature_of(function).parameters.values())
    places = {v.name: at for at, v in enumerate(branch.variables) if not v.anonymous}
    places = {name: at for name, at in places.items() if not name.startswith("__")}
    if not any(each.kind is each.VAR_KEYWORD for each in parameters):
        places = {each.name: places[each.name] for each in parameters if each.name in places}
    source.given(action=function)
    if takes_in_order(function, places, skip=1):
        arguments = [f"values[{at}]" for at in places.values()]
    else:
        pairs = (f"{source.constant('name', name)}: values[{at}]" for name, at in places.items())
        arguments = [f"**{{{', '.join(pairs)}}}"]
    named = (p for p in parameters[1:] if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY))
    unbound = [p.name for p in named if p.default is p.empty and p.name not in places]
    if unbound and not hasattr(function, "__wrapped__"):
        cause = f"the rule {branch.action.name} takes {unbound[0]!r}, which no pattern binds"
        source.given(InvalidRule=InvalidRule, cause=cause, place=branch.action.place)
        source.line("raise InvalidRule(cause, place)")
    else:
        source.line(f"action({', '.join(['engine', *arguments])})")
    return source.function()


def _binds(node: ir.Node) -> set[Variable]:
    return set(node.names) if isinstance(node, ir.Atom) else set()


def _alike(one: ir.Atom, other: ir.Atom) -> bool:
    return kind_of(one.pattern) == kind_of(other.pattern)


class _ActionWriter:
    def __init__(self, branch: PlannedBranch, name: str, parameters: str) -> None:
        self.branch, self.source = branch, Source(name, parameters)

    def returning(self, expression: str) -> Template:
        self.source.line(f"return {expression}")
        return self.source.template()

    def id(self, atom: ir.Atom) -> str:
        return self.source.name("id", atom)

    def values(self) -> str:
        return row_of(self.source.name("v", variable) for variable in self.branch.variables)

    def index(self, atom: ir.Atom, columns: tuple[int, ...] = ()) -> str:
        wanted = IndexOf(self.branch.alphas[atom], columns)
        return self.source.constant("index" if columns else "rows", wanted, wanted)

    def match(self, newest: ir.Atom) -> str:
        matched = self.branch.atoms
        ids = [self.id(atom) for atom in matched]
        first = [self.id(newest)] if newest in matched else []
        rest = [id for id in ids if id not in first]
        if self.branch.may_repeat_a_fact:
            recency = f"sorted({{{', '.join(ids)}}}, reverse=True)"
        elif len(rest) > 2:
            recency = f"sorted({row_of(ids)}, reverse=True)"
        else:
            recency = f"[{', '.join(first + rest)}]"
            if len(rest) == 2:
                recency += f" if {' > '.join(rest)} else [{', '.join(first + rest[::-1])}]"
        self.source.given(rank=self.branch.rank, branch=self.branch)
        return row_of([recency, "rank", row_of(ids), "branch", self.values()])

    def clause(self, step: JoinStep, order: str) -> str:
        """A test, or a loop over the rows, for which `order` has a place."""
        atom = step.node
        if not isinstance(atom, ir.Atom):
            return f"if {self.test(atom, step.known)}"
        rows = order.format(f"{self.rows(atom, step.known)}.values()")
        return f"for {self.target(atom, step.known)} in {rows}"

    def rows(self, atom: ir.Atom, known: Set[Variable]) -> str:
        index, key = self._lookup(atom, known)
        if key:
            self.source.given(nothing=_NOTHING)
        return f"{index}.get({key}, nothing)" if key else index

    def test(self, node: ir.Node, known: Set[Variable]) -> str:
        match node:
            case ir.Atom():
                return self._any((node,), known)
            case ir.Guard():
                premise = ir.AllOf(tuple(self.branch.parts))
                text = guard_code(self.source, node, known, self.branch.action, premise)
                if "fail" in text:
                    self.source.given(fail=Hook.FAIL)
                return text
            case ir.Graded() | ir.Bind():
                raise AssertionError("a hidden inference rule stands for what is computed")
            case ir.AllOf():
                return f"({' and '.join(self.test(part, known) for part in node.parts) or True})"
            case ir.AnyOf():
                return f"({' or '.join(self.test(part, known) for part in node.parts) or False})"
            case ir.Some() | ir.BestOf() | ir.HasEvidence():
                return self._any(node.parts, known - node.own)
            case ir.NoneOf() | ir.NoEvidence():
                return f"not {self._any(node.parts, known - node.own)}"
            case ir.Every():
                return f"not {self._any((*node.parts, _failing(node.must)), known - node.own)}"
            case _:
                assert_never(node)

    def _any(self, parts: Sequence[ir.Node], known: Set[Variable]) -> str:
        if not any(isinstance(part, ir.Atom) for part in parts):
            return self.test(ir.AllOf(tuple(parts)), known)
        if isinstance(parts[0], ir.Atom) and len(parts) == 1:
            index, key = self._lookup(parts[0], known)
            return f"{key} in {index}" if key else index
        clauses = [
            self.clause(step, "reversed({})") for step in join_order(parts, known, _binds, Guess())
        ]
        if clauses[0].startswith("if"):
            clauses.insert(0, "for _ in (None,)")
        return f"any{generator('True', clauses)}"

    def _lookup(self, atom: ir.Atom, known: Set[Variable]) -> tuple[str, str | None]:
        joined = {at: v for at, v in enumerate(atom.variables, 2) if v in known}
        key = key_of(self.source.name("v", variable) for variable in joined.values())
        return self.index(atom, tuple(joined)), key if joined else None

    def target(self, atom: ir.Atom, known: Set[Variable] = frozenset()) -> str:
        alias = atom.pattern.alias and Variable(atom.pattern.alias)
        names = (
            self.source.name("v", v) if v and v not in known else "_"
            for v in (alias, *atom.variables)
        )
        return ", ".join([self.id(atom), *names])


def _failing(node: ir.Node) -> ir.Node:
    return ir.NoneOf((node,))
