"""An evaluation in sentences and tables, which the terminal prints and the page draws."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from credent.evaluation.results import Figures, MissedCase

#: With more classes than these, a matrix cannot be read.
_MOST_CLASSES = 12
_MOST_ROWS = 50

#: Text, a count, a share, or None for a share of nothing.
ReportCell = str | int | float | None


class ReportTable(NamedTuple):
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[ReportCell]]
    #: Whether its counts are those of labels against answers, in the same order.
    is_matrix: bool = False


def headline(found: Figures) -> list[str]:
    cases = f"{found.cases:,} {'case' if found.cases == 1 else 'cases'}"
    always = f'always saying "{found.commonest}" gives {found.baseline:.1%}'
    lines = [f"Accuracy {found.accuracy:.1%} on {cases}, where {always}."]
    if found.auc is not None:
        lines.append(f"AUC {found.auc:.3f}")
    if found.unlabelled:
        lines.append(f"Rows that have no label, and are left out: {found.unlabelled:,}")
    if found.withheld:
        lines.append(f"Not read, as they would give the answer away: {', '.join(found.withheld)}")
    return lines


def tables(found: Figures) -> Iterator[ReportTable]:
    classes, confusion = [*found.recall], found.confusion
    if len(classes) <= _MOST_CLASSES:
        matrix: list[list[ReportCell]] = [
            [c, *(confusion.get(c, {}).get(said, 0) for said in classes)] for c in classes
        ]
        yield ReportTable("Labels down, answers across", ["", *classes], matrix, is_matrix=True)
    else:
        wrong = [(c, said, n) for c in confusion for said, n in confusion[c].items() if c != said]
        wrong.sort(key=lambda each: -each[2])
        yield ReportTable(
            "The commonest mistakes", ["label", "answer", "cases"], wrong[:_MOST_ROWS]
        )
    sizes = {label: sum(answers.values()) for label, answers in confusion.items()}
    largest = sorted(sizes, key=lambda each: -sizes[each])[:_MOST_ROWS]
    rows = [(each, sizes[each], found.precision[each], found.recall[each]) for each in largest]
    title = "Classes" if len(sizes) <= _MOST_ROWS else f"The {_MOST_ROWS} largest classes"
    yield ReportTable(title, ["label", "cases", "precision", "recall"], rows)
    if terms := [(term, times, right / times) for term, (times, right) in found.terms.items()]:
        yield ReportTable("Terms", ["term", "said", "right"], terms)
    if rules := [(*r[:3], r.right / r.fired if r.fired else None) for r in found.rules]:
        yield ReportTable("Rules", ["rule", "concludes", "fired", "right"], rules)


def spell_cell(cell: ReportCell) -> str:
    if isinstance(cell, (int, float)):
        return f"{cell:,}" if isinstance(cell, int) else f"{cell:.1%}"
    return "-" if cell is None else cell


def spell_miss(miss: MissedCase) -> str:
    return f'{miss.place}: the label is "{miss.label}", and the rules say "{miss.answer}"'
