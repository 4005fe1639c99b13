"""Plain facts by the hundred: the code of a layout, the backlog, and what a NOT releases."""

from datetime import date
from types import SimpleNamespace

import pytest
from calls import counting

import credent
from credent import AS, MATCH, NOT, Fact, KnowledgeEngine, Rule
from credent.errors import InvalidFact
from credent.experta_compat.stock import experta
from credent.runtime.agenda.matcher import Matcher
from credent.runtime.agenda.working_memory import FREQUENT, WorkingMemory

MANY = 2 * FREQUENT


def warmed(x, **options):
    """An engine that has declared, modified and retracted many orders, and one order in it."""

    class Order(x.Fact):
        size = x.Field(int)

    class Shop(x.KnowledgeEngine):
        @x.Rule(Order("open", size=x.MATCH.size & x.P(lambda size: 1 / size), note=x.MATCH.note))
        def seen(self, size, note):
            self.fired.append((size, note))

    shop = Shop(**options)
    shop.reset()
    for number in range(1, MANY):
        shop.retract(shop.modify(shop.declare(Order("open", size=number, note="")), note="old"))
    shop.fired = []
    shop.declare(Order("open", size=1, note="other"))
    return shop, shop.declare(Order("open", size=2, note="mine"))


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"size": 3},
        {"_0": "shut"},
        {"_1": "more"},
        {"colour": "red"},
        {"note": ["a", {"b": 1}]},
        {"note": date(2026, 1, 1)},
        {"size": 1, "note": "other"},
    ],
    ids=str,
)
def test_a_frequent_modification_does_what_it_does_in_experta(changes):
    def outcome(x):
        shop, order = warmed(x)
        new = shop.modify(order, **changes)
        again = new and shop.declare(new.copy())
        shop.run()
        return new and dict(new), again, shop.fired, {i: dict(f) for i, f in shop.facts.items()}

    assert outcome(credent) == outcome(experta)


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"size": "2"}, InvalidFact),
        ({"note": MATCH.any}, InvalidFact),
        ({"size": 0}, ArithmeticError),
    ],
)
def test_a_frequent_change_that_fails_changes_nothing(changes, error):
    shop, order = warmed(credent)
    before = dict(shop.facts)
    with pytest.raises(error):
        shop.modify(order, **changes)
    with pytest.raises(error):
        shop.declare(type(order)("open", **{"size": 5, "note": ""} | changes))
    shop.run()
    assert (dict(shop.facts), shop.fired) == (before, [(2, "mine"), (1, "other")])


def test_a_listener_hears_of_each_change_and_may_refuse_it():
    heard = []
    listener = SimpleNamespace(record=heard.extend)
    with counting() as calls:
        shop, order = warmed(credent, listener=listener)
    assert calls.of(WorkingMemory.modify) == calls.of(WorkingMemory.retract) == FREQUENT
    kinds = [type(event).__name__ for event in heard]
    assert kinds == ["FactAsserted", "FactAsserted", "FactRetracted"] * (MANY - 1) + kinds[:2]
    assert heard[-4].replaces["size"] == MANY - 1
    listener.record, before = lambda events: 1 / 0, dict(shop.facts)
    for change in (shop.retract, shop.modify, lambda order: shop.duplicate(order, size=9)):
        with pytest.raises(ZeroDivisionError):
            change(order)
    assert dict(shop.facts) == before


def test_among_many_patterns_a_fact_finds_its_own_by_their_literals():
    def rule(number):
        def step(self, fact):
            self.steps += 1
            if self.steps < MANY:
                self.modify(fact, state=(number + 1) % 30)

        return Rule(AS.fact << Fact(state=number))(step)

    rules = {f"r{number}": rule(number) for number in range(30)}
    engine = type("Ring", (KnowledgeEngine,), rules | {"steps": 0})()
    engine.reset()
    engine.declare(Fact(state=0))
    with counting() as calls:
        engine.run()
    assert engine.facts[MANY]["state"] == (MANY - 1) % 30
    assert calls.generated("row") == MANY - 1
    assert calls.of(WorkingMemory.modify) == FREQUENT


class Queue(KnowledgeEngine):
    @Rule(AS.job << Fact(job=MATCH.n, after=MATCH.other), NOT(Fact(job=MATCH.other)))
    def work(self, job, n):
        self.done.append(n)
        self.retract(job)


def test_facts_that_come_together_are_joined_only_when_their_turn_comes():
    queue = Queue()
    queue.reset()
    queue.done = []
    with counting() as calls:
        for number in range(1000):
            queue.declare(Fact(job=number, after=number + 1))
        queue.run(3)
    assert queue.done == [999, 998, 997]
    assert calls.generated("start") < 100
    assert calls.of(WorkingMemory.declare) == FREQUENT
    with counting() as calls:
        queue.run()
    assert queue.done == [*range(999, -1, -1)]
    assert calls.generated("release") == 997
    assert calls.of(Matcher.wake) == 0
