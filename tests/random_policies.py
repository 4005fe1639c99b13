"""Random rules about data, in layers, with a whole record and facts for each."""

import random

INPUTS = """
INPUT a: number
INPUT b: number {default 2}
INPUT c: number {optional}
INPUT sure: yes/no
INPUT kind: one of red, green, blue
INPUT size: one of small, large {default small}
INPUT sizes: list of number {optional}
IF p AND q AND ?u is active AND ?u paid ?x AND ?u failed at ?t THEN all is mentioned {cf 0}
"""
FACTS = ["p", "q", "Ann is active", "Bo is active", "Ann paid 1", "Ann paid 3", "Bo paid 2"]
FACTS += ["Ann failed at 1", "Ann failed at 2", "Bo failed at 2"]
TOTALS = [
    "count([?w failed at ?t])",
    "sum(?z for [Ann paid ?z] if ?z >= b)",
    "count([?w is risky])",
]


class _Policy:
    def __init__(self, rng):
        self.rng, self.numbers, self.sentences = rng, ["a", "b", "c"], ["p", "q"]

    def number(self, depth=1):
        one, other = (self.rng.choice(self.numbers) for _ in range(2))
        forms = [one, one, one, f"{one} + {other}", "sum(sizes)", str(self.rng.randint(0, 4))]
        if depth:
            forms += [f"if({self.test()}, {self.number(0)}, {self.number(0)})"]
            forms += [self.rng.choice(TOTALS[: 2 + (len(self.sentences) > 2)])]
        return self.rng.choice(forms)

    def test(self):
        name, limit = self.rng.choice(self.numbers), self.rng.randint(0, 4)
        either = f"if({name} < {limit} {self.rng.choice(['or', 'and'])} sure, yes, no)"
        tests = [f"{name} > {limit}", f"{name} <= {limit}", "sure", f"known({name})", either]
        return self.rng.choice([*tests, 'text(kind) = "red"'])

    def condition(self, depth=2):
        pick = self.rng.choice
        if depth and self.rng.random() < 0.5:
            both = (
                f"({self.condition(depth - 1)} {pick(['AND', 'OR'])} {self.condition(depth - 1)})"
            )
            return pick([both, both, f"NOT {both}"])
        choice = pick(["kind = red", "kind in (red, blue)", "kind != green", "size = small"])
        sentence, ramp = pick(self.sentences), f"ramp({pick(self.numbers)}, 0, 4)"
        larger = f"{pick(self.numbers)} < {self.number()}"
        return pick([sentence, sentence, f"UNKNOWN {sentence}", choice, ramp, larger, self.test()])

    def about_someone(self):
        return self.rng.choice(
            [
                f"?u is active AND {self.condition(1)}",
                f"?u paid ?x AND ?x > {self.rng.choice(self.numbers)}",
                f"?u paid ?x AND ?y = ?x + {self.number(0)} AND ?y > 3",
                f"?u is active AND ?n = count([?u failed at ?t]) AND ?n >= {self.number(0)}",
                f"?u is active AND ({self.condition(0)} OR max(?z for [?u paid ?z]) > 2)",
            ]
        )

    def layer(self, level):
        rng, cfs = self.rng, [1, 0.8, 0.5, -0.6, -1]
        rules = [f"IF {self.condition()} THEN s{level} {{cf {rng.choice(cfs)}}}" for _ in range(2)]
        if level == 0:
            rules += [f"IF {self.about_someone()} THEN ?u is risky {{cf 0.7}}" for _ in range(2)]
            rules += [f"IF ?u is risky AND ?v = {self.number(0)} THEN ?u scores ?v"]
        else:
            premise = rng.choice([self.about_someone(), "?u scores ?v AND ?v > 1", "?u is risky"])
            rules += [f"IF {premise} THEN s{level} {{cf 0.4}}"]
        self.sentences.append(f"s{level}")
        for _ in range(rng.randint(1, 3)):
            premise = self.about_someone() if rng.random() < 0.2 else self.condition()
            options = rng.choice(["", "", "{threshold 0.5}", "{salience 1}"])
            rules += [f"IF {premise} {options} THEN LET v{level} = {self.number()}"]
        rules += [f"LET v{level} = {self.number()}"] * (rng.random() < 0.7)
        self.numbers += [f"v{level}"] * 2
        return rules


def random_policy(seed):
    """Rule text, a record and facts. It concludes s0 to s2, and gives v0 to v2."""
    rng = random.Random(seed)
    policy = _Policy(rng)
    rules = [rule for level in range(3) for rule in policy.layer(level)]
    if rng.random() < 0.25:
        effect = rng.choice(["ASSERT q {cf 0.6}", "ASSERT Bo paid 4", "RETRACT Ann is active"])
        rules += [f"IF {rng.choice(['a > 1', 'p', 'kind = red', 'v0 > 1'])} THEN {effect}"]
    record = {
        "a": rng.randint(0, 4),
        "b": rng.choice([None, 0, 3]),
        "c": rng.choice([None, 1, 2.5]),
        "sure": rng.random() < 0.5,
        "kind": rng.choice(["red", "green", "blue"]),
        "size": rng.choice([None, "small", "large"]),
        "sizes": rng.choice([None, [], [1, 2]]),
    }
    facts = {each: rng.choice([1, 1, 0.6, 0.3, -0.5]) for each in FACTS if rng.random() < 0.75}
    return INPUTS + "\n".join(rules), record, facts
