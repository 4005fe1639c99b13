"""What the cells of a decision table mean."""

import csv
from datetime import date, datetime

import pytest

import credent
from credent import CredentError


@pytest.fixture
def load(tmp_path):
    """Loads rows as `t.csv`, beside some rules. Its text must read back as the same rules."""

    def loaded(*rows, rules="", separator=","):
        with open(tmp_path / "t.csv", "w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=separator).writerows(rows)
        (tmp_path / "t.rules").write_text(rules, encoding="utf-8")
        ruleset = credent.load(tmp_path / "t.rules", tmp_path / "t.csv")
        assert essence(credent.parse(ruleset.text)) == essence(ruleset)
        return ruleset

    return loaded


def essence(ruleset):
    parts = [
        (r.name, r.premise, r.output, r.expression, r.reason, r.threshold)
        for r in ruleset.assignments
    ]
    return ruleset.inputs, parts


def output(ruleset, **data):
    return credent.consult(ruleset, data=data).outputs["y"]


def fitting(ruleset, values):
    return [value for value in values if output(ruleset, x=value) is not None]


@pytest.mark.parametrize(
    ("cell", "fits"),
    [
        ("2", [2]),
        ("-1", [-1]),
        ("−1", [-1]),
        ("= 2", [2]),
        ("< 1", [-1, 0]),
        ("<=1", [-1, 0, 1]),
        ("≥ 2", [2, 3]),
        ("> -1", [0, 1, 2, 3]),
        ("<> 0", [-1, 1, 2, 3]),
        ("> 1 + 1", [3]),
        ("[0..2]", [0, 1, 2]),
        ("[0..2)", [0, 1]),
        ("(0 .. 2]", [1, 2]),
        ("]0..2[", [1]),
        ("[-1..0.5]", [-1, 0]),
        ("[2..)", [2, 3]),
        ("(..0]", [-1, 0]),
        ("[min(1, 5)..max(0,2)]", [1, 2]),
        ("0, 3", [0, 3]),
        ("<0,>2", [-1, 3]),
        ("< 1, > 1", [-1, 0, 2, 3]),
        ("[-1..0), 1, (2..3]", [-1, 1, 3]),
        ("not(0)", [-1, 1, 2, 3]),
        ("NOT (0, 1)", [-1, 2, 3]),
        ("not([0..2))", [-1, 2, 3]),
        ("not(< 0, (1..3])", [0, 1]),
        ("200%", [2]),
        ("[50%..150%]", [1]),
    ],
)
def test_an_if_cell_fits_these_numbers_and_never_a_missing_one(load, cell, fits):
    rows = ["IF x", "LET y"], [cell, "1"]
    assert fitting(load(*rows), range(-1, 4)) == fits
    assert output(load(*rows, rules="INPUT x: number {optional}")) is None


@pytest.mark.parametrize("cell", ["-", "", "–"])
def test_a_dash_fits_a_missing_value_too(load, cell):
    assert output(load(["IF x", "LET y"], [cell, "1"], rules="INPUT x: text {optional}")) == 1


@pytest.mark.parametrize(
    ("cell", "fits"),
    [
        ("low", ["low"]),
        ("low,very high", ["low", "very high"]),
        ('"a, b", O\'Neil', ["a, b", "O'Neil"]),
        ("not(low, very high)", ["Low", "a, b", "O'Neil", "007", "-", "x"]),
        ('!= "low"', ["Low", "very high", "a, b", "O'Neil", "007", "-", "x"]),
        ("007", ["007"]),
        ('"-"', ["-"]),
        ("x", ["x"]),
    ],
)
def test_an_if_cell_fits_these_texts(load, cell, fits):
    texts = ["low", "Low", "very high", "a, b", "O'Neil", "007", "-", "x"]
    assert fitting(load(["IF x", "LET y"], [cell, "1"]), texts) == fits


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["1", "> 2", "-"], "number"),
        (["yes", "FALSE"], "yes/no"),
        (["1", "one"], "text"),
        (["NO", "SE"], "text"),
        (["yes", "no", "none"], "text"),
        (["2026-01", "2026-02"], "text"),
        (["A1", "B2", "10-12"], "text"),
        (["not known", "cash or card", "n/a", "a", "in progress"], "text"),
        (["007", "123"], "text"),
        (['"1"', '"2"'], "text"),
        (["[2026-01-01..2026-02-01)"], "date"),
    ],
)
def test_an_undeclared_column_is_a_required_input_of_the_type_of_its_cells(load, cells, kind):
    [inferred] = load(["IF x", "LET y"], *([cell, "1"] for cell in cells)).inputs
    assert (inferred.name, inferred.kind, inferred.is_required) == ("x", kind, True)


def test_a_column_of_dashes_asks_for_its_input_only_if_something_reads_it(load):
    assert load(["IF x", "LET y"], ["-", "1"]).inputs == ()
    assert output(load(["IF x", "LET y"], ["-", "x * 2"]), x=4) == 8


@pytest.mark.parametrize(
    ("kind", "cell", "fits", "misses"),
    [
        ("text", "7", "7", "007"),
        ("text", "1.50, yes", "1.50", "1.5"),
        ("number", "007", 7, 70),
        ("number {from 0 to 5}", "< 100", 5, None),
        ("yes/no", "Y", True, False),
        ('one of a, "b c"', "not(a)", "b c", "a"),
        ('one of a, "b c"', "!= b c", "a", "b c"),
        ("one of 1, 2, 3", "1, 2", 2, 3),
        ("one of 1, 2, 3", "> 1.5", 2, 1),
        ("one of yes, no, unsure", "yes", "yes", "no"),
        ("date", ">= 2026-03-01", date(2026, 3, 1), date(2026, 2, 28)),
        ("time", "[2026-03-01..2026-03-01 12:00)", datetime(2026, 3, 1), datetime(2026, 3, 1, 12)),
    ],
)
def test_a_declared_type_decides_how_cells_are_read(load, kind, cell, fits, misses):
    ruleset = load(["IF x", "LET y"], [cell, "1"], rules=f"INPUT x: {kind}")
    assert fitting(ruleset, [each for each in (fits, misses) if each is not None]) == [fits]


def test_an_unsure_choice_is_weighed_as_its_sentence(load):
    rules = "INPUT x: one of a, b\nTHRESHOLD 0.5\nIF x is a THEN it is odd"
    ruleset = load(["IF x", "LET y"], ["a", "1"], ["-", "2"], rules=rules)
    assert [credent.consult(ruleset, {"x is a": cf}).outputs["y"] for cf in (0.6, 0.4)] == [1, 2]


def test_a_cell_may_compare_with_another_input(load):
    ruleset = load(["IF x", "LET y"], ["> start", "1"], rules="INPUT start: date")
    assert output(ruleset, x="2026-01-02", start="2026-01-01") == 1


def test_a_declared_field_alone_is_its_value_and_a_plain_word_is_text(load):
    rules = "INPUT billing.town: text\nINPUT home: text"
    ruleset = load(["IF x", "LET y"], ["billing.town", "1"], ["home", "2"], rules=rules)
    known = {"billing": {"town": "Bonn"}, "home": "Kiel"}
    assert [output(ruleset, x=x, **known) for x in ("Bonn", "home", "Kiel")] == [1, 2, None]


def test_a_space_in_a_heading_is_an_underscore_in_its_input(load):
    assert output(load(["IF credit score", "LET y"], ["> 5", "credit_score"]), credit_score=7) == 7


def test_a_heading_may_be_an_expression_or_a_name_in_other_letters(load):
    rules = "INPUT due_on: date\nINPUT paid: date"
    ruleset = load(
        ["IF paid - due_on", "if Due On", "Let y"], ["> 3", "2026-01-01", 1], rules=rules
    )
    assert [output(ruleset, due_on="2026-01-01", paid=f"2026-01-0{d}") for d in "45"] == [None, 1]


def test_under_a_bare_if_a_cell_is_a_whole_condition(load):
    ruleset = load(
        ["IF", "LET y"],
        ["it is odd {threshold 0.7}", "odd"],
        ["x > 5 AND (x < 8 OR NOT it is odd)", "large"],
        rules="INPUT x: number\nIF ramp(x, 0, 10) THEN it is odd",
    )
    assert [output(ruleset, x=x) for x in (9, 6, 1)] == ["odd", "large", None]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("x", 10),
        ("x*2", 20),
        ("=x / 4", 2.5),
        ("x * 5%", 0.5),
        ("1 + 2", 3),
        ("max(0,5)", 5),
        ("x > 5", True),
        ("-3", -3),
        ("2.5%", 0.025),
        ("12345678901234567", 12345678901234567),
        ("No", False),
        ("2026-01-31", date(2026, 1, 31)),
        ('"x"', "x"),
        ('"5"', "5"),
        ("", None),
        *[
            (text, text)
            for text in (
                *("007", "n/a", "1-2", "high-risk", "not eligible", "pay in full", "cash or card"),
                *("declined (x)", "room #5", "x is too low", 'a 5" nail', "pay 1,500 now", "a; b"),
                *("one\ntwo", "{cf 0.5}", "[1..2]"),
            )
        ],
    ],
)
def test_a_let_cell_gives_this(load, cell, value):
    given = output(load(["IF x", "LET y"], ["> 0", cell]), x=10)
    assert (given, type(given)) == (value, type(value))


@pytest.mark.parametrize("separator", ";\t")
def test_a_file_may_have_decimal_commas(load, separator):
    rows = ["[0,5..1,5)", "x * 0,5"], ["1,5, 2", "round(x * 1,25, 1)"], ["-", "-1,125"]
    ruleset = load(["IF x", "LET y"], *rows, separator=separator)
    assert [output(ruleset, x=x) for x in (1, 1.5, 2, 5)] == [0.5, 1.9, 2.5, -1.125]


@pytest.mark.parametrize(
    ("separator", "first", "second", "message"),
    [
        (",", "1,5", "1", 'column A ("IF x"): the comma in "1,5"'),
        (",", "1", "1,5", 'column B ("LET y"): the comma in "1,5"'),
        (",", "1", "x * 0,5", 'the comma in "0,5"'),
        (",", "> 1,000", "1", "could be 1000 or 1.000"),
        (";", "> 1.000", "0,5", "could be 1000 or 1.000"),
        (";", "1,5", "0.5", 'the comma in "1,5"'),
        (";", "1,2,3", "1", 'the comma in "1,2,3"'),
        (";", "1", "round(x*2,1)", "one number or two"),
        (",", "18-65", "1", '"18-65" is not a number'),
        (",", "[18, 65)", "1", "a range as in [18..65)"),
        (",", "18..65", "1", "a range as in [18..65)"),
        (",", "x > 18", "1", "write >= 18"),
        (",", "01/03/2026", "1", "is no ISO date"),
        (",", "2026-02-30", "1", "is no ISO date"),
        (",", "1-Mar-26", "1", "is no ISO date"),
        (",", ">= 18, < 65", "1", "fits every value"),
        (",", "not(<= 65, > 18)", "1", "fits every value"),
        (",", "!= 1, != 2", "1", "fits every value"),
        (",", "*", "1", "- for any value"),
        (",", "[5..1]", "1", "nothing is in this range"),
        (",", ">", "1", "a value must follow >"),
        (",", "1, , 2", "1", "cannot be an item"),
        (",", "not(1), not(2)", "1", "cannot be an item"),
        (",", "> limt", "1", 'unknown name "limt"'),
        (",", "> 1/2/2026", "1", "is no ISO date"),
        (",", "1", "amont * 2", 'column B ("LET y"): unknown name "amont"'),
        (",", "1", "rond(x)", 'did you mean "round"'),
        (",", "1", "free", 'column B ("LET y"): "free" is text'),
    ],
)
def test_a_cell_that_is_unclear_is_refused_with_its_place(load, separator, first, second, message):
    with pytest.raises(CredentError) as caught:
        load(["IF x", "LET y"], ["< 0", "0"], [first, second], separator=separator)
    assert "t.csv:3: column " in str(caught.value)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("kind", "cell", "message"),
    [
        ("one of low, high", "hihg", 'did you mean "high"'),
        ("number", "many", "x must be a number"),
        ("date", "31/01/2026", "x must be a date"),
        ("list of text", "a", "x is a list"),
    ],
)
def test_a_cell_that_its_input_cannot_equal_is_refused(load, kind, cell, message):
    with pytest.raises(CredentError, match=f"(?s)t.csv:2: column A.*{message}"):
        load(["IF x", "LET y"], [cell, "1"], rules=f"INPUT x: {kind}")


def test_a_whole_condition_cannot_bring_its_own_outcome(load):
    with pytest.raises(CredentError, match=r"t\.csv:2: column A"):
        load(["IF", "LET y"], ["it rains THEN it is wet; it pours", "1"])


@pytest.mark.parametrize(
    ("cells", "can_declare"),
    [
        (["0-17", "18-64", "65+"], True),
        (["65+", "5"], True),
        (["under 18", "18 to 64", "unknown"], True),
        (["noo", "yes"], True),
        (["yse", "no"], True),
        (["not high", "high"], True),
        (["Low or medium", "low"], True),
        (["low/medium", "low", "medium"], True),
        (["in (low, medium)"], False),
        (["not in (low, medium)"], False),
        (["any", "low"], False),
        (["Otherwise", "1"], False),
        (["else", "yes"], False),
    ],
)
def test_text_that_was_meant_as_a_test_is_refused_with_a_way_out(load, cells, can_declare):
    def table(form):
        return ["IF x", "LET y"], *([form.format(cell), at] for at, cell in enumerate(cells))

    with pytest.raises(CredentError, match=r"(?s)t.csv:2: column A.*quotes") as caught:
        load(*table("{}"))
    assert output(load(*table('"{}"')), x=cells[0]) == 0
    assert ("INPUT x: text" in str(caught.value)) == can_declare
    if can_declare:
        assert output(load(*table("{}"), rules="INPUT x: text"), x=cells[0]) == 0


@pytest.mark.parametrize("rules", ["INPUT x: one of any, all", 'LET x = "not any"'])
def test_a_choice_or_the_text_of_a_let_may_look_like_a_test(load, rules):
    cells = ["any"] if "INPUT" in rules else ["not any", '"any"']
    ruleset = load(["IF x", "LET y"], *([cell, 1] for cell in cells), rules=rules)
    assert output(ruleset, **{each.name: "any" for each in ruleset.inputs}) == 1


@pytest.mark.parametrize(
    "cell",
    ["amout*0.02", "amout/2", "amount * 0.02)", "round(amount * 2", "amount +", "2*Amout"],
)
def test_arithmetic_with_a_slip_is_text_only_in_quotes(load, cell):
    with pytest.raises(CredentError, match=r"(?s)t.csv:2: column B.*quotes"):
        load(["IF amount", "LET y"], ["> 0", cell])
    assert output(load(["IF amount", "LET y"], ["> 0", f'"{cell}"']), amount=1) == cell


@pytest.mark.parametrize("cell", ["Zone-2", "zone 1+", "zone 1-2", "Zones/day", "a) zone 2", "4*"])
def test_a_label_that_holds_a_name_is_text(load, cell):
    assert output(load(["IF zone", "LET y"], ["> 0", cell]), zone=1) == cell
