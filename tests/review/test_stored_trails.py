"""Trails that an earlier release wrote. They are never written again."""

import shutil
from pathlib import Path

import pytest
from pytest import approx
from stored_shop import Depot, Risky
from trails import JOHNS_GUILT, records_in

import credent
from credent.review import replay, report, show, verify

STORED = Path(__file__).parent.parent / "cases" / "trails"

#: By hand: 0.2 x 0.75 over that and 0.8 x 0.2.
ANGER = 0.15 / 0.31

#: For each trail, a figure that it holds, and how many of its records cannot be derived again.
TRAILS = {
    "full": (0.7, 0),
    "decisions": (0.7, 0),
    "continued": (JOHNS_GUILT, 0),
    "masked": (JOHNS_GUILT, 0),
    "scored": (0.92, 0),
    "scored_masked": (0.92, 2),
    "bayesian": (ANGER, 0),
    "weighed": (ANGER, 0),
    "python": (0.8, 3),
    "interview": (0.8, 0),
    "checkpoint": (0.7, 0),
    # Input that is now refused, or read otherwise. Three steps rest on wrong comparisons.
    "misread": (0.95, 3),
}


@pytest.mark.parametrize("name", TRAILS)
def test_a_stored_trail_verifies_shows_replays_and_reports(name):
    log, key = STORED / f"{name}.jsonl", "k" if "masked" in name else None
    figure, unchecked = TRAILS[name]
    assert verify(log, key=key).ok
    assert f"{figure:.6g}" in " ".join(map(str, show(log, key=key)))
    found = replay(log, key=key)
    assert (found.ok, sum(found.unchecked.values())) == (True, unchecked)
    page = report(log, key=key).html
    assert ("The chain is intact" in page, f"{figure:.6g}" in page) == (True, True)


def test_a_stored_trail_continues_another():
    assert verify(STORED / "full.jsonl", STORED / "continued.jsonl").sessions == 2


@pytest.mark.parametrize(
    ("name", "verdict", "engine_class"),
    [
        ("full", "John is guilty", None),
        ("decisions", "John is guilty", None),
        ("continued", "John is guilty", None),
        ("interview", "flu", None),
        ("python", Risky(id=7), Depot),
    ],
)
def test_a_stored_session_is_resumed(tmp_path, name, verdict, engine_class):
    log = shutil.copy(STORED / f"{name}.jsonl", tmp_path)
    with credent.resume(log, engine_class=engine_class) as engine:
        engine.run()
        assert engine.certainty(verdict) == approx(TRAILS[name][0])
    assert replay(log).ok


#: What 0.1.0 concluded in `first_arithmetic`. Today each of these comes out the other way.
FIRST_ARITHMETIC = {"it is whole": 0, "it is a tenth": 0, "it is rough": 1, "it is the day": 0}


@pytest.mark.parametrize("name", ["first_language", "first_arithmetic"])
def test_rules_that_are_now_read_otherwise_replay_as_they_were_meant(name):
    found = replay(STORED / f"{name}.jsonl")
    assert (found.ok, found.unchecked) == (True, {})


def test_a_resumed_session_keeps_its_arithmetic_and_an_added_rule_has_todays(tmp_path):
    log = shutil.copy(STORED / "first_arithmetic.jsonl", tmp_path)
    for added in ("first", "second"):
        with credent.resume(log) as engine:
            engine.add_rules(f"IF a is ?a AND ?a / 3 * 3 = ?a THEN {added}")
            assert {each: engine.certainty(each) for each in FIRST_ARITHMETIC} == FIRST_ARITHMETIC
            assert engine.certainty(added) == 1
    assert (replay(log).ok, replay(log).unchecked) == (True, {})


def test_one_text_in_two_languages_is_two_rulesets_in_one_file(tmp_path):
    log = shutil.copy(STORED / "first_language.jsonl", tmp_path)
    old = records_in(log)[0]
    with credent.resume(log, session=old["session"]) as engine:
        engine.add_rules("IF a THEN b")
        assert (engine.outputs, engine.certainty("LET x = 1")) == ({}, 1)
    assert credent.consult(credent.parse(old["text"]), {"a": 1}, audit=log).outputs == {"x": 1}
    assert records_in(log, "session.started")[-1]["ruleset"] != old["ruleset"]
    assert (replay(log).ok, replay(log).unchecked) == (True, {})


def test_a_stored_checkpoint_knows_what_has_fired_and_what_expires(log):
    """All was done for Ann, Bo and Di. Cy waited, Ed was just told, and Flo came with new rules."""
    shutil.copy(STORED / "checkpoint.jsonl", log)
    notes = []
    with credent.resume(log, functions={"note": lambda *words: notes.append(words)}) as engine:
        engine.run()
        assert notes == [("warned", who) for who in ("Flo", "Ed", "Cy")]
        engine.advance(10)
        assert engine.find("?who is guilty") == [({"who": "Bo"}, 0.7)]
