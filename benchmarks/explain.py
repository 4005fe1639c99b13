"""Explaining one suspect among few and among many, a deep chain of rules, and asking."""

import random
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import credent

CAR_THEFT = credent.load(Path(__file__).parents[1] / "rulesets" / "car_theft.rules")
TRAITS = (
    "is a suspect",
    "needs transport",
    "left prints on the car",
    "left prints on the key",
    "dislikes Tim",
    "has an alibi",
)
EXPLAINED = 100
DEPTH = 2000


def seconds(job: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - started


def printed_proof(result: credent.Result, goal: str) -> str:
    return str(credent.explain(result, goal))


def suspects(count: int) -> None:
    """The first hundred suspects have the same facts in a crowd of any size."""
    rng = random.Random(0)
    facts = {f"p{n} {trait}": rng.uniform(-0.5, 1) for n in range(count) for trait in TRAITS}
    result = credent.consult(CAR_THEFT, facts | {"the keys were left in the car": 1.0})
    times = [seconds(printed_proof, result, f"p{n} is guilty") for n in range(EXPLAINED)]
    print(
        f"explain one suspect among {count:>7,}: median {statistics.median(times) * 1e3:.2f} ms,"
        f" the first {times[0] * 1e3:.2f} ms"
    )


def chain() -> None:
    rules = credent.parse("".join(f"IF s{n} holds THEN s{n + 1} holds\n" for n in range(DEPTH)))
    result = credent.consult(rules, {"s0 holds": 0.5})
    print(
        f"explain a chain {DEPTH:,} deep: {seconds(printed_proof, result, f's{DEPTH} holds'):.2f} s"
    )


def interview(diseases: int) -> None:
    rng = random.Random(0)
    rules = credent.parse(
        "".join(
            f"IF sign{rng.randrange(2 * diseases)} shows THEN disease{n // 10} fits {{cf 0.5}}\n"
            for n in range(10 * diseases)
        )
    )
    asking, times = credent.Interview(rules), []
    while asking.question:
        times.append(seconds(asking.answer, 0.5))
    mean = statistics.mean(times) * 1e3
    print(f"ask {len(times):>5,} questions of {10 * diseases:,} rules: {mean:.2f} ms a question")


if __name__ == "__main__":
    quick = "--quick" in sys.argv
    printed_proof(credent.consult(CAR_THEFT), "nobody is guilty")
    suspects(100)
    suspects(5000 if quick else 100_000)
    chain()
    interview(10 if quick else 50)
    interview(100 if quick else 500)
