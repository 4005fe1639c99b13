"""The error that all bad input raises, and the places that it points at."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, NoReturn

ASYNC_HINT = "use a plain function that hands the work to the event loop"


class Place(NamedTuple):
    """Where something was written: a line of a file, or a row of a sheet."""

    file: str
    line: int | None = None

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"


class CredentError(Exception):
    """Bad input, with its place, its cause and, where there is one, the way out."""

    def __init__(self, cause: str, place: Place | None = None, hint: str | None = None) -> None:
        super().__init__(cause, place, hint)
        self.cause, self.place, self.hint = cause, place, hint

    def __str__(self) -> str:
        text = self.cause if self.place is None else f"{self.place}: {self.cause}"
        return text if self.hint is None else f"{text}\n  {self.hint}"

    def at(self, place: Place | None) -> CredentError:
        """The same error, placed here unless it has a place already."""
        return type(self)(self.cause, self.place or place, self.hint)


class UnknownStatement(CredentError, KeyError):
    """A statement that no rule mentions. It is a KeyError too, as a mapping's users expect."""


class InvalidFact(CredentError, ValueError, TypeError, KeyError):
    """A fact that cannot be declared. It is each error that Experta raises for one."""


class InvalidInput(CredentError, ValueError):
    """A record that lacks an input, or has a wrong value for one."""


class InvalidRule(CredentError, TypeError):
    """A rule in Python that cannot work. It is a TypeError too, as in Experta."""


class MissingFact(CredentError, IndexError):
    """A fact that is not in the engine. It is an IndexError too, as in Experta."""


@contextmanager
def missing_extra(extra: str, job: str) -> Iterator[None]:
    """Around the imports of libraries that only this extra installs."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise CredentError(
            f'{job} needs the {extra} extra, for {error.name}: run pip install ".[{extra}]" in a'
            f' checkout, or pip install "credent[{extra}] @ git+URL" with its git URL'
        ) from None


def add_note(error: BaseException, note: str) -> None:
    """Say where the host's own exception arose, and leave its type and message alone."""
    error.__notes__ = [*getattr(error, "__notes__", ()), note]


def assert_never(unknown: NoReturn) -> NoReturn:
    """Ends a `match`, so that mypy reports any kind of node that it lacks."""
    raise TypeError(f"{type(unknown).__name__} is not handled here")


def shortened(text: str, longest: int = 60) -> str:
    """A value as a message or a proof quotes it."""
    return text if len(text) <= longest else f"{text[: longest - 3]}..."
