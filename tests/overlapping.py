"""Random rules whose sentences overlap: names beside variables, repeated variables and actions."""

import random
from contextlib import suppress
from itertools import count, product
from typing import NamedTuple

import credent

PEOPLE = ["Ann", "Bo", "Cy"]
CERTAINTIES = [1, 1, -1, 0.9, 0.7, 0.5, -0.5, 0.3]
FORMS = ["flag{level}{kind} holds"] + ["{0} shows s{level}{kind}"] * 2 + ["{0} r{level} of {1}"]
HEAT = "the heat is about {}"


class Case(NamedTuple):
    text: str
    #: Certainties for some of the statements that no rule concludes or asserts.
    facts: dict[str, float]
    #: Statements that some rule does.
    goals: list[str]

    @property
    def rules(self):
        return credent.parse(self.text)


def overlapping_case(seed, worded=str):
    """`worded` rewrites each sentence. Rules that loop on their facts are drawn again."""
    for attempt in count():
        with suppress(credent.CredentError):
            case = _Drawing(random.Random(f"{seed} {attempt}"), worded).case(acts=seed % 2)
            credent.consult(case.rules, case.facts, firing_limit=500)
            return case


def fits(sentence, statement):
    words, values = sentence.split(), {}
    filled = [
        values.setdefault(w, v) if w[0] == "?" else w for w, v in zip(words, statement.split())
    ]
    return len(words) == len(filled) and filled == statement.split()


class _Drawing:
    def __init__(self, rng, worded):
        self.rng, self.worded, self.read, self.written = rng, worded, [], []

    def case(self, acts):
        rng = self.rng
        lines = [self.rule(n, acts and rng.random() < 0.4) for n in range(rng.randint(4, 9))]
        lines += ["THRESHOLD 0.2"] * (rng.random() < 0.3) + ["MEASURES apart"] * (
            rng.random() < 0.2
        )
        every = product(FORMS, range(4), "ab", product(PEOPLE, PEOPLE))
        statements = [form.format(*who, level=n, kind=kind) for form, n, kind, who in every]
        facts, goals = {}, []
        for statement in dict.fromkeys([*statements, HEAT.format(rng.choice([37, 39]))]):
            if any(fits(sentence, statement) for sentence in self.written):
                goals.append(self.worded(statement))
            elif any(fits(sentence, statement) for sentence in self.read) and rng.random() < 0.7:
                facts[self.worded(statement)] = rng.choice(CERTAINTIES)
        return Case("\n".join(lines), facts, rng.sample(goals, min(len(goals), 3)))

    def rule(self, salience, acts):
        rng, level = self.rng, self.rng.randint(1, 3)
        first = self.sentence(rng.randrange(level), rng.choice([[], ["?x"], ["?x", "?y"]]))
        bound = [variable for variable in ("?x", "?y") if variable in first]
        parts = [rng.choice(["", "", "", "NOT "]) + first]
        parts += [self.condition(level, bound) for _ in range(rng.randint(0, 2))]
        if rng.random() < 0.2:
            sentence = rng.choice([HEAT.format("?t"), HEAT.format(39), "Ann shows ?w"])
            self.read.append(sentence)
            parts.append(self.worded(sentence) + " AND ?t > 38" * ("?t" in sentence))
        premise = " AND ".join(rng.sample(parts, len(parts)))
        if acts and rng.random() < 0.25:
            return f"IF {premise} {{salience {salience}}} THEN RETRACT {self.sentence(0, bound)}"
        outcome = self.sentence(level - (rng.random() < 0.15), bound)
        self.written.append(self.read[-1])
        then = f"{{salience {salience}}} THEN ASSERT" if acts else "THEN"
        return f"IF {premise} {then} {outcome} {{cf {rng.choice(CERTAINTIES)}}}"

    def condition(self, level, bound, depth=2):
        kind = self.rng.choice(["", "", "", "", "NOT ", "UNKNOWN ", "AND", "OR"]) if depth else ""
        if kind in ("AND", "OR"):
            one, other = (self.condition(level, bound, depth - 1) for _ in "ab")
            return f"({one} {kind} {other})"
        return kind + self.sentence(self.rng.randrange(level), bound)

    def sentence(self, level, variables):
        who = self.rng.choices(variables * 2 + PEOPLE[:2], k=2)
        self.read.append(
            self.rng.choice(FORMS).format(*who, level=level, kind=self.rng.choice("ab"))
        )
        return self.worded(self.read[-1])
