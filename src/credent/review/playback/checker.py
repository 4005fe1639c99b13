"""Applies recorded changes to a session, and notes where the results differ from the trail.

Replay uses stand-ins for the host's classes and rules. Resume uses the real ones.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import NoneType
from typing import Any

from credent.compiler.program import Program
from credent.compiler.schemas import Location
from credent.errors import CredentError
from credent.events import EXPIRED, Contradiction, Event, Firing, ValueDecided
from credent.experta_compat.facts import InitialFact
from credent.model.rules import Ruleset
from credent.model.statements import Statement
from credent.review.entries import Entry
from credent.review.playback.actions import PendingEffects, take_off_agenda
from credent.review.playback.checkpoints import CheckpointReader
from credent.review.playback.concealed import as_inputs, holds_masked_text, reads_masked_text
from credent.review.playback.findings import Findings
from credent.review.playback.firings import FiringStep, compare
from credent.review.playback.stand_ins import FactDecoder
from credent.review.playback.values import Choices, Outputs, inputs_in
from credent.runtime import FactChange, Session, Stepper
from credent.trail.chain import BAD_RECORD, Record
from credent.trail.checkpoints import MADE
from credent.trail.concealment import Concealment
from credent.trail.values import decode
from credent.values.merging import Contradicted
from credent.values.numbers import as_number
from credent.values.terms import read_certainty
from credent.values.totals import Totals, close

#: The records that are written when the beliefs settle, that is, when changes are propagated.
SETTLING = frozenset(
    {"rule.fired", "rule.withdrawn", "conclusions.reached", "contradiction.found"}
    | {"conditions.tested", "outputs.decided"}
)
_DERIVED = Firing, Contradiction, ValueDecided
_FRAMING = ("session.", "rules.changed")

_Believed = Callable[[Location], float | None]


class DerivedEvents(list[Event]):
    """The listener of a session that is being checked."""

    def record(self, events: Iterable[Event]) -> None:
        self += (event for event in events if isinstance(event, _DERIVED))


class RecordChecker:
    def __init__(
        self,
        session: Session,
        heard: DerivedEvents,
        opening: Record,
        facts: FactDecoder,
        findings: Findings,
    ) -> None:
        self.session, self._heard, self.facts, self._findings = session, heard, facts, findings
        #: The rules that cannot be matched here, with what each lacks.
        self._unchecked: Mapping[str, Sequence[str]] = {}
        #: Is called after each settling, with its first line and the derived steps.
        self.on_settled: Callable[[int, list[FiringStep]], object] | None = None
        #: The action that is under way.
        self.effects: PendingEffects | None = None
        self._stepper = Stepper(session)
        self._has_rows = "cases" in opening["options"]
        self._has_steps = opening.get("detail", "full") == "full"
        #: Release 0.1.0 compared a Decimal, or digits as text, as something other than its number.
        self._is_first_release = opening.get("version") == "0.1.0"
        self._may_have_misread = False
        ruleset = session.program.ruleset
        self._totals = Totals(ruleset.sources, ruleset.measures)
        self._choices, self.outputs = Choices(self._totals), Outputs("masked" in opening)
        #: Masking also replaces text where no name is masked, such as a note that names someone.
        self._is_masked, self._may_be_blurred = "masked" in opening, False
        self._has_failed, self._concealment = False, Concealment.of(Ruleset())
        self._settling: list[Entry] = []
        self._counts: Counter[str] = Counter()
        #: The inference rules that have fired in replay.
        self._fired: set[str] = set()
        self._plain: dict[Statement, list[Any]] = {}
        #: The contributions that could not be derived, with the sources that they are told under.
        self.trusted: dict[tuple[Statement, float], list[str]] = {}
        #: The facts beside the rules that the session has yet to tell. Only resuming needs them.
        self.own: set[tuple[Statement, float | None, str | None]] = set()
        #: It is there until the checkpoint with which the session begins has been read.
        self._checkpoint = (
            CheckpointReader(self._stepper, facts) if "checkpoint" in opening else None
        )
        #: The last records set the time or a deadline, so an expiry may have to follow.
        self._may_be_overdue = False
        self._handlers: dict[str, Callable[[int, Record], None]] = {
            "fact.asserted": self._change,
            "fact.retracted": self._change,
            "time.advanced": self._time,
            "agenda.held": self._checkpoint_part,
            MADE: self._checkpoint_part,
            "inputs.set": self._inputs,
            "outputs.left_open": lambda line, record: self._stepper.leave_open(record["names"]),
            "action.fired": self._action,
            "action.failed": self._failure,
            "agenda.updated": self._agenda,
            "session.ended": self._end,
        }
        # Every fact in the trail was let in, whether or not an equal one was present.
        session.facts.duplication = True
        if opening["options"].get("reset", True):
            self._declare(InitialFact(), Statement((), InitialFact))

    def allow_for(self, concealment: Concealment, is_rerun: bool = True) -> None:
        """Take on trust what the trail cannot show. Unless `is_rerun`, the real rules run."""
        self._concealment, self.outputs.unknown = concealment, concealment.hidden
        if is_rerun:
            ruleset, self._unchecked = self.session.program.ruleset, concealment.unchecked
            self.outputs.unknown = concealment.unknown
            self.outputs.trusted = {
                r.output for r in ruleset.assignments if r.name in self._unchecked
            }
            self._may_be_blurred |= self._is_masked and reads_masked_text(ruleset)

    def follow(self, entry: Entry) -> bool:
        """Apply and check one record. False if an engine does not write this kind."""
        line, record = entry
        event = record["event"]
        if self._may_be_overdue and event != "session.started" and record.get("cause") != EXPIRED:
            self._may_be_overdue = False
            if self._stepper.is_any_overdue():
                self._findings.differ(line, "an expiry is missing before this line")
        if event == "session.started":
            self._counts.clear()
        elif event in SETTLING:
            self._settling.append(entry)
        elif handler := self._handlers.get(event):
            try:
                if self._settling:
                    self.settle(line)
                handler(line, record)
            except BAD_RECORD as error:
                self._findings.refuse(line, error)
        self._counts[event] += 1
        if event != "session.described":
            self._has_failed = event in ("session.failed", "action.failed")
        return event in self._handlers or event in SETTLING or event.startswith(_FRAMING)

    def settle(self, line: int) -> None:
        """Settle, and expect the trail to have every step before this line."""
        for missing in self._settle(line)[:1]:
            step: object = FiringStep.derived(missing) if isinstance(missing, Firing) else missing
            if isinstance(missing, ValueDecided):
                step = f"the value of {missing.name}"
            self._disagree(line, f"a step is missing before this line: {step}")

    def stop(self, line: int) -> list[Event]:
        """End the history. Returns the last steps, if the process died before it wrote them."""
        return self._settle(line) if self._settling else []

    def change_rules(self, line: int, program: Program, kept: Mapping[str, str] | None) -> None:
        if self._settling:
            self.settle(line)
        for (statement, _), sources in self.trusted.items():
            for source in sources:
                self._tell(statement, None, source)
        self.trusted.clear()
        given = self._stepper.given()
        respellings = self._stepper.change_rules(program, kept)
        for before, _, change in respellings:
            self._totals.tell(before, change.source, None)
        for _, after, change in respellings:
            self._totals.tell(after, change.source, change.cf)
        if self._is_masked:
            # The new rules may mask more, which changes how an input is declared here.
            top = self.session.program.inputs.top
            self._stepper.give({name: value for name, value in given.items() if name in top})
        self.outputs.start_over()
        ruleset = self.session.program.ruleset
        self._totals.start_over(ruleset.sources, ruleset.measures)

    # Facts and inputs

    def _inputs(self, line: int, record: Record) -> None:
        self._stepper.give(given := inputs_in(record, self.session.program))
        if self._is_masked:
            self._may_be_blurred |= holds_masked_text(given, self._concealment.hidden)

    def _time(self, line: int, record: Record) -> None:
        self._stepper.set_time(decode(record["now"]))
        self._may_be_overdue = True

    def _checkpoint_part(self, line: int, record: Record) -> None:
        if (checkpoint := self._checkpoint) is None:
            raise CredentError("this record belongs to no checkpoint")
        checkpoint.add(record)
        if record["event"] == MADE:
            self._checkpoint = None
            checkpoint.finish(record, self._unchecked)

    def _change(self, line: int, record: Record) -> None:
        asserted, statement = record["event"] == "fact.asserted", self.facts.statement(record)
        if not {str, NoneType}.issuperset(map(type, (record["source"], record.get("action")))):
            raise CredentError("a source and an action are names")
        if self._is_first_release and not self._may_have_misread:
            self._may_have_misread = any(map(_is_number_in_disguise, self.facts.values(record)))
        if has_id := self._checkpoint is not None and "id" in record:
            self._stepper.number_from(record["id"])
        if record["cf"] is None:
            self._change_plain_fact(record, statement, asserted)
        else:
            self._change_belief(line, record, statement, asserted)
            if has_id or (asserted and statement.kind and self._checkpoint is None):
                self._stepper.give_id(statement)
        if "action" not in record:
            self._end_action(line)

    def _change_belief(
        self, line: int, record: Record, statement: Statement, asserted: bool
    ) -> None:
        cf, source = read_certainty(record["cf"]) if asserted else None, record["source"]
        change = FactChange(*self._locate(statement), cf, source)
        self._check_effect(line, record, change)
        old = self._totals.tell(statement, source, cf)
        if old != (said := record.get("replaces") if asserted else record["cf"]):
            self._findings.differ(line, f"{statement} had been told as {old}, and not {said}")
        is_expiry = record.get("cause") == EXPIRED and not self._is_masked
        if is_expiry and not self._stepper.has_expired(change):
            self._findings.differ(line, f"{statement} had not reached a deadline")
        if is_own := bool(self.own) and (statement, cf, source) in self.own:
            self.own.remove((statement, cf, source))
        expires = decode(record.get("expires"))
        self._may_be_overdue |= expires is not None
        self._stepper.apply_as(record.get("action"), [change], expires, is_own or "own" in record)

    def _change_plain_fact(self, record: Record, statement: Statement, asserted: bool) -> None:
        if not asserted:
            self._retract(statement)
            return
        if "replaces" in record:
            self._retract(self.facts.statement(record["replaces"]))
        self._declare(self.facts.plain_fact(record), statement)
        if "action" not in record and self._checkpoint is None:
            self._stepper.run_tests()

    def _declare(self, fact: Any, statement: Statement) -> None:
        self._plain.setdefault(statement, []).append(self.session.declare(fact))

    def _retract(self, statement: Statement) -> None:
        if not self._plain.get(statement):
            raise CredentError(f"{statement} was not there to be retracted")
        self.session.retract(self._plain[statement].pop(0))
        if not self._plain[statement]:
            del self._plain[statement]

    def _locate(self, statement: Statement) -> Location:
        return self.session.program.vocabulary.locate(statement)

    # Actions

    def _action(self, line: int, record: Record) -> None:
        self._agenda(line, record)
        rule = record["rule"]
        if rule in self._unchecked:
            self._leave_unchecked(line, rule)
        elif fired := take_off_agenda(self.session, record):
            self.effects = PendingEffects(self.session, fired)
        elif self.facts.met_opaque:
            self._findings.leave_unchecked(line, f"{rule}, which may rest on an opaque value")
        else:
            self._disagree(line, f"{rule} had no match with these bindings that could fire")

    def _failure(self, line: int, record: Record) -> None:
        self.effects = None

    def _agenda(self, line: int, record: Record) -> None:
        self._end_action(line)
        self.settle(line)
        self._stepper.update_agenda()

    def _check_effect(self, line: int, record: Record, change: FactChange) -> None:
        effects = self.effects
        if effects is None or record.get("action") != effects.rule:
            return
        if not effects.account_for(change) and effects.foreseeable:
            self._findings.differ(line, f"{effects.rule} does not make this change")

    def _end_action(self, line: int) -> None:
        effects, self.effects = self.effects, None
        if effects and effects.lacks_an_assertion():
            self._findings.differ(line, f"an ASSERT of {effects.rule} is missing before this line")

    def _end(self, line: int, record: Record) -> None:
        self.effects = None
        # A case that failed is given no outputs, and those of a table are in its rows.
        if not ((self._has_failed or self._has_rows) and self.session.program.ruleset.has_data):
            self.settle(line)
        if record["counts"] != self._counts:
            self._findings.differ(line, "these are not the counts of this session's records")

    # Settling

    def _settle(self, line: int) -> list[Event]:
        entries, self._settling = self._settling, []
        self._take_in_values(entries)
        steps = self._read_steps(entries)
        if self._stepper.is_settled and not entries:
            return []
        believed = self._stepper.propagate()
        heard, self._heard[:] = list(self._heard), []
        derived = [FiringStep.derived(event) for event in heard if isinstance(event, Firing)]
        decided = [event for event in heard if isinstance(event, ValueDecided)]
        self.outputs.derive(decided)
        newly_fired = {step.rule for step in derived if not step.withdrawn} - self._fired
        self._fired |= newly_fired
        reached: set[Statement] = set()
        contradicted: set[Statement] = set()
        for at, record in entries:
            if record["event"] == "conclusions.reached":
                with self._findings.guarding(at):
                    reached.update(self._check_outcomes(at, record, believed))
                    if "fired" in record:
                        named = {*record["fired"], *(step.rule for step in steps)}
                        self._check_fired(at, named, newly_fired)
            elif record["event"] == "contradiction.found":
                with self._findings.guarding(at):
                    contradicted.add(self._check_contradiction(at, record, believed))
            elif record["event"] == "outputs.decided":
                with self._findings.guarding(at):
                    self._check_outputs(at, record)
                    decided = [each for each in decided if each.name not in record["outputs"]]
        wrong, missing = compare(steps, derived, reached)
        for step, instead in wrong:
            found = f"but replay finds that {instead}" if instead else "but not in replay"
            self._disagree(step.line, f"in the trail {step}, {found}")
        if self.on_settled:
            self.on_settled(entries[0].line if entries else line, derived)
        lacking = {id(step.event) for step in missing}
        firings = [event for event in heard if isinstance(event, Firing) and id(event) in lacking]
        # A recorded step may follow the last of these, so the outcome is what is believed now.
        last = {each.conclusion: at for at, each in enumerate(firings) if not self._has_steps}
        for conclusion, at in last.items():
            firings[at] = firings[at]._replace(after=believed(self._locate(conclusion)) or 0.0)
        clashes = (event for event in heard if isinstance(event, Contradiction))
        unreported = [each for each in clashes if each.statement not in contradicted]
        return [*firings, *unreported, *(e for e in decided if not self.outputs.agrees(e.name))]

    def _take_in_values(self, entries: list[Entry]) -> None:
        """What a settling starts from, beside the facts: outcomes of conditions, and choices."""
        program = self.session.program
        for line, record in entries:
            if record["event"] == "conditions.tested":
                with self._findings.guarding(line):
                    given = as_inputs(record["conditions"])
                    # An engine that is resumed has the real rules, which need none of these.
                    self._stepper.give({n: v for n, v in given.items() if n in program.inputs.top})
        self._choices.update(program, self._stepper.given())

    def _check_outputs(self, line: int, record: Record) -> None:
        for text in self.outputs.check(record):
            self._disagree(line, text)
        unknown = self.outputs.trusted | (self.outputs.unknown - self._concealment.hidden)
        if names := [name for name in record["outputs"] if name in unknown]:
            what = f"{', '.join(names)}, which may rest on a test that is not in the trail"
            self._findings.leave_unchecked(line, what)

    def _read_steps(self, entries: list[Entry]) -> list[FiringStep]:
        """The recorded steps that are to be derived. The others are accepted unchecked."""
        steps = []
        for entry in entries:
            if entry.record["event"].startswith("rule."):
                try:
                    step = FiringStep.recorded(entry, self.facts)
                    if self._has_steps:
                        self._check_arithmetic(step, entry.record)
                    if step.rule in self._unchecked:
                        self._trust(step)
                    else:
                        steps.append(step)
                except BAD_RECORD as error:
                    self._findings.refuse(entry.line, error)
        return steps

    def _check_arithmetic(self, step: FiringStep, record: Record) -> None:
        totals, conclusion = self._totals, step.conclusion
        before = totals.certainty(conclusion)
        if not step.withdrawn:
            totals.add(conclusion, step.contribution)
        elif not totals.remove(conclusion, step.contribution):
            raise CredentError(f"{conclusion} has no contribution of {step.contribution}")
        after = totals.certainty(conclusion)
        if not (close(before, record["before"]) and close(after, record["after"])):
            said = f"from {record['before']:.12g} to {record['after']:.12g}"
            found = f"from {before:.12g} to {after:.12g}"
            self._findings.differ(step.line, f"{conclusion} goes {found}, and not {said}")

    def _trust(self, step: FiringStep) -> None:
        """A contribution that cannot be derived is told instead, so that what follows it can be."""
        self._leave_unchecked(step.line, step.rule)
        sources = self.trusted.setdefault((step.conclusion, step.contribution), [])
        if step.withdrawn:
            self._tell(step.conclusion, None, sources.pop())
        else:
            sources.append(f"\0{len(sources)} of {step.contribution!r}")
            self._tell(step.conclusion, read_certainty(step.contribution), sources[-1])

    def _tell(self, statement: Statement, cf: float | None, source: str) -> None:
        self.session.apply([FactChange(*self._locate(statement), cf, source)])

    def _disagree(self, line: int, text: str) -> None:
        """Note a difference, unless replay lacks what it needs to be sure of it."""
        if rules := self.facts.rules_reading_opaque(self.session.program.ruleset):
            what = f"steps that may rest on an opaque value, which {', '.join(rules)} reads"
            self._findings.leave_unchecked(line, what)
        elif self._may_be_blurred:
            self._findings.leave_unchecked(line, "steps that may rest on text that was masked")
        elif self._may_have_misread:
            what = "steps that may rest on how 0.1.0 compared a Decimal, or digits given as text"
            self._findings.leave_unchecked(line, what)
        else:
            self._findings.differ(line, text)

    def _leave_unchecked(self, line: int, rule: str) -> None:
        tests = ", ".join(dict.fromkeys(self._unchecked[rule]))
        self._findings.leave_unchecked(line, f"{rule}, whose test is not in the trail: {tests}")

    def _check_outcomes(self, line: int, record: Record, believed: _Believed) -> list[Statement]:
        statements = [self.facts.statement(each) for each in record["conclusions"]]
        for statement, each in zip(statements, record["conclusions"]):
            if not close(cf := believed(self._locate(statement)) or 0.0, each["cf"]):
                self._disagree(line, f"{statement} is {cf:.12g}, and not {each['cf']:.12g}")
        return statements

    def _check_fired(self, line: int, named: set[str], newly_fired: set[str]) -> None:
        """A rule that fired before may or may not fire again, for a change in the last digit."""
        for rule in sorted(named - self._fired - self._unchecked.keys()):
            self._disagree(line, f"in the trail {rule} fires, but not in replay")
        for rule in sorted(newly_fired - named):
            self._disagree(line, f"{rule} fires in replay, but not in the trail")

    def _check_contradiction(self, line: int, record: Record, believed: _Believed) -> Statement:
        statement = self.facts.statement(record)
        if not isinstance(believed(self._locate(statement)), Contradicted):
            self._disagree(line, f"{statement} is not contradicted")
        return statement


def _is_number_in_disguise(value: Any) -> bool:
    return type(value) not in (int, float, bool) and as_number(value) is not None
