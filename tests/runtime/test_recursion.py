"""Random rules that recur, over facts with cycles: a loop is an error, and all else is exact."""

import random
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from itertools import product

import pytest
from pytest import approx

from credent import CredentError, KnowledgeEngine, parse

NODES = "abc"
#: A premise is a conjunction of alternatives.
SHAPES = [
    ([["?x is lit"], ["?x to ?y"]], "?y is lit"),
    ([["?x is lit"], ["?x to ?y"]], "?y is hot"),
    ([["?x is hot"], ["?x to ?y"]], "?y is lit"),
    ([["?x is hot", "?x is lit"], ["?x to ?y"]], "?y is hot"),
    ([["?x is dry", "?y is lit"], ["?x to ?y"]], "?y is lit"),
    ([["a is lit"], ["?x to ?y"]], "?y is lit"),
    ([["?x is hot"], ["?x to ?y"]], "c is lit"),
    ([["?x to ?y"]], "?x reaches ?y"),
    ([["?x to ?y", "?y reaches ?x"]], "?x reaches ?y"),
    ([["?x reaches ?z"], ["?z reaches ?y"]], "?x reaches ?y"),
    ([["?x reaches ?y"], ["?x is lit"]], "?y is lit"),
    ([["?x to ?y"], ["?y is lit"]], "?x reaches ?y"),
    ([["?x reaches ?y"], ["?y is dry"]], "?x is damp"),
    ([["?x is lit"]], "?x is damp"),
]


def text_of(premise, conclusion, cf):
    alternatives = (f"({' OR '.join(each)})" for each in premise)
    return f"IF {' AND '.join(alternatives)} THEN {conclusion} {{cf {cf}}}"


def firings(rules, certainty, least):
    """The conclusion, contribution and grounds of each firing, given these certainties."""
    for premise, conclusion, cf in rules:
        names = [name for name in ("?x", "?y", "?z") if name in str(premise)]
        for values in product(NODES, repeat=len(names)):
            binding = dict(zip(names, values))
            grounds = [[filled(sentence, binding) for sentence in each] for each in premise]
            strength = min(max(certainty.get(s, 0) for s in each) for each in grounds)
            if strength > least:
                holding = [s for each in grounds for s in each if certainty.get(s, 0) > least]
                yield filled(conclusion, binding), strength * cf, holding


def filled(sentence, binding):
    return " ".join(binding.get(word, word) for word in sentence.split())


def iterated(rules, facts, least):
    """Fire everything again and again. With positive rules, what has fired goes on firing."""
    certainty, grounds = facts, defaultdict(set)
    while True:
        doubt = defaultdict(lambda: 1, {statement: 1 - cf for statement, cf in facts.items()})
        for conclusion, contribution, holding in firings(rules, certainty, least):
            doubt[conclusion] *= 1 - contribution
            grounds[conclusion].update(holding)
        try:
            TopologicalSorter(grounds).prepare()
        except CycleError:
            return "loop"
        earlier, certainty = certainty, {statement: 1 - left for statement, left in doubt.items()}
        if certainty == earlier:
            return certainty


def play(seed):
    rng, facts = random.Random(seed), {}
    rules = [(*shape, rng.choice([1, 0.8, 0.5])) for shape in rng.sample(SHAPES, rng.randint(1, 4))]
    threshold = rng.choice([0, 0.35])
    text = "\n".join(text_of(*rule) for rule in rules)
    engine = KnowledgeEngine(parse(text), threshold=threshold, strict=False)
    engine.reset()
    known = [f"{node} is {state}" for node in NODES for state in ("lit", "hot", "dry")]
    known += ["a to b", "b to c", "a to c"] * 3 + ["b to a", "c to c", "a reaches b"]
    for _ in range(25):
        for statement in rng.choices(known, k=rng.choice([1, 1, 4])):
            if statement in facts and rng.random() < 0.7:
                engine.forget(statement)
                del facts[statement]
            else:
                facts[statement] = rng.choice([1, 0.9, 0.6, 0.3])
                engine.tell(statement, facts[statement])
        expected = iterated(rules, facts, threshold + 1e-9)
        if expected == "loop":
            with pytest.raises(CredentError, match="loop"):
                engine.run()
        else:
            found = {
                " ".join(each.as_dict()[at] for at in range(3)): each.cf for each in held(engine)
            }
            assert found == approx(expected), (text, facts)


def held(engine):
    return [fact for fact in engine.facts.values() if "cf" in fact]


@pytest.mark.parametrize("seed", range(60))
def test_a_recursion_gives_what_repeated_firing_gives_or_names_a_loop(seed):
    play(seed)
