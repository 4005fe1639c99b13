"""Random rules with actions, and random things for a host to do with them."""

import random

import credent

PEOPLE = ["Ann", "Mary Ann", 7]
LEVELS = [["a", "b", "c"], ["d", "e"], ["f", "g"]]
CERTAINTIES = [1.0, 1.0, 1.0, -1.0, -1.0, 0.0, 0.9, 0.6, 0.3, -0.5]


def random_rules(rng):
    lines = ["SOURCE Cy = 0.5", f"THRESHOLD {rng.choice([0, 0, 0.2])}"]
    lines += [f"IF ?x shows {word} THEN ?x is noted {{cf 0.1}}" for word in "abcdefg"]
    for _ in range(rng.randint(2, 7)):
        level = rng.choice([1, 2])
        premise = random_premise(rng, [word for below in LEVELS[:level] for word in below])
        cf = rng.choice([cf for cf in CERTAINTIES if cf])
        lines.append(f"IF {premise} THEN ?x shows {rng.choice(LEVELS[level])} {{cf {cf}}}")
    lines += [random_action(rng, f"act{number}") for number in range(rng.randint(0, 3))]
    lines.append("IF ?x leads ?y AND ?x shows g THEN ?y follows ?x")
    lines.append("IF ?x leads ?y AND ?x follows ?z THEN ?y follows ?z {cf 0.9}")
    return credent.parse("\n".join([*lines, "Ann shows a {cf 0.7}"]))


def random_premise(rng, words):
    one, other = (f"?x shows {word}" for word in rng.sample(words, 2))
    joined = rng.choice(["AND", "OR", "AND NOT", "AND UNKNOWN", None])
    return one if joined is None else f"{one} {joined} {other}"


def random_action(rng, name):
    effects = [
        f"RETRACT ?x shows {rng.choice('abcd')}",
        f"ASSERT ?x shows {rng.choice('abcd')} {{cf {rng.choice(CERTAINTIES)}}}",
        f"CALL note({name}, ?x)",
    ]
    rng.shuffle(effects)
    premise, salience = random_premise(rng, list("abcdefg")), rng.randint(0, 1)
    then = "; ".join(effects[: rng.randint(1, 3)])
    return f"{name}: IF {premise} {{salience {salience}}} THEN {then}"


def random_deed(rng):
    """Something to do to an engine, which is the same whichever engine it is done to."""
    who, other = sorted(rng.sample(PEOPLE, 2), key=PEOPLE.index)
    sentence, source = f"?who shows {rng.choice('aaabbcdf')}", rng.choice([None, None, "Cy", "Di"])
    cf, steps = rng.choice(CERTAINTIES), rng.choice([1, 9, 9])
    tell = lambda engine: engine.tell(sentence, cf, who=who, source=source)  # noqa: E731
    return rng.choice(
        [
            *[tell] * 3,
            lambda engine: engine.tell("?who leads ?other", cf, who=who, other=other),
            lambda engine: engine.forget(sentence, who=who, source=source),
            lambda engine: engine.certainty(sentence, who=who),
            *[lambda engine: engine.run(steps)] * 2,
        ]
    )


def random_session(seed, length=50):
    rng = random.Random(seed)
    return random_rules(rng), [random_deed(rng) for _ in range(length)]


def started(rules, audit, notes):
    functions = {"note": lambda *arguments: notes.append(arguments)}
    engine = credent.KnowledgeEngine(rules, audit=audit, functions=functions)
    engine.reset()
    return engine


def beliefs_of(engine):
    sentences = [f"?who shows {word}" for word in "abcdefg"] + ["?who follows Ann"]
    return [engine.certainty(sentence, who=who) for sentence in sentences for who in PEOPLE]
