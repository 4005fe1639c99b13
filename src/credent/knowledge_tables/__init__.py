"""Knowledge and facts from CSV files, workbooks and JSON.

`files` gives each table as a `grid`. `columns`, `subjects` and `layouts` find what one table holds,
and the `survey` what they hold together. Rows and `matrices` become `entries` over a `glossary`,
`linking` and `weighing` make rules of them, and `knowledge` a ruleset. `doubts` refuses to leave
out a column that could change a rule, and `leftovers` names all that was left out. All that is
imported only when needed.
"""

from __future__ import annotations

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from credent.model.rules import Ruleset, Told
from credent.tabular.files import is_table
from credent.values.terms import TERMS

__all__ = ["is_table", "read_facts", "read_knowledge"]


def read_knowledge(
    *paths: str | PathLike[str],
    encoding: str | None = None,
    terms: Mapping[str, float] | None = None,
    sources: Mapping[str, float] | None = None,
    **options: Any,
) -> Ruleset:
    """The rules in some CSV files, workbooks and folders, which may refer to each other.

    `terms` and `sources` are those of the rule files loaded beside them. The options are the
    fields of `TableOptions`.
    """
    from credent.knowledge_tables.knowledge import read_tables
    from credent.knowledge_tables.options import read_options

    return read_tables(paths, encoding, terms or {}, sources or {}, read_options(options))


def read_facts(
    path: str | PathLike[str], *, terms: Mapping[str, float] = TERMS, encoding: str | None = None
) -> list[Told]:
    """The facts in a CSV file, a workbook or a JSON file. `terms` adds to the standard scale."""
    from credent.knowledge_tables.facts import read_table_facts
    from credent.knowledge_tables.json_facts import read_json_facts

    read = read_json_facts if Path(path).suffix.lower() == ".json" else read_table_facts
    return read(path, {**TERMS, **terms}, encoding)
