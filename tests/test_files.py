"""Files become text, or a message that says why not."""

import gzip
import io
import sqlite3
from contextlib import closing

import pytest
from tables import save_workbook

from credent import files
from credent.errors import CredentError
from credent.files import read_stream, read_text
from credent.tabular.delimited import read_csv_start


@pytest.fixture
def path(tmp_path):
    return tmp_path / "theft.rules"


@pytest.mark.parametrize(
    ("saved_as", "named"),
    [("utf-8", None), ("utf-8-sig", None), ("utf-8-sig", "utf-8"), ("utf-16", "utf-16")],
)
def test_a_byte_order_mark_is_no_part_of_the_text(path, saved_as, named):
    path.write_bytes("café".encode(saved_as))
    assert read_text(path, named) == "café"


@pytest.mark.parametrize(
    ("saved_as", "advice"), [("cp1252", "cp1252"), ("utf-16", "utf-16"), ("utf-16-le", "utf-16")]
)
def test_another_encoding_is_not_guessed_and_the_option_is_named(path, saved_as, advice):
    path.write_bytes("tea\ncafé".encode(saved_as))
    with pytest.raises(CredentError, match=rf"--encoding {advice} \(encoding="):
        read_text(path)


def save_database(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE rules (disease, symptom, cf)")


@pytest.mark.parametrize("read", [read_text, read_csv_start])
@pytest.mark.parametrize("encoding", [None, "cp1252", "latin-1"])
@pytest.mark.parametrize(
    "save",
    [
        save_database,
        lambda path: save_workbook(path, {"rules": [["a"]]}),
        lambda path: path.write_bytes(gzip.compress(b"a,b\n", mtime=0)),
    ],
)
def test_a_binary_file_is_not_blamed_on_its_encoding(path, read, encoding, save):
    save(path)
    with pytest.raises(CredentError, match="it is binary") as refusal:
        read(path, encoding=encoding)
    assert "--encoding" not in str(refusal.value)


def test_bad_bytes_are_placed_on_their_line(path):
    path.write_bytes(b"tea\ncaf\xe9")
    with pytest.raises(CredentError, match=r"theft\.rules:2: "):
        read_text(path)


@pytest.mark.parametrize("encoding", ["utf-9", "hex"])
def test_an_encoding_that_is_none_is_refused(path, encoding):
    path.write_text("tea")
    with pytest.raises(CredentError, match="not a text encoding"):
        read_text(path, encoding)


def test_a_missing_file_gets_the_nearest_name(path):
    path.touch()
    with pytest.raises(CredentError, match=r'no such file\n  did you mean ".*theft\.rules"'):
        read_text(path.with_name("thef.rule"))


def test_a_folder_is_not_a_file(tmp_path):
    with pytest.raises(CredentError, match="is a folder"):
        read_text(tmp_path)


def test_a_file_past_the_limit_is_refused(path):
    with path.open("wb") as file:
        file.truncate(files.MAX_FILE_BYTES + 1)
    with pytest.raises(CredentError, match="limit of 256 MiB"):
        read_text(path)


def test_a_stream_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10)
    with pytest.raises(CredentError, match="larger than the limit"):
        read_stream(io.BytesIO(b"a" * 11), "<stdin>")
