"""Backward chaining: what is asked, what is not, and the certainty that it comes to."""

import random
from contextlib import suppress

import pytest
import reference
from explained import RULESETS, questions, random_case, random_case_with_actions, reply, shipped
from overlapping import PEOPLE, overlapping_case
from pytest import approx

import credent
from credent import CredentError, Interview

FOOTBALL = {"I believe it will rain": 0.95, "rain is forecast": 0.85}
FEVER = "IF heat is ?t AND ?t >= 38.5 AND it aches THEN fever {cf 0.8}"
GOAL = "Ann shows z"


def load(name):
    return credent.load(RULESETS / f"{name}.rules")


def facts_of(name):
    told = credent.load_facts(RULESETS / f"{name}.facts", load(name))
    return {fact.sentence: fact.cf for fact in told}


def test_football_takes_two_questions():
    interview = Interview(load("football"))
    assert questions(interview, FOOTBALL) == list(FOOTBALL)
    assert interview.conclusions == approx({"I should not play": 0.869895})


@pytest.mark.parametrize("seed", range(100))
def test_asking_reaches_the_certainty_that_telling_all_the_facts_does(seed):
    rules, facts, threshold = random_case(seed)
    ruleset = credent.parse(reference.as_text(rules))
    expected = reference.evaluate(rules, facts, threshold)
    for goal in ("Ann shows e", "Ann shows g", GOAL):
        interview = Interview(ruleset, goal=goal, threshold=threshold)
        asked = questions(interview, facts)
        assert len(asked) == len(set(asked))
        assert interview.conclusions[goal] == approx(expected.get(goal, 0), abs=1e-9)


@pytest.mark.parametrize("seed", range(30))
def test_a_goal_with_a_variable_is_decided_for_everyone(seed):
    rules, facts, threshold = random_case(seed)
    ruleset = credent.parse(reference.as_text(rules))
    interview = Interview(ruleset, goal="?who shows z", threshold=threshold)
    questions(interview, facts)
    expected = reference.evaluate(rules, facts, threshold)
    for goal in ("Ann shows z", "Bo shows z", "Cy shows z"):
        assert interview.conclusions.get(goal, 0) == approx(expected.get(goal, 0), abs=1e-9)


@pytest.mark.parametrize("seed", range(40))
def test_it_asks_for_what_action_rules_need_and_makes_no_call(seed):
    text, facts = random_case_with_actions(seed)
    interview = Interview(credent.parse(text), goal=GOAL)
    questions(interview, facts)
    told = credent.consult(credent.parse(text), facts, functions={"note": lambda who: None})
    assert interview.conclusions[GOAL] == approx(told[GOAL])


@pytest.mark.parametrize(
    ("name", "goal"),
    [("car_theft", "Mike is guilty"), ("alibi", "Vera is guilty"), ("alibi", "Vera is charged")],
)
def test_the_shipped_cases_come_out_as_when_they_are_told(name, goal):
    interview = Interview(load(name), goal=goal)
    asked = questions(interview, facts_of(name))
    assert interview.conclusions == approx({goal: shipped(name)[goal]})
    assert not any("John" in question or question == goal for question in asked)


@pytest.mark.parametrize(
    ("text", "facts", "asked"),
    [
        ("IF a AND b AND c THEN g", {"a": 1, "b": -1}, "a b"),
        ("IF a AND b THEN g", {}, "a"),
        ("THRESHOLD 0.2\nIF a AND b THEN g", {"a": 0.2}, "a"),
        ("IF NOT a AND b THEN g", {"a": 0.5}, "a"),
        ("IF UNKNOWN a AND b THEN g", {"a": 0.5}, "a"),
        ("IF UNKNOWN a AND b THEN g", {}, "a b"),
        ("IF b THEN g {cf 0.9}\nIF a AND b THEN g {cf 0.5}", {"b": -1}, "b"),
        ("IF a OR b THEN g", {"a": 1}, "a"),
        ("IF a OR b THEN g", {"a": 0.9}, "a b"),
        ("IF a AND (b OR c) THEN g", {"a": 0.3, "b": 0.5}, "a b"),
        ("IF a THEN g\nIF b THEN g {cf -0.9}", {"a": 1}, "a"),
        ("IF a THEN g\nIF b THEN g {cf -1}", {"a": 1}, "a b"),
        ("MEASURES apart\nIF a THEN g\nIF b THEN g {cf -0.9}", {"a": 1}, "a b"),
        ("IF a THEN g {cf 0.3}\nIF b THEN g {cf -0.8}\nIF c THEN g {cf 0.5}", {}, "b c a"),
        ("IF a THEN g {cf 0}\nIF b THEN other", {}, ""),
        ("IF a THEN x {cf 0.4}\nIF x {threshold 0.5} THEN g", {}, ""),
        ("IF a THEN x\nIF b THEN x {cf 0.5}\nIF UNKNOWN x THEN g", {"a": 0.1}, "a"),
        ("IF b OR c THEN x\nIF x AND b THEN g", {"b": -1}, "b"),
        (
            "IF b THEN x {cf 0.8}\nIF c THEN x {cf 0.5}\nIF a AND x THEN g",
            {"a": 0.3, "b": 1},
            "a b",
        ),
        ("IF a AND b THEN g\na {cf 0.5}", {}, "b"),
        ("IF a {cf ?c} AND ?c < 0 AND b THEN g", {"a": 0.5}, "a"),
        ("IF a {cf ?c} AND ?c < 0 AND b THEN g", {"a": -0.5, "b": 1}, "a b"),
    ],
)
def test_it_asks_only_for_facts_that_can_still_change_the_goal(text, facts, asked):
    interview = Interview(credent.parse(text), goal="g")
    assert questions(interview, facts) == asked.split()
    assert interview.conclusions["g"] == credent.consult(credent.parse(text), facts)["g"]


def test_a_transitive_rule_asks_for_the_links_that_it_extends():
    rules = credent.parse("IF ?a is above ?b AND ?b is above ?c THEN ?a is above ?c {cf 0.5}")
    interview = Interview(rules, goal="A is above D")
    questions(interview, {"A is above B": 1, "B is above C": 1, "C is above D": 1})
    assert interview.conclusions["A is above D"] == approx(0.25 + 0.25 * 0.75)


def test_a_rule_about_one_subject_leaves_the_others_to_be_asked():
    rules = credent.parse("IF a THEN Bo is here\nIF ?who is here THEN busy {cf 0.5}")
    interview = Interview(rules)
    assert questions(interview, {"Al is here": 1, "a": 1}) == ["?who is here", "a"]
    assert interview.conclusions == {"busy": 0.75}


def test_a_value_that_rules_conclude_is_not_asked_once_it_settles_the_goal():
    rules = credent.parse("IF a THEN risk is 3\nIF risk is ?r AND ?r > 2 THEN alarm")
    assert questions(Interview(rules), {"a": 1}) == ["a"]


@pytest.mark.parametrize("unread", [-1, 1])
def test_it_asks_for_a_sentence_of_which_a_rule_concludes_one_value(unread):
    rules = credent.parse(
        "IF heat is ?t AND ?t > 38 THEN fever {cf 0.9}\nIF unread THEN heat is 37"
    )
    interview = Interview(rules, goal="fever")
    assert questions(interview, {"heat is 39": 1, "unread": unread}) == ["unread", "heat is ?t"]
    assert interview.conclusions == {"fever": 0.9}


@pytest.mark.parametrize("sentence", ["{} is a suspect", "a suspect is {}"])
@pytest.mark.parametrize(("one", "other"), [("Mike", "John"), (17, 18)])
def test_a_given_subject_leaves_the_others_to_be_asked_wherever_it_stands(sentence, one, other):
    rules = credent.parse(f"IF {sentence.format('?who')} THEN busy {{cf 0.5}}")
    interview = Interview(rules, {sentence.format(one): 1})
    interview.answer(f"{one}; {other}")
    assert interview.answers == {sentence.format(other): 1}
    assert interview.conclusions == {"busy": 0.75}


def test_a_known_statement_cannot_be_given_another_certainty():
    interview = Interview(credent.parse("IF ?who lied THEN b {cf 0.5}"), {"Mike lied": 1})
    with pytest.raises(CredentError, match="known already"):
        interview.answer("Mike=0.3")


@pytest.mark.parametrize("answers", [["none", "none"], ["none", "Bo Bo"], ["Bo", "Bo Bo"]])
def test_two_questions_about_one_relation_keep_their_own_answers(answers):
    rules = credent.parse("IF ?a owes ?a THEN odd {cf 0.9}\nIF ?a owes ?b THEN odd {cf 0.5}")
    interview, later = Interview(rules), Interview(rules)
    for answer in answers:
        interview.answer(answer)
    later.take_over(interview.answers)
    assert interview.question is later.question is None
    assert later.conclusions == approx({"odd": 0.95 if "Bo Bo" in answers else 0})
    later.undo()
    assert later.question.statement == "?a owes ?b"


@pytest.mark.parametrize(
    ("goal", "found"),
    [("?x owes ?x", ["Al"]), ("Al owes ?y", ["Al", "Bo"]), ("?x owes Bo", ["Bo"])],
)
def test_a_goal_with_variables_gives_only_the_statements_that_fit_it(goal, found):
    rules = credent.parse("IF ?b paid ?a THEN ?a owes ?b")
    interview = Interview(rules, goal=goal)
    questions(interview, {"Al paid Al": 1, "Bo paid Al": 1})
    assert list(interview.conclusions) == [f"Al owes {who}" for who in found]


@pytest.mark.parametrize(("answer", "cf"), [("Wet", 0.6), ({"WET": 1}, 0.6), ('"Wet"', 0.5)])
def test_a_value_that_a_rule_spells_out_is_read_in_any_case_unless_it_is_quoted(answer, cf):
    rules = credent.parse("IF soil is ?s THEN rot {cf 0.5}\nIF soil is wet THEN rot {cf 0.2}")
    interview, later = Interview(rules), Interview(rules)
    interview.answer(answer)
    later.take_over(interview.answers)
    assert interview.conclusions == later.conclusions == approx({"rot": cf})


def test_a_goal_with_a_variable_may_have_a_rules_word_in_another_case():
    rules = credent.parse("IF ?a likes ?b THEN ?a wants ?b\nIF ?a wants tea THEN ?a is thirsty")
    assert questions(Interview(rules, goal="?a wants Tea"), {}) == ["?a likes tea"]


def half_given(case, goal):
    return Interview(case.rules, dict(list(case.facts.items())[::2]), goal=goal)


@pytest.mark.parametrize("seed", range(60))
def test_overlapping_sentences_come_to_the_certainty_that_telling_all_does(seed):
    case = overlapping_case(seed)
    told = credent.consult(case.rules, case.facts)
    for goal in case.goals:
        for interview in (Interview(case.rules, goal=goal), half_given(case, goal)):
            questions(interview, case.facts)
            assert interview.conclusions[goal] == approx(told[goal], abs=1e-9)


@pytest.mark.parametrize("seed", range(60))
def test_the_order_of_words_changes_nothing_but_the_wording(seed):
    def shuffled(sentence):
        words = sentence.split()
        return " ".join(random.Random(seed).sample(words, len(words)))

    case, other = overlapping_case(seed), overlapping_case(seed, shuffled)
    for goal in case.goals:
        one, two = half_given(case, goal), half_given(other, shuffled(goal))
        assert [*map(shuffled, questions(one, case.facts))] == questions(two, other.facts)
        assert one.conclusions[goal] == approx(two.conclusions[shuffled(goal)])


@pytest.mark.parametrize("seed", range(60))
def test_an_answer_that_was_undone_or_refused_changes_no_later_question(seed):
    case, rng = overlapping_case(seed), random.Random(seed)
    for goal in case.goals:
        interview, twin = (Interview(case.rules, goal=goal) for _ in "ab")
        while question := twin.question:
            values = {tuple(rng.choices(PEOPLE, k=len(question.variables))): 1 for _ in "ab"}
            with suppress(CredentError):
                interview.answer(values if question.variables else rng.choice([1, -1, 0.4]))
                interview.undo()
            assert str(interview.question) == str(question)
            for each in (interview, twin):
                each.answer(reply(question, case.facts))
        assert (interview.question, interview.conclusions) == (None, twin.conclusions)


def test_values_that_were_taken_back_do_not_order_the_later_questions():
    interview = Interview(credent.parse("IF ?who is here AND ?who lied THEN odd {cf 0.5}"))
    interview.answer("Al; Bo")
    interview.undo()
    interview.answer("Bo; Al")
    assert questions(interview, {}) == ["Bo lied", "Al lied"]


def test_a_chain_2000_deep_needs_no_recursion():
    rules = credent.parse("".join(f"IF s{n} THEN s{n + 1}\n" for n in range(2000)))
    interview = Interview(rules)
    assert len(interview.question.why()) == 2000
    interview.answer("probably")
    assert interview.conclusions == {"s2000": 0.6}


@pytest.mark.parametrize(
    ("answer", "cf"),
    [(0.3, 0.3), ("0,3", 0.3), ("80%", 0.8), ("Yes", 1), ("n", -1), (False, -1), ("yakin", 0.7)],
)
def test_a_certainty_may_be_a_number_or_a_term(answer, cf):
    interview = Interview(credent.parse("TERM yakin = 0.7\nIF a THEN b"))
    interview.answer(answer)
    assert interview.answers == {"a": cf}


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        (39, {"39": 1}),
        ("38,5", {"38.5": 1}),
        ("39 = probably", {"39": 0.6}),
        ("Bo=0,5, Cy; Di=no", {"Bo": 0.5, "Cy": 1, "Di": -1}),
        ('"Ann; Bo=1"=0.5', {'"Ann; Bo=1"': 0.5}),
        ({"Mary Ann": 0.5}, {'"Mary Ann"': 0.5}),
        ("unknown", {'"?"': 0}),
        ("张三＝0.8；李四，王五、「赵；六」", {"张三": 0.8, "李四": 1, "王五": 1, "赵；六": 1}),
        ("٣٩٫٥=٠٫٨", {"39.5": 0.8}),
        ("أحمد، علي؛ عمر", {"أحمد": 1, "علي": 1, "عمر": 1}),
    ],
)
def test_a_sentence_with_a_variable_takes_values(answer, told):
    interview = Interview(credent.parse("IF it is ?x THEN b"))
    interview.answer(answer)
    assert interview.answers == {f"it is {value}": cf for value, cf in told.items()}
    assert interview.question is None


def test_a_term_is_not_taken_for_a_value():
    with pytest.raises(CredentError, match="a value is needed"):
        Interview(credent.parse("IF ?who lied THEN b")).answer("probably")


@pytest.mark.parametrize(("heat", "asked"), [(37, []), (39, ["it aches"]), ("unknown", [])])
def test_a_comparison_decides_whether_the_rest_is_asked(heat, asked):
    interview = Interview(credent.parse(FEVER))
    assert (interview.question.statement, interview.question.variables) == ("heat is ?t", ("t",))
    interview.answer(heat)
    assert questions(interview, {}) == asked


@pytest.mark.parametrize(
    "answer", ["hot", "39 degrees", "yes", "1,000", "39=2", "39=1; 39=0.5", "?t", ";", [39], True]
)
def test_a_bad_answer_changes_nothing(answer):
    interview = Interview(credent.parse(FEVER))
    with pytest.raises(CredentError):
        interview.answer(answer)
    assert interview.answers == {}
    assert questions(interview, {"heat is 39": 1, "it aches": 1}) == ["heat is ?t", "it aches"]
    assert interview.conclusions == {"fever": 0.8}


def test_an_answer_that_closes_a_loop_is_refused():
    rules = credent.parse("IF ?a is lit AND ?a touches ?b THEN ?b is lit {cf 0.9}")
    interview = Interview(rules, {"A is lit": 1, "B is lit": 0.5}, goal="B is lit")
    assert interview.question.statement == "?a touches B"
    with pytest.raises(CredentError, match="loop"):
        interview.answer("B")
    interview.answer("A")
    assert interview.answers == {"A touches B": 1}


def test_a_new_interview_takes_over_the_answers_of_an_earlier_one():
    earlier, later = (Interview(load("alibi"), goal="Vera is guilty") for _ in "ab")
    for answer in (0.9, {"Otto": 1, "Mary Ann": 0.5}, 0.8):
        earlier.answer(answer)
    later.take_over(earlier.answers)
    assert (later.answers, later.question) == (earlier.answers, earlier.question)
    with pytest.raises(CredentError, match="does not answer what this interview asks next"):
        later.take_over({"Vera is at large": 1})


def test_a_given_value_is_not_asked_for_again():
    assert questions(Interview(credent.parse(FEVER), {"heat is 39": 1}), {}) == ["it aches"]


def test_why_gives_the_chain_from_the_question_up_to_the_goal():
    chain = Interview(load("football")).question.why()
    assert [(link.needed, link.rule.name, link.goal) for link in chain] == [
        ("I believe it will rain", "R2", "it looks cloudy"),
        ("it looks cloudy", "R1", "I should not play"),
    ]


@pytest.mark.parametrize("seed", range(20))
def test_undo_leaves_no_trace_of_an_answer(seed):
    rules, facts, _ = random_case(seed)
    interview, twin = (Interview(credent.parse(reference.as_text(rules)), goal=GOAL) for _ in "ab")
    for _ in questions(interview, dict.fromkeys(facts, 0.6)):
        interview.undo()
    assert questions(interview, facts) == questions(twin, facts)
    assert interview.conclusions == twin.conclusions


def test_there_is_nothing_to_undo_at_the_start_or_to_answer_at_the_end():
    interview = Interview(load("football"))
    with pytest.raises(CredentError, match="no answer to take back"):
        interview.undo()
    questions(interview, FOOTBALL)
    with pytest.raises(CredentError, match="no question left"):
        interview.answer(1)


def test_a_goal_may_say_is_not():
    interview = Interview(load("car_theft"), goal="John is not guilty")
    questions(interview, facts_of("car_theft"))
    assert interview.conclusions == approx({"John is not guilty": -0.642857}, abs=1e-6)


@pytest.mark.parametrize("goal", ["Mike is gilty", "?who is gilty"])
def test_an_unknown_goal_gets_the_nearest_match(goal):
    with pytest.raises(CredentError, match=r"did you mean .* is guilty"):
        Interview(load("car_theft"), goal=goal)
