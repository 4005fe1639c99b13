"""Bad text is refused with its line, its cause and the way out."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from credent.errors import CredentError, Place
from credent.language.reader import parse_text
from credent.language.writing import spell_ruleset

MISTAKES = [
    ("IF a\nb is so", 1, "has no THEN"),
    ("IF a\nb\nTHEN c", 2, 'AND, OR or THEN must follow "a"'),
    ("IF THEN b", 1, 'a condition must follow "IF"'),
    ("IF a AND\nTHEN b", 2, 'a condition must follow "AND"'),
    ("IF a THEN\nR2: IF b THEN c", 1, "a conclusion or an action must follow"),
    ("IF (a OR b THEN c", 1, "never closed"),
    ("IF a OR b) THEN c", 1, "closes nothing"),
    ("IF a (b OR c) THEN d", 1, "missing AND or OR"),
    ("IF a THEN b AND c", 1, 'separate conclusions with ";"'),
    ("IF a THEN b ELSE c", 1, "write a second rule"),
    ("IF a THEN b THEN c", 1, "out of place"),
    ("IF EXISTS(a) THEN b", 1, "written in Python"),
    ("IF a THEN b {cf 0.5} c", 1, '";" is missing'),
    ("IF a THEN b (0.7), c (0.2)", 1, '";" is missing'),
    ("IF a THEN RETRACT b ASSERT c", 1, '";" is missing'),
    ("IF a THEN b\n   c {cf 0.2}", 2, 'no ";" joins it'),
    ("IF a THEN b\nASSERT c", 2, 'no ";" joins it'),
    ("IF a THEN b;\n\nc", 3, "looks like a fact"),
    ("IF a THEN b {cf 0.5", 1, "no partner"),
    ('IF "Mary Ann came THEN b', 1, "never closed"),
    ("IF a THEN b CF = 0.8", 1, "needs braces"),
    ("IF a THEN b with certainty 0.8", 1, "needs braces"),
    ("IF a THEN b [cf 0.8]", 1, "needs braces"),
    ("IF a THEN Bo knows C# {cf 0.5}", 1, "would start a comment"),
    ("IF ?who's car is red THEN b", 1, "is not a variable"),
    ("IF a is ?n THEN b is 2 * ?n.", 1, "R1 cannot work out the arithmetic"),
    ("IF a THEN b {cf 85}", 1, "did you mean 0.85"),
    ("IF a THEN b (85)", 1, "between -1 and 1"),
    ("IF a THEN b {cf NaN}", 1, "not a certainty"),
    ("IF a THEN b {cf 1e999}", 1, "between -1 and 1"),
    ("IF a THEN b {probaly}", 1, 'did you mean "probably"'),
    ("IF a THEN b {salence 5}", 1, 'did you mean "salience"'),
    ("IF a THEN b {}", 1, "empty"),
    ("IF a THEN b {cf}", 1, "needs a value"),
    ("IF a THEN b {cf 0.5} (0.6)", 1, "given twice"),
    ("IF a THEN b {cf 0.5, mb 0.6}", 1, "one or the other"),
    ("IF a THEN b {mb 2}", 1, "between 0 and 1"),
    ("IF a THEN b {mb 1, md 1}", 1, "contradiction"),
    ("IF a THEN b {salience 1.5}", 1, "whole number"),
    ("IF a {salience 1} THEN b {salience 2}", 1, "one salience"),
    ("IF a {threshold 1} THEN b", 1, "below 1"),
    ("IF a {threshold 0.5} AND b THEN c", 1, "just before THEN"),
    ("IF a {cf 0.5} THEN b", 1, "takes no cf"),
    ("IF a (0.5) THEN b", 1, "takes no cf"),
    ("IF a is not b {cf ?c} THEN b", 1, "cannot name its certainty"),
    ("IF a THEN b {cf ?c}", 1, "only a sentence in a premise"),
    ("IF a THEN RETRACT b {cf 0.5}", 1, "RETRACT takes no cf"),
    ("IF a THEN CALL tell the judge", 1, "is not a call"),
    ("IF a THEN CALL tell(the judge)", 1, "one word"),
    ("IF ?t > 38,5 THEN b", 1, "decimal point"),
    ("IF ?t > 2 > 1 THEN b", 1, "needs a variable"),
    ("IF ?t > THEN b", 1, "its end is missing"),
    ("IF ?who has age > 30 THEN b", 1, "square brackets"),
    ("IF UNKNOWN ?t > 3 THEN b", 1, "takes a sentence"),
    ("R1: IF a THEN b\nR1: IF a THEN c", 2, 'x.rules:1 is already named "R1"'),
    ("a\n?who is guilty", 2, "cannot hold the variable ?who"),
    ("R1: FI a THEN b", 1, "outside any rule"),
    ("R1:\nif\0 a THEN b", 2, "outside any rule"),
    ("a\nAND b", 2, "outside any rule"),
    ("a {cf 0.5}; b {cf 0.6}", 1, "one fact"),
    ("a\n{cf 0.5}", 2, "no sentence"),
    ("a cf 0.5", 1, "needs braces"),
    ("a {salience 5}", 1, "a fact takes no salience"),
    ("[]", 1, "needs a word"),
    ("THRESHOLD", 1, "needs a number"),
    ("THRESHOLD 20", 1, "below 1"),
    ("THRESHOLD 0.2\nTHRESHOLD 0.3", 2, "0.2 at x.rules:1"),
    ("TERM sure 0.9", 1, "equals sign"),
    ("TERM sure = 9", 1, "between -1 and 1"),
    ("TERM 0.5 = 0.9", 1, "is a number"),
    ("SOURCE Ann = 2", 1, "between 0 and 1"),
    ("a {source Anne}\nSOURCE Ann = 0.8", 1, 'did you mean "Ann"'),
    ("MEASURES diference", 1, 'did you mean "difference"'),
    ("ALIAS G1 = ?who coughs", 1, "variable"),
    (f"IF {'(' * 65}a{')' * 65} THEN b", 1, "64 levels"),
    (f"IF {'(' * 100_000}a{')' * 100_000} THEN b", 1, "64 levels"),
    (f"IF {'NOT ' * 5000}a THEN b", 1, "64 levels"),
    (f"IF ?t > {'(' * 65}1{')' * 65} THEN b", 1, "64 levels"),
    (f"IF ?t > 1{' + 1' * 100} THEN b", 1, "100 operators"),
    ("a\n" + "b" * 1_000_001, 2, "1,000,000 characters"),
]


@pytest.mark.parametrize(("text", "line", "cause"), MISTAKES, ids=[m[0][:40] for m in MISTAKES])
def test_a_mistake_is_refused_with_its_line_and_its_cause(text, line, cause):
    with pytest.raises(CredentError) as refusal:
        parse_text(text, "x.rules")
    assert refusal.value.place == Place("x.rules", line)
    assert cause in str(refusal.value)


def test_bytes_are_not_text():
    with pytest.raises(CredentError, match="not from bytes"):
        parse_text(b"IF a THEN b")


PIECES = st.sampled_from(
    [
        *("IF ", " THEN ", " AND ", " or ", "NOT ", "UNKNOWN ", "ASSERT ", "RETRACT ", "CALL "),
        *("HALT", "TERM ", "SOURCE ", "ALIAS ", "THRESHOLD ", "R1", " is not ", "?x", "cf ", "mb "),
        *("source ", "salience ", "0.5", "1e999", "a", *" \n\0()[]{}\"'“”;:,.#=<-*\\（；²"),
    ]
)


@settings(max_examples=600, derandomize=True, deadline=None)
@given(st.sampled_from(["", "IF ", "IF a THEN ", "a {"]), st.lists(PIECES), st.lists(PIECES))
def test_no_text_raises_anything_but_a_placed_error(opening, first, second):
    for joint in (" THEN ", "}"):
        try:
            parse_text(opening + "".join(first) + joint + "".join(second))
        except CredentError as error:
            assert error.place.line >= 1


@pytest.mark.parametrize("conclusion", ["[sum is ?a + 1]", "score is ?a - ?b", "?a + ?b is a pair"])
def test_a_sign_in_a_conclusion_may_be_a_word(conclusion):
    rules = parse_text(f"IF ?a meets ?b THEN {conclusion}")
    assert str(rules.inferences[0].conclusion) == conclusion.strip("[]")
    assert conclusion in spell_ruleset(rules)
