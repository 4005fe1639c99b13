"""The tables that inference rules read: those of the schemas, and the views of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import Any

from credent.compiler.emit.guards import blame
from credent.compiler.emit.patterns import row_maker, view_key
from credent.compiler.formulas.compiled import Formulas
from credent.compiler.pattern_index import PatternIndex, canonical, is_projection, item_of
from credent.compiler.source import Function
from credent.compiler.vocabulary import Vocabulary
from credent.experta_compat.facts import MOST_FORMS
from credent.model.patterns import Pattern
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


class Tables:
    """Gives each pattern the table that it reads: that of its schema, or a view of that."""

    def __init__(self, vocabulary: Vocabulary, formulas: Formulas) -> None:
        self.vocabulary, self.formulas = vocabulary, formulas
        #: For each `one of`, where the sentence of each choice is kept.
        self.choices = {
            each.name: {c: vocabulary.location_of(each.sentence(c), {}) for c in each.choices}
            for each in formulas.inputs.chosen
        }
        #: The way back: by table and key, the name of the input.
        self.chosen: dict[int, dict[Any, str]] = {}
        for name, locations in self.choices.items():
            for table, key in locations.values():
                self.chosen.setdefault(table, {})[key] = name
        self.views: dict[Pattern, View] = {}
        self.patterns: PatternIndex[View] = PatternIndex()
        #: The tables that have views.
        self.viewed: set[int] = set()
        self._projections = lru_cache(maxsize=MOST_FORMS)(self._all_projections)
        #: For the statements with some fields, the function that keys them in each view.
        self._keyings: Callable[..., dict[View, Function]]
        self._keyings = lru_cache(maxsize=MOST_FORMS)(lambda fields: {})

    def table_of(self, pattern: Pattern, rule: str) -> int:
        schema = self.vocabulary.schema_of(pattern)
        if schema.is_read_whole(pattern):
            return schema.number
        pattern = canonical(self.vocabulary.respelled(pattern))
        if pattern not in self.views:
            self.views[pattern] = View(next(self.vocabulary.numbers), pattern, rule)
            self.patterns.add(pattern, self.views[pattern])
            self.viewed.add(schema.number)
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
        for view in self.patterns.candidates(statement, item):
            try:
                row = view.row(None, None, item)
            except Exception as error:
                blame(error, "a predicate", view.rule, {"fact": str(statement)})
                fail(error)
                continue
            if row is not None:
                keyings = self._keyings(fields)
                if view not in keyings:
                    keyings[view] = view_key(view.pattern, fields)
                yield view.table, keyings[view](values, row)

    def _all_projections(
        self, kind: type, fields: tuple[FieldName, ...]
    ) -> list[tuple[int, Function]] | None:
        """None unless each view that might show such a statement shows every one."""
        lookups = self.patterns.lookups(kind, fields)
        views = [view for _, targets in lookups for group in targets.values() for view in group]
        if all(is_projection(view.pattern, fields) for view in views):
            return [(view.table, view_key(view.pattern, fields)) for view in views]
        return None
