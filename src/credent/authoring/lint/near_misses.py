"""Two sentences that were probably meant as one statement. Their evidence is never merged."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

from attrs import define, field

from credent.authoring.lint.claims import Claim, Outlines, Role, outline, overlap
from credent.authoring.lint.clauses import about
from credent.authoring.lint.findings import LintFinding, LintKind, cite, finding
from credent.authoring.lint.wording import BLANK, Slip, Words, keys_of, slip_between, words_of
from credent.compiler.program import Program
from credent.compiler.vocabulary import sentences_of
from credent.model.patterns import Pattern
from credent.model.rules import Action, Assert, Inference, ModelRule

#: More wordings than this with one key are a series, such as `statea`, `stateb` and so on.
_SERIES = 4


@define(eq=False)
class _Wording:
    sentence: Pattern
    claim: Claim
    words: Words
    position: int
    first: ModelRule
    #: The rules that use it, by name and place, since one with two conclusions is two inferences.
    rules: set[Hashable] = field(factory=set)
    concluded: bool = False
    read: bool = False
    #: A table lists it under a code of its own.
    coded: bool = False


def near_misses(program: Program) -> Iterator[LintFinding]:
    wordings = _wordings(program)
    index: dict[Hashable, list[_Wording]] = {}
    for wording in wordings:
        for key in set(keys_of(wording.words)):
            index.setdefault(key, []).append(wording)
    for wording in wordings:
        for other, slip in _slips(wording, index).items():
            if _is_suspect(wording, other, slip, index):
                yield _near_miss(wording, other)


def _wordings(program: Program) -> list[_Wording]:
    """Each sentence once, whatever its letter case and the names of its variables."""
    found: dict[Hashable, _Wording] = {}
    given: list[Claim] = []
    wanted: list[Claim] = []
    for rule, sentence in sentences_of(program.ruleset):
        key = outline(about(sentence, Role.FOR, program.vocabulary))
        if rule is None:
            if key in found:
                found[key].coded = True
            continue
        if key not in found:
            found[key] = _Wording(sentence, key, words_of(sentence.terms), len(found), rule)
        found[key].rules.add((rule.name, rule.place))
        (given if _gives(rule, sentence) else wanted).append(key)
    concluded, read = Outlines(given), Outlines(wanted)
    for wording in found.values():
        wording.concluded = any(concluded.covering(wording.claim))
        wording.read = any(read.covering(wording.claim))
    return list(found.values())


def _gives(rule: ModelRule, sentence: Pattern) -> bool:
    if isinstance(rule, Inference):
        return rule.conclusion is sentence
    effects = rule.effects if isinstance(rule, Action) else ()
    return any(isinstance(each, Assert) and each.pattern is sentence for each in effects)


def _slips(wording: _Wording, index: dict[Hashable, list[_Wording]]) -> dict[_Wording, Slip]:
    """The wordings that differ by one slip, also if they have a variable for its first word."""
    readings = [wording.words]
    if len(wording.words) > 2 and wording.words[0] != BLANK:
        readings.append((BLANK, *wording.words[1:]))
    slips = {}
    for words in readings:
        groups = (index.get(key, ()) for key in keys_of(words))
        for other in dict.fromkeys(w for group in groups if len(group) <= _SERIES for w in group):
            slip = slip_between(words, other.words)
            if slip and not overlap(wording.claim, other.claim):
                slips[other] = slip
    return slips


def _is_suspect(
    one: _Wording, other: _Wording, slip: Slip, index: dict[Hashable, list[_Wording]]
) -> bool:
    told_apart = (one.coded and other.coded) or not one.rules.isdisjoint(other.rules)
    if told_apart or not (one.concluded or other.concluded):
        return False
    if slip is Slip.LETTER:
        return min(len(one.rules), len(other.rules)) == 1
    if slip is Slip.INSERTION:
        # Two conclusions may well be `flu` and `bird flu`, but here a chain has a missing link.
        return {(w.concluded, w.read) for w in (one, other)} == {(True, False), (False, True)}
    if slip is Slip.TAIL:
        longer = max(one.words, other.words, key=len)
        return not _has_sibling(longer, index.get(longer[:-1], ()))
    return True


def _has_sibling(words: Words, relatives: Sequence[_Wording]) -> bool:
    """`guilty of theft` beside `guilty of murder` is a kind of `guilty`, and no slip for it."""
    return any(
        each.words[:-1] == words[:-1] and not slip_between(each.words, words) for each in relatives
    )


def _near_miss(one: _Wording, other: _Wording) -> LintFinding:
    """It is reported at the rarer wording, which is more likely to be the mistake."""
    odd, usual = sorted((one, other), key=lambda each: (len(each.rules), -each.position))
    message = (
        f'"{odd.sentence}" in {odd.first.name} and "{usual.sentence}" in'
        f" {cite(usual.first, odd.first)} are two statements"
    )
    hint = "if they mean the same, word them alike, or their evidence never meets"
    if bool(odd.sentence.variables) != bool(usual.sentence.variables):
        hint += "; a variable stands for exactly one word"
    return finding(LintKind.NEAR_MISS, message, hint, odd.first, usual.first)
