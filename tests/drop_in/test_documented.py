"""What Experta's manual promises. Each test runs on Credent and on stock Experta."""

import logging
from itertools import count

import pytest
import schema
from drop_in.engines import contents, engine_of, firings, kinds, naming, noting, one_rule, started

from credent.experta_compat.stock import experta

# Facts


def test_a_fact_is_a_dictionary_whose_positional_fields_are_numbered(x):
    fact = x.Fact("tea", "jam", total=7)
    assert isinstance(fact, dict)
    assert (fact[0], fact[1], fact["total"]) == ("tea", "jam", 7)


def test_a_declared_fact_cannot_be_changed_in_place(x):
    fact = engine_of(x).declare(x.Fact(total=7))
    with pytest.raises(RuntimeError):
        fact["total"] = 8


def test_lists_dictionaries_and_sets_are_frozen_and_as_dict_thaws_them(x):
    values = {"items": [1, [2]], "prices": {"tea": [3]}, "tags": {4}}
    fact = x.Fact(**values)
    assert [type(v).__name__ for v in fact.values()] == ["frozenlist", "frozendict", "frozenset"]
    assert fact.as_dict() == values


def test_a_mutable_value_is_refused_until_a_way_to_freeze_it_is_registered(x):
    class Tally:
        __hash__ = None

    with pytest.raises(TypeError, match="not hashable"):
        x.Fact(Tally())
    experta.utils.freeze.register(Tally, lambda tally: "frozen")
    assert x.Fact(Tally())[0] == "frozen"


@pytest.mark.parametrize("fields", [{}, {"id": "one"}, {"id": 1, "size": "huge"}])
def test_a_fact_that_breaks_its_fields_is_refused(x, fields):
    class Order(x.Fact):
        id = x.Field(int, mandatory=True)
        size = x.Field(schema.Or("small", "large"))

    class RushOrder(Order): ...

    engine = engine_of(x)
    with pytest.raises(ValueError, match="field"):
        engine.declare(RushOrder(**fields))
    assert contents(engine) == []


def test_a_positional_field_can_be_validated(x):
    class Level(x.Fact):
        _0 = x.Field(int)

    with pytest.raises(ValueError):
        engine_of(x).declare(Level("high"))


def test_a_default_matches_and_a_callable_one_is_called_once_for_each_fact(x):
    class Order(x.Fact):
        state = x.Field(str, default="new")
        number = x.Field(int, default=count(1).__next__)

    engine = one_rule(x, Order(state="new", number=x.MATCH.v))
    first, second = Order(by="ann"), Order(by="bob")
    assert firings(engine, first, second) == [2, 1]
    assert (first["number"], second["number"]) == (1, 2)


def test_a_pattern_or_a_nested_name_cannot_be_declared(x):
    engine = engine_of(x)
    with pytest.raises(TypeError):
        engine.declare(x.Fact(x.W()))
    with pytest.raises(KeyError):
        engine.declare(x.Fact(address__town="York"))


# Patterns

NUMBERS, WORDS = [0, 1, 2, 3], ["Tea", "team", "jam"]

CONSTRAINTS = {
    "L": (lambda x: x.L(2), NUMBERS, [2]),
    "W": (lambda x: x.W(), NUMBERS, NUMBERS),
    "P": (lambda x: x.P(lambda n: n % 2), NUMBERS, [1, 3]),
    "not": (lambda x: ~x.L(2), NUMBERS, [0, 1, 3]),
    "or": (lambda x: x.L(0) | x.L(3), NUMBERS, [0, 3]),
    "and": (lambda x: x.GT(0) & ~x.L(2), NUMBERS, [1, 3]),
    "neither": (lambda x: ~(x.L(0) | x.L(3)), NUMBERS, [1, 2]),
    "TRUTH": (lambda x: x.TRUTH, NUMBERS, [1, 2, 3]),
    "LT": (lambda x: x.LT(2), NUMBERS, [0, 1]),
    "LE": (lambda x: x.LE(2), NUMBERS, [0, 1, 2]),
    "EQ": (lambda x: x.EQ(2), NUMBERS, [2]),
    "NE": (lambda x: x.NE(2), NUMBERS, [0, 1, 3]),
    "GE": (lambda x: x.GE(2), NUMBERS, [2, 3]),
    "GT": (lambda x: x.GT(2), NUMBERS, [3]),
    "BETWEEN": (lambda x: x.BETWEEN(1, 2), NUMBERS, [1, 2]),
    "IS": (lambda x: x.IS(None), [None, 0], [None]),
    "IS_NOT": (lambda x: x.IS_NOT(None), [None, 0], [0]),
    "CONTAINS": (lambda x: x.CONTAINS("am"), WORDS, ["team", "jam"]),
    "CALL": (lambda x: x.CALL.endswith("a"), WORDS, ["Tea"]),
    "REGEX": (lambda x: x.REGEX("[jt]"), WORDS, ["team", "jam"]),
    "LIKE": (lambda x: x.LIKE("tea*"), WORDS, ["team"]),
    "ILIKE": (lambda x: x.ILIKE("tea*"), WORDS, ["Tea", "team"]),
}


@pytest.mark.parametrize("name", CONSTRAINTS)
def test_a_constraint_picks_its_values(x, name):
    constraint, values, picked = CONSTRAINTS[name]
    engine = one_rule(x, x.Fact(value=constraint(x), at=x.MATCH.v))
    facts = [x.Fact(value=value, at=at) for at, value in enumerate(values)]
    assert [values[at] for at in sorted(firings(engine, *facts))] == picked


def test_an_operator_refuses_a_variable_as_its_operand(x):
    with pytest.raises(TypeError):
        x.GT(x.MATCH.limit)


def test_a_wildcard_needs_its_field_and_other_fields_are_ignored(x):
    engine = one_rule(x, x.Fact(x.MATCH.v, size=x.W()))
    assert firings(engine, x.Fact(1), x.Fact(2, 3, size=None, colour="red")) == [2]


def test_a_nested_name_reaches_into_dictionaries_and_lists(x):
    engine = one_rule(x, x.Fact(cart__lines__1__name=x.MATCH.v))
    carts = [{"lines": [0, {"name": "jam"}]}, {"lines": [0]}, {"lines": 5}, {}, None]
    assert firings(engine, *(x.Fact(cart=cart) for cart in carts)) == ["jam"]


def test_as_hands_the_declared_fact_to_the_action(x):
    engine = one_rule(x, x.AS.v << x.Fact(id=1))
    order = x.Fact(id=1, by="ann")
    assert firings(engine, order)[0] is order


def test_a_test_sees_the_variables_before_it(x):
    pair = x.Fact(x.MATCH.v), x.Fact(x.MATCH.w), x.TEST(lambda v, w: v == 2 * w)
    assert firings(one_rule(x, *pair), *map(x.Fact, (1, 2, 3, 4))) == [4, 2]


def test_exists_fires_once_and_again_only_after_the_last_fact_has_gone(x):
    engine = one_rule(x, x.EXISTS(x.Fact()))
    assert firings(engine, x.Fact(1), x.Fact(2)) == ["fired"]
    engine.retract(1)
    assert firings(engine) == []
    engine.retract(2)
    assert firings(engine, x.Fact(3)) == ["fired"]


def test_forall_holds_for_no_facts_and_when_each_has_all_its_partners(x):
    Order, Paid, Sent = kinds(x, "Order Paid Sent")
    engine = one_rule(x, x.FORALL(Order(x.MATCH.id), Paid(x.MATCH.id), Sent(x.MATCH.id)))
    assert firings(engine) == ["fired"]
    assert firings(engine, Order(1), Paid(1)) == []
    assert firings(engine, Sent(1)) == ["fired"]


# The engine


def test_deffacts_go_by_order_and_get_only_the_arguments_that_they_name(x):
    class Shop(x.KnowledgeEngine):
        @x.DefFacts(order=2)
        def a_everything(self, **given):
            yield x.Fact(**given)

        @x.DefFacts(order=1)
        def b_town(self, town):
            yield x.Fact(town)

        @x.DefFacts()
        def c_nothing(self):
            yield x.Fact("open")

    engine = started(Shop, town="York", staff=3)
    assert contents(engine) == [{0: "open"}, {0: "York"}, {"town": "York", "staff": 3}]
    assert engine.facts[0].copy() == x.InitialFact()


def test_deffacts_needs_parentheses_and_a_generator(x):
    with pytest.raises(SyntaxError):
        x.DefFacts(lambda self: None)
    with pytest.raises(TypeError):
        x.DefFacts()(lambda self: None)


def test_modify_replaces_a_fact_and_duplicate_keeps_it(x):
    engine = engine_of(x)
    changed = engine.modify(engine.declare(x.Fact("tea", count=1)), _0="jam", sold=True)
    engine.duplicate(changed, count=2)
    assert list(engine.facts) == [0, 2, 3]
    assert contents(engine) == [{0: "jam", "count": n, "sold": True} for n in (1, 2)]


def test_retract_takes_a_fact_or_its_id_but_only_once(x):
    engine = engine_of(x)
    last = engine.declare(x.Fact(1), x.Fact(2))
    engine.retract(last)
    engine.retract(1)
    assert contents(engine) == []
    with pytest.raises(IndexError):
        engine.retract(last)


def test_equal_facts_are_kept_when_duplication_is_on(x):
    engine = one_rule(x, x.Fact(x.MATCH.v))
    engine.facts.duplication = True
    assert firings(engine, x.Fact(1), x.Fact(1)) == [1, 1]


def test_run_pauses_after_its_steps_or_a_halt_and_then_goes_on(x):
    class Counter(x.KnowledgeEngine):
        @x.Rule(x.Fact(x.MATCH.n & x.LT(6)))
        def count(self, n):
            self.fired.append(n)
            self.declare(x.Fact(n + 1))
            if n == 3:
                self.halt()

    engine = started(Counter)
    engine.declare(x.Fact(0))
    engine.run(2)
    assert engine.fired == [0, 1]
    assert (firings(engine), firings(engine)) == ([2, 3], [4, 5])


def test_the_agenda_lists_the_next_activation_last(x):
    engine = engine_of(x, low=noting(x, x.Fact(x.MATCH.v)), high=noting(x, x.Fact(1), salience=5))
    first, second = engine.declare(x.Fact(1)), engine.declare(x.Fact(2))
    listed = [(each.rule.salience, each.facts) for each in engine.agenda.activations]
    assert listed == [(0, {first}), (0, {second}), (5, {first})]
    assert engine.get_activations() == ([], [])


def test_get_rules_gives_the_rules_by_name(x):
    engine = engine_of(x, b=naming(x, "b", salience=2), a=naming(x, "a", salience=1))
    assert [rule.salience for rule in engine.get_rules()] == [1, 2]


def test_watch_logs_facts_activations_and_firings_until_unwatch(x, caplog):
    class Shop(x.KnowledgeEngine):
        @x.Rule(x.Fact("tea"))
        def brew(self):
            self.retract(1)

    engine = started(Shop)
    x.watch("FACTS", "RULES", "ACTIVATIONS", level=logging.INFO)
    try:
        firings(engine, x.Fact("tea"))
    finally:
        x.unwatch()
    firings(engine, x.Fact("jam"))
    assert [message.strip() for message in caplog.messages] == [
        "==> <f-1>: Fact('tea')",
        "==> 'brew': <f-1>",
        "FIRE 1 brew: <f-1>",
        "<== <f-1>: Fact('tea')",
        "<== 'brew': <f-1> [EXECUTED]",
    ]


def test_a_strategy_must_be_a_strategy(x):
    with pytest.raises(TypeError):
        engine_of(x, __strategy__=object)
