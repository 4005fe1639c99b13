"""`fit`: its accuracy beside logistic regression on public data, and its time beside `score`.

The data sets are those that scikit-lego ships. The rules in `guesses/` are model-written.
"""

import time
from pathlib import Path
from statistics import mean

import pandas as pd
from planted import Planted
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, StratifiedShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklego.datasets import load_hearts, load_penguins

import credent

GUESSES = Path(__file__).parent / "guesses"
SPLITS = {
    "40 rows": StratifiedShuffleSplit(50, train_size=40, random_state=0),
    "all": RepeatedStratifiedKFold(n_splits=10, n_repeats=5, random_state=0),
}


def accuracies(name, frame, label, goal=None, categories=()):
    """Both sides see the same columns, learn from the same rows, and are tested on the rest."""
    rules = credent.load(GUESSES / f"{name}.rules")
    frame = frame[[*(each.name for each in rules.inputs), label]].dropna()
    features = pd.get_dummies(frame.drop(columns=label), columns=list(categories))
    for size, splits in SPLITS.items():
        found = []
        for train, test in splits.split(frame, frame[label]):
            fitted = credent.fit(rules, frame.iloc[train], label=label, goal=goal).rules
            ours = [
                credent.evaluate(each, frame.iloc[test], label=label, goal=goal).accuracy
                for each in (rules, fitted)
            ]
            peer = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
            peer.fit(features.iloc[train], frame[label].iloc[train])
            found.append([*ours, peer.score(features.iloc[test], frame[label].iloc[test])])
        print(f"{name:<10}{size:<9}" + "".join(f"{mean(each):>10.1%}" for each in zip(*found)))


def seconds(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def speed(seed, classes, threshold=None):
    planted = Planted(seed, rules=300, signs=60, classes=classes, threshold=threshold)
    rules, cases = planted.guessed(), planted.cases(130_000).head(100_000)
    how = {"label": "label", "goal": planted.goals[0] if classes == 1 else None, "strict": False}
    scored = min(seconds(lambda: credent.score(rules, cases, strict=False))[1] for _ in range(5))
    _, evaluated = seconds(lambda: credent.evaluate(rules, cases, **how))
    fit, fitted = seconds(lambda: credent.fit(rules, cases, **how))
    print(
        f"{len(cases):,} rows, {max(classes, 2):>2} classes, threshold {threshold or 0:<4}"
        f" score {scored:.3f} s, evaluate {evaluated:.2f} s, fit {fitted:.1f} s ="
        f" {fitted / scored:.0f} scores; {fit.before.accuracy:.1%} to {fit.after.accuracy:.1%}"
    )


if __name__ == "__main__":
    print(f"{'':<19}{'guessed':>10}{'fitted':>10}{'logistic':>10}")
    hearts = load_hearts(as_frame=True)
    accuracies("heart", hearts, "target", "the heart is diseased", ["cp", "slope", "thal"])
    accuracies("penguins", load_penguins(as_frame=True), "species")
    for classes in (1, 10):
        for threshold in (None, 0.2):
            speed(1, classes, threshold)
