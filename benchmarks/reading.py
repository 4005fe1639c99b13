"""How long the text reader takes on many rules and many facts, and on ten times as many."""

import random
import sys
import time

from credent.language.reader import parse_text


def rules(count: int, rng: random.Random) -> str:
    def sign() -> str:
        return f"sign{rng.randrange(count // 5)} holds"

    return "".join(
        f"R{n}: IF {sign()} AND ({sign()} OR NOT {sign()})"
        f" THEN state{n // 3} holds {{cf {rng.random():.2f}}}\n"
        for n in range(count)
    )


def facts(count: int, rng: random.Random) -> str:
    return "".join(f"p{n} has an alibi {{cf {rng.random():.6f}}}\n" for n in range(count))


def main(scale: int) -> None:
    parse_text("IF the grammar is built THEN it is not timed")
    for write, size in ((rules, 100), (rules, 1000), (facts, 1000), (facts, 10_000)):
        text = write(size * scale, random.Random(0))
        started = time.perf_counter()
        parse_text(text)
        print(f"read {size * scale:>9,} {write.__name__}: {time.perf_counter() - started:.3f} s")


if __name__ == "__main__":
    main(1 if "--quick" in sys.argv else 100)
