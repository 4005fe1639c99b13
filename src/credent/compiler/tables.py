"""The tables that inference rules read: those of the schemas, and the views of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache, partial
from typing import Any

from credent.compiler.emit.guards import blame
from credent.compiler.emit.patterns import locator, row_maker, view_key
from credent.compiler.formulas.compiled import Formulas
from credent.compiler.pattern_index import PatternIndex, canonical, is_projection, item_of
from credent.compiler.schemas import Location, Schema, picker
from credent.compiler.source import Function
from credent.compiler.vocabulary import Vocabulary
from credent.experta_compat.facts import MOST_FORMS
from credent.model.patterns import Pattern
from credent.model.statements import FieldName, Statement, Variable

#: A way to pick some of a statement's values, and for those the views and how to key each.
_Projections = tuple[Callable[[Any], Any], dict[Any, list[tuple[int, Function]]]]


class View:
    """The statements that fit a pattern with literals, fields or checks, keyed by its variables.

    The key of a statement with fields ends with those that the pattern leaves unnamed.
    """

    def __init__(self, table: int, schema: Schema, pattern: Pattern, rule: str) -> None:
        self.table, self.schema, self.pattern, self.rule = table, schema, pattern, rule

    @cached_property
    def row(self) -> Function:
        return row_maker(self.pattern)

    @cached_property
    def literals(self) -> dict[int, Any]:
        """For a sentence: the values that it spells out, by their column in the schema."""
        terms = enumerate(self.schema.key_terms(self.pattern))
        return {column: term for column, term in terms if not isinstance(term, Variable)}

    def shown(self, keys: Iterable[Any], certainties: Mapping[Any, float]) -> dict[Any, float]:
        """For a sentence: the certainties of those of these statements that fit, by its own key."""
        statement, fit, pick, found = self.schema.statement, self.row, self._key_in_row, {}
        for key in keys:
            cf = certainties[key]
            if (row := fit(None, None, item_of(statement(key), cf or 0.0))) is not None:
                found[pick(None, row)] = cf
        return found

    @cached_property
    def _key_in_row(self) -> Function:
        return view_key(self.pattern, ())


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
        #: For a class of beliefs, the `locate` for the fields that it last came with.
        self.locators: dict[type, Function] = {}
        self._locator: Callable[..., Function]
        self._locator = lru_cache(maxsize=MOST_FORMS)(partial(locator, vocabulary))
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
            self.views[pattern] = View(next(self.vocabulary.numbers), schema, pattern, rule)
            self.patterns.add(pattern, self.views[pattern])
            self.viewed.add(schema.number)
        return self.views[pattern].table

    def locate(self, belief: Any) -> tuple[int, Any, Any, Any]:
        """Check a belief, and give its table and key, with its cf and source as they are."""
        kind = type(belief)
        if not (found := kind in self.locators and self.locators[kind](belief)):
            locate = self._locator(kind, *belief)
            if kind in self.vocabulary.classes:
                self.locators[kind] = locate
            found = locate(belief)
        return found  # type: ignore[no-any-return]

    def images(
        self, statement: Statement, cf: float, fail: Callable[[Exception], None]
    ) -> list[Location]:
        """The views that show a statement, and its key in each."""
        values, kind, fields = statement
        images = []
        if kind and (projections := self._projections(kind, fields)) is not None:
            for pick, by_literals in projections:
                for table, key in by_literals.get(pick(values), ()):
                    images.append((table, key(values, None)))
            return images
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
                images.append((view.table, keyings[view](values, row)))
        return images

    def _all_projections(
        self, kind: type, fields: tuple[FieldName, ...]
    ) -> list[_Projections] | None:
        """None unless the literals alone decide which views show such a statement."""
        projections: list[_Projections] = []
        for pick, targets in self.patterns.lookups(kind, fields):
            if not all(is_projection(v.pattern, fields) for each in targets.values() for v in each):
                return None
            at = pick({field: at for at, field in enumerate(fields)})
            by_literals = {
                literals: [(view.table, view_key(view.pattern, fields)) for view in views]
                for literals, views in targets.items()
            }
            projections.append((picker(at if type(at) is tuple else (at,)), by_literals))
        return projections
