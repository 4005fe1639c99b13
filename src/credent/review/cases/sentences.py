"""Relates the statements of a trail, which are text, to the sentences of its rules."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any

from credent.compiler.program import Program, compiled
from credent.errors import CredentError
from credent.model.conditions import patterns_in
from credent.model.patterns import Pattern
from credent.model.rules import Ruleset, outcomes_of, patterns_of
from credent.model.statements import Statement, Variable, fold, may_agree, tokenize
from credent.review.playback.unmasking import spellings_of
from credent.trail.pseudonyms import Pseudonyms, is_pseudonym

_REMEMBERED = 4096
_ANY = Variable("any")


@lru_cache(_REMEMBERED)
def tokens_of(text: str) -> tuple[Any, ...]:
    try:
        return tokenize(text)
    except CredentError:
        return ()


class TypedSentence:
    """As a reviewer types it: in any letter case, with variables, and with masked values."""

    def __init__(self, text: str, pseudonyms: Pseudonyms | None) -> None:
        def forms(token: Any) -> set[Any]:
            hidden = map(pseudonyms.of, {token, *spellings_of(token)}) if pseudonyms else ()
            return {fold(token), *hidden}

        self.text, self._has_key = text, pseudonyms is not None
        self._tokens = [None if isinstance(t, Variable) else forms(t) for t in tokens_of(text)]

    def fits(self, statement: str) -> bool:
        return statement == self.text or self.meets(tokens_of(statement))

    def may_fit(self, statement: str) -> bool:
        """Whether it would, if its pseudonyms stood for the right words, which cannot be known."""
        if self._has_key or "anon_" not in statement:
            return False
        return self.meets([_ANY if is_pseudonym(each) else each for each in tokens_of(statement)])

    def meets(self, terms: Sequence[Any]) -> bool:
        return len(terms) == len(self._tokens) and all(
            allowed is None or isinstance(term, Variable) or fold(term) in allowed
            for term, allowed in zip(terms, self._tokens)
        )


class RuleSentences:
    """Those of one ruleset."""

    def __init__(self, ruleset: Ruleset) -> None:
        self.ruleset, self._program = ruleset, compiled(ruleset)
        self.is_read = lru_cache(_REMEMBERED)(self._is_read)
        self.wording = lru_cache(_REMEMBERED)(self._wording)

    @classmethod
    def of(cls, ruleset: Ruleset) -> RuleSentences:
        return ruleset.kept(cls, cls, ruleset)

    @cached_property
    def mentioned(self) -> list[Pattern]:
        return _distinct(each for rule in self.ruleset.rules for each in patterns_of(rule))

    @cached_property
    def choices(self) -> dict[str, list[str]]:
        """The sentences of each `one of`."""
        statement, choices = self._program.vocabulary.statement, self._program.tables.choices
        return {name: [str(statement(*at)) for at in choices[name].values()] for name in choices}

    def grounds(self) -> set[str]:
        """The wordings of the conclusions that are no verdicts."""
        return {str(each) for each in self._outcomes if self._is_read(str(each))}

    @cached_property
    def _outcomes(self) -> list[Pattern]:
        return _distinct(each for rule in self.ruleset.rules for each in outcomes_of(rule))

    @cached_property
    def _classes_read(self) -> set[str]:
        patterns = (p for rule in self.ruleset.inferences for p in patterns_in(rule.premise))
        return {each.kind.__name__ for each in patterns if each.kind}

    def _is_read(self, statement: str) -> bool:
        """Whether it is a step on the way to other conclusions, and so no verdict."""
        name, parenthesis, _ = statement.partition("(")
        if parenthesis and name in self._classes_read:
            return True
        return is_read_by_rules(self._program, Statement(tokens_of(statement)))

    def _wording(self, statement: str) -> str:
        """As the first rule that could conclude or assert it has it, with its variables."""
        name, tokens = statement.partition("(")[0], tokens_of(statement)
        for pattern in self._outcomes:
            if pattern.kind.__name__ == name if pattern.kind else may_agree(pattern.terms, tokens):
                return str(pattern)
        return f"{name}(...)" if name.isidentifier() and name != statement else "other statements"


def is_read_by_rules(program: Program, statement: Statement) -> bool:
    table, _ = program.vocabulary.locate(statement)
    readers = () if statement.kind else program.wiring.readers.get(table, ())
    return any(not program.is_hidden(rule.target) for rule, _ in readers)


def _distinct(patterns: Iterable[Pattern]) -> list[Pattern]:
    return [*{str(each): each for each in patterns}.values()]
