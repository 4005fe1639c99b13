"""How much one ordinary edit slows a ruleset, through each interface. The goal is at most 1.5.

    python benchmarks/edits.py

Each figure is the time after the edit over the time before it. An added rule gets no facts, unless
its line says so.
"""

import json
import time
from pathlib import Path

import numpy
import pandas
import workloads
from reference import as_text

import credent

RULESETS = Path(__file__).parents[1] / "rulesets"
COMPARISON = "IF height was ?h AND ?h > 2 THEN somebody seems tall {cf 0.9}"


def adding(rule, facts=None):
    return lambda text, cases: (f"{text}\n{rule}\n", [case | (facts or {}) for case in cases])


def passing(certainty):
    return lambda text, cases: (text, [{s: certainty(cf) for s, cf in c.items()} for c in cases])


def renamed(text, cases):
    def name(sentence):
        return f"José-{sentence}" if sentence[0] == "p" and sentence[1].isdigit() else sentence

    return text, [{name(sentence): cf for sentence, cf in case.items()} for case in cases]


EDITS = {
    "a comparison": adding(COMPARISON),
    "the same, with its fact": adding(COMPARISON, {"height was 3": 1.0}),
    "a variable": adding("IF ?pet wags its tail THEN ?pet seems glad"),
    "an action": adding("IF the bell rings THEN ASSERT the bell rang"),
    "a source": adding("SOURCE Ann = 0.5\nIF the sky darkens THEN it pours {source Ann}"),
    "an aggregate": adding("IF ?u logs in AND count([?u failed at ?t]) > 3 THEN ?u gets locked"),
    "UNKNOWN": adding("IF UNKNOWN the sky darkens THEN we walk"),
    "a LET": adding("IF the sky darkens THEN LET coats = 1\nLET coats = 0"),
    "other names": renamed,
    "terms": passing(lambda cf: "probably" if cf > 0 else "probably not"),
    "NumPy floats": passing(numpy.float64),
}


def rulesets():
    """The text, the cases, the record of each case, and a statement to read."""
    layered = workloads.layered_rules(300, 1)
    yield "300 rules", as_text(layered), workloads.cases(layered, 200, 1), None, "diagnosis0 holds"
    cases = [workloads.suspects(50, seed) for seed in range(20)]
    yield "50 suspects", as_text(workloads.CAR_THEFT), cases, None, "keys left inside"
    claim = json.loads((RULESETS / "claim.json").read_text())
    text = (RULESETS / "claims.rules").read_text()
    yield "claims", text, [{}] * 200, claim, "the claim is suspicious"


def seconds(text, cases, record, goal):
    rules = credent.parse(text)
    engine, frame = (
        credent.KnowledgeEngine(rules),
        pandas.DataFrame([c | (record or {}) for c in cases]),
    )

    if len(cases) > 100:
        frame = pandas.concat([frame] * 10, ignore_index=True)

    def by_engine(case):
        engine.reset()
        engine.set_inputs(record or {})
        engine.tell(case)
        engine.run()
        return engine.certainty(goal)

    def once(work):
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    ways = (
        lambda: [credent.consult(rules, case, data=record)[goal] for case in cases],
        lambda: [*map(by_engine, cases)],
        lambda: credent.score(rules, frame),
    )
    return [min(once(work) for _ in range(4)) for work in ways]


if __name__ == "__main__":
    for title, text, cases, record, goal in rulesets():
        print(f"{title:26} consult  engine   score")
        before = seconds(text, cases, record, goal)
        for name, edit in EDITS.items():
            after = seconds(*edit(text, cases), record, goal)
            print(
                f"  {name:24}" + "".join(f"{a / b:8.1f}" for a, b in zip(after, before)), flush=True
            )
