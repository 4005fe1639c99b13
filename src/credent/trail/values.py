"""Any value that a fact may hold, to JSON and back. What JSON lacks is `{"$type": ...}`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import partial
from math import isfinite, nan
from operator import attrgetter
from typing import Any
from uuid import UUID

import orjson
from attrs import frozen

from credent.errors import CredentError
from credent.experta_compat.facts import freeze
from credent.model.statements import Quoted, Variable
from credent.trail.memo import Memo

#: How deeply containers may nest. What lies deeper is recorded as opaque.
DEPTH_LIMIT = 40

#: For each type that is written as text: its tag, and the functions to and from that text.
_AS_TEXT: dict[type, tuple[str, Callable[[Any], str], Callable[[str], Any]]] = {
    int: ("$int", hex, lambda text: int(text, 16)),
    # Always the same NaN object, so that it can be found in a dictionary.
    float: ("$float", repr, lambda text: nan if text == "nan" else float(text)),
    Variable: ("$variable", attrgetter("name"), Variable),
    complex: ("$complex", repr, complex),
    bytes: ("$bytes", bytes.hex, bytes.fromhex),
    str: (
        "$str",
        lambda text: text.encode(errors="surrogatepass").hex(),
        lambda text: bytes.fromhex(text).decode(errors="surrogatepass"),
    ),
    Decimal: ("$decimal", str, Decimal),
    Fraction: (
        "$fraction",
        lambda ratio: f"{ratio.numerator:#x}/{ratio.denominator:#x}",
        lambda text: Fraction(*(int(part, 16) for part in text.split("/"))),
    ),
    UUID: ("$uuid", str, UUID),
    date: ("$date", date.isoformat, date.fromisoformat),
    time: ("$time", time.isoformat, time.fromisoformat),
    datetime: ("$datetime", datetime.isoformat, datetime.fromisoformat),
    timedelta: (
        "$microseconds",
        lambda span: str(span // timedelta(microseconds=1)),
        lambda text: timedelta(microseconds=int(text)),
    ),
}
_FROM_TEXT = {tag: read for tag, _, read in _AS_TEXT.values()}

_OF_JSON = frozenset({str, int, float, bool, type(None)})

#: With these, orjson passes on or refuses each checked value that JSON cannot hold as it is.
_ONLY_JSON = orjson.OPT_PASSTHROUGH_DATETIME | orjson.OPT_STRICT_INTEGER

#: A subclass, such as a `StrEnum` or a named tuple, matches a pattern as its plain value does.
_PLAINLY: dict[type, Callable[[Any], Any]] = {
    str: str.__str__,
    int: int.__int__,
    float: float.__float__,
    tuple: tuple,
}


@frozen(repr=False)
class Opaque:
    """Stands for a value of which the trail has only the type and how it printed."""

    kind: str
    text: str

    def __repr__(self) -> str:
        return self.text


def encode(value: Any, depth: int = 0) -> Any:
    kind = type(value)
    if kind in _OF_JSON and _is_json(value):
        return value
    if kind in _AS_TEXT:
        tag, write, _ = _AS_TEXT[kind]
        return {tag: write(value)}
    if kind.__module__ == "numpy" and value.dtype.kind in "biufU" and value.ndim == 0:
        number = value.item()
        return _opaque(value) if type(number) is kind else encode(number)
    if kind is Quoted:
        return encode(str.__str__(value))
    return _encode_container(value, depth + 1) if depth < DEPTH_LIMIT else _opaque(value)


def encode_checked(values: Mapping[str, Any]) -> Any:
    """As `encode`, but only to be rendered, for inputs or outputs: their numbers are finite."""
    try:
        return orjson.Fragment(orjson.dumps(values, _rendered_moment, _ONLY_JSON))
    except orjson.JSONEncodeError:
        return encode(values)


class _Dates(Memo):
    """Only dates are kept, since two times in different zones may be equal."""

    def __missing__(self, moment: Any) -> Any:
        return super().__missing__(moment) if type(moment) is date else encode(moment)


_rendered_moment = _Dates(lambda day: orjson.Fragment(f'{{"$date":"{day}"}}')).__getitem__


def stand_in(opaque: Mapping[str, Any]) -> Any:
    if "equals" in opaque:
        return decode(opaque["equals"])
    return Opaque(str(opaque["$opaque"]), str(opaque["repr"]))


def decode(encoded: Any, opaque: Callable[[Mapping[str, Any]], Any] = stand_in) -> Any:
    """The value, frozen as a fact holds it. `opaque` gives what stands for an opaque one."""
    if not isinstance(encoded, (list, dict)):
        return encoded
    inner = partial(decode, opaque=opaque)
    if isinstance(encoded, list):
        return freeze(list(map(inner, encoded)))
    tag = next(iter(encoded), "")
    if not tag.startswith("$"):
        return freeze({name: inner(each) for name, each in encoded.items()})
    content = encoded[tag]
    if tag in _FROM_TEXT:
        return _FROM_TEXT[tag](content)
    if tag == "$opaque":
        return opaque(encoded)
    if tag == "$tuple":
        return tuple(map(inner, content))
    if tag == "$set":
        return frozenset(map(inner, content))
    if tag == "$dict":
        return freeze({inner(name): inner(each) for name, each in content})
    raise CredentError(f"{tag} is not a known kind of value")


def opaque_in(value: Any) -> Iterator[Opaque]:
    if isinstance(value, Opaque):
        yield value
    elif isinstance(value, (tuple, frozenset, Mapping)):
        for part in value.items() if isinstance(value, Mapping) else value:
            yield from opaque_in(part)


def class_name(kind: type) -> str:
    module = "credent" if kind.__module__.startswith("credent.") else kind.__module__
    return f"{module}.{kind.__qualname__}"


def shown(value: Any) -> str:
    """A value's repr, which is the host's code and may fail."""
    try:
        return repr(value)
    except Exception:
        return f"<{class_name(type(value))}>"


def _is_json(value: Any) -> bool:
    kind = type(value)
    if kind is str:
        return bool(value.isascii() or value.encode(errors="ignore").decode() == value)
    if kind is int:
        return bool(-(2**63) <= value < 2**63)
    return value is None or kind is bool or (kind is float and isfinite(value))


def _encode_container(value: Any, depth: int) -> Any:
    kind = type(value)
    if kind is tuple:
        return {"$tuple": [encode(each, depth) for each in value]}
    if kind is list or kind.__name__ == "frozenlist":
        return [encode(each, depth) for each in value]
    if kind in (set, frozenset):
        return {"$set": sorted((encode(each, depth) for each in value), key=repr)}
    if not isinstance(value, Mapping):
        return _opaque(value, depth)
    if all(type(name) is str and _is_json(name) and name[:1] != "$" for name in value):
        return {name: encode(each, depth) for name, each in value.items()}
    return {"$dict": [[encode(name, depth), encode(each, depth)] for name, each in value.items()]}


def _opaque(value: Any, depth: int = DEPTH_LIMIT) -> Any:
    if isinstance(value, Opaque):
        return {"$opaque": value.kind, "repr": value.text}
    opaque = {"$opaque": class_name(type(value)), "repr": shown(value)}
    for base, plainly in _PLAINLY.items():
        if isinstance(value, base) and type(value) is not base and depth < DEPTH_LIMIT:
            opaque["equals"] = encode(plainly(value), depth)
    return opaque
