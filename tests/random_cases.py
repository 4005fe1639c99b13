"""Seeded cases that use all that the exact reference knows: rules, settings and facts."""

import random
from fractions import Fraction
from typing import NamedTuple

import reference
from random_data import TIER_SENTENCES, Expressions, random_data, random_inputs, random_lets
from random_rules import LEVELS, LINKS, PEOPLE, below, flags, traits
from reference import Input, Let, Rule

FAMILIES = ["ground", "variables", "mixed", "action", "data", "counting"]
CERTAINTIES = [1, 1, 1, -1, 0, 0.9, 0.8, 0.7, 0.5, 0.4, 0.2, 0.1, -0.4, -0.8]
FACTORS = [1, 1, 1, -1, 0.9, 0.8, 0.8, 0.5, 0.4, 0.2, 0.1, -0.4, -0.5, -0.5, -0.8, 0]
#: `clerk` has no SOURCE line, and so weighs 1.
SOURCES = ["doctor", "nurse", "clerk"]
WEIGHTS = [1, 0.9, 0.8, 0.5, 0.4, 0]
NUMBERS = [12, 64.5, 65, 70]
COMPARISONS = [
    "?n > 65",
    "?n >= 65",
    "?n = 65",
    "?n != 70",
    "12 < ?n <= 65",
    "?n * 2 - 10 >= 120",
    "100 - ?n / 2 < 67.75",
    "3 * (?n + 1) > ?n + 100",
]
# A certainty is a float, so it is compared only with numbers that none comes near.
ABOUT_CERTAINTY = ["?c > 0.3371", "?c < 0.6113", "-0.5113 < ?c * 2 < 1.3371"]
RECURSIONS = [
    (("and", "?a knows ?b", "?b reaches ?c"), "?a reaches ?c"),
    (("and", "?a reaches ?b", "?b reaches ?c"), "?a reaches ?c"),
    (("and", ("or", "?a knows ?b", "?a reaches ?b"), "?b knows ?c"), "?a reaches ?c"),
    (("and", "?a is trait0a", "?a knows ?b"), "?b is trait0a"),
]
PAYMENTS = [(0.1, "tea"), (0.2, "jam"), (65, "oil"), (65, "gas")]
#: Aggregates over statements, with `?x` as their group.
TOTALS = [
    "count([?x paid ?a for ?what])",
    "count([?x knows ?other])",
    "count([?x paid ?a for ?what] if ?a < limit)",
    "sum(?a for [?x paid ?a for ?what])",
    "sum(?a * order.rate for [?x paid ?a for ?what] if ?what != oil)",
    "round(mean(?a for [?x paid ?a for ?what]), 2)",
    "min(?a for [?x paid ?a for ?what])",
    "max(?w for [?other weighs ?w] if ?other != ?x)",
    "count([?x knows ?other] if count([?other paid ?a for ?what]) > 1)",
]
#: The statements that are only told, so that an interview can ask for them.
ASKED = [
    *flags(0),
    *(trait for who in PEOPLE for trait in traits(0, who)),
    *(link for link in LINKS if "knows" in link),
    *(f"age equals {n}" for n in NUMBERS),
    *(f"{who} weighs {n}" for who, n in zip(PEOPLE, NUMBERS)),
    *(f"{who} paid {n} for {what}" for who in PEOPLE[:2] for n, what in PAYMENTS),
]
CONCLUDED = [
    *below(LEVELS, flags)[2:],
    *(trait for who in PEOPLE for trait in below(LEVELS, traits, who)[2:]),
    *(link for link in LINKS if "reaches" in link),
    *(f"band equals {n}" for n in NUMBERS),
]


class Case(NamedTuple):
    rules: list[Rule]
    facts: dict
    weights: dict[str, float]
    apart: bool
    #: The thresholds of the file and of the caller.
    written: float | None = None
    threshold: float | None = None
    #: An action rule that changes nothing that the other rules read.
    action: str = ""
    inputs: tuple[Input, ...] = ()
    lets: tuple[Let, ...] = ()
    #: The inputs that are given, by their whole names.
    data: dict | None = None

    def meaning(self):
        threshold = (self.written or 0) if self.threshold is None else self.threshold
        settings, rest = (threshold, self.weights, self.apart), (self.lets, self.inputs, self.data)
        return reference.Meaning(self.rules, self.facts, *settings, *rest)

    def text(self):
        lines = [f"SOURCE {name} = {weight}" for name, weight in self.weights.items()]
        lines += ["MEASURES apart"] * self.apart
        lines += [f"THRESHOLD {self.written}"] * (self.written is not None)
        lines += [*map(str, self.inputs), reference.lets_as_text(self.lets)]
        return "\n".join([*lines, reference.as_text(self.rules), self.action, ""])

    def mentioned(self, statements=(*ASKED, *CONCLUDED, *TIER_SENTENCES)):
        """Those of the statements that fit a sentence of a rule."""
        said = {s for r in self.rules for s in (*reference.sentences(r.premise), r.conclusion)}
        for let in self.lets:
            said.update(reference.sentences(("and", let.premise or "", ("test", let.expression))))
        said.update(TIER_SENTENCES if self.inputs else ())
        return [s for s in statements if any(reference.match(w, s) is not None for w in said)]


def random_case(family, seed):
    rng = random.Random(f"{family} {seed}")
    sources = [None, None, *SOURCES] if rng.random() < 0.6 else [None]
    rules = [
        Rule(f"R{n}", *shape, rng.choice(FACTORS), rng.choice(sources))
        for n, shape in enumerate(_shapes(rng, family), 1)
    ]
    weights = {name: rng.choice(WEIGHTS) for name in SOURCES[:2]}
    case = Case(rules, {}, weights, apart=rng.random() < 0.4)
    if family in ("data", "counting"):
        case = _with_data(rng, case, family)
    case = case._replace(facts=random_facts(rng, case, sourced=rng.random() < 0.4))
    if case.inputs and rng.random() < 0.25:
        unsure = {each: rng.choice(CERTAINTIES) for each in rng.sample(TIER_SENTENCES, 2)}
        data = {name: value for name, value in case.data.items() if name != "tier"}
        case = case._replace(facts=case.facts | unsure, data=data)
    if family == "action":
        watched = rng.choice(case.mentioned())
        case = case._replace(action=f"watch: IF {watched} THEN ASSERT the desk was told")
    return _with_thresholds(rng, case)


def random_facts(rng, case, sourced):
    statements = [s for s in case.mentioned(ASKED) if rng.random() < 0.8]
    statements += [s for s in case.mentioned(CONCLUDED) if rng.random() < 0.2]
    facts = {}
    for statement in statements:
        sources = rng.sample([None, *SOURCES], rng.randint(1, 3))
        for source in sources if sourced and rng.random() < 0.5 else [None]:
            facts[(statement, source) if source else statement] = rng.choice(CERTAINTIES)
    return facts


def _shapes(rng, family):
    if family in ("data", "counting"):
        shapes = [_about_data(rng) for _ in range(rng.randint(4, 7))]
        return shapes + [s for _ in range(3 * (family == "counting")) for s in _counting(rng)]
    shapes = [_ground(rng) for _ in range(rng.randint(6, 12))]
    if family == "variables":
        shapes[2:] = [_with_variables(rng) for _ in range(rng.randint(4, 7))]
        shapes += [("?a knows ?b", "?a reaches ?b"), rng.choice(RECURSIONS)]
    if family == "mixed" or (family == "action" and rng.random() < 0.4):
        shapes += [shape for _ in range(rng.randint(1, 2)) for shape in _comparing(rng)]
    return rng.sample(shapes, len(shapes))


def _condition(rng, sentences, depth=2):
    kinds = ["is", "is", "is", "is", "not", "unknown", "and", "or", "or"]
    kind = rng.choice(kinds) if depth else "is"
    if kind in ("and", "or", "not"):
        count = 1 if kind == "not" else 2
        return kind, *(_condition(rng, sentences, depth - 1) for _ in range(count))
    return rng.choice(sentences) if kind == "is" else (kind, rng.choice(sentences))


def _ground(rng):
    level = rng.randint(1, LEVELS - 1)
    return _condition(rng, below(level, flags)), rng.choice(flags(level))


def _data_premise(rng, level, values_below):
    make = Expressions(rng, values_below)
    one, other = (
        make.condition(),
        rng.choice([make.condition(), _condition(rng, below(level, flags), 1)]),
    )
    return rng.choice([one, one, ("not", one), ("and", one, other), ("or", other, one)])


def _about_data(rng):
    """The flags of a level may read its LETs, which read only what lies lower."""
    level = rng.randint(1, LEVELS - 1)
    return _data_premise(rng, level, level + 1), rng.choice(flags(level))


def _counting(rng):
    level = rng.randint(1, LEVELS - 1)
    who, total = rng.choice(below(level, traits, "?x")), rng.choice(TOTALS)
    if rng.random() < 0.3:
        total = f"count([{rng.choice(below(level, traits, '?other'))}] if ?other != ?x)"
    conclusion = rng.choice(3 * traits(level, "?x") + flags(level))
    kind = rng.choice(["compares", "compares", "binds", "binds", "mixes"])
    if kind == "compares":
        test = "test", f"{total} {rng.choice(['> 1', '= 0', '<= 0.3', '>= amount'])}"
        other = _condition(rng, below(level, flags), 0)
        return [(("and", who, rng.choice([test, ("not", test), ("or", other, test)])), conclusion)]
    if kind == "mixes":
        test = Expressions(rng, level + 1, ["?n"]).condition()
        return [(("and", "?x weighs ?n", rng.choice([test, ("not", test)])), conclusion)]
    again = rng.choice(["?n + 0.1", "round(?n * amount, 2)", f"?n - floor(n{level})"])
    binds = ("bind", "?n", total), ("bind", "?m", again)
    owes = f"?x owes{level} ?m"
    return [(("and", who, *binds), owes), (("and", ("compare", "?m > 0.3"), owes), conclusion)]


def _with_data(rng, case, family):
    inputs, lets = random_inputs(rng), []
    for level in range(1, LEVELS):
        counts = [f"count([{each}])" for each in below(level, traits, "?other")]

        def premise(level=level):
            if family == "counting" and rng.random() < 0.3:
                return (
                    "and",
                    rng.choice(below(level, traits, "?x")),
                    ("test", f"{rng.choice(TOTALS)} > 0"),
                )
            return _data_premise(rng, level, level)

        lets += random_lets(rng, level, premise, counts[:1] if family == "counting" else ())
    action = "watch: IF n1 > 1 THEN ASSERT the desk was told" * (rng.random() < 0.2)
    data = random_data(rng, inputs)
    return case._replace(inputs=tuple(inputs), lets=tuple(lets), data=data, action=action)


def _comparison(rng, texts=COMPARISONS):
    one, other = (("compare", text) for text in rng.sample(texts, 2))
    return rng.choice([one, one, ("not", one), ("or", one, other)])


def _comparing(rng):
    """A rule with a variable among rules without any, which it reads and feeds."""
    level = rng.randint(1, LEVELS - 1)
    lower, conclusion = below(level, flags), rng.choice(flags(level))
    kind = rng.choice(["feeds", "reads", "reads", "passes on", "certainty"])
    if kind == "certainty":
        premise = "and", ("cf", rng.choice(lower), "?c"), _comparison(rng, ABOUT_CERTAINTY)
        return [(premise, conclusion)]
    premise = "and", "age equals ?n", _comparison(rng)
    if kind != "feeds":
        premise = *premise, _condition(rng, lower, 1)
    if kind == "passes on":
        # Only the lowest flags, so that two of these make no loop.
        premise = *premise[:3], rng.choice(flags(0))
        return [(premise, "band equals ?n"), (f"band equals {rng.choice(NUMBERS)}", conclusion)]
    return [(premise, conclusion)]


def _with_variables(rng):
    level = rng.randint(1, LEVELS - 1)
    about_x = below(level, traits, "?x")
    others = about_x + below(level, flags) + below(level, traits, "Ann")
    conclusions = 3 * traits(level, "?x") + flags(level) + traits(level, "Bo")
    one, other = rng.sample(about_x, 2)
    kind = rng.choice(["one", "one", "link", "link", "number", "certainty"])
    if kind == "link":
        parts = [rng.choice(["?x knows ?y", "?x reaches ?y", "?y reaches ?x"])]
        parts += [("compare", "?y != Cy")] * (rng.random() < 0.3)
        others += [*below(level, traits, "?y"), "Ann knows ?y"]
        conclusions += traits(level, "?y")
    elif kind == "number":
        parts = ["?x weighs ?n", _comparison(rng)]
    elif kind == "certainty":
        parts = [("cf", one, "?c"), _comparison(rng, ABOUT_CERTAINTY)]
    else:
        parts = [rng.choice([one, one, ("not", one), ("or", one, other)])]
    parts += [_condition(rng, others) for _ in range(rng.randint(0, 1))]
    premise = ("and", *rng.sample(parts, len(parts))) if len(parts) > 1 else parts[0]
    return premise, rng.choice(conclusions)


def _with_thresholds(rng, case):
    """Each is a strength that a premise really has, which floats may put on either side."""
    for at in rng.sample(range(len(case.rules)), rng.randint(0, 3)):
        if strengths := _strengths(case, [case.rules[at]]):
            case.rules[at] = case.rules[at]._replace(threshold=_near(rng, rng.choice(strengths)))
    strengths = _strengths(case, [rule for rule in case.rules if rule.threshold is None])
    if not strengths or rng.random() < 0.3:
        return case._replace(written=rng.choice([None, None, 0.2, 0.28]))
    # A low one, since a higher one would stop the rules that give the premise its strength.
    threshold = _near(rng, rng.choice(strengths[:2]))
    if rng.random() < 0.5:
        return case._replace(written=threshold)
    return case._replace(written=rng.choice([None, 0.5]), threshold=threshold)


def _strengths(case, rules):
    meaning = case.meaning()
    found = [each for s in case.mentioned(CONCLUDED) for each in meaning.premises(s)]
    return sorted({p for rule, p in found if rule in rules and rule.cf and 0.01 <= p < 1})


def _near(rng, strength):
    """Half of the tolerance below a strength still stops the rule, and twice does not."""
    short = rng.choice([0, 0, Fraction(1, 2), Fraction(1, 2), 2]) * reference.TOLERANCE
    return float(strength - short)
