"""A record with its line number, and each kind of record in words."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from credent.events import EXPIRED
from credent.model.expressions import spell_constant
from credent.trail.chain import BAD_RECORD, Record, render
from credent.trail.concealment import FAILED
from credent.trail.pseudonyms import is_pseudonym
from credent.trail.values import decode
from credent.values.kinds import as_text
from credent.values.regexes import regex
from credent.values.terms import figure, with_figures

_COMMON_FIELDS = ("event", "seq", "timestamp", "session", "hash")
_ID = regex(r"(?i:(?:^|[\W_])(?:id|case|ref|reference|number|no))$|[a-z]I[dD]$")
_OUTCOMES = {True: "holds", False: "does not hold", None: "unknown", FAILED: "failed"}


class Entry(NamedTuple):
    line: int
    record: Record

    def __str__(self) -> str:
        try:
            return _WORDINGS[self.record["event"]](self.record)
        except BAD_RECORD:
            rest = {name: each for name, each in self.record.items() if name not in _COMMON_FIELDS}
            return f"{self.record['event']} {_json(rest)}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def pairs(named: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {_value(value)}" for name, value in named.items())


def case_name(context: Mapping[str, Any], session: str, row: object = None) -> str:
    """By the ids in its context, or else by all of that, or else by its session."""
    plain = {n: v for n, v in context.items() if v is not None and type(v) not in (dict, list)}
    ids = {name: value for name, value in plain.items() if _ID.search(name)} or plain
    sign = " " if len(ids) == 1 else "="
    named = ", ".join(f"{name}{sign}{as_text(value)}" for name, value in ids.items())
    return named or f"session {session}" + ("" if row is None else f", row {row}")


def spell_value(value: Any) -> str:
    """A recorded input or output, as a person would write it."""
    if isinstance(value, list):
        return f"[{', '.join(map(spell_value, value))}]"
    if isinstance(value, dict) and not any(name.startswith("$") for name in value):
        return f"{{{', '.join(f'{name}: {spell_value(v)}' for name, v in value.items())}}}"
    if value is None or is_pseudonym(value):
        return value or "missing"
    return _json(value) if isinstance(value, str) else spell_constant(decode(value))


def spell_outcome(outcome: Any) -> str:
    return figure(outcome) if isinstance(outcome, float) else _OUTCOMES[outcome]


def _values(named: Mapping[str, Any], rules: Mapping[str, str] | None = None) -> str:
    by = {name: f" (by {rule})" for name, rule in (rules or {}).items()}
    return ", ".join(f"{name} = {spell_value(v)}{by.get(name, '')}" for name, v in named.items())


def _left_open(record: Record) -> str:
    but = f" but {', '.join(record['names'])}" if record["names"] else ""
    return f"the answers are enough for every output{but}"


def _tested(record: Record) -> str:
    each = (f"{c['condition']}: {spell_outcome(c['outcome'])}" for c in record["conditions"])
    return f"tested {'; '.join(each)}"


def _value(value: Any) -> str:
    return str(value["$fact"]) if isinstance(value, dict) and "$fact" in value else _json(value)


def _json(value: Any) -> str:
    try:
        return render(value).decode()
    except (TypeError, RecursionError):
        return "(nested too deeply)"


def _listed(beliefs: Iterable[Record], under: str = "cf") -> str:
    return with_figures([(each["statement"], each[under]) for each in beliefs])


def _started(record: Record) -> str:
    notes = [_described(record)] if "ruleset" in record else []
    if "resumes" in record:
        notes.append(f"resuming {record['resumes']['session']}")
    if "checkpoint" in record:
        after = record["checkpoint"]["after"]
        notes.append(f"at a checkpoint of {after}" if after else "at a checkpoint")
    if (threshold := record["options"].get("threshold")) is not None:
        notes.append(f"threshold {threshold}")
    if "masked" in record:
        notes.append(f"masking {', '.join(record['masked'])}")
    return f"started: {'; '.join(notes)}"


def _described(record: Record) -> str:
    rules = f"rules {record['name']} ({record['ruleset'][:12]})"
    return f"{rules}; {pairs(record['context'])}" if record.get("context") else rules


def _ended(record: Record) -> str:
    counts = (f"{n} {kind}" for kind, n in record["counts"].items() if kind != "session.started")
    return f"ended: {', '.join(counts) or 'nothing happened'}"


def _change(record: Record) -> str:
    cf, old = record["cf"], record.get("replaces")
    if record["event"] == "fact.retracted":
        verb = "expired" if record.get("cause") == EXPIRED else "retracted"
    else:
        verb = "updated" if old is not None else "declared" if cf is None else "told"
    notes = [] if cf is None else [figure(cf)]
    if old is not None:
        notes.append(f"was {old['statement'] if isinstance(old, dict) else figure(old)}")
    if record["source"] is not None:
        notes.append(f"source {record['source']}")
    if "expires" in record:
        notes.append(f"until {spell_value(record['expires'])}")
    if record.get("cause", EXPIRED) != EXPIRED:
        notes.append(record["cause"] + "")
    text = f"{verb} {record['statement']}" + (f" ({', '.join(notes)})" if notes else "")
    return f"{record['action']} {text}" if "action" in record else text


def _firing(record: Record) -> str:
    before, after = figure(record["before"]), figure(record["after"])
    amount = figure(record["contribution"])
    step = f"{record['conclusion']}: {before} -> {after}"
    if record["event"] == "rule.withdrawn":
        return f"{record['rule']} withdrew {amount} from {step}"
    grounds = f", because {_listed(record['premises'])}" if record["premises"] else ""
    return f"{record['rule']} added {amount} to {step}{grounds}"


def _action(record: Record) -> str:
    text = f"{record['rule']} {'failed' if 'error' in record else 'fired'}"
    if record["bindings"]:
        text += f" with {pairs(record['bindings'])}"
    return f"{text}: {record['error']}" if "error" in record else text


def _held(record: Record) -> str:
    if "waiting" in record:
        return f"waiting to fire: {', '.join(each['rule'] for each in record['waiting'])}"
    if "told" in record:
        return f"the agenda has yet to take in {counted(len(record['told']), 'statement')}"
    return f"the agenda has taken in {counted(len(record['seen']), 'statement')}"


def _contradiction(record: Record) -> str:
    supporting, opposing = ", ".join(record["supporting"]), ", ".join(record["opposing"])
    return f"contradicted: {record['statement']} (+1 from {supporting}, -1 from {opposing})"


def _row(record: Record) -> str:
    ids = f" ({pairs(record['context'])})" if record.get("context") else ""
    return f"row {record['row']}{ids}"


def _scored(record: Record) -> str:
    given, reached = _listed(record["facts"]), _listed(record["conclusions"])
    parts = [f"told {given or 'nothing'}", f"concluded {reached or 'nothing'}"]
    if "inputs" in record:
        parts[: not given] = [f"given {_values(record['inputs']) or 'nothing'}"]
        outputs = _values(record.get("outputs", {}), record.get("decided_by"))
        parts += [f"decided {outputs}"] if outputs else []
    return f"{_row(record)}: {'; '.join(parts)}"


def _observed(evidence: Iterable[Record], record: Record) -> str:
    seen = (each["statement"] + ("" if each["present"] else " (absent)") for each in evidence)
    return f"observed {', '.join(seen) or 'nothing'}: {_listed(record['posteriors'], 'p')}"


_WORDINGS: dict[str, Callable[[Record], str]] = {
    "session.started": _started,
    "session.described": _described,
    "session.failed": lambda record: f"failed: {record['error']}",
    "session.ended": _ended,
    "rules.changed": lambda record: f"changed to {_described(record)}",
    "fact.asserted": _change,
    "fact.retracted": _change,
    "time.advanced": lambda record: f"the time is {spell_value(record['now'])}",
    "inputs.set": lambda record: f"given {_values(record['inputs'])}",
    "outputs.left_open": _left_open,
    "conditions.tested": _tested,
    "outputs.decided": lambda record: f"decided {_values(record['outputs'], record['decided_by'])}",
    "rule.fired": _firing,
    "rule.withdrawn": _firing,
    "conclusions.reached": lambda record: f"concluded {_listed(record['conclusions'])}",
    "agenda.updated": lambda record: "the agenda took in these changes",
    "agenda.held": _held,
    "checkpoint.made": lambda record: "the checkpoint is complete",
    "action.fired": _action,
    "action.failed": _action,
    "contradiction.found": _contradiction,
    "case.scored": _scored,
    "case.weighed": lambda record: f"{_row(record)}: {_observed(record['evidence'], record)}",
    "evidence.observed": lambda record: _observed([record], record),
    "trail.opened": lambda record: "opened the file",
    "trail.recovered": lambda record: f"recovered a torn line of {record['torn_bytes']} bytes",
    "trail.continued": lambda record: f"continued {record['file']} from {record['previous']}",
}
