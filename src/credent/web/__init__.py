"""A ruleset as a web service, with a page on which people consult it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

from credent.errors import missing_extra
from credent.files import FilePath
from credent.model.rules import Ruleset

with missing_extra("web", "serving rules"):
    from starlette.applications import Starlette

from credent.web.served import RuleFiles, ServedRules
from credent.web.service import Service

if TYPE_CHECKING:
    from credent.trail import Audit

__all__ = ["app"]


def app(
    rules: Ruleset | FilePath | RuleFiles,
    *,
    audit: Audit = None,
    functions: Mapping[str, Callable[..., object]] | None = None,
    threshold: float | None = None,
    language: str = "en",
    watch: bool = False,
    hosts: Iterable[str] = (),
) -> Starlette:
    """An ASGI application with the page at `/`, `POST /consult` and `/openapi.json`.

    With `watch`, the rules are a path, and are loaded again when they change. `hosts` are the
    names under which a proxy or another site may reach it.
    """
    served = ServedRules(rules, functions, language, watch)
    return Service(served, audit, functions, threshold).application(hosts)
