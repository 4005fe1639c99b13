"""Random rulesets of three layers, and cases that their cfs have labelled."""

import random

import numpy as np
import pandas as pd

import credent


class Planted:
    """Signs lead to findings, those to syndromes, and those to the conclusions."""

    def __init__(self, seed, rules=30, signs=12, classes=1, threshold=None):
        self.random, self.numbers = random.Random(seed), np.random.RandomState(seed)
        self.signs = [f"sign {n}" for n in range(signs)]
        self.goals = [f"disease {n}" for n in range(classes)]
        width = max(rules // 10, 3)
        layers = [
            self.signs,
            *([f"{word} {n}" for n in range(width)] for word in ("finding", "syndrome")),
        ]
        self.head = f"THRESHOLD {threshold}\n" if threshold else ""
        self.shapes, self.cfs = [], []
        for below, above in zip(layers, [*layers[1:], self.goals]):
            for n in range(rules // 3):
                conclusion, is_against = above[n % len(above)], n // len(above) % 2
                self.shapes.append(f"IF {self.premise(below)} THEN {conclusion}")
                self.cfs.append((-1 if is_against else 1) * self.size())

    def size(self):
        return round(self.random.uniform(0.15, 0.9), 2)

    def premise(self, sentences):
        first, second = (
            "NOT " * (self.random.random() < 0.4) + each
            for each in self.random.sample(sentences, 2)
        )
        return self.random.choice([first, first, f"{first} AND {second}", f"{first} OR {second}"])

    def rules(self, cfs=None):
        lines = (f"{shape} {{cf {cf}}}\n" for shape, cf in zip(self.shapes, cfs or self.cfs))
        return credent.parse(self.head + "".join(lines))

    def guessed(self):
        """Only the signs of the cfs are right."""
        return self.rules([self.size() * (1 if cf > 0 else -1) for cf in self.cfs])

    def cases(self, count):
        """The label is yes or no for one goal, and else the leader, where one is above 0."""
        told = self.numbers.uniform(-1, 1, (count, len(self.signs))).round(2)
        frame = pd.DataFrame(told, columns=self.signs)
        scores = credent.score(self.rules(), frame, strict=False)[self.goals]
        if len(self.goals) == 1:
            return frame.assign(label=scores[self.goals[0]] > 1e-9)
        return frame.assign(label=scores.idxmax(axis=1))[scores.max(axis=1) > 1e-9]
