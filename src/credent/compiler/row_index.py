"""Which of a LET's many rules can hold for a case, without trying each.

A *column* is a name that rules compare with constants. Those cut its values into classes, in each
of which all those comparisons come out alike. The rules worth trying are worked out for the first
case of each combination of classes, and remembered.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from heapq import merge
from typing import Any

from credent.compiler import ir
from credent.compiler.formulas.compiled import Formulas, Named
from credent.compiler.source import Function, Source, key_of
from credent.model.expressions import Apply, Comparison, Constant, Expression, Name, operands_of
from credent.values.arithmetic import cut
from credent.values.kinds import DATE, NUMBER, TEXT, YES_NO, kind_of_value

#: The most rules that are remembered, over all combinations of classes.
_MOST_REMEMBERED = 200_000

#: A name, the constants that it is compared with, and whether it must equal one of those.
_Test = tuple[str, Sequence[Any], bool]

#: Each rule to try, and whether it is known to hold. Or, where the classes alone decide the value,
#: the rule and that value.
_Candidates = list[tuple[Any, bool]] | tuple[Any, Any]


class RowIndex:
    def __init__(
        self, rows: Sequence[Any], formulas: Formulas, choices: Mapping[int, tuple[str, Any]]
    ) -> None:
        """`choices` has the name and the choice for each sentence that only an input gives."""
        self._rows, self._formulas, self._choices = rows, formulas, choices
        self._tests: dict[Expression, list[_Test] | None] = {}
        #: The names that are compared by size.
        self._ordered: set[str] = set()
        constants: defaultdict[str, set[Any]] = defaultdict(set)
        #: For each rule: whether the columns alone decide it, and the values that it demands.
        self._is_simple: list[bool] = []
        self._demands: list[dict[str, Sequence[Any]]] = []
        #: By name and value, the rules that demand it.
        self._demanding: defaultdict[str, dict[Any, list[int]]] = defaultdict(dict)
        for number, row in enumerate(rows):
            parts = [self._tests_in(part, row) for part in ir.conjuncts(row.premise)]
            tests = [test for part in parts for test in part or ()]
            self._is_simple.append(not row.helper and None not in parts)
            self._demands.append({name: values for name, values, must in tests if must})
            for name, values, _ in tests:
                constants[name].update(values)
            for name, values in self._demands[-1].items():
                for value in set(values):
                    self._demanding[name].setdefault(value, []).append(number)
        self._indifferent = {
            name: [number for number, each in enumerate(self._demands) if name not in each]
            for name in self._demanding
        }
        self.remembered: dict[Any, _Candidates] = {}
        self._size = 0
        #: `classes(named)` gives the key of `remembered`.
        self.classes = self._classifier(constants)

    def candidates(self, named: Named, *sentences: Any) -> _Candidates:
        """`sentences` are what a rule's `holds` takes after `named`."""
        found: list[Any] = []
        for number in self._not_excluded(named):
            if not self._is_simple[number]:
                found.append((self._rows[number], False))
            elif self._rows[number].holds(named, *sentences):
                found.append((self._rows[number], True))
                break
        if self._size > _MOST_REMEMBERED:
            self.remembered, self._size = {}, 0
        self._size += len(found) + 1
        row: Any
        row, holds = found[0] if found else (None, False)
        is_settled = holds and isinstance(row.rule.expression, Constant)
        entry = self.remembered[self.classes(named)] = (
            (row, row.value(named)) if is_settled else found
        )
        return entry

    def _not_excluded(self, named: Named) -> Iterator[int]:
        values = {name: self._compared(name, named[name]) for name in self._demanding}
        ways = [(self._demanding[n].get(v, ()), self._indifferent[n]) for n, v in values.items()]
        fewest = min(ways, key=lambda way: sum(map(len, way)), default=[range(len(self._rows))])
        for number in merge(*fewest):
            if all(values[name] in wanted for name, wanted in self._demands[number].items()):
                yield number

    def _classifier(self, constants: Mapping[str, set[Any]]) -> Function:
        source, parts = Source("classes", "named"), []
        source.given(cut=cut, before=bisect_left, upto=bisect_right)
        for name, values in constants.items():
            x, kind = source.name("x", name), self._formulas.type_of(name)
            found = f"named[{source.constant('name', name)}]"
            source.line(f"{x} = {f'cut({found})' if kind.is_computed else found}")
            if name in self._ordered:
                ends = source.constant("ends", sorted(values))
                parts.append(f"None if {x} is None else before({ends}, {x}) + upto({ends}, {x})")
            else:
                known = {value: at for at, value in enumerate((None, *values))}
                parts.append(f"{source.constant('class_of', known.get)}({x})")
        source.line(f"return {key_of(parts)}")
        return source.function()

    def _compared(self, name: str, value: Any) -> Any:
        return cut(value) if self._formulas.type_of(name).is_computed else value

    def _tests_in(self, node: ir.Node, row: Any) -> list[_Test] | None:
        """None unless it only compares names with constants."""
        if isinstance(node, ir.Atom) and (said := self._choices.get(row.reads.get(node, -1))):
            return [(said[0], [said[1]], node.sign > 0)]
        if isinstance(node, ir.Graded):
            if node.expression not in self._tests:
                self._tests[node.expression] = self._tests_of(node.expression)
            tests = self._tests[node.expression]
            return (
                [(n, values, False) for n, values, _ in tests] if tests and node.negated else tests
            )
        if not isinstance(node, (ir.AllOf, ir.AnyOf)):
            return None
        parts = [self._tests_in(part, row) for part in node.parts]
        if None in parts:
            return None
        tests = [test for part in parts for test in part or ()]
        if isinstance(node, ir.AllOf):
            return tests
        is_one_demand = all(
            [t[::2] for t in part or ()] == [(tests[0][0], True)] for part in parts if tests
        )
        if tests and is_one_demand:
            return [(tests[0][0], [value for _, values, _ in tests for value in values], True)]
        return [(name, values, False) for name, values, _ in tests]

    def _tests_of(self, test: Expression) -> list[_Test] | None:
        if isinstance(test, Constant):
            return []
        if isinstance(test, Name):
            test = Comparison("==", test, True)
        is_in = isinstance(test, Apply) and test.function == "in"
        if not (is_in or isinstance(test, Comparison)):
            return None
        subject, *others = operands_of(test)
        if isinstance(subject, Constant) and not is_in:
            subject, others = others[0], [subject]
        if not isinstance(subject, Name):
            return None
        kind = self._formulas.type_of(subject.name).kind
        values = [each.value for each in others if isinstance(each, Constant)]
        if kind not in (NUMBER, TEXT, YES_NO, DATE) or [*map(kind_of_value, values)] != [
            kind
        ] * len(others):
            return None
        operator = getattr(test, "operator", "==")
        if operator not in ("==", "!="):
            self._ordered.add(subject.name)
        return [
            (
                subject.name,
                [self._compared(subject.name, each) for each in values],
                operator == "==",
            )
        ]
