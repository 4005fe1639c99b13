"""Cuts a rule into keywords, parentheses, notes and sentences, and reads a sentence."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from credent.language.declarations import LET, Declared
from credent.language.expression_lexer import without_calls
from credent.language.lines import Lexeme, Span, keyword
from credent.language.notes import BRACES, PARENTHESES
from credent.language.strict import USE_BRACKETS
from credent.model.patterns import Pattern
from credent.model.statements import FULL_STOPS, is_literal, trim, without_not
from credent.values.regexes import regex

ACTIONS = ("ASSERT", "RETRACT", "CALL", "HALT")

_CONNECTIVES = "(?ai:if|then|and|or)|ELSE"
# Looking at the first character before all the alternatives halves the time of a search.
_IN_PREMISE = regex(
    r"(?=[iItTaAoOE{};])"
    rf"(?:(?P<word>{keyword(_CONNECTIVES)})[:,]?|(?P<NOTE>{BRACES})|[{{}};])"
)
_IN_OUTCOMES = regex(
    r"(?=[iItTaAoOERCH({};])"
    rf"(?:(?P<word>{keyword('|'.join((_CONNECTIVES, *ACTIONS)))}|HALT(?=\.))[:,]?"
    rf"|(?P<NOTE>{BRACES}|{PARENTHESES})|[{{}};])"
)
_IN_CALL = regex(rf"(?P<NOTE>{BRACES})|[{{}};]")
LET_OUTCOME = regex(rf"\s*{LET}[^;{{]*")
_PREFIX = regex(rf"([\s(]*)({keyword('(?ai:not)|UNKNOWN|EXISTS|FORALL')})")
_SENTENCE_ALONE = regex(r"(?!(?ai:not)|UNKNOWN|EXISTS|FORALL)[\w?][^()]*")
_MARKS = {";": "SEMICOLON", "{": "BRACE", "}": "BRACE"}
_LEADING = regex(r"[\s(]*")
_TRAILING = regex(rf"[\s){FULL_STOPS}]*")
_PARENTHESIS = regex("[()]")

_BROKEN_VARIABLE = regex(r"\(*[?？؟]\w")

_new = tuple.__new__


def lex_rule(lines: list[Span], declared: Declared | None) -> list[Lexeme]:
    """Without `declared`, the text is in the first language, which has no LET and no calls."""
    lexemes: list[Lexeme] = []
    has_data = bool(declared)
    separators = _IN_OUTCOMES if has_data and LET_OUTCOME.match(lines[0].bare) else _IN_PREMISE
    for line in lines:
        text, bare, place = line
        done, premise, is_bare = 0, bare, text == bare
        if "(" in bare and declared is not None and separators is _IN_PREMISE:
            premise = without_calls(line, declared, opens_rule=line is lines[0])
        while True:
            if separators is _IN_PREMISE:
                found = separators.search(premise, done)
            elif has_data and (let := LET_OUTCOME.match(bare, done)):
                lexemes.append(Lexeme("LET", line.cut(*let.span())))
                done = let.end()
                continue
            else:
                # The parentheses of `CALL wait(1)` hold no certainty.
                calling = lexemes[-1].kind == "CALL"
                found = (_IN_CALL if calling else separators).search(bare, done)
            start, end = found.span() if found else (len(text), 0)
            if start > done and (between := text[done:start].strip()):
                span = _new(Span, (between, between, place)) if is_bare else line.cut(done, start)
                if _SENTENCE_ALONE.fullmatch(span[1]):
                    lexemes.append(_new(Lexeme, ("SENTENCE", span)))
                else:
                    lexemes += _lex_between(span, separators is _IN_PREMISE, lexemes)
            if found is None:
                break
            if (kind := found.lastgroup) == "word":
                word = found["word"]
                kind, span = word.upper(), _new(Span, (word, word, place))
                if kind == "THEN":
                    separators = _IN_OUTCOMES
            else:
                span = _new(Span, (text[start:end], bare[start:end], place))
            lexemes.append(_new(Lexeme, (kind or _MARKS[found[0]], span)))
            if (done := end) == len(text):
                break
    return lexemes


def _lex_between(span: Span, in_premise: bool, before: list[Lexeme]) -> list[Lexeme]:
    """The text between two separators: a sentence, with any NOT and parentheses around it."""
    if before and before[-1].kind == "CALL":
        return [Lexeme("SENTENCE", span)]
    lexemes, done = [], 0
    while in_premise and (prefix := _PREFIX.match(span.bare, done)):
        lexemes += _parentheses("(", prefix[1].count("("), span)
        lexemes.append(Lexeme(prefix[2].upper(), span.cut(*prefix.span(2))))
        done = prefix.end()
    span = span.cut(done) if done else span
    if "(" in span.bare or ")" in span.bare:
        lexemes += _lex_parenthesised(span)
    elif not _TRAILING.fullmatch(span.bare):
        lexemes.append(_new(Lexeme, ("SENTENCE", span)))
    return lexemes


def _lex_parenthesised(span: Span) -> Iterator[Lexeme]:
    """Parentheses group, except those that pair up within the sentence: `((?a + 1) * 2 > 9)`."""
    start = _length_of(_LEADING, span.bare)
    end = max(start, len(span.bare) - _length_of(_TRAILING, span.bare[::-1]))
    opens = [at for at in range(start) if span.bare[at] == "("]
    closes = [at for at in range(end, len(span.bare)) if span.bare[at] == ")"]
    steps = (1 if mark == "(" else -1 for mark in _PARENTHESIS.findall(span.bare, start, end))
    depths = list(accumulate(steps, initial=0))
    own_opens, own_closes = -min(depths), depths[-1] - min(depths)
    if own_opens > len(opens) or own_closes > len(closes):
        hint = f"look for a missing AND or OR, or {USE_BRACKETS}"
        raise span.error(f"a parenthesis in {span} has no partner", hint)
    yield from _parentheses("(", len(opens) - own_opens, span)
    if start < end:
        first = opens[-own_opens] if own_opens else start
        yield Lexeme("SENTENCE", span.cut(first, closes[own_closes - 1] + 1 if own_closes else end))
    yield from _parentheses(")", len(closes) - own_closes, span)


def _length_of(pattern: re.Pattern[str], text: str) -> int:
    found = pattern.match(text)
    return found.end() if found else 0


def _parentheses(mark: str, count: int, span: Span) -> list[Lexeme]:
    return [Lexeme("OPEN" if mark == "(" else "CLOSE", Span(mark, mark, span.place))] * count


class Sentence(NamedTuple):
    pattern: Pattern
    #: It was written `x is not y`, and the pattern is `x is y`.
    denied: bool


def read_sentence(span: Span) -> Sentence:
    tokens = span.tokens()
    for token in tokens:
        if type(token) is str and not token.isalnum() and _BROKEN_VARIABLE.match(token):
            hint = 'a variable is "?" and a name of letters, digits or _, with space on both sides'
            raise span.error(f'"{token}" is not a variable', hint)
    if (affirmed := without_not(tokens)) and not is_literal(trim(span.text)):
        return Sentence(Pattern(affirmed), True)
    return _new(Sentence, (Pattern(tokens), False))
