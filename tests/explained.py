"""Cases for the tests of explanations, and a witness who answers from a list of facts."""

import json
import random
from pathlib import Path

import reference
from reference import Rule

import credent

RULESETS = Path(__file__).parents[1] / "rulesets"
PEOPLE = ["Ann", "Bo", "Cy"]
CERTAINTIES = [1, 1, -1, 0, 0.9, -0.9, 0.7, 0.5, -0.5, 0.3, 0.2]
FACTORS = [1, 1, -1, 0.9, 0.8, -0.8, 0.5, -0.5, 0.3, 0]
LEVELS = ["abcd", "ef", "gh", "z"]
RECURSIONS = [
    ("and", "?x knows ?y", "?y reaches ?z"),
    ("and", "?x reaches ?y", "?y knows ?z"),
    ("and", "?x reaches ?y", "?y reaches ?z"),
]


def shipped(name, **options):
    rules = credent.load(RULESETS / f"{name}.rules")
    return credent.consult(rules, credent.load_facts(RULESETS / f"{name}.facts", rules), **options)


def claims(**options):
    record = json.loads((RULESETS / "claim.json").read_text("utf-8"))
    return credent.consult(credent.load(RULESETS / "claims.rules"), data=record, **options)


def paths(name):
    return [str(RULESETS / f"{name}.{suffix}") for suffix in ("rules", "facts")]


def condition(rng, sentences, depth=2):
    kind = rng.choice(["is", "is", "is", "not", "unknown", "and", "and", "or"]) if depth else "is"
    if kind in ("and", "or"):
        return kind, condition(rng, sentences, depth - 1), condition(rng, sentences, depth - 1)
    if kind == "not":
        return kind, condition(rng, sentences, depth - 1)
    return rng.choice(sentences) if kind == "is" else (kind, rng.choice(sentences))


def random_rules(rng):
    """Layered rules for the exact reference. Half of the sets have joins and recursion."""
    general = rng.random() < 0.5
    who, shapes = "?x" if general else "Ann", []
    for level, letters in enumerate(LEVELS[1:], 1):
        lower = "".join(LEVELS[:level])
        for letter in letters * rng.randint(1, 3):
            sentences = [f"{who} shows {each}" for each in lower]
            premise = condition(rng, sentences)
            if general and rng.random() < 0.3:
                link = rng.choice(["?x knows ?y", "?y knows ?x", "?x reaches ?y"])
                premise = ("and", link, condition(rng, [f"?y shows {each}" for each in lower]))
            elif general:
                binder = rng.choice(sentences)
                premise = ("and", rng.choice([binder, binder, ("not", binder)]), premise)
            shapes.append((premise, f"{who} shows {letter}", rng.choice(FACTORS)))
    if general:
        shapes += [("?x knows ?y", "?x reaches ?y", 0.9)]
        shapes += [(rng.choice(RECURSIONS), "?x reaches ?z", rng.choice([0.8, -0.5]))]
    return [Rule(f"R{number}", *shape) for number, shape in enumerate(shapes, 1)]


def random_facts(rng, rules):
    """Certainties for most of the facts that the rules read."""
    read = {sentence for rule in rules for sentence in reference.sentences(rule.premise)}
    people = PEOPLE if any("?" in sentence for sentence in read) else ["Ann"]
    letters = [each for each in LEVELS[0] if any(s.endswith(f"shows {each}") for s in read)]
    statements = [f"{who} shows {letter}" for who in people for letter in letters]
    statements += [f"{a} knows {b}" for a in people for b in people if a < b]
    return {each: rng.choice(CERTAINTIES) for each in statements if rng.random() < 0.8}


def random_case(seed):
    rng = random.Random(seed)
    rules = random_rules(rng)
    return rules, random_facts(rng, rules), rng.choice([0, 0, 0.2, 0.5])


def random_case_with_actions(seed):
    """Rule text and facts. Saliences differ, and no action undoes another, so every run ends."""
    rng = random.Random(seed)
    rules = random_rules(rng)
    facts, text = random_facts(rng, rules), reference.as_text(rules)
    who = "?x" if "?x" in text else "Ann"
    for salience, letter in enumerate(rng.sample(LEVELS[0], 3)):
        one, other = (f"{who} shows {each}" for each in rng.sample("abcdefgh", 2))
        premise = rng.choice([one, f"{one} AND {other}", f"{one} OR {other}"])
        effect = rng.choice(["RETRACT {}", "ASSERT {} {{cf 0.6}}", "ASSERT {} {{cf -1}}"])
        effect = effect.format(f"{who} shows {letter}")
        text += f"IF {premise} {{salience {salience}}} THEN {effect}; CALL note({who})\n"
    return text, facts


def reply(question, facts):
    """What someone who knows these facts, and no others, says to a question."""
    if not question.variables:
        return facts.get(question.statement)
    words, found = question.statement.split(), {}
    for statement, cf in facts.items():
        values = {w: v for w, v in zip(words, statement.split()) if w.startswith("?")}
        if [values.get(word, word) for word in words] == statement.split():
            found[tuple(int(v) if v.isdigit() else v for v in values.values())] = cf
    return found


def questions(interview, facts, record=None):
    """Answers each question from the facts or the flat record, and gives the questions."""
    asked = []
    while question := interview.question:
        asked.append(question.statement)
        new = {each: cf for each, cf in facts.items() if each not in interview.answers}
        answer = record.get(question.statement) if question.input else reply(question, new)
        interview.answer(answer)
    return asked
