"""Sentences that were probably meant to test a value or to give one, and so silently do neither."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from credent.authoring.lint.findings import LintFinding, LintKind, finding
from credent.authoring.lint.names import DeclaredNames, sentences_read
from credent.compiler.inputs import prefixes
from credent.compiler.program import Program
from credent.files import is_table_name
from credent.model.expressions import Name, spell_constant
from credent.model.inputs import NAME
from credent.model.patterns import Pattern
from credent.model.rules import Inference, ModelRule
from credent.model.statements import fold
from credent.values.kinds import NUMBER, TAKEN_AS, TEXT
from credent.values.near_misses import NearMisses

_COMPARES = re.compile(
    rf"(?P<name>{NAME}(?: {NAME}){{,2}}) ?(?P<sign>[<>]=?|[=!]=|<>|[=≠≤≥]) ?(?P<value>\S+)"
)
_BRACKETED = re.compile(r"\[[^\[\]\n]*\]")
_VERBS = frozenset({"is", "equals"})


def plain_sentences(program: Program, names: DeclaredNames) -> Iterator[LintFinding]:
    """Each is reported once. One that is in square brackets, concluded or told is meant."""
    ruleset = program.ruleset
    declared = {fold(name): name for name in (*program.inputs.top, *program.decisions)}
    typos = _Typos(program, declared.values())
    seen = {_squeezed(each[1:-1]) for each in _BRACKETED.findall(ruleset.text)}
    for rule in ruleset.rules:
        if rule.place and is_table_name(rule.place.file) and isinstance(rule, Inference):
            continue
        for sentence in (each for each in sentences_read(rule) if _squeezed(each) not in seen):
            seen.add(_squeezed(sentence))
            name = declared.get(fold(sentence.terms[0]))
            hint = _as_test(program, name, sentence) if name else _as_input(program, sentence)
            hint = hint or (typos.hint(sentence) if declared else None)
            if hint and not names.is_given(sentence):
                yield _plain(rule, sentence, "holds only if it is told in those words", hint)
        if declared and isinstance(rule, Inference) and not (said := rule.conclusion).kind:
            name = declared.get(fold(said.terms[0]), "")
            values = names.values_of(Name(name)) if name in program.decisions else None
            is_like = values and len(said.terms) == 3 and _as_test(program, name, said)
            if is_like and _squeezed(said) not in seen and not names.is_read(said):
                hint = f"for that, write: LET {name} = {spell_constant(said.terms[2])}"
                yield _plain(rule, said, f"does not give {name} a value", hint)


class _Typos:
    """Finds a misspelt name at the start of a sentence, or a misspelt list after its `in`."""

    def __init__(self, program: Program, names: Collection[str]) -> None:
        self._names = NearMisses(names)
        self._lists = NearMisses(n for n in names if program.formulas.value(Name(n)).type.item)
        self._known = {fold(each) for name in names for each in (name, *prefixes(name))}

    def hint(self, sentence: Pattern) -> str | None:
        words = [fold(term) if isinstance(term, str) else "" for term in sentence.terms]
        last = words[-1] if words[-2:-1] == ["in"] else ""
        for word, among in ((words[0], self._names), (last, self._lists)):
            name = among.meant_by(word) if word and word not in self._known else None
            # A first letter makes another word, as with `page` and `age`.
            if name and fold(name)[0] == word[0]:
                return f'did you mean "{name}" for "{word}"? Square brackets keep a sentence'
        return None


def _squeezed(sentence: object) -> str:
    return "".join(str(sentence).casefold().split())


def _as_input(program: Program, sentence: Pattern) -> str | None:
    """`age >= 18`, where nothing is declared."""
    found = None if program.ruleset.has_data else _COMPARES.fullmatch(str(sentence))
    if found is None:
        return None
    kinds = (kind for kind, take in TAKEN_AS.items() if take(found["value"]) is not None)
    kind = next(kinds)
    if kind == TEXT and found["sign"] not in ("=", "==", "!=", "<>", "≠"):
        kind = NUMBER
    declaration = f"INPUT {found['name'].replace(' ', '_')}: {kind}"
    return f"to compare a value, declare it: {declaration}; square brackets keep a sentence"


def _as_test(program: Program, name: str, sentence: Pattern) -> str | None:
    """`route is pay` or `age is past 18`, whose last word is a value of the name's type."""
    _, *words = sentence.terms
    kind = program.formulas.value(Name(name)).type
    if len(words) < 2 or fold(words[0]) not in _VERBS or kind.kind not in TAKEN_AS:
        return None
    if name in program.tables.choices or (kind.kind == TEXT and len(words) > 2):
        return None
    if (value := TAKEN_AS[kind.kind](words[-1])) is None:
        return None
    sign = "=" if len(words) == 2 else ">"
    return f"to test its value, write a comparison such as: {name} {sign} {spell_constant(value)}"


def _plain(rule: ModelRule, sentence: Pattern, effect: str, hint: str) -> LintFinding:
    message = f'"{sentence}" in {rule.name} is a sentence, and {effect}'
    return finding(LintKind.PLAIN_SENTENCE, message, hint, rule)
