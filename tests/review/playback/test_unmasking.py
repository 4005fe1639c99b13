"""New rules on a masked trail. The same case in a trail without a mask says what is right."""

import random

import pandas
import pytest
from pytest import approx
from random_sessions import PEOPLE, random_rules
from trails import JOHN, JOHNS_GUILT, THEFT, audit, consult

import credent
from credent import Belief, Trail, parse
from credent.review import replay

WATCHING = "R1: IF postcode is ?zip AND ?zip is watched THEN refer\n"
LOANS = """
low: IF the income is ?income AND ?income < 30000 THEN the loan is refused {cf 0.9}
new: IF the address is new THEN the loan is refused {cf 0.2}
post: IF the address is new THEN a letter is due {cf 0.5}
"""


def masked(log, facts, rules, mask, **options):
    with Trail(log, key="k", mask=mask) as trail:
        consult(trail, facts, rules, **options)


def changes(found):
    return [(each.statement, each.old, approx(each.new)) for each in found.changes]


@pytest.mark.parametrize(
    "more",
    [
        "SW1A is watched",
        "IF postcode is SW1A THEN refer",
        "IF postcode is ?zip AND ?zip = SW1A THEN refer",
        "IF the claim is large THEN refer",
    ],
)
def test_with_the_key_new_rules_meet_the_masked_values_that_they_name(log, tmp_path, more):
    masked(log, {"postcode is SW1A": 1, "the claim is large": 1}, WATCHING, "zip", strict=False)
    found = replay(log, key="k", rules=parse(WATCHING + more))
    assert (changes(found), found.undecided) == ([("refer", 0, 1)], 0)
    (tmp_path / "new.rules").write_text(WATCHING + more)
    done = audit("replay", log, "--rules", tmp_path / "new.rules")
    assert (done.exit_code, "there is no key" in done.output) == (1, True)
    assert "would change 0" not in done.output


def test_unchanged_rules_change_nothing_though_a_word_of_theirs_was_masked(log):
    rules = parse("IF claimant is ?name THEN seen\nIF small THEN decision is pay")
    with Trail(log, key="k", mask="name") as trail:
        credent.consult(rules, {Belief("claimant", "is", "pay"): 1}, audit=trail)
        credent.consult(rules, {"claimant is Bob": 1, "small": 1}, audit=trail)
    assert replay(log, key="k", rules=rules).ok
    assert replay(log, rules=rules).changes == ()


def test_rules_that_name_nobody_need_no_key(log):
    masked(log, JOHN, THEFT, "who")
    assert replay(log, rules=parse(THEFT)).ok
    found = replay(log, rules=parse(THEFT.replace("-0.8", "-0.5")))
    assert found.undecided == 0
    assert [each[2:] for each in found.changes] == [approx((JOHNS_GUILT, 0.6 / 0.9))]


def test_a_fact_that_no_longer_stands_beside_the_rules_is_missed(log):
    masked(log, {"postcode is SW1A": 1}, WATCHING + "SW1A is watched", "zip")
    assert changes(replay(log, key="k", rules=parse(WATCHING))) == [("refer", 1, 0)]


def test_a_masked_source_gets_its_new_weight(log):
    with (
        Trail(log, key="k", mask="source") as trail,
        credent.KnowledgeEngine(parse(THEFT), audit=trail) as engine,
    ):
        engine.reset()
        engine.tell("Bo left prints", source="Ann")
    rules = parse("SOURCE Ann = 0.5" + THEFT)
    assert changes(replay(log, key="k", rules=rules)) == [("Bo is guilty", 0.7, 0.35)]
    assert replay(log, rules=rules).undecided == 1


@pytest.mark.parametrize("scored", [False, True])
def test_what_rests_on_a_masked_comparison_is_undecided_and_the_rest_is_listed(log, scored):
    if scored:
        with Trail(log, key="k", mask="income") as trail:
            cases = pandas.DataFrame({"income": [20000], "the address is new": [1]})
            credent.score(parse(LOANS), cases, audit=trail)
    else:
        masked(log, {"the income is 20000": 1, "the address is new": 1}, LOANS, "income")
    found = replay(log, key="k", rules=parse(LOANS.replace("30000", "10000")))
    assert (found.ok, found.undecided, found.changes, found.differences) == (False, 1, (), ())
    assert "what follows from low" in found.notices[-1].text
    found = replay(log, key="k", rules=parse(LOANS.replace("0.5", "0.4")))
    assert changes(found) == [("a letter is due", 0.5, 0.4)]


def test_a_conclusion_that_was_taken_on_trust_is_missed_when_its_rule_goes(log):
    masked(log, {"the income is 20000": 1}, LOANS, "income")
    rules = parse("IF the income is ?income THEN there is an income")
    assert ("the loan is refused", 0.9, 0) in changes(replay(log, key="k", rules=rules))


@pytest.mark.parametrize("seed", range(25))
def test_a_mask_changes_no_impact_with_the_key_and_hides_none_without_it(tmp_path, seed):
    rng = random.Random(seed)
    old, new = (
        "\n".join(line for line in random_rules(rng).text.splitlines() if "salience" not in line)
        for _ in range(2)
    )
    if seed % 2:
        new = new.replace("Ann shows a {cf 0.7}", "")
    if seed % 3 == 0:
        new += "\nIF Ann shows b THEN 7 shows f {cf 0.5}"
    facts = {Belief(rng.choice(PEOPLE), "shows", rng.choice("abc")): 0.6 for _ in range(5)}
    consult(tmp_path / "clear", facts, old)
    masked(tmp_path / "masked", facts, old, "x")

    def impact(name, key):
        found = replay(tmp_path / name, key=key, rules=parse(new))
        figures = ((s.rpartition(" ")[2], round(a, 9), round(b, 9)) for _, s, a, b in found.changes)
        return sorted(figures), found.undecided

    right = impact("clear", None)
    assert impact("masked", "k") == right
    listed, undecided = impact("masked", None)
    assert set(listed) <= set(right[0]) if undecided else listed == right[0]
