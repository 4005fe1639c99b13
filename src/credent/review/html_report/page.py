"""`report`: writes a trail as one self-contained HTML page."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any, cast

from attrs import field, frozen

from credent.compiler.program import compiled
from credent.files import FilePath
from credent.language.writing import spell_input, spell_rule, spell_rules
from credent.model.rules import Ruleset
from credent.output import written_whole
from credent.pages import as_script, render_page
from credent.review.cases import tables
from credent.review.cases.recorded import RecordedCase
from credent.review.cases.selection import CaseFilters, CaseList
from credent.review.cases.summaries import Summary, Summing
from credent.review.html_report.case_data import brief_case_data, case_data
from credent.review.reader import Progress, TrailReader, refuse_to_overwrite
from credent.review.session_index import not_one_session
from credent.review.verification import Verification, read_head, verification_of
from credent.trail.chain import BAD_RECORD, Record, TrailKey
from credent.trail.rulesets import stated_rules

#: The totals are of all cases, but no more than these are listed.
MOST_CASES = 100_000

#: Once the cases take so many characters, the rest come without proofs. A page must still open.
MOST_DETAIL = 80_000_000

#: The script parses the details of so many cases when one of them is opened.
_CASES_A_PART = 100

#: How many values of an output, and how many rules, get a bar; how many statements get a chart.
_MOST_BARS, _MOST_CHARTS = 12, 6

_SCRIPTS = "search.js", "case.js", "overview.js", "main.js"


@frozen
class Report:
    html: str = field(repr=False)
    verification: Verification


def report(
    path: FilePath,
    output: FilePath | None = None,
    *,
    session: str | None = None,
    key: TrailKey | None = None,
    head: str | None = None,
    progress: Progress | None = None,
    **filters: Any,
) -> Report:
    """The page for a trail, or for the cases that pass the filters of `list_cases`.

    It is also written to `output`, if that is given.
    """
    head, filters["session"] = read_head(head), session
    cases = CaseList(
        lambda: TrailReader(path, key, progress, head), cast(CaseFilters, filters), may_skim=False
    )
    if output is not None:
        refuse_to_overwrite(output)
    content, summing = _PageContent(), Summing(cases)
    for case in cases:
        summing.add([case])
        content.add(case)
    verification, totals = verification_of(cases.reader), summing.summary()
    if session is not None and not cases.has_session:
        raise not_one_session(cases.reader.path, session)
    page = Report(_render(cases, verification, totals, content), verification)
    if output is not None:
        with written_whole(output, inputs=[path]) as scratch, open(scratch, "wb") as file:
            file.write(page.html.encode(errors="backslashreplace"))
    return page


class _PageContent:
    """The table of cases, their details, and their rules."""

    def __init__(self) -> None:
        self.details: list[str] = []
        #: How many cases have their proofs, and what room they take.
        self.whole = self._size = 0
        self._rows: list[tuple[str, str, int, dict[tables.Column, Any]]] = []
        #: By the hash of each ruleset that a case ended with.
        self._rules: dict[str, Record] = {}
        #: The only rule of a LET decides nothing.
        self._formulas: set[str] = set()

    def add(self, case: RecordedCase) -> None:
        if case.digest not in self._rules:
            self._rules[case.digest] = self._described(case)
        if len(self._rows) < MOST_CASES:
            key = case.session + ("" if case.row is None else f"-{case.row}")
            self._rows.append((key, case.name, case.last_line, tables.cells_of(case)))
            has_room = self._size < MOST_DETAIL
            self.details.append(as_script((case_data if has_room else brief_case_data)(case)))
            self.whole, self._size = self.whole + has_room, self._size + len(self.details[-1])

    def as_data(self, totals: Summary, broken_from: int | None) -> Record:
        columns = tables.in_order(column for *_, cells in self._rows for column in cells)
        rows = [
            [
                key,
                name,
                broken_from is not None and line >= broken_from,
                [*map(_cell, map(cells.get, columns))],
            ]
            for key, name, line, cells in self._rows
        ]
        return {
            "columns": [(heading, *column) for column, heading in columns.items()],
            "rows": rows,
            "part": _CASES_A_PART,
            "rules": self._rules,
            "totals": self._totals(totals),
        }

    def _totals(self, totals: Summary) -> Record:
        def bars(counts: Any) -> list[Any]:
            return [(_cell(value), cases) for value, cases in [*counts.items()][:_MOST_BARS]]

        deciding = {name: n for name, n in totals.rules.items() if name not in self._formulas}
        figures = [*totals.certainties.items(), *totals.probabilities.items()]
        return {
            "cases": totals.cases,
            "contradictions": totals.contradictions,
            "failures": totals.failures,
            "outputs": [
                (
                    name,
                    bars(counts),
                    len(counts),
                    amounts and [*map(_cell, (*amounts, amounts.mean))],
                )
                for name, counts in totals.outputs.items()
                for amounts in [totals.amounts.get(name)]
            ],
            "statements": [(name, bars(counts)) for name, counts in figures[:_MOST_CHARTS]],
            "moreStatements": len(figures[_MOST_CHARTS:]),
            "mostProbable": bars(totals.most_probable),
            "asserted": bars(totals.asserted),
            "rules": bars(deciding),
            "neverFired": totals.never_fired,
        }

    def _described(self, case: RecordedCase) -> Record:
        ruleset, content = case.ruleset, case.recorded_rules
        described = {"text": str(content.get("text", "")), "wordings": {}}
        with suppress(*BAD_RECORD):
            described = {"text": _spelled(ruleset, content), "wordings": spell_rules(ruleset)}
            decisions = compiled(case.sentences.ruleset).decisions.values()
            only = (each.rows[0].rule for each in decisions if len(each.rows) == 1)
            self._formulas.update(rule.name for rule in only if rule.is_default)
        return described


def _cell(value: Any) -> Any:
    """JavaScript changes the digits of a long number."""
    is_exact = type(value) in (int, float) and abs(value) < 2**53
    return value if is_exact or value is None else tables.cell_text(value)


def _spelled(ruleset: Ruleset, content: Record) -> str:
    """The recorded text, followed by any inputs and rules that are not in it."""
    stated = stated_rules(content, ruleset.name)
    names = {rule.name for rule in stated.rules}
    inputs = [] if stated.inputs else map(spell_input, ruleset.inputs)
    others = (spell_rule(rule) for rule in ruleset.rules if rule.name not in names)
    return "\n".join(filter(None, [stated.text.strip(), *inputs, *others]))


def _render(
    cases: CaseList, verification: Verification, totals: Summary, content: _PageContent
) -> str:
    from markupsafe import Markup

    reader, fault, details = cases.reader, verification.fault, content.details
    # Where the expected head is missing, the whole chain may have been rewritten.
    broken_from = 0 if fault != reader.fault else fault.place.line if fault else None
    data = content.as_data(totals, None if verification.lacks_key else broken_from)
    parts = (details[at : at + _CASES_A_PART] for at in range(0, len(details), _CASES_A_PART))
    return render_page(
        __package__,
        "report",
        _SCRIPTS,
        name=os.path.basename(reader.path),
        verification=verification,
        lacks_head=broken_from == 0,
        cases=cases,
        totals=totals,
        listed=len(details),
        whole=content.whole,
        data=Markup(as_script(data)),
        parts=(Markup(",".join(each)) for each in parts),
    )
