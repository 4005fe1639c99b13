"""Rules as the planner leaves them: data, from which code is written and which tools read."""

from __future__ import annotations

from collections.abc import Callable, Sequence, Set
from typing import Any

from credent.compiler.formulas.compiled import Formulas
from credent.compiler.formulas.computations import Total
from credent.compiler.ir import Atom, Bind, Guard, Node, Some, can_raise
from credent.compiler.pattern_index import kind_of
from credent.compiler.schemas import values_in
from credent.model.patterns import Pattern
from credent.model.rules import Action, Assignment, Inference, ModelRule
from credent.model.statements import Variable
from credent.model.unify import Bindings


class PlannedRule:
    """A rule of any kind, with its premise in normal form."""

    rule: ModelRule
    #: What its premise's strength is multiplied by: the cf, times the weight of the source.
    factor = 1.0

    def __init__(self, rule: ModelRule, premise: Node) -> None:
        self.rule, self.premise = rule, premise
        #: The table that each atom reads. An action rule has none, since the matcher serves it.
        self.reads: dict[Atom, int] = {}
        #: The code for single guards, which is written when the interpreter first needs it.
        self.guards: dict[Guard, Callable[..., Any]] = {}


class PlannedInference(PlannedRule):
    """A binding is the key of its `variables`."""

    rule: Inference
    #: In the vocabulary's spelling.
    conclusion: Pattern
    #: The table that it concludes in, and the term for each column there.
    target: int
    key_terms: tuple[Any, ...]
    variables: tuple[Variable, ...]
    #: Each binding is the key of the statement that it concludes.
    direct: bool
    #: It has no variables, and reads and concludes only sentences that have none.
    is_propositional: bool
    #: It has conditions that are computed, or concludes a sentence of a `one of`.
    needs_values: bool
    formulas: Formulas
    #: The inputs and LETs that its premise reads.
    names: Set[str]
    #: The table behind each aggregate, and behind each EXISTS whose best match is maintained.
    totals: dict[Bind | Some, Total]
    #: Its place in the order of firing, the number of its stage, and the depth of its conclusion.
    order = stage = depth = 0
    #: `gather(known, tables, least, found)` adds its contributions to a case that has no session.
    gather: Callable[..., None]

    def values(self, binding: Any) -> Bindings:
        return dict(zip(self.variables, values_in(binding, len(self.variables))))


class PlannedAlternative(PlannedRule):
    """One rule of a LET. If it has variables, a hidden rule concludes those of its value."""

    rule: Assignment
    helper: PlannedInference | None
    #: The inputs and LETs that it reads, but for those that only its helper does.
    names: Set[str]


class PlannedDecision:
    """The rules of one LET, of which the first that holds gives the value."""

    output: str
    formulas: Formulas
    #: In the order in which they are tried.
    rows: Sequence[PlannedAlternative]
    #: The sentences that its rules read themselves, each with its place among the certainties.
    tables: dict[int, int]
    helper_tables: list[int]
    names: Set[str]
    #: The required inputs that any rule under it reads. It has no value while one is not given.
    required: Set[str] = frozenset()
    stage = 0
    decide: Callable[..., tuple[Any, Any]]

    @property
    def is_long(self) -> bool:
        """With fewer rules, trying each is as quick as looking them up."""
        return len(self.rows) >= 6


class Alpha:
    """A pattern that has an alpha memory, shared by all the action rules that spell it."""

    def __init__(
        self, pattern: Pattern, sign: int, threshold: float | None, rule: str, row: Any
    ) -> None:
        self.pattern, self.sign, self.threshold = pattern, sign, threshold
        #: The first rule that uses it, to be named if one of its predicates raises.
        self.rule = rule
        #: `row(id, element, item)` gives the row of an item that fits, and else None.
        self.row: Callable[..., Any] = row


class PlannedBranch:
    """One way through the ORs of an action rule. A match is its facts' ids and its values."""

    def __init__(
        self, action: Action, parts: Sequence[Node], alphas: dict[Atom, Alpha], rank: int
    ) -> None:
        self.action, self.parts, self.alphas = action, parts, alphas
        #: The rank breaks ties: the earlier in the source, the higher.
        self.salience, self.rank = action.salience, rank
        self.atoms = [part for part in parts if isinstance(part, Atom)]
        self.variables = tuple(dict.fromkeys(v for atom in self.atoms for v in atom.names))
        self.may_repeat_a_fact = len({kind_of(a.pattern) for a in self.atoms}) < len(self.atoms)
        self.can_raise = any(map(can_raise, parts))

    def recency(self, ids: Sequence[int]) -> list[int]:
        """What the agenda sorts a match by."""
        return sorted(set(ids) if self.may_repeat_a_fact else ids, reverse=True)

    def bindings(self, values: Sequence[Any]) -> dict[str, Any]:
        return {v.name: value for v, value in zip(self.variables, values) if not v.anonymous}
