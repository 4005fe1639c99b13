"""Refuses text that would parse, but would not mean what its author meant.

These checks never change how a text is read. So the text in a trail is read without them, and a
trail still opens after a check is added.
"""

from __future__ import annotations

import re
from itertools import pairwise

from credent.errors import CredentError, Place
from credent.language.declarations import TYPES, Declared
from credent.language.lines import HIDDEN, Span, read_line
from credent.model.conditions import Condition, Not, Or, conditions_in
from credent.model.expressions import Comparison
from credent.model.inputs import NAME, not_a_choice
from credent.model.statements import Quoted, Variable, fold, trim, without_not
from credent.values.operations import FUNCTIONS
from credent.values.regexes import regex

USE_BRACKETS = "put the sentence in [square brackets] to keep it as it is"

_NUMBER = r"[-+−–]?[.,]?\d[\d.,]*(?:\s?%)?"
#: A number that is very likely a certainty.
_FRACTION = r"[-+−–]?(?:0?[.,]\d+|1[.,]0+|\d{1,3}(?:[.,]\d+)?\s?%)"
_CERTAINTY = r"(?:certainty|confidence|probability|belief|keyakinan|kepastian|bobot)(?: factor)?"
_WITH = rf"\b(?:with|dengan) (?:a |tingkat |nilai )?(?:{_CERTAINTY}|cf)(?: of)?[\s=:]*"
_CF_AT_THE_END = regex(
    rf"(?:(?<![\w/-])cf[\s=:]+{_NUMBER}|\bcf{_FRACTION}|{_WITH}{_NUMBER}"
    rf"|\bwith {_NUMBER} {_CERTAINTY}"
    rf"|(?<=[\s(])(?:{_CERTAINTY}|mb|md)[\s=:]*{_FRACTION}"
    rf"|(?<=[\s(])(?:certainty(?: factor)?[\s=:]+|confidence\s?[=:]\s?){_NUMBER}"
    rf"|,\s{_FRACTION}(?<!%)|(?<!\bis)\s@\s?{_FRACTION}|\s<{_FRACTION}>)[)>]?$",
    re.IGNORECASE,
)
_CF_INSIDE = regex(
    rf"(?:\bcf[\s=:]*|{_WITH}){_FRACTION},?\s|\bevidence \({_FRACTION}\) that\b", re.IGNORECASE
)
# The searches above are slow, and these two rule out most sentences.
_WITH_A_NUMBER = regex(r"with [^a-z]", re.IGNORECASE)
_IN_A_FRACTION = regex("[.,%]")
_CF_IN_BRACKETS = regex(
    rf"\s\[\s?(?:(?:cf|{_CERTAINTY})[\s=:]*{_NUMBER}|{_FRACTION}|-1)\s?\]$", re.IGNORECASE
)

# `?a - ?b` may be a score or a route.
_ARITHMETIC = regex(r"(?<!\S)(?:\?\w+ (?:[-−+*×/÷] |\+)[\d.]+|(?:\?\w+|[\d.]+) [+*×] \?\w+)$")

_ELSE = regex(r"(?<![^\s,])(else|otherwise|unless)[,:]? \S", re.IGNORECASE)
#: After these, as in `see someone else first` and `he is otherwise well`, it is a plain word.
_BEFORE_A_PLAIN_ELSE = regex(
    r"(?:thing|one|body|where|\b(?:what|who|little|much|an|not"
    r"|is|are|was|were|be|seems|looks|appears|feels|remains)) $",
    re.IGNORECASE,
)
_OPENS_WITH_NOT = regex(r"NOT[\s(]")

_MEMBERSHIP = regex(r"\?\w+ (?:is )?(?:not )?(?:in|one of) ?(?:\(|\[[^\]]*,)", re.IGNORECASE)
#: What may follow a declared name in a condition that was meant to test its value.
_TESTS_A_VALUE = regex(
    r"\s*[-+*/^×÷]\s|\s+(?:is\s+)?(?:not\s+)?(?:between|one\s+of|in|contains|(?:start|end)s\s?with"
    r"|equals?|(?:greater|more|less|fewer|earlier|later)\s+than|at\s+(?:least|most))\s"
    r"|\s+(?:is\s+)?(?:not\s+)?(?:over|under|above|below|after|before|exceeds)\s+[-+]?\d"
    rf"|\s+is\s+(?:not\s+)?(?:[-+]?\d\S*|\?\w+|{HIDDEN}+|true|false|yes|no|null|known|missing)$",
    re.IGNORECASE,
)
_FIRST_NAME = regex(NAME)
_HOLDS_A_CALL = regex(rf"(?<![\w.-])(?ai:{'|'.join(sorted(FUNCTIONS))})\(")
#: As in `!vip` and `2 * age`.
_OPENS_A_FORMULA = regex(r"[!~(]+|-|[\d.]+\s*[-+*/^×÷]\s*")
_GIVES_A_VALUE = regex(r"(?:(?ai:let|set)\s+)?[^\W\d][\w.]*\s*=")
_LABELS_A_RULE = regex(r":\s*(?:$|(?ai:if)\b)")
_BETWEEN = regex(rf"\?\w+ (?:is )?between {_NUMBER}$", re.IGNORECASE)
_FUNCTION = regex(r"\w\(\?\w")

#: What a fact holds as one word, and a comparison would work out: a date, or a phone number.
_THREE_PARTS = regex(r"(?<![\w.?*/])\d{1,4}([-/])\d{1,2}\1\d{1,4}(?![\w.*/])")
_TWO_PARTS = regex(r"(?:^|(?<=[=≠])|(?<=<>))\s*(\d+-\d+|\d\d?/\d{4}|\d{4}/\d\d?)\s*(?=$|[!=≠])")
_ISO_DATE = regex(r"\d{4}-\d\d-\d\d")

_NUMBERED_THING = regex(r"#\d|#\S.*(?:\{|\bTHEN\b)|# \d+\s*\{")
_SYNTAX_IN_COMMENT = regex(r"#(?:\s*$|.*(?:[{(]|\bthen\b))", re.IGNORECASE)


def check_sentence(span: Span) -> None:
    """`it rains CF 60` would be read as a longer sentence, with a certainty of 1."""
    if _holds_a_cf(span):
        hint = f"write it as in {{cf 0.8}}, or {USE_BRACKETS}"
        raise span.error(f"the certainty in {span} needs braces", hint)


def check_condition(span: Span) -> None:
    """A test that the language lacks would be read as a sentence, which never holds."""
    check_sentence(span)
    if "?" not in span.bare:
        return
    if (found := _MEMBERSHIP.search(span.text)) and span.bare[found.start()] == "?":
        hint = f"write it as in ?x in (a, b), or {USE_BRACKETS}"
        raise span.error(f"{span} looks for a value in a list, but is no expression", hint)
    if _BETWEEN.search(span.bare):
        hint = f"write it as in 18 <= ?age <= 65, or {USE_BRACKETS}"
        raise span.error(f"{span} is no comparison", hint)
    if _FUNCTION.search(span.bare):
        hint = f"compare its result with something, or {USE_BRACKETS}"
        raise span.error(f"{span} calls a function, but is no expression", hint)


def check_beside_data(span: Span, declared: Declared, is_outcome: bool = False) -> None:
    """Among rules about data, a sentence that was meant as a test or a value would never hold."""
    bare = trim(span.bare)
    first = _FIRST_NAME.search(bare)
    if first is None or (first.start() and not _OPENS_A_FORMULA.fullmatch(bare, 0, first.start())):
        return
    if not first.start() and (chosen := declared.choice_input(first[0])):
        tokens = span.tokens()
        _, *words = without_not(tokens) or tokens
        if len(words) > 1 and fold(words[0]) == "is":
            said = fold(words[1]) if len(words) == 2 else None
            if isinstance(said, Variable) or said in map(fold, chosen.choices):
                return
            error = not_a_choice(" ".join(map(str, words[1:])), chosen.name, chosen.choices)
            hint = f"{error.hint} A choice of several words needs its quotes"
            raise span.error(error.cause, error.hint if len(words) == 2 else hint)
    if is_outcome:
        words = bare.split()
        is_let = words[0] == "LET" and ("=" in bare or not declared.outputs.isdisjoint(words[1:2]))
        if is_let or _GIVES_A_VALUE.match(bare):
            hint = f"write LET name = ..., with capitals, or {USE_BRACKETS}"
            raise span.error(f"{span} would be a sentence, and give no value", hint)
    elif _HOLDS_A_CALL.search(bare) or (
        first[0] in declared and (first.start() or _TESTS_A_VALUE.match(bare, first.end()))
    ):
        hint = f"write it like x = 5, 1 <= x <= 9 or contains(x, y), or {USE_BRACKETS}"
        raise span.error(f"{span} would be a sentence, and test no value", hint)
    elif meant := declared.names.get(fold(bare)):
        raise span.error(f'unknown name "{bare}"', f'did you mean "{meant}"?')


def check_choices(premise: Condition, declared: Declared, rule: Span) -> None:
    """In `peril is theft or fire`, the last word would be a sentence of its own."""
    for either in (each for each in conditions_in(premise) if isinstance(each, Or)):
        for before, word in pairwise(either.parts):
            said = before.part if isinstance(before, Not) else before
            name = getattr(said, "terms", [None])[0]
            chosen, terms = declared.choice_input(name), list(getattr(word, "terms", []))
            if chosen and len(terms) == 1 and terms[0] in chosen.choices:
                cause = f'"{terms[0]}" alone would be a sentence, and no test of {name}'
                raise rule.error(cause, f"write: {name} in (..., {terms[0]})")


def check_input_types(lines: list[Span], text: str, has_data: bool) -> None:
    """`INPUT age: integer` would be a fact. It may be one where a rule has that word too."""
    lines = [line for line in lines if not _LABELS_A_RULE.search(line.bare)]
    is_fact = not has_data and (text.count("INPUT") > len(lines) or "THEN" not in text.upper())
    for line in () if is_fact else lines:
        raise line.error(f"{line} has no known type", f"the types are: {TYPES}")


def check_outcome(span: Span, rule: str) -> None:
    """What follows THEN, ASSERT or RETRACT."""
    check_sentence(span)
    if "?" in span.bare and _ARITHMETIC.search(trim(span.bare)[-80:]):
        hint = f"calculate in the premise, as in AND ?m = ?n + 1; or {USE_BRACKETS}"
        raise span.error(f"{rule} cannot work out the arithmetic in {span}", hint)
    for found in _ELSE.finditer(span.bare):
        if not _BEFORE_A_PLAIN_ELSE.search(span.bare, max(0, found.start() - 10), found.start()):
            hint = f"write a second rule, with NOT or UNKNOWN, or {USE_BRACKETS}"
            raise span.error(f'"{found[1]}" in {span} is not part of the language', hint)
    if _OPENS_WITH_NOT.match(span.bare):
        hint = f"give the sentence a negative certainty, as in {{cf -1}}, or {USE_BRACKETS}"
        raise span.error(f"NOT cannot stand after THEN, as it does in {span}", hint)


def is_refused(sentence: str) -> bool:
    """Whether a sentence would be refused somewhere in a rule, unless it stood in brackets."""
    try:
        span = read_line(sentence, Place(""))
        check_condition(span)
        check_outcome(span, "")
    except CredentError:
        return True
    return False


def check_expression(span: Span, links: list[Comparison]) -> None:
    """Refuse a value that would be worked out, and a number that would be read as a word.

    `links` are the comparisons of variables that the expression became.
    """
    text = _ISO_DATE.sub("date", span.bare)
    equality = links and all(link.is_equality for link in links)
    if found := _THREE_PARTS.search(text) or (equality and _TWO_PARTS.search(text)):
        value = found[0].strip()
        hint = f'write "{value}" in quotes for text, or put spaces around the signs to calculate'
        raise span.error(f"{value} in {span} could be a value or a calculation", hint)
    for word in (word for link in links for word in link.misplaced_words):
        if word[:1].isdigit() and type(word) is not Quoted:
            hint = "write a number with digits alone, as in 10000 or 38.5"
            raise span.error(f"{span} can never be worked out, as {word} is not a number", hint)


def check_comment(line: str, place: Place) -> None:
    """In `see room #5 {cf 0.2}`, the comment would take the number and the certainty."""
    if line.lstrip().startswith("#"):
        return
    span = read_line(line, place)
    start = line.find("#", len(line) - len(line.lstrip()) + len(span.text))
    if start < 0 or not span.bare[-1:].isalnum():
        return
    glued = _SYNTAX_IN_COMMENT.match(line, start) and (
        line[start - 1].isalpha() or (line[start - 1].isdigit() and "{" in line[start:])
    )
    if glued or (span.bare[-1].isalpha() and _NUMBERED_THING.match(line, start)):
        cause = f'the # after "{span.text.split()[-1]}" would start a comment'
        raise span.error(cause, "put the word in quotes, or a space on both sides of the #")


def _holds_a_cf(span: Span) -> bool:
    ending = trim(span.bare)[-60:]
    if ending.endswith(HIDDEN):
        has_other_words = len(span.bare.strip(HIDDEN)) > 1
        return has_other_words and bool(_CF_IN_BRACKETS.search(trim(span.text)[-60:]))
    may_end_so = not ending[-1:].isalpha() or _WITH_A_NUMBER.search(ending)
    if may_end_so and _CF_AT_THE_END.search(ending):
        return True
    return bool(_IN_A_FRACTION.search(span.bare) and _CF_INSIDE.search(span.bare))
