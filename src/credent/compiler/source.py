"""Generated Python. Users' text reaches it only as constants that are handed in."""

from __future__ import annotations

import linecache
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple
from weakref import finalize

Function = Callable[..., Any]

_serial = count(1)


class Template(NamedTuple):
    """A compiled function that still waits for its constants."""

    make: Callable[..., Function]
    constants: Sequence[Any]


class Source:
    """One function being written. Functions that differ only in constants are compiled once."""

    def __init__(self, name: str, parameters: str) -> None:
        self._name, self._parameters = name, parameters
        self._constants: dict[str, Any] = {}
        self._names: dict[tuple[str, Hashable], str] = {}
        self._counts: dict[str, int] = {}
        self._opening: list[str] = []
        self._lines: list[str] = []
        self._margin = " " * 8

    def name(self, stem: str, thing: Hashable) -> str:
        """The local name for `thing`: `stem` and a number."""
        name = self._names.get((stem, thing))
        if name is None:
            number = self._counts[stem] = self._counts.get(stem, -1) + 1
            name = self._names[stem, thing] = f"{stem}{number}"
        return name

    def constant(self, stem: str, value: Any, identity: Hashable = None) -> str:
        name = self.name(stem, id(value) if identity is None else identity)
        self._constants[name] = value
        return name

    def given(self, **constants: Any) -> None:
        """Hand in constants under names of their own."""
        self._constants.update(constants)

    def hoisted(self, stem: str, expression: str) -> str:
        """A name for an expression that is worked out once, at the top of the function."""
        fresh = (stem, expression) not in self._names
        name = self.name(stem, expression)
        if fresh:
            self._opening.append(f"        {name} = {expression}")
        return name

    def line(self, text: str = "") -> None:
        self._lines.extend(self._margin + part if part else "" for part in text.split("\n"))

    @contextmanager
    def block(self, header: str) -> Iterator[None]:
        self.line(f"{header}:")
        self._margin += "    "
        yield
        self._margin = self._margin[:-4]

    def template(self) -> Template:
        lines = [
            f"def make({', '.join(self._constants)}):",
            f"    def {self._name}({self._parameters}):",
            *self._opening,
            *self._lines,
            f"    return {self._name}\n",
        ]
        return Template(_compiled(self._name, "\n".join(lines)), tuple(self._constants.values()))

    def function(self) -> Function:
        make, constants = self.template()
        return make(*constants)


def row_of(names: Iterable[str]) -> str:
    """A tuple display."""
    names = list(names)
    return f"({names[0]},)" if len(names) == 1 else f"({', '.join(names)})"


def key_of(names: Iterable[str]) -> str:
    """A dictionary key: one value stands bare, because a tuple around it costs time and memory."""
    names = list(names)
    return names[0] if len(names) == 1 else row_of(names)


def generator(result: str, clauses: Iterable[str]) -> str:
    """A generator expression, a clause a line. Unlike statements, its loops nest without limit."""
    lines = "\n".join([result, *clauses]).replace("\n", "\n    ")
    return f"(\n    {lines}\n)"


@lru_cache(maxsize=4096)
def _compiled(name: str, text: str) -> Callable[..., Function]:
    filename = f"<credent {name} {next(_serial)}>"
    namespace: dict[str, Any] = {}
    exec(compile(text, filename, "exec"), namespace)
    make: Callable[..., Function] = namespace["make"]
    linecache.cache[filename] = (len(text), None, text.splitlines(keepends=True), filename)
    finalize(make, linecache.cache.pop, filename, None).atexit = False
    return make
