"""Finding one case among a million, totalling them, and opening a page of 20,000.

    python benchmarks/cases.py [--quick]

Each command is a whole process, which also checks the chain. It is set beside `json.loads` over the
same lines, and its peak memory beside that on a tenth of the trail. It needs 2.5 GB of disk, and
Chromium for the page.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from trail import parse_lines, peak_megabytes, seconds

import credent
from credent.review import report

sys.path.append(str(Path(__file__).parent / "race"))

import policies

RULES = credent.parse(policies.CLAIMS)


def write(path, cases, detail):
    with credent.Trail(path, detail=detail) as trail:
        for first in range(0, cases, 1000):
            for number, record in enumerate(policies.claims(1000, first), first):
                credent.consult(RULES, data=record, audit=trail, context={"case": f"C-{number}"})


def commands(folder, cases, detail):
    long, short = Path(folder, "long"), Path(folder, "short")
    write(long, cases, detail)
    write(short, cases // 10, detail)
    parsing = seconds(lambda: parse_lines(long), rounds=2)
    print(f"{cases:,} consultations, {detail}: json.loads takes {parsing:.1f} s")
    jobs = ["show", "--context", f"case=C-{cases // 20}"], ["summary"], ["list", "--json"]
    for command, *options in jobs:
        peaks = [peak_megabytes(command, short, *options)]
        taken = seconds(lambda c=command, o=options, p=peaks: p.append(peak_megabytes(c, long, *o)))
        memory = "{:.0f} MB for a tenth and {:.0f} MB for all".format(*peaks)
        print(f"  {command}: {taken:.1f} s, {taken / parsing:.2f} times as long; {memory}")
    long.unlink(), short.unlink()


def page(folder, cases):
    from playwright.sync_api import sync_playwright

    write(log := Path(folder, "month"), cases, "decisions")
    output = Path(folder, "page.html")
    making = seconds(lambda: report(log, output))
    print(f"report of {cases:,} cases: {making:.0f} s, {output.stat().st_size / 2**20:.0f} MB")
    with sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        opening = seconds(lambda: (tab.goto(output.as_uri()), tab.wait_for_selector("table")))
        search = seconds(lambda: (tab.fill("#search", "F4"), tab.wait_for_selector("#found bdi")))
    print(f"  it opens in {opening:.2f} s, and its first search takes {search:.2f} s")


if __name__ == "__main__":
    part = 10 if "--quick" in sys.argv else 1
    with tempfile.TemporaryDirectory() as scratch:
        commands(scratch, 1_000_000 // part, "decisions")
        commands(scratch, 200_000 // part, "full")
        page(scratch, 20_000 // part)
