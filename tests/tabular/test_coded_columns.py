"""The fast paths for reading a whole CSV file as columns."""

import pytest

from credent.tabular import columns
from credent.tabular.delimited import CsvStart


@pytest.mark.parametrize("with_arrow", [False, True])
def test_a_regular_file_is_read_by_the_fastest_path(with_arrow, tmp_path, monkeypatch):
    path = tmp_path / "t.csv"
    path.write_text('colour,size\n"dark, red",1\n blue ,\n"dark, red",2\n')
    monkeypatch.setattr(CsvStart, "rows", None)
    if with_arrow:
        monkeypatch.setattr(columns, "ARROW_BYTES", 0)
        monkeypatch.setattr(columns, "_read_regular", None)
    table = columns.read_coded_table(path, None, None)
    cells = [[column.texts[code] for code in column.codes] for column in table.columns]
    assert cells == [["dark, red", "blue", "dark, red"], ["1", "", "2"]]
