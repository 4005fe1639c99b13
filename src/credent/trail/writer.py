"""Where records go: through structlog to a trail's file, or to the host's own logger."""

from __future__ import annotations

import logging
import os
import threading
import weakref
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from inspect import iscoroutinefunction
from typing import Any, Literal

import orjson

from credent.errors import CredentError
from credent.files import FilePath
from credent.trail.chain import Chain, Record, TrailKey, read_key, render_open
from credent.trail.file import ChainedFile
from credent.trail.pseudonyms import Pseudonyms
from credent.values.near_misses import did_you_mean

#: A batch of records in short lists, so that few are in memory as dictionaries at once.
Chunks = Iterable[list[Record]]

SYNC_SECONDS = 0.2
_DETAILS = ("full", "decisions")


class Trail:
    """A trail's file, kept open over many sessions, and the options that it is written with.

    `key` makes the chain an HMAC. `mask` names the variables and fields whose values become
    pseudonyms. `detail="decisions"` leaves out the steps that replay can rebuild. `continues` is
    the older file whose chain this new file continues.
    """

    def __init__(
        self,
        path: FilePath,
        *,
        key: TrailKey | None = None,
        mask: str | Iterable[str] = (),
        detail: Literal["full", "decisions"] = "full",
        continues: FilePath | Trail | None = None,
    ) -> None:
        if not isinstance(path, (str, bytes, os.PathLike)):
            raise CredentError(f"a trail needs the path of a file, and not {path!r}")
        if detail not in _DETAILS:
            cause = f'detail is "full" or "decisions", and not {detail!r}'
            raise CredentError(cause, hint=did_you_mean(str(detail), _DETAILS))
        self.path, self.detail, self.key = os.fsdecode(path), detail, read_key(key)
        self.pseudonyms = Pseudonyms(mask, self.key) if mask else None
        if isinstance(continues, Trail):
            continues._mark_if_idle()
        older = continues.path if isinstance(continues, Trail) else continues
        masked = self.pseudonyms.names if self.pseudonyms else ()
        older = None if older is None else os.fsdecode(older)
        self._file = ChainedFile(self.path, self.key, masked, older)
        self._log = _wrap(self._file)
        #: No session has started in it yet.
        self.is_idle = True
        self._timer: threading.Timer | None = None
        self._failure: CredentError | None = None
        # Not `close`: this also runs at exit, when the host's own handlers may still write.
        weakref.finalize(self, self._file.suspend)

    def __repr__(self) -> str:
        return f"Trail({self.path!r})"

    def __enter__(self) -> Trail:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def write(self, records: Chunks, session: str) -> None:
        """Append all of these records, or none."""
        self._raise_failure()
        # One log event holds the whole batch, because a batch must reach the file whole.
        self._log.append(records=records, session=session)

    def append(self, lines: list[bytes], session: str) -> None:
        """As `write`, for records that `render_open` has rendered."""
        if self._failure is not None:
            self._raise_failure()
        self._file.append(lines, session)

    @cached_property
    def private_pseudonyms(self) -> Pseudonyms:
        return Pseudonyms((), self.key)

    def holds_ruleset(self, digest: str) -> bool:
        return self._file.holds_ruleset(digest)

    def sync(self) -> None:
        """Return once all that was written is on the disk."""
        self._raise_failure()
        self._file.sync()

    def sync_soon(self) -> None:
        timer = self._timer
        if timer is None or not timer.is_alive():
            timer = self._timer = threading.Timer(SYNC_SECONDS, self._sync_on_timer)
            timer.daemon = True
            timer.start()

    def close(self) -> None:
        if timer := self._timer:
            timer.cancel()
        try:
            self._mark_if_idle()
        finally:
            self._file.close()
        self._raise_failure()

    def _mark_if_idle(self) -> None:
        if self.is_idle:
            self.is_idle = False
            self._file.mark_start()

    def _sync_on_timer(self) -> None:
        self._timer = None
        try:
            self._file.sync()
        except CredentError as error:
            self._failure = error

    def _raise_failure(self) -> None:
        failure, self._failure = self._failure, None
        if failure is not None:
            raise failure


class HostLog:
    """The host's own structlog logger, with a chain for the one session that writes to it."""

    detail = "full"
    key = pseudonyms = None
    is_idle = False

    def __init__(self, logger: Any) -> None:
        self._logger, self._chain = logger, Chain(None)
        self.private_pseudonyms = Pseudonyms((), None)
        self._check()

    def write(self, records: Chunks, session: str) -> None:
        self._check()
        for line in self._chain.seal(_rendered(records), session).splitlines():
            record = orjson.loads(line)
            event = record.pop("event")
            try:
                self._logger.info(event, **record)
            except KeyError as error:
                # `logging` keeps this field for the logger's own name, and refuses it in `extra`.
                if "overwrite 'name'" not in str(error):
                    raise
                record["ruleset_name"] = record.pop("name")
                self._logger.info(event, **record)

    def _check(self) -> None:
        logger = self._logger.bind()
        if iscoroutinefunction(logger.info):
            cause = "this logger is async, and would never write a record"
            raise CredentError(cause, hint="give audit= a logger whose info is a plain method")
        if _drops_info(logger):
            hint = (
                "give audit= a path, or a logger whose level is INFO, with a handler at that level"
            )
            raise CredentError("this logger's level would drop every record", hint=hint)

    def holds_ruleset(self, digest: str) -> bool:
        return False

    def sync(self) -> None:
        """The host's logger decides when its records are safe."""

    sync_soon = close = sync


def _drops_info(logger: Any) -> bool:
    """Whether this logger, or one that it hands its records to, takes none at INFO."""
    from structlog.testing import LogCapture

    if isinstance(logger, logging.LoggerAdapter):
        return _drops_info(logger.logger)
    if isinstance(logger, logging.Logger):
        return not (logger.isEnabledFor(logging.INFO) and _handles_info(logger))
    # Ask the class: structlog's generic logger takes any name for a method that logs.
    with suppress(AttributeError):
        if type(logger).is_enabled_for(logger, logging.INFO) is False:
            return True
    parts = getattr(logger, "__dict__", {})
    # Under structlog's `capture_logs`, records are kept before they reach the wrapped logger.
    if any(isinstance(each, LogCapture) for each in parts.get("_processors", ())):
        return False
    return "_logger" in parts and _drops_info(parts["_logger"])


def _handles_info(logger: logging.Logger) -> bool:
    handlers = (each for each in logger.handlers if not isinstance(each, logging.NullHandler))
    if any(handler.level <= logging.INFO for handler in handlers):
        return True
    return logger.propagate and logger.parent is not None and _handles_info(logger.parent)


def _wrap(file: ChainedFile) -> Any:
    import structlog

    # Whatever is not given here would come from the host's settings, and could drop records.
    return structlog.wrap_logger(
        file,
        processors=[_render_batch],
        wrapper_class=structlog.BoundLogger,
        context_class=dict,
        cache_logger_on_first_use=False,
    ).bind()


def _render_batch(file: object, method: str, batch: Any) -> Any:
    return {"lines": _rendered(batch["records"]), "session": batch["session"]}


def _rendered(records: Chunks) -> list[bytes]:
    lines: list[bytes] = []
    for chunk in records:
        lines += render_open(chunk)
    return lines
