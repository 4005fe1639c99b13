"""Masks the words of a sentence as it spells them, so that most events need no masked copy."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import groupby
from typing import Any

from credent.events import Event, Firing
from credent.model.statements import Statement
from credent.trail.chain import Record
from credent.trail.masking import Masker
from credent.trail.memo import Memo
from credent.trail.records import NotText, RecordMaker, is_bare_assertion
from credent.trail.values import encode_checked


class MaskedRecordMaker(RecordMaker):
    """For events that the masker has learned from."""

    def __init__(self, masker: Masker) -> None:
        self._masker, self._plain = masker, RecordMaker(encode_checked)
        self._word = Memo(partial(_spelled, masker, self._plain)).__getitem__

    def records(self, events: Iterable[Event]) -> Iterator[Record]:
        for is_usual, run in groupby(events, _is_usual):
            if is_usual and self._masker.is_word_for_word:
                yield from super().records(run)
            else:
                yield from self._plain.records(map(self._masker.event, run))

    def fact(self, fact: Any) -> Record:
        if self._masker.is_word_for_word and type(fact) is Statement and not fact.kind:
            try:
                return {"statement": " ".join(map(self._word, fact.values))}
            except NotText:
                pass
        return self._plain.fact(self._masker.fact(fact))


def _is_usual(event: Event) -> bool:
    return type(event) is Firing or is_bare_assertion(event)


def _spelled(masker: Masker, plain: RecordMaker, word: Any) -> str:
    if not isinstance(word, str):  # How a number is shown depends on its place.
        raise NotText
    return plain._word(masker.elsewhere(word))
