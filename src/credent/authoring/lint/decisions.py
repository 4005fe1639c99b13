"""The rules of a LET as the rows of a table: those that never win, and a case that none fits."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import cycle, islice
from random import Random
from typing import Any

from credent.authoring.lint.axes import Axis, members
from credent.authoring.lint.clauses import Clause
from credent.authoring.lint.covering import Cover, Spot, TooHard
from credent.authoring.lint.findings import LintFinding, LintKind, cite, finding
from credent.authoring.lint.regions import Space
from credent.compiler.program import Program
from credent.errors import CredentError
from credent.model.expressions import spell_value
from credent.model.rules import Method
from credent.runtime import Inspector, Options, Session, no_calls, run_case

#: How many cases are run in the search for one that no row fits.
MAX_TRIES = 100

_MOST_CITED = 3
_REACHES = 1, 2, 10, 100, 1000, 100_000, 10_000_000


def decision_findings(
    program: Program, space: Space, clauses: Mapping[int, Clause], threshold: float
) -> Iterator[LintFinding]:
    """`clauses` are by the id of their rule. LETs that have the same rows are looked at once."""
    tables: dict[tuple[Clause, ...], list[str]] = {}
    given: dict[Clause, list[str]] = {}
    for name, decision in program.decisions.items():
        rows = tuple(clauses[id(row.rule)] for row in decision.rows)
        tables.setdefault(rows, []).append(name)
        for row in rows:
            given.setdefault(row, []).append(name)
    lost: dict[Clause, tuple[list[str], list[Clause]]] = {}
    for rows, names in tables.items():
        table = _Rows(rows, space)
        # The gap is sought first, since the searches share one limit of steps.
        if case := _unfitted(program, space, names[0], table.gaps(), threshold):
            yield _gap(rows[-1], names, *case)
        for row, winners in table.shadowed():
            lost.setdefault(row, ([], winners))[0].extend(names)
        if table.cover.gave_up:
            yield _unfinished(rows[0], names)
    for row, (names, winners) in lost.items():
        yield _never_wins(row, names if len(names) < len(given[row]) else [], winners)


class _Rows:
    def __init__(self, rows: Sequence[Clause], space: Space) -> None:
        self._rows, self._extents = rows, space.extents
        exact = [row for row in rows if space.extents[row].is_exact]
        self._owners = [row for row in exact for _ in space.extents[row].regions]
        self.cover = Cover([region for row in exact for region in space.extents[row].regions])

    def shadowed(self) -> Iterator[tuple[Clause, list[Clause]]]:
        """Each row that can never win, with earlier ones that leave it no case."""
        earlier = 0
        for row in self._rows:
            extent, among, winners = self._extents[row], (1 << earlier) - 1, 0
            for region in extent.regions:
                if (single := self.cover.only_one(region, among)) is not None:
                    winners |= 1 << single
                # A row for any case is rightly kept below rows that happen to cover them all.
                elif region and (several := self.cover.covering(region, among)):
                    winners |= several
                else:
                    winners = 0
                    break
            if winners:
                yield row, [*dict.fromkeys(self._owners[at] for at in members(winners))]
            earlier += len(extent.regions) * extent.is_exact

    def gaps(self) -> list[Spot]:
        found: list[Spot] = []
        with suppress(TooHard):
            found += islice(self.cover.gaps({}, (1 << len(self._owners)) - 1, []), MAX_TRIES)
        return sorted(found, key=lambda spot: 0 in spot.values())


def _unfitted(
    program: Program, space: Space, name: str, gaps: list[Spot], threshold: float
) -> tuple[dict[str, Any], bool] | None:
    """Inputs for which the engine itself finds no row, and whether facts could matter too.

    A gap may lie on axes that are computed, so inputs are varied until a case falls in it.
    """
    effects = (effect for action in program.ruleset.actions for effect in action.effects)
    if not gaps or any(isinstance(effect, Method) for effect in effects):
        return None
    decision, random = program.decisions[name], Random(0)
    options = Options(threshold, False, no_calls(), firing_limit=1000)
    for attempt, spot in enumerate(islice(cycle(gaps), MAX_TRIES)):
        case = {}
        for each, axis in space.inputs.items():
            if axis in spot or each in decision.required or attempt > MAX_TRIES // 2:
                case[each] = _value(axis, spot, random if attempt else None)
            elif each in decision.names and axis.is_optional:
                case[each] = None
        with suppress(CredentError):
            data = dict.fromkeys(space.inputs) | case
            session = run_case(Session(program, options), (), data=data, whole=False)
            if Inspector(session).winner(name) is None:
                sentences = decision.tables.keys() - program.tables.chosen
                return case, bool(sentences or decision.helper_tables)
    return None


def _value(axis: Axis, spot: Spot, random: Random | None) -> Any:
    """Without `random`, the plainest."""
    cells = [spot[axis]] if axis in spot else [*members(axis.in_a_case)]
    if random is None:
        return axis.sample(next(filter(None, cells), 0))
    return axis.sample(random.choice(cells), random.choice(_REACHES))


def _gap(last: Clause, names: list[str], case: dict[str, Any], reads_facts: bool) -> LintFinding:
    parts = [f"{name} = {spell_value(value)}" for name, value in case.items()]
    parts += ["no fact is told"] * (reads_facts or not parts)
    message = f"no rule gives {' or '.join(names)} a value when {', '.join(parts)}"
    hint = f'add a rule for it, a last row of "-", or a default such as: LET {names[0]} = null'
    return finding(LintKind.NO_RULE_FITS, message, hint, last.rule)


def _unfinished(first: Clause, names: list[str]) -> LintFinding:
    message = f"the rules for {' and '.join(names)} overlap in too many ways to search them all"
    hint = "a gap, or a rule that never wins, may have been missed: split the table to find out"
    return finding(LintKind.UNFINISHED, message, hint, first.rule)


def _never_wins(row: Clause, names: list[str], winners: list[Clause]) -> LintFinding:
    rule, cited = row.rule, [each.rule for each in winners[:_MOST_CITED]]
    others = ", ".join(cite(each, rule) for each in cited)
    if len(winners) > len(cited):
        others += f" or one of {len(winners) - len(cited):,} more"
    else:
        others = " or ".join(others.rsplit(", ", len(cited) > 1))
    only = f" for {' or '.join(names)}" if names else ""
    message = f"{rule.name} can never win{only}: wherever it fits, {others} fits and comes first"
    hint = "move it up, narrow what comes first, or remove it"
    return finding(LintKind.NEVER_WINS, message, hint, rule, *cited)
