"""Interviews about data: what is asked, how it is answered, and that `consult` agrees."""

import json
import pickle
import random
from datetime import date

import pytest
from explained import questions, reply
from pytest import approx
from random_policies import random_policy

import credent
from credent import CredentError, Interview
from credent.loading import parse_facts

LOAN = """
INPUT age: number {from 0}
INPUT income: number
INPUT months: number {default 12}
IF age < 18 THEN LET limit = 0
LET limit = income / months
"""
ITEMS = "list\nINPUT x.name: text\nINPUT x.price: number\nINPUT x.on: date {optional}"


def asking_for(kind):
    return Interview(credent.parse(f"INPUT x: {kind}\nLET y = x"))


@pytest.mark.parametrize("seed", range(60))
def test_asking_reaches_what_consulting_the_whole_case_does(seed):
    text, record, facts = random_policy(seed)
    rules = credent.parse(text)
    whole = credent.consult(rules, facts, data=record)
    for goal, outputs in ((None, ["v0", "v1", "v2"]), ("v1", ["v1"]), ("s2", [])):
        interview = Interview(rules, goal=goal)
        asked = questions(interview, facts, record)
        assert len(asked) == len(set(asked))
        assert interview.outputs == {name: whole.outputs[name] for name in outputs}
        assert interview.conclusions == approx({s: whole[s] for s in interview.conclusions})
        assert all(v in (None, whole.outputs[n]) for n, v in interview.result.outputs.items())


@pytest.mark.parametrize("seed", range(20))
def test_undoing_and_taking_over_lead_to_the_same_questions(seed):
    text, record, facts = random_policy(seed)
    rules, rng = credent.parse(text), random.Random(seed)
    interview = Interview(rules)
    while question := interview.question:
        new = {each: cf for each, cf in facts.items() if each not in interview.answers}
        answer = record[question.statement] if question.input else reply(question, new)
        interview.answer(answer)
        if rng.random() < 0.3:
            interview.undo()
            assert interview.question == question
    copy = Interview(rules)
    copy.take_over(*json.loads(json.dumps([interview.answers, interview.inputs])))
    assert (copy.question, copy.outputs) == (None, interview.outputs)


@pytest.mark.parametrize(
    ("text", "record", "asked"),
    [
        ("IF a > 1 THEN LET x = b\nLET x = c", {"a": 2}, "a b"),
        ("IF a > 1 THEN LET x = b\nLET x = c", {"a": 0}, "a c"),
        ("IF a > 1 AND b > 1 THEN LET x = 1", {"a": 0}, "a"),
        ("IF ramp(a, 0, 4) OR b > 1 THEN LET x = 1", {"a": 1}, "a"),
        ("IF ramp(a, 0, 4) OR b > 1 THEN x", {"a": 1}, "a b"),
        ("LET x = if(a > 1, b, c)", {"a": 0}, "a c"),
        ("LET x = a > 1 or b > 1", {"a": 2}, "a"),
        ("LET y = b\nIF a > 1 AND y > 1 THEN x", {"a": 0}, "a"),
        ("IF a > 1 OR count([?w came]) > 1 THEN x", {"a": 2}, "a"),
        ("IF ?w came AND a > 1 THEN x", {}, "?w came"),
        ("IF a > 1 THEN s {cf 0.5}\nIF s {threshold 0.6} THEN LET x = b\nLET x = c", {}, "c"),
    ],
)
def test_it_asks_only_for_inputs_that_can_still_change_the_goal(text, record, asked):
    rules = credent.parse("INPUT a: number\nINPUT b: number\nINPUT c: number\n" + text)
    interview = Interview(rules, goal="x")
    assert " ".join(questions(interview, {}, {"b": 1, "c": 1} | record)) == asked


def test_the_first_rule_decides_without_the_inputs_of_the_others():
    interview = Interview(credent.parse(LOAN))
    interview.answer(15)
    assert (interview.question, interview.outputs) == (None, {"limit": 0})
    assert pickle.loads(pickle.dumps(interview.result)).outputs == {"limit": 0}


def test_no_output_is_given_while_an_answer_could_change_it():
    interview = Interview(credent.parse(LOAN), data={"age": 30, "income": 2400})
    assert (interview.question.statement, interview.outputs) == ("months", {"limit": None})
    assert "the answers so far do not decide it" in str(credent.explain(interview.result))
    interview.answer(None)
    assert (interview.inputs, interview.outputs) == ({"months": None}, {"limit": 200})


def test_a_default_that_an_answer_will_replace_makes_no_rule_fail():
    rules = credent.parse("INPUT a: number\nINPUT b: number {default 0}\nIF a / b > 1 THEN g")
    interview = Interview(rules)
    assert questions(interview, {}, {"a": 4, "b": 2}) == ["a", "b"]
    assert interview.conclusions == {"g": 1}


@pytest.mark.parametrize(
    ("answer", "message"),
    [("many", "must be a number"), (True, "must be a number"), (0, "division by zero")],
)
def test_a_wrong_answer_is_refused_and_changes_nothing(answer, message):
    interview = Interview(credent.parse(LOAN), data={"age": 30, "income": 2400})
    with pytest.raises(CredentError, match=message):
        interview.answer(answer)
    interview.answer(6)
    assert (interview.inputs, interview.outputs) == ({"months": 6}, {"limit": 400})


@pytest.mark.parametrize(
    ("kind", "answer", "value"),
    [
        ("number", " 38,5 ", 38.5),
        ("text", "007", "007"),
        ("yes/no", "n", False),
        ("date", "2026-01-31", date(2026, 1, 31)),
        ('one of a, "b c"', "B C", "b c"),
        ("list of number", "1, 2.5; 3", [1, 2.5, 3]),
        ("list of number", "None", []),
        ("list of text", 'tea, "a, b; 1,2"', ["tea", "a, b; 1,2"]),
        ("list\nINPUT x.n: number", "1, 2", [{"n": 1}, {"n": 2}]),
        (ITEMS, '[{"name": "a", "price": 1}]', [{"name": "a", "price": 1, "on": None}]),
        (
            ITEMS,
            'tea, 2, 2026-01-31; price=3, name="a; b"',
            [
                {"name": "tea", "price": 2, "on": date(2026, 1, 31)},
                {"name": "a; b", "price": 3, "on": None},
            ],
        ),
    ],
)
def test_an_answer_is_read_by_the_type_of_its_input(kind, answer, value):
    interview = asking_for(kind)
    interview.answer(answer)
    assert interview.outputs == {"y": value}


@pytest.mark.parametrize(
    ("kind", "answer", "message"),
    [
        ("number", None, "x is required"),
        ("number", " ", "x is required"),
        ("number {from 0}", "-1", "at least 0"),
        ("number", "1,500", "decimals or thousands"),
        ("one of red, blue", "rde", 'did you mean "red"'),
        ("list of number", "1,5", "more than one way"),
        ("list of number", "[1,", "JSON"),
        (ITEMS, "tea", r"x\[0\]\.price is missing"),
        (ITEMS, "tea, 1, 2026-01-31, milk", "takes name, price, on"),
        (ITEMS, "tea, cost=1", "takes name, price, on"),
    ],
)
def test_an_answer_that_does_not_fit_names_the_cause(kind, answer, message):
    with pytest.raises(CredentError, match=message):
        asking_for(kind).answer(answer)


@pytest.mark.parametrize("answer", ["secret", "secret, 1,5", "a, 1, secret, secret", "[secret"])
def test_a_refusal_does_not_quote_a_private_answer(answer):
    with pytest.raises(CredentError) as refusal:
        asking_for(ITEMS.replace("text", "text {private}")).answer(answer)
    assert "secret" not in str(refusal.value)


def test_a_question_has_its_input_and_the_rules_that_need_it():
    text = "INPUT k: one of a, b\nIF k = a THEN s\nD: IF s THEN LET x = 1"
    question = Interview(credent.parse(text)).question
    assert (question.statement, question.input.choices) == ("k", ("a", "b"))
    assert [(e.needed, e.rule.name, e.goal) for e in question.why()] == [
        ("k is a", "R1", "s"),
        ("s", "D", "x"),
    ]


@pytest.mark.parametrize(("facts", "asked", "cf"), [({}, ["k"], 1), ({"k is b": 0.8}, [], 0.8)])
def test_a_choice_is_asked_once_for_all_its_sentences_unless_one_is_told(facts, asked, cf):
    rules = credent.parse("INPUT k: one of a, b\nIF k is ?v THEN g\nIF k = a THEN g {cf -0.5}")
    interview = Interview(rules, facts)
    assert (questions(interview, {}, {"k": "b"}), interview.conclusions) == (asked, {"g": cf})


def test_an_input_that_a_file_gives_is_not_asked():
    rules = credent.parse(LOAN + "age = 30\n")
    interview = Interview(rules, parse_facts("income = 60", rules))
    assert questions(interview, {}, {"months": 3}) == ["months"]
    assert interview.outputs == {"limit": 20}
