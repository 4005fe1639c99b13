"""`forget` with `...`: finds what was told and fits, at the cost of what it finds."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import compress
from typing import Any

from credent.compiler.open_sentences import require_values
from credent.compiler.schemas import UNMENTIONED, Location
from credent.experta_compat.facts import statement_of
from credent.model.statements import Statement, Variable, spell
from credent.model.unify import unify
from credent.runtime.telling import Telling

#: A class and its fields, or None and none; then for each value, whether it is looked up.
_Shape = tuple[type | None, tuple[Any, ...], tuple[bool, ...]]

#: The keys of the statements of one shape, by the values that are looked up.
_Index = dict[tuple[Any, ...], dict[Any, None]]


class ToldIndex:
    """The network's indexes would not do: they lack a told 0, and need a settling first."""

    def __init__(self, session: Telling) -> None:
        self._session = session
        self._indexes: dict[int, dict[_Shape, _Index]] = {}
        session.observe(self._note, ())

    def forget(self, what: Any, source: str | None, parameters: Mapping[str, Any]) -> None:
        session = self._session
        found = [
            at
            for table, each in self._patterns(what, parameters)
            for at in self._fitting(table, each)
        ]
        withdrawals = [change for at in found for change in session.withdrawals(*at, source)]
        if not withdrawals:
            session.program.sources.check(source)
        session.apply(withdrawals)

    def _patterns(self, what: Any, parameters: Mapping[str, Any]) -> list[tuple[int, Statement]]:
        session, vocabulary = self._session, self._session.program.vocabulary
        if not isinstance(what, str):
            session.read(what, parameters)  # It refuses what is no Belief.
            values, kind, fields = statement_of(what)
            terms = tuple(Variable(f"_{at}") if v is ... else v for at, v in enumerate(values))
            if kind is not None:
                schema = vocabulary.classes.get(kind)
                tables = (UNMENTIONED, schema.number) if schema else (UNMENTIONED,)
                return [(table, Statement(terms, kind, fields)) for table in tables]
            what = f"[{spell(Variable(f'_{at}') for at in range(len(terms)))}]"
            parameters = {f"_{at}": value for at, value in enumerate(values)}
        sentence = vocabulary.open_sentence(what)
        require_values(sentence.tokens, parameters)
        given = {n: v for n, v in parameters.items() if v is not ... or n not in sentence.names}
        patterns = [(table, Statement(terms)) for table, terms in sentence.spellings(given)]
        _, stray = patterns[-1]
        if len(patterns) == 1 and session.options.strict and not any(self._fitting(*patterns[0])):
            raise vocabulary.stray(stray)
        return patterns

    def _fitting(self, table: int, pattern: Statement) -> Iterator[Location]:
        terms, kind, fields = pattern
        shape = kind, fields, tuple([not isinstance(each, Variable) for each in terms])
        schema = self._session.program.vocabulary.schemas[table]
        for key in self._index(table, shape).get(_looked_up(pattern, shape), ()):  # type: ignore[arg-type]
            if unify(zip(terms, schema.statement(key).values)) is not None:
                yield table, key

    def _index(self, table: int, shape: _Shape) -> _Index:
        session, indexes = self._session, self._indexes.setdefault(table, {})
        if shape not in indexes:
            indexes[shape], session.observed = {}, {*session.observed, table}
            for change in session.beliefs.all_told(table):
                self._note(table, change.key, True)
        return indexes[shape]

    def _note(self, table: int, key: Any, stands: bool) -> None:
        session = self._session
        if table not in self._indexes or (not stands and session.beliefs.is_told(table, key)):
            return
        statement = session.program.vocabulary.statement(table, key)
        for shape, index in self._indexes[table].items():
            if (values := _looked_up(statement, shape)) is not None:
                keys = index.setdefault(values, {})
                if stands:
                    keys[key] = None
                else:
                    keys.pop(key, None)
                if not keys:
                    del index[values]


def _looked_up(statement: Statement, shape: _Shape) -> tuple[Any, ...] | None:
    """None for a statement of another shape."""
    (values, kind, fields), (wanted_kind, wanted_fields, is_fixed) = statement, shape
    if (kind, fields, len(values)) != (wanted_kind, wanted_fields, len(is_fixed)):
        return None
    return tuple(compress(values, is_fixed))
