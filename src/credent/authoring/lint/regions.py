"""The cases in which a premise holds, as regions over axes.

Axes are taken to be independent, though `a` and `a + 1` are not. So a region may hold points that
no case reaches, but no case is left out: what holds nowhere here holds in no case.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from credent.authoring.lint.axes import ORDERED, Axis
from credent.authoring.lint.claims import Role
from credent.authoring.lint.clauses import MAX_BRANCHES, NEGATED, Clause, about
from credent.authoring.lint.findings import LintFinding, LintKind, finding
from credent.authoring.lint.names import DeclaredNames
from credent.compiler import ir
from credent.compiler.program import Program
from credent.errors import assert_never
from credent.language.writing import spell_input
from credent.model.expressions import (
    Apply,
    Comparison,
    Constant,
    Expression,
    Name,
    spell_formula,
    variables_in,
)
from credent.model.inputs import ONE_OF
from credent.model.patterns import Pattern
from credent.model.rules import Assignment
from credent.model.statements import as_token
from credent.values.arithmetic import cut
from credent.values.kinds import LIST, TAKEN_AS, TEXT, YES_NO

#: The cells that each axis may be in. One that is not named may be in any.
Region = dict[Axis, int]

_NEVER_NEGATIVE = ", which is never below 0,"
_TURNED = str.maketrans("<>", "><")


class Extent(NamedTuple):
    """Where a premise can hold: in any of these regions."""

    regions: Sequence[Region]
    #: It holds in all of them. Otherwise it has a condition that was not looked into.
    is_exact: bool = True
    #: Where there is no region, an axis that was left without a value.
    emptied: Axis | None = None


class _Limit(NamedTuple):
    axis: Axis
    sign: str
    constant: Any


class _Compound(NamedTuple):
    needs_all: bool
    parts: Sequence[_Test]


#: None is a condition that is not looked into.
_Test = _Limit | _Compound | None


class Space:
    def __init__(self, program: Program, names: DeclaredNames, clauses: Iterable[Clause]) -> None:
        self._program, self._names = program, names
        self._axes: dict[Hashable, Axis] = {}
        self._of_value = cache(self._value_axis)
        self.inputs = {name: self._of_value(Name(name)) for name in program.inputs.top}
        tests = {clause: self._test(clause.whole, clause.threshold) for clause in clauses}
        self.extents = {c: _extent(t, isinstance(c.rule, Assignment)) for c, t in tests.items()}

    def can_meet(self, one: Clause, other: Clause) -> bool:
        """Whether some inputs certainly fit what both premises ask of data."""
        nodes = [node for clause in (one, other) for node in ir.computed(clause.whole)]
        ours, theirs = self.extents[one], self.extents[other]
        if any(node.variables for node in nodes) or (
            nodes and (one.is_tangled or other.is_tangled)
        ):
            return False
        shared = (meeting(a, b) for a in ours.regions for b in theirs.regions)
        return any(all(cells and axis.is_free for axis, cells in r.items()) for r in shared)

    def impossible(self) -> Iterator[LintFinding]:
        for clause, extent in self.extents.items():
            if not extent.regions:
                rule, axis, cause = clause.rule, extent.emptied, "its premise cannot hold"
                hint = "mend the limits, or join the conditions with OR"
                if axis and axis.label:
                    cause = f"no value of {axis.label} fits its premise"
                    if (declared := self._program.inputs.top.get(axis.input or "")) is not None:
                        hint += f" ({spell_input(declared)})"
                    elif axis.label.endswith(_NEVER_NEGATIVE):
                        hint = (
                            "NOT needs evidence against; for the opposite of a ramp, swap its ends"
                        )
                message = f"{rule.name} can never fire: {cause}"
                yield finding(LintKind.NEVER_FIRES, message, hint, rule)

    def _test(self, node: ir.Node, threshold: float) -> _Test:
        match node:
            case ir.AllOf() | ir.AnyOf():
                parts = [self._test(part, threshold) for part in node.parts]
                return _Compound(isinstance(node, ir.AllOf), parts)
            case ir.Atom():
                return self._sentence(node.pattern, node.sign, threshold) if node.sign else None
            case ir.NoEvidence() | ir.HasEvidence():
                found = self._sentence(ir.atoms(node)[0].pattern, 1, threshold)
                sign = "==" if isinstance(node, ir.NoEvidence) else "!="
                return found and _Limit(found.axis, sign, None)
            case ir.Graded():
                test = self._strength(node.expression, not node.negated, threshold)
                return _Compound(True, [test, None]) if node.variables else test
            case ir.Guard() | ir.Bind() | ir.Some() | ir.BestOf() | ir.NoneOf() | ir.Every():
                return None
            case _:
                assert_never(node)

    def _sentence(self, pattern: Pattern, sign: int, threshold: float) -> _Limit | None:
        if pattern.kind or pattern.variables:
            return None
        claim = about(pattern, Role.FOR, self._program.vocabulary)
        name, choice = self._names.choices.get(claim, (None, None))
        if name is not None and name not in self._names.unsure:
            return _limit(self.inputs[name], "==" if sign > 0 else "!=", choice)
        axis = self._axes.setdefault(claim, Axis(f'"{pattern}"'))
        axis.is_free = True
        return _limit(axis, ">" if sign > 0 else "<", sign * threshold)

    def _strength(self, condition: Expression, wanted: bool, threshold: float) -> _Test:
        formulas = self._program.formulas
        may_be_ramp = isinstance(condition, (Name, Apply))
        if not (may_be_ramp and formulas.strength(condition).type.is_degree):
            return self._truth(condition, wanted)
        label = spell_formula(condition) + _NEVER_NEGATIVE
        axis = self._axes.setdefault((condition, "degree"), Axis(label))
        axis.low = 0
        tests: list[_Test] = [_limit(axis, ">", threshold) if wanted else _limit(axis, "<", 0)]
        if wanted and isinstance(condition, Apply) and condition.function == "ramp":
            value, *ends = condition.arguments
            start, end = (each.value if isinstance(each, Constant) else "" for each in ends)
            if {type(start), type(end)} <= {int, float}:
                # Not `>`: a computed value that equals the start in 15 digits may lie past it.
                sign = (">" if start < end else "<") + "=" * formulas.value(value).type.is_computed
                tests.append(self._compared(sign, value, ends[0]) or _Compound(True, ()))
        return _Compound(True, tests)

    def _truth(self, test: Expression, wanted: bool) -> _Test:
        """Where it is true, or else where it is false. It is neither where it is missing."""
        found: _Test = None
        if isinstance(test, Constant) and not isinstance(test.value, str):
            return _Compound(test.value is wanted, ())
        if isinstance(test, Comparison):
            sign = test.operator if wanted else NEGATED[test.operator]
            found = self._compared(sign, test.left, test.right)
        elif isinstance(test, Apply):
            found = self._applied(test, wanted)
        elif isinstance(test, Name) and self._of_value(test).kind == YES_NO:
            found = _limit(self._of_value(test), "==", wanted)
        if found is None:
            axis = self._axes.setdefault((test, "truth"), Axis(spell_formula(test), YES_NO))
            axis.choices = False, True
            return _limit(axis, "==", wanted)
        return found

    def _applied(self, call: Apply, wanted: bool) -> _Test:
        function, (first, *rest) = call.function, call.arguments
        if function == "not":
            return self._truth(first, not wanted)
        if function in ("and", "or"):
            parts = [self._truth(each, wanted) for each in call.arguments]
            return _Compound((function == "and") == wanted, parts)
        if function == "known":
            return _Limit(self._of_value(first), "!=" if wanted else "==", None)
        if function == "in" and all(isinstance(each, Constant) for each in rest):
            limits = [self._compared("==" if wanted else "!=", first, each) for each in rest]
            return _Compound(not wanted, limits) if all(limits) else None
        return None

    def _compared(self, sign: str, left: Expression, right: Expression) -> _Limit | None:
        if isinstance(left, Constant):
            sign, left, right = sign.translate(_TURNED), right, left
        axis = self._of_value(left)
        if axis.kind not in (ORDERED if sign not in ("==", "!=") else (*ORDERED, TEXT, YES_NO)):
            return None
        if not isinstance(right, Constant):
            return self._order(sign, axis, self._of_value(right))
        constant = TAKEN_AS[axis.kind](as_token(right.value))
        if constant is None:
            return None
        is_computed = self._program.formulas.value(left).type.is_computed
        return _limit(axis, sign, cut(constant) if is_computed else constant)

    def _order(self, sign: str, one: Axis, other: Axis) -> _Limit | None:
        """Two things that are compared make one axis: below 0 where the first is less."""
        if one.kind != other.kind:
            return None
        if (other, one) in self._axes:
            sign, one, other = sign.translate(_TURNED), other, one
        axis = self._axes.setdefault((one, other), Axis(f"{one.label} against {other.label}"))
        axis.is_optional = one.is_optional or other.is_optional
        return _limit(axis, sign, 0)

    def _value_axis(self, value: Expression) -> Axis:
        kind = self._program.formulas.value(value).type
        axis = Axis("" if isinstance(value, Constant) else spell_formula(value), kind.kind)
        axis.is_optional = bool(variables_in(value)) or self._names.may_be_missing(value)
        if kind.kind == YES_NO:
            axis.choices = False, True
        elif kind.kind in TAKEN_AS and (values := self._names.values_of(value)) is not None:
            axis.choices = {*map(cut, values)} if kind.is_computed else values
        declared = self._program.inputs.top.get(value.name) if isinstance(value, Name) else None
        if declared:
            axis.input, axis.is_free = declared.name, declared.name not in self._names.unsure
            if kind.kind != LIST:
                axis.low, axis.high = declared.low, declared.high
                axis.choices = declared.choices if declared.kind == ONE_OF else axis.choices
        return axis


def meeting(one: Region, other: Region) -> Region:
    """What they share. That is nothing if an axis is left without cells."""
    return one | {axis: cells & one.get(axis, -1) for axis, cells in other.items()}


def _limit(axis: Axis, sign: str, constant: Any) -> _Limit:
    axis.constants.add(constant)
    return _Limit(axis, sign, constant)


def _extent(test: _Test, is_whole: bool) -> Extent:
    """`is_whole` leaves out the cases that lack a required input, in which no LET has a value."""
    if test is None:
        return Extent([{}], is_exact=False)
    if isinstance(test, _Limit):
        axis = test.axis
        cells = axis.cells(test.sign, test.constant) & (
            axis.in_a_case if is_whole else axis.possible
        )
        return Extent([{axis: cells}]) if cells else Extent([], emptied=axis)
    parts = [_extent(part, is_whole) for part in test.parts]
    is_exact = all(part.is_exact for part in parts)
    emptied = next((part.emptied for part in parts if not part.regions), None)
    if not test.needs_all:
        return Extent(_united(each for part in parts for each in part.regions), is_exact, emptied)
    regions: list[Region] = [{}]
    for part in sorted(parts, key=lambda part: len(part.regions)):
        if len(regions) > 1 and len(regions) * len(part.regions) > MAX_BRANCHES:
            return Extent(regions, is_exact=False)
        met = [meeting(one, other) for one in regions for other in part.regions]
        if not (regions := [each for each in met if all(each.values())]):
            bare = (axis for each in met for axis, cells in each.items() if not cells)
            return Extent([], emptied=next(bare, emptied))
    return Extent(regions, is_exact)


def _united(regions: Iterable[Region]) -> list[Region]:
    """Those that limit only one and the same axis become one, as the items of a list do."""
    single: dict[Axis, int] = {}
    others = []
    for region in regions:
        if len(region) == 1:
            [(axis, cells)] = region.items()
            single[axis] = single.get(axis, 0) | cells
        else:
            others.append(region)
    return [*({axis: cells} for axis, cells in single.items()), *others]
