"""The structure of a rule or an expression, which Lark finds from the kinds of its lexemes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from credent.errors import CredentError
from credent.language.lexer import ACTIONS
from credent.language.lines import Lexeme
from credent.language.strict import USE_BRACKETS

if TYPE_CHECKING:
    from lark import Lark, Token, Tree

_RULE = """
rule: _IF any _THEN outcome (_SEMICOLON outcome)* _SEMICOLON?
    | assignment (_SEMICOLON assignment)* _SEMICOLON? -> defaults

?any: all (_OR all)*
?all: condition (_AND condition)*
?condition: SENTENCE NOTE*          -> simple
    | _OPEN any _CLOSE NOTE*        -> group
    | _NOT condition                -> negation
    | _UNKNOWN sentence NOTE*       -> unknown

?outcome: sentence NOTE*            -> conclusion
    | _ASSERT sentence NOTE*        -> assertion
    | _RETRACT sentence NOTE*       -> retraction
    | _CALL SENTENCE NOTE*          -> call
    | HALT NOTE*                    -> halt
    | assignment

assignment: LET NOTE*

?sentence: SENTENCE | _OPEN sentence _CLOSE

%declare _IF _THEN _AND _OR _NOT _UNKNOWN _ASSERT _RETRACT _CALL _OPEN _CLOSE _SEMICOLON
%declare HALT LET SENTENCE NOTE
"""

_EXPRESSION = """
expression: either

?either: both (_OR both)*
?both: negation (_AND negation)*
?negation: comparison
    | _NOT negation                 -> inversion
?comparison: sum (RELATION sum)*
    | sum _IN options               -> among
    | sum _NOT _IN options          -> outside
?options: VALUE
    | _OPEN either (_COMMA either)* _CLOSE -> listed

?sum: product ((PLUS | MINUS) product)*
?product: factor (TIMES factor)*
?factor: power
    | (PLUS | MINUS) factor         -> signed
?power: operand (POWER factor)?
?operand: VALUE
    | _OPEN either _CLOSE
    | FUNCTION _OPEN (either (_COMMA either)*)? _CLOSE                  -> application
    | FUNCTION _OPEN either _FOR VALUE _IN VALUE [_IF either] _CLOSE    -> each
    | FUNCTION _OPEN [either _FOR] SENTENCE [_IF either] _CLOSE         -> statements

%declare _AND _OR _NOT _IN _FOR _IF _OPEN _CLOSE _COMMA
%declare RELATION PLUS MINUS TIMES POWER VALUE FUNCTION SENTENCE
"""

_GRAMMARS = {"rule": _RULE, "expression": _EXPRESSION}

#: The terminals that stay in the tree. Lark drops the others, whose names it wants underscored.
_KEPT = frozenset(
    {"HALT", "LET", "SENTENCE", "NOTE", "RELATION", "PLUS", "MINUS", "TIMES", "POWER"}
    | {"VALUE", "FUNCTION"}
)

#: Levels of parentheses and NOT. A long row of ANDs or ORs is one level.
MAX_NESTING = 64

_LONGEST_REMEMBERED = 100

_WANTS = {
    **dict.fromkeys(("IF", "AND", "OR", "NOT", "OPEN"), "a condition"),
    **dict.fromkeys(("UNKNOWN", "ASSERT", "RETRACT"), "a sentence"),
    **dict.fromkeys(("THEN", "SEMICOLON"), "a conclusion or an action"),
    "CALL": "the name of a function",
}
_NEVER_FIT = {
    "BRACE": ("has no partner", "braces open and close on one line, as in {cf 0.8}"),
    "ELSE": ("is not part of the language", "write a second rule, with NOT or UNKNOWN"),
    "EXISTS": ("is only for rules written in Python", USE_BRACKETS),
    "FORALL": ("is only for rules written in Python", USE_BRACKETS),
}


class Misplaced(Exception):
    """The lexeme at `position` cannot stand there. Past the last one, something is missing."""

    def __init__(self, position: int) -> None:
        self.position = position


def structure(kinds: tuple[str, ...], start: str) -> Tree[Token]:
    """A tree in which each token's value is its position. Rules of one shape are parsed once."""
    return (_remembered if len(kinds) <= _LONGEST_REMEMBERED else _parse)(kinds, start)


def _parse(kinds: tuple[str, ...], start: str) -> Tree[Token]:
    from lark import UnexpectedToken

    try:
        tree = _parser(start).parse(kinds)
    except UnexpectedToken as error:
        at_end = error.token.type == "$END"
        raise Misplaced(len(kinds) if at_end else error.token.value) from None
    for node in tree.iter_subtrees():
        # Lark names some nodes by a token, which is slow to compare.
        node.data = str(node.data)
    return tree


_remembered = lru_cache(maxsize=4096)(_parse)


@cache
def _parser(start: str) -> Lark:
    from lark import Lark, Token
    from lark.lexer import Lexer

    class Kinds(Lexer):
        def __init__(self, configuration: object) -> None:
            pass

        def lex(self, kinds: Sequence[str]) -> Iterator[Token]:  # type: ignore[override]
            for position, kind in enumerate(kinds):
                yield Token(kind if kind in _KEPT else f"_{kind}", position)

    return Lark(_GRAMMARS[start], parser="lalr", lexer=Kinds, start=start)


def syntax_error(lexemes: list[Lexeme], position: int) -> CredentError:
    """The error for the first lexeme that cannot stand where it does, or for a missing one."""
    before = lexemes[:position]
    last = before[-1]
    kind, span = lexemes[position] if position < len(lexemes) else ("END", last.span)
    kinds = [lexeme.kind for lexeme in before]
    if kind in _NEVER_FIT:
        fault, hint = _NEVER_FIT[kind]
        return span.error(f"{span} {fault}", hint)
    if kinds[0] == "LET":
        hint = "only another LET can follow one that has no IF"
        return span.error(f"{span} is out of place after {last.span}", hint)
    if last.kind in _WANTS:
        found = "the rule ends there" if kind == "END" else f"{span} does"
        cause = f"{_WANTS[last.kind]} must follow {last.span}, but {found}"
        return span.error(cause, None if kind == "END" else f"if both are words, {USE_BRACKETS}")
    if kind == "CLOSE":
        return span.error('")" closes nothing')
    if kinds.count("OPEN") > kinds.count("CLOSE") and kind in ("THEN", "END", "SEMICOLON"):
        return span.error('a "(" is never closed')
    if "THEN" not in kinds:
        hint = f"join conditions with AND or OR; if this is part of a sentence, {USE_BRACKETS}"
        return span.error(f"AND, OR or THEN must follow {last.span}, but {span} does", hint)
    if kind in ("AND", "OR"):
        hint = f'separate conclusions with ";", each with its own cf, or {USE_BRACKETS}'
        return span.error(f"{span} cannot stand after THEN", hint)
    if kind in ("SENTENCE", "LET", *ACTIONS):
        return span.error(f'a ";" is missing before {span}', f"if none is meant, {USE_BRACKETS}")
    hint = f"start each rule on a new line, or {USE_BRACKETS}"
    return span.error(f"{span} is out of place", hint)
