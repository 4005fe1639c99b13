"""What to say when a rule does not fit the grammar."""

from __future__ import annotations

from credent.errors import CredentError
from credent.language.lexer import ACTIONS, Lexeme
from credent.language.slips import USE_BRACKETS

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


def syntax_error(lexemes: list[Lexeme], position: int) -> CredentError:
    """The error for the first lexeme that cannot stand where it does, or for a missing one."""
    before = lexemes[:position]
    last = before[-1]
    kind, span = lexemes[position] if position < len(lexemes) else ("END", last.span)
    kinds = [lexeme.kind for lexeme in before]
    if kind in _NEVER_FIT:
        fault, hint = _NEVER_FIT[kind]
        return span.error(f"{span} {fault}", hint)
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
    if kind in ("SENTENCE", *ACTIONS):
        return span.error(f'a ";" is missing before {span}', f"if none is meant, {USE_BRACKETS}")
    return span.error(
        f"{span} is out of place", f"start each rule on a new line, or {USE_BRACKETS}"
    )
