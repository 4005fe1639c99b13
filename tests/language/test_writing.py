"""What is written reads back as the same rules."""

import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

from credent.language.reader import parse_text
from credent.language.writing import spell_condition, spell_rule, spell_ruleset
from credent.model.conditions import And, Exists, ForAll, Not, Or, Predicate, Unknown
from credent.model.expressions import Arithmetic, Comparison
from credent.model.patterns import Pattern
from credent.model.rules import Action, Assert, Call, Halt, Inference, Retract, Ruleset, Told
from credent.model.statements import Quoted, Variable, as_token, spell, tokenize, without_not

AWKWARD = [
    *("and", "OR", "If", "then", "is", "not", "NOT", "UNKNOWN", "HALT", "CALL", "ELSE", "TERM"),
    *("cf", "0.5", "R1", "Rule", "1", "?x", "a", "发", "•", "\u200b", "\xa0", "\u2028", "\0"),
    *" \n\t()[]{}\"'“”‘’«;:,.#=<>-\\（；，。",
]
TEXTS = st.lists(st.sampled_from(AWKWARD), min_size=1, max_size=3).map("".join)
NUMBERS = st.integers(-99, 99) | st.floats(allow_nan=False, allow_infinity=False).map(as_token)
VARIABLES = st.sampled_from([Variable("x"), Variable("y")])
TOKENS = st.one_of(st.sampled_from(AWKWARD), TEXTS, TEXTS.map(Quoted), NUMBERS)
CFS = st.floats(-1, 1)


def rows(items, least=1):
    return st.lists(items, min_size=least, max_size=4).map(tuple)


PATTERNS = st.builds(Pattern, rows(TOKENS | VARIABLES))
OPERANDS = st.recursive(
    TOKENS | VARIABLES,
    lambda inner: st.builds(Arithmetic, st.sampled_from("+-*/"), inner, inner),
    max_leaves=4,
)
CONDITIONS = st.recursive(
    st.one_of(
        PATTERNS,
        st.builds(evolve, PATTERNS, certainty=VARIABLES),
        st.builds(Unknown, PATTERNS),
        st.builds(Comparison, st.sampled_from(["<", ">=", "==", "!="]), VARIABLES, OPERANDS),
    ),
    lambda inner: st.one_of(
        st.builds(And, rows(inner, 2)), st.builds(Or, rows(inner, 2)), st.builds(Not, inner)
    ),
    max_leaves=5,
)
SOURCES = st.none() | TEXTS
OPTIONS = {"salience": st.integers(-9, 9), "threshold": st.none() | st.floats(0, 0.99)}
EFFECTS = st.one_of(
    st.builds(Assert, PATTERNS, CFS, SOURCES),
    st.builds(Retract, PATTERNS, SOURCES),
    st.builds(Call, st.just("notify"), rows(TOKENS | VARIABLES, 0)),
    st.just(Halt()),
)
RULES = st.one_of(
    st.builds(Inference, TEXTS, CONDITIONS, PATTERNS, CFS, SOURCES, **OPTIONS),
    st.builds(Action, TEXTS, CONDITIONS, rows(EFFECTS), **OPTIONS),
)
SEEDED = settings(max_examples=300, derandomize=True, deadline=None)


def rules_of(ruleset):
    return [evolve(rule, place=None) for rule in ruleset.inferences + ruleset.actions]


@SEEDED
@given(rows(TOKENS | VARIABLES))
def test_a_statement_reads_back_as_its_tokens(tokens):
    assert tokenize(spell(tokens)) == tokens


@SEEDED
@given(RULES)
def test_a_rule_reads_back_as_itself(rule):
    assert rules_of(parse_text(spell_rule(rule))) == [rule]


@SEEDED
@given(rows(TOKENS), st.booleans(), CFS, SOURCES)
def test_a_fact_reads_back_as_itself(tokens, denied, cf, source):
    tokens = (tokens[0], "is", "not", *tokens) if denied else tokens
    sentence = spell(tokens)
    (fact,) = parse_text(spell_ruleset(Ruleset(facts=(Told(sentence, cf, source),)))).facts
    assert (tokenize(fact.sentence), fact.cf, fact.source) == (tokens, cf, source)
    assert not (without_not(tokenize(sentence)) and fact.sentence.startswith("["))


@SEEDED
@given(TEXTS, rows(TOKENS))
def test_a_source_and_an_alias_read_back_under_any_name(name, tokens):
    written = Ruleset(sources=((name, 0.5),), aliases=((name, Pattern(tokens)),))
    read = parse_text(spell_ruleset(written))
    assert (read.sources, read.aliases) == (written.sources, written.aliases)


def test_a_tidy_file_is_written_as_it_was_read():
    text = (
        "THRESHOLD 0.2\nTERM cukup yakin = 0.6\nSOURCE Ann = 0.8\nMEASURES apart\n\n"
        "first: IF c THEN HALT\n"
        "R1: IF a AND (b OR NOT c) THEN d {cf 0.7, source Ann}; e {cf -0.2}; RETRACT a\n"
        'Rule 2: IF [nausea and vomiting] {threshold 0.5, salience 3} THEN "Bo" is ill {cf 1}\n\n'
        "a\nsky is not clear {cf 0.5}\n"
    )
    assert spell_ruleset(parse_text(text)) == text


def test_two_different_rules_of_one_name_are_told_apart():
    a, b, c = (Pattern((word,)) for word in "abc")
    text = spell_ruleset(Ruleset((Inference("R1", a, c), Inference("R1", b, c))))
    assert text == "R1: IF a THEN c {cf 1}\nR1.1: IF b THEN c {cf 1}\n"


class Alibi:
    pass


ALIBI = Pattern((Variable("who"), "bar"), Alibi, ("who", "at"))


@pytest.mark.parametrize(
    ("condition", "text"),
    [
        (Not(ALIBI), "NOT Alibi(who=?who, at='bar')"),
        (Exists(Pattern(("a",))), "EXISTS(a)"),
        (ForAll(Pattern(("a",)), Pattern(("b",))), "FORALL(a, b)"),
        (Predicate(abs), "TEST(abs)"),
    ],
)
def test_what_only_python_can_say_is_spelled_for_people(condition, text):
    assert spell_condition(condition) == text
