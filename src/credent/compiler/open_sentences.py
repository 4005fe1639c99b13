"""A sentence with variables that a program fills in again and again. It is parsed only once."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from credent.compiler.schemas import UNMENTIONED, SentenceSchema, Tokens
from credent.compiler.splitting import Reading
from credent.errors import CredentError
from credent.model.statements import (
    Variable,
    as_token,
    is_literal,
    may_agree,
    spell,
    tokenize,
    without_not,
)


class OpenSentence:
    def __init__(self, text: str, schemas: Collection[SentenceSchema]) -> None:
        self.tokens, self.sign = tokenize(text), 1.0
        #: Those of the statements that it may stand for.
        self.schemas = [each for each in schemas if may_agree(self.tokens, each.words)]
        turned = None if is_literal(text) else without_not(self.tokens)
        if turned and not any(without_not(each.words) for each in self.schemas):
            self.tokens, self.sign = turned, -1.0
            self.schemas = [each for each in schemas if may_agree(turned, each.words)]
        self.names = {token.name for token in self.tokens if isinstance(token, Variable)}
        #: The one table that takes it whatever its values, if there is such a table.
        self._table: int | None = None
        if len(self.schemas) == 1 and not turned:
            self._find_columns(self.schemas[0])

    def read(self, parameters: Mapping[str, Any]) -> Reading | None:
        """What `Vocabulary.read` gives, or None if that takes a search."""
        if self._table is None or parameters.keys() != self.names:
            return None
        key = self._data.copy()
        for column, name in self._columns:
            value = parameters[name]
            is_token = type(value) is int or (type(value) is str and value.isascii())
            key[column] = value if is_token else _token(name, value)
        return self._table, key[0] if len(key) == 1 else tuple(key), 1.0

    def spellings(self, parameters: Mapping[str, Any]) -> Iterator[tuple[int, tuple[Any, ...]]]:
        """Each table that may hold what it stands for, with its terms as that table spells them."""
        tokens = with_values(self.tokens, parameters)
        for schema in self.schemas:
            if may_agree(tokens, schema.words):
                pairs = zip(schema.as_spelled(tokens), schema.words)
                own = (t if Variable in (type(t), type(word)) else word for t, word in pairs)
                yield schema.number, tuple(own)
        yield UNMENTIONED, tokens

    def _find_columns(self, schema: SentenceSchema) -> None:
        self._data = [as_token(self.tokens[at]) for at in schema.places]
        data = enumerate(self._data)
        self._columns = [(at, each.name) for at, each in data if isinstance(each, Variable)]
        is_all_data = len(self._columns) == [*map(type, self.tokens)].count(Variable)
        if is_all_data and schema.admits_any and not schema.spellings:
            self._table = schema.number


def with_values(tokens: Tokens, parameters: Mapping[str, Any]) -> tuple[Any, ...]:
    """A variable for which there is no parameter stays."""
    for name in parameters:
        if Variable(name) not in tokens:
            raise CredentError(f'"{spell(tokens)}" has no variable ?{name}')
    values = {name: _token(name, value) for name, value in parameters.items()}
    return tuple([values.get(t.name, t) if isinstance(t, Variable) else t for t in tokens])


def require_values(tokens: Tokens, parameters: Mapping[str, Any]) -> None:
    for token in tokens:
        if isinstance(token, Variable) and token.name not in parameters:
            raise CredentError(f'"{spell(tokens)}" needs a value for {token}')


def _token(name: str, value: Any) -> Any:
    if value is ...:
        raise CredentError(f"?{name} needs a value here", hint="only forget takes ... for any")
    try:
        if value in {value: None} and value == value:
            return as_token(value)
    except TypeError:
        pass
    raise CredentError(f"{value!r} cannot stand for ?{name}", hint="give a word or a number")
