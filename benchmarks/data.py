"""Rules about data through each interface, at two sizes.

    python benchmarks/data.py

The policy is `rulesets/claims.rules`. The table has bands of weight for each zone and service.
"""

import json
import random
import tempfile
import time
from functools import partial
from pathlib import Path

import pandas

import credent

RULESETS = Path(__file__).parents[1] / "rulesets"


def seconds(work, rounds=3):
    def once():
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(rounds))


def claims(count, items):
    rng, claim = random.Random(1), json.loads((RULESETS / "claim.json").read_text())
    for _ in range(count):
        prices = [{"price": rng.randrange(100, 900_000) / 100} for _ in range(items)]
        own = {"amount": rng.randrange(100, 3_000_000) / 100, "items": prices}
        yield claim | {"claim": claim["claim"] | own}


def table(zones):
    rows = (
        f"z{zone},{service},[{low}..{low + 5}),{zone + low} + weight * 0.25\n"
        for zone in range(zones)
        for service in ("air", "sea")
        for low in range(0, 50, 5)
    )
    return "IF zone,IF service,IF weight,LET price\n" + "".join(rows)


def parcels(count, zones):
    rng = random.Random(1)
    for _ in range(count):
        weight, service = rng.randrange(5000) / 100, rng.choice(["air", "sea"])
        yield {"zone": f"z{rng.randrange(zones)}", "service": service, "weight": weight}


def each_interface(name, rules, records, output, folder):
    engine, frame = credent.KnowledgeEngine(rules), pandas.DataFrame(records)
    engine.reset()
    with credent.Trail(folder / "trail.jsonl", detail="decisions") as trail:
        ways = {
            "consult": lambda: [credent.consult(rules, data=r).outputs for r in records],
            "reasons": lambda: [credent.consult(rules, data=r).reasons(output) for r in records],
            "engine": lambda: [engine.set_inputs(r) or engine.outputs for r in records],
            "score": lambda: credent.score(rules, frame),
            "audited": lambda: [credent.consult(rules, data=r, audit=trail) for r in records],
        }
        times = (f"{way} {seconds(work) / len(records) * 1e6:,.0f}" for way, work in ways.items())
        print(f"{name}, µs a case: {', '.join(times)}", flush=True)


def main(folder):
    rules = credent.load(RULESETS / "claims.rules")
    for count, items in ((1000, 3), (20, 3000)):
        each_interface(f"{items:,} items", rules, list(claims(count, items)), "route", folder)
    for zones in (10, 1000):
        (path := folder / "prices.csv").write_text(table(zones))
        print(f"{zones * 20:,} rows load in {seconds(partial(credent.load, path), 1):.2f} s")
        records = list(parcels(1000, zones))
        each_interface(f"{zones * 20:,} rows", credent.load(path), records, "price", folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
