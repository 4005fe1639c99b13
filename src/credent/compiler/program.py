"""A compiled ruleset. It holds no facts, so any number of engines and threads may share it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

from credent.compiler.decisions import Alternative, Decision
from credent.compiler.derivations import Derivation
from credent.compiler.emit.guards import naming
from credent.compiler.first_cases import line_function
from credent.compiler.formulas.compiled import Formulas
from credent.compiler.formulas.computations import check_computed
from credent.compiler.hidden_rules import RuleCompiler
from credent.compiler.inputs import InputSchema
from credent.compiler.ir import Atom, atoms, polarities
from credent.compiler.layouts import LayoutPlan
from credent.compiler.normalise import premise_of
from credent.compiler.pattern_index import PatternIndex
from credent.compiler.productions import Alphas, Branch, Production, spelling
from credent.compiler.rule_plans import Alpha
from credent.compiler.source import Function
from credent.compiler.straight_lines import StraightPlan
from credent.compiler.stratify import Stage, stratify
from credent.compiler.tables import Tables
from credent.compiler.vocabulary import Vocabulary
from credent.errors import CredentError, Place
from credent.experta_compat.facts import MOST_FORMS
from credent.model.expressions import Name
from credent.model.rules import Ruleset, expressions_of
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


class Program:
    def __init__(
        self, ruleset: Ruleset, previous: Program | None = None, order: Sequence[str] = ()
    ) -> None:
        """Action rules that `previous` had too keep their branches, and so their place.

        `order` is the `action_order` of a program that this one is to repeat.
        """
        if ruleset.is_bayesian:
            cause = "these rules hold probabilities, and not certainties"
            hint = "weigh evidence with `credent bayes`, or with credent.posterior in Python"
            raise CredentError(cause, Place(ruleset.name), hint)
        self.ruleset = ruleset
        self.terms = {**TERMS, **dict(ruleset.terms)}
        self.sources = Sources(dict(ruleset.sources))
        self.convention = convention_for(ruleset.measures)
        self.inputs = InputSchema(ruleset)
        self.formulas = Formulas(self.inputs)
        self.vocabulary = Vocabulary(ruleset, self.inputs.chosen)
        self.tables = Tables(self.vocabulary, self.formulas)
        self._compiler = RuleCompiler(self.tables)
        #: With the hidden ones.
        self.derivations = self._compiler.derivations
        #: The hidden rule that concludes the members of each table of totals.
        self.members = self._compiler.members
        #: The table behind each aggregate, by the name of its rule.
        self.totals = self._compiler.totals
        for rule in ruleset.inferences:
            with naming(rule):
                factor = rule.cf * self.sources.weight(rule.source)
                self._compiler.derive(rule, premise_of(rule), factor)
        #: By the name of each LET, in the order of the file.
        self.decisions = self._compile_decisions()
        self._compile_actions(previous, order)
        self.stages = self._staged()
        #: The rules that read each name, and the stages of the LETs that read a name or a table.
        self.value_readers: dict[str, list[Derivation]] = {}
        self.deciders: dict[str | int, list[int]] = {}
        self._wire_values()
        in_order = sorted(self.derivations, key=lambda each: each.order)
        #: The rules that conclude in each table. Like the readers, they are in the order of firing.
        self.concluded: dict[int, list[Derivation]] = {}
        for derivation in (each for each in in_order if each.target in self.vocabulary.schemas):
            self.concluded.setdefault(derivation.target, []).append(derivation)
        self._active = [derivation for derivation in in_order if derivation.factor]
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
    def wiring(self) -> Wiring:
        """For a network that runs every stage."""
        return _wiring(self._active)

    @cached_property
    def straight(self) -> StraightCode | None:
        """None if no stage can run as straight-line code."""
        size = sum(len(stage.rules) for stage in self.stages if stage.is_straight)
        if not 0 < size <= MAX_STRAIGHT_RULES:
            return None
        schemas, stages = self.vocabulary.schemas, self.stages
        wiring = _wiring([rule for rule in self._active if not stages[rule.stage].is_straight])
        others = {r.target for stage in stages if not stage.is_straight for r in stage.rules}
        others.update(self.tables.chosen, *(each.tables for each in self.decisions.values()))
        needed = {*wiring.readers, *others, *self.tables.viewed, *self.matched_tables}
        plan = StraightPlan(stages, [t for t, each in schemas.items() if not each.width], needed)
        functions = {n: line_function(each, self.convention) for n, each in plan.lines.items()}
        return StraightCode(plan, functions, wiring)

    @property
    def action_order(self) -> list[str]:
        """Of two that tie, the earlier fires first. One that was added comes after the others."""
        ranked = sorted(self.branches, key=lambda branch: -branch.rank)
        return [*dict.fromkeys(branch.action.name for branch in ranked)]

    def actions_kept_from(self, previous: Program) -> dict[str, str]:
        """The name of each action rule that has its branches from there, by that same name."""
        return {b.action.name: b.action.name for b in self.branches if b in previous.branches}

    def is_hidden(self, table: int) -> bool:
        schema = self.vocabulary.schemas.get(table)
        return schema is None or schema.is_hidden

    def _compile_decisions(self) -> dict[str, Decision]:
        rows: dict[str, list[Alternative]] = {}
        for rule in self.ruleset.assignments:
            with naming(rule):
                rows.setdefault(rule.output, []).append(self._compiler.alternative(rule))
        return {name: Decision(name, each, self.formulas) for name, each in rows.items()}

    def _staged(self) -> list[Stage]:
        """The stages in order and numbered, each checked once the types before it are known."""
        stages: list[Stage] = []
        for stage in stratify(self.derivations, [*self.decisions.values()], self.vocabulary):
            for rule in () if stage.is_straight else stage.rules:
                with naming(rule.rule):
                    for node in rule.computed:
                        check_computed(node, self.formulas)
                # In a recursion, the matches change while the rule is being weighed.
                for member in (
                    () if stage.recursive or rule.seeds else self._compiler.best_matches(rule)
                ):
                    self.derivations.append(member)
                    stages.append(Stage((member,), False, True, False))
            if stage.decision:
                stage.decision.check_types()
            stages.append(stage)
        for number, stage in enumerate(stages):
            for each in stage.rules or (stage.decision,):
                each.stage = number
        for action in self.ruleset.actions if self.ruleset.has_data else ():
            with naming(action):
                for name in (each for each in expressions_of(action) if isinstance(each, Name)):
                    self.formulas.value(name)
        return stages

    def _wire_values(self) -> None:
        for rule in self.derivations:
            for name in rule.names if rule.factor else ():
                self.value_readers.setdefault(name, []).append(rule)
        concluded = {rule.target for rule in self.derivations} if self.tables.choices else ()
        choices = {
            table: (name, choice)
            for name, sentences in self.tables.choices.items()
            for choice, (table, key) in sentences.items()
            if key == () and table not in concluded
        }
        for each in self.decisions.values():
            each.choices = {table: choices[table] for table in each.tables if table in choices}
            reads: set[str | int] = {*each.names, *each.required, *each.tables, *each.helper_tables}
            for read in reads:
                self.deciders.setdefault(read, []).append(each.stage)

    @cached_property
    def layout_plan(self) -> Callable[..., LayoutPlan]:
        """Takes the class of a plain fact, and the names of its fields."""
        read = {
            k for k, each in self.vocabulary.classes.items() if each.number in self.crisp_tables
        }
        return lru_cache(maxsize=MOST_FORMS)(partial(LayoutPlan, self.patterns, read))

    def _compile_actions(self, previous: Program | None, order: Sequence[str]) -> None:
        self._alphas = Alphas(previous.uses if previous else ())
        self._productions: dict[int, Production] = {}
        self.branches: dict[Branch, None] = {}
        self.uses: dict[Alpha, Uses] = {}
        self.patterns: PatternIndex[Alpha] = PatternIndex()
        #: The tables of the beliefs that action rules match.
        self.matched_tables: set[int] = set()
        places = {name: at for at, name in enumerate(order)}
        for action in sorted(self.ruleset.actions, key=lambda each: places.get(each.name, 0)):
            with naming(action):
                production = previous._productions.get(id(action)) if previous else None
                if not production or production.spelling != spelling(action, self.vocabulary):
                    production = Production(action, self._alphas, self.vocabulary)
            self._productions[id(action)] = production
        for action in self.ruleset.actions:
            production = self._productions[id(action)]
            with naming(action):
                for helper, premise in production.helpers:
                    self.vocabulary.add_class([helper.conclusion], is_hidden=True)
                    self._compiler.derive(helper, premise)
                    self._note_matched(atoms(premise))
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
        for atom, table in rule.triggers().items():
            readers.setdefault(table, []).append((rule, atom))
    return Wiring(readers, [rule for rule in rules if rule.unprompted])


def compiled(ruleset: Ruleset) -> Program:
    """The ruleset's program, which is compiled the first time that it is asked for."""
    try:
        return ruleset.derived[Program]  # type: ignore[no-any-return]
    except KeyError:
        return ruleset.derived.setdefault(Program, Program(ruleset))  # type: ignore[no-any-return]
    except AttributeError:
        raise not_a_ruleset(ruleset) from None


def not_a_ruleset(given: object) -> CredentError:
    hint = "credent.load(path) and credent.parse(text) give one"
    return CredentError(f"a ruleset is needed, not {type(given).__name__}", hint=hint)
