"""An interview in the trail, and one that goes on from there."""

import pytest
from explained import RULESETS, questions
from pytest import approx

import credent
from credent import CredentError, Interview, resume_interview
from credent.review import replay, verify

ALIBI = credent.load(RULESETS / "alibi.rules")
FACTS = {f.sentence: f.cf for f in credent.load_facts(RULESETS / "alibi.facts", ALIBI)}
GOAL = "Vera is guilty"


@pytest.fixture
def trail(tmp_path):
    return tmp_path / "trail.jsonl"


def interrupt(trail, *answers, **options):
    with Interview(ALIBI, goal=GOAL, audit=trail, **options) as interview:
        for answer in answers:
            interview.undo() if answer == "undo" else interview.answer(answer)


def resumed_answers(trail, rules=ALIBI, **options):
    with resume_interview(rules, audit=trail, **{"goal": GOAL, **options}) as interview:
        return interview.answers


def test_it_goes_on_from_the_answers_that_stood_whatever_actions_did_with_them(trail):
    interrupt(trail, 0.9, "Zed", "undo", "Otto; Bo=-1", 0.8)
    with resume_interview(ALIBI, goal=GOAL, audit=trail) as interview:
        assert questions(interview, FACTS) == [
            "Vera left prints on the safe",
            "Vera has a motive",
            "Vera owes money",
        ]
        assert interview.conclusions[GOAL] == approx(0.63 + 0.45 * (1 - 0.63))
    assert verify(trail)
    replayed = replay(trail)
    assert replayed.ok
    assert not replayed.unchecked


def test_a_question_whose_values_were_unknown_is_not_asked_again(trail):
    interrupt(trail, "unknown", "unknown")
    with resume_interview(ALIBI, goal=GOAL, audit=trail) as interview:
        assert interview.question.statement == "Vera left prints on the safe"


def test_a_resumed_answer_can_be_taken_back(trail):
    interrupt(trail, 0.9, "Otto; Bo")
    with resume_interview(ALIBI, goal=GOAL, audit=trail) as interview:
        interview.undo()
    assert resumed_answers(trail) == {"Vera has an alibi": 0.9}


def test_a_finished_interview_is_not_resumed(trail):
    with Interview(ALIBI, goal=GOAL, audit=trail) as interview:
        questions(interview, FACTS)
    assert resumed_answers(trail) == {}


@pytest.mark.parametrize(
    "difference",
    [
        {"goal": "Otto is guilty"},
        {"threshold": 0.2},
        {"context": {"case": 2}},
        {"facts": {"Vera owes money": 1}},
        {"rules": credent.parse("IF ?who has an alibi AND it holds THEN ?who is guilty")},
    ],
)
def test_another_consultation_never_gets_these_answers(trail, difference):
    interrupt(trail, 0.9, context={"case": 1})
    assert resumed_answers(trail, context={"case": 1}) == {"Vera has an alibi": 0.9}
    assert resumed_answers(trail, **{"context": {"case": 1}, **difference}) == {}


def test_facts_that_were_given_are_never_taken_for_answers(trail):
    interrupt(trail, facts={"Vera has an alibi": 0.9})
    assert resumed_answers(trail) == {}


def test_each_of_two_cases_in_one_trail_gets_its_own_answers(trail):
    for debt, alibi in ((1, 0.9), (-1, 0.3)):
        interrupt(trail, alibi, facts={"Vera owes money": debt})
    assert resumed_answers(trail, facts={"Vera owes money": 1}) == {"Vera has an alibi": 0.9}


def test_an_edited_trail_is_not_resumed(trail):
    interrupt(trail, 0.95)
    trail.write_bytes(trail.read_bytes().replace(b'"cf":0.95', b'"cf":0.15'))
    with pytest.raises(CredentError, match="only an intact trail is resumed"):
        resumed_answers(trail)
