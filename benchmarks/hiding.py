"""What a mask or a private input adds to the cost of a keyed trail.

    python benchmarks/hiding.py

Each round has a new `Trail`, which knows no pseudonym yet. It needs what `race/race.py` needs.
"""

import re
import sys
import tempfile
import time
from pathlib import Path

import credent

HERE = Path(__file__).parent
sys.path += [str(HERE / "race"), str(HERE.parent / "tests")]

import policies  # noqa: E402
import workloads  # noqa: E402
from reference import as_text  # noqa: E402


def seconds(rules, cases, detail, mask=()):
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        with credent.Trail(Path(folder, "trail"), key="a key", detail=detail, mask=mask) as trail:
            for case in cases:
                credent.consult(rules, audit=trail, **case)
        return (time.process_time() - start) / len(cases)


def compare(name, plain, cases, hiding=None, mask=()):
    for detail in ("full", "decisions"):
        rounds = [
            (seconds(plain, cases, detail), seconds(hiding or plain, cases, detail, mask))
            for _ in range(5)
        ]
        without, hidden = (min(each) * 1e6 for each in zip(*rounds))
        print(f"{name:36}{detail:10}{without:9,.0f} µs{hidden:9,.0f} µs{hidden / without:6.2f} x")


def with_private(names):
    return credent.parse(re.sub(rf"(INPUT \w+\.({names}):.*)", r"\1 {private}", policies.CLAIMS))


def main():
    theft, policy = credent.parse(as_text(workloads.CAR_THEFT)), credent.parse(policies.CLAIMS)
    crowd = [{"facts": workloads.suspects(2_000, 1)}]
    pairs = [{"facts": workloads.suspects([f"a{n}", f"b{n}"], n)} for n in range(200)]
    claims = [{"data": claim} for claim in policies.claims(500, 1)]
    print(f"{'a case':46}{'plain':>12}{'hiding':>12}")
    compare("2,000 suspects, masked", theft, crowd, mask="who")
    compare("two suspects, masked", theft, pairs, mask="who")
    compare("a claim, email private", policy, claims, with_private("email"))
    compare("a claim, three inputs private", policy, claims, with_private("email|limit|happened"))
    compare("a claim, email masked", policy, claims, mask="email")


if __name__ == "__main__":
    main()
