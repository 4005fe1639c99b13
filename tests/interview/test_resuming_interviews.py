"""An interview in the trail, and one that goes on from there."""

import json
import shutil
from pathlib import Path

import pytest
from explained import RULESETS, questions, reply
from pytest import approx
from random_policies import random_policy

import credent
from credent import CredentError, Interview, resume_interview
from credent.review import replay, verify

ALIBI = credent.load(RULESETS / "alibi.rules")
FACTS = {f.sentence: f.cf for f in credent.load_facts(RULESETS / "alibi.facts", ALIBI)}
GOAL = "Vera is guilty"
STORED = Path(__file__).parents[1] / "cases" / "trails"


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


FLU = credent.parse(
    "IF fever THEN flu {cf 0.6}\nIF cough THEN flu {cf 0.5}\nIF ache THEN flu {cf 0.4}"
)


@pytest.mark.parametrize("detail", ["full", "decisions"])
def test_an_answer_is_never_taken_for_a_given_fact(trail, detail):
    with credent.Trail(trail, detail=detail) as log:
        with resume_interview(FLU, {"fever": 1}, audit=log) as first:
            first.answer("yes")
        with resume_interview(FLU, {"cough": 1}, audit=log) as second:
            assert (second.answers, second.conclusions) == ({}, {"flu": 0.5})
    assert resumed_answers(trail, FLU, facts={"fever": 1}, goal=None) == {"cough": 1}


def test_a_fact_may_replace_one_that_stands_beside_the_rules(trail):
    rules = credent.parse("IF a AND b AND c AND d THEN g\na {cf 0.5}")
    with Interview(rules, {"b": 1, "a": 0.9}, audit=trail) as first:
        first.answer(0.8)
    assert resumed_answers(trail, rules, facts={"b": 1}, goal=None) == {}
    assert resumed_answers(trail, rules, facts={"a": 0.9, "b": 1}, goal=None) == {"c": 0.8}


def test_a_context_may_use_the_name_interview(trail):
    interrupt(trail, 0.9, context={"interview": 1})
    assert resumed_answers(trail, context={"interview": 2}) == {}
    assert resumed_answers(trail, context={"interview": 1}) == {"Vera has an alibi": 0.9}


def test_a_finished_interview_that_nobody_closed_is_not_resumed(trail):
    with Interview(ALIBI, goal=GOAL, audit=trail) as interview:
        questions(interview, FACTS)
        assert resumed_answers(trail) == {}


def test_an_interview_that_was_finished_under_a_mask_is_not_resumed_again(trail):
    with credent.Trail(trail, key="k") as log:
        interrupt(log, 0.9)
    with credent.Trail(trail, key="k", mask=["who"]) as log:
        with resume_interview(ALIBI, goal=GOAL, audit=log) as interview:
            questions(interview, FACTS)
        assert resumed_answers(log) == {}


@pytest.mark.parametrize(("facts", "answers"), [({"fever": 1}, {"cough": 1}), ({"cough": 1}, {})])
def test_an_interview_of_format_1_is_resumed_for_its_own_case_only(trail, facts, answers):
    shutil.copy(STORED / "interview.jsonl", trail)
    text = json.loads(trail.read_bytes().splitlines()[0])["text"]
    assert resumed_answers(trail, credent.parse(text), facts=facts, goal=None) == answers


def test_a_finished_interview_of_format_1_is_not_reopened_by_a_question_that_it_lacked(trail):
    shutil.copy(STORED / "interview_finished.jsonl", trail)
    text = json.loads(trail.read_bytes().splitlines()[0])["text"]
    assert resumed_answers(trail, credent.parse(text), goal="fever") == {}


LOAN = credent.parse("""
INPUT born: date
INPUT note: text {optional}
INPUT pay: number {private}
INPUT months: number {default 12}
IF year(born) > 2010 OR known(note) THEN LET limit = 0
IF pay / months > 100 THEN LET limit = 200
LET limit = 50
""")


def recorded_outputs(trail):
    records = map(json.loads, trail.read_text("utf-8").splitlines())
    return [each["outputs"] for each in records if each["event"] == "outputs.decided"]


def test_the_trail_has_an_output_that_was_decided_without_a_required_input(trail, tmp_path):
    with Interview(LOAN, audit=trail) as interview:
        interview.answer("2015-01-01")
    assert recorded_outputs(trail) == [{"limit": 0}]
    assert replay(trail).ok
    assert not replay(trail, rules=LOAN).changes


def test_the_trail_has_no_output_that_an_answer_could_still_change(trail):
    data = {"born": "2000-01-01", "pay": 1200}
    Interview(LOAN, data=data, audit=trail).close()
    assert recorded_outputs(trail) == [{"limit": None}]
    assert replay(trail).ok


def test_it_goes_on_from_inputs_that_were_answered_skipped_or_taken_back(trail):
    with Interview(LOAN, data={"months": 6}, audit=trail) as interview:
        for answer in ("2000-01-01", "late", "undo", None, "undo", None):
            interview.undo() if answer == "undo" else interview.answer(answer)
    with resume_interview(LOAN, data={"months": 3}, audit=trail) as other:
        assert other.inputs == {}
    with resume_interview(LOAN, data={"months": 6}, audit=trail) as interview:
        assert list(interview.inputs) == ["born", "note"]
        interview.answer(1200)
        assert interview.outputs == {"limit": 200}


def test_a_private_answer_is_not_in_the_trail_and_so_is_not_resumed(trail):
    with Interview(LOAN, audit=trail) as interview:
        for answer in ("2000-01-01", None, 98765.5):
            interview.answer(answer)
    assert "98765.5" not in trail.read_text("utf-8")
    assert replay(trail).ok
    with resume_interview(LOAN, audit=trail) as interview:
        assert interview.inputs == {}


@pytest.mark.parametrize("seed", range(15))
def test_an_interview_about_data_is_resumed_after_each_answer_and_replays(trail, seed):
    text, record, facts = random_policy(seed)
    rules, finished = credent.parse(text), False
    while not finished:
        with resume_interview(rules, audit=trail) as interview:
            if question := interview.question:
                new = {each: cf for each, cf in facts.items() if each not in interview.answers}
                interview.answer(record[str(question)] if question.input else reply(question, new))
            finished = interview.question is None
    assert recorded_outputs(trail)
    assert interview.outputs == credent.consult(rules, facts, data=record).outputs
    replayed = replay(trail)
    assert (replayed.ok, replayed.unchecked) == (True, {})
