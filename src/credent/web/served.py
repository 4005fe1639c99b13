"""The rules that a service answers with, and the loading of changed ones."""

from __future__ import annotations

import logging
import os
import re
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from stat import S_ISDIR
from threading import Lock
from typing import NamedTuple

from credent.compiler.program import compiled
from credent.errors import CredentError, Place
from credent.files import SQLITE_SUFFIXES, FilePath, is_table_name, suffix_of
from credent.interview.form import Questionnaire
from credent.loading import load
from credent.model.rules import Call, Ruleset
from credent.web.page import page_for, words_in

log = logging.getLogger("credent.web")

#: An editor may empty a file and then fill it, so a change counts once it has stood for so long.
_SETTLE_SECONDS = 0.05
#: A file that is still being written is left alone for so long.
_BUSY_SECONDS = 1.0


class RuleFiles(NamedTuple):
    paths: Sequence[FilePath]
    load: Callable[[], Ruleset]


class Edition:
    """One ruleset, with what is made from it. A request keeps to one from start to end."""

    def __init__(self, rules: Ruleset, language: str) -> None:
        self.rules, self.program, self._language = rules, compiled(rules), language
        files = {rules.name, *(each.place.file for each in rules.rules if each.place)}
        folders = sorted({os.path.dirname(each) for each in files} - {""}, key=len, reverse=True)
        self._folders = re.compile("|".join(re.escape(f) + r"[/\\]" for f in folders) or r"(?!)")

    @cached_property
    def form(self) -> Questionnaire:
        return Questionnaire(self.rules)

    @cached_property
    def page(self) -> str:
        return page_for(self.rules, self.form, self._language)

    def public(self, text: str) -> str:
        """Without the server's folders."""
        return self._folders.sub("", text)


class ServedRules:
    def __init__(
        self,
        rules: Ruleset | FilePath | RuleFiles,
        functions: Mapping[str, object] | None,
        language: str,
        watch: bool,
    ) -> None:
        words_in(language)
        self._functions, self._language, self._lock = functions or {}, language, Lock()
        if isinstance(rules, (str, os.PathLike)):
            path = os.path.abspath(rules) if watch else rules
            rules = RuleFiles([path], partial(load, path))
        if watch and not isinstance(rules, RuleFiles):
            raise CredentError("only files can be watched", hint="give the path of the rules")
        self._files = rules if watch and isinstance(rules, RuleFiles) else None
        self._seen, self._not_before = self._stamps(), 0.0
        self.edition = self._edition(rules.load() if isinstance(rules, RuleFiles) else rules)

    @property
    def is_watched(self) -> bool:
        return self._files is not None

    def has_changed(self) -> bool:
        is_due = self._files is not None and time.monotonic() >= self._not_before
        return is_due and self._stamps() != self._seen

    def reload(self) -> None:
        """It blocks. If the new rules are faulty, the old ones stay."""
        with self._lock:
            if self._files is None or not self.has_changed():
                return
            time.sleep(_SETTLE_SECONDS)
            stamps = self._stamps()
            time.sleep(_SETTLE_SECONDS)
            loaded = self._loaded(self._files)
            if self._stamps() != stamps:
                self._not_before = time.monotonic() + _BUSY_SECONDS
                # SQLite shows only what is committed. Any other file is half written.
                if not SQLITE_SUFFIXES.issuperset(map(suffix_of, self._files.paths)):
                    return
            if isinstance(loaded, CredentError):
                log.error("the changed rules are faulty, and the old ones stay: %s", loaded)
            elif loaded.rules != self.edition.rules:
                log.info("loaded the changed rules of %s", loaded.rules.name)
                self.edition = loaded
            self._seen = stamps

    def _loaded(self, files: RuleFiles) -> Edition | CredentError:
        try:
            for path in files.paths:
                if os.path.isfile(path) and not os.path.getsize(path):
                    raise CredentError("it is empty", Place(os.fspath(path)))
            return self._edition(files.load())
        except CredentError as error:
            return error

    def _edition(self, rules: Ruleset) -> Edition:
        edition = Edition(rules, self._language)
        if not rules.rules:
            raise CredentError("there is no rule to serve", Place(rules.name))
        for action in rules.actions:
            for call in (each for each in action.effects if isinstance(each, Call)):
                if call.function not in self._functions:
                    cause = f"{action.name} would CALL {call.function} for whoever sends a request"
                    hint = (
                        "to allow that, serve it from Python: credent.web.app(rules, functions=...)"
                    )
                    raise CredentError(cause, action.place, hint)
        return edition

    def _stamps(self) -> list[object]:
        return [_stamp(path) for path in self._files.paths] if self._files else []


def _stamp(path: FilePath) -> object:
    """What changes when a file, or one in a folder, is saved."""
    with suppress(OSError):
        status = os.stat(path)
        if S_ISDIR(status.st_mode):
            tables = (e for e in os.scandir(path) if e.is_file() and is_table_name(e.name))
            return {each.name: _stamp(each.path) for each in tables}
        # SQLite may keep its latest rows in a file beside the database.
        beside = suffix_of(path) in SQLITE_SUFFIXES and _stamp(f"{os.path.realpath(path)}-wal")
        return status.st_mtime_ns, status.st_size, status.st_ino, beside
    return None
