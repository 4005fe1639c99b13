"""The columns of a table that give inputs, and the record that each row makes of them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import date
from numbers import Number
from typing import Any
from uuid import UUID

import numpy as np

from credent.batch.heading_typos import with_way_out
from credent.batch.input_cells import WORDS, CellReader, spells_record
from credent.batch.input_names import InputNames, slip_for
from credent.batch.scores import ScoreOptions
from credent.compiler.inputs import InputSchema, prefixes
from credent.errors import CredentError, InvalidInput
from credent.model.inputs import Input, Misfit, is_missing
from credent.runtime.vectors import Coded
from credent.tabular.arrow.batches import CaseBatch, TableOrigin
from credent.tabular.cells import is_formula_error
from credent.values.cells import is_blank
from credent.values.dates import as_date
from credent.values.kinds import ANY, DATE, NUMBER, TIME
from credent.values.notation import Notation, unclear_mark
from credent.values.numbers import read_literal

#: Ends `id`, `claim.id`, `Claim ID` and `claimId`, but not `paid`.
_ID = re.compile(r"(?:(?<![^\W_])(?i:id)|(?<=[a-z])I[dD])$")


class InputColumns:
    def __init__(
        self,
        inputs: InputSchema,
        headings: Sequence[str],
        origin: TableOrigin,
        settings: ScoreOptions,
    ) -> None:
        self._inputs, self._origin, self._settings = inputs, origin, settings
        self._names = InputNames(inputs)
        try:
            self._headings: dict[str, str] = self._names.among("", tuple(headings))
        except CredentError as error:
            raise error.at(origin.place()) from None
        for name, heading in self._headings.items():
            if inputs.owner_of(name):
                whole = inputs.root_of(inputs.owner_of(name))
                hint = f"give {whole} whole: as a list, or as JSON in a cell"
                cause = "it is a field of the items of a list"
                raise origin.error(None, heading, InvalidInput(cause, hint=hint))
        self.headings = set(self._headings.values())
        outer = {each for name in self._headings for each in prefixes(name)}
        #: Those that may hold ids in place of records, as `claim` does beside `claim.amount`.
        self.labels = [
            heading
            for name, heading in self._headings.items()
            if name not in inputs.top and (name in outer or heading in settings.ids)
        ]
        #: Whether each input is one value, which no cell of a record holds.
        self.are_plain = not self.labels and all(
            name in inputs.top and not inputs.top[name].is_list for name in self._headings
        )
        self._cells = CellReader(inputs, self._names, settings.strict)
        self._notations: dict[str, Notation] = defaultdict(Notation)

    def check(self, others: Sequence[str], given: Collection[str]) -> None:
        """`others` are the columns that nothing reads. The `given` inputs need no column."""
        held = [name for name, heading in self._headings.items() if heading not in self.labels]
        lacking = self._names.lacking("", held)
        slips = {name: slip for name in lacking if (slip := _slip_among(name, others))}
        needed = [name for name in lacking if name in self._inputs.required and name not in given]
        # A label may hold records too, and then only its rows can tell.
        if needed := [
            n for n in needed if n in slips or self._headings.keys().isdisjoint(prefixes(n))
        ]:
            hints = [f'did you mean "{n}" for "{slips[n]}"?' for n in needed if n in slips]
            hint = "\n  ".join(hints) or "head a column with the whole name of each required input"
            cause = f"there is no column for {', '.join(needed)}"
            raise InvalidInput(cause, self._origin.place(), hint)
        for name, slip in slips.items() if self._settings.strict else ():
            error = InvalidInput("no input has this name", hint=f'did you mean "{name}"?')
            raise self._origin.error(None, slip, with_way_out(error))

    def records(self, batch: CaseBatch) -> Iterator[dict[str, Any]]:
        """The inputs of each row under their whole names, still unchecked."""
        columns = {name: self._column(batch, name) for name in self._headings}
        for case in range(len(batch)):
            record: dict[str, Any] = {}
            try:
                for name, cells in columns.items():
                    if cells[case] is not None:
                        self._cells.put(record, name, cells[case])
            except CredentError as error:
                raise error.at(batch.place(case)) from None
            yield record

    def values(self, batch: CaseBatch) -> dict[str, Coded] | None:
        """The checked value of each input, where they `are_plain`. None if any row is refused."""
        found = {}
        for name, wanted in self._inputs.top.items():
            cells = self._column(batch, name) if name in self._headings else None
            try:
                distinct, codes = _distinct(cells, wanted) if cells else ([None], [0] * len(batch))
                values = [self._checked(wanted, cell) for cell in distinct]
            except (CredentError, TypeError):
                return None
            found[name] = Coded(values, np.fromiter(codes, np.intp, len(batch)))
        return found

    def is_case(self, row: Mapping[str, str]) -> bool:
        """For a row that looks like units or a footer: whether its words are valid inputs."""
        record: dict[str, Any] = {}
        try:
            for name, heading in self._headings.items():
                if row[heading] and heading not in self.labels:
                    self._cells.put(record, name, row[heading])
            given = self._inputs.read_case(record, {}, lambda chosen: True)
        except CredentError:
            return False
        return any(self._inputs.top[n].kind in WORDS or self._inputs.top[n].is_list for n in given)

    def for_the_trail(self, ids: Mapping[str, list[Any]]) -> dict[str, list[Any]]:
        """Those that name a case. The other fields of a record were not declared, and stay out."""
        named = (h for h in ids if h in self._settings.ids or _ID.search(h))
        kept = {heading: ids[heading] for heading in named if heading not in self.headings}
        return kept | {h: [c if _is_label(c) else None for c in ids[h]] for h in self.labels}

    def _checked(self, wanted: Input, cell: Any) -> Any:
        value = None if cell is None else self._cells.value(wanted, cell)
        if isinstance(value, Misfit):
            raise value
        if not is_missing(value) and (value := wanted.one(value)) is not None:
            return value
        if wanted.is_required:
            raise Misfit("is missing")
        return wanted.unless_given

    def _column(self, batch: CaseBatch, name: str) -> list[Any]:
        heading, wanted = self._headings[name], self._inputs.top.get(name)
        cells = batch.cells(heading)
        if heading in self.labels:
            return [None if _is_label(cell) else cell for cell in cells]
        if wanted and self._origin.is_sheet:
            cells = [_unless_error(cell, wanted) for cell in cells]
        if wanted is None or wanted.is_list:
            return cells
        if wanted.kind == TIME and self._origin.is_sheet:
            # A workbook gives midnight as its date.
            return [f"{cell}T00:00" if as_date(cell) else cell for cell in cells]
        return self._numbers(batch, heading, wanted, cells) if wanted.kind == NUMBER else cells

    def _numbers(
        self, batch: CaseBatch, heading: str, wanted: Input, cells: list[Any]
    ) -> list[Any]:
        """Text is read by the notation of its column."""
        texts = dict.fromkeys(
            cell.strip() for cell in cells if isinstance(cell, str) and not is_blank(cell)
        )
        if not texts or (self._origin.is_sheet and all(map(_is_unformatted, texts))):
            return cells
        notation = self._notations[heading]
        if unclear := notation.note(texts, batch.first_cells):
            cause = "a mark in this number could mark decimals or thousands"
            private = CredentError(cause, hint="write the column without marks between thousands")
            rows = (n for n, cell in zip(batch.numbers.tolist(), cells) if unclear in str(cell))
            error = private if wanted.private else unclear_mark(unclear)
            raise self._origin.error(next(rows, None), heading, error)
        return [notation.plain(cell.strip()) if isinstance(cell, str) else cell for cell in cells]


def _distinct(cells: list[Any], wanted: Input) -> tuple[Iterable[Any], Iterable[int]]:
    """Each cell once, and the position of each row's among those."""
    # Cells may be equal and yet differ: 1 and True, or one moment in two zones.
    if wanted.kind in (TIME, DATE, ANY) and not {*map(type, cells)} <= {str, date, type(None)}:
        return cells, range(len(cells))
    if len({*map(type, cells)} - {type(None)}) > 1:
        return cells, range(len(cells))
    positions = {cell: at for at, cell in enumerate(dict.fromkeys(cells))}
    return positions, map(positions.__getitem__, cells)


def _unless_error(cell: Any, wanted: Input) -> Any:
    if isinstance(cell, str) and is_formula_error(cell) and cell not in wanted.choices:
        hint = "mend the formula. If this is meant as text, save the sheet as CSV"
        return Misfit(f"is {cell}, a spreadsheet's error", hint=hint)
    return cell


def _is_label(cell: Any) -> bool:
    return isinstance(cell, (str, Number, UUID)) and not spells_record(cell)


def _slip_among(name: str, headings: Sequence[str]) -> str | None:
    """For the input itself, or else for a record that would hold it."""
    return next(filter(None, (slip_for(each, headings) for each in (name, *prefixes(name)))), None)


def _is_unformatted(cell: str) -> bool:
    """Whether it is spelled as a number of a workbook is, in which a point marks decimals."""
    return read_literal(cell) is not None and not ("." in cell and cell.endswith("0"))
