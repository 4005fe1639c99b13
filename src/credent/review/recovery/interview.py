"""`resume_interview`: continues an interview that its trail shows as unfinished."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from credent.compiler.inputs import Given
from credent.errors import CredentError
from credent.explanation.scenarios import listed
from credent.files import FilePath
from credent.interview.dialogue import FORMAT, Interview
from credent.model.rules import Ruleset
from credent.review.playback.concealed import pseudonyms_in
from credent.review.playback.values import plain_value
from credent.review.reader import TrailReader
from credent.review.session_index import RecordedSession, SessionIndex
from credent.runtime import Facts
from credent.trail import Trail
from credent.trail.chain import MALFORMED
from credent.trail.copies import first_file
from credent.trail.rulesets import describe
from credent.trail.values import encode


def resume_interview(
    rules: Ruleset, facts: Facts | None = None, *, audit: FilePath | Trail, **options: Any
) -> Interview:
    """An `Interview` that has the answers of the last one like it, if that was left unfinished.

    Alike means the same rules, facts, data, goal, threshold and context. Otherwise it starts anew.
    """
    facts = listed(facts)
    trial = Interview(rules, facts, **options)
    is_resumed = _restore_unfinished(trial, first_file(audit), rules, options.get("threshold"))
    interview = Interview(rules, facts, audit=audit, **options)
    if is_resumed:
        interview.take_over(trial.answers, trial.inputs)
    return interview


def _restore_unfinished(
    trial: Interview, audit: FilePath | Trail, rules: Ruleset, threshold: float | None
) -> bool:
    """Gives `trial` the answers of the last one like it. True if that is surely unfinished."""
    reader = TrailReader(audit.path, audit.key) if isinstance(audit, Trail) else TrailReader(audit)
    if not os.path.isfile(reader.path):
        return False
    own_context, _ = _split_format(encode(trial.context))
    wanted, given = (describe(rules).digest, own_context, threshold), trial.given
    index = SessionIndex(reader)
    for session in reversed(index.all()):
        opening = index.opening(session).record
        if "masked" in opening:
            # It may have finished an earlier one, and does not show which.
            return False
        context, format = _split_format(opening.get("context"))
        if (opening.get("ruleset"), context, _threshold(opening)) != wanted:
            continue
        reader.require_intact("only an intact trail is resumed; --fresh starts over")
        # The context counts the given facts, and they are told before any answer.
        facts, inputs = _standing(index, session)
        told = list(facts.items())
        data = {name: inputs.pop(name, None) for name in trial.given_inputs}
        if dict(told[: len(given)]) == given and data == trial.given_inputs:
            if any(pseudonyms_in(inputs)):
                return False
            try:
                trial.take_over({text: cf for (text, _), cf in told[len(given) :]}, inputs)
            except CredentError:
                return False
            asks_alike = format == FORMAT or (format == 1 and trial.asks_as_format_1)
            return asks_alike and trial.question is not None
    return False


def _split_format(context: Any) -> tuple[Any, object]:
    """A recorded context without the format of its interview, and that format."""
    if not (isinstance(context, dict) and isinstance(context.get("interview"), dict)):
        return context, None
    about = dict(context["interview"])
    format = about.pop("format", 1)
    return context | {"interview": about}, format


def _threshold(opening: Mapping[str, Any]) -> Any:
    options = opening.get("options")
    return options.get("threshold") if isinstance(options, dict) else None


def _standing(
    index: SessionIndex, session: RecordedSession
) -> tuple[dict[tuple[str, str | None], float], Given]:
    """The facts and the inputs. None takes back an input's answer, and otherwise skips it."""
    told: dict[tuple[str, str | None], float] = {}
    inputs: Given = {}
    for line, record in index.history(session):
        try:
            if record["event"] in ("fact.asserted", "fact.retracted") and "action" not in record:
                told.pop(key := (str(record["statement"]), record["source"]), None)
                if record["event"] == "fact.asserted":
                    told[key] = record["cf"]
            for name, value in record["inputs"].items() if record["event"] == "inputs.set" else ():
                if value is None and name in inputs:
                    del inputs[name]
                else:
                    inputs[name] = plain_value(value)
        except MALFORMED:
            raise CredentError("this record is malformed", index.reader.place(line)) from None
    return told, inputs
