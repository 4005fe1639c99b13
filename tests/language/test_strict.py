"""What would pass for rule language and mean something else is refused, and plain prose is not."""

import pytest

import credent
from credent import CredentError
from credent.language.reader import parse_text
from credent.language.writing import spell_ruleset

STRAY_CERTAINTIES = [
    *("CF 60", "CF 60%", "cf -1", "cf=0.6", "CF: 60", "CF0.6", "\\cf 0.4", "cf 0,6", "CF 60."),
    *("with certainty 30", "with a certainty factor of 0.3", "(with certainty 0.3)"),
    *("with confidence 80%", "with 80% certainty", "with probability 0.7", "certainty 0.8"),
    *("dengan keyakinan 80%", "bobot 0.8", "MB 0.8 MD 0.1", "(confidence: 0.8)"),
    *("[0.4]", "[cf 0.4]", "[80%]", "[-1]", "<0.8>", "@0.8", "@ 80%"),
    *("certainty 60", "(certainty 60)", "confidence=60"),
]


@pytest.mark.parametrize("ending", STRAY_CERTAINTIES)
@pytest.mark.parametrize("line", ["IF a THEN it rains {}", "IF a THEN ASSERT it rains {}", "b {}"])
def test_a_certainty_without_braces_is_not_swallowed_by_the_sentence(line, ending):
    with pytest.raises(CredentError, match=r"<rules>:1: the certainty in .* needs braces"):
        credent.parse(line.format(ending))


SLIPS = [
    ("IF a THEN it rains, 0.8", "needs braces"),
    ("IF a THEN with certainty 0.7 it rains", "needs braces"),
    ("IF a THEN there is suggestive evidence (0.7) that it rains", "needs braces"),
    ("IF it is wet CF 60 THEN it rains", "needs braces"),
    ("if it is dark then light the lamp else open the blinds", '"else" in .* not part'),
    ("if it is dark then light the lamp, otherwise open the blinds", '"otherwise" in'),
    ("IF it is dark THEN light the lamp; Else open the blinds", '"Else" in'),
    ("IF it is dark THEN light the lamp unless it is late", '"unless" in'),
    ("IF it is dark THEN NOT it is day", "NOT cannot stand after THEN"),
    ("IF it goes to ?land AND ?land not in [Peru, Chile] THEN it flies", "value in a list"),
    ("IF it goes to ?land AND ?land is one of (Peru, Chile) THEN it flies", "value in a list"),
    ("IF age is ?n AND ?n between 18 AND 65 THEN it fits", "no comparison"),
    ("IF age is ?n AND even(?n) THEN it fits", 'no function "even"'),
    ("IF today is ?day AND ?day != 25/12/2030 THEN it opens", "25/12/2030 .* value or a calc"),
    ("IF today is ?day AND ?day > 25-12-2030 THEN it opens", "25-12-2030 .* value or a calc"),
    ("IF today is ?day AND ?day = 2030/12/25 THEN it opens", "2030/12/25 .* value or a calc"),
    ("IF month is ?m AND ?m != 12/2030 THEN it opens", "12/2030 .* value or a calc"),
    ("IF phone is ?p AND ?p != 555-1234 THEN it rings", "555-1234 .* value or a calc"),
    ("IF amount is ?a AND ?a > 10_000 THEN big", "10_000 is not a number"),
    ("IF amount is ?a AND ?a = 2 * 5k THEN big", "5k is not a number"),
    ("IF it smokes THEN see room #5 {cf 0.2}", 'the # after "room"'),
    ("IF it smokes THEN see room # 5 {cf 0.2}", 'the # after "room"'),
    ("IF it smokes THEN see room #5", 'the # after "room"'),
    ("IF it smokes THEN tag it #urgent {cf 0.2}", 'the # after "it"'),
    ("IF it smokes THEN see room 5#b {cf 0.2}", 'the # after "5"'),
]


@pytest.mark.parametrize(("text", "cause"), SLIPS)
def test_a_slip_is_refused_with_its_line(text, cause):
    with pytest.raises(CredentError, match=f"<rules>:1: .*{cause}"):
        credent.parse(text)


@pytest.mark.parametrize("text", [text for text, _ in SLIPS])
def test_a_trails_text_is_read_with_its_slips_and_can_be_spelled_without_them(text):
    recorded = parse_text(text, recorded=True, first_language=True)
    if "10_000" not in text and "5k" not in text:
        assert parse_text(spell_ruleset(recorded)).rules == recorded.rules
    assert recorded.rules


@pytest.mark.parametrize(
    "conclusion",
    [
        *("the ratio is 0.8", "the discount is 10%", "the probability is 0.7", "weight 70"),
        *(
            "see footnote [1]",
            "room CF 60 is hot",
            "the dose (0.5) is high",
            "x = 0.8",
            "give saline, 0.9%",
            "the rate is @ 5%",
        ),
        *("try something else", "see someone else first", "he is otherwise well", "not today"),
        *("humidity is <30%", "p is <0.05", "he appears otherwise healthy", "the certainty is 60"),
    ],
)
def test_prose_that_only_looks_like_a_slip_is_a_sentence(conclusion):
    assert credent.consult(credent.parse(f"IF a THEN {conclusion}"), {"a": 1})[conclusion] == 1


@pytest.mark.parametrize("comment", ["# 5 days", "#note", "# {cf 0.9} was too high"])
def test_a_comment_may_follow_a_conclusion(comment):
    rules = credent.parse(f"IF a THEN b {comment}\nIF a THEN c {{cf 0.5}} #2")
    assert dict(credent.consult(rules, {"a": 1})) == {"b": 1, "c": 0.5}


def test_brackets_and_quotes_keep_what_would_be_a_slip():
    rules = credent.parse(
        'IF day is ?d AND ?d != "25/12/2030" AND 2 = ?n * 1/2 AND [?d in (a, b)] AND n is ?n\n'
        "THEN [take bus CF 60]; [see room #5] {cf 0.2}"
    )
    facts = {"day is Monday": 1, "Monday in (a, b)": 1, "n is 4": 1}
    assert dict(credent.consult(rules, facts)) == {"take bus CF 60": 1, "see room #5": 0.2}


def test_check_finds_a_word_where_a_comparison_needs_a_number():
    [finding] = credent.check(credent.parse("IF amount is ?a AND ?a > limit THEN big"))
    assert (finding.kind, finding.rules) == ("never-fires", ("R1",))
    assert '"limit" is not a number' in finding.message
