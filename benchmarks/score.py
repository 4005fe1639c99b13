"""Scoring: frames of each kind, and the command beside only reading and writing the same files.

Each command is a process of its own, so that its peak memory is its own.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIGNS = [f"sign{n} holds" for n in range(10)]
BLOCK = 100_000


def rules_text() -> str:
    """60 rules: ten signs support six states, and those four diagnoses."""
    rng, below, lines = random.Random(0), SIGNS, []
    for layer, width in (("state", 6), ("diagnosis", 4)):
        above = [f"{layer}{n} holds" for n in range(width)]
        for n in range(30):
            premise = rng.choice([" AND ", " OR "]).join(rng.sample(below, rng.randint(1, 3)))
            cf = rng.uniform(0.2, 0.9) * rng.choice([1, 1, 1, -1])
            lines.append(f"IF {premise} THEN {above[n % width]} {{cf {cf:.2f}}}")
        below = above
    return "\n".join(lines)


def cases(first: int, count: int):
    import numpy as np
    import pyarrow as pa

    rng = np.random.default_rng(first)
    signs = {
        sign: pa.array(rng.uniform(-0.5, 1, count).round(2), mask=rng.random(count) < 1 / 3)
        for sign in SIGNS
    }
    return pa.table({"id": np.arange(first, first + count), **signs})


def writer(path: str, schema):
    from pyarrow import csv, parquet

    if path.endswith(".csv"):
        return csv.CSVWriter(path, schema)
    return parquet.ParquetWriter(path, schema, use_dictionary=False)


def batches(path: str):
    from pyarrow import csv, parquet

    return csv.open_csv(path) if path.endswith(".csv") else parquet.ParquetFile(path).iter_batches()


def make(path: str, rows: str) -> None:
    with writer(path, cases(0, 1).schema) as out:
        for first in range(0, int(rows), BLOCK):
            out.write(cases(first, min(BLOCK, int(rows) - first)))


def copy(given: str, scored: str, path: str) -> None:
    """Reads the cases and writes as many rows of scores, with PyArrow and nothing between."""
    scores, due = next(iter(batches(scored))), 0
    with writer(path, scores.schema) as out:
        for batch in batches(given):
            due += len(batch)
            while due > 0:
                out.write(part := scores[:due])
                due -= len(part)
    with open(path, "rb+") as file:
        os.fsync(file.fileno())


def frames(rows: str) -> None:
    import polars

    import credent

    def report(label: str, rules: str, frame, **options) -> None:
        ruleset = credent.parse(rules)
        credent.score(ruleset, frame[:10], **options)
        started = time.perf_counter()
        credent.score(ruleset, frame, **options)
        each = (time.perf_counter() - started) / len(frame)
        print(f"score {len(frame):>10,} rows, {label}: {each * 1e6:.2f} µs a row")

    table = cases(0, int(rows))
    report("pandas", rules_text(), table.to_pandas())
    report("Polars", rules_text(), polars.from_arrow(table))
    report("PyArrow", rules_text(), table)
    report("top 3", rules_text(), table, top=3)
    halting = "\nIF UNKNOWN the case is closed THEN HALT"
    report("a session for each row", rules_text() + halting, table[: len(table) // 100])


def process(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak megabytes of one Python process."""
    started = time.perf_counter()
    child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        sys.exit(f"{arguments} failed")
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - started, usage.ru_maxrss * unit / 1e6


def command(folder: Path, suffix: str, rows: int) -> float:
    given, scored, copied = (folder / f"{name}.{suffix}" for name in ("cases", "scores", "copy"))
    process(__file__, "make", given, rows)
    seconds, peak = process("-m", "credent", "score", folder / "bench.rules", given, "-o", scored)
    floor, _ = process(__file__, "copy", given, scored, copied)
    print(
        f"credent score {rows:>10,} rows, {suffix}: {seconds:.2f} s, {peak:.0f} MB,"
        f" {rows / seconds:,.0f} rows/s; only reading and writing: {rows / floor:,.0f} rows/s"
    )
    for path in (given, scored, copied):
        path.unlink()
    return seconds


def main(rows: int) -> None:
    subprocess.run([sys.executable, __file__, "frames", str(rows)], check=True)
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "bench.rules").write_text(rules_text())
        for suffix in ("csv", "parquet"):
            small, large = (command(Path(name), suffix, size) for size in (rows, 10 * rows))
            print(f"credent score, {suffix}: 10 times the rows, {large / small:.1f} times the time")


if __name__ == "__main__":
    steps = {"make": make, "copy": copy, "frames": frames}
    if sys.argv[1:] and sys.argv[1] in steps:
        steps[sys.argv[1]](*sys.argv[2:])
    else:
        main(20_000 if "--quick" in sys.argv else 1_000_000)
