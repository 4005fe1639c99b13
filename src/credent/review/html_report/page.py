"""A trail as one page that needs nothing else."""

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
from credent.language import parse_text
from credent.language.writing import spell_rule
from credent.model.rules import Ruleset
from credent.output import written_whole
from credent.review.html_report.timeline import Chronicle
from credent.review.playback.cases import Cases
from credent.review.playback.findings import Findings
from credent.review.playback.one_session import NO_RULES, Library, Rerun, Rules, options_of
from credent.review.reader import MALFORMED, Progress, Reader, share
from credent.review.session_index import Archive, RecordedSession
from credent.review.story import Entry
from credent.review.verification import Verification, outcome, read_head
from credent.review.wording import pairs
from credent.trail.chain import Key, Record
from credent.trail.records import Scribe
from credent.trail.writer import Path

_REBUILT = "steps rebuilt by replay"
_NOT_REBUILT = "no steps are shown, because replay does not reach the recorded figures"


@frozen
class Report:
    html: str = field(repr=False)
    verification: Verification


def report(
    path: Path,
    output: Path | None = None,
    *,
    session: str | None = None,
    key: Key | None = None,
    head: str | None = None,
    progress: Progress | None = None,
) -> Report:
    """The page for a trail, which is also written to `output` if that is given."""
    reader, head = Reader(path, key, share(progress, 0.0, 0.1)), read_head(head)
    if output is not None:
        _check_output(os.fsdecode(output))
    with Archive(reader, head, share(progress, 0.1, 1.0)) as archive:
        verification = outcome(reader, head, archive.head_line)
        gatherer = _Gatherer(archive)
        sessions = [part for each in archive.chosen(session) for part in gatherer.parts(each)]
    data = {"sessions": sessions, "rules": gatherer.rules}
    page = Report(_render(os.path.basename(reader.path), verification, data), verification)
    if output is not None:
        with written_whole(output, inputs=[path]) as scratch, open(scratch, "wb") as file:
            file.write(page.html.encode(errors="backslashreplace"))
    return page


class _Told(NamedTuple):
    chronicle: Chronicle
    #: The record that names the rules with which the session ended.
    naming: Record
    rows: list[Record]


class _Gatherer:
    def __init__(self, archive: Archive) -> None:
        self._archive, self._library, self._scribe = archive, Library(archive), Scribe()
        #: The text of each ruleset that a session ended with, by its hash.
        self.rules: dict[str, str] = {}

    def parts(self, session: RecordedSession) -> list[Record]:
        """A section for the session, or one for each row that it scored."""
        opening = self._archive.opening(session).record
        notes = [f"Started {opening['timestamp'][:19].replace('T', ' ')} UTC"]
        if session.parent:
            notes.append(f"resumed from {session.parent.id}")
        told = None
        if opening.get("detail") == "decisions":
            told = self._with_steps(session, opening)
            notes.append(_REBUILT if told else _NOT_REBUILT)
        chronicle, naming, rows = told or self._told(self._archive.history(session), opening)
        if not session.ended:
            notes.append("never ended")
        notes.append(str(Entry(0, opening)).removeprefix("started: "))
        whole = self._section(f"Session {session.id}", " · ".join(notes), naming, chronicle)
        return [whole, *rows]

    def _told(self, entries: Iterable[Entry], opening: Record, rebuilt: bool = False) -> _Told:
        chronicle = Chronicle(self._rules(opening).runnable, self._library.facts, rebuilt)
        naming, rows = opening, []
        for entry in entries:
            try:
                if entry.record["event"] == "case.scored":
                    rows.append(self._row(entry, opening))
                    continue
                if entry.record["event"] == "rules.changed":
                    chronicle.change_rules(self._rules(naming := entry.record).runnable, entry.line)
                chronicle.add(entry)
            except (CredentError, *MALFORMED):
                chronicle.mention(entry)
        return _Told(chronicle, naming, rows)

    def _with_steps(self, session: RecordedSession, opening: Record) -> _Told | None:
        """A session of decisions with its steps put back, if they lead to what it recorded."""

        def entries(rerun: Rerun) -> Iterator[Entry]:
            due: list[Entry] = []
            for entry in rerun.entries(
                lambda line, steps: due.extend(self._rebuilt(line, (step.event for step in steps)))
            ):
                yield from due
                due.clear()
                yield entry
            yield from due

        findings = Findings(self._archive.reader.path)
        with suppress(CredentError, *MALFORMED):
            told = self._told(entries(Rerun(self._library, session, findings)), opening, True)
            if told.chronicle.agrees() and not findings.differences:
                return told
        return None

    def _row(self, entry: Entry, opening: Record) -> Record:
        line, case = entry
        chronicle, note = self._row_with_steps(entry, opening), _REBUILT
        if chronicle is None:
            chronicle = Chronicle(self._rules(opening).runnable, self._library.facts)
            for fact in case["facts"]:
                chronicle.add(Entry(line, {**fact, "event": "fact.asserted", "source": None}))
            chronicle.add(entry)
            note = _NOT_REBUILT
        ids = pairs(case.get("context") or {})
        about = " · ".join(filter(None, [ids, f"session {case['session']}", note]))
        return self._section(f"Row {case['row']}", about, opening, chronicle)

    def _row_with_steps(self, entry: Entry, opening: Record) -> Chronicle | None:
        ruleset = self._rules(opening).runnable
        chronicle = Chronicle(ruleset, self._library.facts, rebuilt=True)

        def record(events: Iterable[Event]) -> None:
            for rebuilt in self._rebuilt(entry.line, events):
                chronicle.add(rebuilt)

        with suppress(CredentError, *MALFORMED):
            Cases(ruleset, options_of(opening)).score(entry.record, SimpleNamespace(record=record))
            chronicle.add(entry)
            if chronicle.agrees():
                return chronicle
        return None

    def _rebuilt(self, line: int, events: Iterable[Any]) -> Iterator[Entry]:
        return (Entry(line, record) for record in self._scribe.records(events))

    def _rules(self, naming: Record) -> Rules:
        try:
            return self._library.rules_of(naming)
        except (CredentError, *MALFORMED):
            return NO_RULES

    def _section(self, title: str, about: str, naming: Record, chronicle: Chronicle) -> Record:
        digest = str(naming.get("ruleset"))
        if digest not in self.rules:
            text = self._archive.rulesets.get(digest, {}).get("text", "")
            self.rules[digest] = str(text)
            with suppress(CredentError, *MALFORMED):
                self.rules[digest] = _spelled(self._rules(naming).recorded, text)
        return {"title": title, "about": about, "rules": digest, **chronicle.as_data()}


def _check_output(output: str) -> None:
    """A slip of the arguments must not cost a trail."""
    first = None
    with suppress(CredentError):
        first = os.path.isfile(output) and next(iter(Reader(output)), None)
    if first:
        raise CredentError("this is a trail, which a report would overwrite", Place(output))


def _spelled(ruleset: Ruleset, text: str) -> str:
    """The rules' own text, and after it those that it does not hold."""
    stated = {rule.name for rule in parse_text(text, recorded=True).rules}
    others = (rule for rule in ruleset.rules if rule.name not in stated)
    return "\n".join(filter(None, [text.strip(), *map(spell_rule, others)]))


def _render(name: str, verification: Verification, data: Record) -> str:
    from jinja2 import Environment, StrictUndefined
    from markupsafe import Markup

    def part(suffix: str) -> str:
        return files(__package__).joinpath(f"report.{suffix}").read_text(encoding="utf-8")

    def allowed(source: str) -> Markup:
        return Markup(
            f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"
        )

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
