"""Probability rulesets score to their posteriors."""

import random

import pytest
from pytest import approx
from random_tables import KINDS, columns_of

import credent
from credent import CredentError

JOKO = credent.parse("""
    Joko is angry {prior 0.2}
    IF Joko is angry THEN Joko leaves the house {probability 0.75}
    IF Joko is not angry THEN Joko leaves the house {probability 0.2}
""")


def scored(rules, columns, frame=KINDS["pyarrow"], **options):
    return columns_of(credent.score(rules, frame(columns), **options))


@pytest.mark.parametrize("frame", KINDS.values(), ids=KINDS)
@pytest.mark.parametrize("cells", [[True, False, None], [1, 0, None], ["yes", "No", ""]])
def test_evidence_is_present_absent_or_unknown(frame, cells):
    scores = scored(JOKO, {"id": [1, 2, 3], "Joko leaves the house": cells}, frame)
    assert scores["id"] == [1, 2, 3]
    assert scores["Joko is angry"] == approx([0.15 / 0.31, 0.05 / 0.69, 0.2])


def test_each_row_is_what_posterior_gives():
    rng = random.Random(0)
    text = "".join(f"h{h} {{prior 0.25}}\n" for h in range(4)) + "".join(
        f"IF h{h} THEN e{e} {{probability {rng.choice([0, 0.1, 0.7, 1]) if h else 0.5}}}\n"
        for h in range(4)
        for e in range(6)
    )
    rules = credent.parse(text)
    cases = {f"e{e}": rng.choices([True, False, None], k=50) for e in range(6)}
    scores, ranked = scored(rules, cases), scored(rules, cases, top=1)
    for row, cells in enumerate(zip(*cases.values())):
        expected = credent.posterior(rules, dict(zip(cases, cells)))
        assert {h: scores[h][row] for h in scores} == approx(dict(expected), abs=1e-9)
        assert ranked["top 1"][row] == next(iter(expected))


def test_the_values_of_an_attribute_may_have_one_column_or_one_each():
    rules = credent.parse("""
        ATTRIBUTE sky
        rain {prior 0.5}
        IF rain THEN sky is grey {probability 0.8}
        IF rain THEN sky is blue {probability 0.2}
        IF NOT rain THEN sky is grey {probability 0.4}
        IF NOT rain THEN sky is blue {probability 0.6}
    """)
    expected = approx([0.8 / 1.2, 0.2 / 0.8])
    assert scored(rules, {"sky": ["grey", "blue"]})["rain"] == expected
    assert scored(rules, {"sky is grey": [1, 0], "sky is blue": [0, 1]})["rain"] == expected


def test_a_row_that_rules_out_every_hypothesis_is_named():
    rules = "h {prior 0.5}\nIF h THEN e {probability 1}\nIF NOT h THEN e {probability 1}"
    with pytest.raises(CredentError, match=r"row 1: .*impossible under every hypothesis"):
        scored(credent.parse(rules), {"e": [True, False]})


def test_a_slip_in_a_heading_and_a_bad_cell_are_refused():
    with pytest.raises(CredentError, match='did you mean "Joko leaves the house"'):
        scored(JOKO, {"Joko leaves house": [1]})
    with pytest.raises(CredentError, match=r"row 1: .*present or absent"):
        scored(JOKO, {"Joko leaves the house": [1, 0.5]})
