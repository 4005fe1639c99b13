"""A progress bar on standard error, for a person who waits at a terminal."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any


@contextmanager
def progress_bar(label: str, wanted: bool = True) -> Iterator[Callable[[float], None] | None]:
    """A function to tell the fraction that is done, or None where nobody would see a bar.

    The bar appears with the first call, so a short job neither shows it nor imports Rich.
    """
    if not (wanted and sys.stderr.isatty()):
        yield None
        return
    bar: Any = None

    def advance(fraction: float) -> None:
        nonlocal bar
        bar = bar or shown.enter_context(_new_bar(label))
        bar.update(bar.task_ids[0], completed=fraction)

    with ExitStack() as shown:
        yield advance


def _new_bar(label: str) -> Any:
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task(label, total=1.0)
    return bar
