"""The short cuts in cutting and rounding give what Python's printing and `decimal` give."""

import random
from decimal import ROUND_HALF_UP, Decimal
from math import inf, nextafter

from credent.values.arithmetic import cut, excess, rounded


def awkward_numbers():
    """Short decimals of every size, and their neighbours a few floats away."""
    rng = random.Random(1)
    for _ in range(20_000):
        digits = rng.choice([rng.randrange(10 ** rng.randint(1, 15)), 10**15 - 1, 1, 5, 2675])
        number = rng.choice([1, -1]) * float(f"{digits}e{rng.randint(-16, 2)}")
        towards = rng.choice([inf, -inf])
        for _ in range(rng.randrange(7)):
            number = nextafter(number, towards)
        yield number


def test_a_number_is_cut_as_it_would_be_printed():
    assert [n for n in awkward_numbers() if cut(n) != float(f"{n:.15g}")] == []


def test_two_numbers_compare_as_they_would_be_printed():
    for number in awkward_numbers():
        for other in (number * (1 + 2e-15), number * (1 + 2e-16), number * 2):
            gap = float(f"{number:.15g}") - float(f"{other:.15g}")
            assert (excess(number, other) > 0, excess(number, other) < 0) == (gap > 0, gap < 0)


def test_halves_round_away_from_zero():
    for number in awkward_numbers():
        exact = Decimal(f"{number:.15g}").quantize(Decimal("0.01"), ROUND_HALF_UP)
        assert rounded(number, 2) == float(exact)
