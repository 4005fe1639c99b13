"""What the `credent audit` commands print."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from credent.cli.terminal import paint, print_json, print_lines, safe
from credent.errors import CredentError
from credent.review import Entry, Finding, Replay, Verification
from credent.review.entries import counted
from credent.trail.chain import render
from credent.values.terms import figure

_FINDINGS_SHOWN = 20


def print_verification(found: Verification, as_json: bool) -> None:
    if as_json:
        whole = {"records": found.records, "sessions": found.sessions, "head": found.head}
        fault = found.fault and _as_json(found.fault)
        notices = list(map(_as_json, found.notices))
        print_json({"ok": found.ok, **(whole if found else {}), "fault": fault, "notices": notices})
        return
    print_lines(_findings("notice", found.notices))
    if found.fault:
        print_lines([f"{paint('failed', 'red')}: {safe(found.fault)}"])
    else:
        print_lines([f"{paint('intact', 'green')}: {found.extent}", f"head {found.head}"])


def story_lines(entries: Iterable[Entry], as_json: bool) -> Iterator[str]:
    if as_json:
        yield from map(_as_line, entries)
        return
    heading = None
    for entry in entries:
        session, stamp = entry.record["session"], entry.record["timestamp"]
        if heading != (session, stamp[:10]):
            gap, heading = "\n" if heading else "", (session, stamp[:10])
            yield gap + paint(safe(f"session {session}, {stamp[:10]} (UTC)"), bold=True)
        yield safe(f"{entry.line:>6}  {stamp[11:19]}  {entry}")
    if heading is None:
        yield "no record matches"


def print_replay(found: Replay, with_new_rules: bool, as_json: bool) -> None:
    if not as_json:
        print_lines(_replay_lines(found, with_new_rules))
        return
    print_json(
        {
            "ok": found.ok,
            "sessions": found.sessions,
            "checked": found.checked,
            "fault": found.fault and _as_json(found.fault),
            "differences": list(map(_as_json, found.differences)),
            "unchecked": dict(found.unchecked),
            "changes": [change._asdict() for change in found.changes],
            "undecided": found.undecided,
            "notices": list(map(_as_json, found.notices)),
        }
    )


def _replay_lines(found: Replay, with_new_rules: bool) -> Iterator[str]:
    yield from _findings("notice", found.notices)
    yield from _findings("failed", [found.fault] if found.fault else [])
    yield from _findings("difference", found.differences)
    for what, times in found.unchecked.items():
        yield safe(f"unchecked: {counted(times, 'record')} of {what}")
    for case, statement, old, new in found.changes:
        yield safe(f"{case}: {statement}: {figure(old)} -> {figure(new)}")
    totals = [f"{counted(found.checked, 'record')} checked"]
    totals.append(counted(len(found.differences), "difference"))
    if found.unchecked:
        totals.append(f"{sum(found.unchecked.values()):,} unchecked")
    yield f"replayed {counted(found.sessions, 'session')}: {', '.join(totals)}"
    if with_new_rules and (found.changes or not found.undecided):
        yield f"the new rules would change {counted(len(found.changes), 'conclusion')}"
    if found.undecided:
        cases = counted(found.undecided, "case")
        yield f"in {cases}, what the new rules would change cannot be fully known"


def _findings(label: str, findings: Sequence[Finding]) -> Iterator[str]:
    for finding in findings[:_FINDINGS_SHOWN]:
        yield safe(f"{label}: {finding}")
    if len(findings) > _FINDINGS_SHOWN:
        yield f"and {len(findings) - _FINDINGS_SHOWN:,} more, which --json lists"


def _as_line(entry: Entry) -> str:
    try:
        return render(entry.record).decode()
    except (TypeError, RecursionError):  # orjson reads deeper than it writes.
        raise CredentError(f"line {entry.line} is nested more deeply than any record") from None


def _as_json(finding: Finding) -> dict[str, Any]:
    return {"file": finding.place.file, "line": finding.place.line, "text": finding.text}
