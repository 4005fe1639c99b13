"""The zipped parts of a workbook, searched for what calamine would read wrongly or for ever."""

from __future__ import annotations

import re
from io import BytesIO
from typing import IO
from zipfile import ZipFile, is_zipfile

from credent.errors import CredentError, Place
from credent.readers.tables.grid import check_cell_count

_CHUNK = 2**22
_CELL_ADDRESS = re.compile(rb"""c\s(?:[^<>]{0,200}?\s)?r=["']([A-Z]{1,3})(\d{1,9})["']""")
_UNCALCULATED = re.compile(
    rb'<c r="([A-Z]+\d+)"(?: s="\d+")?(?: t="n")?><f[^<>]*>(?:[^<]*</f>)?(?:<v ?/>|<v></v>)?</c>'
)

_ERROR_MARK = re.compile(rb"""=\s?["']e(?:rror)?["']""")
_XLSX_ERROR = re.compile(rb"""(<(?:\w+:)?c\s(?:[^<>]{0,200}?\s)?t\s?=\s?["'])e(?=["'])""")
_ODS_ERROR = re.compile(
    rb'office:value-type="\w+"(?: office:[\w-]+="[^"<>]*"){0,3} calcext:value-type="error"'
)


def vetted(file: IO[bytes], name: str, most_bytes: int) -> IO[bytes]:
    """The workbook from its start, with each error, such as #DIV/0!, turned into a cell of text."""
    _check_size(file.seek(0, 2), name, most_bytes)
    if is_zipfile(file):
        with ZipFile(file) as archive:
            _check_size(sum(part.file_size for part in archive.infolist()), name, most_bytes)
            with_errors = {part for part in _parts(archive) if _scan(archive, part, name)}
            if with_errors:
                file = _with_errors_as_text(archive, with_errors)
    file.seek(0)
    return file


def is_binary(file: IO[bytes]) -> bool:
    """Whether a workbook's cells are not in XML, as those of .xls and .xlsb are not."""
    if not is_zipfile(file):
        return True
    with ZipFile(file) as archive:
        return any(part.lower().endswith("workbook.bin") for part in archive.namelist())


def _check_size(size: int, name: str, most_bytes: int) -> None:
    if size > most_bytes:
        cause = f"the workbook unpacks to more than {most_bytes // 2**20} MiB, which is the limit"
        raise CredentError(cause, Place(name), "save the table as CSV")


def _scan(archive: ZipFile, part: str, name: str) -> bool:
    """Whether a part may hold an error.

    calamine fills the rectangle around a sheet's cells, and reads a bare formula as empty, so a
    vast rectangle and a bare formula are refused here.
    """
    height = width = 0
    has_errors, tail = False, b""
    # Reading to the end checks the checksum, and with it the declared size.
    with archive.open(part) as content:
        while chunk := content.read(_CHUNK):
            text, tail = tail + chunk, chunk[-4096:]
            _check_formulas(text, name)
            has_errors = has_errors or bool(_ERROR_MARK.search(text))
            if addresses := _CELL_ADDRESS.findall(text):
                columns, rows = map(set, zip(*addresses))
                height = max(height, *map(int, rows))
                width = max(width, *map(_column_number, columns))
                check_cell_count(height * width, name)
    return has_errors and part.lower().endswith(".xml")


def _check_formulas(text: bytes, name: str) -> None:
    if formula := _UNCALCULATED.search(text):
        raise CredentError(
            f"the formula in cell {formula[1].decode()} was saved without its value",
            Place(name),
            "open the workbook in a spreadsheet program, and save it again",
        )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(letters)))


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
