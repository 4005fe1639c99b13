"""The bodies of requests and of answers."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from credent.errors import CredentError
from credent.files import parse_json
from credent.values.kinds import as_json_value
from credent.values.near_misses import did_you_mean

MAX_REQUEST_BYTES = 2**20

HEADERS = {"cache-control": "no-store", "x-content-type-options": "nosniff"}

_KINDS = {dict: "an object", list: "a list", bool: "true or false"}
_encode = json.JSONEncoder(default=as_json_value, separators=(",", ":")).encode


async def body_of(request: Request) -> bytes:
    chunks, size = [], 0
    async for chunk in request.stream():
        chunks.append(chunk)
        if (size := size + len(chunk)) > MAX_REQUEST_BYTES:
            raise HTTPException(413, f"a request has at most {MAX_REQUEST_BYTES:,} bytes")
    return b"".join(chunks)


def members_of(body: bytes, kinds: Mapping[str, tuple[type, ...]]) -> dict[str, Any]:
    """A JSON object with some of these members. One that is null is left out."""
    try:
        members = parse_json(body.decode("utf-8-sig"), "the request")
        if type(members) is not dict:
            raise CredentError(f"a request is a JSON object, with any of: {', '.join(kinds)}")
        for name, value in members.items():
            if name not in kinds:
                meant = did_you_mean(name, kinds) or f"it takes: {', '.join(kinds)}"
                raise CredentError(f'a request has no "{name[:80]}": {meant}')
            if value is not None and type(value) not in kinds[name]:
                raise CredentError(
                    f'"{name}" is {" or ".join(map(_KINDS.__getitem__, kinds[name]))}'
                )
    except UnicodeDecodeError:
        raise HTTPException(400, "the request is not UTF-8 text") from None
    except CredentError as error:
        raise HTTPException(400, error.cause) from None
    return {name: value for name, value in members.items() if value is not None}


def answer(data: object, status: int = 200, headers: Mapping[str, str] = HEADERS) -> Response:
    return Response(_encode(data), status, headers, "application/json")


def refusal(status: int, cause: str, hint: str | None = None, **more: object) -> Response:
    return answer({"error": cause, **({"hint": hint} if hint else {}), **more}, status)
