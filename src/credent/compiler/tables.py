"""The tables that inference rules read: the shapes, and the views of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import Any

from credent.compiler.emit.guards import blame
from credent.compiler.emit.source import Function, Source, key_of, row_of
from credent.compiler.pattern_index import (
    Sieve,
    canonical,
    fields_of,
    is_projection,
    item_of,
    row_maker,
)
from credent.compiler.schemas import FIRST_SHAPE, LOOSE, PLAIN
from credent.compiler.vocabulary import Vocabulary
from credent.experta_compat.facts import MOST_FORMS
from credent.model.conditions import Pattern
from credent.model.statements import FieldName, Statement


class View:
    """The statements that fit a pattern with literals, fields or checks, keyed by its variables.

    The key of a statement with fields ends with those that the pattern leaves unnamed.
    """

    def __init__(self, table: int, pattern: Pattern, rule: str) -> None:
        self.table, self.pattern, self.rule = table, pattern, rule

    @cached_property
    def row(self) -> Function:
        return row_maker(self.pattern)

    def keying(self, fields: tuple[FieldName, ...]) -> Function:
        """`key(values, row)`, for statements with these fields. A projection needs no row."""
        source, pattern = Source("key", "values, row"), self.pattern
        if pattern.kind and is_projection(pattern, fields):
            parts = [f"values[{fields.index(field)}]" for field in pattern.fields]
        else:
            parts = [f"row[{at}]" for at, _ in enumerate(pattern.variables, 2)]
        unnamed = ((at, name) for at, name in enumerate(fields) if name not in fields_of(pattern))
        rest = (
            f"({source.constant('field', name, (name,))}, values[{at}])" for at, name in unnamed
        )
        source.line(f"return {key_of([*parts, row_of(rest)] if pattern.kind else parts)}")
        return source.function()


class Tables:
    """Numbers the tables that rules read: the shapes first, and then the views of them."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.views: dict[Pattern, View] = {}
        self.sieve: Sieve[View] = Sieve()
        #: The shapes that have views.
        self.viewed: set[int] = set()
        self._projections = lru_cache(maxsize=MOST_FORMS)(self._all_projections)
        #: For the statements with some fields, the function that keys them in each view.
        self._keyings: Callable[..., dict[View, Function]] = lru_cache(maxsize=MOST_FORMS)(
            lambda fields: {}
        )
        self.first_view = FIRST_SHAPE + len(vocabulary.shapes)

    def table_of(self, pattern: Pattern, rule: str) -> int:
        source = PLAIN if pattern.plain else LOOSE
        if pattern.kind is None:
            shape = self.vocabulary.shape_of(pattern)
            source = shape.number
            if not (pattern.checks or pattern.certainty) and (
                len(pattern.variables) == len(shape.places)
            ):
                return source
        pattern = canonical(self.vocabulary.respelled(pattern))
        if pattern not in self.views:
            self.views[pattern] = View(self.first_view + len(self.views), pattern, rule)
            self.sieve.add(pattern, self.views[pattern])
            self.viewed.add(source)
        return self.views[pattern].table

    def images(
        self, statement: Statement, cf: float, fail: Callable[[Exception], None]
    ) -> Iterator[tuple[int, Any]]:
        """The views that show a statement, and its key in each."""
        values, kind, fields = statement
        if kind and (projections := self._projections(kind, fields)) is not None:
            for table, key in projections:
                yield table, key(values, None)
            return
        item = item_of(statement, cf or 0.0)
        for view in self.sieve.sift(statement, item):
            try:
                row = view.row(None, None, item)
            except Exception as error:
                blame(error, "a predicate", view.rule, {"fact": str(statement)})
                fail(error)
                continue
            if row is not None:
                keyings = self._keyings(fields)
                if view not in keyings:
                    keyings[view] = view.keying(fields)
                yield view.table, keyings[view](values, row)

    def _all_projections(
        self, kind: type, fields: tuple[FieldName, ...]
    ) -> list[tuple[int, Function]] | None:
        """None unless each view that might show such a statement shows every one."""
        meshes = self.sieve.meshes(kind, fields)
        views = [view for _, targets in meshes for group in targets.values() for view in group]
        if all(is_projection(view.pattern, fields) for view in views):
            return [(view.table, view.keying(fields)) for view in views]
        return None
