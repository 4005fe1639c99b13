"""The facts of a file, checked against each other and against the rules."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from credent.compiler.program import Program
from credent.compiler.schemas import UNMENTIONED, Location
from credent.compiler.vocabulary import sentences_of
from credent.errors import CredentError, Place
from credent.model.rules import Told
from credent.model.statements import Quoted, Statement, tokenize
from credent.values.terms import read_certainty

_new = tuple.__new__

_SPELL_ALIKE = "spell them alike, or quote one if they differ"


class FactChange(NamedTuple):
    """What a source says of a statement from now on. It has been checked."""

    table: int
    key: Any
    #: None withdraws what the source said.
    cf: float | None
    source: str | None = None

    @property
    def location(self) -> Location:
        return self.table, self.key


def changes_for(
    program: Program, facts: Iterable[Told | FactChange], strict: bool, by_file: bool = True
) -> list[FactChange]:
    """Lines that give an input are passed over: `InputSchema.among` reads those.

    With `by_file`, the lines of each file must agree with each other.
    """
    vocabulary = program.vocabulary
    changes: list[FactChange] = []
    file: _File | None = None
    for fact in facts:
        if isinstance(fact, FactChange):
            changes.append(fact)
            continue
        if not isinstance(fact, Told):
            hint = 'give a mapping such as {"it rains": 0.8}'
            raise CredentError(f"{fact!r} is not a fact with a certainty", hint=hint)
        sentence, cf, source, place = fact
        if program.inputs.top and program.inputs.given_by(fact):
            continue
        try:
            table, key, sign = vocabulary.read(sentence)
            if table == UNMENTIONED and strict:
                raise vocabulary.stray(key)
            if source is not None:
                program.sources.check(source)
            cf = read_certainty(cf, program.terms) * sign or 0.0
            changes.append(_new(FactChange, (table, key, cf, source)))
            if by_file and place is not None:
                if file is None or file.name != place.file:
                    file = _File(place.file)
                file.check(changes[-1], fact)
        except CredentError as error:
            raise error.at(place) from None
    return changes


def own_changes(program: Program, strict: bool) -> list[FactChange]:
    """For the facts in the rule files. A later one wins: their text may be spelled from several."""
    rules = program.ruleset
    return rules.kept(
        (own_changes, strict), lambda: changes_for(program, rules.facts, strict, by_file=False)
    )


def check_spelling(program: Program) -> None:
    """Refuse a file whose rules and facts give one name in two letter cases."""
    files: dict[str, _File] = {}

    def note(tokens: Iterable[Any], place: Place | None) -> None:
        if place is not None:
            files.setdefault(place.file, _File(place.file)).note_spelling(tokens, place)

    has_columns = any(schema.places for schema in program.vocabulary.sentences.values())
    for rule, sentence in sentences_of(program.ruleset) if has_columns else ():
        schema = program.vocabulary.sentence_schema(sentence)
        note((sentence.terms[at] for at in schema.places), rule.place if rule else None)
    program.inputs.among(program.ruleset.facts)
    facts = (each for each in program.ruleset.facts if not program.inputs.given_by(each))
    for fact, change in zip(facts, changes_for(program, program.ruleset.facts, False)):
        note(_unquoted_data(change.key, fact.sentence), fact.place)
    check_clashes(program)


def check_clashes(program: Program) -> None:
    """Refuse rules, from any number of files, that spell out one value in two letter cases."""
    for first, second in program.vocabulary.clashes:
        places = (
            r.place for r, each in sentences_of(program.ruleset) if r and second in each.terms
        )
        cause = f'"{second}" differs only in letter case from "{first}" in another rule'
        raise CredentError(cause, next(places, None), _SPELL_ALIKE)


class _File:
    def __init__(self, name: str) -> None:
        self.name = name
        self._told: dict[tuple[int, Any, str | None], tuple[float | None, Told]] = {}
        #: Keys whose spelling has been checked.
        self._noted: set[str] = set()
        self._spellings: dict[str, tuple[str, Place]] = {}

    def check(self, change: FactChange, fact: Told) -> None:
        table, key, cf, source = change
        earlier_cf, earlier = self._told.setdefault((table, key, source), (cf, fact))
        if earlier_cf != cf:
            cause = f'"{fact.sentence}" is {fact.cf:g} here, and {earlier.cf:g} at {earlier.place}'
            raise CredentError(cause, hint="keep one, or name a source for each")
        assert fact.place is not None
        if key not in self._noted:
            self.note_spelling(_unquoted_data(key, fact.sentence), fact.place)
            if type(key) is str and self._spellings.get(key.casefold(), (None,))[0] == key:
                self._noted.add(key)

    def note_spelling(self, tokens: Iterable[Any], place: Place) -> None:
        for token in tokens:
            if type(token) is str:
                first, there = self._spellings.setdefault(token.casefold(), (token, place))
                if first != token:
                    cause = f'"{token}" differs only in letter case from "{first}" at {there}'
                    raise CredentError(cause, place, _SPELL_ALIKE)


def _unquoted_data(key: Any, sentence: str) -> Iterable[Any]:
    if isinstance(key, Statement):
        return ()
    data = key if isinstance(key, tuple) else (key,)
    if sentence.isascii() and '"' not in sentence and "'" not in sentence:
        return data
    quoted = {token for token in tokenize(sentence) if isinstance(token, Quoted)}
    return [token for token in data if token not in quoted]
