"""Reads the questions for symptoms, and the descriptions and advice for diseases."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress

from credent.errors import CredentError
from credent.knowledge_tables.columns import Column
from credent.knowledge_tables.glossary import Glossary
from credent.knowledge_tables.headings import Topic, words_of
from credent.knowledge_tables.mapping import Content, Side, Table
from credent.knowledge_tables.premises import collected
from credent.language.writing import spell_condition
from credent.model.patterns import Pattern
from credent.model.rules import Caption
from credent.tabular.cells import is_number
from credent.tabular.markup import plain_text

_ADVICE_WORDS = words_of(
    """advice solution treatment prevention recommendation remedy remedies cure therapy suggestion
    solusi saran srn penanganan pengobatan pencegahan pengendalian penanggulangan rekomendasi
    perawatan perbaikan anjuran tindakan terapi obat"""
)
_DESCRIPTION_WORDS = words_of("det desk definition explanation cause penyebab pengertian info")
_PICTURE_WORDS = words_of("image img photo picture file url gambar foto")
_WORDED = (Content.LIST, Content.RULES, Content.RULE_PARTS)


def is_advice(title: str) -> bool:
    return bool(words_of(title) & _ADVICE_WORDS)


def read_captions(
    tables: Sequence[Table],
    glossary: Glossary,
    sentences: Mapping[Pattern, Pattern],
    *,
    asked: Collection[Pattern],
    concluded: Collection[Pattern],
) -> tuple[tuple[Caption, ...], tuple[Caption, ...]]:
    """The questions and the advice. A symptom keeps the first question that it gets."""
    questions: dict[object, Caption] = {}
    advice: dict[object, Caption] = {}
    for table in (each for each in tables if each.content in _WORDED):
        for side in table.sides:
            is_disease = side.kind is Topic.DISEASE
            wanted, found = (concluded, advice) if is_disease else (asked, questions)
            for column in _columns(table, side):
                for statement, text, row in _texts(table, side, column, glossary):
                    if statement in wanted:
                        subject = spell_condition(sentences[statement])
                        key = (statement, text) if is_disease else statement
                        found.setdefault(key, Caption(subject, text, table.grid.place(row)))
                        table.taken.update((side.key, column))
    order = {
        spell_condition(sentences[each]): at
        for at, each in enumerate(sentences)
        if advice and each in concluded
    }
    return tuple(questions.values()), tuple(
        sorted(advice.values(), key=lambda each: order[each.subject])
    )


def _columns(table: Table, side: Side) -> Iterator[Column]:
    """In a table of rules, a text that differs among a disease's rows is about the single rule."""
    for column in table.spare:
        words = words_of(column.title)
        if side.kind is Topic.DISEASE:
            describes = Topic.DESCRIPTION in column.heading.topics or words & _DESCRIPTION_WORDS
            is_own = len(table.sides) == 1 or Topic.DISEASE in (table.topic, *column.heading.topics)
            fits = is_advice(column.title) or bool(describes and is_own)
            fits &= Topic.SYMPTOM not in column.heading.topics
        else:
            fits = column.topic is Topic.QUESTION and len(table.premises) == 1
        if fits and not (column.says_code or words & _PICTURE_WORDS or column.mostly(is_number)):
            is_name = column in table.taken
            if not is_name and (len(table.sides) == 1 or _belongs(table, column, side)):
                yield column


def _belongs(table: Table, column: Column, side: Side) -> bool:
    rows = (row.cells for row in table.grid.rows if column.is_filled(row))
    pairs = {(cells[side.key.index], cells[column.index]) for cells in rows}
    return len(pairs) == len(dict(pairs))


def _texts(
    table: Table, side: Side, column: Column, glossary: Glossary
) -> Iterator[tuple[Pattern, str, int]]:
    seen = set()
    for row in table.grid.rows:
        name, cell = pair = row.cells[side.key.index], row.cells[column.index]
        if name and column.is_filled(row) and row.number not in table.skipped and pair not in seen:
            seen.add(pair)
            with suppress(CredentError):
                lines = collected(cell) if cell.startswith('["') or cell == "[]" else None
                text = plain_text(cell if lines is None else "\n".join(lines))
                if text and (statement := glossary.find(side.kind, name)):
                    yield statement, text, row.number
