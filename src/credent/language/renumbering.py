"""Other cfs in the text of a ruleset, with its comments and its layout as they are."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from math import isclose

from attrs import evolve

from credent.errors import Place
from credent.language.entries import THEN
from credent.language.lexer import LET_OUTCOME
from credent.language.lines import Span, read_line
from credent.language.notes import BRACES, EVIDENCE, PARENTHESES, items_in, read_notes
from credent.language.reader import parse_text
from credent.language.settings import Settings
from credent.model.rules import Inference, Ruleset
from credent.values.regexes import regex

_NOTE = regex(f"{BRACES}|{PARENTHESES}")
_NOTES = regex(rf"(?:(?:{_NOTE.pattern})\s*)+")
_KEYS = (*EVIDENCE, "reason", "salience", "threshold", "fixed")

#: Where a number starts and ends in the text, and what takes its place.
_Edit = tuple[int, int, str]


def renumbered(ruleset: Ruleset, cfs: Sequence[float]) -> str | None:
    """Its text with a cf for each inference. None if the text cannot be made to say that.

    No cf changes its sign, and one of 0, 1 or -1 does not change at all.
    """
    text, written = ruleset.text, parse_text(ruleset.text, ruleset.name)
    wanted = [evolve(rule, cf=cf) for rule, cf in zip(ruleset.inferences, cfs)]
    if not _agree(written.inferences, ruleset.inferences):
        return None
    editor, pieces, done = _NoteEditor(written), list[str](), 0
    for place, parts in groupby(zip(written.inferences, cfs), lambda pair: pair[0].place):
        sizes = [(abs(rule.cf), abs(cf)) for rule, cf in parts if 0 < abs(rule.cf) < 1]
        if place and any(old != new for old, new in sizes):
            for start, end, number in sorted(editor.edits(place, deque(sizes))):
                pieces += text[done:start], number
                done = end
    text = "".join(pieces) + text[done:]
    return text if _agree(parse_text(text, ruleset.name).inferences, wanted) else None


def _agree(these: Sequence[Inference], those: Sequence[Inference]) -> bool:
    return len(these) == len(those) and all(
        isclose(one.cf, other.cf, rel_tol=1e-4)
        and evolve(one, cf=other.cf, place=other.place) == other
        for one, other in zip(these, those)
    )


class _NoteEditor:
    def __init__(self, ruleset: Ruleset) -> None:
        self._settings, self._measures = Settings.of(ruleset), ruleset.measures
        self._lines = ruleset.text.replace("\f", " ").splitlines(keepends=True)
        self._starts = [0, *accumulate(map(len, self._lines))]

    def edits(self, rule: Place, sizes: deque[tuple[float, float]]) -> Iterator[_Edit]:
        """`sizes` are those of the rule's cfs, old and new, in the order of its notes."""
        for notes in self._notes_after_then(rule):
            values = read_notes([note for _, note in notes], self._settings, _KEYS, "a conclusion")
            numbers = self._numbers(
                {k: values[k] for k in ("cf", "mb", "md") if k in values}, sizes
            )
            for start, note in notes:
                for key, old, end in items_in(note, self._settings):
                    if key in numbers and not isclose(numbers[key], values[key]):
                        yield start + end - len(old), start + end, _like(old, numbers[key])
            if not sizes:
                return

    def _notes_after_then(self, rule: Place) -> Iterator[list[tuple[int, Span]]]:
        """Those of each outcome, with where each starts in the text."""
        is_past_then = False
        for at in range((rule.line or 1) - 1, len(self._lines)):
            line = read_line(self._lines[at], Place(rule.file, at + 1))
            start = self._starts[at] + self._lines[at].index(line.text)
            then = None if is_past_then else THEN.search(line.bare)
            if is_past_then := is_past_then or bool(then):
                # The parentheses of `LET y = ln(0.5)` hold no certainty.
                bare = LET_OUTCOME.sub(lambda let: "_" * len(let[0]), line.bare)
                for run in _NOTES.finditer(bare, then.end() if then else 0):
                    notes = _NOTE.finditer(line.bare, *run.span())
                    yield [(start + each.start(), line.cut(*each.span())) for each in notes]

    def _numbers(
        self, old: dict[str, float], sizes: deque[tuple[float, float]]
    ) -> dict[str, float]:
        """The new value of each key. Of MB and MD, the larger moves and the smaller stays."""
        if len(old) < 2 or self._measures == "apart" or not all(old.values()):
            moving = (key for key, value in old.items() if sizes and 0 < abs(value) < 1)
            return {key: sizes.popleft()[1] * (1 if old[key] > 0 else -1) for key in moving}
        smaller, larger = sorted(old, key=old.__getitem__)
        if old[smaller] == old[larger] or (old[larger] == 1 and self._measures != "difference"):
            return {}
        _, size = sizes.popleft()
        if self._measures != "difference":
            return {larger: old[smaller] + size * (1 - old[smaller])}
        return {larger: min(old[smaller] + size, 1), smaller: min(old[smaller], 1 - size)}


def _like(old: str, number: float) -> str:
    """As a percentage or with a decimal comma, if the old number was so."""
    is_percentage = old.endswith("%")
    text = f"{round(number * 100 if is_percentage else number, 8):g}" + "%" * is_percentage
    return text.replace(".", ",") if "," in old else text
