"""Writing and reviewing a trail.

    python benchmarks/trail.py [--quick]

Verify is set beside `json.loads` over the same lines. Each command's peak memory is that of its
whole process, on the trail and on one a tenth as long.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import credent
from credent.review import replay, report, show, verify

RULES = credent.parse("""
IF ?who has a motive AND ?who left prints THEN ?who is guilty {cf 0.6}
IF ?who has an alibi THEN ?who is guilty {cf -0.8}
""")
CLUES = ("has a motive", "left prints", "has an alibi")
SUSPECTS = 200
RECORDS_A_SESSION = 5 * SUSPECTS + 2
KEY = "a key"

# A fresh parent, since a child's peak starts from the size of the process that made it.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def write(path, records, key=None):
    facts = {f"p{n} {clue}": (n + 1) / 211 for n in range(SUSPECTS) for clue in CLUES}
    with credent.Trail(path, key=key) as trail:
        for _ in range(records // RECORDS_A_SESSION):
            credent.consult(RULES, facts, audit=trail)


def seconds(job, rounds=1):
    def once():
        start = time.perf_counter()
        job()
        return time.perf_counter() - start

    return min(once() for _ in range(rounds))


def parse_lines(path):
    with open(path, encoding="utf-8") as lines:
        for line in lines:
            json.loads(line)


def passing(check, path, **options):
    if not check(path, **options):
        sys.exit(f"{check.__name__} failed")


def peak_megabytes(*arguments):
    command = [sys.executable, "-c", PEAK, sys.executable, "-m", "credent", "audit", *arguments]
    return int(subprocess.check_output(command)) / (2**20 if sys.platform == "darwin" else 2**10)


def main(folder, size):
    long, keyed, short = (Path(folder, name) for name in ("long", "keyed", "short"))
    writing = seconds(lambda: write(long, size))
    write(keyed, size, KEY)
    write(short, size // 10)
    records, few = verify(long).records, verify(short).records
    print(f"reasoning with a trail: {records / writing:,.0f} records a second")
    parsing = seconds(lambda: parse_lines(long), rounds=3)
    for name, path, key in (("verify", long, None), ("verify with a key", keyed, KEY)):
        taken = seconds(lambda path=path, key=key: passing(verify, path, key=key), rounds=3)
        print(f"{name}: {records:,} records in {taken:.2f} s, {parsing / taken:.2f} x json.loads")
    telling = seconds(lambda: sum(len(str(entry)) for entry in show(long)))
    print(f"show: {records / telling:,.0f} records a second")
    for command in ("verify", "show"):
        small, large = peak_megabytes(command, short), peak_megabytes(command, long)
        print(f"{command} memory: {small:.0f} MB for {few:,}, {large:.0f} MB for {records:,}")
    print(f"replay: {few / seconds(lambda: passing(replay, short)):,.0f} records a second")
    page = Path(folder, "page.html")
    taken = seconds(lambda: report(short, page))
    print(f"report: {few:,} records in {taken:.2f} s, {page.stat().st_size / 2**20:.1f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch, 30_060 if "--quick" in sys.argv else 1_002_000)
