"""What real programs do beyond the manual. Tests that take `x` run on stock Experta too."""

import copy
import enum
import functools
import pickle

import pytest
from drop_in.engines import (
    contents,
    engine_of,
    firings,
    kinds,
    naming,
    noting,
    one_rule,
    run_by_hand,
    started,
)

import credent
from credent.experta_compat.stock import experta

# Classes


def test_rules_come_from_mixins_on_either_side_and_from_several_engines(x):
    def owner(name, salience, *bases):
        return type(name, bases, {name: naming(x, name, salience=salience)})

    engines = owner("b", 3, x.KnowledgeEngine), owner("c", 2, x.KnowledgeEngine)
    engine = started(type("All", (owner("a", 4), *engines, owner("d", 1)), {}))
    assert firings(engine) == ["a", "b", "c", "d"]


def test_a_subclass_can_replace_a_rule_call_the_old_one_or_switch_it_off(x):
    base = type(engine_of(x, greet=naming(x, "hello"), part=naming(x, "bye")))

    class Polite(base):
        part = None

        @x.Rule()
        def greet(self):
            super().greet()
            self.fired.append("welcome")

    assert firings(started(Polite)) == ["hello", "welcome"]


def test_a_rule_attached_to_the_class_later_serves_the_engines_made_after_it(x):
    earlier = engine_of(x)
    type(earlier).late = naming(x, "late")
    assert firings(started(type(earlier))) == ["late"]
    earlier.reset()
    assert firings(earlier) == []


REBUILDS = {
    "init": lambda engine: engine.__init__(),
    "matcher init": lambda engine: engine.matcher.__init__(engine),
    "new matcher": lambda engine: setattr(engine, "matcher", engine.__matcher__(engine)),
    "new rete": lambda engine: setattr(engine, "matcher", experta.matchers.ReteMatcher(engine)),
    "build": lambda engine: engine.matcher.build_network(),
}


@pytest.mark.parametrize("way", REBUILDS)
def test_a_rule_set_on_a_live_engine_counts_once_the_matcher_is_rebuilt(way):
    engine = engine_of(credent, early=naming(credent, "early"))
    engine.late = naming(credent, "late")
    REBUILDS[way](engine)
    engine.reset()
    assert firings(engine) == ["early", "late"]


def test_rules_may_be_set_on_the_engine_before_the_base_class_starts(x):
    class Shop(x.KnowledgeEngine):
        def __init__(self):
            self.sell = noting(x, x.Fact(x.MATCH.v))
            super().__init__()

    assert firings(started(Shop), x.Fact("tea")) == ["tea"]


OWN_NAMES = "cf rules explain tell forget certainty close add_rules audit threshold session _state"


def test_a_program_may_use_any_name_that_experta_leaves_free(x):
    class Shop(x.KnowledgeEngine):
        def __init__(self):
            vars(self).update(dict.fromkeys(OWN_NAMES.split(), "mine"))
            super().__init__()

        def reset(self, town="York"):
            super().reset(town=town)

        @x.DefFacts()
        def opening(self, town):
            yield x.Fact(town=town)

        @x.Rule(x.AS.fact << x.Fact(town="York"))
        def move(self, fact):
            self.modify(fact, town="Hull")

    engine = started(Shop)
    engine.run()
    assert contents(engine) == [{"town": "Hull"}]
    assert {getattr(engine, name) for name in OWN_NAMES.split()} == {"mine"}


def test_a_subclass_that_overrides_declare_and_retract_sees_a_modify_through_them(x):
    class Logged(x.KnowledgeEngine):
        def declare(self, *facts):
            self.fired.append("declare")
            return super().declare(*facts)

        def retract(self, fact):
            self.fired.append("retract")
            super().retract(fact)

    engine = started(Logged)
    engine.modify(engine.declare(x.Fact(n=1)), n=2)
    assert engine.fired == ["declare", "retract", "declare"]


def test_deffacts_runs_once_for_each_reset_and_not_before(x):
    calls = []

    def opening(self):
        calls.append(self.declare(x.Fact("by hand")).__factid__)
        yield x.Fact("yielded")

    engine = type("Shop", (x.KnowledgeEngine,), {"opening": x.DefFacts()(opening)})()
    assert calls == []
    engine.reset()
    engine.reset()
    assert calls == [0, 0]
    assert list(map(repr, engine.facts.values()))[1:] == ["InitialFact()", "Fact('yielded')"]


# Actions


def test_questions_guarded_by_not_are_each_asked_once(x, monkeypatch):
    answers = iter(["Ann", "York"])
    monkeypatch.setattr("builtins.input", lambda prompt: next(answers))

    def asking(field, salience):
        rule = x.Rule(x.NOT(x.Fact(**{field: x.W()})), salience=salience)
        return rule(lambda self: self.declare(x.Fact(**{field: input(field)})))

    engine = engine_of(x, name=asking("name", 2), town=asking("town", 1))
    engine.run()
    assert contents(engine) == [{"name": "Ann"}, {"town": "York"}]


def test_an_action_with_kwargs_gets_every_name_and_one_without_only_those_it_lists(x):
    def pattern():
        return x.AS.fact << x.Fact(x.MATCH.a, x.MATCH.b)

    every = x.Rule(pattern(), salience=1)(lambda self, **all: self.fired.append(sorted(all)))
    some = x.Rule(pattern())(lambda self, b, c=3: self.fired.append((b, c)))
    engine = engine_of(x, every=every, some=some)
    assert firings(engine, x.Fact(1, 2)) == [["a", "b", "fact"], (2, 3)]


def test_an_action_may_be_wrapped_by_a_decorator_of_the_programs_own(x):
    def doubled(action):
        @functools.wraps(action)
        def twice(*args, **kwargs):
            action(*args, **kwargs)
            action(*args, **kwargs)

        return twice

    rule = x.Rule(x.Fact(x.MATCH.v, x.MATCH.w))(doubled(lambda self, w: self.fired.append(w)))
    assert firings(engine_of(x, rule=rule), x.Fact(1, 2)) == [2, 2]


def test_a_reset_inside_an_action_ends_the_run_with_a_fresh_memory(x):
    restart = x.Rule(x.Fact("again"), salience=1)(lambda self: self.reset())
    engine = engine_of(x, restart=restart, greet=naming(x, "hello"))
    assert firings(engine, x.Fact("again")) == []
    assert (contents(engine), firings(engine)) == ([], ["hello"])


# Patterns


def test_the_older_spellings_bind_negate_and_join(x):
    Order, Paid, Hold = kinds(x, "Order Paid Hold")
    engine = one_rule(x, ("order" << Order("v" << x.W())) & Paid(x.W("v")), ~Hold(x.W("v")))
    assert firings(engine, Order(1), Order(2), Order(3), Paid(1), Paid(2), Hold(2)) == [1]


def test_a_bare_lambda_is_a_literal_and_no_predicate(x):
    assert firings(one_rule(x, x.Fact(level=lambda level: True)), x.Fact(level=1)) == []


def test_a_test_may_take_a_fact_and_gets_none_for_what_its_branch_does_not_bind(x):
    Order, Paid = kinds(x, "Order Paid")
    either = x.OR(x.AS.order << Order(x.MATCH.v), Paid(x.MATCH.v))
    engine = one_rule(x, either, x.TEST(lambda order: order is None or order.get("rush")))
    assert firings(engine, Order(1), Order(2, rush=True), Paid(3)) == [3, 2]


def test_a_test_reads_the_programs_state_when_the_fact_is_declared(x):
    limit = [5]
    engine = one_rule(x, x.Fact(x.MATCH.v), x.TEST(lambda v: v < limit[0]))
    engine.declare(x.Fact(3))
    limit[0] = 0
    assert firings(engine, x.Fact(4)) == [3]


def test_a_negated_variable_excludes_nothing_until_it_is_bound(x):
    Start, Order, Paid = kinds(x, "Start Order Paid")
    engine = one_rule(x, Start(), Order(~x.MATCH.v), Paid(x.MATCH.v))
    assert firings(engine, Start(), Order(1), Paid(1)) == [1]


def test_a_variable_negated_in_the_first_pattern_and_bound_later_is_an_error(x):
    engine = one_rule(x, x.Fact(~x.MATCH.v), x.Fact(x.MATCH.v))
    with pytest.raises(RuntimeError, match="before"):
        engine.declare(x.Fact(1))


# Values


def test_a_field_named_cf_is_an_ordinary_field(x):
    class Guess(x.Fact):
        cf = x.Field(float)

    engine = one_rule(x, Guess(name="flu", cf=x.MATCH.v))
    assert firings(engine, Guess(name="flu", cf=7.5), Guess(name="flu", cf=-0.2)) == [-0.2, 7.5]


def test_enum_members_and_classes_are_values(x):
    Colour = enum.Enum("Colour", "red green")
    engine = one_rule(x, x.Fact(Colour, Colour.red, x.MATCH.v))
    assert firings(engine, x.Fact(Colour, Colour.red, 1), x.Fact(Colour, Colour.green, 2)) == [1]


@pytest.mark.parametrize("way", ["join", "join backwards", "equal", "not unequal"])
def test_a_fact_inside_a_fact_still_equals_it(x, way):
    State, Open = kinds(x, "State Open")
    state = x.AS.state << State(x.MATCH.v, path=x.W())
    conditions = {
        "join": [state, Open(x.MATCH.state)],
        "join backwards": [Open(x.MATCH.state), state],
        "equal": [state, Open(x.MATCH.held), x.TEST(lambda state, held: held == state)],
        "not unequal": [state, Open(x.MATCH.held), x.TEST(differs_not)],
    }
    engine = one_rule(x, *conditions[way])
    first = engine.declare(State(1, path=["a"]))
    assert firings(engine, State(2, path=["b"]), Open(first)) == [1]


def differs_not(state, held):
    return (state != held) is False


def test_not_can_ask_whether_any_fact_holds_the_matched_one(x):
    State, Done = kinds(x, "State Done")
    engine = one_rule(x, x.AS.state << State(x.MATCH.v), x.NOT(Done(x.MATCH.state)))
    assert firings(engine, State(2), Done(engine.declare(State(1)))) == [2]


def test_one_name_on_two_patterns_means_one_fact(x):
    engine = one_rule(x, x.AS.f << x.Fact(id=x.MATCH.v), x.AS.f << x.Fact(rush=True))
    assert firings(engine, x.Fact(id=1), x.Fact(id=2, rush=True)) == [2]


def test_facts_print_as_experta_prints_them(x):
    engine = engine_of(x)
    fact = x.Fact("tea", size=[1], by="ann")
    shown = "Fact('tea', size=frozenlist([1,]), by='ann')"
    assert str(fact) == f"<Undeclared Fact> {shown}"
    assert str(engine.declare(fact)) == "<f-1>"
    assert str(engine.facts) == f"<f-0>: InitialFact()\n<f-1>: {shown}"
    assert repr(engine.facts).startswith(("FactList([(0, InitialFact())", "FactList({0: Init"))
    assert str(x.MATCH.size) == "W('size')"


def test_facts_survive_copying_and_pickling(x):
    engine = engine_of(x)
    fact = engine.declare(x.Fact("tea", sizes=[1, 2]))
    assert copy.deepcopy(fact) == pickle.loads(pickle.dumps(fact)) == fact
    assert fact.copy() == x.Fact("tea", sizes=[1, 2])


def test_the_fact_list_is_keyed_by_id_and_can_be_changed_directly(x):
    engine = one_rule(x, x.InitialFact())
    fact = engine.declare(x.Fact(1))
    assert fact not in engine.facts
    assert (fact["__factid__"], engine.facts.last_index) == (1, 2)
    engine.facts.retract(0)
    assert firings(engine) == []


def test_a_new_fact_list_empties_the_memory_and_then_shows_what_is_declared(x):
    engine = engine_of(x)
    engine.declare(x.Fact(1))
    engine.facts = experta.factlist.FactList()
    engine.declare(x.Fact(2))
    assert [fact[0] for fact in engine.facts.values()] == [2]


# Experta's own classes


def test_expertas_own_facts_patterns_and_rules_mix_with_ours():
    class Order(experta.Fact): ...

    def opening(self):
        yield experta.Fact("open")

    conditions = Order(experta.MATCH.v & credent.GT(1)), experta.NOT(credent.Fact("shut"))
    sell = noting(experta, experta.InitialFact(), credent.Fact("open"), *conditions)
    engine = engine_of(credent, sell=sell, opening=experta.DefFacts()(opening))
    assert firings(engine, Order(1), Order(2)) == [2]
    assert firings(engine, Order(3), experta.Fact("shut")) == []
    assert engine.facts[0].copy() == experta.InitialFact()


def test_expertas_submodules_can_be_imported_by_name():
    from credent import utils, watchers

    assert (utils, watchers) == (experta.utils, experta.watchers)


# The agenda in the program's hands


class Cheapest(experta.strategies.DepthStrategy):
    def get_key(self, activation):
        return -activation.context["v"]


class FirstComeFirstServed(experta.abstract.Strategy):
    def _update_agenda(self, agenda, added, removed):
        self.removed = [*getattr(self, "removed", ()), *(each.context["v"] for each in removed)]
        agenda.activations = [*added, *(a for a in agenda.activations if a not in removed)]


@pytest.mark.parametrize("run", [lambda engine: engine.run(), run_by_hand])
def test_a_strategy_assigned_to_the_engine_gives_the_keys(x, run):
    engine = one_rule(x, x.Fact(x.MATCH.v))
    engine.strategy = Cheapest()
    engine.declare(*map(x.Fact, (2, 4, 1, 3)))
    engine.retract(2)
    run(engine)
    assert engine.fired == [1, 2, 3]


def test_a_strategy_hears_of_each_change_when_it_happens(x):
    Order, Hold = kinds(x, "Order Hold")
    rule = noting(x, Order(x.MATCH.v), x.NOT(Hold(x.MATCH.v)))
    engine = engine_of(x, rule=rule, __strategy__=FirstComeFirstServed)
    first, hold = engine.declare(Order(1)), engine.declare(Hold(1))
    engine.declare(Order(2))
    engine.retract(hold)
    assert firings(engine, Order(3)) == [2, 1, 3]
    engine.retract(first)
    assert engine.strategy.removed == [1, 1]


def test_a_hand_written_loop_sees_each_activation_once(x):
    class Counter(x.KnowledgeEngine):
        @x.Rule(x.Fact(x.MATCH.n & x.LT(3)))
        def count(self, n):
            self.declare(x.Fact(n + 1))
            self.strategy.update_agenda(self.agenda, *self.get_activations())
            self.fired.append([each.context["n"] for each in self.agenda.activations])

    engine = started(Counter)
    engine.declare(x.Fact(-5.5), x.Fact(1))
    engine.retract(1)
    run_by_hand(engine)
    assert engine.fired == [[2], []]


def test_activations_removed_from_the_agenda_do_not_fire(x):
    engine = one_rule(x, x.Fact(x.MATCH.v))
    engine.declare(x.Fact(1), x.Fact(2))
    engine.agenda.activations.pop()
    assert firings(engine) == [1]
    engine.declare(x.Fact(3))
    engine.agenda = experta.agenda.Agenda()
    assert firings(engine, x.Fact(4)) == [4]


def test_looking_at_get_activations_inside_an_action_loses_none():
    def peek(self):
        self.declare(credent.Fact(1))
        self.fired.append(len(self.get_activations()[0]))

    engine = engine_of(
        credent, peek=credent.Rule()(peek), note=naming(credent, "n", credent.Fact())
    )
    assert firings(engine) == [1, "n"]


def test_the_agenda_lists_the_action_rules_of_a_rule_file_and_follows_their_beliefs():
    rules = credent.parse("alarm: IF ?room is hot OR ?room is smoky THEN CALL ring(?room)")
    rung = []
    engine = credent.KnowledgeEngine(rules, functions={"ring": rung.append})
    engine.reset()
    engine.tell({"hall is hot": 0.9, "attic is smoky": 0.5, "shed is hot": 0.7})
    assert [each.context["room"] for each in engine.agenda.activations] == ["hall", "attic", "shed"]
    engine.tell("attic is smoky", -0.5)
    assert [each.rule.__name__ for each in engine.agenda.activations] == ["alarm", "alarm"]
    engine.run()
    assert rung == ["shed", "hall"]
