"""`credent.fit`: what it finds, what it leaves alone, and what it refuses."""

import pickle

import numpy as np
import pandas as pd
import pytest
from planted import Planted

import credent
from credent.fitting import fitter

RULES = """\
IF a THEN g {cf 0.3}
IF b THEN g {cf 0.8}
IF c THEN g {cf -0.5}
"""


def cases(count=400, weights=(1.5, 0.3, -0.9), seed=0):
    """The label is the sign of the weighted sum, which is the sign of what such rules conclude."""
    told = np.random.RandomState(seed).uniform(0, 1, (count, 3))
    return pd.DataFrame(told, columns=[*"abc"]).assign(y=(told - 0.01) @ weights > 0.2)


def fit(text=RULES, frame=None, **how):
    frame = cases() if frame is None else frame
    return credent.fit(credent.parse(text), frame, **{"label": "y", "goal": "g", **how})


def cfs(rules):
    return np.array([rule.cf for rule in rules.inferences])


@pytest.mark.parametrize(("seed", "classes"), [(1, 1), (2, 3), (7, 3)])
def test_planted_weights_are_recovered_in_three_layers(seed, classes):
    """Labels cannot show the scale of a conclusion, so the first rule for each is given."""
    planted, seen, lines = Planted(seed, classes=classes), set(), []
    guesses = cfs(planted.guessed())
    for shape, cf, guess in zip(planted.shapes, planted.cfs, guesses):
        conclusion = shape.partition("THEN")[2]
        lines.append(f"{shape} {{{guess}}}" if conclusion in seen else f"{shape} {{{cf}, fixed}}")
        seen.add(conclusion)
    goal = planted.goals[0] if classes == 1 else None
    found = fit("\n".join(lines), planted.cases(6000), label="label", goal=goal, strict=False)
    free = [not rule.fixed for rule in found.rules.inferences]
    assert np.median(np.abs(guesses - planted.cfs)[free]) > 0.15
    assert np.median(np.abs(cfs(found.rules) - planted.cfs)[free]) < 0.08
    assert found.before.accuracy < 0.9 < 0.98 < found.after.accuracy
    assert (found.helped, found.contradicted) == (True, ())


def test_a_conclusion_is_lifted_over_a_threshold_that_it_never_reached():
    text = "IF a THEN m {0.3}\nIF m {threshold 0.4} THEN g {0.9}\nIF b THEN g {-0.1}"
    frame = cases().assign(y=lambda frame: frame.a > 0.5)
    found = fit(text, frame)
    assert found.rules.inferences[0].cf == pytest.approx(0.4 / 0.5, abs=0.05)
    assert found.after.accuracy > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_labels_are_cross_validated_at_chance(seed):
    """A rule for each row and each side could learn every label by heart."""
    text = "".join(f"IF s{n} THEN g {{0.5}}\nIF s{n} THEN g {{-0.5}}\n" for n in range(150))
    labels = np.random.RandomState(seed).permutation(150) % 2
    frame = pd.DataFrame(np.eye(150), columns=[f"s{n}" for n in range(150)]).assign(y=labels)
    found = fit(text, frame)
    assert credent.evaluate(found.rules, frame, label="y", goal="g").accuracy > 0.9
    assert found.after.accuracy == pytest.approx(0.5, abs=0.1)
    assert not found.helped
    assert "does not help" in found.notes[0]


def test_shuffled_labels_in_three_layers_are_at_chance():
    planted = Planted(1)
    frame = planted.cases(1000).assign(label=np.arange(1000) % 2)
    found = fit(planted.rules().text, frame, label="label", goal=planted.goals[0], strict=False)
    assert found.after.accuracy == pytest.approx(0.5, abs=0.05)


def test_little_data_moves_the_cfs_little():
    few, many = (np.abs(cfs(fit(frame=cases(n)).rules) - [0.3, 0.8, -0.5]).max() for n in (12, 900))
    assert few < 0.3 < 0.5 < many


def test_fixed_and_certain_rules_and_those_for_other_goals_are_left_alone():
    more = "IF a {fixed} THEN g {0.2}\nIF a AND b AND UNKNOWN c THEN g\nIF a THEN other {0.4}\n"
    found = fit(RULES + more)
    assert [change.rule for change in found.changes] == ["R1", "R2", "R3"]
    assert found.text.endswith(more)
    assert [(c.conclusion, c.before, c.after) for c in found.changes] == [
        ("g", old, new) for old, new in zip([0.3, 0.8, -0.5], cfs(found.rules))
    ]


@pytest.mark.parametrize("count", [100, 2000])
def test_a_rule_that_the_cases_contradict_keeps_its_sign_and_is_reported(count):
    found = fit(frame=cases(count, weights=(2.0, -1.2, -0.5)))
    assert 0 < found.rules.inferences[1].cf < 0.1
    assert found.contradicted == ("R2",)
    assert any("contradict R2" in note for note in found.notes)


def test_a_rule_that_is_only_useless_is_not_contradicted():
    frame = cases(2000).assign(y=lambda frame: frame.a > frame.c)
    assert fit(frame=frame).contradicted == ()


def test_rules_of_one_sign_are_fitted_to_rank_and_a_cutoff_is_suggested():
    text, frame = RULES.replace("-0.5", "0.5"), cases().assign(y=lambda frame: frame.a > 0.7)
    found = fit(text, frame)
    assert found.before.auc < 0.8 < 0.99 < found.after.auc
    [cutoff] = (float(n.split("of ")[1].split(",")[0]) for n in found.notes if "cutoff" in n)
    assert credent.evaluate(found.rules, frame, label="y", goal="g", cutoff=cutoff).accuracy > 0.95
    assert fit(text, frame, cutoff=0.4).after.accuracy > 0.95


def ticks(count=400):
    return pd.DataFrame(np.random.RandomState(0).randint(0, 2, (count, 2)), columns=[*"ab"])


def test_no_rule_of_a_perfect_fit_is_contradicted():
    frame = ticks().assign(y=lambda frame: frame.a > frame.b)
    found = fit("IF a THEN m {0.9}\nIF m THEN g {0.5}\nIF b THEN g {-0.3}", frame)
    assert (found.after.accuracy, found.contradicted) == (1, ())


def test_rules_that_make_a_rare_class_likelier_are_kept():
    frame = ticks(3000).assign(c=1)
    chance = 0.01 + 0.08 * frame.a + 0.1 * frame.b
    frame["y"] = np.random.RandomState(1).rand(len(frame)) < chance
    found = fit(RULES, frame)
    assert (found.contradicted, found.after.auc > found.before.auc - 0.01) == ((), True)


@pytest.mark.parametrize("seed", range(4))
def test_a_fit_that_can_change_no_answer_and_no_rank_does_not_help(seed):
    found = fit("IF a THEN g {0.5}", cases(40, seed=seed))
    assert (found.helped, found.after.auc) == (False, found.before.auc)


def test_the_rules_that_decide_on_a_fitted_certainty_are_named():
    found = fit(RULES + 'Alarm: IF g {threshold 0.5} THEN LET route = "check"')
    assert any(note.endswith("decide otherwise: Alarm.") for note in found.notes)


def test_a_denied_goal_is_fitted_as_its_opposite():
    text, frame = RULES.replace(" g ", " x is g "), cases()
    plain = fit(text, frame, goal="x is g")
    denied = fit(text, frame.assign(y=~frame.y), goal="x is not g")
    assert cfs(denied.rules) == pytest.approx(cfs(plain.rules), abs=0.05)


def test_many_samples_give_what_one_does(monkeypatch):
    whole = fit(frame=cases(1500))
    monkeypatch.setattr(fitter, "_SAMPLE_CASES", 256)
    assert cfs(fit(frame=cases(1500)).rules) == pytest.approx(cfs(whole.rules), abs=0.03)


def test_a_fit_is_repeatable_and_can_be_pickled():
    found = fit()
    assert pickle.loads(pickle.dumps(found)).text == fit().text == found.text


def test_progress_only_rises():
    seen = []
    fit(progress=seen.append)
    assert seen == sorted(seen)
    assert 0 <= seen[0] < 0.8 < seen[-1] < 1


@pytest.mark.parametrize(
    ("text", "frame", "how", "cause"),
    [
        (RULES, cases().assign(y="yes"), {}, 'only one class: every label is "yes"'),
        pytest.param(RULES * 1667, None, {}, "5,001 rules to fit", id="too many"),
        (RULES, cases(9), {}, "too few rows to fit: 9"),
        (RULES + "IF g THEN CALL ring()", None, {}, "R4 is an action rule"),
        (RULES + "IF ?x is near ?y AND ?y is near ?z THEN ?x is near ?z", None, {}, "recursion"),
        ("IF a THEN g {0.5, fixed}\nIF b THEN g", None, {}, "has a cf that may be changed"),
        (RULES + "IF g THEN LET y = 1 > 0", None, {"goal": "y"}, "y is a LET"),
        (RULES + "IF g {cf ?c} AND ?c > 0.2 THEN h {0.5}", None, {"goal": "h"}, "R4 cannot be"),
        (RULES + "IF g THEN LET n = 1\nIF n = 1 THEN h {0.5}", None, {"goal": "h"}, "R4 cannot be"),
        (
            "g {prior 0.5}\nIF g THEN a {probability 0.9}\nIF NOT g THEN a {probability 0.1}",
            None,
            {},
            "probabilities",
        ),
    ],
)
def test_what_cannot_be_fitted_is_named(text, frame, how, cause):
    with pytest.raises(credent.CredentError, match=cause):
        fit(text, frame, **how)
