"""Random `Infer` rules, under random changes, against a naive reading of the semantics."""

import random
from itertools import product

import pytest
from pytest import approx

import credent
from credent import EXISTS, FORALL, MATCH, NOT, OR, TEST, UNKNOWN, Belief, Fact, Infer

VALUES = range(3)
LEVELS = 3
BELIEFS = [
    [type(f"Level{level}{letter}", (Belief,), {}) for letter in "AB"] for level in range(LEVELS + 1)
]
PLAIN = [type(f"Plain{letter}", (Fact,), {}) for letter in "AB"]
CERTAINTIES = [1, 1, -1, 0, 0.9, 0.7, 0.5, -0.5, 0.3, -0.1]


def random_rule(rng):
    """Conditions, conclusion and cf. `x` and `y` belong to the rule, and `z` to a quantifier."""
    level = rng.randint(1, LEVELS)
    lower = [kind for kinds in BELIEFS[:level] for kind in kinds]

    def atom(*terms, kinds=lower + PLAIN):
        return "atom", rng.choice(kinds), *rng.sample(terms, 2)

    def outer():
        return rng.choice(["x", "y", "x", "y", 0])

    def condition():
        return rng.choice(
            [
                atom(outer(), outer()),
                atom(outer(), outer()),
                ("not", atom(outer(), outer())),
                ("not", ("exists", atom(outer(), "z", kinds=PLAIN))),
                ("unknown", atom(outer(), outer(), kinds=lower)),
                ("or", atom(outer(), outer()), atom(outer(), outer())),
                ("exists", atom(outer(), "z")),
                ("exists", atom(outer(), "z"), atom("z", outer())),
                ("forall", atom(outer(), "z"), atom("z", outer())),
                ("forall", atom(outer(), "z"), ("not", atom("z", outer()))),
                ("differ",),
            ]
        )

    binders = rng.choice(
        [
            [atom("x", "y")],
            [atom("x", "y"), atom("x", "y"), atom("x", "y")],
            [atom("x", 1), atom("y", "y")],
            [("or", atom("x", "y"), atom("x", "y"))],
            [("not", atom("x", "y", kinds=lower))],
        ]
    )
    conditions = binders + [condition() for _ in range(rng.randrange(3))]
    return conditions, atom(outer(), outer(), kinds=BELIEFS[level]), rng.choice([1, 0.8, -0.5, -1])


def element(condition):
    operator, *parts = condition
    if operator == "atom":
        kind, *terms = parts
        a, b = (getattr(MATCH, term) if isinstance(term, str) else term for term in terms)
        return kind(a=a, b=b)
    if operator == "differ":
        return TEST(lambda x, y: x != y)
    make = {"not": NOT, "or": OR, "unknown": UNKNOWN, "exists": EXISTS, "forall": FORALL}
    return make[operator](*map(element, parts))


def infer(rule):
    conditions, conclusion, cf = rule
    return Infer(*map(element, conditions), then=element(conclusion), cf=cf)


def filled(atom, binding):
    return atom[1], *(binding.get(term, term) for term in atom[2:])


def merged(contributions):
    doubt_for = doubt_against = 1.0
    for contribution in contributions:
        doubt_for *= 1 - max(contribution, 0)
        doubt_against *= 1 + min(contribution, 0)
    return (doubt_against - doubt_for) / (max(doubt_for, doubt_against) or 1)


def naive(rules, told, least):
    evidence = {statement: [cf] for statement, cf in told.items() if cf}

    def strength(condition, binding):
        operator, *parts = condition
        if operator == "atom":
            statement = filled(condition, binding)
            if statement[0] in PLAIN:
                return 1 if statement in told else -1
            return merged(evidence.get(statement, ()))
        if operator == "differ":
            return 1 if binding["x"] != binding["y"] else -1
        if operator == "not":
            return -strength(parts[0], binding)
        if operator == "unknown":
            return -1 if filled(parts[0], binding) in evidence else 1
        if operator == "or":
            return max(strength(part, binding) for part in parts)
        matches = [[strength(part, {**binding, "z": z}) for part in parts] for z in VALUES]
        if operator == "exists":
            return max(map(min, matches))
        return min([must for each, must in matches if each > least], default=1)

    for conditions, conclusion, cf in sorted(rules, key=lambda rule: rule[1][1].__name__):
        for x, y in product(VALUES, VALUES):
            binding = {"x": x, "y": y}
            premise = min(strength(condition, binding) for condition in conditions)
            if premise > least:
                evidence.setdefault(filled(conclusion, binding), []).append(premise * cf)
    return {statement: merged(contributions) for statement, contributions in evidence.items()}


class Deaf:
    def record(self, events):
        pass


def play(seed):
    rng = random.Random(seed)
    rules = {f"rule{number}": random_rule(rng) for number in range(rng.randint(1, 6))}
    threshold, told, declared = rng.choice([0, 0.2]), {}, {}
    court = type("Court", (credent.KnowledgeEngine,), {n: infer(r) for n, r in rules.items()})
    engine = court(threshold=threshold, listener=rng.choice([None, Deaf()]))
    engine.reset()
    kinds = [*PLAIN, *BELIEFS[0]] * 3 + BELIEFS[1] + BELIEFS[2]
    for step in range(15):
        for _ in range(rng.choice([1, 1, 2, 5, 20])):
            kind, a, b = statement = rng.choice(kinds), rng.choice(VALUES), rng.choice(VALUES)
            if statement in told and (kind in PLAIN or rng.random() < 0.5):
                engine.retract(declared.pop(statement))
                del told[statement]
            else:
                cf = told[statement] = 1 if kind in PLAIN else rng.choice(CERTAINTIES)
                fact = kind(a=a, b=b) if kind in PLAIN else kind(a=a, b=b, cf=cf)
                declared[statement] = engine.declare(fact)
        if rng.random() < 0.1:
            rules[f"added{step}"] = rule = random_rule(rng)
            engine.add_rules(**{f"added{step}": infer(rule)})
        if rules and rng.random() < 0.1:
            engine.remove_rules(name := rng.choice(list(rules)))
            del rules[name]
        expected = naive(rules.values(), told, threshold + 1e-9)
        statements = list(product([kind for each in BELIEFS for kind in each], VALUES, VALUES))
        found = [engine.certainty(kind(a=a, b=b)) for kind, a, b in statements]
        assert found == approx([expected.get(each, 0) for each in statements], abs=1e-9), rules


@pytest.mark.parametrize("seed", range(40))
def test_quantifiers_and_plain_facts_are_maintained_through_changes_of_facts_and_rules(seed):
    play(seed)


@pytest.mark.parametrize("seed", range(40, 60))
def test_the_plans_for_large_tables_give_the_same_certainties(seed, monkeypatch):
    monkeypatch.setattr("credent.compiler.derivations.FEW_FACTS", 2)
    play(seed)
