"""`POST /consult` in OpenAPI 3.1, with the facts and the inputs of these rules."""

from __future__ import annotations

from typing import Any

from credent.compiler.captions import questions_of
from credent.compiler.inputs import tree_of
from credent.model.inputs import Input
from credent.trail.rulesets import describe as describe_rules
from credent.values.kinds import DATE, NUMBER, TEXT, TIME, YES_NO
from credent.web.page import title_of
from credent.web.served import Edition

Schema = dict[str, Any]

_TEXT: Schema = {"type": "string"}
_NUMBER: Schema = {"type": "number"}
_OBJECT: Schema = {"type": "object"}
_KINDS: dict[str, Schema] = {
    NUMBER: _NUMBER,
    TEXT: _TEXT,
    YES_NO: {"type": "boolean"},
    DATE: {**_TEXT, "format": "date"},
    TIME: {**_TEXT, "examples": ["2026-01-31T09:30"]},
}
_REFUSALS = {
    "400": "The body is not a JSON object of this shape.",
    "403": "The Host or the Origin is foreign.",
    "413": "The body is too large.",
    "422": "The rules refuse a fact or an input, or fail on it.",
    "503": "The trail cannot be written.",
}


def describe(edition: Edition, root: str) -> Schema:
    refusal = _json(_object({"error": _TEXT, "hint": _TEXT}, ["error"]))
    responses = {status: {"description": text, **refusal} for status, text in _REFUSALS.items()}
    operation = {
        "operationId": "consult",
        "summary": "Draw the conclusions for one case",
        "requestBody": {"required": True, **_json(_case(edition))},
        "responses": {
            "200": {"description": "The result.", **_json(_result(edition))},
            **responses,
        },
    }
    version = describe_rules(edition.rules).digest[:12]
    return {
        "openapi": "3.1.0",
        "info": {"title": title_of(edition.rules), "version": version},
        "servers": [{"url": root or "/"}],
        "paths": {"/consult": {"post": operation}},
    }


def _case(edition: Edition) -> Schema:
    terms = {"enum": [*edition.program.terms]}
    certainty = {"anyOf": [{**_NUMBER, "minimum": -1, "maximum": 1}, terms, {"type": "boolean"}]}
    asked = [each for each in edition.form.questions.values() if each.input is None]
    signs = {
        each.statement: certainty | _described(each.text) for each in asked if not each.variables
    }
    sentences = "; ".join(each.statement for each in asked if each.variables)
    about = "The certainty of each sentence." + (sentences and f" Fill in any of: {sentences}")
    members = {
        "facts": {**_object(signs), "additionalProperties": certainty, "description": about},
        "context": {**_OBJECT, "description": "What the trail records about this case."},
    }
    if edition.program.inputs.top:
        members["data"] = _record(edition, "")
    required = ["data"] if members.get("data", {}).get("required") else []
    return {**_object(members, required), "additionalProperties": False}


def _record(edition: Edition, owner: str) -> Schema:
    """The record itself, or an item of the list `owner`."""
    inputs = edition.program.inputs
    fields = inputs.paths_in(owner)

    def level(tree: dict[str, Any]) -> Schema:
        members, required = {}, []
        for key, below in tree.items():
            if isinstance(below, dict):
                members[key] = level(below)
                is_required = "required" in members[key]
            else:
                members[key] = _input(edition, fields[below])
                is_required = fields[below].is_required and fields[below].name not in inputs.own
            required += [key] * is_required
        return _object(members, required)

    return level(tree_of(fields))


def _input(edition: Edition, wanted: Input) -> Schema:
    schema: Schema = {"enum": wanted.choices} if wanted.choices else {**_KINDS.get(wanted.kind, {})}
    if wanted.kind == NUMBER:
        ends = {"minimum": wanted.low, "maximum": wanted.high}
        schema |= {name: end for name, end in ends.items() if end is not None}
    if wanted.is_list:
        has_fields = wanted.name in edition.program.inputs.fields
        schema = _list(_record(edition, wanted.name) if has_fields else schema)
    schema |= {} if wanted.default is None else {"default": wanted.unless_given}
    return schema | _described(questions_of(edition.program).get(wanted.name))


def _result(edition: Edition) -> Schema:
    conclusion = {"statement": _TEXT, "cf": _NUMBER, "term": _TEXT}
    members = {
        "conclusions": _list(_object({**conclusion, "advice": _TEXT}, [*conclusion])),
        "contradictions": _list(_OBJECT),
        "actions": _list(_object({"rule": _TEXT, "bindings": _OBJECT})),
        "session_id": {"type": ["string", "null"]},
    }
    if edition.rules.has_data:
        members["outputs"] = _object({name: {} for name in edition.program.decisions})
        members["reasons"] = {**_OBJECT, "additionalProperties": _list(_TEXT)}
    return _object({**members, "measures": _TEXT}, [*members])


def _object(members: Schema, required: list[str] | None = None) -> Schema:
    return {**_OBJECT, "properties": members} | ({"required": required} if required else {})


def _list(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def _described(text: str | None) -> Schema:
    return {"description": text} if text else {}


def _json(schema: Schema) -> Schema:
    return {"content": {"application/json": {"schema": schema}}}
