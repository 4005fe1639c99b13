"""Cases of one straight line for a trail of decisions. It has no firings, so needs no session."""

from __future__ import annotations

from operator import attrgetter
from typing import Any

from credent.compiler.emit.recorded_line import RecordedDialect
from credent.compiler.told import own_changes
from credent.events import FactAsserted
from credent.model.rules import Ruleset
from credent.runtime.one_line import LineCase, LineRunner, line_runner
from credent.runtime.options import Options
from credent.trail.whole_case import CaseWriter, WholeCase
from credent.trail.writer import Trail
from credent.values.kinds import shown
from credent.values.merging import Contradicted
from credent.values.terms import read_certainty

_new = tuple.__new__


class RecordedLine:
    def __init__(self, runner: LineRunner) -> None:
        self.runner, program = runner.in_dialect(RecordedDialect), runner.program
        self._program, self._writer = program, CaseWriter(program.ruleset)
        vocabulary = program.vocabulary
        self._statements = {
            text: vocabulary.statement(table, ())
            for text, (table, _, _) in vocabulary.propositions.items()
            if table not in program.matched_tables
        }
        self._concluded = [
            (runner.slot_of[text], self._statements[text])
            for table, text in vocabulary.proposition_texts.items()
            if table in program.concluded
        ]
        self._own = [
            (vocabulary.statement(table, key), cf)
            for table, key, cf, _ in own_changes(program, strict=False)
        ]
        stages = sorted(program.decisions.values(), key=attrgetter("stage"))
        self._lets, self._slots = [each.output for each in stages], len(runner.slot_of)

    def run(
        self, facts: dict[Any, Any], data: Any, options: Options, trail: Trail, context: Any
    ) -> tuple[LineCase, str] | None:
        """The case and the id of its records. None, with nothing written, if it needs a session."""
        runner, (threshold, strict, _, _) = self.runner, options
        if not self._writer.can_write(trail, strict, context):
            return None
        is_plain = not facts or self._statements.keys() >= facts.keys()
        case = runner.run(facts, data, threshold) if is_plain else None
        if case is None or Contradicted in map(type, case[0]):
            return None
        _, _, given, named, _ = case
        evidence: list[Any] = case[1]
        reached = [(evidence[at], statement) for at, statement in self._concluded if evidence[at]]
        reached.sort()
        outputs, winners = {}, dict(evidence[self._slots :])
        for name in self._lets:
            outputs[name] = value if type(value := named[name]) in (str, int) else shown(value)
        if None in winners.values():
            winners = {name: rule for name, rule in winners.items() if rule is not None}
        if given and None in given.values():
            given = {name: value for name, value in given.items() if value is not None}
        told, own = self._assertions(facts) if facts or self._own else (), len(self._own)
        whole = _new(WholeCase, (told[:own], given, told[own:], named, reached, outputs, winners))
        write = self._writer.write if trail.pseudonyms is None else self._writer.write_masked
        return case, write(trail, whole, threshold, strict, context)

    def _assertions(self, facts: dict[Any, Any]) -> list[FactAsserted]:
        """Those of the rule files come first, and the caller's may replace them."""
        terms, events, earlier = self._program.terms, [], dict[Any, Any]()
        told = [(self._statements[text], read_certainty(cf, terms)) for text, cf in facts.items()]
        for statement, cf in (*self._own, *told):
            events.append(FactAsserted(statement, cf or 0.0, None, earlier.get(statement)))
            earlier[statement] = cf or 0.0
        return events


def recorded_line(rules: Ruleset, audit: Any) -> RecordedLine | None:
    if not isinstance(audit, Trail) or audit.detail != "decisions":
        return None
    try:
        return rules.derived[RecordedLine]  # type: ignore[no-any-return]
    except (KeyError, AttributeError):
        return rules.derived.setdefault(RecordedLine, _line_for(line_runner(rules)))  # type: ignore[no-any-return]


def _line_for(runner: LineRunner | None) -> RecordedLine | None:
    """A session notes when the agenda takes in a belief, even if no action then fires."""
    if runner is None:
        return None
    program = runner.program
    held = {*program.concluded, *program.tables.chosen} & runner.whole.slots.keys()
    held.update(each.table for each in own_changes(program, strict=False))
    return RecordedLine(runner) if held.isdisjoint(program.matched_tables) else None
