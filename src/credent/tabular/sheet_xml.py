"""What calamine does not report: formulas without a value, and merged cells in ODS."""

from __future__ import annotations

from collections.abc import Iterator
from string import digits
from typing import IO
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from attrs import Factory, frozen

_ODS_VALUES = frozenset({"value", "string-value", "boolean-value", "date-value", "time-value"})


@frozen
class Markup:
    """Rows and columns are counted from 0."""

    #: For each row with a formula that was never calculated, the column of the first.
    uncalculated: dict[int, int] = Factory(dict)
    #: The column, first row and last row of each merged cell.
    merged: list[tuple[int, int, int]] = Factory(list)


def column_number(letters: str) -> int:
    """0 for column A, 26 for AA."""
    return sum((ord(each) - ord("@")) * 26**at for at, each in enumerate(reversed(letters))) - 1


def read_xlsx(content: IO[bytes], is_calculated: bool) -> Markup:
    """In a workbook that was not calculated, a stored 0 is only a placeholder."""
    markup, at = Markup(), -1
    for row in _elements(content):
        if _local(row.tag) == "row":
            at, column = int(row.get("r", at + 2)) - 1, -1
            for cell in row:
                letters = cell.get("r", "").rstrip(digits)
                column = column_number(letters.upper()) if letters else column + 1
                if _lacks_xlsx_value(cell, is_calculated):
                    markup.uncalculated.setdefault(at, column)
            row.clear()
    return markup


def _lacks_xlsx_value(cell: Element, is_calculated: bool) -> bool:
    parts = {_local(part.tag): (part.text or "").strip() for part in cell}
    if "f" not in parts or "is" in parts:
        return False
    if cell.get("t", "n") == "n":
        return not parts.get("v") or (parts["v"] == "0" and not is_calculated)
    # A formula may well give empty text.
    return "v" not in parts if cell.get("t") == "str" else not parts.get("v")


def read_ods(content: IO[bytes]) -> dict[str, Markup]:
    sheets: dict[str, Markup] = {}
    markup, at = Markup(), 0
    for element in _elements(content):
        if _local(element.tag) == "table-row":
            for column, cell, marks in _ods_cells(element):
                if "formula" in marks and _lacks_ods_value(cell, marks):
                    markup.uncalculated.setdefault(at, column)
                if (height := int(marks.get("number-rows-spanned", 1))) > 1:
                    markup.merged.append((column, at, at + height - 1))
            at += int(_attributes(element).get("number-rows-repeated", 1))
            element.clear()
        elif _local(element.tag) == "table":
            sheets[_attributes(element).get("name", "")] = markup
            markup, at = Markup(), 0
    return sheets


def _ods_cells(row: Element) -> Iterator[tuple[int, Element, dict[str, str]]]:
    column = 0
    for cell in row:
        yield column, cell, (marks := _attributes(cell))
        column += int(marks.get("number-columns-repeated", 1))


def _lacks_ods_value(cell: Element, marks: dict[str, str]) -> bool:
    """A result that is text may stand only in the cell's paragraphs, and an empty one untyped."""
    paragraphs = ["".join(part.itertext()) for part in cell if _local(part.tag) == "p"]
    kind = marks.get("value-type", "" if any(paragraphs) else "string")
    return _ODS_VALUES.isdisjoint(marks) and not (paragraphs and kind in ("string", "error"))


def _elements(content: IO[bytes]) -> Iterator[Element]:
    """Each element as it ends. Unlike `iterparse`, and like calamine, it resolves no prefixes."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    ended: list[Element] = []
    parser.StartElementHandler, parser.CharacterDataHandler = builder.start, builder.data
    parser.EndElementHandler = lambda tag: ended.append(builder.end(tag))
    while chunk := content.read(2**16):
        parser.Parse(chunk)
        yield from ended
        ended.clear()


def _attributes(element: Element) -> dict[str, str]:
    return {_local(name): value for name, value in element.items()}


def _local(name: str) -> str:
    return name.rpartition(":")[2]
