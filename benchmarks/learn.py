"""`credent learn` on a large CSV file, beside pandas and scikit-learn doing the same job.

Each is a whole process that reads, bins, cross-validates in five folds, fits and writes its model.
"""

import random
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

CREDENT = "from credent.cli import main; main()"
WITHOUT_EXTRAS = "import sys; sys.modules.update(numpy=None, pyarrow=None); " + CREDENT
PEER = """
import pickle, sys
import pandas as pd
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import CategoricalNB

table = pd.read_csv(sys.argv[1]).drop(columns="id", errors="ignore")
target = pd.factorize(table.pop("label"))[0]
codes = pd.DataFrame({
    name: pd.qcut(column, 5, labels=False) if column.dtype == float else pd.factorize(column)[0]
    for name, column in table.items()
}).to_numpy()
print(cross_val_score(CategoricalNB(), codes, target, cv=5).mean())
with open(sys.argv[2], "wb") as file:
    pickle.dump(CategoricalNB().fit(codes, target), file)
"""


def write_table(path: Path, rows: int, mixed: bool) -> None:
    """Eight columns of words or, if mixed, an id, six columns of words and two of numbers."""
    rng = random.Random(0)
    words, numbers = (6, 2) if mixed else (8, 0)
    headings = [f"word{n}" for n in range(words)] + [f"number{n}" for n in range(numbers)]
    with path.open("w") as file:
        print(*["id"] * mixed, *headings, "label", sep=",", file=file)
        for row in range(rows):
            label = rng.randrange(3)
            cells = [f"kind{int(rng.random() * (3 + n) + label * 0.4)}" for n in range(words)]
            cells += [f"{rng.gauss(label, 2):.3f}" for _ in range(numbers)]
            print(*[row] * mixed, *cells, f"class{label}", sep=",", file=file)


def seconds(program: str, *arguments: object) -> float:
    started = time.perf_counter()
    command = [sys.executable, "-c", program, *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def main(rows: int) -> None:
    with TemporaryDirectory() as folder:
        table, model = Path(folder, "examples.csv"), Path(folder, "model.rules")
        for kind in ("words", "mixed"):
            write_table(table, rows, mixed=kind == "mixed")
            peer = seconds(PEER, table, model)
            print(f"learn {rows:,} rows, {kind}, pandas and scikit-learn: {peer:.2f} s")
            for name, program in (("credent", CREDENT), ("credent, no extras", WITHOUT_EXTRAS)):
                own = seconds(program, "learn", table, "--target", "label", "-o", model)
                print(f"learn {rows:,} rows, {kind}, {name}: {own:.2f} s ({peer / own:.1f} times)")


if __name__ == "__main__":
    main(20_000 if "--quick" in sys.argv else 1_000_000)
