"""Knowledge and facts from CSV files, workbooks and JSON.

First the guesses: `table_detection` finds the tables in a sheet, `headings` and `columns` give each
column a topic, `mapping` says which columns hold which part of a rule, and `selection` leaves out
the tables that hold no knowledge. Then the `reader` applies them: `rows` and `matrices` give parts
of rules over a `glossary`, `assembly` joins those, and `unused` reports what is left.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from os import PathLike

from credent.files import suffix_of
from credent.model.rules import Told
from credent.values.terms import TERMS


def read_facts(
    path: str | PathLike[str],
    *,
    terms: Mapping[str, float] = TERMS,
    encoding: str | None = None,
    inputs: Collection[str] = (),
) -> list[Told]:
    """The facts in a CSV file, a workbook or a JSON file. `terms` adds to the standard scale.

    `inputs` are the names of the ruleset's inputs, which such a file cannot give a certainty.
    """
    from credent.knowledge_tables.facts import read_table_facts
    from credent.knowledge_tables.json_facts import read_json_facts

    read = read_json_facts if suffix_of(path) == ".json" else read_table_facts
    return read(path, {**TERMS, **terms}, encoding, inputs)
