"""A compiled ruleset. It holds no facts, so any number of engines and threads may share it."""

from __future__ import annotations

from functools import cached_property

from credent.compiler.derivations import Derivation
from credent.compiler.emit.actions import wakes_on_arrival
from credent.compiler.emit.guards import naming
from credent.compiler.emit.source import Function
from credent.compiler.emit.straight import Floats, is_straight, straight_line
from credent.compiler.ir import Atom, Node, atoms, premise_of
from credent.compiler.pattern_index import Sieve
from credent.compiler.productions import Alpha, Alphas, Branch, Production, spelling
from credent.compiler.schemas import HIDDEN, LOOSE
from credent.compiler.stratify import stages
from credent.compiler.tables import Tables
from credent.compiler.vocabulary import Vocabulary
from credent.errors import CredentError, Place
from credent.model.rules import Inference, Ruleset
from credent.values.merging import merge, merge_apart
from credent.values.sources import Sources
from credent.values.terms import TERMS

#: Past this many rules, compiling one function costs more than most programs would win back.
MAX_STRAIGHT_RULES = 20_000


class Uses:
    """Where an alpha's facts can complete a match, and where their coming or going can wake one."""

    def __init__(self) -> None:
        self.seeds: list[tuple[Branch, Atom]] = []
        self.arrivals: list[tuple[Branch, Atom]] = []
        self.departures: list[tuple[Branch, Atom]] = []


class Program:
    def __init__(self, ruleset: Ruleset, previous: Program | None = None) -> None:
        """Action rules that `previous` had too keep their branches, and so their place."""
        if ruleset.is_bayesian:
            cause = "these rules hold probabilities, and not certainties"
            hint = "weigh evidence with `credent bayes`, or with credent.posterior in Python"
            raise CredentError(cause, Place(ruleset.name), hint)
        self.ruleset = ruleset
        self.terms = {**TERMS, **dict(ruleset.terms)}
        self.weights: dict[str | None, float] = dict(ruleset.sources)
        self.sources = Sources(source for source, _ in ruleset.sources)
        self.merge = merge_apart if ruleset.measures == "apart" else merge
        self.vocabulary = Vocabulary(ruleset)
        self.tables = Tables(self.vocabulary)
        self.derivations: list[Derivation] = []
        for rule in ruleset.inferences:
            with naming(rule):
                self._derive(rule, premise_of(rule), LOOSE)
        self._compile_actions(previous)
        self.stages = stages(self.derivations, self.vocabulary)
        #: The rules that conclude statements of each shape. Both are in the order of firing.
        self.concluded: dict[int, list[Derivation]] = {}
        #: The rules that read each table, and through which atom.
        self.readers: dict[int, list[tuple[Derivation, Atom]]] = {}
        for derivation in sorted(self.derivations, key=lambda each: each.order):
            self.concluded.setdefault(derivation.target, []).append(derivation)
            for atom, table in derivation.reads.items() if derivation.factor else ():
                self.readers.setdefault(table, []).append((derivation, atom))
        #: The rules that may fire though nothing is known.
        self.unprompted = [rule for rule in self.derivations if rule.factor and rule.unprompted]

    @cached_property
    def straight(self) -> Function | None:
        """One function that settles a whole case, for a ruleset without variables or actions."""
        if len(self.derivations) <= MAX_STRAIGHT_RULES and is_straight(self):
            return straight_line(self, Floats)
        return None

    def _derive(self, rule: Inference, premise: Node, target: int) -> None:
        factor = rule.cf * self.weights.get(rule.source, 1.0)
        self.derivations.append(Derivation(rule, premise, factor, self.tables, target))

    def _compile_actions(self, previous: Program | None) -> None:
        self._alphas: Alphas = previous._alphas if previous else Alphas()
        self._productions: dict[int, Production] = {}
        self.branches: dict[Branch, None] = {}
        self.uses: dict[Alpha, Uses] = {}
        self.sieve: Sieve[Alpha] = Sieve()
        #: The shapes of the beliefs that action rules match.
        self.matched_shapes: set[int] = set()
        for action in self.ruleset.actions:
            with naming(action):
                production = previous._productions.get(id(action)) if previous else None
                if not production or production.spelling != spelling(action, self.vocabulary):
                    production = Production(action, self._alphas, self.vocabulary)
                for helper, premise in production.helpers:
                    self._derive(helper, premise, HIDDEN)
                    self.matched_shapes.update(map(self._shape_of, atoms(premise)), (HIDDEN,))
            self._productions[id(action)] = production
            for branch in production.branches:
                self._wire(branch)

    def _wire(self, branch: Branch) -> None:
        self.branches[branch] = None
        for part in branch.parts:
            for atom, on_arrival in wakes_on_arrival(part):
                alpha = branch.alphas[atom]
                if alpha not in self.uses:
                    self.uses[alpha] = Uses()
                    self.sieve.add(alpha.pattern, alpha)
                    if not alpha.pattern.plain:
                        self.matched_shapes.add(self._shape_of(atom))
                uses = self.uses[alpha]
                wakes = uses.arrivals if on_arrival else uses.departures
                (uses.seeds if atom is part else wakes).append((branch, atom))

    def _shape_of(self, atom: Atom) -> int:
        return LOOSE if atom.pattern.kind else self.vocabulary.shape_of(atom.pattern).number


def compiled(ruleset: Ruleset) -> Program:
    """The ruleset's program, which is compiled the first time that it is asked for."""
    try:
        return ruleset.derived[Program]  # type: ignore[no-any-return]
    except KeyError:
        return ruleset.derived.setdefault(Program, Program(ruleset))  # type: ignore[no-any-return]
    except AttributeError:
        hint = "credent.load(path) and credent.parse(text) give one"
        raise CredentError(
            f"a ruleset is needed, not {type(ruleset).__name__}", hint=hint
        ) from None
