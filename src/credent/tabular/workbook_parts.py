"""The zipped parts of a workbook, checked for what calamine would misread or never finish."""

from __future__ import annotations

import re
from collections.abc import Iterator
from io import BytesIO
from typing import IO
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

from credent.errors import CredentError, Place
from credent.tabular.grid import check_cell_count
from credent.tabular.sheet_xml import Markup, column_number, read_ods, read_xlsx

#: The most bytes that a workbook may unpack to.
MAX_UNPACKED = 512 * 2**20

_CHUNK = 2**22
#: The address of a cell that holds more than a format.
_FILLED_CELL = re.compile(
    rb"""c\s(?:[^<>]{0,200}?\s)?r=["']([A-Z]{1,3})(\d{1,9})["'][^<>]{0,200}(?<!/)>\s*<(?!/)"""
)
_XLSX_FORMULA = re.compile(rb"[<:]f[\s/>]")
_ODS_MARKUP = re.compile(rb":formula|:number-rows-spanned")
_ODS_CONTENT = "content.xml"

_ERROR_MARK = re.compile(rb"""=\s?["']e(?:rror)?["']""")
_XLSX_ERROR = re.compile(rb"""(<(?:\w+:)?c\s(?:[^<>]{0,200}?\s)?t\s?=\s?["'])e(?=["'])""")
_ODS_ERROR = re.compile(
    rb'office:value-type="\w+"(?: office:[\w-]+="[^"<>]*"){0,3} calcext:value-type="error"'
)


def vetted(file: IO[bytes], name: str) -> IO[bytes]:
    """The workbook from its start, with each error, such as #DIV/0!, turned into a cell of text."""
    _check_size(file.seek(0, 2), name)
    if is_zipfile(file):
        with ZipFile(file) as archive:
            _check_size(sum(part.file_size for part in archive.infolist()), name)
            marked = (part for part in _parts(archive) if _holds(archive, part, _ERROR_MARK))
            if with_errors := {part for part in marked if part.lower().endswith(".xml")}:
                file = _with_errors_as_text(archive, with_errors)
    file.seek(0)
    return file


def is_binary(file: IO[bytes]) -> bool:
    """Whether a workbook's cells are not in XML, as those of .xls and .xlsb are not."""
    if not is_zipfile(file):
        return True
    with ZipFile(file) as archive:
        return any(part.lower().endswith("workbook.bin") for part in archive.namelist())


def _check_size(size: int, name: str) -> None:
    if size > MAX_UNPACKED:
        cause = f"the workbook unpacks to more than {MAX_UNPACKED // 2**20} MiB, which is the limit"
        raise CredentError(cause, Place(name), "save the table as CSV")


def read_markup(file: IO[bytes], names: dict[str, str]) -> dict[str, Markup]:
    """What calamine does not report for these sheets. `names` says what errors call each."""
    if is_binary(file):
        return {}
    with ZipFile(file) as archive:
        if _ODS_CONTENT in archive.namelist():
            if not _holds(archive, _ODS_CONTENT, _ODS_MARKUP):
                return {}
            with archive.open(_ODS_CONTENT) as content:
                return read_ods(content)
        parts, is_calculated = _xlsx_layout(archive)
        markup = {}
        for sheet, name in names.items():
            part = _part_named(archive, parts[sheet])
            _check_span(archive, part, name)
            if _holds(archive, part, _XLSX_FORMULA):
                with archive.open(part) as content:
                    markup[sheet] = read_xlsx(content, is_calculated)
        return markup


def _xlsx_layout(archive: ZipFile) -> tuple[dict[str, str], bool]:
    """The part of each sheet, and whether the program that saved them calculates formulas."""
    package = ElementTree.fromstring(archive.read(_part_named(archive, "workbook.xml")))
    links = ElementTree.fromstring(archive.read(_part_named(archive, "workbook.xml.rels")))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    parts = {
        sheet.get("name", ""): targets.get(value, "")
        for sheet in package.iterfind("{*}sheets/{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id")
    }
    # XlsxWriter stores 0 for each formula, and leaves the calculation to the next program.
    is_deferred = any(
        each.get("fullCalcOnLoad") in ("1", "true") or each.get("calcOnSave") in ("0", "false")
        for each in package.iterfind("{*}calcPr")
    )
    return parts, not is_deferred


def _part_named(archive: ZipFile, ending: str) -> str:
    """Programs differ in the letter case of these paths, and in the folder that they start from."""
    parts = {"/" + part.lower().replace("\\", "/"): part for part in _parts(archive)}
    wanted = "/" + ending.lower().replace("\\", "/").lstrip("./")
    if found := [path for path in parts if path.endswith(wanted)]:
        return parts[min(found, key=len)]
    raise ValueError(f"it has no part {ending}")


def _check_span(archive: ZipFile, part: str, name: str) -> None:
    """calamine fills the rectangle around a sheet's cells, so a vast one is refused beforehand."""
    height = width = 0
    for text in _chunks(archive, part):
        if addresses := _FILLED_CELL.findall(text):
            columns, rows = map(set, zip(*addresses))
            height = max(height, *map(int, rows))
            width = max(width, *(column_number(each.decode()) + 1 for each in columns))
            check_cell_count(height * width, name)


def _holds(archive: ZipFile, part: str, pattern: re.Pattern[bytes]) -> bool:
    # Reading to the end checks the checksum, and with it the declared size.
    return sum(bool(pattern.search(text)) for text in _chunks(archive, part)) > 0


def _chunks(archive: ZipFile, part: str) -> Iterator[bytes]:
    """They overlap, so that each tag is whole in one of them."""
    tail = b""
    with archive.open(part) as content:
        while chunk := content.read(_CHUNK):
            yield tail + chunk
            tail = chunk[-4096:]


def _with_errors_as_text(archive: ZipFile, with_errors: set[str]) -> IO[bytes]:
    file = BytesIO()
    with ZipFile(file, "w") as copy:
        for part in _parts(archive):
            content = archive.read(part)
            if part in with_errors:
                content = _XLSX_ERROR.sub(rb"\1str", content)
                content = _ODS_ERROR.sub(b'office:value-type="string"', content)
            copy.writestr(part, content)
    return file


def _parts(archive: ZipFile) -> list[str]:
    """Each name once: a repeated name would unpack one part many times."""
    return list(dict.fromkeys(archive.namelist()))
