"""Bayes' rule, against the textbook's figures and exact fractions."""

import pickle
import random
from fractions import Fraction
from itertools import permutations
from math import prod

import pytest
from pytest import approx
from trails import RULESETS, audit, records_in, rewrite

import credent
from credent import CredentError, posterior

LEAVES, MUD, BITS = "Joko leaves the house", "mud keeps flowing", "drill bits were left behind"

SIZES = """
a {prior 0.5}
b {prior 0.5}
ATTRIBUTE size
IF a THEN [size is <=10] {probability 0.6}; size is 10..20 {probability 0.3}
IF b THEN [size is <=10] {probability 0.1}; size is 10..20 {probability 0.2}
IF a THEN [size is >20] {probability 0.1}
IF b THEN [size is >20] {probability 0.7}
"""


def shipped(name):
    return credent.load(RULESETS / f"{name}.rules")


def figures(*numbers):
    return approx(list(numbers), abs=5e-7)


@pytest.mark.parametrize(
    ("name", "observations", "hypothesis", "expected"),
    [
        ("joko", {LEAVES: True}, "Joko is angry", 0.483871),
        ("joko", {LEAVES: False}, "Joko is angry", 0.072464),
        ("crocodile", {"there are many ducks": True}, "a crocodile is seen", 0.368421),
        ("starter", {"there are odd noises": True}, "the starter is bad", 0.229730),
    ],
)
def test_a_single_hypothesis_gets_the_textbooks_figure(name, observations, hypothesis, expected):
    assert posterior(shipped(name), observations)[hypothesis] == approx(expected, abs=5e-7)


def test_lapindos_priors_are_scaled_and_the_result_says_so():
    result = posterior(shipped("lapindo"), {MUD: True, BITS: True})
    first, second = ([*step.posteriors.values()] for step in result.steps)
    assert first == figures(0.542373, 0.406780, 0.050847)
    assert second == figures(0.666667, 0.333333, 0)
    assert result.notes == ["The priors add up to 1.1, so they were scaled to add up to 1."]


def test_the_lead_among_three_hypotheses_changes_twice():
    result = posterior(shipped("three_hypotheses"), {"E3": True, "E1": True, "E2": True})
    assert [[*step.posteriors.values()] for step in result.steps] == [
        figures(0.338028, 0.345070, 0.316901),
        figures(0.189225, 0.515112, 0.295664),
        figures(0.451411, 0, 0.548589),
    ]
    assert (list(result), result.notes) == (["H3", "H1", "H2"], [])


def test_the_experts_claim_about_the_starter_is_checked_and_never_used():
    result = posterior(shipped("starter"))
    [claim] = result.claims
    assert (claim.rule, claim.claimed, claim.agrees) == ("R3", 0.7, False)
    assert claim.posterior == approx(0.229730, abs=5e-7)
    assert result["the starter is bad"] == approx(0.05)


def test_a_claim_on_several_pieces_of_evidence_can_agree():
    text = shipped("three_hypotheses").text + "IF E3 AND E1 THEN H2 {probability 0.52}"
    [claim] = posterior(credent.parse(text)).claims
    assert (claim.evidence, round(claim.posterior, 6), claim.agrees) == (
        ("E3", "E1"),
        0.515112,
        True,
    )


def test_a_single_hypothesis_implies_its_complement():
    result = posterior(shipped("joko"), {"joko LEAVES the house.": True})
    assert list(result) == ["Joko is not angry", "Joko is angry"]
    assert result["NOT joko is angry"] == approx(1 - 0.483871, abs=5e-7)
    assert "Joko is hungry" not in result


def test_is_not_denies_a_prior_a_likelihood_and_an_observation():
    rules = credent.parse(
        """
        Joko is not angry {prior 80%}
        IF Joko is angry THEN the house is not empty {probability 1/4}
        IF NOT Joko is angry THEN the house is empty {with probability 0,2}
    """.replace("    ", "")
    )
    assert posterior(rules, {"the house is not empty": False})["Joko is angry"] == approx(15 / 31)


def test_not_stands_for_each_of_the_other_hypotheses():
    rules = credent.parse(
        "a {prior 0.5}\nb {prior 0.3}\nc {prior 0.2}\n"
        "IF a THEN e {probability 0.2}\nIF NOT a THEN e {probability 0.6}"
    )
    result = posterior(rules, {"e": True})
    assert [result["a"], result["b"], result["NOT a"]] == approx([0.25, 0.45, 0.75])


def test_the_order_of_observations_changes_not_even_the_last_digit():
    rules, seen = shipped("three_hypotheses"), [("E1", True), ("E2", False), ("E3", True)]
    assert len({tuple(posterior(rules, order).items()) for order in permutations(seen)}) == 1


def test_five_thousand_observations_do_not_underflow():
    rng = random.Random(1)
    chances = [rng.randint(1, 30) for _ in range(5000)]
    columns = {"a": chances, "b": [*rng.sample(chances[1:], 4999), 50]}
    text = "a {prior 0.3}\nb {prior 0.7}\n" + "".join(
        f"IF {h} THEN e{n} {{probability {p}%}}\n"
        for h in columns
        for n, p in enumerate(columns[h])
    )
    a, b = 3 * prod(columns["a"]), 7 * prod(columns["b"])
    rules, seen = credent.parse(text), [(f"e{n}", True) for n in range(5000)]
    result = posterior(rules, seen)
    assert result["a"] == approx(float(Fraction(a, a + b)), abs=1e-11)
    assert posterior(rules, rng.sample(seen, 5000)) == result


def test_evidence_counts_once_however_it_is_spelled():
    result = posterior(shipped("joko"), {LEAVES: True, LEAVES.upper(): "yes"})
    assert result["Joko is angry"] == approx(0.483871, abs=5e-7)


def test_the_most_telling_evidence_is_the_one_that_removes_the_most_doubt():
    rules = credent.parse(
        "a {prior 0.5}\n"
        "IF a THEN hint {probability 0.6}; proof {probability 1}; noise {probability 0.3}\n"
        "IF NOT a THEN hint {probability 0.4}; proof {probability 0}; noise {probability 0.3}"
    )
    assert posterior(rules).most_telling == ("proof", approx(1.0))
    assert posterior(rules, {"proof": True}).most_telling is None


@pytest.mark.parametrize(
    ("number", "bin"), [("-3", "<=10"), ("10", "<=10"), ("10,5", "10..20"), ("20.1", ">20")]
)
def test_a_raw_number_finds_its_bin(number, bin):
    [step] = posterior(credent.parse(SIZES), {f"size is {number}": True}).steps
    assert step.statement == f"size is {bin}"


def test_the_values_of_an_attribute_are_not_counted_as_independent():
    rules, small, large = credent.parse(SIZES), ("size is <=10", False), ("size is >20", False)
    for seen in ([small, large], *permutations([small, large, ("size is 15", True)])):
        result = posterior(rules, seen)
        assert (result["a"], result.most_telling) == (approx(0.6), None)


def test_an_edit_that_takes_an_attribute_past_one_is_noted():
    [note] = posterior(credent.parse(SIZES.replace("0.7", "0.8"))).notes
    assert note == 'If "b", the values of size add up to 1.1.'


@pytest.mark.parametrize(
    ("observations", "message"),
    [
        ({"size is 5": True, "size is 25": True}, "are both observed"),
        ([("size is >20", False), ("size is 25", True)], "both as present and as absent"),
        ([("size is 25", True), ("size is >20", False)], "both as present and as absent"),
        (dict.fromkeys(["size is <=10", "size is 10..20", "size is >20"], False), "impossible"),
        ({"size is 15": False}, "no rule gives a likelihood"),
        ({"size is 1,500": True}, "no rule gives a likelihood"),
        ({"sise is >20": True}, 'did you mean "size is >20"'),
        ({"a": True}, "is a hypothesis"),
        ({"size is 5": 0.7}, "0.7 is neither"),
        ({3: True}, "a sentence is text"),
        (["size is 5"], "observations are a mapping"),
    ],
)
def test_a_bad_observation_is_refused(observations, message):
    with pytest.raises(CredentError, match=message):
        posterior(credent.parse(SIZES), observations)


def test_impossible_evidence_is_refused_at_its_rule_and_the_trail_says_so(tmp_path):
    text = "a {prior 0.5}\nIF a THEN e {probability 0}\nIF NOT a THEN e {probability 0}"
    with pytest.raises(CredentError, match='x:2: "e" is impossible under every hypothesis\n'):
        posterior(credent.parse(text, "x"), {"e": True}, audit=tmp_path / "log")
    assert len(records_in(tmp_path / "log", "session.failed")) == 1


def test_a_pickled_ruleset_gives_the_same_answer():
    rules = pickle.loads(pickle.dumps(shipped("joko")))
    assert posterior(rules, {LEAVES: True})["Joko is angry"] == approx(15 / 31)


def test_the_trail_verifies_and_replays_unless_a_posterior_is_forged(tmp_path):
    log = tmp_path / "trail.jsonl"
    posterior(shipped("lapindo"), {MUD: True, BITS: False}, audit=log)
    posterior(credent.parse(SIZES), {"size is 12": True}, audit=log)
    assert [each["present"] for each in records_in(log, "evidence.observed")] == [True, False, True]
    assert (audit("verify", log).exit_code, audit("replay", log).exit_code) == (0, 0)
    records = records_in(log)
    records[1]["posteriors"][0]["p"] = 0.9
    rewrite(log, records)
    assert audit("replay", log).exit_code == 1
