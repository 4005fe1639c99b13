"""The backward pass, against finite differences of what `score` gives."""

import numpy as np
import pandas as pd
import pytest
from attrs import evolve
from hypothesis import HealthCheck, assume, given, settings
from planted import Planted
from random_rules import PEOPLE, ground_rules, rules_with_variables, rulesets
from reference import as_text

import credent
from credent.evaluation.labelled import read_labelled
from credent.fitting.network import SentenceNetwork
from credent.fitting.objective import Objective, Sample

STEP = 1e-6


def network_of(rules, frame, goal, label="yes"):
    options = {"threshold": None, "ids": (), "strict": False}
    labelled = read_labelled(rules, frame.assign(y=label), "y", goal, None, options, None, None)
    return SentenceNetwork(rules, labelled), labelled


def check_gradient(rules, frame, goal):
    """The loss is a random sum of the goal's certainties. Gives the gradient."""
    frame = frame.drop(columns=goal, errors="ignore")
    network, _ = network_of(rules, frame, goal)
    weights, seen = np.random.RandomState(0).normal(size=len(frame)), []

    def scored(at=0, step=0.0):
        inferences = list(rules.inferences)
        cf = inferences[at].cf
        inferences[at] = evolve(inferences[at], cf=cf + (step if cf > 0 else -step))
        changed = evolve(rules, inferences=tuple(inferences))
        return credent.score(changed, frame, strict=False, contradictions=True)[goal].to_numpy()

    def loss(certainties):
        seen.append(certainties[0])
        return weights[None]

    gradient = network.gradient(network.sizes, network.told, loss)
    assert seen[0] == pytest.approx(scored(), abs=1e-9)
    expected = [(scored(at, STEP) - scored(at, -STEP)) @ weights / 2 / STEP for at in network.free]
    assert gradient == pytest.approx(expected, abs=1e-5)
    return gradient


def uniform(headings, cases=40, seed=0):
    numbers = np.random.RandomState(seed)
    told = numbers.uniform(-1, 1, (cases, len(headings)))
    return pd.DataFrame(told, columns=headings).mask(numbers.rand(*told.shape) < 0.2)


@pytest.mark.parametrize("threshold", [None, 0.2])
@pytest.mark.parametrize("seed", range(3))
def test_in_three_layers(seed, threshold):
    planted = Planted(seed, threshold=threshold)
    gradient = check_gradient(planted.rules(), uniform(planted.signs, 200), planted.goals[0])
    assert np.count_nonzero(gradient) > 15


SHAPES = {
    "not of a group": "IF a THEN m {0.7}\nIF NOT (NOT m AND b OR NOT c) THEN g {0.6}",
    "unknown": "IF a THEN m {0.7}\nIF UNKNOWN m AND b THEN g {0.6}\n"
    "IF NOT UNKNOWN m AND m THEN g {-0.3}",
    "certain": "IF a THEN m {0.7}\nIF m THEN g\nIF UNKNOWN b THEN g\nIF UNKNOWN c THEN g {-1}",
    "apart": "MEASURES apart\nIF a THEN m {mb 0.7, md 0.2}\nIF m OR b THEN g {mb 0.8, md 0.3}\n"
    "IF UNKNOWN c THEN g",
    "a source": "SOURCE Ann = 0.5\nIF a THEN m {0.7, source Ann}\nIF m THEN g {-0.9, source Ann}",
    "a conclusion that is told": "IF a THEN b {0.7}\nIF b AND NOT c THEN g {0.6}",
    "a fact in the file": "m {cf 0.3}\nIF a THEN m {-0.7}\nIF m OR NOT m THEN g {0.6}",
    "fixed": "IF a THEN m {0.7}\nIF b THEN m {0.4, fixed}\n"
    "IF m {threshold 0.3} THEN g {0.9, fixed}",
    "a ramp and a LET": "INPUT x: number\nLET y = x * 2\nIF ramp(y, 0, 2) AND a THEN m {0.7}\n"
    "IF m AND x > 0.2 OR y < -1 THEN g {0.6}",
    "a value": "IF a THEN m {0.7}\nIF size is ?s AND (?s > 0.5 OR m) THEN g {0.6}",
}


@pytest.mark.parametrize("text", SHAPES.values(), ids=SHAPES)
def test_through_each_kind_of_rule(text):
    frame = uniform(["a", "b", "c"], 100).assign(x=np.linspace(-1, 1, 100))
    assert check_gradient(credent.parse(text), frame.assign(size=frame.x), "g").all()


def test_through_variables():
    rules = credent.load("rulesets/car_theft.rules")
    about = ["has an alibi", "is a suspect", "dislikes Tim", "needs transport"]
    headings = [f"{who} {what}" for who in ("Mike", "John") for what in about]
    frame = uniform([*headings, "the keys were left in the car"], 200)
    assert np.count_nonzero(check_gradient(rules, frame, "John is guilty")) == 5


@settings(max_examples=25, derandomize=True, deadline=None, suppress_health_check=HealthCheck)
@given(rulesets(ground_rules() | rules_with_variables()))
def test_in_random_rules(drawn):
    # Distinct cfs, since at a tie between the parts of an AND there is no derivative.
    drawn = [
        r._replace(cf=r.cf * (1 - n / 97) if abs(r.cf) < 1 else r.cf) for n, r in enumerate(drawn)
    ]
    rules = credent.parse(as_text(drawn))
    told = [f"{who} is trait{n}{x}" for who in PEOPLE[:2] for n in "012" for x in "ab"]
    frame = uniform([*told, "flag0a holds", "flag0b holds", "Ann knows Bo", "Bo reaches Ann"])
    try:
        goal = credent.score(rules, frame, strict=False, contradictions=True).columns[-2]
        network_of(rules, frame, goal)
    except credent.CredentError as error:
        assume(not any(each in error.cause for each in ("may be changed", "nothing", "no column")))
        raise
    check_gradient(rules, frame, goal)


@pytest.mark.parametrize(("classes", "softness"), [(1, 0.0), (3, 0.0), (3, 0.5)])
def test_of_the_whole_objective(classes, softness):
    planted = Planted(1, classes=classes, threshold=0.2)
    frame = planted.cases(300)
    goal = planted.goals[0] if classes == 1 else None
    network, labelled = network_of(
        planted.guessed(), frame.drop(columns="label"), goal, frame.label
    )
    objective, samples = Objective(network, 1.0, 0.1), [Sample(network.told, labelled.labels)]
    start = objective.prior + np.random.RandomState(0).uniform(0, 0.1, len(objective.prior))
    expected = [
        (
            objective.at(start + step, samples, softness).loss
            - objective.at(start - step, samples, softness).loss
        )
        / 2
        / STEP
        for step in np.eye(len(start)) * STEP
    ]
    assert objective.at(start, samples, softness).gradient == pytest.approx(expected, abs=1e-4)
