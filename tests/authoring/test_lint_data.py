"""`credent.check` on rules about data. Its claims are held to running every case."""

import re
from itertools import product
from random import Random

import pytest

import credent
from credent.authoring.lint import covering

INPUTS = {
    "a": "number",
    "b": "number {from 0 to 10}",
    "o": "number {optional}",
    "day": "date",
    "at": "time",
    "word": "text",
    "ok": "yes/no",
    "risk": "one of low, medium, high",
    "items": "list",
}


def check(*lines):
    """Each input that the lines name is declared below them."""
    text = "\n".join(lines)
    named = (name for name in INPUTS if re.search(rf"(?<![?\w]){name}\b", text))
    declared = "".join(f"\nINPUT {name}: {INPUTS[name]}" for name in named)
    return credent.check(credent.parse(text + declared))


def found(*lines):
    return [(each.kind, *each.rules) for each in check(*lines)]


def rows(*premises, last="LET x = 0"):
    return [*(f"R{n}: IF {each} THEN LET x = {n}" for n, each in enumerate(premises, 1)), last]


@pytest.mark.parametrize(
    ("premise", "can_fire"),
    [
        ("a > 5 AND a < 3", False),
        ("a > 5 AND a < 6", True),
        ("5 < a <= 5", False),
        ("a >= 5 AND NOT a > 5", True),
        ("b > 10", False),
        ("b >= 10", True),
        ("b < 0 OR a < 0", True),
        ("a in (1, 2) AND a not in (1, 2, 3)", False),
        ("day > 2026-01-01 AND day < 2026-01-02", False),
        ("at > 2026-01-01T00:00 AND at < 2026-01-02T00:00", True),
        ('word = "x" AND word = "y"', False),
        ('word != "x" AND word != "y"', True),
        ("risk = low AND risk = high", False),
        ("risk not in (low, medium, high)", False),
        ("ok AND NOT ok", False),
        ("UNKNOWN o AND o > 1", False),
        ("a > o AND o >= a", False),
        ("count(items) > 3 AND count(items) < 2", False),
        ("count([?u failed]) > 3 AND count([?u failed]) < 2", False),
        ("?u failed AND ?u != a AND a > 1 AND a < 0", False),
        ("NOT ramp(a, 0, 10)", False),
        ("ramp(a, 0, 10) AND a <= 0", False),
        ("ramp(a, 10, 0) AND a <= 0", True),
    ],
)
def test_a_rule_about_data_that_can_never_fire_is_found(premise, can_fire):
    assert found(f"R1: IF {premise} THEN it is odd") == [("never-fires", "R1")] * (not can_fire)


def test_choices_that_rules_conclude_may_hold_together():
    rule = "R2: IF risk = low AND risk = high THEN it is odd"
    assert found("R1: IF it rains THEN risk is high {cf 0.5}", rule) == []
    assert found("R1: IF it rains THEN risk is high", "R2: IF risk != high THEN it is odd") == []


@pytest.mark.parametrize(
    ("one", "other", "clashes"),
    [
        ("a > 5", "a <= 5", False),
        ("a >= 5", "a <= 5", True),
        ("a > 5", "ok", True),
        ("risk = low", "risk = high", False),
        ("a + 1 > 6", "a <= 5", False),
        ("ramp(a, 0, 10)", "a < 5", False),
        ("count([?u failed]) > 2", "count([?u failed]) <= 2", False),
    ],
)
def test_rules_that_data_keeps_apart_are_no_contradiction(one, other, clashes):
    rules = f"R1: IF {one} THEN it is odd", f"R2: IF {other} THEN it is not odd"
    assert found(*rules) == [("contradiction", "R2", "R1")] * clashes


def test_computed_conditions_are_duplicates_only_where_they_are_the_same():
    def pair(one, other):
        return found(*(f"IF {each} THEN it is odd {{cf 0.5}}" for each in (one, other)))

    assert pair("a > 5 AND ok", "ok AND a > 5") == [("duplicate", "R2", "R1")]
    assert pair("a > 5", "a > 6") == pair("ok", "NOT ok") == []
    assert pair("count([?u failed]) > 2", "count([?u failed]) > 2 {threshold 0.5}") == []


@pytest.mark.parametrize(
    ("premises", "losers"),
    [
        (("a > 5", "a > 10"), [("R2", "R1")]),
        (("a > 10", "a > 5"), []),
        (("a > 5", "a > 10 {salience 1}"), []),
        (("a < 5", "a >= 5", "ok"), [("R3", "R1", "R2")]),
        (("o < 5", "o >= 5", "ok"), []),
        (("a < 5 AND ok", "a < 5 AND NOT ok", "a < 1"), [("R3", "R1", "R2")]),
        (("risk != high", "risk = low AND a > 1"), [("R2", "R1")]),
        (("it rains {threshold 0.3}", "it rains {threshold 0.7}"), [("R2", "R1")]),
        (("it rains {threshold 0.7}", "it rains {threshold 0.3}"), []),
        (("it rains", "NOT it rains", "ok"), []),
        (("?u failed AND ok", "ok"), []),
        (("ok", "?u failed AND ok"), [("R2", "R1")]),
        (("true", "ok"), [("R2", "R1"), ("LET x", "R1")]),
    ],
)
def test_a_row_that_earlier_rows_cover_can_never_win(premises, losers):
    assert found(*rows(*premises)) == [("never-wins", *each) for each in losers]


def test_a_rule_that_loses_only_one_of_its_values_says_which():
    both = "R2: IF a > 9 THEN LET x = 2; LET y = 2"
    [finding] = check("R1: IF a > 1 THEN LET x = 1", both, "LET x = 0", "LET y = 0")
    assert finding.message == (
        "R2 can never win for x: wherever it fits, R1 (line 1) fits and comes first"
    )


@pytest.mark.parametrize(
    ("premises", "case"),
    [
        (("a < 18", "a > 18"), "a = 18"),
        (("a <= 17", "a >= 18"), "a = 17.5"),
        (("a < 18", "a >= 18"), None),
        (("0 <= b <= 5", "5 < b <= 10"), None),
        (("o < 18", "o >= 18"), "o = null"),
        (("day <= 2026-01-31", "day >= 2026-02-01"), None),
        (("day < 2026-01-31", "day >= 2026-02-01"), "day = 2026-01-31"),
        (("risk = low", "risk = high", "ok"), 'ok = no, risk = "medium"'),
        (('word = "other"',), 'word = "others"'),
        (("a + 1 < 5", "a >= 4"), None),
        (("it rains", "NOT it rains"), "no fact is told"),
    ],
)
def test_without_a_default_a_case_that_no_row_fits_is_given(premises, case):
    messages = [each.message for each in check(*rows(*premises, last=""))]
    assert messages == [f"no rule gives x a value when {case}"] * bool(case)


def test_a_gap_behind_another_value_is_given_as_inputs():
    band = 'LET band = if(a * 2 > 1000, "high", "low")'
    [finding] = check(band, 'IF band = "low" THEN LET x = 1')
    assert float(finding.message.rpartition("a = ")[2]) > 500


def big_table(path):
    """2,000 rows that tile age, amount and risk, but that row 3 is given again in place of one."""
    cells = [
        f"[{age}..{age + 1}),[{10 * step}..{10 * step + 10}),{risk}"
        for age, step, risk in product(range(50), range(20), ("low", "high"))
    ]
    cells[1000] = cells[1]
    lines = (f"{each},{n},s{n},yes" for n, each in enumerate(cells))
    (path / "t.csv").write_text("\n".join(["IF age,IF amount,IF risk,LET p,LET q,LET r", *lines]))
    inputs = (
        "age: number {from 0 to 49}",
        "amount: number {from 0 to 199}",
        "risk: one of low, high",
    )
    (path / "t.rules").write_text("".join(f"INPUT {each}\n" for each in inputs))
    return credent.load(path / "t.rules", path / "t.csv")


def test_a_large_table_gets_one_finding_for_a_row_and_one_for_a_gap(tmp_path):
    shadowed, gap = credent.check(big_table(tmp_path))
    assert (shadowed.kind, shadowed.place.line) == ("never-wins", 1002)
    assert "(line 3) fits" in shadowed.message
    assert re.fullmatch(r'no .* p or q or r .* age = 25, amount = \d, risk = "low"', gap.message)


def test_a_search_that_is_too_hard_says_that_it_stopped(monkeypatch):
    monkeypatch.setattr(covering, "MAX_STEPS", 2)
    assert found(*rows("a < 5", "a > 5", "a != 5 AND ok", last="")) == [("unfinished", "R1")]


@pytest.mark.parametrize(
    ("premise", "meant"),
    [
        ("vipp", "vip"),
        ("perl is fire", "peril"),
        ("claim.amont is large", "claim.amount"),
        ('"a" in tag', "tags"),
        ("NOT rout is open", "route"),
        ("[perl is fire]", None),
        ("claimant is late", None),
        ("stags are near", None),
        ("it is in perl", None),
        ("vips are here", None),
    ],
)
def test_a_sentence_with_a_misspelt_name_is_found(premise, meant):
    findings = check(
        "INPUT vip: yes/no\nINPUT peril: one of fire, theft\nINPUT claim.amount: number",
        "INPUT tags: list of text\nINPUT claimant.age: number\nLET route = 1",
        f"IF vip THEN vips are here\nIF {premise} THEN it is odd",
    )
    hints = [each.hint.split('"')[1] for each in findings if each.kind == "plain-sentence"]
    assert hints == [meant] * bool(meant)


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("IF age >= 18 THEN one may vote", "INPUT age: number"),
        ("IF born<2008-01-01 THEN one may vote", "INPUT born: date"),
        ("IF blood pressure > 140 THEN it is high", "INPUT blood_pressure: number"),
        ("IF country = NZ THEN one may vote", "INPUT country: text"),
        ("IF [age >= 18] THEN one may vote", None),
        ("IF age >= 18 THEN one may vote\nage >= 18", None),
        ("IF it drives THEN age >= 18\nIF age >= 18 THEN one may vote", None),
        ('LET route = "pay"\nIF route is pay THEN all is well', 'route = "pay"'),
        ('LET route = "pay"\nIF [route is pay] THEN all is well', None),
        ('LET route = "pay"\nIF route is hard to find THEN we are late', None),
        ('LET route = "pay"\nIF it is odd THEN route is review', 'LET route = "review"'),
        ('IF x THEN way is up\nIF way is up THEN LET way = "up"\nLET way = "no"', None),
        ("LET age = 3\nIF age is past 18 THEN one may vote", "age > 18"),
        ("LET income = 3\nIF income is stable THEN all is well", None),
    ],
)
def test_a_sentence_that_was_meant_to_be_about_a_value_is_found(text, hint):
    findings = credent.check(credent.parse(text))
    assert [(e.kind, hint in e.hint) for e in findings] == [("plain-sentence", True)] * bool(hint)


def test_a_value_that_no_rule_of_a_let_gives_is_found_once():
    route = 'IF ok THEN LET route = "review"', 'LET route = if(a > 1, "pay", "decline")'
    [finding] = check(*route, 'P: IF route = "reveiw" THEN it waits')
    assert (finding.kind, finding.hint) == ("no-such-value", 'did you mean "review"?')
    assert found(*route, 'LET y = route not in ("pay", "Pay")') == [("no-such-value", "LET y")]
    assert found(*route, 'IF route != "decline" THEN it waits') == []
    assert found("LET route = word", 'IF route = "any" THEN it waits') == []


@pytest.mark.parametrize(
    ("rule", "unused"),
    [
        ("IF it rains THEN it is wet", ["size", "cars"]),
        ("IF size is ?s AND count(cars) > 0 THEN it fits ?s", ["cars.age"]),
        ("IF size = big AND max(c.age for c in cars) > 9 THEN it is old", []),
        ("IF it rains THEN CALL log(size, cars)", []),
        ("LET ages = cars.age", ["size"]),
    ],
)
def test_an_input_that_nothing_reads_is_found(rule, unused):
    inputs = "INPUT size: one of big, small\nINPUT cars: list\nINPUT cars.age: number\n"
    messages = [each.message for each in credent.check(credent.parse(inputs + rule))]
    assert messages == [f"no rule reads the input {name}" for name in unused]


DECLARED = """
INPUT n: number {from 0 to 3}
INPUT o: number {optional}
INPUT risk: one of low, mid, high
INPUT ok: yes/no
LET band = if(n > 1, "up", "down")
"""
#: With tests against 1 and 2 alone, these stand for all values.
VALUES = {
    "n": (0, 1, 1.5, 2, 3),
    "o": (None, 0, 1, 1.5, 2, 3),
    "risk": ("low", "mid", "high"),
    "ok": (True, False),
}
PLAIN = [
    *(f"{x} {sign} {c}" for x in "no" for sign in ("<", "<=", "=", "!=", ">") for c in (1, 2)),
    *(
        "1 <= n",
        "o in (1, 2)",
        "known(o)",
        "ok",
        "risk = low",
        "risk != mid",
        "risk in (mid, high)",
    ),
]
COMPUTED = [
    *("n < o", "o <= n", "n + o > 2", "n + 1 <= 2", 'band = "up"', 'band != "down"', "n > 3"),
    *(
        "ramp(n, 1, 2)",
        "ramp(o * 1, 2, 1)",
        "if(ok, n > 1, o > 1)",
        "it rains",
        "(UNKNOWN it rains)",
    ),
]


def premise(random, tests, depth=2):
    if not depth or random.random() < 0.3:
        return "NOT " * (random.random() < 0.2) + random.choice(tests)
    word = random.choice([" AND ", " AND ", " OR "])
    inside = word.join(premise(random, tests, depth - 1) for _ in range(2))
    return f"{'NOT ' * (random.random() < 0.2)}({inside})"


@pytest.mark.parametrize("seed", range(60))
def test_findings_agree_with_running_every_case(seed):
    """They are never false and, where rows test only inputs against constants, none is missed."""
    random, is_plain = Random(seed), seed % 2
    tests, notes = (
        PLAIN + COMPUTED * 2 * (not is_plain),
        ["", "", " {threshold 0.6}", " {salience 1}"],
    )
    premises = [premise(random, tests) + random.choice(notes) for _ in range(random.randint(3, 7))]
    rules = credent.parse(DECLARED + "\n".join(rows(*premises, last="")))
    told = [{}, *({"it rains": cf} for cf in (-1, -0.5, 0, 0.5, 1) if "rains" in rules.text)]
    winners = {
        credent.consult(rules, facts, data=dict(zip(VALUES, values))).outputs["x"]
        for facts, *values in product(told, *VALUES.values())
    }
    losers = {f"R{n}" for n in range(1, len(premises) + 1) if n not in winners}
    findings = credent.check(rules)
    reported = {each.rules[0] for each in findings if each.kind in ("never-fires", "never-wins")}
    gaps = [each for each in findings if each.kind == "no-rule-fits"]
    assert reported == losers if is_plain else reported <= losers
    assert bool(gaps) == (None in winners) or not is_plain
    for gap in gaps:
        lines = re.findall(r"\w+ = [^,]+", gap.message)
        shared = "n = 0\nrisk = low\nok = no\nCASE\n"
        cases = credent.parse_cases(shared + "\n".join([*lines, "EXPECT x = null"]), rules)
        assert credent.run_cases(rules, cases)
