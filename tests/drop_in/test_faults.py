"""Further shapes of the faults in test_experta_faults.py, and bad input."""

import gc
import sys
import threading

import pytest
from drop_in.engines import contents, engine_of, firings, kinds, naming, noting, one_rule, started

import credent as x
from credent import AND, AS, EXISTS, FORALL, GT, LT, MATCH, NOT, OR, TEST, Fact, L, P

Customer, Order, Paid, Hold = kinds(x, "Customer Order Paid Hold")

# Ann's two orders are paid, Bob's one is not and is held, and Eve has none.
SHOP = [(Customer, "ann"), (Customer, "bob"), (Customer, "eve"), (Paid, 1), (Paid, 2), (Hold, 3)]
SHOP += [(Order, "ann", 1), (Order, "ann", 2), (Order, "bob", 3)]

order, paid, held = Order(MATCH.v, MATCH.id), Paid(MATCH.id), Hold(MATCH.id)

PICKS = {
    "exists of two": (EXISTS(order, paid), "ann"),
    "exists with a test": (EXISTS(order, TEST(lambda id: id > 2)), "bob"),
    "exists with a not": (EXISTS(order, NOT(paid)), "bob"),
    "exists with an or": (EXISTS(order, OR(paid, held)), "ann bob"),
    "not exists": (NOT(EXISTS(order)), "eve"),
    "not not": (NOT(NOT(order)), "ann bob"),
    "not and": (NOT(AND(order, held)), "ann eve"),
    "not of two": (NOT(order, held), "ann eve"),
    "not or": (NOT(OR(Order(MATCH.v, 1), Order(MATCH.v, 3))), "eve"),
    "not with a test": (NOT(AND(order, TEST(lambda id: id > 2))), "ann eve"),
    "not of two tests": (NOT(TEST(lambda v: v == "ann"), TEST(lambda v: v < "b")), "bob eve"),
    "not of either test": (NOT(OR(TEST(lambda v: v == "ann"), TEST(lambda v: v > "e"))), "bob"),
    "exists of either test": (
        EXISTS(OR(TEST(lambda v: v < "c"), TEST(lambda v: v < "b"))),
        "ann bob",
    ),
    "not exists of a test": (NOT(EXISTS(TEST(lambda v: v == "ann"))), "bob eve"),
    "forall": (FORALL(order, paid), "ann eve"),
    "forall with a not": (FORALL(order, NOT(paid)), "bob eve"),
    "forall with an or": (FORALL(order, OR(paid, held)), "ann bob eve"),
    "forall with a test of both": (FORALL(order, TEST(lambda v, id: id == len(v))), "bob eve"),
    "forall with exists": (FORALL(order, EXISTS(Order(MATCH.v, ~MATCH.id))), "ann eve"),
    "not forall": (NOT(FORALL(order, paid)), "bob"),
    "or of quantifiers": (OR(EXISTS(order, held), NOT(order)), "bob eve"),
    "two disjunctions": ((Order(MATCH.v, 1) | Hold(1)) | (Order(MATCH.v, 3) | Hold(2)), "ann bob"),
    "negated conjunction": (~(order & held), "ann eve"),
}


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("name", PICKS)
def test_a_nested_condition_respects_the_variable_bound_before_it(name, backwards):
    condition, customers = PICKS[name]
    facts = [kind(*values) for kind, *values in (SHOP[::-1] if backwards else SHOP)]
    assert sorted(firings(one_rule(x, Customer(MATCH.v), condition), *facts)) == customers.split()


@pytest.mark.parametrize(
    ("constraint", "picked"),
    [
        (L(1) | L(1), [1]),
        (LT(2) | LT(3) | L(1), [1, 2]),
        ((L(1) | L(2)) | (L(2) | L(3)), [1, 2, 3]),
        ((GT(1) & LT(9)) & (GT(0) & LT(4)), [2, 3]),
        ((LT(2) | GT(2)) & (LT(4) | L(1)) & (L(3) | L(4) | L(1)), [1, 3]),
        (~(GT(1) & LT(4)), [1, 4]),
        (~(GT(1) & GT(2)), [1, 2]),
        (~~L(2), [2]),
    ],
)
def test_a_fact_fires_once_however_its_field_satisfies_the_constraint(constraint, picked):
    engine = one_rule(x, Fact(MATCH.v & constraint))
    assert sorted(firings(engine, *map(Fact, (1, 2, 3, 4)))) == picked


def test_negated_tests_work_in_an_inference_rule_too():
    class Size(x.Belief): ...

    class Odd(x.Belief): ...

    middling = TEST(lambda n: n > 1), TEST(lambda n: n < 3)
    engine = engine_of(x, odd=x.Infer(Size(MATCH.n), NOT(*middling), then=Odd(MATCH.n), cf=0.5))
    engine.declare(Size(1), Size(2), Size(3))
    assert [engine.certainty(Odd(n)) for n in (1, 2, 3)] == [0.5, 0, 0.5]


def test_alternatives_that_are_variables_fire_once_when_both_fit():
    engine = one_rule(x, Customer(MATCH.a, MATCH.b), Order(MATCH.a | MATCH.b, MATCH.v))
    assert firings(engine, Order(1, "one"), Order(2, "two"), Customer(1, 1)) == ["one"]


def test_alternatives_bind_the_name_that_each_is_given():
    engine = one_rule(x, Fact(("v" << L(1)) | ("v" << GT(0))))
    assert firings(engine, Fact(0), Fact(1), Fact(2)) == [2, 1]


def test_one_field_can_exclude_two_variables():
    engine = one_rule(x, Customer(MATCH.a, MATCH.b), Order(MATCH.v & ~MATCH.a & ~MATCH.b))
    assert firings(engine, Customer(1, 2), Order(1), Order(2), Order(3)) == [3]


def test_two_equal_patterns_may_match_two_facts():
    assert len(firings(one_rule(x, Order(x.W()), Order(x.W())), Order(1), Order(2))) == 4


def test_a_predicate_never_sees_a_value_that_an_earlier_one_rules_out():
    number = P(lambda value: isinstance(value, int))
    engine = one_rule(x, Fact(MATCH.v & number & GT(1), unit=number, size=GT(1)))
    facts = Fact("a", unit=1, size=2), Fact(2, unit="b", size="c"), Fact(3, unit=1, size=2)
    assert firings(engine, *facts) == [3]


def test_a_test_never_sees_a_match_that_an_earlier_condition_rules_out():
    engine = one_rule(x, Order(MATCH.v), NOT(Hold(MATCH.v)), Paid(MATCH.v), TEST(lambda v: 1 / v))
    assert firings(engine, Hold(0), Paid(0), Order(0), Order(2), Paid(2)) == [2]


@pytest.mark.parametrize("value", [{"tea": [1]}, {1, 2}, [[1], {"a": 2}]])
def test_any_container_works_in_a_literal_its_negation_and_its_alternatives(value):
    for constraint, picked in ((L(value), [1]), (~L(value), [2]), (L(0) | L(value), [2, 1])):
        engine = one_rule(x, Fact(MATCH.v, constraint))
        engine.declare(Fact(1, value), Fact(2, 0))
        assert len(engine.agenda.activations) == len(picked)
        assert firings(engine) == picked


def test_defaults_that_are_containers_can_be_joined_and_reached_into():
    class Basket(Fact):
        prices = x.Field(dict, default={"tea": [3]})

    engine = one_rule(x, Basket(prices=MATCH.p, prices__tea__0=MATCH.v), Fact(MATCH.p))
    assert firings(engine, Basket(), Fact({"tea": [3]})) == [3]


def test_a_rule_cancelled_by_an_action_does_not_fire_however_many_tie_with_it():
    def claiming(name):
        rule = x.Rule(Order(), NOT(Hold()))
        return rule(lambda self: (self.fired.append(name), self.declare(Hold())))

    assert firings(engine_of(x, **{name: claiming(name) for name in "zywvut"}), Order()) == ["z"]


def test_ties_go_by_definition_across_mixins_and_after_a_blocker_goes():
    first = type("First", (), {"z": naming(x, "first", Order(), NOT(Hold()))})
    second = type("Second", (), {"a": naming(x, "second", Order())})
    engine = started(type("Both", (first, second, x.KnowledgeEngine), {}))
    engine.declare(Hold(), Order())
    engine.retract(1)
    assert firings(engine) == ["first", "second"]


def test_a_blocker_frees_its_rule_though_its_predicate_has_since_changed_its_mind():
    banned = {"ann"}
    engine = one_rule(x, NOT(Customer(P(banned.__contains__))))
    customer = engine.declare(Customer("ann"))
    banned.clear()
    engine.retract(customer)
    assert firings(engine) == ["fired"]


def test_a_fact_that_an_action_declares_and_retracts_fires_nothing():
    flicker = x.Rule()(lambda self: self.retract(self.declare(Order(1))))
    assert firings(engine_of(x, flicker=flicker, note=noting(x, Order(MATCH.v)))) == []


def test_a_fact_declared_just_before_a_halt_can_be_modified():
    stop = x.Rule()(lambda self: (self.declare(Order(1)), self.halt()))
    engine = engine_of(x, stop=stop, note=noting(x, Order(MATCH.v)))
    engine.run()
    engine.modify(engine.facts[1], _0=2)
    assert firings(engine) == [2]


@pytest.mark.parametrize("changes", [{"n": MATCH.n}, {"a__b": 1}, {"n": bytearray()}, {"n": 0}])
def test_a_modify_that_fails_for_any_reason_leaves_the_fact_and_its_activation(changes):
    engine = one_rule(x, Order(n=MATCH.v & P(lambda n: 1 / n)))
    with pytest.raises((TypeError, KeyError, ZeroDivisionError)):
        engine.modify(engine.declare(Order(n=1)), **changes)
    assert (contents(engine), firings(engine)) == ([{"n": 1}], [1])


def test_a_fact_of_another_engine_never_stands_for_one_of_ours():
    engine, foreign = engine_of(x), engine_of(x).declare(Order(1))
    engine.declare(Order(2))
    with pytest.raises(IndexError):
        engine.modify(foreign, rush=True)
    assert contents(engine) == [{0: 2}]


def test_one_fact_object_can_serve_two_engines():
    shared = Order(1)
    engines = [engine_of(x, drop=x.Rule(AS.f << Order())(lambda e, f: e.retract(f))) for _ in "ab"]
    engines[0].declare(shared)
    engines[1].declare(Paid(1), shared)
    for engine in engines:
        engine.run()
    assert list(map(contents, engines)) == [[], [{0: 1}]]


def test_a_rule_fetched_from_one_engine_acts_on_that_engine():
    first = engine_of(x, note=naming(x, "noted"))
    second = started(type(first))
    mine, _ = first.note, second.note
    mine()
    assert (first.fired, second.fired) == (["noted"], [])


def test_engines_of_one_class_run_in_several_threads_at_once():
    class Counter(x.KnowledgeEngine):
        @x.DefFacts()
        def opening(self, start):
            yield Fact(n=start, left=300)

        @x.Rule(AS.fact << Fact(n=MATCH.n, left=MATCH.left & GT(0)))
        def count(self, fact, n, left):
            self.modify(fact, n=n + 1, left=left - 1)

    def count(start):
        firings(engine := started(Counter, start=start))
        ends[start] = contents(engine)[0]["n"]

    ends = {}
    threads = [threading.Thread(target=count, args=(start,)) for start in range(6)]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    assert ends == {start: start + 300 for start in range(6)}


# Bad input


def test_an_argument_that_no_pattern_binds_is_an_error_only_when_the_rule_fires():
    engine = engine_of(x, ship=x.Rule(Order())(lambda self, address: None), n=noting(x, Paid()))
    assert firings(engine, Paid(1)) == ["fired"]
    with pytest.raises(x.CredentError, match="ship takes 'address'") as caught:
        firings(engine, Order())
    assert isinstance(caught.value, TypeError)
    assert firings(engine, Paid(2)) == ["fired"]


@pytest.mark.parametrize(
    ("rule", "note"),
    [
        (x.Rule(Order(MATCH.v))(lambda self, v: 1 / v), "the action of the rule share, with v=0"),
        (noting(x, Order(MATCH.v), TEST(lambda v: 1 / v)), "a TEST of the rule share, with v=0"),
        (noting(x, Order(P(lambda v: 1 / v))), "a predicate of the rule share, with fact=Order(0)"),
    ],
    ids=["action", "TEST", "predicate"],
)
@pytest.mark.parametrize("looking", [False, True])
def test_an_exception_names_the_rule_and_its_bindings_and_the_engine_goes_on(rule, note, looking):
    engine = engine_of(x, share=rule, other=noting(x, Paid(MATCH.v), salience=-1))
    engine.declare(Paid(7))
    with pytest.raises(ZeroDivisionError) as caught:
        engine.declare(Order(0))
        assert not looking or engine.agenda.activations
        engine.run()
    assert caught.value.__notes__ == [f"in {note}"]
    assert firings(engine) == [7]


def test_when_one_of_several_facts_is_refused_none_is_declared():
    engine = engine_of(x)
    with pytest.raises(x.CredentError, match="not a Fact"):
        engine.declare(Order(1), {"id": 2})
    assert contents(engine) == []


@pytest.mark.parametrize("condition", [42, Order, MATCH.v, TEST(True), FORALL(), NOT([Order()])])
def test_what_is_no_condition_is_refused_with_the_rules_name(condition):
    with pytest.raises(x.CredentError, match=r"ship: .* is not a pattern"):
        engine_of(x, ship=noting(x, condition))


def test_a_decorator_without_parentheses_or_with_a_word_for_salience_is_refused():
    with pytest.raises(x.CredentError, match="needs parentheses"):
        engine_of(x, ship=x.Rule(lambda self: None))
    with pytest.raises(x.CredentError, match="ship: salience= takes a number"):
        engine_of(x, ship=noting(x, salience="high"))


def test_the_matcher_cannot_be_replaced():
    with pytest.raises(TypeError, match="__matcher__"):
        engine_of(x, __matcher__=object)


@pytest.mark.parametrize(
    ("pattern", "fact"),
    [
        (Fact(id=MATCH.id, sizes=x.EQ([1, 2])), Fact(id=7, sizes=[1, 2])),
        (Fact(id=MATCH.id, sizes=x.EQ({"a": [1]})), Fact(id=7, sizes={"a": [1]})),
        (Fact(id=MATCH.id, sizes=~x.NE([1, 2])), Fact(id=7, sizes=[1, 2])),
        (Fact(id=MATCH.id, sizes=x.GT([1, 1])), Fact(id=7, sizes=[1, 2])),
        (Fact(id=MATCH.id, sizes=x.CONTAINS([1])), Fact(id=7, sizes=[[1], [2]])),
        (Fact(**{"404": MATCH.id}), Fact(**{"404": 7})),
    ],
)
def test_a_pattern_matches_the_fact_that_it_spells(pattern, fact):
    found, engine = [], x.KnowledgeEngine()
    engine.add_rules(note=x.Rule(pattern)(lambda self, id: found.append(id)))
    engine.reset()
    engine.declare(fact)
    engine.run()
    assert found == [7]


class Alibi(x.Belief): ...


@pytest.mark.parametrize(
    "around",
    [lambda each: each, x.EXISTS, x.NOT, lambda each: x.FORALL(Fact(), each)],
)
def test_a_variable_that_only_unknown_holds_is_refused_in_an_action_rule(around):
    rule = x.Rule(Fact(who=MATCH.who), around(x.UNKNOWN(Alibi(day=MATCH.day))))
    with pytest.raises(x.CredentError, match=r"the variable \?day is unbound"):
        x.KnowledgeEngine().add_rules(charge=rule(lambda self, who: None))


@pytest.mark.parametrize("kind", [Fact, Alibi])
def test_an_engine_keeps_nothing_of_the_field_names_of_facts_that_are_gone(kind):
    class Watch(x.KnowledgeEngine):
        heard = x.Infer(kind(alarm=MATCH.level), then="it rang")

        @x.Rule(kind(alarm=MATCH.level))
        def ring(self, level): ...

    def blocks_after(numbers):
        for n in numbers:
            fact = engine.declare(kind(alarm=1, **{f"sensor{n}": 1}))
            engine.run()
            engine.retract(fact)
            engine.run()
        gc.collect()
        return sys.getallocatedblocks()

    engine = Watch()
    engine.reset()
    # A whole number of rounds of pruning, so that both counts see as many layouts.
    assert -blocks_after(range(5 * 257)) + blocks_after(range(5 * 257, 10 * 257)) < 500
