"""Trails that an earlier release wrote. They are never written again."""

import shutil
from pathlib import Path

import pytest
from pytest import approx
from stored_shop import Depot, Risky
from trails import JOHNS_GUILT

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
