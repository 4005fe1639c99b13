"""Trails of an earlier release whose rules are stored as data. They are never written again.

The code of 0.1.0 wrote them. Their `version` says 0.2.0.dev0, as the installed package did.
"""

import shutil
from pathlib import Path

import pytest
import stored_models
from pytest import approx
from stored_models import FUNCTIONS, KEY, Busy, Ill, Lab, Ward, ward
from trails import records_in

import credent
from credent.review import replay, report, show, verify

STORED = Path(__file__).parent.parent / "cases" / "trails"

#: For each trail, a figure that it holds, by hand, and what replay must take on trust.
TRAILS = {
    "python": (0.8, set()),
    "tests": (0.7, {"high", "upstairs"}),
    "mixed": (0.75 * 0.5, set()),
    "masked": (0.75 * 0.5, set()),
    "masked_probabilities": (0.15 / 0.31, {"the kind evidence.observed"}),
}

#: Each class that format 1 stores, with its fields.
MODEL = {
    "Ruleset": "inferences actions threshold terms sources aliases measures"
    " priors conditionals attributes",
    "Inference": "name premise conclusion cf source salience threshold",
    "Action": "name premise effects salience threshold",
    "Pattern": "terms kind fields certainty checks alias plain",
    "And": "parts",
    "Or": "parts",
    "Not": "part",
    "Unknown": "part",
    "Exists": "part",
    "ForAll": "each must",
    "Comparison": "operator left right",
    "Arithmetic": "operator left right",
    "Predicate": "function",
    "Assert": "pattern cf source",
    "Retract": "pattern source",
    "Call": "function arguments",
    "Halt": "",
    "Method": "rule",
    "Prior": "hypothesis probability",
    "Conditional": "name premise conclusion probability",
    "Attribute": "subject",
}


def stored(name):
    return STORED / f"model_{name}.jsonl"


def rules_in(log):
    return [(each["ruleset"], each["rules"]) for each in records_in(log) if "rules" in each]


def nodes_in(data):
    if isinstance(data, dict):
        yield from [data] * ("$" in data)
        data = list(data.values())
    for each in data if isinstance(data, list) else ():
        yield from nodes_in(each)


def test_the_stored_trails_use_the_whole_model():
    used = {}
    for node in nodes_in([rules for name in TRAILS for _, rules in rules_in(stored(name))]):
        used.setdefault(node["$"], set()).update(node.keys() - {"$"})
    assert used == {kind: set(fields.split()) for kind, fields in MODEL.items()}


@pytest.mark.parametrize("name", TRAILS)
def test_stored_rules_verify_show_replay_and_report(name):
    log, key = stored(name), KEY if "masked" in name else None
    figure, unchecked = TRAILS[name]
    assert verify(log, key=key).ok
    assert f"{figure:.6g}" in " ".join(map(str, show(log, key=key)))
    found = replay(log, key=key)
    assert (found.ok, {each.split(",")[0] for each in found.unchecked}) == (True, unchecked)
    page = report(log, key=key).html
    assert ("The chain is intact" in page, f"{figure:.6g}" in page) == (True, True)


@pytest.mark.parametrize("name", TRAILS)
def test_the_same_rules_are_written_as_the_same_data_with_the_same_hash(name, tmp_path):
    log = tmp_path / "trail.jsonl"
    getattr(stored_models, f"write_{name}")(log)
    assert rules_in(log) == rules_in(stored(name)) != []


@pytest.mark.parametrize(
    ("name", "engine_class", "verdict", "cf"),
    [
        # By hand: 0.8 x 0.5 from the best match, merged with 0.4 x 0.25 from the worst.
        ("python", Ward, Busy("ward"), 0.46),
        ("tests", Lab, Ill(who="Ann"), 0.7),
        ("mixed", ward, "Ann is admitted", 0.9 * 0.5),
    ],
)
def test_a_session_with_stored_rules_is_resumed(tmp_path, name, engine_class, verdict, cf):
    log = shutil.copy(stored(name), tmp_path)
    with credent.resume(log, functions=FUNCTIONS, engine_class=engine_class) as engine:
        engine.run()
        assert engine.certainty(verdict) == approx(cf)
    assert replay(log).ok


def test_a_trail_replays_though_one_of_its_rules_is_now_refused():
    """Its rule `charge` has a variable that only UNKNOWN holds, and never had a match."""
    path = STORED / "unbound_unknown.jsonl"
    assert [each["rule"] for each in records_in(path) if "rule" in each] == ["warn"]
    assert not replay(path).differences
