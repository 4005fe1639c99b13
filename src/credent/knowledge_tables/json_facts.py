"""Facts from JSON: an object of sentences and certainties, or a list of facts."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from credent.errors import CredentError, Place
from credent.files import FilePath, parse_json, read_text
from credent.model.rules import Told
from credent.tabular.cells import is_unknown
from credent.values.near_misses import did_you_mean
from credent.values.terms import read_certainty

_KEYS = {
    **dict.fromkeys(("statement", "sentence", "fact"), "statement"),
    **dict.fromkeys(("cf", "certainty"), "cf"),
    "source": "source",
    #: `credent run --json` writes a term beside each cf.
    "term": "term",
}
_HOW = 'write {"it rains": 0.8}, or [{"statement": "it rains", "cf": 0.8, "source": "Ann"}]'


class _Object(tuple[tuple[str, Any], ...]):
    """The members of an object, in order."""


def read_json_facts(
    path: FilePath, terms: Mapping[str, float], encoding: str | None, inputs: Collection[str]
) -> list[Told]:
    place = Place(os.fspath(path))
    document = parse_json(read_text(path, encoding), place.file, _Object)
    fields = {*inputs, *(name.partition(".")[0] for name in inputs)}
    for key, _ in document if isinstance(document, _Object) else ():
        if key in fields:
            hint = "give a record with --data, or with data= in Python"
            raise CredentError(f'"{key}" is data, and facts were expected', place, hint)
    try:
        return _all_told(document, terms, place)
    except CredentError as error:
        raise error.at(place) from None


def facts_in(parsed: dict[str, Any] | list[Any], terms: Mapping[str, float]) -> list[Told]:
    """As `read_json_facts`, for JSON that has been parsed already."""

    def members(value: Any) -> Any:
        return _Object(value.items()) if isinstance(value, dict) else value

    if isinstance(parsed, list):
        return _all_told([*map(members, parsed)], terms, Place("facts"))
    return _all_told(_Object((key, members(v)) for key, v in parsed.items()), terms, Place("facts"))


def _all_told(document: Any, terms: Mapping[str, float], place: Place) -> list[Told]:
    facts = (_told(fields, terms, place) for fields in _facts(document))
    return [fact for fact in facts if fact is not None]


def _facts(document: Any) -> Iterator[dict[str, Any]]:
    if isinstance(document, _Object) and len(document) == 1:
        [(key, value)] = document
        if key == "facts" and isinstance(value, (_Object, list)):
            document = value
    if isinstance(document, _Object):
        for sentence, value in document:
            fields = _fields(value) if isinstance(value, _Object) else {"cf": value}
            yield {**fields, "statement": sentence}
    elif isinstance(document, list):
        yield from map(_listed, document)
    else:
        raise CredentError("facts are an object or a list", hint=_HOW)


def _listed(item: Any) -> dict[str, Any]:
    if isinstance(item, _Object):
        return _fields(item)
    is_pair = isinstance(item, list) and len(item) == 2
    return dict(zip(("statement", "cf"), item)) if is_pair else {"statement": item}


def _fields(members: _Object) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in members:
        field = _KEYS.get(key.strip().casefold())
        if field is None:
            raise CredentError(f'a fact has no "{key}"', hint=did_you_mean(key, _KEYS) or _HOW)
        if field in fields:
            raise CredentError(f"one fact gives its {field} twice")
        fields[field] = value
    return fields


def _told(fields: dict[str, Any], terms: Mapping[str, float], place: Place) -> Told | None:
    """None for a certainty that is null or blank, and so is unknown."""
    sentence, source = fields.get("statement"), fields.get("source")
    if not isinstance(sentence, str) or not isinstance(source, (str, type(None))):
        raise CredentError("a fact needs a statement, and that and its source are text", hint=_HOW)
    given = fields.get("cf", fields.get("term", 1.0))
    if isinstance(given, (_Object, list)):
        raise CredentError(f'the certainty of "{sentence}" is not a number or a term', hint=_HOW)
    if given is None or (isinstance(given, str) and is_unknown(given, terms)):
        return None
    try:
        return Told(sentence, read_certainty(given, terms), source, place)
    except CredentError as error:
        raise CredentError(f'"{sentence}": {error.cause}', place, error.hint) from None
