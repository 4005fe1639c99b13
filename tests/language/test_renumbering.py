"""Other cfs in a text, and `{fixed}`."""

import pytest

import credent
from credent.language.renumbering import renumbered
from credent.language.writing import spell_ruleset


@pytest.mark.parametrize(
    ("before", "cfs", "after"),
    [
        ("IF a THEN g {cf 0.5}  # was {cf 0.5}", [0.72], "IF a THEN g {cf 0.72}  # was {cf 0.5}"),
        ("IF a THEN g {0.5}; h; i { 0.5 }", [0.5, 1, 0.2], "IF a THEN g {0.5}; h; i { 0.2 }"),
        ("IF a THEN g (CF = 0,8).", [0.35], "IF a THEN g (CF = 0,35)."),
        ("IF a THEN g (80%)", [0.35], "IF a THEN g (35%)"),
        ("IF a THEN g {probably not}", [-0.35], "IF a THEN g {-0.35}"),
        ("IF a THEN x is not g {cf 0.5}", [-0.2], "IF a THEN x is not g {cf 0.2}"),
        (
            "IF a THEN g {cf 1}; h {cf 0}; i {cf .4}",
            [1, 0, 0.9],
            "IF a THEN g {cf 1}; h {cf 0}; i {cf 0.9}",
        ),
        (
            'IF a THEN g {reason "{cf 0.5}"} {cf 0.5}',
            [0.1],
            'IF a THEN g {reason "{cf 0.5}"} {cf 0.1}',
        ),
        ("IF a THEN g ｛cf 0.5，salience 5｝", [0.1], "IF a THEN g ｛cf 0.1，salience 5｝"),
        (
            "• IF cafe\u0301\u00a0au lait THEN g {0.5}",
            [0.1],
            "• IF cafe\u0301\u00a0au lait THEN g {0.1}",
        ),
        (
            "Old:\r\n\tIF a {threshold 0.5}\r\n\tTHEN g  # so\r\n\t  {cf 0.5}\r\ny {0.5}\r\n",
            [0.1],
            "Old:\r\n\tIF a {threshold 0.5}\r\n\tTHEN g  # so\r\n\t  {cf 0.1}\r\ny {0.5}\r\n",
        ),
        (
            "INPUT x: number\nIF x > ln(0.5)\nTHEN LET y = ln(0.5); g {0.5}",
            [0.1],
            "INPUT x: number\nIF x > ln(0.5)\nTHEN LET y = ln(0.5); g {0.1}",
        ),
        # (0.6 - 0.2) / (1 - 0.2) is 0.5.
        ("IF a THEN g {mb 0.8, md 0.2}", [0.5], "IF a THEN g {mb 0.6, md 0.2}"),
        ("IF a THEN g {mb 0, md 0.2}", [-0.5], "IF a THEN g {mb 0, md 0.5}"),
        (
            "MEASURES difference\nIF a THEN g {mb 0.8, md 0.2}; h {mb 0.3, md 1}",
            [0.9, -0.5],
            "MEASURES difference\nIF a THEN g {mb 1, md 0.1}; h {mb 0.3, md 0.8}",
        ),
        (
            "MEASURES apart\nIF a THEN g {md 0.2, mb 0.8}",
            [0.1, -0.7],
            "MEASURES apart\nIF a THEN g {md 0.7, mb 0.1}",
        ),
    ],
)
def test_only_the_numbers_change(before, cfs, after):
    assert renumbered(credent.parse(before), cfs) == after


def test_a_text_that_is_not_that_of_the_rules_is_not_used():
    rules = credent.parse("IF a THEN g {0.5}\nIF b THEN g {0.5}")
    assert renumbered(rules.with_rules(rules.rules[1:]), [0.1]) is None


@pytest.mark.parametrize("rule", ["IF a {fixed} THEN g {0.5}; h", "IF a THEN g {0.5}; h {FIXED}"])
def test_fixed_holds_for_a_whole_rule_and_is_written_back(rule):
    rules = credent.parse(f"{rule}\nIF a THEN i {{0.5}}")
    for each in (rules, credent.parse(spell_ruleset(rules))):
        assert [rule.fixed for rule in each.inferences] == [True, True, False]


def test_a_term_called_fixed_stays_a_certainty():
    [rule] = credent.parse("TERM fixed = 0.9\nIF a THEN g {fixed}").inferences
    assert (rule.cf, rule.fixed) == (0.9, False)


@pytest.mark.parametrize(
    ("text", "cause"), [("a {fixed}", "takes no fixed"), ("IF a THEN g {fixed 0.5}", "no value")]
)
def test_fixed_in_the_wrong_place_is_refused(text, cause):
    with pytest.raises(credent.CredentError, match=cause):
        credent.parse(text)


def test_a_trail_of_fixed_rules_replays(log):
    from click.testing import CliRunner

    from credent.cli import main

    credent.consult(credent.parse("IF a THEN g {cf 0.5, fixed}"), {"a": 1}, audit=log)
    assert CliRunner().invoke(main, ["audit", "replay", str(log)]).exit_code == 0
