"""MB and MD, experts who disagree, and the scales of terms."""

import json

import pytest
from pytest import approx
from trails import RULESETS, credent_command

import credent
from credent import CredentError

TWO_ROWS = "IF a THEN c {mb 0.8, md 0.1}\nIF b THEN c {mb 0.5, md 0.2}\n"


@pytest.mark.parametrize(
    ("prior", "posterior", "mb", "md"),
    [(0.2, 0.6, 0.5, 0), (0.2, 0.05, 0, 0.75), (0.3, 0.3, 0, 0), (1, 1, 1, 0), (0, 0, 0, 1)],
)
def test_mb_and_md_follow_the_textbook(prior, posterior, mb, md):
    assert credent.measure_of_belief(prior, posterior) == approx(mb)
    assert credent.measure_of_disbelief(prior, posterior) == approx(md)


def test_a_certainty_factor_follows_the_textbook():
    assert credent.certainty_factor(0.8, 0.1) == approx(0.7 / 0.9)


@pytest.mark.parametrize(
    ("formula", "arguments"),
    [
        (credent.measure_of_belief, (1.2, 0.5)),
        (credent.measure_of_disbelief, (0.5, float("nan"))),
        (credent.certainty_factor, ("0.5", 0)),
        (credent.certainty_factor, (1, 1)),
    ],
)
def test_the_formulas_refuse_what_they_are_not_defined_for(formula, arguments):
    with pytest.raises(CredentError):
        formula(*arguments)


# Worked by hand, for a told as 1 and b as 0.5.
@pytest.mark.parametrize(
    ("setting", "name", "expected"),
    [
        ("", "textbook", 1 - (1 - 7 / 9) * (1 - 0.5 * 3 / 8)),
        ("MEASURES textbook", "textbook", 1 - (1 - 7 / 9) * (1 - 0.5 * 3 / 8)),
        ("MEASURES difference", "difference", 1 - 0.3 * 0.85),
        ("MEASURES apart", "apart", (1 - 0.2 * 0.75) - (1 - 0.9 * 0.9)),
    ],
)
def test_each_convention_is_followed_and_named(setting, name, expected, tmp_path):
    rules, beside = tmp_path / "a.rules", tmp_path / "b.rules"
    rules.write_text(TWO_ROWS)
    beside.write_text(setting)
    result = credent.consult(credent.parse(TWO_ROWS + setting), {"a": 1, "b": 0.5})
    assert (result["c"], result.measures) == (approx(expected), name)
    run = ("run", rules, beside, "--fact", "a", "--fact", "b=0.5")
    assert f'"{name}" convention' in credent_command(*run).stdout
    printed = json.loads(credent_command(*run, "--json").stdout)
    assert (printed["conclusions"][0]["cf"], printed["measures"]) == (approx(expected), name)


def test_rules_without_mb_and_md_name_no_convention():
    assert credent.consult(credent.parse("IF a THEN b"), {"a": 1}).measures is None


def test_a_file_of_facts_may_use_mb_and_md_whatever_the_rules_use(tmp_path):
    (tmp_path / "a.facts").write_text("a {mb 0.8, md 0.1}")
    [fact] = credent.load_facts(tmp_path / "a.facts", credent.parse("IF a THEN b"))
    assert fact.cf == approx(7 / 9)


def test_two_experts_are_weighed_and_each_ones_share_is_explained():
    rules = credent.load(RULESETS / "experts.rules")
    result = credent.consult(rules, credent.load_facts(RULESETS / "experts.facts", rules))
    doubt = (1 - 0.72) * (1 - 0.36) * (1 - 0.18)
    assert result["the rice has blast"] == approx((0.58 - doubt) / 0.58)
    assert "agronomist +0.82, farmer -0.29" in str(credent.explain(result, "the rice has blast"))


@pytest.mark.parametrize(
    ("scale", "term", "cf"),
    [("frequency", "very often", 0.83), ("indonesian", "cukup yakin", 0.6)],
)
def test_a_scale_loads_on_either_side_of_a_ruleset(scale, term, cf, tmp_path):
    (tmp_path / "a.rules").write_text(f"IF a THEN b {{{term}}}")
    paths = tmp_path / "a.rules", RULESETS / f"{scale}_terms.rules"
    for order in (paths, paths[::-1]):
        assert credent.consult(credent.load(*order), {"a": term})["b"] == approx(cf * cf)
