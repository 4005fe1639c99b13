"""Rules that were added to a live engine, and wait to be compiled.

Compiling costs as much as all of an engine's rules, so rules that are added in a row are compiled
together, when the engine is next used. Only rules that cannot be refused by then may wait.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from math import inf
from typing import Any

from credent.compiler.pattern_index import kind_of, literals_of
from credent.compiler.program import Program, compiled
from credent.compiler.vocabulary import sentences_of
from credent.engine.rulebook import Rulebook, check_sources
from credent.errors import CredentError
from credent.language.combining import RuleNames
from credent.model.conditions import patterns_in
from credent.model.patterns import Pattern
from credent.model.rules import Inference, Ruleset
from credent.model.statements import Variable, as_token, fold
from credent.model.unify import Literals, OverlapIndex


class Additions:
    def __init__(self, rulebook: Rulebook, has_facts: bool) -> None:
        self._rulebook, self._has_facts = rulebook, has_facts
        self._texts: list[Ruleset] = []
        self._python: dict[str, Any] = {}
        self._names = RuleNames()
        self._names.take(rulebook.text)
        self._last_serial = -inf
        self._readers, self._writers = OverlapIndex[Inference](), OverlapIndex[Inference]()
        self._spellings = _Spellings()
        self._spellings.add(rulebook.program.ruleset)
        for rule in rulebook.program.ruleset.inferences:
            self._index(rule)

    def take(self, texts: Sequence[Ruleset], python: Mapping[str, Any]) -> bool:
        """Add these rules to those that wait. After it gives False, call only `rulebook`."""
        if any(each.has_data for each in (self._rulebook.text, *texts)):
            return False
        try:
            programs = [*map(compiled, texts), Rulebook(Ruleset(), python).program]
            for program in programs:
                check_sources(program.ruleset.rules, self._rulebook.program)
            numbered = [r.name for text in texts for r in self._names.take(text, True).rules]
        except CredentError:
            return False
        in_python = self._rulebook.python, self._python
        if any(name in each for name in numbered for each in (*in_python, python)):
            return False
        if any(name in each for name in python for each in (*in_python, self._names)):
            return False
        if any(each._wrapped is None for each in python.values() if hasattr(each, "_wrapped")):
            return False
        if not (self._keeps_the_order(texts, python) and all(map(self._is_harmless, programs))):
            return False
        self._texts += texts
        self._python.update(python)
        return True

    def rulebook(self) -> Rulebook | None:
        """All the rules, compiled. None if none were added."""
        waiting = self._texts or self._python
        return self._rulebook.plus(self._texts, self._python) if waiting else None

    def _keeps_the_order(self, texts: Sequence[Ruleset], python: Mapping[str, Any]) -> bool:
        """Ties go to the rule that was added first, and compiling puts text before Python."""
        serials = [getattr(rule, "_serial", -inf) for rule in python.values()]
        last, self._last_serial = self._last_serial, max([self._last_serial, *serials])
        overtakes = self._python and any(text.actions for text in texts)
        return not overtakes and all(serial > last for serial in serials)

    def _is_harmless(self, program: Program) -> bool:
        """Whether it holds only rules, which close no loop and run no predicate on a fact."""
        rules = program.ruleset
        if rules.facts or rules.terms or rules.sources or rules.aliases:
            return False
        if rules.threshold is not None or rules.measures is not None:
            return False
        if any(rule.computed for rule in program.derivations):
            return False
        self._spellings.add(rules)
        if self._spellings.may_clash:
            return False
        has_tests = any(branch.eager for branch in program.branches)
        if self._has_facts and (has_tests or any(alpha.pattern.checks for alpha in program.uses)):
            return False
        return not any(map(self._closes_a_loop, rules.inferences))

    def _closes_a_loop(self, new: Inference) -> bool:
        self._index(new)
        if not any(any(self._writers.find(*_key(each))) for each in patterns_in(new.premise)):
            return False
        reached, seen = [new], set()
        for rule in reached:
            for reader in self._readers.find(*_key(rule.conclusion)):
                if reader is new:
                    return True
                if id(reader) not in seen:
                    seen.add(id(reader))
                    reached.append(reader)
        return False

    def _index(self, rule: Inference) -> None:
        self._writers.add(*_key(rule.conclusion), rule)
        for pattern in patterns_in(rule.premise):
            self._readers.add(*_key(pattern), rule)


class _Spellings:
    """Watches for a word in two letter cases, in places where some sentence has a variable."""

    def __init__(self) -> None:
        self.may_clash = False
        self._first: dict[str, str] = {}
        #: A place is a sentence's length and a position. Words wait until theirs has a variable.
        self._waiting: dict[tuple[int, int], list[str]] = {}
        self._variable_places: set[tuple[int, int]] = set()

    def add(self, rules: Ruleset) -> None:
        for _, sentence in sentences_of(rules):
            for at, term in enumerate(sentence.terms):
                place = len(sentence.terms), at
                if isinstance(term, Variable):
                    self._variable_places.add(place)
                elif isinstance(term, str):
                    self._waiting.setdefault(place, []).append(term)
                for word in self._waiting.pop(place, ()) if place in self._variable_places else ():
                    self.may_clash |= self._first.setdefault(fold(word), word) != word


def _key(pattern: Pattern) -> tuple[Hashable, Literals]:
    literals = literals_of(pattern)
    return kind_of(pattern), {field: fold(as_token(each)) for field, each in literals.items()}
