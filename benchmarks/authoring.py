"""How long check, test and graph take on many rules, and on ten times as many."""

import random
import sys
import time
from collections.abc import Callable

import credent


def layered(count: int, rng: random.Random) -> str:
    """Numbered statements, three rules to each, which read signs and recent conclusions."""

    def condition(state: int) -> str:
        if state > 10 and rng.random() < 0.3:
            return f"state{rng.randrange(max(0, state - 40), state)} holds"
        return f"sign{rng.randrange(count // 3)} holds"

    return "".join(
        f"IF {condition(n // 3)} AND ({condition(n // 3)} OR NOT sign{n % 50} is seen)"
        f" THEN state{n // 3} holds {{cf {rng.uniform(0.3, 0.9):.2f}}}\n"
        for n in range(count)
    )


def one_conclusion(count: int, rng: random.Random) -> str:
    """Every rule is a rival of every other, which a comparison in pairs would not survive."""
    signs = [f"sign{n} is seen" for n in range(40)]
    return "".join(
        f"IF {' AND '.join(rng.sample(signs, 5))} THEN the claim holds {{cf 0.5}}\n"
        for _ in range(count)
    )


def decision_table(count: int, rng: random.Random) -> str:
    """Certain rules for and against one conclusion, of which no two can meet."""

    def row(n: int) -> str:
        bits = range(count.bit_length())
        return " AND ".join(f"{'NOT ' * (n >> bit & 1)}sign{bit} is seen" for bit in bits)

    return "".join(
        f"IF {row(n)} THEN the claim holds {{cf {rng.choice((1, -1))}}}\n" for n in range(count)
    )


def cases(count: int, rng: random.Random) -> str:
    return "".join(
        f"CASE {n}\nit rains {{cf {(cf := rng.randrange(1, 100) / 100)}}}\n"
        f"EXPECT it is wet {{cf {cf / 2:.3f}}}\n"
        for n in range(count)
    )


def report(label: str, job: Callable[..., object], *arguments: object) -> None:
    started = time.perf_counter()
    job(*arguments)
    print(f"{label}: {time.perf_counter() - started:.3f} s")


def draw(rules: credent.Ruleset) -> None:
    credent.graph(rules).svg()


def run(rules: credent.Ruleset, text: str) -> None:
    assert credent.run_cases(rules, credent.parse_cases(text, rules)).passed


def main(size: int) -> None:
    rain = credent.parse("IF it rains THEN it is wet {cf 0.5}")
    # Once untimed, so that no figure includes an import.
    credent.check(rain)
    draw(rain)
    run(rain, cases(1, random.Random(0)))
    for count in (size, 10 * size):
        for write in (layered, one_conclusion, decision_table):
            rules = credent.parse(write(count, random.Random(0)))
            report(f"check {count:>6,} rules, {write.__name__}", credent.check, rules)
        report(f"test  {count:>6,} cases", run, rain, cases(count, random.Random(0)))
        drawn = 3 * count // 10
        rules = credent.parse(layered(drawn, random.Random(0)))
        report(f"graph {drawn:>6,} rules as SVG", draw, rules)


if __name__ == "__main__":
    main(100 if "--quick" in sys.argv else 1000)
