"""What one change costs under an aggregate or an EXISTS, in a small group and in a large one.

    python benchmarks/totals.py

A change withdraws the oldest member or adds a new one, as a sliding window does, and then runs.
"""

import random
import time

import credent
from credent import EXISTS, MATCH, Belief, Fact, Infer, KnowledgeEngine, Rule

SIZES = 100, 100_000
CHANGES = 20_000


class User(Fact): ...


class Payment(Belief): ...


class Entry(Fact): ...


def in_text(function, outcome):
    rule = f"IF ?u is active AND ?n = {function}(?a for [?u paid ?a]) THEN {outcome}"
    engine = KnowledgeEngine(credent.parse(rule), functions={"note": lambda n: None})
    engine.reset()
    engine.tell("Ann is active")

    def add(amount):
        engine.tell("Ann paid ?a", 0.5, a=amount)
        return amount

    return engine, add, lambda amount: engine.forget("Ann paid ?a", a=amount)


def in_python(element, kind, is_action):
    conditions = User(name=MATCH.u), element(kind(user=MATCH.u, amount=MATCH.a))
    rule = Rule(*conditions)(lambda self: None) if is_action else Infer(*conditions, then="?u pays")
    engine = type("Watch", (KnowledgeEngine,), {"rule": rule})()
    engine.reset()
    engine.declare(User(name="Ann"))
    graded = {"cf": 0.5} if kind is Payment else {}
    return engine, lambda a: engine.declare(kind(user="Ann", amount=a, **graded)), engine.retract


def summed(pattern):
    return credent.SUM(pattern, of="a", into="n")


SHAPES = {
    **{f: (in_text, f, "?u has ?n") for f in ("count", "sum", "mean", "min", "max")},
    "count, in an action rule": (in_text, "count", "CALL note(?n)"),
    "SUM of plain facts, in a @Rule": (in_python, summed, Entry, True),
    "EXISTS of beliefs, in an Infer": (in_python, EXISTS, Payment, False),
    "EXISTS of plain facts, in an Infer": (in_python, EXISTS, Entry, False),
    "EXISTS of beliefs, in a @Rule": (in_python, EXISTS, Payment, True),
    "EXISTS of plain facts, in a @Rule": (in_python, EXISTS, Entry, True),
}


def microseconds(size, build, *arguments):
    engine, add, withdraw = build(*arguments)
    amounts = [n / 100 for n in random.Random(1).sample(range(10**7), size + CHANGES // 2)]
    members = [add(amount) for amount in amounts[:size]]
    engine.run()
    start = time.perf_counter()
    for oldest, amount in enumerate(amounts[size:]):
        members.append(add(amount))
        engine.run()
        withdraw(members[oldest])
        engine.run()
    return (time.perf_counter() - start) / CHANGES * 1e6


if __name__ == "__main__":
    print(f"{'µs for a change, in a group of':36}" + "".join(f"{size:>10,}" for size in SIZES))
    for name, shape in SHAPES.items():
        small, large = (microseconds(size, *shape) for size in SIZES)
        print(f"{name:36}{small:10.1f}{large:10.1f}{large / small:8.2f}x", flush=True)
