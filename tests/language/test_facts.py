"""Facts and settings, and which lines are which."""

import pytest

from credent.errors import Place
from credent.language.reader import parse_text
from credent.model.patterns import Pattern
from credent.model.rules import Told
from credent.model.statements import tokenize


@pytest.mark.parametrize(
    ("line", "tokens", "cf"),
    [
        ("it rains", ("it", "rains"), 1),
        ("\tit  rains.\u00a0", ("it", "rains"), 1),
        ("it rains {cf 0.85}", ("it", "rains"), 0.85),
        ("it rains, (CF = 0,85). # says Ann", ("it", "rains"), 0.85),
        ("it rains (−.5)", ("it", "rains"), -0.5),
        ("it rains {Probably  Not};", ("it", "rains"), -0.6),
        ("it rains {no}", ("it", "rains"), -1),
        ("it rains {mb 0.5}", ("it", "rains"), 0.5),
        ("“Mary Ann” came {maybe}", ("Mary Ann", "came"), 0.4),
        ('"Mary\u00a0Ann" came (CF = 0.4)', ("Mary Ann", "came"), 0.4),
        ("nausea and vomiting", ("nausea", "and", "vomiting"), 1),
        ("or gate fails", ("or", "gate", "fails"), 1),
        ("Bo asks if it hurts", ("Bo", "asks", "if", "it", "hurts"), 1),
        ("sky is not clear {cf 0.5}", ("sky", "is", "not", "clear"), 0.5),
        ("[IF x; #1] {cf 0.5}", ("IF", "x;", "#1"), 0.5),
        ("dose (2) is 38.0", ("dose", "(2)", "is", 38), 1),
        ("time is 10:30", ("time", "is", "10:30"), 1),
        ("R1", ("R1",), 1),
        ("cafe\u0301 下雨。", ("café", "下雨"), 1),
    ],
)
def test_a_line_outside_any_rule_is_a_fact(line, tokens, cf):
    (fact,) = parse_text(line).facts
    assert (tokenize(fact.sentence), fact.cf) == (tokens, cf)


def test_a_fact_keeps_its_source_and_its_line():
    facts = parse_text("IF a THEN b\na {cf 0.7, source Dr Ann}\r\n\r\nb", "x.facts").facts
    assert facts == (
        Told("a", 0.7, "Dr Ann", Place("x.facts", 2)),
        Told("b", 1.0, None, Place("x.facts", 4)),
    )


@pytest.mark.parametrize("text", ["    IF a THEN b\n    a", "IF a THEN b\n\n    a"])
def test_a_fact_may_be_indented_as_far_as_its_rule_or_after_a_blank_line(text):
    assert [fact.sentence for fact in parse_text(text).facts] == ["a"]


def test_settings_hold_wherever_they_stand():
    ruleset = parse_text(
        "a {Cukup Yakin}\nTERM cukup yakin = 0,6\nSOURCE Ann = 80%  # new\nTHRESHOLD 0.2\n"
        'ALIAS "G=1" = yellow leaves'
    )
    assert [fact.cf for fact in ruleset.facts] == [0.6]
    assert (ruleset.terms, ruleset.sources) == ((("cukup yakin", 0.6),), (("Ann", 0.8),))
    assert (ruleset.threshold, ruleset.aliases) == (0.2, (("G=1", Pattern(("yellow", "leaves"))),))


def test_a_file_may_use_the_terms_of_one_beside_it():
    ruleset = parse_text("a {often}", terms={"often": 0.66})
    assert (ruleset.facts[0].cf, ruleset.terms) == (0.66, ())


@pytest.mark.parametrize("source", ["Dan", "sensor2"])
def test_a_source_needs_no_line_of_its_own(source):
    text = f"SOURCE Ann = 0.8\nSOURCE sensor1 = 0.5\na {{source {source}}}"
    assert parse_text(text).facts[0].source == source


def test_a_file_follows_the_convention_for_mb_and_md_of_one_beside_it():
    ruleset = parse_text("a {mb 0.75, md 0.25}", measures="difference")
    assert (ruleset.facts[0].cf, ruleset.measures) == (0.5, None)
