"""The routes of the service, and the status of each kind of failure."""

from __future__ import annotations

import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import asynccontextmanager
from typing import Any

import anyio
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from credent.batch.input_names import refuse_slips
from credent.compiler.vocabulary import Vocabulary
from credent.consultation import consult
from credent.errors import CredentError
from credent.knowledge_tables.json_facts import facts_in
from credent.outcome import result_as_data
from credent.runtime import Options
from credent.trail import Trail
from credent.web import openapi
from credent.web.guard import OriginGuard
from credent.web.messages import HEADERS, answer, body_of, members_of, refusal
from credent.web.served import Edition, ServedRules, log
from credent.web.visits import WrongEntries, answer_form, answer_interview

#: A case of fewer bytes takes less time than handing it to a thread would.
_QUICK_BYTES = 8192
_WATCH_SECONDS = 0.2

_CASE = {"facts": (dict, list), "data": (dict,), "context": (dict,)}
_PAGE_HEADERS = {**HEADERS, "content-security-policy": "frame-ancestors 'self'"}

Job = Callable[[Edition, bytes, Mapping[str, Any]], object]


class Service:
    def __init__(self, served: ServedRules, audit: Any, functions: Any, threshold: Any) -> None:
        Options(threshold, functions=functions).checked()
        is_list = isinstance(audit, (list, tuple))
        logs = [*map(_opened, audit)] if is_list else [] if audit is None else [_opened(audit)]
        self._served, self._trails = served, [each for each in logs if isinstance(each, Trail)]
        #: The host's own functions and loggers may wait for anything.
        self._may_block = functions is not None or len(self._trails) < len(logs)
        audit = logs if is_list else next(iter(logs), None)
        self._options = {"audit": audit, "threshold": threshold, "functions": functions}

    def application(self, hosts: Iterable[str]) -> Starlette:
        routes = [
            Route(
                "/consult", self._endpoint(_consult, is_quick=not self._may_block), methods=["POST"]
            ),
            Route("/", self._page),
            Route("/page/form", self._endpoint(answer_form), methods=["POST"]),
            Route("/page/interview", self._endpoint(answer_interview), methods=["POST"]),
            Route("/openapi.json", self._description),
        ]
        return Starlette(
            routes=routes,
            middleware=[Middleware(OriginGuard, hosts=hosts)],
            exception_handlers={HTTPException: _refused, ClientDisconnect: _gone, 500: _failed},
            lifespan=self._lifespan,
        )

    async def _edition(self) -> Edition:
        if self._served.has_changed():
            await run_in_threadpool(self._served.reload)
        return self._served.edition

    async def _page(self, request: Request) -> Response:
        edition = await self._edition()
        return HTMLResponse(await run_in_threadpool(lambda: edition.page), headers=_PAGE_HEADERS)

    async def _description(self, request: Request) -> Response:
        edition, root = await self._edition(), request.scope.get("root_path", "")
        return answer(await run_in_threadpool(openapi.describe, edition, root))

    def _endpoint(
        self, job: Job, is_quick: bool = False
    ) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            body, edition = await body_of(request), await self._edition()
            if is_quick and len(body) < _QUICK_BYTES:
                return self._respond(job, edition, body)
            return await run_in_threadpool(self._respond, job, edition, body)

        return endpoint

    def _respond(self, job: Job, edition: Edition, body: bytes) -> Response:
        try:
            return answer(job(edition, body, self._options))
        except WrongEntries as wrong:
            return refusal(422, "some entries are wrong", entries=wrong.entries)
        except CredentError as error:
            if error.place and any(error.place.file == each.path for each in self._trails):
                log.error("%s", error)
                return refusal(503, "the trail cannot be written, so no answer is given")
            return refusal(
                422, edition.public(error.cause), error.hint and edition.public(error.hint)
            )

    async def _watch(self) -> None:
        """A worker that gets no request must not miss a change, or it would keep other rules."""
        while True:
            await anyio.sleep(_WATCH_SECONDS)
            await self._edition()

    @asynccontextmanager
    async def _lifespan(self, app: Starlette) -> AsyncIterator[None]:
        async with anyio.create_task_group() as tasks:
            if self._served.is_watched:
                tasks.start_soon(self._watch)
            yield
            tasks.cancel_scope.cancel()
        for trail in self._trails:
            trail.sync()


def _consult(edition: Edition, body: bytes, options: Mapping[str, Any]) -> object:
    case, rules = members_of(body, _CASE), edition.rules
    facts, data = case.get("facts", {}), case.get("data")
    if type(facts) is list or not _are_plain(facts, edition.program.vocabulary):
        facts = facts_in(facts, edition.program.terms)
    if data:
        refuse_slips(data, edition.program.inputs)
    result = consult(rules, facts, data=data, context=case.get("context"), **options)
    return result_as_data(rules, result) | {"session_id": result.session_id}


def _are_plain(facts: dict[str, Any], vocabulary: Vocabulary) -> bool:
    """Whether each is a number, and no two sentences are one statement."""
    if not {float, int}.issuperset(map(type, facts.values())):
        return False
    is_exact = facts.keys() <= vocabulary.propositions.keys()
    return is_exact or len({vocabulary.read(each)[:2] for each in facts}) == len(facts)


def _opened(audit: Any) -> Any:
    """A service keeps its file open, and leaves to replay the steps that it can rebuild."""
    return Trail(audit, detail="decisions") if isinstance(audit, (str, os.PathLike)) else audit


async def _refused(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return answer({"error": error.detail}, error.status_code, {**HEADERS, **(error.headers or {})})


async def _gone(request: Request, error: Exception) -> Response:
    return refusal(400, "the request was cut short")


async def _failed(request: Request, error: Exception) -> Response:
    """The server logs the error itself."""
    return refusal(500, "the service failed, and its log says why")
