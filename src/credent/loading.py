"""From files and text to a checked ruleset."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import Any

from attrs import evolve

from credent.bayes.hypotheses import bayes_model
from credent.compiler.captions import check_captions
from credent.compiler.program import compiled
from credent.compiler.told import check_spelling
from credent.errors import CredentError, Place
from credent.files import DATABASE_SUFFIXES, FilePath, read_text, suffix_of
from credent.language.combining import combined, with_text
from credent.language.declarations import Declared
from credent.language.reader import declared_in, parse_settings, parse_text
from credent.language.settings import MEASURES
from credent.model.rules import Ruleset, Told

_TEXT_SUFFIXES = (".rules", ".facts")


def load(*paths: FilePath, encoding: str | None = None, **table_options: Any) -> Ruleset:
    """The rules of one or more files, which may be text, tables, workbooks or databases.

    A file may use the inputs and LETs of any file beside it, and the terms, sources and MEASURES
    of any text file.
    """
    if not paths:
        raise CredentError("load needs the path of a rule file")
    texts = {os.fspath(path): read_text(path, encoding) for path in paths if not _is_table(path)}
    settings = [parse_settings(text, name) for name, text in texts.items() if len(paths) > 1]
    declared = reduce(
        or_, (declared_in(*each[::-1]) for each in texts.items() if settings), Declared()
    )
    tables = [path for path in paths if _is_table(path)]
    options = {name: value for name, value in table_options.items() if value is not None}
    if options and not tables:
        hint = "a rule file has its own settings, such as the line: MEASURES apart"
        raise CredentError(f'no table is loaded, so "{min(options)}" has no use', hint=hint)
    from_tables: dict[str, list[Ruleset]] = {}
    if tables:
        from credent.table_files import TableFiles

        files = TableFiles(tables, encoding, declared)
        from_tables, declared = files.read(_settings_of(*settings), options), files.declared
    parts: list[Ruleset] = []
    for path in paths:
        if (name := os.fspath(path)) in texts:
            parts.append(
                parse_text(texts[name], name, declared=declared, **_settings_of(*settings, *parts))
            )
        parts += from_tables.pop(name, ())
    return _checked(_as_one(files.without_idle_inputs(parts) if tables else parts))


def _as_one(parts: list[Ruleset]) -> Ruleset:
    """A decision table has no text, and so no settings: it takes the THRESHOLD beside it."""
    threshold = next((part.threshold for part in parts if part.threshold is not None), None)
    whole = combined(
        [evolve(p, threshold=threshold) if p.assignments and not p.text else p for p in parts]
    )
    return whole if whole.text or not whole.rules else with_text(whole)


def parse(text: str, name: str = "<rules>") -> Ruleset:
    """The rules of a text. Errors give `name` as their file."""
    if not isinstance(text, str):
        raise CredentError(f"parse takes text, not {type(text).__name__}", hint="load takes a path")
    return _checked(parse_text(text, name))


def parse_beside(added: Sequence[Ruleset | str], rules: Ruleset) -> list[Ruleset]:
    """Texts that are to join a ruleset. Those that use its names are checked only with it."""
    names = (declared_in(e, "<rules>") if isinstance(e, str) else Declared.of(e) for e in added)
    declared = reduce(or_, names, Declared.of(rules))

    def read(text: str) -> Ruleset:
        part = parse_text(text, declared=declared)
        return part if declared or part.captions else _checked(part)

    return [read(each) if isinstance(each, str) else each for each in added]


def load_facts(path: FilePath, ruleset: Ruleset, encoding: str | None = None) -> Sequence[Told]:
    """The facts of a text file, a table or a JSON file, in the ruleset's terms."""
    if _is_table(path):
        if suffix_of(path) in DATABASE_SUFFIXES - {".json"}:
            raise CredentError(
                "a database holds rules, and facts were expected", Place(os.fspath(path))
            )
        from credent.knowledge_tables import read_facts

        program = compiled(ruleset)
        return read_facts(path, terms=program.terms, encoding=encoding, inputs=program.inputs.top)
    return parse_facts(read_text(path, encoding), ruleset, os.fspath(path))


def parse_facts(text: str, ruleset: Ruleset, name: str = "<facts>") -> Sequence[Told]:
    parsed = parse_text(text, name, declared=Declared.of(ruleset), **_settings_of(ruleset))
    for rule in parsed.rules:
        hint = "a file with rules is named *.rules, or comes first"
        raise CredentError(f"{rule.name} is a rule, and facts were expected", rule.place, hint)
    if parsed.is_bayesian:
        raise CredentError("facts were expected, and these are probabilities", Place(name))
    other_measures = parsed.measures not in (None, ruleset.measures or MEASURES[0])
    if (
        parsed.threshold is not None
        or parsed.sources
        or parsed.aliases
        or parsed.inputs
        or parsed.captions
        or other_measures
    ):
        cause = f"{name} holds settings that belong with the rules"
        raise CredentError(cause, hint="move them there, or name this file *.rules")
    return parsed.facts


def _settings_of(*others: Ruleset) -> dict[str, Any]:
    return {
        "terms": {term: cf for other in others for term, cf in other.terms},
        "sources": {source: weight for other in others for source, weight in other.sources},
        "measures": next((other.measures for other in others if other.measures), None),
    }


def _is_table(path: FilePath) -> bool:
    if not isinstance(path, (str, os.PathLike)):
        raise CredentError(f"a path is needed, not {type(path).__name__}")
    if os.fspath(path).endswith(_TEXT_SUFFIXES):
        return False
    from credent.tabular.files import is_table

    return is_table(path) or suffix_of(path) in DATABASE_SUFFIXES


def _checked(ruleset: Ruleset) -> Ruleset:
    if ruleset.is_bayesian:
        bayes_model(ruleset)
    else:
        check_spelling(compiled(ruleset))
        check_captions(compiled(ruleset))
    return ruleset
