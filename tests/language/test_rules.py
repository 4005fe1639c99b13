"""What the text of a rule means."""

import pytest
from pytest import approx

from credent.errors import Place
from credent.language.reader import parse_text
from credent.model.conditions import And, Not, Or, Unknown
from credent.model.expressions import Arithmetic, Comparison
from credent.model.patterns import Pattern
from credent.model.rules import Assert, Call, Halt, Inference, Retract
from credent.model.statements import Quoted, Variable

A, B, C, D = (Pattern((word,)) for word in "abcd")
WHO, T, U = Variable("who"), Variable("t"), Variable("u")


def words(sentence):
    return Pattern(tuple(Variable(w[1:]) if w[0] == "?" else w for w in sentence.split()))


def only_rule(text):
    ruleset = parse_text(text)
    assert not ruleset.facts
    (rule,) = ruleset.inferences + ruleset.actions
    return rule


def test_a_rule_keeps_its_name_its_parts_and_its_place():
    text = "# theft\n\nR2: IF ?who has an alibi\n    THEN ?who is guilty {cf -0.8}\n"
    premise, conclusion = words("?who has an alibi"), words("?who is guilty")
    expected = Inference("R2", premise, conclusion, -0.8, place=Place("theft.rules", 3))
    ruleset = parse_text(text, "theft.rules")
    assert (ruleset.inferences, ruleset.text, ruleset.name) == ((expected,), text, "theft.rules")


@pytest.mark.parametrize(
    "text",
    [
        "IF a AND b THEN c {cf 0.8}",
        "if a and b then c {CF .8}",
        "If a And b, Then c (CF = 0.8).",
        "IF a, AND b, THEN c. (cf=0,8)",
        "IF (a) AND (b) THEN (c) (0.8)",
        "IF(a AND b)THEN c{cf: 0,8};",
        "IF: a AND b THEN: c {80%}",
        "IF a AND b THEN c {almost certainly}  # a comment, with THEN and {cf 1}",
        "IF a\nAND b\nTHEN c\n{cf 0.8}",
        "IF\na AND\nb THEN\nc\n(CF = 0.8)",
        "IF a\r\n\r\n\tAND b\r\n# why\r\n\tTHEN c {cf 0.8}\r\n",
        "IF (\n  a AND b\n)\nTHEN c {cf 0.8}",
        "IF a AND b\rTHEN c {cf 0.8}\r",
        "\ufeffIF\u00a0a\u00a0AND\u200e b\vTHEN c\u200b {cf\u00a00.8}",
        "IF （a AND b） THEN c（CF = 0.8）。",
        "IF a AND b THEN c ｛cf ٠٫٨｝",
        "•\tIF a AND b THEN c {cf 0.8}",
    ],
)
def test_the_ways_in_which_a_rule_is_printed_all_read_alike(text):
    rule = only_rule(text)
    assert (rule.name, rule.premise, rule.conclusion, rule.cf) == ("R1", And((A, B)), C, 0.8)


@pytest.mark.parametrize("note", ["{cf −0.8}", "(CF = –0,8)", "(-.8)", "{almost certainly not}"])
def test_a_minus_may_be_typographic_or_a_word(note):
    assert only_rule(f"IF a THEN b {note}").cf == -0.8


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("R7 ", "R7"),
        ("R7: ", "R7"),
        ("R7.\t", "R7"),
        ("R7\n", "R7"),
        ("Rule 7: ", "Rule 7"),
        ("Rule: 7\n", "Rule 7"),
        ("Rule 7 – ", "Rule 7"),
        ("7) ", "7"),
        ("charge ", "charge"),
        ("look again:\n# twice\n  ", "look again"),
        ("规则一：", "规则一"),
        ('"why: not?": ', "why: not?"),
    ],
)
def test_a_label_names_the_rule(label, name):
    assert only_rule(f"{label}IF a THEN b").name == name


def test_unlabelled_rules_are_named_by_position_and_never_take_a_label():
    ruleset = parse_text("IF a THEN b\nIF a THEN c\nR2: IF a THEN d\nIF b THEN d")
    assert [rule.name for rule in ruleset.inferences] == ["R1", "R2.1", "R2", "R4"]


@pytest.mark.parametrize(
    ("text", "premise"),
    [
        ("a AND b OR c AND d", Or((And((A, B)), And((C, D))))),
        ("NOT a AND b", And((Not(A), B))),
        ("not (a or b) and c", And((Not(Or((A, B))), C))),
        ("(NOT (a)) OR ((b))", Or((Not(A), B))),
        ("UNKNOWN a AND NOT UNKNOWN (b)", And((Unknown(A), Not(Unknown(B))))),
        ("unknown substance found", words("unknown substance found")),
        ("sky is not clear", Not(words("sky is clear"))),
        ("NOT sky is NOT clear", Not(Not(words("sky is clear")))),
        ("UNKNOWN sky is not clear", Unknown(words("sky is clear"))),
        ("I should not play", words("I should not play")),
        ("[sky is not clear]", words("sky is not clear")),
        ('sky is "not" clear', words("sky is not clear")),
        ("[nausea and vomiting] OR a", Or((words("nausea and vomiting"), A))),
        ("[?who has age <=30]", words("?who has age <=30")),
        ("age is <=30", words("age is <=30")),
        ("Tim's and/or the boys' car", words("Tim's and/or the boys' car")),
        ("(fever (high) AND a)", And((words("fever (high)"), A))),
        ("the CALL failed", words("the CALL failed")),
        ("dose is 38.0", Pattern(("dose", "is", 38))),
        ("a {cf ?t} AND ?t < 0", And((Pattern(("a",), certainty=T), Comparison("<", T, 0)))),
        ("demam tinggi AND 咳嗽", And((words("demam tinggi"), words("咳嗽")))),
        ("?مريض لديه حمى", words("?مريض لديه حمى")),
    ],
)
def test_a_premise_has_the_structure_that_its_keywords_give_it(text, premise):
    assert only_rule(f"IF {text} THEN z").premise == premise


@pytest.mark.parametrize("quotes", ['""', "''", "“”", "‘’", "„“", "«»", "「」"])
def test_quotes_make_one_token_of_anything(quotes):
    terms = only_rule(f"IF {quotes[0]}a AND #b; {{c}}{quotes[1]} came THEN z").premise.terms
    assert terms == ("a AND #b; {c}", "came")
    assert type(terms[0]) is Quoted


@pytest.mark.parametrize(
    ("text", "comparison"),
    [
        ("?t>=38.5", Comparison(">=", T, 38.5)),
        ("?t ≥ −3", Comparison(">=", T, -3)),
        ("?t ≤ 1e3", Comparison("<=", T, 1000)),
        ("?t = well-known", Comparison("==", T, "well-known")),
        ("?t == 2024-10-15", Comparison("==", T, "2024-10-15")),
        ('?t<>"a and b"', Comparison("!=", T, "a and b")),
        ("?t ≠ ?u,", Comparison("!=", T, U)),
        ("?t-1-?u > (0.5)", Comparison(">", Arithmetic("-", Arithmetic("-", T, 1), U), 0.5)),
        ("1 + ?t × 2 > 0", Comparison(">", Arithmetic("+", 1, Arithmetic("*", T, 2)), 0)),
        ("((?t + 1) / 2 > 0)", Comparison(">", Arithmetic("/", Arithmetic("+", T, 1), 2), 0)),
        ("-?t < 0", Comparison("<", Arithmetic("-", 0, T), 0)),
        ("36 < ?t <= 38", And((Comparison("<", 36, T), Comparison("<=", T, 38)))),
    ],
)
def test_a_relation_with_a_variable_is_a_comparison(text, comparison):
    assert only_rule(f"IF {text} THEN z").premise == comparison


def test_each_conclusion_is_an_inference_under_the_one_name():
    rules = parse_text("IF a THEN b {cf 0.7, salience 5};\n  c is not d {cf 0.2}; d").inferences
    assert [(r.name, r.conclusion, r.cf, r.salience) for r in rules] == [
        ("R1", B, 0.7, 5),
        ("R1", words("c is d"), -0.2, 5),
        ("R1", D, 1.0, 5),
    ]


def test_action_words_need_capitals():
    assert only_rule("IF a THEN call the doctor").conclusion == words("call the doctor")


def test_an_action_rule_keeps_its_effects_in_order():
    rule = only_rule(
        "IF (a OR b) {threshold 0.6, salience -10}\n"
        "THEN RETRACT c {source Ann}; ASSERT ?who is not free {cf 0.5, source Bo};\n"
        '  CALL notify(?who, "a, (b)", 2); CALL ring; CALL wait(1); HALT.'
    )
    assert (rule.threshold, rule.salience) == (0.6, -10)
    assert rule.effects == (
        Retract(C, "Ann"),
        Assert(words("?who is free"), -0.5, "Bo"),
        Call("notify", (WHO, "a, (b)", 2)),
        Call("ring"),
        Call("wait", (1,)),
        Halt(),
    )


def test_conclusions_beside_actions_make_an_inference_and_an_action():
    ruleset = parse_text("both: IF a THEN b {cf 0.5}; HALT")
    assert [(r.name, r.conclusion) for r in ruleset.inferences] == [("both", B)]
    assert [(r.name, r.effects) for r in ruleset.actions] == [("both", (Halt(),))]


@pytest.mark.parametrize(
    ("setting", "cfs"),
    [("", [7 / 9]), ("MEASURES difference", [0.7]), ("MEASURES apart", [0.8, -0.1])],
)
def test_mb_and_md_follow_the_convention_that_the_file_names(setting, cfs):
    rules = parse_text(f"IF a THEN b {{mb 0.8, md 0.1}}\n{setting}").inferences
    assert [rule.cf for rule in rules] == approx(cfs)


def test_a_long_row_of_ors_is_not_nesting():
    rule = only_rule(f"IF {' OR '.join(f'(s{i} AND t)' for i in range(3000))} THEN z")
    assert len(rule.premise.parts) == 3000


def test_nesting_works_up_to_its_limit():
    assert only_rule(f"IF {'(' * 64}a{')' * 64} THEN z").premise == A


def test_rules_copied_with_their_markdown_fence_keep_their_lines():
    ruleset = parse_text("```rules\nIF a THEN b\n```\n")
    assert ([rule.place.line for rule in ruleset.inferences], ruleset.facts) == ([2], ())
