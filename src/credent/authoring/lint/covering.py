"""Whether the regions of some rows cover another region and, if not, where they leave a gap.

Sets of regions are the bits of an integer, so rows are never compared in pairs.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, islice
from operator import xor

from credent.authoring.lint.axes import MISSING, Axis, members
from credent.authoring.lint.regions import Region

#: The problem is NP-hard. A search gives up after this many steps, and so do all for one LET.
MAX_STEPS, MAX_STEPS_IN_ALL = 100_000, 3_000_000

#: How many regions are tried as the one that covers another alone.
_MOST_TRIED = 20

#: A cell on some axes. The others may be in any.
Spot = dict[Axis, int]


class TooHard(Exception):
    pass


class Cover:
    def __init__(self, regions: Sequence[Region]) -> None:
        self._regions, self._steps_in_all = regions, MAX_STEPS_IN_ALL
        self.gave_up = False
        #: For each axis, the regions that limit it.
        self._limiting: dict[Axis, int] = {}
        changes: dict[Axis, list[int]] = {}
        for number, region in enumerate(regions):
            for axis, cells in region.items():
                if cells == axis.in_a_case:
                    continue
                self._limiting[axis] = self._limiting.get(axis, 0) | 1 << number
                if axis not in changes:
                    changes[axis] = [0] * (axis.possible.bit_length() + 1)
                for cell in members(cells ^ cells << 1):
                    changes[axis][cell] ^= 1 << number
        #: For each axis and cell, the regions that limit the axis and hold the cell.
        self._holding = {axis: [*accumulate(each, xor)] for axis, each in changes.items()}

    def only_one(self, region: Region, among: int) -> int | None:
        """One of these regions that covers it alone. Such a one holds both its far corners."""
        for axis, limiting in self._limiting.items():
            cells, holding = region.get(axis, axis.in_a_case), self._holding[axis]
            lowest = (cells & -cells).bit_length() - 1
            among &= ~limiting | (holding[lowest] & holding[cells.bit_length() - 1])
            if not among:
                return None
        for number in islice(members(among), _MOST_TRIED):
            limits = self._regions[number].items()
            if not any(region.get(axis, axis.in_a_case) & ~cells for axis, cells in limits):
                return number
        return None

    def covering(self, region: Region, among: int) -> int:
        """Some of these regions that cover it together. 0 if they do not, or it is too hard."""
        used: list[int] = []
        try:
            return 0 if next(self.gaps(region, among, used), None) is not None else sum(set(used))
        except TooHard:
            return 0

    def gaps(self, region: Region, among: int, used: list[int]) -> Iterator[Spot]:
        """Spots in it that none of these regions holds. `used` gains those that hold the rest."""
        axes = [axis for axis, limiting in self._limiting.items() if limiting & among]
        axes.sort(key=lambda axis: region.get(axis, axis.in_a_case).bit_count())
        # At each depth, the regions that limit an axis which is still to be fixed.
        undecided = [
            *accumulate(map(self._limiting.__getitem__, axes[::-1]), int.__or__, initial=0)
        ]
        seen: set[tuple[int, int]] = set()
        spot: list[int] = []
        pending = [iter([(0, among)])]
        for _ in range(min(MAX_STEPS, self._steps_in_all)):
            self._steps_in_all -= 1
            if (step := next(pending[-1], None)) is None:
                pending.pop()
                if not pending:
                    return
                continue
            depth, (cell, left) = len(pending) - 1, step
            spot[depth:] = [cell]
            if not left:
                yield dict(zip(axes, spot[1:]))
            elif sure := left & ~undecided[len(axes) - depth]:
                used.append(sure & -sure)
            elif (depth, left) not in seen:
                seen.add((depth, left))
                pending.append(self._split(axes[depth], region, left))
        self.gave_up = True
        raise TooHard

    def _split(self, axis: Axis, region: Region, left: int) -> Iterator[tuple[int, int]]:
        """Each cell with the regions that still hold. The ends come early, and the missing last."""
        cells, holding = region.get(axis, axis.in_a_case), self._holding[axis]
        free, present = left & ~self._limiting[axis], members(cells & ~MISSING)
        order = chain(
            islice(present, 1), [cells.bit_length() - 1], present, [0] * (cells & MISSING)
        )
        return ((cell, free | left & holding[cell]) for cell in order)
