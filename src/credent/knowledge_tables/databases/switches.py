"""The rows of a database that are marked as deleted, or as not in use."""

from __future__ import annotations

import re

from attrs import evolve

from credent.knowledge_tables.rows import INACTIVE, OFF
from credent.tabular.grid import Grid

_DELETED = re.compile(r"(?i)(?:is_?)?deleted(?:_?at)?")
_ACTIVE = re.compile(r"(?i)(?:is_?)?(?:active|aktif|enabled)")
_FALSE = OFF | {"0000-00-00 00:00:00"}


def is_switch(heading: str) -> bool:
    return bool(_DELETED.fullmatch(heading) or _ACTIVE.fullmatch(heading))


def without_unused_rows(grid: Grid) -> Grid:
    marks = [(at, h) for at, h in enumerate(grid.headings) if is_switch(h) or h.lower() == "status"]
    rows = [r for r in grid.rows if not any(_is_off(h, r.cells[at].lower()) for at, h in marks)]
    return evolve(grid, rows=rows)


def _is_off(heading: str, cell: str) -> bool:
    if _DELETED.fullmatch(heading):
        return bool(cell) and cell not in _FALSE
    return cell in INACTIVE or (cell in _FALSE and is_switch(heading))
