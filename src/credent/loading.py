"""From files and text to a checked ruleset."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from credent.compiler.program import compiled
from credent.compiler.told import check_spelling
from credent.errors import CredentError
from credent.model.rules import Ruleset, Told
from credent.readers.combining import combined
from credent.readers.files import read_text
from credent.readers.text import parse_text

Path = str | os.PathLike[str]

_TEXT_SUFFIXES = (".rules", ".facts")


def load(*paths: Path, encoding: str | None = None, **table_options: Any) -> Ruleset:
    """The rules of one or more files, which may be text, tables or workbooks.

    A file may use the terms and sources of the files before it.
    """
    if not paths:
        raise CredentError("load needs the path of a rule file")
    parts: list[Ruleset] = []
    for path in paths:
        if _is_table(path):
            from credent.readers.tables import read_knowledge

            parts.append(read_knowledge(path, encoding=encoding, **table_options))
        else:
            parts.append(_parse_beside(read_text(path, encoding), os.fspath(path), parts))
    return _checked(combined(parts))


def parse(text: str, name: str = "<rules>") -> Ruleset:
    """The rules of a text. Errors give `name` as their file."""
    if not isinstance(text, str):
        raise CredentError(f"parse takes text, not {type(text).__name__}", hint="load takes a path")
    return _checked(parse_text(text, name))


def load_facts(path: Path, ruleset: Ruleset, encoding: str | None = None) -> Sequence[Told]:
    """The facts of a text file, a table or a JSON file, in the ruleset's terms."""
    if _is_table(path) or os.fspath(path).lower().endswith(".json"):
        from credent.readers.tables import read_facts

        return read_facts(path, terms=compiled(ruleset).terms, encoding=encoding)
    return parse_facts(read_text(path, encoding), ruleset, os.fspath(path))


def parse_facts(text: str, ruleset: Ruleset, name: str = "<facts>") -> Sequence[Told]:
    parsed = _parse_beside(text, name, [ruleset])
    for rule in parsed.rules:
        hint = "a file with rules is named *.rules, or comes first"
        raise CredentError(f"{rule.name} is a rule, and facts were expected", rule.place, hint)
    if parsed.threshold is not None or parsed.sources or parsed.aliases or parsed.measures:
        cause = f"{name} holds settings that belong with the rules"
        raise CredentError(cause, hint="move them there, or name this file *.rules")
    return parsed.facts


def _parse_beside(text: str, name: str, others: Sequence[Ruleset]) -> Ruleset:
    terms = {term: cf for other in others for term, cf in other.terms}
    sources = {source: weight for other in others for source, weight in other.sources}
    measures = next((other.measures for other in others if other.measures), None)
    return parse_text(text, name, terms=terms, sources=sources, measures=measures)


def _is_table(path: Path) -> bool:
    if not isinstance(path, (str, os.PathLike)):
        raise CredentError(f"a path is needed, not {type(path).__name__}")
    if os.fspath(path).endswith(_TEXT_SUFFIXES):
        return False
    from credent.readers.tables.files import is_table

    return is_table(path)


def _checked(ruleset: Ruleset) -> Ruleset:
    check_spelling(compiled(ruleset))
    return ruleset
