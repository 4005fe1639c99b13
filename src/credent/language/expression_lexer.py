"""Which text is an expression, where it ends, and its lexemes."""

from __future__ import annotations

from collections.abc import Iterator

from credent.language.declarations import LET, Declared
from credent.language.lines import HIDDEN, Lexeme, Span
from credent.model.inputs import NAME
from credent.model.statements import trim
from credent.values.dates import ISO_TIME
from credent.values.kinds import TRUTHS
from credent.values.operations import AGGREGATES, FUNCTIONS
from credent.values.regexes import regex

_RELATION = regex("[<>=≠≤≥]")
_VARIABLE = regex(r"(?<!\w)\?\w")
_IN_OPTIONS = regex(r"\s(?ai:in)\s*\(")
_IN_LIST = regex(rf"(?P<wanted>.+?)\s(?ai:(?:not\s+)?in)\s+(?P<list>{NAME})")
_DOTTED = regex(r"[^\W\d]\w*(?:\.\w+)+")
_CALL = regex(rf"[^\W\d]\w*\(|(?ai:{'|'.join(sorted(FUNCTIONS))})\s*\(")
_OVER_STATEMENTS = regex(rf"\b(?ai:{'|'.join(AGGREGATES)})\((?:.*\sfor\s+)?\[.*\?\w")
_PARENTHESIS = regex(r"(?<![\w?])(?P<word>\w+)(?P<gap>\s*)\(|[()]")
_LET = regex(LET)

#: Before a parenthesis, these open a group of conditions and no call.
_CONNECTIVES = frozenset({"and", "or", "not", "then", "unknown", "exists", "forall"})

_NUMBER = r"(?:\d{1,100}(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,3})?"
_SIGNS = r"\s<>=!≠≤≥+*×/÷()?"
#: By whether a comma ends a word. Without a list or a call, `?x = a,b` has the one word `a,b`.
_LEXEME = {
    has_commas: regex(
        r"\s*(?:(?P<RELATION>[<>=!]=|<>|[<>=≠≤≥])|(?P<PLUS>\+)|(?P<MINUS>[-−–])|(?P<TIMES>[*×/÷])"
        r"|(?P<POWER>\^)|(?P<OPEN>\()|(?P<CLOSE>\))|(?P<COMMA>,)"
        rf"|(?P<VALUE>\?\w+|{HIDDEN}+|{ISO_TIME}|\d{{4}}-\d\d-\d\d|{_NUMBER}(?![\w.])|\d[\w.]*)"
        rf"|(?P<WORD>[^\W\d][^{_SIGNS}{f',{HIDDEN}' * has_commas}]*)|(?P<OTHER>\S))"
    )
    for has_commas in (False, True)
}
_HEAD = regex(r"[\w.]+")
_ITEM = regex(r"\b(?ai:for)\s+(\w+)\s")
_AFTER_AN_OPERAND = frozenset({"and", "or", "not", "in", "for", "if"})
_OPERAND_FOLLOWS = regex(rf"\s*[-−–.\w(?{HIDDEN}]")
_OPEN_FOLLOWS = regex(r"\s*\(")


def is_comparison(span: Span) -> bool:
    return "?" in span.bare and bool(_RELATION.search(span.bare) and _VARIABLE.search(span.bare))


def is_expression(span: Span, declared: Declared) -> bool:
    """Whether a condition is an expression. If not, it is a sentence."""
    if not declared and "?" not in span.text:
        return False
    bare = trim(span.bare)
    counts = "(" in bare and _OVER_STATEMENTS.search(span.text[:1000])
    if not (declared or counts or _VARIABLE.search(bare)):
        return False
    if _RELATION.search(bare) or _IN_OPTIONS.search(bare) or _is_one_call(bare):
        return True
    if not declared:
        return False
    if bare in declared or bare.lower() in TRUTHS or _DOTTED.fullmatch(bare):
        return " " not in bare
    member = _IN_LIST.fullmatch(bare[-1000:])
    if member is None or member["list"] not in declared:
        return False
    # Only a LET's rules show whether it is a list, so `the man in charge` may be a sentence.
    wanted = member["wanted"].strip()
    is_operand = wanted in declared or not wanted[0].isalpha() or wanted.endswith(")")
    return declared.is_list(member["list"]) or is_operand


def calls_in(line: Span, declared: Declared, opens_rule: bool) -> Iterator[tuple[int, int | None]]:
    """Where the outermost calls and `in (...)` lists open and close. None for one left open."""
    start = depth = 0
    for mark in _PARENTHESIS.finditer(line.bare):
        if depth:
            depth += -1 if mark[0] == ")" else 1
            if not depth:
                yield start, mark.end()
        elif mark["word"] and not (opens_rule and mark.start() == 0):
            word = mark["word"].lower()
            is_known = word == "in" or (word in FUNCTIONS and not (word == "if" and mark["gap"]))
            if is_known or (declared and not mark["gap"] and word not in _CONNECTIVES):
                start, depth = mark.start(), 1
    if depth:
        yield start, None


def without_calls(line: Span, declared: Declared, opens_rule: bool) -> str:
    """The bare line with its calls blotted out, since their `and` and `if` are their own."""
    pieces, done = [], 0
    for start, end in calls_in(line, declared, opens_rule) if "(" in line.bare else ():
        if end is not None and (declared or "?" in line.text[start:end]):
            pieces += [line.bare[done:start], "_" * (end - start)]
            done = end
    return "".join(pieces) + line.bare[done:]


def open_parentheses(line: Span, declared: Declared, opens_rule: bool) -> int:
    """How many parentheses a call or a LET leaves open at the end of a line."""
    if "(" not in line.bare:
        return 0
    starts = [start for start, end in calls_in(line, declared, opens_rule) if end is None]
    starts += [found.end() for found in _LET.finditer(line.bare)][-1:]
    return max(0, unclosed(line.bare[min(starts) :])) if starts else 0


def unclosed(bare: str) -> int:
    return bare.count("(") - bare.count(")")


def lex_expression(span: Span, declared: Declared) -> list[Lexeme]:
    """A word is a keyword only where one can stand, so `?side = in` compares with a word."""
    bare, lexemes, done = span.bare, list[Lexeme](), 0
    pattern = _LEXEME[bool(_CALL.search(bare) or _IN_OPTIONS.search(bare))]
    items = set(_ITEM.findall(bare))
    while found := pattern.match(bare, done):
        kind = str(found.lastgroup)
        start, done = found.span(kind)
        last = lexemes[-1].kind if lexemes else "OPEN"
        if kind == "WORD":
            word = found[kind]
            head = _HEAD.findall(word)[0]
            is_name = head in declared or head.partition(".")[0] in items
            if is_name and word not in declared.choices:
                word, done = head, start + len(head)
            kind = _kind_of_word(word.lower(), last, bare, done)
        elif span.text[start] == "[" and (last == "FOR" or _opens_a_call(lexemes)):
            kind = "SENTENCE"
        lexemes.append(Lexeme(kind, span.cut(start, done)))
    return lexemes


def _kind_of_word(word: str, last: str, bare: str, end: int) -> str:
    if last in ("VALUE", "SENTENCE", "CLOSE") or (last, word) == ("NOT", "in"):
        return word.upper() if word in _AFTER_AN_OPERAND else "VALUE"
    if word == "not" and _OPERAND_FOLLOWS.match(bare, end):
        return "NOT"
    return "FUNCTION" if _OPEN_FOLLOWS.match(bare, end) else "VALUE"


def _opens_a_call(lexemes: list[Lexeme]) -> bool:
    return [each.kind for each in lexemes[-2:]] == ["FUNCTION", "OPEN"]


def _is_one_call(bare: str) -> bool:
    if not (bare.endswith(")") and _CALL.match(bare)):
        return False
    depth = 0
    for mark in _PARENTHESIS.finditer(bare):
        depth += -1 if mark[0] == ")" else 1
        if not depth:
            return mark.end() == len(bare)
    return False
