"""`report`: writes a trail as one self-contained HTML page."""

from __future__ import annotations

import base64
import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.resources import files
from types import SimpleNamespace
from typing import Any, NamedTuple

from attrs import field, frozen

from credent.errors import CredentError, Place
from credent.events import Event
from credent.files import FilePath
from credent.language.writing import spell_input, spell_rule
from credent.model.rules import Ruleset
from credent.output import written_whole
from credent.review.entries import Entry, pairs
from credent.review.html_report.timeline import Timeline
from credent.review.playback.cases import CaseReplay, wrong_outputs
from credent.review.playback.findings import Findings
from credent.review.playback.one_session import SessionReplay, TrailRules, options_of
from credent.review.reader import Progress, TrailReader, share
from credent.review.session_index import RecordedSession, SessionIndex
from credent.review.verification import Verification, read_head, verification_of
from credent.review.wordings import computed_premises
from credent.trail.chain import BAD_RECORD, Record, TrailKey
from credent.trail.records import RecordMaker
from credent.trail.rulesets import read_text

_REBUILT = "steps rebuilt by replay"
_NOT_REBUILT = "no steps are shown, because replay does not reach the recorded figures"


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
) -> Report:
    """The page for a trail, which is also written to `output` if that is given."""
    reader = TrailReader(path, key, share(progress, 0.0, 0.1), read_head(head))
    if output is not None:
        _check_output(os.fsdecode(output))
    with SessionIndex(reader, share(progress, 0.1, 1.0)) as index:
        verification = verification_of(reader)
        builder = _SectionBuilder(index)
        sessions = [part for each in index.chosen(session) for part in builder.sections(each)]
    data = {"sessions": sessions, "rules": builder.rules, "wordings": builder.wordings}
    page = Report(_render(os.path.basename(reader.path), verification, data), verification)
    if output is not None:
        with written_whole(output, inputs=[path]) as scratch, open(scratch, "wb") as file:
            file.write(page.html.encode(errors="backslashreplace"))
    return page


class _SessionParts(NamedTuple):
    timeline: Timeline
    #: The record that names the rules with which the session ended.
    naming: Record
    rows: list[Record]


class _SectionBuilder:
    def __init__(self, index: SessionIndex) -> None:
        self._index, self._rulesets, self._maker = index, TrailRules(index), RecordMaker()
        #: The text of each ruleset that a session ended with, by its hash.
        self.rules: dict[str, str] = {}
        #: For the same rulesets: the wording of each rule that computes or gives a value.
        self.wordings: dict[str, dict[str, str]] = {}

    def sections(self, session: RecordedSession) -> list[Record]:
        """A section for the session, or one for each row that it scored."""
        opening = self._index.opening(session).record
        notes = [f"Started {opening['timestamp'][:19].replace('T', ' ')} UTC"]
        if session.parent:
            notes.append(f"resumed from {session.parent.id}")
        parts = None
        if opening.get("detail") == "decisions":
            parts = self._with_steps(session, opening)
            notes.append(_REBUILT if parts else _NOT_REBUILT)
        timeline, naming, rows = parts or self._read(self._index.history(session), opening, False)
        if not session.ended:
            notes.append("never ended")
        notes.append(str(Entry(0, opening)).removeprefix("started: "))
        whole = self._section(f"Session {session.id}", " · ".join(notes), naming, timeline)
        return [whole, *rows]

    def _read(self, entries: Iterable[Entry], opening: Record, rebuilt: bool) -> _SessionParts:
        timeline = Timeline(self._runnable(opening), self._rulesets.facts, rebuilt)
        naming, rows = opening, []
        for entry in entries:
            try:
                if entry.record["event"] == "case.scored":
                    rows.append(self._row(entry, opening))
                    continue
                if entry.record["event"] == "rules.changed":
                    timeline.change_rules(self._runnable(naming := entry.record), entry.line)
                timeline.add(entry)
            except BAD_RECORD:
                timeline.mention(entry)
        return _SessionParts(timeline, naming, rows)

    def _with_steps(self, session: RecordedSession, opening: Record) -> _SessionParts | None:
        """A `detail="decisions"` session with rebuilt steps, if they give the recorded results."""
        findings = Findings(self._index.reader.path)

        def entries() -> Iterator[Entry]:
            due: list[Entry] = []
            for entry in SessionReplay(self._rulesets, session, findings).entries(
                lambda line, steps: due.extend(self._rebuilt(line, (step.event for step in steps)))
            ):
                yield from due
                due.clear()
                yield entry
            yield from due

        with suppress(*BAD_RECORD):
            parts = self._read(entries(), opening, rebuilt=True)
            if parts.timeline.agrees() and not findings.differences:
                return parts
        return None

    def _row(self, entry: Entry, opening: Record) -> Record:
        line, case = entry
        timeline, note = self._row_with_steps(entry, opening), _REBUILT
        if timeline is None:
            timeline = Timeline(self._runnable(opening), self._rulesets.facts)
            timeline.add(Entry(line, {"event": "inputs.set", "inputs": case.get("inputs", {})}))
            for fact in case["facts"]:
                timeline.add(Entry(line, {**fact, "event": "fact.asserted", "source": None}))
            timeline.add(entry)
            note = _NOT_REBUILT
        ids = pairs(case.get("context") or {})
        about = " · ".join(filter(None, [ids, f"session {case['session']}", note]))
        return self._section(f"Row {case['row']}", about, opening, timeline)

    def _row_with_steps(self, entry: Entry, opening: Record) -> Timeline | None:
        ruleset = self._runnable(opening)
        timeline = Timeline(ruleset, self._rulesets.facts, rebuilt=True)

        def record(events: Iterable[Event]) -> None:
            for rebuilt in self._rebuilt(entry.line, events):
                if rebuilt.record["event"] == "inputs.set":
                    rebuilt.record["inputs"] = entry.record["inputs"]
                elif rebuilt.record["event"] == "outputs.decided":
                    names = rebuilt.record["outputs"]
                    rebuilt.record["outputs"] = {
                        name: entry.record["outputs"][name] for name in names
                    }
                timeline.add(rebuilt)

        with suppress(*BAD_RECORD):
            cases = CaseReplay(ruleset, options_of(opening))
            result = cases.score(entry.record, SimpleNamespace(record=record))
            timeline.add(entry)
            unknown = self._rulesets.rules_of(opening).concealment.unknown
            is_wrong = result.outputs and any(wrong_outputs(entry.record, result, unknown))
            if timeline.agrees() and not is_wrong:
                return timeline
        return None

    def _rebuilt(self, line: int, events: Iterable[Any]) -> Iterator[Entry]:
        return (Entry(line, record) for record in self._maker.records(events))

    def _runnable(self, naming: Record) -> Ruleset:
        with suppress(*BAD_RECORD):
            return self._rulesets.rules_of(naming).runnable
        return Ruleset()

    def _section(self, title: str, about: str, naming: Record, timeline: Timeline) -> Record:
        digest = str(naming.get("ruleset"))
        if digest not in self.rules:
            content = self._index.rulesets.get(digest, {})
            self.rules[digest] = str(content.get("text", ""))
            with suppress(*BAD_RECORD):
                ruleset = self._rulesets.rules_of(naming).recorded
                self.rules[digest] = _spelled(ruleset, content)
                values = {f"{r.name} {r.output}": spell_rule(r) for r in ruleset.assignments}
                self.wordings[digest] = computed_premises(ruleset) | values
        return {"title": title, "about": about, "rules": digest, **timeline.as_data()}


def _check_output(output: str) -> None:
    """Arguments given in the wrong order must not overwrite a trail."""
    first = None
    with suppress(CredentError):
        first = os.path.isfile(output) and next(iter(TrailReader(output)), None)
    if first:
        raise CredentError("this is a trail, which a report would overwrite", Place(output))


def _spelled(ruleset: Ruleset, content: Record) -> str:
    """The recorded text, followed by any inputs and rules that are not in it."""
    stated = read_text(content, ruleset.name)
    names = {rule.name for rule in stated.rules}
    inputs = [] if stated.inputs else map(spell_input, ruleset.inputs)
    others = (spell_rule(rule) for rule in ruleset.rules if rule.name not in names)
    return "\n".join(filter(None, [stated.text.strip(), *inputs, *others]))


def _render(name: str, verification: Verification, data: Record) -> str:
    from jinja2 import Environment, StrictUndefined
    from markupsafe import Markup

    def part(suffix: str) -> str:
        return files(__package__).joinpath(f"report.{suffix}").read_text(encoding="utf-8")

    def allowed(source: str) -> Markup:
        digest = hashlib.sha256(source.encode()).digest()
        return Markup(f"sha256-{base64.b64encode(digest).decode()}")

    jinja = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    jinja.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    style, script = part("css"), part("js")
    return jinja.from_string(part("html")).render(
        name=name,
        verification=verification,
        notices=verification.notices,
        data=data,
        style=Markup(style),
        style_hash=allowed(style),
        script=Markup(script),
        script_hash=allowed(script),
    )
