"""Files of cases: how they read, and when they pass."""

from pathlib import Path

import pytest
from pytest import approx

import credent

RULESETS = Path(__file__).parents[2] / "rulesets"
SHIPPED = [path for path in sorted(RULESETS.glob("*.rules")) if not path.stem.endswith("_terms")]
ECHO = credent.parse("R1: IF it rains THEN it is wet\nR2: IF NOT it rains THEN it is not wet")
COURTROOM = credent.load(RULESETS / "courtroom.rules")
JOKO = credent.load(RULESETS / "joko.rules")


def run(text, rules=ECHO, **options):
    return credent.run_cases(rules, credent.parse_cases(text, rules, "t.cases"), **options)


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_each_shipped_ruleset_has_cases_that_pass_and_fire_every_rule(path):
    rules = credent.load(path)
    report = credent.run_cases(rules, path.with_suffix(".cases"))
    assert (report.passed, report.never_fired) == (True, ())


@pytest.mark.parametrize(
    ("told", "expected", "passes"),
    [
        (0.642857, "{cf 0.64}", True),
        (0.642857, "{cf 0.6}", True),
        (0.642857, "{cf 0.60}", False),
        (0.642857, "{cf 0.642}", False),
        (0.642857, "{cf 0.643}", True),
        (0.642857, "(CF = 0,64)", True),
        (0.642857, "(0.64).", True),
        (0.642857, "{64%}", True),
        (0.642857, "{64.0 %}", False),
        (0.642857, "{cf 6.4e-1}", True),
        (0.642857, "{cf 6.5e-1}", False),
        (0.642857, "{cf -0.64}", False),
        (-0.642857, "{cf −.64}", True),
        (0.675, "{cf 0.68}", True),
        (0.675, "{cf 0.67}", True),
        (0.99, "{cf 1}", False),
        (0.01, "{cf 0}", False),
        (0.99, "", False),
        (1, "", True),
        (0.79, "{probably}", True),
        (0.8, "{probably}", False),
        (-0.3, "{Maybe not}", True),
        (0.2, "{unknown}", True),
        (0.9, "{yes}", False),
        (-1, "{no}", True),
        (0, "{contradicted}", False),
    ],
)
def test_a_number_is_compared_to_its_digits_and_a_term_to_its_band(told, expected, passes):
    assert run(f"it rains {{cf {told}}}\nEXPECT it is wet {expected}").passed is passes


@pytest.mark.parametrize(
    ("told", "passes"), [(0.55, True), (0.69, True), (0.71, False), (0.2, False)]
)
def test_a_files_own_term_stands_for_the_certainties_nearest_to_it(told, passes):
    rules = credent.parse(f"TERM cukup yakin = 0.6\nTERM yakin = 0.8\n{ECHO.text}")
    assert run(f"it rains {{{told}}}\nEXPECT it is wet {{cukup yakin}}", rules).passed is passes


def test_an_expectation_may_be_worded_with_is_not():
    assert run("it rains {cf -0.7}\nEXPECT it is not wet {cf 0.70}").passed


def test_a_failure_has_its_line_its_value_and_its_proof():
    text = "CASE\nthe accused left prints on the weapon {0.9}\nEXPECT the accused is guilty {0.9}"
    report = run(text, COURTROOM)
    [failure] = report.outcomes[0].failures
    assert not report
    assert (str(failure.place), failure.expected, failure.found) == (
        "t.cases:3",
        "0.9",
        approx(0.675),
    )
    assert [each.rule for each in failure.proof.contributions] == ["R1"]
    assert report.never_fired == ("R2", "R3")


def test_shared_facts_hold_in_each_case_that_does_not_tell_them_otherwise():
    text = """
        it rains {0.5}
        CASE changed
          It Rains {0.9}
          EXPECT it is wet {0.90}
        CASE shared
          EXPECT it is wet {0.50}
    """
    assert [(each.case.name, each.passed) for each in run(text).outcomes] == [
        ("changed", True),
        ("shared", True),
    ]


def test_a_cases_threshold_comes_before_the_callers():
    case = "it rains {0.3}\nEXPECT it is wet {0.30}"
    assert not run(case, threshold=0.5).passed
    assert run(f"THRESHOLD 0.1\n{case}", threshold=0.5).passed


def test_keywords_may_take_a_colon_and_expect_may_be_a_heading():
    first = "Case 1: Tim's day\r\nit rains\r\nExpect:\r\n• it is wet\r\n• it rains\r\n"
    cases = credent.parse_cases(first + "case:\r\nexpect: it is wet {0}", ECHO)
    assert [(c.name, len(c.facts), len(c.expectations)) for c in cases] == [
        ("1: Tim's day", 1, 2),
        ("2", 0, 1),
    ]


def test_a_fact_may_begin_with_the_word_case():
    rules = credent.parse("IF case 7 is closed THEN expect a verdict")
    assert run("case 7 is closed\nEXPECT expect a verdict", rules).passed


def test_a_contradiction_fails_a_case_unless_it_is_expected():
    rules = credent.parse("IF a THEN c\nIF b THEN c {cf -1}")
    assert run("a\nb\nEXPECT c {contradicted}", rules).passed
    for expectation in ("c {cf 0}", "a"):
        [failure] = run(f"a\nb\nEXPECT {expectation}", rules).outcomes[0].failures
        assert '"c" is contradicted' in failure.message


def test_a_call_is_not_made_and_its_rule_counts_as_fired():
    rules = credent.parse("alarm: IF smoke THEN CALL ring(); ASSERT warned")
    report = run("smoke\nEXPECT warned", rules)
    assert (report.passed, report.never_fired) == (True, ())


def test_a_run_that_stops_fails_its_own_case_only():
    rules = credent.parse("IF heat is ?t AND ?t > 38 THEN fever")
    report = run("CASE\nheat is high\nEXPECT fever\nCASE\nheat is 39\nEXPECT fever", rules)
    assert [each.passed for each in report.outcomes] == [False, True]


def test_a_wrong_probability_fails_and_unobserved_evidence_is_named():
    report = run("EXPECT Joko is angry {probability 0.48}", JOKO)
    assert report.outcomes[0].failures[0].found == approx(0.2)
    assert report.never_fired == ("R1", "R2")


@pytest.mark.parametrize(
    ("rules", "text", "message"),
    [
        (ECHO, "", "t.cases: the case .* expects nothing"),
        (
            ECHO,
            "CASE a\nit rains\nCASE b\nEXPECT it is wet",
            't.cases:1: the case "a" expects nothing',
        ),
        (
            ECHO,
            "EXPECT it is wet\nCASE a\nEXPECT it is wet",
            "t.cases:1: this EXPECT stands before",
        ),
        (ECHO, "EXPECT it is wet\n  it rains", "t.cases:2: .* stands after what the case expects"),
        (ECHO, "\nit rians\nEXPECT it is wet", '(?s)t.cases:2: .*did you mean "it rains"'),
        (ECHO, "\nEXPECT it is vet", '(?s)t.cases:2: .*did you mean "it is wet"'),
        (ECHO, "EXPECT it is wet {probly}", '(?s)t.cases:1: .*did you mean "probably"'),
        (ECHO, "EXPECT it is wet {cf 64}", "t.cases:1: a certainty lies between"),
        (ECHO, "EXPECT it is wet {cf 0.5} {cf 0.6}", "t.cases:1: an expectation has one number"),
        (ECHO, "EXPECT it is wet {}", "t.cases:1: .* is not a certainty"),
        (ECHO, "EXPECT it is wet = 0.5", "t.cases:1: no rule mentions"),
        (ECHO, "it rains\nit rains {no}\nEXPECT it is wet", "t.cases:2: .* and 1 at t.cases:1"),
        (ECHO, "TERM sure = 1", "t.cases:1: .* belongs with the rules"),
        (ECHO, "THRESHOLD 2", "t.cases:1: a threshold is"),
        (ECHO, "IF a THEN b", "t.cases:1: IF stands outside any rule"),
        (
            JOKO,
            "Joko leaves the house {0.5}\nEXPECT Joko is angry",
            "t.cases:1: evidence is present",
        ),
        (JOKO, "EXPECT Joko leaves the house", "t.cases:1: .* is not a hypothesis"),
        (JOKO, "EXPECT Joko is angry {probably}", "t.cases:1: a probability lies"),
    ],
)
def test_a_mistake_is_refused_with_its_line(rules, text, message):
    with pytest.raises(credent.CredentError, match=message):
        credent.parse_cases(text, rules, "t.cases")


def test_a_table_holds_a_case_in_each_row(tmp_path):
    path = tmp_path / "cases.csv"
    path.write_text(
        "case;it rains;EXPECT it is wet\nshower;0,5;0,50\ndry;;unknown\nwrong;yes;maybe\n"
    )
    report = credent.run_cases(ECHO, path)
    assert [(each.case.name, each.passed) for each in report.outcomes] == [
        ("shower", True),
        ("dry", True),
        ("wrong", False),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("it rains,it is wet\n1,1\n", "holds no expectations"),
        ("it rains,EXPECT it is wet\n1,1\n0.5,\n", "cases.csv:3: this case expects nothing"),
        ("author,EXPECT it is wet\nAnn,1\n", 'no rule mentions "author"'),
        ("it rains,EXPECT it is wet\nlots,1\n", "cases.csv:2: .*not a certainty"),
    ],
)
def test_a_mistake_in_a_table_is_refused_with_its_row(tmp_path, text, message):
    (tmp_path / "cases.csv").write_text(text)
    with pytest.raises(credent.CredentError, match=message):
        credent.load_cases(tmp_path / "cases.csv", ECHO)


@pytest.mark.parametrize("expected", ["٠٫٣٠", "０．３０", "٣٠٪"])
def test_a_number_in_another_script_is_compared_to_the_digits_written(expected):
    text = "CASE\nit rains {{cf {}}}\nEXPECT it is wet {{cf {}}}\n"
    cases = credent.parse_cases(text.format(0.304, expected) + text.format(0.306, expected), ECHO)
    assert [each.passed for each in credent.run_cases(ECHO, cases).outcomes] == [True, False]


FEES = credent.parse(
    """
INPUT amount: number
INPUT name: text {optional}
INPUT paid_on: date {default 2026-01-31}
INPUT parts: list of number {default []}
R1: IF amount > 100 THEN LET band = "high"
R2: IF amount > 10 THEN LET band = "low"
R3: IF band = "high" THEN it is dear {cf 0.5}
LET third = amount / 3
LET due = paid_on + 1
LET free = amount = 0
LET label = name
LET all_parts = parts
"""
)


@pytest.mark.parametrize(
    ("lines", "passes"),
    [
        ('amount = 101; EXPECT band = "high"; EXPECT it is dear {cf 0.5}', True),
        ("amount = 100; EXPECT band = low.", True),
        ('amount = 100; EXPECT band = "Low"', False),
        ("amount = 1; EXPECT band = null", True),
        ('amount = 1; EXPECT band = "null"', False),
        ("amount = 11; EXPECT band = null", False),
        ("amount = 0.3; EXPECT third = 0.1", True),
        ("amount = 3.1; EXPECT third = 1", False),
        ("amount = 1; EXPECT third = 0.333333333333333", True),
        ("amount = 0; EXPECT free = yes; EXPECT due = 2026-02-01", True),
        ("amount = 1; EXPECT free == true", False),
        ('amount = 1; name = "007"; EXPECT label = 007', True),
        ("amount = 1; name = 007; EXPECT label = 7", False),
        ('amount = 1; name = "a # (b)"; EXPECT label = "a # (b)"  # a comment', True),
        ("amount = 1; parts = 1, 2.5; EXPECT all_parts = [1, 2.5]", True),
        ("amount = 1; parts = 1, 2.5; EXPECT all_parts = [1]", False),
        ("amount = 500; CASE own; amount = 50; EXPECT band = low", True),
        ("EXPECT band = null", False),
    ],
)
def test_a_case_gives_inputs_and_expects_values(lines, passes):
    assert run(lines.replace("; ", "\n"), FEES).passed == passes


def test_a_wrong_value_is_reported_and_coverage_counts_the_rules_that_won():
    report = run('amount = 500\nEXPECT band = "low"', FEES)
    [failure] = report.outcomes[0].failures
    assert failure.message == 'band is "high", and "low" was expected'
    assert (failure.statement, failure.found, failure.place.line) == ("band", "high", 2)
    assert report.never_fired == ("R2",)
    assert "amount > 100" in str(failure.proof)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("EXPECT bnad = low", 'no LET is named "bnad"\n  did you mean "band"?'),
        ("EXPECT amount = 1", 'no LET is named "amount"'),
        ("EXPECT band is low", "EXPECT band = ..."),
        ("EXPECT band =", "write null"),
        ("EXPECT band = low {cf 0.5}", "a value has no certainty"),
        ("EXPECT third = lots", "third must be a number"),
        ("EXPECT due = 31/01/2026", "due must be a date"),
        ("amuont = 1", 'did you mean the input "amount"?'),
        ("amount = lots", "amount must be a number"),
    ],
)
def test_a_slip_about_data_is_refused_with_its_line(line, message):
    with pytest.raises(credent.CredentError) as refusal:
        run(f"CASE one\n{line}\nEXPECT free = no", FEES)
    assert str(refusal.value).startswith("t.cases:2: ")
    assert message in str(refusal.value)


def test_a_table_of_cases_has_columns_for_inputs_and_outputs(tmp_path):
    path = tmp_path / "cases.csv"
    heading = "case;Amount;Name;Paid on;EXPECT Band;EXPECT label;EXPECT due;EXPECT third\n"
    path.write_text(
        heading + "a;1,5;Acme Inc.;2026-02-28;null;Acme Inc.;2026-03-01;0,5\nb;11;;;high"
    )
    first, second = credent.run_cases(FEES, path).outcomes
    assert (first.passed, second.passed) == (True, False)
    path.write_text(heading + "a;lots;;;low")
    with pytest.raises(credent.CredentError, match=r'cases.csv:2: column B \("Amount"\): amount'):
        credent.load_cases(path, FEES)
    path.write_text("amount,EXPECT bnad\n1,low")
    with pytest.raises(credent.CredentError, match='did you mean "band"'):
        credent.load_cases(path, FEES)
