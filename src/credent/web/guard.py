"""Refuses requests that another site's page has made a visitor's browser send."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from ipaddress import ip_address

from starlette.types import ASGIApp, Receive, Scope, Send

from credent.web.messages import refusal

_HOW = "if that name is yours, allow it with --allow-host (hosts=)"


class OriginGuard:
    def __init__(self, app: ASGIApp, hosts: Iterable[str]) -> None:
        self._app = app
        self._hosts = {_name_of(each) for each in ([hosts] if isinstance(hosts, str) else hosts)}
        self._fault = lru_cache(maxsize=256)(self._fault_of)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            headers, (address, _) = dict(scope["headers"]), scope.get("server") or ("", None)
            if cause := self._fault(address, headers.get(b"host", b""), headers.get(b"origin")):
                return await refusal(403, cause, _HOW)(scope, receive, send)
        await self._app(scope, receive, send)

    def _fault_of(self, address: str, host: bytes, origin: bytes | None) -> str | None:
        named, sender = host.decode("latin-1").lower(), (origin or b"").decode("latin-1").lower()
        # A foreign name that leads to this machine would make its pages the same origin as ours.
        is_own = _is_loopback(_name_of(named)) or _name_of(named) in self._hosts
        if _is_loopback(address) and not is_own:
            return "the Host of this request is not this machine"
        is_same = sender.partition("://")[2] == named
        if origin is not None and not (is_same or _name_of(sender) in self._hosts):
            return "the Origin of this request is another site"
        return None


def _name_of(authority: str) -> str:
    """Without a scheme or a port."""
    host = authority.lower().split("://", 1)[-1].rstrip("/")
    name, colon, port = host.rpartition(":")
    return (name if colon and port.isdigit() else host).strip("[]")


def _is_loopback(name: str) -> bool:
    try:
        return ip_address(name.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return name == "localhost"
