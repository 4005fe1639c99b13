"""Inference rules, ready to run: which tables each one reads, and what it writes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Set
from functools import cached_property
from typing import Any

from attrs import evolve

from credent.compiler import ir
from credent.compiler.emit import inference as code
from credent.compiler.emit.guards import naming
from credent.compiler.normalise import check_bound, scoped
from credent.compiler.plan import FEW_FACTS, Guess, mean_fanout
from credent.compiler.rule_plans import PlannedInference
from credent.compiler.schemas import picker, values_in
from credent.compiler.source import Function
from credent.compiler.tables import Tables
from credent.errors import assert_never
from credent.model.expressions import names_in
from credent.model.patterns import Pattern
from credent.model.rules import Inference
from credent.model.statements import Variable, in_field_order
from credent.model.unify import unify

#: Python allows only so many nested blocks.
_DEEPEST = 12


class Derivation(PlannedInference):
    """An inference rule with its code, which is written when it is first needed."""

    def __init__(
        self,
        rule: Inference,
        premise: ir.Node,
        factor: float,
        tables: Tables,
        target: int | None = None,
    ) -> None:
        """The premise is `prepared`. A `target` is a table of the compiler's, without a schema."""
        super().__init__(rule, premise)
        vocabulary, self.factor, self.formulas = tables.vocabulary, factor, tables.formulas
        self.conclusion = vocabulary.respelled(rule.conclusion)
        if target is None:
            schema = vocabulary.schema_of(rule.conclusion)
            self.target, self.key_terms = schema.number, schema.key_terms(rule.conclusion)
        else:
            self.target, self.key_terms = target, rule.conclusion.terms
        self.reads = {atom: tables.table_of(atom.pattern, rule.name) for atom in ir.atoms(premise)}
        self.is_propositional = (
            target is None and not self.key_terms and is_propositional(premise, self.reads, tables)
        )
        self.variables, self.direct = (), True
        if not self.is_propositional:
            self._bind()
        self.computed = ir.computed(premise)
        self.names = names_read(self.computed, tables) if self.computed else frozenset()
        self.needs_values = bool(self.computed) or self.target in tables.chosen
        self.totals = {}
        #: A failure in it is raised only by the rule that it serves, if that comes to need it.
        self.defers_faults = target is not None
        self._guessed: dict[tuple[Function, ir.Atom | None], tuple[Any, bool]] = {}

    @cached_property
    def seeds(self) -> list[ir.Atom]:
        """Its atoms, if it is a short conjunction of atoms and guards. Else none."""
        parts = ir.conjuncts(self.premise)
        simple = len(parts) <= _DEEPEST and {ir.Atom, ir.Guard}.issuperset(map(type, parts))
        return [part for part in parts if isinstance(part, ir.Atom)] if simple else []

    @cached_property
    def required(self) -> list[int]:
        """The tables without which it cannot fire."""
        return [self.reads[p] for p in ir.conjuncts(self.premise) if isinstance(p, ir.Atom)]

    @cached_property
    def has_binds(self) -> bool:
        return any(isinstance(each, ir.Bind) for each in self.computed)

    @property
    def unprompted(self) -> bool:
        """Whether it may fire though nothing is known."""
        return not _needs_evidence(self.premise)

    def triggers(self) -> dict[ir.Atom, int]:
        """The tables whose changes it must see, each with the atom that spells their keys."""
        if not self.totals:
            return self.reads
        summed = {atom for node in self.totals for atom in ir.atoms(node)}
        found = {atom: table for atom, table in self.reads.items() if atom not in summed}
        for node, total in self.totals.items():
            keys = node.needs if isinstance(node, ir.Bind) else tuple(ir.free(node))
            found[ir.Atom(Pattern(keys))] = total.table
        return found

    @cached_property
    def evaluate(self) -> Function:
        return code.evaluator(self)

    @cached_property
    def conclusions(self) -> Callable[[Collection[Any]], Collection[Any]]:
        """The key of the statement that each binding concludes."""
        return _same if self.direct else code.concluder(self)

    @cached_property
    def gather(self) -> Function:  # type: ignore[override]
        joined = [atom for atom in self.seeds or self.reads if atom.variables]
        if len(joined) <= (2 if self.seeds else 1):
            # No order of so few loops can find more rows than the rule has matches.
            seed = (joined or self.seeds)[0] if self.seeds else None
            return code.gatherer(self, seed, Guess())

        def planned(known: Any, tables: Any, least: float, found: Any) -> None:
            seed = min(self.seeds, key=lambda atom: len(known[self.reads[atom]]), default=None)
            self._planned(code.gatherer, seed, tables)(known, tables, least, found)

        return planned

    def bindings(self, changed: ir.Atom | None, keys: Iterable[Any], tables: Any) -> Iterable[Any]:
        """All that may be affected by these keys of an atom's table; without an atom, by any."""
        search = self._planned(code.search, changed, tables)
        return keys if search is None else search(keys, tables)

    def deriver(self, seed: ir.Atom, tables: Any) -> Function:
        return self._planned(code.deriver, seed, tables)  # type: ignore[no-any-return]

    def bindings_for(self, key: Any, tables: Any) -> Iterable[Any]:
        """All that may conclude the statement with this key, and perhaps some others."""
        if self.direct:
            return (key,)
        known = unify(zip(self.key_terms, values_in(key, len(self.key_terms))))
        if known is None:
            return ()
        return self.bindings(self._goal, (picker(self.conclusion.variables)(known),), tables)

    def _bind(self) -> None:
        bound, free = ir.bound_by(self.premise), ir.free(self.premise)
        self.direct = len(self.key_terms) == len(bound) and set(self.key_terms) == bound
        if not self.direct or len(free) > len(bound):
            check_bound(self.premise, self.rule.conclusion.terms)
        self.variables = self.key_terms if self.direct else tuple(filter(bound.__contains__, free))

    def _planned(self, write: Function, start: ir.Atom | None, tables: Any) -> Any:
        """Code whose order of joining suits these tables, where there is a choice to make."""
        if (write, start) not in self._guessed:
            with naming(self.rule):
                self._guessed[write, start] = write(self, start, guess := Guess()), guess.asked
        function, depends = self._guessed[write, start]
        if not depends:
            return function
        sizes = tuple([len(tables[table].cf) // FEW_FACTS for table in self.reads.values()])
        if not any(sizes):
            return function

        def fanout(atom: ir.Atom, known: Set[Variable]) -> float:
            columns = [at for at, variable in enumerate(atom.variables) if variable in known]
            return mean_fanout(tables[self.reads[atom]].cf, columns)

        # A plan lasts until a table has grown or shrunk about fourfold.
        key = self, write, start, tuple([(size.bit_length() + 1) // 2 for size in sizes])
        if key not in tables.plans:
            tables.plans[key] = write(self, start, fanout)
        return tables.plans[key]

    @cached_property
    def _goal(self) -> ir.Atom:
        return ir.Atom(self.conclusion)


def _same(keys: Collection[Any]) -> Collection[Any]:
    return keys


def is_propositional(premise: ir.Node, reads: Mapping[ir.Atom, int], tables: Tables) -> bool:
    """Whether it has no variables, and reads only sentences whose tables have no columns."""
    # The table of a view has no schema.
    schemas = tables.vocabulary.schemas
    for table in reads.values():
        if table not in schemas or schemas[table].width:
            return False
    return _is_propositional(premise)


def names_read(computed: Iterable[ir.Graded | ir.Bind], tables: Tables) -> set[str]:
    """Those inside an aggregate are left to the rule that concludes its members."""
    names = (name for node in computed for name in names_in(node.expression, False))
    return set(map(tables.formulas.inputs.root_of, names))


def prepared(premise: ir.Node) -> ir.Node:
    """Unnamed fields count as variables, except that an OR's branch counts once, at its best."""
    if ir.is_simple(premise):
        return premise
    if not any(atom.pattern.kind or _anonymous(atom) for atom in ir.atoms(premise)):
        return scoped(premise)
    rests: dict[int, Variable] = {}

    def with_rest(node: ir.Node) -> ir.Node:
        if isinstance(node, ir.Atom) and node.pattern.kind:
            rest = rests.setdefault(id(node.pattern), Variable(f"#rest{len(rests)}"))
            return ir.Atom(_in_field_order(node.pattern), node.sign, rest)
        return node

    def at_best(node: ir.Node) -> ir.Node:
        return ir.any_of(map(_hiding, node.parts)) if isinstance(node, ir.AnyOf) else node

    return ir.rewritten(scoped(ir.rewritten(premise, with_rest)), at_best)


def _in_field_order(pattern: Pattern) -> Pattern:
    """With its fields in the order of a schema's columns, so that it may need no view."""
    fields = in_field_order(pattern.fields)
    order = sorted(range(len(fields)), key=lambda at: fields.index(pattern.fields[at]))
    return evolve(pattern, fields=fields, terms=tuple(pattern.terms[at] for at in order))


def _is_propositional(node: ir.Node) -> bool:
    match node:
        case ir.Atom():
            return True
        case ir.Graded():
            return not node.variables
        case ir.AllOf() | ir.AnyOf() | ir.NoEvidence() | ir.HasEvidence():
            return bool(node.parts) and all(map(_is_propositional, node.parts))
        case ir.Guard() | ir.Bind() | ir.Some() | ir.BestOf() | ir.NoneOf() | ir.Every():
            return False
        case _:
            assert_never(node)


def _needs_evidence(node: ir.Node) -> bool:
    """True only if it cannot hold while no statement has evidence."""
    if isinstance(node, (ir.AllOf, ir.AnyOf)):
        return (any if isinstance(node, ir.AllOf) else all)(map(_needs_evidence, node.parts))
    return isinstance(node, ir.Atom)


def _hiding(branch: ir.Node) -> ir.Node:
    parts = ir.conjuncts(branch)
    own = frozenset(v for part in parts if isinstance(part, ir.Atom) for v in _anonymous(part))
    return ir.BestOf(parts, own) if own else branch


def _anonymous(atom: ir.Atom) -> list[Variable]:
    return [variable for variable in atom.variables if variable.anonymous]
