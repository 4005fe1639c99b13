"""Events as the records of format 1."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any, TypeGuard

from credent.events import (
    ActionFailed,
    ActionFired,
    Contradiction,
    Event,
    FactAsserted,
    FactRetracted,
    Failed,
    Firing,
    InputsSet,
    OutputsLeftOpen,
    TimeAdvanced,
    ValueDecided,
)
from credent.experta_compat.facts import (
    class_of,
    defaulted_fields,
    field_names,
    freeze,
    statement_of,
)
from credent.model.statements import (
    FULL_STOPS,
    FieldName,
    Statement,
    Variable,
    read_word,
    spell,
    spell_call,
    spell_token,
)
from credent.trail.chain import Record
from credent.trail.memo import MOST_KEPT
from credent.trail.values import Opaque, class_name, encode, shown

_OUTCOMES_A_RECORD = 1000

#: The fields in which the names are those of inputs and LETs.
_OF_VALUES = "inputs", "outputs", "decided_by", "named"


class NotText(Exception):
    """A token that would not read back from its spelling."""


class _WordCache(dict[Any, str]):
    """The spelling of each word met so far. Numbers are not kept, since 1 == 1.0 == True."""

    def __missing__(self, token: Any) -> str:
        if isinstance(token, str):
            if len(self) > MOST_KEPT:
                self.clear()
            if token.replace("_", "").isalnum() and token[0].isalpha():
                spelled = self[token] = str.__str__(token)
                return spelled
            if type(encode(token)) is str and not token.endswith(tuple(FULL_STOPS)):
                spelled = self[token] = spell_token(token)
                return spelled
        elif type(token) in (int, float) and encode(token) is token:
            read = read_word(repr(token))
            if type(read) is type(token):
                return repr(token)
        raise NotText


def fields_of(fact: Any) -> dict[FieldName, Any]:
    """The fields of a statement or of a plain fact, by position or name."""
    if isinstance(fact, Statement):
        return dict(zip(fact.fields, fact.values) if fact.kind else enumerate(fact.values))
    return {name: freeze(fact[name]) for name in (*field_names(fact), *_defaulted(fact))}


def _defaulted(fact: Any) -> list[FieldName]:
    return [name for name in defaulted_fields(type(fact)) if name not in fact]


def kind_of(fact: Any) -> type | None:
    return fact.kind if isinstance(fact, Statement) else class_of(fact)


def is_fact(value: Any) -> bool:
    return isinstance(value, Statement) or hasattr(type(value), "__factid__")


def is_bare_assertion(event: Any) -> TypeGuard[FactAsserted]:
    """Whether it tells a sentence, and names no source."""
    if type(event) is not FactAsserted:
        return False
    return event.cf is not None and event.source is None and event.fact.kind is None


def as_statement(fact: Any) -> Statement:
    return fact if isinstance(fact, Statement) else statement_of(fact)


def text_of(fact: Any) -> str:
    kind, fields = kind_of(fact), fields_of(fact)
    safe = {
        f: v if isinstance(v, (str, Variable)) else Opaque("", shown(v)) for f, v in fields.items()
    }
    if kind is None:
        return spell(safe.values())
    return spell_call(kind.__name__, safe.items())


def bindings_of(bindings: Mapping[str, Any]) -> Record:
    return {
        name: {"$fact": text_of(as_statement(value))} if is_fact(value) else encode(value)
        for name, value in bindings.items()
    }


def rewritten(part: Any, rewriters: Mapping[str, Callable[[Any], Any]]) -> Any:
    """A copy of a record, with a function applied to each field of a given name, at any depth."""
    if isinstance(part, Mapping):
        return {
            name: rewriters[name](each)
            if name in rewriters
            else each
            if name in _OF_VALUES
            else rewritten(each, rewriters)
            for name, each in part.items()
        }
    return (
        [rewritten(each, rewriters) for each in part] if isinstance(part, (list, tuple)) else part
    )


def inputs_set(encoded: Any) -> Record:
    return {"event": "inputs.set", "inputs": encoded}


def conditions_tested(conditions: list[Record]) -> Record:
    return {"event": "conditions.tested", "conditions": conditions}


def conclusions_reached(conclusions: list[Record], fired: list[str]) -> list[Record]:
    if len(conclusions) <= _OUTCOMES_A_RECORD:
        return [{"event": "conclusions.reached", "conclusions": conclusions, "fired": fired}]
    starts = range(0, len(conclusions), _OUTCOMES_A_RECORD)
    parts = (conclusions[at : at + _OUTCOMES_A_RECORD] for at in starts)
    return [conclusions_reached(part, fired)[0] for part in parts]


def outputs_decided(encoded: Any, decided_by: Mapping[str, str]) -> Record:
    return {"event": "outputs.decided", "outputs": encoded, "decided_by": decided_by}


def session_ended(counts: Mapping[str, int]) -> Record:
    return {"event": "session.ended", "counts": dict(sorted(counts.items()))}


class RecordMaker:
    """Turns events into records."""

    def __init__(self, encode_inputs: Callable[[Any], Any] = encode) -> None:
        self._encode_inputs = encode_inputs
        self._word: Callable[[Any], str] = _WordCache().__getitem__

    def records(self, events: Iterable[Event]) -> Iterator[Record]:
        """The values of one settling come last among its events, and share one record."""
        decided = []
        for event in events:
            if type(event) is Firing:
                yield self._firing(event)
            elif type(event) is FactAsserted:
                yield self._assertion(event)
            elif type(event) is ValueDecided:
                decided.append(event)
            else:
                yield self._record(event)
        if decided:
            outputs = {name: encode(value) for name, value, _ in decided}
            yield outputs_decided(outputs, {name: rule.name for name, _, rule in decided if rule})

    def decisions(self, events: Iterable[Event], kept: Container[str]) -> Iterator[Record]:
        """For `detail="decisions"`: outcomes replace the firings, except those of `kept` rules."""
        for is_firing, run in groupby(events, lambda event: isinstance(event, Firing)):
            if not is_firing:
                yield from self.records(run)
                continue
            outcomes, fired = {}, set()
            for firing in run:
                assert isinstance(firing, Firing)
                outcomes[firing.conclusion] = firing.after
                if not firing.withdrawn:
                    fired.add(firing.rule.name)
                if firing.rule.name in kept:
                    yield from self.records([firing])
            reached = [{**self.fact(statement), "cf": cf} for statement, cf in outcomes.items()]
            yield from conclusions_reached(reached, sorted(fired))

    def fact(self, fact: Any) -> Record:
        """A fact as text and, where that would not read back as the same fact, as data too."""
        kind = kind_of(fact)
        if kind is None:
            try:
                return {"statement": " ".join(map(self._word, fact.values))}
            except NotText:
                pass
        record: Record = {"statement": text_of(fact)}
        if kind is not None:
            record["kind"] = class_name(kind)
        fields = fields_of(fact)
        values: list[Any] = []
        while len(values) in fields:
            values.append(encode(fields.pop(len(values))))
        if values or kind is None:
            record["values"] = values
        if fields:
            record["fields"] = encode(fields)
        if not isinstance(fact, Statement) and (defaulted := _defaulted(fact)):
            record["defaulted"] = defaulted
        return record

    # Nearly every record is a firing or an assertion of a sentence, so those have a fast path.

    def _firing(self, event: Firing) -> Record:
        withdrawn, rule, premises, conclusion, contribution, before, after = event
        grounds, exactly = [], None
        try:
            for (values, kind, _fields), cf in premises:
                if kind:
                    raise NotText
                grounds.append({"statement": " ".join(map(self._word, values)), "cf": cf})
            if conclusion.kind:
                raise NotText
            concluded = " ".join(map(self._word, conclusion.values))
        except NotText:
            grounds = [{**self.fact(premise), "cf": cf} for premise, cf in premises]
            exactly = self.fact(conclusion)
            concluded = exactly.pop("statement")
        record = {
            "event": "rule.withdrawn" if withdrawn else "rule.fired",
            "rule": rule.name,
            "premises": grounds,
            "conclusion": concluded,
            "contribution": contribution,
            "before": before,
            "after": after,
        }
        return record | exactly if exactly else record

    def _assertion(self, event: FactAsserted) -> Record:
        fact, cf, source, replaces, action, expires, own = event
        if cf is None or fact.kind or replaces is not None or action is not None or own:
            return self._change(event)
        try:
            text = " ".join(map(self._word, fact.values))
        except NotText:
            return self._change(event)
        record = {"event": "fact.asserted", "statement": text, "cf": cf, "source": source}
        return record if expires is None else record | {"expires": encode(expires)}

    def _change(self, event: FactAsserted | FactRetracted) -> Record:
        name = "fact.asserted" if isinstance(event, FactAsserted) else "fact.retracted"
        record = {"event": name, **self.fact(event.fact), "cf": event.cf, "source": event.source}
        if isinstance(event, FactAsserted) and (old := event.replaces) is not None:
            record["replaces"] = self.fact(old) if is_fact(old) else old
        if event.action is not None:
            record["action"] = event.action
        if isinstance(event, FactRetracted):
            return record if event.cause is None else record | {"cause": event.cause}
        if event.expires is not None:
            record["expires"] = encode(event.expires)
        return record | {"own": True} if event.own else record

    def _record(self, event: Event) -> Record:
        if isinstance(event, FactRetracted):
            return self._change(event)
        if isinstance(event, TimeAdvanced):
            return {"event": "time.advanced", "now": encode(event.now)}
        if isinstance(event, InputsSet):
            return inputs_set(self._encode_inputs(event.values))
        if isinstance(event, OutputsLeftOpen):
            return {"event": "outputs.left_open", "names": sorted(event.names)}
        if isinstance(event, Contradiction):
            sides = {"supporting": event.supporting, "opposing": event.opposing}
            return {"event": "contradiction.found", **self.fact(event.statement), **sides}
        if isinstance(event, Failed):
            return {"event": "session.failed", "error": _describe(event.error)}
        assert isinstance(event, (ActionFired, ActionFailed))
        firing = {"rule": event.rule.name, "bindings": bindings_of(event.bindings)}
        if isinstance(event, ActionFired):
            return {"event": "action.fired", **firing}
        return {"event": "action.failed", **firing, "error": _describe(event.error)}


def _describe(error: BaseException) -> str:
    from traceback import format_exception_only

    return "".join(format_exception_only(error)).strip()
