"""Answers the page. Each request holds all that was entered, so the service keeps no one's case."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from starlette.exceptions import HTTPException

from credent.compiler.captions import advice_for
from credent.consultation import Result, consult
from credent.errors import CredentError
from credent.explanation.proofs import Step, ValueStep
from credent.explanation.proving import steps_behind
from credent.interview.dialogue import Interview
from credent.interview.questions import Question
from credent.language.writing import spell_rule
from credent.model.expressions import spell_value
from credent.model.rules import Assert
from credent.model.statements import Variable
from credent.pages.proof_nodes import ProofNodes
from credent.values.terms import ranked
from credent.web.messages import members_of
from credent.web.page import field_for
from credent.web.served import Edition

MAX_ANSWERS = 1000

#: The page gets only so many, the most certain first, since each comes with its proof.
MOST_CONCLUSIONS = 100

_CHANGED = "the rules have changed since this page was opened"


class WrongEntries(Exception):
    def __init__(self, entries: dict[str, str]) -> None:
        #: What is wrong, by the subject of each field.
        self.entries = entries


def answer_form(edition: Edition, body: bytes, options: Mapping[str, Any]) -> object:
    entries, form = members_of(body, {"entries": (dict,)}).get("entries", {}), edition.form
    if not entries.keys() <= form.questions.keys():
        raise HTTPException(409, _CHANGED)
    facts, data, wrong = dict[str, Any](), dict[str, Any](), {}
    for subject, question in form.questions.items():
        if question.input and question.input.is_required and subject not in entries:
            raise HTTPException(409, _CHANGED)
        try:
            if subject in entries:
                read = form.read(question, _meant(question, entries[subject]))
                for statement, value in read.items():
                    if (data if question.input else facts).setdefault(statement, value) != value:
                        raise CredentError(f'"{statement}" has another answer too')
        except CredentError as error:
            wrong[subject] = error.cause
    if wrong:
        raise WrongEntries(wrong)
    result = consult(edition.rules, facts, data=data or None, **options)
    goals = {text: cf for text, cf in result.items() if form.is_goal(text)}
    return _outcome(edition, result, goals or result, result.outputs, result.session_id)


def answer_interview(edition: Edition, body: bytes, options: Mapping[str, Any]) -> object:
    """The next question or, at the end, the outcome. Only that is recorded."""
    members = members_of(body, {"answers": (list,), "stop": (bool,)})
    answers = members.get("answers", [])
    if len(answers) > MAX_ANSWERS:
        raise HTTPException(413, f"a consultation has at most {MAX_ANSWERS:,} answers")
    if not all(type(each) is list and len(each) == 2 for each in answers):
        raise HTTPException(400, "an answer is a list of what was asked and what was said")

    def answered(audit: Any) -> Interview:
        with Interview(edition.rules, threshold=options["threshold"], audit=audit) as interview:
            for subject, entry in answers:
                if (question := interview.question) is None or question.statement != subject:
                    raise HTTPException(409, _CHANGED)
                try:
                    interview.answer(_meant(question, entry))
                except CredentError as error:
                    if audit is not None:
                        raise
                    raise WrongEntries({subject: edition.public(error.cause)}) from None
        return interview

    interview = answered(None)
    if (question := interview.question) and not members.get("stop"):
        why = [(each.needed, each.goal, spell_rule(each.rule)) for each in question.why()]
        return {"question": field_for(question, edition.program) | {"why": why}}
    recorded = None if options["audit"] is None else answered(options["audit"]).session_id
    return _outcome(edition, interview.result, interview.conclusions, interview.outputs, recorded)


def _meant(question: Question, entry: Any) -> Any:
    """The page sends text as it was typed, or for a list of records the text in each field."""
    wanted = question.input
    if wanted and question.fields and type(entry) is list and all(type(e) is dict for e in entry):
        items = [
            {f.name: _typed(f.typed, item.get(f.name)) for f in question.fields} for item in entry
        ]
        # An empty item was added by mistake, unless its fields may all be left empty.
        may_be_empty = not any(each.is_required for each in question.fields)
        filled = [e for e in items if may_be_empty or any(v is not None for v in e.values())]
        return filled or ([] if wanted.is_required else None)
    if type(entry) is not str:
        raise HTTPException(400, "an entry is text")
    if not entry.strip():
        return [] if wanted and wanted.is_list and wanted.is_required else None
    return entry


def _typed(read: Callable[[str], Any], text: Any) -> Any:
    if type(text) is not str and text is not None:
        raise HTTPException(400, "an entry is text")
    return read(text or "")


def _outcome(
    edition: Edition,
    result: Result,
    conclusions: Mapping[str, float],
    outputs: Mapping[str, Any],
    session_id: str | None,
) -> object:
    advised = {text: cf for text, cf in result.items() if advice_for(edition.program, text, cf)}
    standing = ranked({**conclusions, **advised, **_asserted(edition, result)})
    concluded = [(text, cf) for text, cf in standing.items() if cf]
    shown = dict(concluded[:MOST_CONCLUSIONS])
    places = [result.session.locate(text) for text in shown]
    steps, values = steps_behind(result.session, [*outputs, *places])
    steps = {text: _for_visitors(step) for text, step in steps.items()}
    proofs = ProofNodes(steps, {name: _without_places(step) for name, step in values.items()})
    outcome = {
        "outputs": [(proofs.number(name), result.reasons(name)) for name in outputs],
        "conclusions": [
            (proofs.number(steps[text]), advice_for(edition.program, text, cf))
            for text, cf in shown.items()
        ],
        "contradictions": [str(each.statement) for each in result.contradictions],
        "session": session_id,
    }
    nodes = proofs.listed()
    # A proof hides a private value, but whoever entered it may see the output.
    for name, value in outputs.items():
        nodes[proofs.number(name)][0] = f"{name} = {spell_value(value)}"
    return {"outcome": outcome | {"nodes": nodes, "unlisted": len(concluded) - len(shown)}}


def _asserted(edition: Edition, result: Result) -> dict[str, float]:
    """What action rules have told, as it stands in the end."""
    vocabulary, found = edition.program.vocabulary, {}
    for rule, bindings in result.actions:
        values = {Variable(name): value for name, value in bindings.items()}
        for effect in (each for each in rule.effects if isinstance(each, Assert)):
            text = vocabulary.text(*vocabulary.location_of(effect.pattern, values))
            found[text] = result[text]
    return found


def _for_visitors(step: Step) -> Step:
    """Without the server's files, or a line for each sign that was not ticked."""
    contributions = tuple(each._replace(place=None) for each in step.contributions)
    misses = () if contributions else tuple(m._replace(place=None) for m in step.did_not_fire)
    return step._replace(contributions=contributions, did_not_fire=misses)


def _without_places(step: ValueStep) -> ValueStep:
    misses = tuple(each._replace(place=None) for each in step.did_not_fire)
    return step._replace(place=None, did_not_fire=misses)
