"""Seeded rulesets without variables, cases for them, and frames of each kind to hold those."""

import random
import sys

import narwhals as nw
import pandas
import polars
import pyarrow
from python_calamine import CalamineWorkbook

import credent

SIGNS = [f"sign{n} is seen" for n in range(5)]
CAUSES = [f"cause{n} is at work" for n in range(6)]

KINDS = {
    "pandas": pandas.DataFrame,
    "polars": lambda columns: polars.DataFrame(columns, strict=False),
    "pyarrow": pyarrow.table,
}


def random_rules(rng: random.Random) -> str:
    """With NOT, UNKNOWN, thresholds, sources, certain rules and facts of their own."""

    def premise(known, depth):
        if depth == 0 or rng.random() < 0.4:
            return rng.choice(["", "", "", "NOT ", "UNKNOWN ", "NOT UNKNOWN "]) + rng.choice(known)
        parts = [premise(known, depth - 1) for _ in range(rng.randint(2, 3))]
        return rng.choice(["", "NOT "]) + f"({rng.choice([' AND ', ' OR ']).join(parts)})"

    def notes():
        cf = rng.choice([1, -1, 1, -1, 0, 0.5, -0.5, *(round(rng.uniform(-1, 1), 2),) * 6])
        more = rng.choice(["", "", "", ", threshold 0.4", ", threshold 0", ", source Ann"])
        return f"{{cf {cf}{more}}}"

    lines = ["SOURCE Ann = 0.8", rng.choice(["", "", "THRESHOLD 0.2"])]
    lines.append(rng.choice(["", "", "", "MEASURES apart"]))
    lines += [f"IF {sign} THEN {rng.choice(CAUSES)} {notes()}" for sign in SIGNS]
    for at, cause in enumerate(CAUSES):
        for _ in range(rng.randint(1, 4)):
            lines.append(f"IF {premise(SIGNS + CAUSES[:at], 2)} THEN {cause} {notes()}")
    for fact in rng.sample(SIGNS + CAUSES, rng.choice([0, 0, 2])):
        lines.append(
            f"{fact} {{cf {rng.choice([1, -1, 0.3])}{rng.choice([', source Ann', *[''] * 5])}}}"
        )
    return "\n".join(lines)


def random_cases(rng: random.Random, count: int) -> dict[str, list]:
    def cell():
        return rng.choice([None, None, 0.0, 1.0, 1.0, -1.0, 0.2, 0.4, *(rng.uniform(-1, 1),) * 3])

    headings = rng.sample(SIGNS, 4) + rng.sample(CAUSES, rng.randint(0, 2))
    told = {heading: [cell() for _ in range(count)] for heading in headings}
    return {"id": [f"c{n}" for n in range(count)], **told}


def consulted(rules, columns, **options):
    """What `consult` gives for each row."""
    told = {heading: cells for heading, cells in columns.items() if heading != "id"}
    cases = ({h: cf for h, cf in zip(told, row) if cf is not None} for row in zip(*told.values()))
    return [credent.consult(rules, case, **options) for case in cases]


def columns_of(frame) -> dict[str, list]:
    """A frame's cells, with None wherever one is empty."""
    return nw.from_native(frame).to_arrow().to_pydict()


def assert_scores(scores, results):
    for cause in CAUSES:
        for row, (cf, result) in enumerate(zip(scores[cause], results, strict=True)):
            assert abs(cf - result[cause]) <= 1e-9, (row, cause)
    named = ["; ".join(sorted(str(c.statement) for c in r.contradictions)) for r in results]
    assert [cell or "" for cell in scores["contradictions"]] == named


def sheet_of(path):
    options = {"load_merged_cells": False} if sys.version_info >= (3, 11) else {}
    return CalamineWorkbook.from_path(path).get_sheet_by_index(0, **options).to_python()
