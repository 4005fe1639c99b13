"""What expressions give, and which text is one. The expected values are worked by hand."""

from datetime import date, datetime, timezone

import pytest

import credent
from credent import CredentError
from credent.language.reader import parse_text
from credent.language.writing import spell_ruleset
from credent.model.conditions import patterns_in
from credent.trail.codec import as_data

INPUTS = """\
INPUT n: number {default 7}
INPUT gap: number {optional}
INPUT maybe: yes/no {optional}
INPUT length: number {default 2}
INPUT name: text {default "Ann Lee"}
INPUT kind: one of theft, low-risk, "water damage" {default low-risk}
INPUT day: date {default 2026-01-31}
INPUT at: time {default 2026-01-31T09:30}
INPUT none: list of number {default []}
INPUT absent: list of number {optional}
INPUT tags: list of text {optional}
INPUT orders: list {optional}
INPUT orders.cost.net: number {optional}
INPUT orders.lines: list {optional}
INPUT orders.lines.price: number
"""
DATA = {
    "tags": ["a", None, "007"],
    "orders": [
        {"cost": {"net": 0.1}, "lines": [{"price": 1}, {"price": 2}]},
        {"cost": {"net": 0.2}, "lines": [{"price": 4}]},
        {},
    ],
}

VALUES = {
    # Arithmetic
    "0.1 + 0.2": 0.3,
    "0.1 + 0.2 = 0.3": True,
    "1 / 3 * 3 = 1": True,
    "1 / 3": 0.333333333333333,
    "100.1 - 100": 0.1,
    "0.1 + 0.2 - 0.3": 0,
    "(1000 + 1 / 3 - 1000) * 3 > 0.9999999999": True,
    "6 / 2": 3,
    "2 + 3 * 4 ^ 2": 50,
    "2 ^ 3 ^ 2": 512,
    "(2 ^ 3) ^ 2": 64,
    "-2 ^ 2": -4,
    "(-2) ^ 2": 4,
    "2 ^ -1": 0.5,
    "n - (2 - 1)": 6,
    "n-1": 6,
    "n^2": 49,
    "10 ^ 20 + 1": 10**20 + 1,
    "round(2.675, 2)": 2.68,
    "round(1.005, 2)": 1.01,
    "round(-2.5)": -3,
    "round(1250, -2)": 1300,
    "round(1e300, 2) > 0": True,
    "floor(4.35 * 100)": 435,
    "ceil(1.1 * 100)": 110,
    "mod(-7, 3)": 2,
    "mod(0.3, 0.1)": 0,
    "MAX(0,5)": 5,
    "min(n, 9, 3)": 3,
    "sqrt(16) + abs(-1) + ln(exp(2))": 7,
    'number(" 007") + number("1000.10")': 1007.1,
    "ramp(n, 5, 13)": 0.25,
    "ramp(n, 13, 5)": 0.75,
    "ramp(n, 0, 1)": 1,
    # Truth
    "1 < n <= 7": True,
    "(n > 1) = yes": True,
    "not -1 < n": False,
    "n in (1, 7) and n not in (2, 3)": True,
    "0.1 + 0.2 in (0.3, 1)": True,
    '"007" in tags': True,
    "kind = low-risk": True,
    'kind in (theft, "water damage")': False,
    # Text
    'lower(name)+" "+upper(trim(" x"))': "ann lee X",
    "length(name) + length": 9,
    'contains(name, "n L") and startswith(name, "A") and not endswith(name, "E")': True,
    "text(0.1 + 0.2) + text(day) + text(4.0)": "0.32026-01-314",
    '"a; b {c} # d"': "a; b {c} # d",
    '"2026-01-31"': "2026-01-31",
    # Dates
    "day + 1": date(2026, 2, 1),
    "day - 2025-12-31": 31,
    'day > "2026-01-30"': True,
    "at + hours(15)": datetime(2026, 2, 1, 0, 30),
    "at - 2026-01-31T03:30": 0.25,
    "at - 2026-01-31T09:20 <= minutes(10)": True,
    "2026-01-31T10:00+01:00 = 2026-01-31T09:00Z": True,
    "2026-01-31T09:00Z + 0": datetime(2026, 1, 31, 9, tzinfo=timezone.utc),
    "years(2008-01-31, day) * 100 + years(2008-02-01, day)": 1817,
    "years(2024-02-29, 2025-02-28)": 0,
    "year(day) + month(day) + day(day) + weekday(day) + hour(at)": 2026 + 1 + 31 + 6 + 9,
    "date(at) = day": True,
    "max(day, 2026-02-01)": date(2026, 2, 1),
    # Lists
    "count(tags)": 2,
    "count(orders) * 10 + count(orders.cost.net)": 32,
    "sum(orders.cost.net)": 0.3,
    "mean(o.cost.net for o in orders)": 0.15,
    "orders.lines.price": [1, 2, 4],
    "max(sum(l.price for l in o.lines) for o in orders if o.cost.net < 1)": 4,
    "sum(p-1 for p in orders.lines.price if p > 1)": 4,
    "any(o.cost.net > 0.15 for o in orders) and all(o.cost.net > 0 for o in orders)": True,
    "count(none) + sum(none)": 0,
    "any(x > 0 for x in none)": False,
    "all(x > 0 for x in none)": True,
    # Missing values
    **dict.fromkeys(["mean(none)", "min(none)", "count(absent)", "1 in absent"]),
    **dict.fromkeys(["gap + 1", "max(gap, 1)", "gap = gap", "not maybe", "if(maybe, 1, 2)"]),
    **dict.fromkeys(["maybe and true", "maybe or false", "null"]),
    **dict.fromkeys(["all(t <= gap for t in none)", "sum(p * gap for p in orders.lines.price)"]),
    "count(p for p in orders.lines.price if not known(gap) or p > gap)": 3,
    "count(sum(l.price * o.cost.net for l in o.lines) for o in orders)": 2,
    "maybe and false": False,
    "maybe or true": True,
    "known(gap) or known(gap + 1)": False,
    "if(known(gap), gap, 5)": 5,
    "if(n = 7, 1, n / 0)": 1,
    "n = 0 and 1 / 0 > 1": False,
}


@pytest.mark.parametrize("expression", VALUES)
def test_an_expression_gives_its_value_and_reads_back_as_itself(expression):
    rules = credent.parse(f"{INPUTS}LET x = {expression}")
    value = credent.consult(rules, data=DATA).outputs["x"]
    assert (value, type(value)) == (VALUES[expression], type(VALUES[expression]))
    assert as_data(credent.parse(spell_ruleset(rules))) == as_data(rules)


def test_a_value_keeps_all_its_digits_for_the_next_one():
    rules = credent.parse("LET third = 1 / 3\nLET whole = third * 3")
    assert credent.consult(rules).outputs == {"third": 0.333333333333333, "whole": 1}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("LET x = day > 5", r'">" cannot take \(date, number\)'),
        ("LET x = day < at", r"cannot take \(date, time\)"),
        ("LET x = name + 1", r"cannot take \(text, number\)"),
        ("LET x = sum(tags)", "list of text"),
        ("LET x = round(1, 2, 3)", "cannot take"),
        ("LET x = if(n, 1, 2)", "where a yes/no is needed"),
        ('LET x = if(maybe, 1, "a")', "mixes a number with a text"),
        ("LET x = gap = null", "known"),
        ("LET x = nmae", 'unknown name "nmae"\n.*"name"'),
        ("LET x = pay", "put it in quotes"),
        ("LET x = today()", "pass the date in"),
        ("LET x = lenght(name)", 'did you mean "length"'),
        ("LET x = 2026-02-30", "neither a number nor a date"),
        ("LET x = 31/12/2030", "value or a calculation"),
        ("LET x = 1,5", "decimal point"),
        ("LET x = sum(o.price for o in orders)", 'o has no field "price"'),
        ("LET x = orders.price", 'unknown name "orders.price"'),
        ("LET x = count(o for o in n)", "where a list is needed"),
        ("LET x = (1 +", "never closed"),
        ("LET _x = 1", "cannot be a name"),
        ("LET n = 1", "n is an input"),
        ("LET x = 1 {cf 0.5}", "LET takes no cf"),
        ("LET x = 1 {salience 3}", "a default takes no salience"),
        ("IF kind = thieft THEN b", 'not among the choices of kind\n.*"theft"'),
        ('IF kind in (theft, "fire") THEN b', "not among the choices"),
        ("IF kind is thieft THEN b", "not among the choices"),
        ("IF kind is water damage THEN b", "needs its quotes"),
        ("IF a THEN kind is thieft", "not among the choices"),
        ("IF n THEN b", "where a yes/no is needed"),
        ("IF Maybe THEN b", 'did you mean "maybe"'),
        ("IF claim.verified THEN b", 'unknown name "claim.verified"'),
        ("IF n is 5 THEN b", "test no value"),
        ("IF n between 1 and 5 THEN b", "test no value"),
        *((f"IF {each} THEN b", "test no value") for each in ("n over 18", "n greater than gap")),
        *((f"IF {each} THEN b", "test no value") for each in ("n is known", "!maybe", "2 * n")),
        ("IF 2 * ramp(n, 1, 9) THEN b", "test no value"),
        ("IF kind is low-risk or theft THEN b", '"theft" alone would be a sentence'),
        *((f"IF a THEN LET {each}", "give no value") for each in ('r := "y"', "total fee = 3")),
        ("IF a THEN LET r = 1; LET r is 2", "give no value"),
        ("INPUT p: list {private}\nINPUT p.ill: yes/no", "cannot be private"),
        ("IF n + 1 THEN b", "test no value"),
        ("IF name in [a, b] THEN b", "test no value"),
        ("IF max(n, 1) + 1 THEN b", "test no value"),
        ("IF n > 1 THEN x = 2", "give no value"),
        ("IF n > 1 THEN let x = 2", "give no value"),
        ("IF ?a costs ?p AND ?p > limt THEN b", 'unknown name "limt"'),
        ("IF a AND ?t = tags THEN b", "holds one value"),
        ("IF sum([?a costs ?p]) > 1 THEN b", "needs a value for each statement"),
        ("INPUT age: integer", "no known type"),
        ("INPUT age: number {optinal}", 'did you mean "optional"'),
        ("INPUT age: number {from 5 to 1}", "must be at"),
        ("INPUT age: number {from 0, default -1}", "must be at least 0"),
        ("INPUT age: text {from 0}", "has a range"),
        ("INPUT age: one of a, A", "twice"),
        ("INPUT age: one of a b", "one word"),
        ("INPUT age: yes/no {private}", "cannot be private"),
        ("INPUT a._b: number", "cannot be a name"),
        ("INPUT n: text", "declared otherwise"),
        ("INPUT n.part: text", "cannot be a field of n"),
        (f"INPUT {'.'.join('a' * 33)}: text", "limit of 32"),
    ],
)
def test_a_mistake_is_refused_when_it_loads_with_its_line(line, message):
    with pytest.raises(CredentError, match=message) as refusal:
        credent.parse(INPUTS + line)
    assert refusal.value.place.line == (INPUTS + line).count("\n") + 1


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("n / (length - 2)", r"n / \(length - 2\), with n = 7, length = 2: division by zero"),
        ("sqrt(-n)", "-7 has no square root"),
        ("ln(0)", "0 has no logarithm"),
        ("(-8) ^ 0.5", "must be whole"),
        ("9 ^ 9 ^ 9", "past the limit"),
        ("1e308 * 10", "past the limit"),
        ("number(name)", '"Ann Lee" is not a number'),
        ("day + 0.5", "must be whole"),
        ("day + 1e9", "outside the years"),
        ("at = 2026-01-31T09:30Z", "one time has a zone"),
        ("max(at, 2026-01-31T09:30Z)", "one time has a zone"),
        ("at < 2026-01-31T09:30Z", "one time has a zone"),
    ],
)
def test_what_cannot_be_worked_out_names_the_rule_and_the_values(expression, message):
    rules = credent.parse(f"{INPUTS}fee: IF n > 0 THEN LET x = {expression}")
    with pytest.raises(CredentError, match=f"<rules>:16: fee cannot work out .*{message}"):
        credent.consult(rules)


@pytest.mark.parametrize(("start", "sign", "limit"), [("2", "*", "1e"), ('"ab"', "+", "1,000,000")])
def test_a_value_that_doubles_at_each_step_is_stopped(start, sign, limit):
    steps = "".join(f"LET x{n + 1} = x{n} {sign} x{n}\n" for n in range(200))
    with pytest.raises(CredentError, match=f"limit of {limit}"):
        credent.consult(credent.parse(f"LET x0 = {start}\n{steps}"))


def test_an_expression_at_the_limits_runs():
    nested = "".join(f"if(gap = {n}, {n}, " for n in range(63)) + "-1" + ")" * 63
    rules = credent.parse(f"{INPUTS}LET x = {nested}\nLET y = {' + '.join(['gap'] * 101)}")
    assert credent.consult(rules, data={"gap": 62}).outputs == {"x": 62, "y": 6262}


def test_chains_inside_chains_are_refused_before_they_multiply():
    with pytest.raises(CredentError, match="too large"):
        credent.parse("LET x = " + "true = (" * 45 + "true" + ") = true" * 45)


@pytest.mark.parametrize(
    "sentence",
    [
        *("age >= 18", "count is high", "sum of fears", "let it be", "rain in spain", "a.b"),
        *("?x in stock", "count(cells)", "level in (range)", "dose(high) is given", "true"),
    ],
)
def test_without_an_input_or_a_let_a_sentence_stays_a_sentence(sentence):
    rules = credent.parse(f"IF {sentence} THEN LET the dog out")
    told = sentence.replace("?x", "tea")
    assert credent.consult(rules, {told: 0.5})["LET the dog out"] == 0.5


@pytest.mark.parametrize(
    "sentence", ["[n >= 18]", "[maybe]", "[a.b]", "?x in stock", "n is doubtful", "[x in tags]"]
)
def test_beside_inputs_brackets_keep_a_sentence_and_it_is_written_back_as_one(sentence):
    rules = credent.parse(f"{INPUTS}IF {sentence} THEN it holds")
    assert len(patterns_in(rules.inferences[0].premise)) == 1
    assert as_data(credent.parse(spell_ruleset(rules))) == as_data(rules)


@pytest.mark.parametrize("word", ["in", "for", "yes", "null", "a-b", "a,b", "a^b", "example.com"])
def test_a_variable_is_still_compared_with_any_word(word):
    rules = credent.parse(f"IF side is ?s AND ?s = {word} THEN it fits")
    assert credent.consult(rules, {f"side is {word}": 1})["it fits"] == 1


def test_a_rule_that_is_labelled_input_and_a_fact_that_starts_so_are_no_declarations():
    rules = credent.parse("INPUT check: IF INPUT signal: weak THEN it fails\nINPUT signal: weak")
    assert credent.consult(rules)["it fails"] == 1


@pytest.mark.parametrize("text", ["IF a THEN LET x = 1", "IF ?x in (a, b) THEN c", "INPUT a: text"])
def test_in_the_first_language_there_are_only_sentences(text):
    assert not parse_text(text, recorded=True, first_language=True).has_data


def test_an_expression_goes_on_while_a_parenthesis_is_open():
    rules = credent.parse(
        f"""{INPUTS}
        IF count(t for t in tags  # of any kind
                 if t != "a" and n > 0) = 1 AND if(n > 1, true, false)
        THEN LET x = max(0,5); it holds {{cf 0.5}};
             LET y = (1 +

                      2)
             {{reason "three"}}
        """
    )
    result = credent.consult(rules, data=DATA)
    assert (result.outputs, result["it holds"]) == ({"x": 5, "y": 3}, 0.5)
    assert result.reasons("y") == ["three"]


def test_a_let_that_is_indented_under_a_rule_is_not_taken_for_a_default():
    with pytest.raises(CredentError, match=r':2: .* no ";" joins it'):
        credent.parse("IF a THEN LET x = 1\n     LET y = 2")


def test_a_name_is_declared_for_the_files_beside_it(tmp_path):
    (tmp_path / "a.rules").write_text("IF age >= 18 THEN it is allowed")
    (tmp_path / "b.rules").write_text("INPUT age: number")
    rules = credent.load(tmp_path / "a.rules", tmp_path / "b.rules")
    assert credent.consult(rules, data={"age": 18})["it is allowed"] == 1


def test_errors_point_to_input_where_a_comparison_is_a_sentence():
    rules = credent.parse("IF age >= 18 THEN it is allowed")
    for arguments in ({"facts": {"age is 20": 1}}, {"data": {"age": 20}}):
        with pytest.raises(CredentError, match="INPUT age: number"):
            credent.consult(rules, **arguments)
