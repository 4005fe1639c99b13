"""`credent run`, as a person and a program use it. The figures are the textbook's."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from explained import random_case_with_actions
from pytest import approx

from credent.cli import main

RULESETS = Path(__file__).parents[2] / "rulesets"
COURTROOM, FOOTBALL, CAR_THEFT, ALIBI = (
    (str(RULESETS / f"{name}.rules"), str(RULESETS / f"{name}.facts"))
    for name in ("courtroom", "football", "car_theft", "alibi")
)


def run(*arguments, stdin=None):
    return CliRunner().invoke(main, ["run", *arguments], input=stdin, catch_exceptions=False)


def answer(*arguments, stdin=None):
    done = run(*arguments, "--json", stdin=stdin)
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)


def conclusions(*arguments, stdin=None):
    found = answer(*arguments, stdin=stdin)["conclusions"]
    return {each["statement"]: round(each["cf"], 6) for each in found}


@pytest.fixture
def save(tmp_path):
    def save(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return str(tmp_path / name)

    return save


def test_the_judge_cannot_convict():
    verdict = {"statement": "the accused is guilty", "cf": approx(5 / 96), "term": "unknown"}
    assert answer(*COURTROOM) == {"conclusions": [verdict], "contradictions": [], "actions": []}


def test_the_trace_shows_the_textbooks_arithmetic():
    lines = [line.strip() for line in run(*COURTROOM, "--trace").stdout.splitlines()]
    assert lines[:9] == [
        "R1  the accused left prints on the weapon (0.9)",
        "contributes 0.9 × 0.75 = 0.675",
        "the accused is guilty: 0.675",
        "R2  the accused has a motive (0.5)",
        "contributes 0.5 × 0.6 = 0.3",
        "the accused is guilty: 0.675 + 0.3 × (1 - 0.675) = 0.7725",
        "R3  the accused has an alibi (0.95)",
        "contributes 0.95 × -0.8 = -0.76",
        "the accused is guilty: (0.7725 - 0.76) / (1 - 0.76) = 0.052083",
    ]


def merges_in(trace, conclusion):
    return re.findall(rf"^    {conclusion}: (?!from)(.*)", trace, re.MULTILINE)


def test_the_trace_shows_mb_and_md_where_they_merge_apart():
    rules = """
        MEASURES apart
        SOURCE Ann = 0.5
        IF a THEN x {cf 0.8}
        IF a THEN x {cf -0.5}
        IF a THEN x {cf -0.6}
        a
        x {cf 0.4, source Ann}
    """
    assert merges_in(run("-", "--trace", stdin=rules).stdout, "x") == [
        "MB 0.2 + 0.8 × (1 - 0.2) = 0.84; MB 0.84 - MD 0 = 0.84",
        "MB 0.84 - MD 0.5 = 0.34",
        "MD 0.5 + 0.6 × (1 - 0.5) = 0.8; MB 0.84 - MD 0.8 = 0.04",
    ]


@pytest.mark.parametrize("measures", ["textbook", "difference", "apart"])
def test_each_sum_in_a_trace_is_right_whatever_actions_change(measures):
    sums = 0
    for seed in range(15):
        text, facts = random_case_with_actions(seed)
        text += f"MEASURES {measures}\nAnn shows e {{cf -0.3}}\n"
        text += "IF Ann shows e THEN ASSERT Ann shows e {cf 0.4}\n"
        text += "IF Ann shows z THEN RETRACT Ann shows e\n"
        text += "".join(f"{statement} {{cf {cf}}}\n" for statement, cf in facts.items())
        trace = run("-", "--trace", "--skip-calls", "--no-strict", stdin=text).stdout
        for equation in "; ".join(merges_in(trace, r"\w+ \w+ \w+")).split("; "):
            left, _, right = re.sub("M[BD] ", "", equation).replace("×", "*").rpartition(" = ")
            if left:
                sums += 1
                assert eval(left) == approx(float(right), abs=1e-4), equation
    assert sums > 10


def test_the_trace_shows_the_weight_of_a_source():
    rules = "SOURCE Ann = 0.5\nIF a THEN b {cf 0.8, source Ann}\na {cf 0.5}"
    assert "0.5 × 0.8 × 0.5 (Ann) = 0.2" in run("-", "--trace", stdin=rules).stdout


def test_football_fires_in_the_textbooks_order():
    steps = answer(*FOOTBALL, "--trace")["trace"]
    assert [step["rule"] for step in steps] == ["R2", "R4", "R5", "R3", "R1"]
    assert steps[-1]["after"] == approx(0.869895, abs=1e-6)


def test_the_json_trace_gives_a_premise_only_its_text_and_certainty():
    done = run("-", "--trace", "--json", stdin='IF ?x ran THEN ?x left\n"Bo." ran')
    (step,) = json.loads(done.stdout)["trace"]
    assert step["premises"] == [{"statement": "Bo. ran", "cf": 1.0}]


def test_the_table_is_ranked_with_terms_and_bars():
    assert run(*FOOTBALL).stdout.splitlines() == [
        "I am in a bad mood   0.966550  almost certainly                │██████████",
        "it looks cloudy      0.902800  almost certainly                │█████████",
        "I should not play    0.869895  almost certainly                │█████████",
    ]


@pytest.mark.parametrize(
    ("options", "mike", "john"),
    [
        ((), 0.1375, 0.642857),
        (("--threshold", "0.2"), 0.1375, 0.7),
        (("--fact", "Mike has an alibi=0"), 0.724, 0.642857),
        (("--fact", "Mike has an alibi = 50%"), 0.54, 0.642857),
        (("--fact", "Mike has an alibi {cf 0.5}"), 0.54, 0.642857),
    ],
)
def test_one_set_of_rules_judges_both_suspects(options, mike, john):
    found = conclusions(*CAR_THEFT, *options)
    assert (found["Mike is guilty"], found["John is guilty"]) == (mike, john)


def test_a_fact_without_a_certainty_is_certain():
    assert conclusions(FOOTBALL[0], "--fact", "rain is forecast")["it looks cloudy"] == 0.7


def test_actions_overturn_the_verdict_in_order_of_salience():
    first_facts = (
        "Vera left prints on the safe (.9)\nVera has a motive (.4)\nVera has an alibi (.9)"
    )
    # 0.63 and 0.2 make 0.704, against 0.72. Later, 0.63 and 0.45 stand alone.
    assert conclusions(ALIBI[0], "-", stdin=first_facts)["Vera is guilty"] == round(-2 / 37, 6)
    assert conclusions(*ALIBI)["Vera is guilty"] == 0.7965
    assert answer(*ALIBI)["actions"] == [
        {"rule": rule, "bindings": {"who": "Vera"}} for rule in ("discredit", "reassess", "charge")
    ]


def test_the_trace_shows_what_actions_change_and_withdraw():
    trace = run(*ALIBI, "--trace").stdout
    assert "discredit  acts for ?who = Vera\n    retracts Vera has an alibi (0.9)\n" in trace
    assert "R3  withdraws -0.72\n    Vera is guilty: from -0.054054 to 0.704\n" in trace
    assert "    updates Vera has a motive from 0.4 to 0.9\n" in trace


def test_the_trail_holds_the_steps(tmp_path):
    run(*COURTROOM, "--audit", str(tmp_path / "trail.jsonl"))
    records = map(json.loads, (tmp_path / "trail.jsonl").read_bytes().splitlines())
    steps = [each["after"] for each in records if each["event"] == "rule.fired"]
    assert steps == approx([0.675, 0.7725, 5 / 96])


def test_a_contradiction_is_reported_with_exit_status_3():
    rules = "IF a THEN b\nIF a THEN b {cf -1}\na"
    for_people, for_programs = run("-", stdin=rules), run("-", "--json", stdin=rules)
    assert (for_people.exit_code, for_programs.exit_code) == (3, 3)
    assert '"b" is contradicted: +1 from R1, -1 from R2' in for_people.stdout
    assert json.loads(for_programs.stdout)["contradictions"] == [
        {"statement": "b", "supporting": ["R1"], "opposing": ["R2"]}
    ]


CALLING = 'IF ?who came THEN CALL greet(?who, 2)\n"Mary Ann" came'


def test_calls_are_listed_when_they_are_skipped():
    assert 'greet("Mary Ann", 2)' in run("-", "--skip-calls", stdin=CALLING).stdout
    calls = answer("-", "--skip-calls", stdin=CALLING)["calls"]
    assert calls == [{"function": "greet", "arguments": ["Mary Ann", 2]}]


def test_a_call_that_is_not_skipped_is_an_error_that_names_the_option():
    done = run("-", stdin=CALLING)
    assert done.exit_code == 2
    assert "greet" in done.stderr and "--skip-calls" in done.stderr


def test_a_term_scale_serves_the_facts_beside_it(save):
    scale = save("scale.rules", "TERM yakin = 0.8")
    for facts in (["-"], ["--fact", "rain is forecast=yakin"]):
        found = conclusions(FOOTBALL[0], scale, *facts, stdin="rain is forecast {yakin}")
        assert found["it looks cloudy"] == 0.56


def test_an_encoding_can_be_named(save):
    rules = save("gb.rules", "IF 发烧 THEN 感冒 {cf 0.8}\r\n发烧\r\n", "gb18030")
    assert "--encoding" in run(rules).stderr
    assert conclusions(rules, "--encoding", "gb18030") == {"感冒": 0.8}


def test_a_stray_fact_is_let_in_on_request():
    assert conclusions(FOOTBALL[0], "--fact", "pigs fly", "--no-strict") == {}
    assert run(FOOTBALL[0]).stdout == "No rule reached a conclusion.\n"


@pytest.mark.parametrize(
    ("rules", "facts", "options", "said"),
    [
        ("IF a AND THEN b", "", (), ["x.rules:1: "]),
        ("\nIF a THEN b {cf 85}", "", (), ["x.rules:2: ", "0.85"]),
        ("IF a THEN b", "a {cf NaN}", (), ["x.facts:1: ", "NaN"]),
        ("IF a THEN ?who is b", "", (), ["x.rules:1: ", "?who"]),
        ("R1: IF a THEN b\nR1: IF a THEN c", "", (), ["x.rules:2: ", "R1"]),
        ("IF a THEN b\nIF b THEN a", "", (), ["x.rules:", "loop"]),
        ("IF ?x has an alibi THEN b", "\nBo has a alibi", (), ["x.facts:2: ", '"Bo has an alibi"']),
        ("IF a THEN b", "a {cf 0.5}\na {cf 0.6}", (), ["x.facts:2: "]),
        ("IF a THEN b", "", ("--fact", "a=85"), ['--fact "a=85": ']),
        ("IF a THEN b", "", ("--fact", "a="), ['--fact "a=": ']),
        ("IF a THEN b", "", ("--fact", "=0.5"), ['--fact "=0.5": ']),
        ("IF a THEN b", "", ("--fact", "a {cf 1}=0.5"), ["given twice"]),
        ("IF a THEN b", "", ("--fact", "a #1=0.5"), ["comment"]),
        ("IF it rains THEN b", "", ("--fact", "it rans=1"), ['"it rans=1": ', '"it rains"']),
        ("IF a THEN b", "", ("--threshold", "nan"), ["--threshold: "]),
        ("IF a THEN b", "", ("missing.facts",), ["missing.facts: there is no such file"]),
        ("IF a THEN b", "", ("-", "-"), ["only once"]),
    ],
)
def test_bad_input_exits_2_with_its_place_and_prints_no_result(save, rules, facts, options, said):
    done = run(save("x.rules", rules), save("x.facts", facts), *options)
    assert (done.exit_code, done.stdout) == (2, "")
    assert [part for part in said if part not in done.stderr] == []


@pytest.mark.parametrize("options", [("--trace",), ("--json",), ("--fact", "\x1b]0;x\x07")])
def test_escapes_in_a_statement_never_reach_the_terminal(options):
    done = run("-", *options, stdin='IF ?x came THEN ?x left\n"\x1b]0;x\x07\x9b" came')
    assert "]0;x" in done.output
    assert not {"\x1b", "\x07", "\x9b"} & set(done.output)


def as_process(*arguments, **environment):
    command = [sys.executable, "-m", "credent", "run", *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, check=True)


def test_the_output_is_the_same_under_any_hash_seed():
    arguments = (*ALIBI, "--trace", "--fact", "Al owes money", "--fact", "Bo owes money")
    assert len({as_process(*arguments, PYTHONHASHSEED=seed).stdout for seed in "012"}) == 1


def test_a_console_without_unicode_gets_plain_bars_and_escapes(save):
    printed = as_process(save("x.rules", "IF a THEN 雨 (0.5)\na"), PYTHONIOENCODING="cp1252").stdout
    assert printed.split() == [rb"\u96e8", b"0.500000", b"maybe", b"|#####"]


def test_a_reader_that_leaves_early_causes_no_noise(save):
    facts = "".join(f"p{n} came\n" for n in range(5000))
    rules = save("x.rules", f"IF ?x came THEN ?x left\n{facts}")
    command = [sys.executable, "-m", "credent", "run", rules, "--trace"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_a_later_file_overrides_an_earlier_one(save):
    later = save("later.facts", "Mike has an alibi {cf 0.5}")
    assert conclusions(*CAR_THEFT, later)["Mike is guilty"] == 0.54


@pytest.mark.parametrize(("told", "cf"), [("dose is <=1", 1), ("dose is <=1=0.5", 0.5)])
def test_the_sign_in_a_range_gives_no_certainty(told, cf):
    assert conclusions("-", "--fact", told, stdin="IF [dose is <=1] THEN safe") == {"safe": cf}


CLAIMS, CLAIM = str(RULESETS / "claims.rules"), str(RULESETS / "claim.json")
AGES = """
INPUT person.age: number {from 0}
INPUT person.born: time {optional}
INPUT person.name: text {private, optional}
A1: IF person.age >= 18 THEN LET status = "adult" {reason "18 or over"}
LET status = "minor"
LET next = person.born + 1
"""


def test_a_record_gives_outputs_with_their_reasons():
    # 0.25 and 0.7 merge to 0.775, and the limit of 12,000 less the excess of 250 is paid.
    lines = run(CLAIMS, "--data", CLAIM).stdout.splitlines()
    reasons = ["  - a new policy", "  - a large amount"]
    assert lines[:5] == ["recent = 1", 'route = "investigate"', *reasons, "payout = 11750"]
    assert "0.775000" in lines[-1]


def test_set_stands_over_the_data_and_that_over_the_facts(save):
    rules, facts = save("a.rules", AGES), save("a.facts", "person.age = 30")
    data = save("a.json", '{"person": {"age": 3, "shoes": 4}}', "utf-8-sig")
    assert answer(rules, facts)["outputs"]["status"] == "adult"
    assert answer(rules, "--fact", "person.age=30")["outputs"]["status"] == "adult"
    assert answer(rules, facts, "--data", data)["outputs"]["status"] == "minor"
    found = answer(rules, "--data", data, "--set", "person.age=18")
    assert found["outputs"] == {"status": "adult", "next": None}
    assert found["reasons"] == {"status": ["18 or over"], "next": []}


def test_set_stands_in_for_a_wrong_value_and_a_time_is_iso_text(save):
    record = '{"person": {"age": "old", "born": "2020-02-28T09:30"}}'
    found = answer(save("a.rules", AGES), "--data", "-", "--set", "person.age=5", stdin=record)
    assert found["outputs"]["next"] == "2020-02-29T09:30:00"


@pytest.mark.parametrize(
    ("record", "more", "message"),
    [
        ("{}", [], "a.json: person.age is missing"),
        ('{"person": {"born": 3}}', [], "person.age is missing"),
        ('{"person": {"age": -1}}', [], "a.json: person.age must be at least 0; got -1"),
        ('{"person": {"age": 1, "age": 2}}', [], 'a.json: one object gives "age" two values'),
        ('{"person": {"age": 1, "Name": "Ann"}}', [], 'did you mean "person.name"?'),
        ("[{}]", [], "a.json: the data is one object"),
        ('{\n"person": }', [], "a.json:2: this is not JSON"),
        ("{}", ["--set", "person.aeg=1"], 'did you mean "person.age"?'),
        ("{}", ["--set", "person.age"], "--set person.age: it has no value"),
        ("{}", ["--set", "person.age=old"], "--set person.age: person.age must be a number"),
    ],
)
def test_bad_data_is_refused_with_its_place(save, record, more, message):
    done = run(save("a.rules", AGES), "--data", save("a.json", record), *more)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", '["person.age = 30"]', None),
        ("a.csv", "statement,cf\nperson.age = 30,1\n", None),
        ("a.csv", "person.age = 30\n", None),
        ("a.json", '{"person": {"age": 30}}', '"person" is data, and facts were expected'),
        ("a.json", '{"person.age": 1}', "give a record with --data"),
        ("a.json", '{"person.age = 30": 0.5}', "a.json: person.age is an input, so its value"),
        ("a.csv", "Person.Age\n30\n", "a.csv:1: person.age is an input"),
        ("a.csv", "name,value\nperson.age,1\n", "a.csv:2: person.age is an input"),
    ],
)
def test_json_and_tables_of_facts_give_an_input_as_a_line_or_are_refused(save, name, text, message):
    done = run(save("a.rules", AGES), save(name, text))
    assert message in done.stderr if message else done.stdout.startswith('status = "adult"')


def test_the_trace_gives_a_value_before_the_rule_that_reads_it():
    printed = run(CLAIMS, "--data", CLAIM, "--trace").stdout
    steps = "LET  recent = 1", "F1  ramp(claim.amount, 5000, 25000)", 'D2  route = "investigate"'
    assert sorted(steps, key=printed.index) == list(steps)


def test_the_trace_shows_inputs_and_values_but_none_that_is_private(save):
    given = save("a.rules", AGES), "--set", "person.age=20", "--set", "person.name=Ann", "--trace"
    printed = run(*given).stdout
    assert "INPUT  person.age = 20" in printed
    assert 'A1  status = "adult"' in printed
    steps = answer(*given)["trace"]
    assert {"event": "value.decided", "name": "status", "value": "adult", "rule": "A1"} in steps
    assert "Ann" not in printed + str(steps)
