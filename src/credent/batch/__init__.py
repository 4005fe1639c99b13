"""Many cases at once: a row for each case, and a column for each input or sentence."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

from credent.errors import missing_extra
from credent.model.rules import Ruleset

if TYPE_CHECKING:
    from credent.trail import Audit

__all__ = ["score"]

Frame = TypeVar("Frame")

_FRAMES = ("numpy", "pyarrow", "narwhals")
_LIBRARIES = {"frames": _FRAMES, "dask": ("distributed",), "fit": (*_FRAMES, "scipy")}


def score(
    rules: Ruleset,
    frame: Frame,
    *,
    threshold: float | None = None,
    top: int | None = None,
    ids: str | Iterable[str] = (),
    contradictions: bool = False,
    strict: bool = True,
    audit: Audit = None,
    functions: Mapping[str, Callable[..., object]] | None = None,
) -> Frame:
    """What `consult` concludes for each row, as a frame of the same kind.

    The frame is pandas', Polars', PyArrow's or Dask's. The columns that no rule reads pass
    through, as do those named in `ids`, and a column for each output and each conclusion follows
    them. `top` puts each row's most certain conclusions in the place of those of the conclusions.

    A contradicted statement counts as 0 and gives a warning. With `contradictions`, a last column
    names those of each row.
    """
    require("frames", "credent.score")
    from credent.batch.frames import score_frame
    from credent.batch.scores import ScoreOptions, as_headings

    settings = ScoreOptions(threshold, strict, top, as_headings(ids), contradictions, functions)
    return score_frame(rules, frame, settings.checked(), audit)  # type: ignore[no-any-return]


def require(extra: str, job: str) -> None:
    """Refuses a job if the optional libraries that it needs are not installed."""
    for library in _LIBRARIES[extra]:
        with missing_extra(extra, job):
            import_module(library)
