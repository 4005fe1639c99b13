"""A compiled ruleset. It holds no facts, so any number of engines and threads may share it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from credent.compiler.derivations import Derivation
from credent.compiler.emit.guards import naming
from credent.compiler.emit.source import Function
from credent.compiler.emit.straight import FloatDialect
from credent.compiler.ir import Atom, Node, atoms, polarities
from credent.compiler.normalise import premise_of
from credent.compiler.pattern_index import PatternIndex
from credent.compiler.productions import Alphas, Branch, Production, spelling
from credent.compiler.rule_plans import Alpha
from credent.compiler.straight_lines import StraightPlan
from credent.compiler.stratify import stratify
from credent.compiler.tables import Tables
from credent.compiler.vocabulary import Vocabulary
from credent.errors import CredentError, Place
from credent.model.rules import Inference, Ruleset
from credent.values.merging import convention_for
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


#: The inference rules that read each table, and through which atom.
Readers = dict[int, list[tuple[Derivation, Atom]]]


class Wiring(NamedTuple):
    readers: Readers
    #: The rules that may fire though nothing is known.
    unprompted: list[Derivation]


class StraightCode(NamedTuple):
    plan: StraightPlan
    #: The function of each line, by the number of its first stage.
    functions: dict[int, Function]
    #: For a network that runs the other stages.
    wiring: Wiring
    #: The slot of each sentence by its text, if one line is the whole ruleset. Else it is empty.
    by_text: dict[str, int]


class Program:
    def __init__(self, ruleset: Ruleset, previous: Program | None = None) -> None:
        """Action rules that `previous` had too keep their branches, and so their place."""
        if ruleset.is_bayesian:
            cause = "these rules hold probabilities, and not certainties"
            hint = "weigh evidence with `credent bayes`, or with credent.posterior in Python"
            raise CredentError(cause, Place(ruleset.name), hint)
        self.ruleset = ruleset
        self.terms = {**TERMS, **dict(ruleset.terms)}
        self.sources = Sources(dict(ruleset.sources))
        self.convention = convention_for(ruleset.measures)
        self.vocabulary = Vocabulary(ruleset)
        self.tables = Tables(self.vocabulary)
        self.derivations: list[Derivation] = []
        for rule in ruleset.inferences:
            with naming(rule):
                self._derive(rule, premise_of(rule))
        self._compile_actions(previous)
        self.stages = stratify(self.derivations, self.vocabulary)
        in_order = sorted(self.derivations, key=lambda each: each.order)
        #: The rules that conclude in each table. Like the readers, they are in the order of firing.
        self.concluded: dict[int, list[Derivation]] = {}
        for derivation in in_order:
            self.concluded.setdefault(derivation.target, []).append(derivation)
        self._active = [derivation for derivation in in_order if derivation.factor]
        #: For a network that runs every stage.
        self.wiring = _wiring(self._active)
        read = {table for rule in in_order for table in rule.reads.values()} | self.tables.viewed
        classes = self.vocabulary.classes.values()
        #: The tables of the plain facts that inference rules read.
        self.crisp_tables = {schema.number for schema in classes if schema.is_crisp} & read
        #: For the agenda, a deeper conclusion is more recent. Classes share one depth; helpers too.
        self.depths = {table: rules[0].depth for table, rules in self.concluded.items()}
        for is_hidden in (False, True):
            tables = {schema.number for schema in classes if schema.is_hidden == is_hidden}
            least = min(map(self.depths.__getitem__, tables & self.depths.keys()), default=0)
            self.depths.update(dict.fromkeys(tables, least))

    @cached_property
    def straight(self) -> StraightCode | None:
        """None if no stage can run as straight-line code."""
        size = sum(len(stage.rules) for stage in self.stages if stage.is_straight)
        if not 0 < size <= MAX_STRAIGHT_RULES:
            return None
        schemas, stages = self.vocabulary.schemas, self.stages
        wiring = _wiring([rule for rule in self._active if not stages[rule.stage].is_straight])
        others = {r.target for stage in stages if not stage.is_straight for r in stage.rules}
        needed = {*wiring.readers, *others, *self.tables.viewed, *self.matched_tables}
        plan = StraightPlan(stages, [t for t, each in schemas.items() if not each.width], needed)
        functions = {
            n: FloatDialect(each, self.convention).function() for n, each in plan.lines.items()
        }
        is_all = not (needed or self.branches) and len(plan.slots) == len(schemas) - 1
        texts = self.vocabulary.propositions if is_all else {}
        by_text = {text: plan.slots[table] for text, (table, _, _) in texts.items()}
        return StraightCode(plan, functions, wiring, by_text)

    def is_hidden(self, table: int) -> bool:
        return self.vocabulary.schemas[table].is_hidden

    def _derive(self, rule: Inference, premise: Node) -> None:
        factor = rule.cf * self.sources.weight(rule.source)
        self.derivations.append(Derivation(rule, premise, factor, self.tables))

    def _compile_actions(self, previous: Program | None) -> None:
        self._alphas: Alphas = previous._alphas if previous else Alphas()
        self._productions: dict[int, Production] = {}
        self.branches: dict[Branch, None] = {}
        self.uses: dict[Alpha, Uses] = {}
        self.patterns: PatternIndex[Alpha] = PatternIndex()
        #: The tables of the beliefs that action rules match.
        self.matched_tables: set[int] = set()
        for action in self.ruleset.actions:
            with naming(action):
                production = previous._productions.get(id(action)) if previous else None
                if not production or production.spelling != spelling(action, self.vocabulary):
                    production = Production(action, self._alphas, self.vocabulary)
                for helper, premise in production.helpers:
                    self.vocabulary.add_class([helper.conclusion], is_hidden=True)
                    self._derive(helper, premise)
                    self._note_matched(atoms(premise))
            self._productions[id(action)] = production
            for branch in production.branches:
                self._wire(branch)

    def _wire(self, branch: Branch) -> None:
        self.branches[branch] = None
        for part in branch.parts:
            for atom, on_arrival in polarities(part):
                alpha = branch.alphas[atom]
                if alpha not in self.uses:
                    self.uses[alpha] = Uses()
                    self.patterns.add(alpha.pattern, alpha)
                    self._note_matched([atom])
                uses = self.uses[alpha]
                wakes = uses.arrivals if on_arrival else uses.departures
                (uses.seeds if atom is part else wakes).append((branch, atom))

    def _note_matched(self, matched: Sequence[Atom]) -> None:
        """Plain facts are left out, because working memory gives them to the matcher."""
        beliefs = (atom.pattern for atom in matched if not atom.pattern.plain)
        self.matched_tables.update(self.vocabulary.schema_of(each).number for each in beliefs)


def _wiring(rules: Sequence[Derivation]) -> Wiring:
    readers: Readers = {}
    for rule in rules:
        for atom, table in rule.reads.items():
            readers.setdefault(table, []).append((rule, atom))
    return Wiring(readers, [rule for rule in rules if rule.unprompted])


def compiled(ruleset: Ruleset) -> Program:
    """The ruleset's program, which is compiled the first time that it is asked for."""
    try:
        return ruleset.derived[Program]  # type: ignore[no-any-return]
    except KeyError:
        return ruleset.derived.setdefault(Program, Program(ruleset))  # type: ignore[no-any-return]
    except AttributeError:
        hint = "credent.load(path) and credent.parse(text) give one"
        cause = f"a ruleset is needed, not {type(ruleset).__name__}"
        raise CredentError(cause, hint=hint) from None
