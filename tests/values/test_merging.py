from fractions import Fraction

import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from credent import CredentError
from credent.values.merging import CONTRADICTED, Tally, merge, merge_apart
from credent.values.terms import read_certainty, read_threshold, term_for

CONTRIBUTIONS = st.lists(st.integers(-1000, 1000).map(lambda n: n / 1000), max_size=40)


def exact(contributions):
    return float(reference.combine([Fraction(each) for each in contributions]))


@settings(derandomize=True)
@given(CONTRIBUTIONS)
def test_a_merge_is_the_exact_one(contributions):
    assert merge(contributions) == approx(exact(contributions), abs=1e-9)


@settings(derandomize=True)
@given(CONTRIBUTIONS, CONTRIBUTIONS)
def test_what_is_withdrawn_from_a_tally_leaves_no_residue(kept, withdrawn):
    tally = Tally(withdrawn + kept)
    for contribution in withdrawn:
        tally.remove(contribution)
    assert tally.certainty() == Tally(kept).certainty() == approx(exact(kept), abs=1e-9)
    assert len(tally) == len(kept)


def test_thousands_of_opposed_contributions_do_not_stick_at_one():
    assert merge([0.5] * 2000 + [-0.5] * 2001) == approx(-0.5)


@pytest.mark.parametrize("sign", [1, -1])
def test_only_a_certain_contribution_makes_a_certain_merge(sign):
    assert 0.999 < sign * merge([sign * 0.9] * 17) < 1
    assert merge([sign * 0.9] * 17 + [-sign * 1.0]) == -sign


@pytest.mark.parametrize("alone", [0.1, -0.1, 0.999999, 1e-12])
def test_one_contribution_is_its_own_merge(alone):
    assert merge([alone]) == alone


def test_only_plus_and_minus_one_contradict():
    assert merge([1.0, 0.3, -1.0]) is merge_apart([1.0, -1.0]) is CONTRADICTED
    assert Tally([1.0, -1.0]).certainty() is CONTRADICTED
    assert merge([0.5, -0.5]) is not CONTRADICTED


def test_measures_that_are_merged_apart_are_subtracted():
    assert merge_apart([0.64, -0.16, 0.45, -0.05]) == approx(0.6)


@pytest.mark.parametrize(
    ("cf", "term"),
    [
        (1, "definitely"),
        (0.999, "almost certainly"),
        (0.7999999999999, "almost certainly"),
        (0.79, "probably"),
        (0.6, "probably"),
        (0.56, "maybe"),
        (0.21, "maybe"),
        (0.2, "unknown"),
        (-0.2, "unknown"),
        (-0.6, "probably not"),
        (-1, "definitely not"),
    ],
)
def test_a_certainty_prints_as_its_term(cf, term):
    assert term_for(cf) == term


@pytest.mark.parametrize(
    ("given", "cf"),
    [("80%", 0.8), ("−0,5", -0.5), (" Probably  NOT ", -0.6), ("no", -1), (False, -1), (True, 1)],
)
def test_a_certainty_is_read_as_people_give_it(given, cf):
    assert read_certainty(given) == cf


@pytest.mark.parametrize(
    "given", [85, -1.01, float("nan"), float("inf"), "nan", "probbly", None, [1], 10**400]
)
def test_anything_else_is_no_certainty(given):
    with pytest.raises(CredentError):
        read_certainty(given)


@pytest.mark.parametrize("given", [1, -0.1, float("nan"), "high", None])
def test_a_threshold_lies_from_zero_to_below_one(given):
    with pytest.raises(CredentError, match="threshold"):
        read_threshold(given)
