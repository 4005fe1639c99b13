"""The structure of a rule and of a comparison, which Lark finds from the kinds of their lexemes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lark import Lark, Token, Tree

    #: Each token's value is the position of its lexeme.
    Node = Tree[Token]

GRAMMAR = """
rule: _IF any _THEN outcome (_SEMICOLON outcome)* _SEMICOLON?

?any: all (_OR all)*
?all: condition (_AND condition)*
?condition: SENTENCE NOTE*          -> simple
    | _OPEN any _CLOSE NOTE*        -> group
    | _NOT condition                -> negation
    | _UNKNOWN sentence NOTE*       -> unknown

outcome: sentence NOTE*             -> conclusion
    | _ASSERT sentence NOTE*        -> assertion
    | _RETRACT sentence NOTE*       -> retraction
    | _CALL SENTENCE NOTE*          -> call
    | HALT NOTE*                    -> halt

?sentence: SENTENCE | _OPEN sentence _CLOSE

comparison: sum (RELATION sum)+
?sum: product ((PLUS | MINUS) product)*
?product: operand (TIMES operand)*
?operand: VALUE
    | _OPEN sum _CLOSE
    | (PLUS | MINUS) operand        -> signed

%declare _IF _THEN _AND _OR _NOT _UNKNOWN _ASSERT _RETRACT _CALL _OPEN _CLOSE _SEMICOLON
%declare HALT SENTENCE NOTE RELATION PLUS MINUS TIMES VALUE
"""

#: The terminals that stay in the tree. Lark drops the others, whose names it wants underscored.
_KEPT = frozenset({"HALT", "SENTENCE", "NOTE", "RELATION", "PLUS", "MINUS", "TIMES", "VALUE"})

_LONGEST_REMEMBERED = 100


class Misplaced(Exception):
    """The lexeme at `position` cannot stand there. Past the last one, something is missing."""

    def __init__(self, position: int) -> None:
        self.position = position


def structure(kinds: tuple[str, ...], start: str) -> Node:
    """The tree for a row of lexemes. Many rules share a few shapes, so each is parsed once."""
    return (_remembered if len(kinds) <= _LONGEST_REMEMBERED else _parse)(kinds, start)


def _parse(kinds: tuple[str, ...], start: str) -> Node:
    from lark import UnexpectedToken

    try:
        return _parser().parse(kinds, start)
    except UnexpectedToken as error:
        at_end = error.token.type == "$END"
        raise Misplaced(len(kinds) if at_end else error.token.value) from None


_remembered = lru_cache(maxsize=4096)(_parse)


@cache
def _parser() -> Lark:
    from lark import Lark, Token
    from lark.lexer import Lexer

    class Kinds(Lexer):
        def __init__(self, configuration: object) -> None:
            pass

        def lex(self, kinds: Sequence[str]) -> Iterator[Token]:  # type: ignore[override]
            for position, kind in enumerate(kinds):
                yield Token(kind if kind in _KEPT else f"_{kind}", position)

    return Lark(GRAMMAR, parser="lalr", lexer=Kinds, start=["rule", "comparison"])
