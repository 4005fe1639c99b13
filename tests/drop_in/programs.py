"""Random production systems as plain data, with a script of changes to play on them."""

from random import Random
from typing import NamedTuple

KINDS, FIELDS, VARIABLES = "ABC", "xy", "pqrs"


class Pattern(NamedTuple):
    kind: str
    #: For each field, constraints that must all hold: `("var", "p")`, `("above", 1)` and so on.
    fields: dict
    alias: str | None


class Group(NamedTuple):
    word: str  # and, or, not, exists or forall
    parts: tuple


class Less(NamedTuple):
    """A test that a variable is less than another, or than a number."""

    left: str
    right: str | int


class Production(NamedTuple):
    name: str
    salience: int
    premise: Group
    #: The variables that each branch binds.
    variables: tuple
    effects: tuple


class Program(NamedTuple):
    rules: list
    script: list


class Writer:
    """`values` is how many values a field has, and `depth` how deeply conditions nest."""

    def __init__(self, seed, values=3, depth=3, effects=True):
        self.random, self.values, self.depth, self.effects = Random(seed), values, depth, effects
        self.aliases = []

    def program(self, facts=0, steps=(1, 2, 5, 40), extras=()):
        """`facts` are declared first; `extras` are further kinds of step: look, add and remove."""
        random = self.random
        rules = [self.rule(f"r{number}") for number in range(random.randint(1, 4))]
        words = ["declare"] * 5 + ["retract", "modify", "run"] * 2 + list(extras)
        script = [self.step("declare", steps, rules) for _ in range(facts)]
        script += [self.step(random.choice(words), steps, rules) for _ in range(30)]
        return Program(rules, [*script, ("run", max(steps))])

    def step(self, word, steps, rules):
        random = self.random
        details = {
            "declare": (random.choice(KINDS), self.value(), self.value()),
            "retract": (random.randrange(1000),),
            "modify": (random.randrange(1000), random.choice(FIELDS), self.value()),
            "run": (random.choice(steps),),
            "look": (),
        }
        return (word, *details.get(word, [random.choice(rules)]))

    def value(self):
        return self.random.randrange(self.values)

    def rule(self, name):
        random, bound, self.aliases = self.random, set(), []
        premise = Group("and", self.conditions(random.randint(1, 4), bound, self.depth, True))
        count = random.choice((0, 0, 1, 2)) if self.effects else 0
        effects = tuple(self.effect(sorted(bound)) for _ in range(count))
        return Production(name, random.choice((0, 0, 0, 1)), premise, tuple(sorted(bound)), effects)

    def effect(self, variables):
        random = self.random
        x, y = (random.choice([*variables, self.value()]) for _ in FIELDS)
        if not self.aliases or random.random() < 0.4:
            return "declare", random.choice(KINDS), x, y
        alias = random.choice(self.aliases)
        return random.choice([("retract", alias), ("modify", alias, random.choice(FIELDS), x)])

    def conditions(self, count, bound, depth, outer):
        return tuple(self.condition(bound, depth, outer) for _ in range(count))

    def condition(self, bound, depth, outer):
        """Adds what it binds to `bound`. An `outer` one stands inside no quantifier."""
        random = self.random
        words = ["pattern"] * 6 + ["test"] * bool(bound)
        word = random.choice(words + ["and", "or", "not", "not", "exists", "forall"] * bool(depth))
        if word == "pattern":
            return self.pattern(bound, outer)
        if word == "test":
            names = sorted(bound)
            return Less(random.choice(names), random.choice([*names, self.value()]))
        if word == "and":
            return Group(word, self.conditions(2, bound, depth - 1, outer))
        if word == "or":
            sides = set(bound), set(bound)
            parts = tuple(self.condition(side, depth - 1, outer) for side in sides)
            bound |= sides[0] & sides[1]
            return Group(word, parts)
        count = random.choice((1, 1, 2)) + (word == "forall")
        return Group(word, self.conditions(count, set(bound), depth - 1, False))

    def pattern(self, bound, outer):
        fields = {field: self.constraints(bound) for field in FIELDS}
        if outer:
            self.aliases.append(f"fact{len(self.aliases)}")
        alias = self.aliases[-1] if outer else None
        return Pattern(self.random.choice(KINDS), {f: c for f, c in fields.items() if c}, alias)

    def constraints(self, bound):
        random = self.random
        choices = [(word, self.value()) for word in ("is", "not", "above")]
        choices.append(("either", self.value(), self.value()))
        choices += [("other", name) for name in sorted(bound)]
        constraints = [random.choice(choices)] if random.random() < 0.3 else []
        if random.random() < 0.55:
            bound.add(name := random.choice(VARIABLES))
            constraints.insert(0, ("var", name))
        return constraints
