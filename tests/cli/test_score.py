"""`credent score`, on files as people and programs save them."""

import csv
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import dask.dataframe
import pandas
import pytest
import xlsxwriter
from click.testing import CliRunner
from pyarrow import parquet
from random_tables import assert_scores, consulted, random_cases, random_rules, sheet_of

import credent
from credent.batch import scoring
from credent.batch.scores import ScoreOptions
from credent.batch.streaming import score_file
from credent.cli import main
from credent.tabular import sheets
from credent.tabular.arrow import case_files, csv_blocks
from credent.tabular.arrow.case_files import open_cases

RULES = "IF it rains THEN wet {cf 0.5}\nIF it is sunny THEN wet {cf -1}\nIF it floods THEN wet"
CLEAN = "id,it rains,it is sunny\na,0.8,\nb,probably,0.3\nc,,0.25\n"
SCORES = "id,wet\na,0.4\nb,0\nc,-0.25\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("r.rules").write_text(RULES)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(csv_blocks, "_BLOCK_CHARACTERS", 12)


def credent_command(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def score(content, *options, cases="cases.csv", output="out.csv"):
    if content is not None:
        Path(cases).write_bytes(content if isinstance(content, bytes) else content.encode())
    return credent_command("score", "r.rules", cases, "-o", output, *options)


def written(content, *options, **files):
    done = score(content, *options, **files)
    assert done.exit_code == 0, done.stderr
    return Path("out.csv").read_text(encoding="utf-8")


def save_workbook(path, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)


def read_back(path):
    if path.endswith(".xlsx"):
        header, *rows = sheet_of(path)
        return dict(zip(header, map(list, zip(*rows))))
    frame = pandas.read_csv(path) if path.endswith(".csv") else pandas.read_parquet(path)
    return frame.fillna("").to_dict("list")


@pytest.mark.parametrize("cases", ["cases.csv", "cases.xlsx", "cases.parquet"])
@pytest.mark.parametrize("output", ["out.csv", "out.xlsx", "out.parquet"])
def test_each_row_is_what_consult_gives(cases, output, monkeypatch):
    monkeypatch.setattr(scoring, "_BATCH_NUMBERS", 200)
    rng = random.Random(cases + output)
    text, table = random_rules(rng), random_cases(rng, 50)
    Path("r.rules").write_text(text)
    frame = pandas.DataFrame(table)
    save = {"csv": frame.to_csv, "xlsx": frame.to_excel, "parquet": frame.to_parquet}
    save[cases.split(".")[1]](cases, index=False)
    done = score(None, "--threshold", "0.2", "--contradictions", cases=cases, output=output)
    results = consulted(credent.parse(text), table, threshold=0.2)
    assert done.exit_code == (3 if any(result.contradictions for result in results) else 0)
    assert read_back(output)["id"] == table["id"]
    assert_scores(read_back(output), results)


@pytest.mark.parametrize("block", [12, 2**20])
@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("0.8,", "0.8"),
        CLEAN.replace(",0.25", ', "0.25" '),
        "\ufeffCases of May\r\n\r\n" + CLEAN.translate({44: ";", 46: ",", 10: "\r\n"}),
        'id , It Rains,it is sunny\n a ,80% ,-\n"b","Probably",.3\nc, ,0.25\n',
    ],
)
def test_the_way_that_a_file_was_saved_changes_nothing(content, block, monkeypatch):
    monkeypatch.setattr(csv_blocks, "_BLOCK_CHARACTERS", block)
    assert written(content) == SCORES


def test_a_file_in_another_encoding_is_read_once_that_is_named():
    content = "id,it rains\nJosé,1\n".encode("cp1252")
    assert "--encoding" in score(content).stderr
    assert written(content, "--encoding", "cp1252") == "id,wet\nJosé,0.5\n"


def test_ids_come_out_as_they_went_in(small_blocks):
    ids = ["007", "1.50", 'a "b", c', "two\nlines", "NA", "<r><t>x</t></r>", "5' 11\"", "名"]
    with open("cases.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["id", "it rains"], *([each, 1] for each in ids)])
    assert [row[0] for row in csv.reader(written(None).splitlines(True))][1:] == ids
    assert score(None, output="out.xlsx").exit_code == 0
    assert read_back("out.xlsx")["id"] == ids


def test_without_ids_an_empty_row_keeps_its_place():
    expected = "wet\n0.5\n0\n-0.5\n"
    assert written("it rains,it is sunny\n1,\n,\n\n,0.5\n") == expected
    assert written("it rains,it is sunny\n1\n,\n\n,0.5\n") == expected
    save_workbook("a.xlsx", cases=[["it rains", "it is sunny"], [1], [], [None, 0.5]])
    assert written(None, cases="a.xlsx") == expected


def test_a_column_without_a_heading_passes_through_under_its_letter():
    assert written(",it rains,it floods\n0,1,\n1,0.5,\n") == "column A,wet\n0,0.5\n1,0.25\n"


def test_a_table_without_rows_gives_its_header():
    assert written("id,it rains\n") == "id,wet\n"


def test_top_ranks_the_conclusions():
    Path("r.rules").write_text("IF a THEN x {cf 0.2}\nIF b THEN y {cf 0.9}\nIF b THEN z {cf -1}")
    assert written("id,a,b\n1,1,1\n2,1,\n", "--top", "2").splitlines() == [
        "id,top 1,top 1 score,top 2,top 2 score",
        "1,y,0.9,x,0.2",
        "2,x,0.2,,",
    ]


def test_a_contradiction_is_named_and_exits_3_with_the_scores_written():
    done = score("id,it floods,it is sunny\na,1,0.5\nb,1,1\n")
    assert done.exit_code == 3
    assert 'cases.csv:3: "wet"' in done.stderr
    assert Path("out.csv").read_text() == "id,wet\na,1\nb,0\n"


def test_only_what_is_certain_is_written_as_one():
    Path("r.rules").write_text("IF a THEN b {cf 0.9}\n" * 17)
    assert written("a\n1\n") == "b\n0.999999999999\n"


def test_text_that_looks_like_a_formula_stays_text_and_negative_numbers_stay_numbers():
    ids = ["=1+1", "+62 811", "-x", "@sum", "-5"]
    content = "=id,it is sunny\n" + "".join(f"{each},0.5\n" for each in ids)
    escaped = ["'=1+1", "'+62 811", "'-x", "'@sum", "-5"]
    assert written(content).splitlines() == ["'=id,wet", *(f"{each},-0.5" for each in escaped)]
    assert score(None, output="out.xlsx").exit_code == 0
    assert sheet_of("out.xlsx") == [["=id", "wet"], *([each, -0.5] for each in [*ids[:4], -5])]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + '\n"d\n",0.5,\ne,0.5,lots\n', 'cases.csv:8: column C ("it is sunny"): "lots"'),
        (CLEAN + "d,0.5\ne,1.5,\n", 'cases.csv:6: column B ("it rains"): a certainty lies'),
        (CLEAN + "d,0,5,1\n", "cases.csv:5: this row has 4 cells"),
        (CLEAN + 'd,1,"0.5\ne,1,1\n', "cases.csv:5: a quote opens here and never closes"),
        (CLEAN.replace("\n", ",\n") + "d,1,1,x\n", "cases.csv:5: column D: this cell has no"),
        (CLEAN + "d\0,1,1\n", "cases.csv:5: this is not a text file"),
        ("id,it rain\na,1\n", 'cases.csv:1: column B ("it rain"): no rule mentions this'),
        ("id,id,it rains\na,b,1\n", 'cases.csv:1: 2 columns are headed "id"'),
        ("", "cases.csv: it is empty"),
    ],
)
def test_bad_input_is_named_and_the_earlier_output_stays(content, message, small_blocks):
    Path("out.csv").write_text("earlier")
    done = score(content)
    assert (done.exit_code, done.stderr[: len(message)]) == (2, message)
    assert Path("out.csv").read_text() == "earlier"
    assert sorted(os.listdir()) == ["cases.csv", "out.csv", "r.rules"]


def test_a_bad_cell_of_a_workbook_is_named_by_sheet_row_and_column():
    save_workbook("a.xlsx", may=[["id", "it rains"], ["a", 1], ["b", 2]], june=[["x"], ["y"]])
    assert "--sheet" in score(None, cases="a.xlsx").stderr
    done = score(None, "--sheet", "may", cases="a.xlsx", output="out.xlsx")
    assert done.stderr.startswith('a.xlsx[may]:3: column B ("it rains"): a certainty lies')


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"output": "cases.csv"}, "would be overwritten"),
        ({"output": "out.txt"}, "end its name in .csv"),
        ({"output": "nowhere/out.csv"}, "nowhere/out.csv: cannot be written"),
        ({"cases": "cases.parquet"}, "cannot read it as Parquet"),
        ({"cases": "cases.xlsx"}, "cannot read it as a workbook"),
    ],
)
def test_a_file_that_cannot_serve_is_refused(files, message):
    done = score(CLEAN, **files)
    assert done.exit_code == 2
    assert message in done.stderr


def test_more_rows_than_a_sheet_holds_are_refused(monkeypatch):
    monkeypatch.setattr(sheets, "_SHEET_ROWS", 3)
    assert "a sheet holds 3 rows" in score(CLEAN, output="out.xlsx").stderr
    assert not Path("out.xlsx").exists()


def test_calls_are_refused_unless_they_are_skipped():
    Path("r.rules").write_text("IF a THEN ASSERT b {cf 0.5}; CALL notify()")
    assert "--skip-calls" in score("a\n1\n").stderr
    assert written(None, "--skip-calls", "--audit", "trail.jsonl") == "b\n0.5\n"
    assert credent_command("audit", "replay", "trail.jsonl").exit_code == 0


@pytest.mark.parametrize(
    ("rules", "content"),
    [
        (RULES, CLEAN),
        (
            "IF heat is ?h AND ?h > 1 THEN hot\nIF NOT x is y THEN hot",
            "heat,x is not y\n2,\n,1\n0,",
        ),
        (
            "h {prior 0.5}\nIF h THEN e {probability 0.9}\nIF NOT h THEN e {probability 0.2}",
            "id,e\na,yes\nb,no\nc,\n",
        ),
    ],
)
def test_each_row_is_recorded_and_replays(rules, content):
    Path("r.rules").write_text(rules)
    written(content, "--audit", "trail.jsonl")
    records = map(json.loads, Path("trail.jsonl").read_text().splitlines())
    assert [each["row"] for each in records if each["event"].startswith("case.")] == [2, 3, 4]
    assert credent_command("audit", "verify", "trail.jsonl").exit_code == 0
    assert credent_command("audit", "replay", "trail.jsonl").exit_code == 0


def test_no_scores_are_written_if_the_trail_cannot_be():
    assert score(CLEAN, "--audit", "nowhere/trail.jsonl").exit_code == 2
    assert not Path("out.csv").exists()


def test_progress_rises_through_the_file(monkeypatch):
    monkeypatch.setattr(csv_blocks, "_BLOCK_CHARACTERS", 20_000)
    Path("cases.csv").write_text("id,it rains\n" + "a,0.5\n" * 20_000)
    cases, seen = open_cases("cases.csv", None, None), []
    summary = score_file(
        credent.load("r.rules"), cases, "out.csv", ScoreOptions(), progress=seen.append
    )
    assert summary.cases == 20_000
    assert len(seen) > 3
    assert seen == sorted(seen)
    assert 0 < seen[0] < 0.5 < seen[-1] <= 1


@pytest.mark.parametrize("block", [12, 2**20])
@pytest.mark.parametrize(
    "content",
    [
        f"```csv\n{CLEAN}```\n",
        CLEAN.replace("\n", "\n,-,-\n", 1),
        CLEAN.replace("\n", "\n,(cf),[0-1]\n", 1),
        CLEAN + "Total,1.4,0.55\n",
        CLEAN + "Source: the weather office,,\n,,\n",
    ],
)
def test_a_fence_units_a_total_and_a_remark_are_no_cases(content, block, monkeypatch):
    monkeypatch.setattr(csv_blocks, "_BLOCK_CHARACTERS", block)
    assert written(content) == SCORES


def test_cases_that_only_look_like_asides_are_scored(small_blocks):
    assert written("id,it rains\na,-\ntotal,1\naverage,1\n#12,\n") == (
        "id,wet\na,0\ntotal,0.5\naverage,0.5\n#12,0\n"
    )
    assert written("it rains,it is sunny\n-,-\n1,\n") == "wet\n0\n0.5\n"


def test_a_sheet_of_notes_beside_the_cases_needs_no_option():
    save_workbook("a.xlsx", Readme=[["Made in May"]], may=[["id", "it rains"], ["a", 1]])
    assert written(None, cases="a.xlsx") == "id,wet\na,0.5\n"


def test_the_target_of_learned_certainty_rules_passes_through():
    table = str(Path(__file__).parents[2] / "rulesets" / "buys_computer.csv")
    credent_command("learn", table, "--target", "buys_computer", "--as", "cf", "-o", "r.rules")
    assert written(None, cases=table).startswith("RID,buys_computer,buys_computer is no,")


def test_no_table_in_a_folder_of_knowledge_is_overwritten():
    Path("kb").mkdir()
    Path("kb/rules.csv").write_text(knowledge := "if,then,cf\nit rains,wet,0.5\n")
    Path("cases.csv").write_text("it rains\n1\n")
    done = credent_command("score", "kb", "cases.csv", "-o", "kb/rules.csv")
    assert "would be overwritten" in done.stderr
    assert Path("kb/rules.csv").read_text() == knowledge


def after(preparation):
    """`credent score` in a process of its own."""
    Path("cases.csv").write_text(CLEAN)
    program = f"{preparation}\nfrom credent.cli import main; main()"
    command = [sys.executable, "-c", program, "score", "r.rules", "cases.csv", "-o", "out.csv"]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_terminated_command_leaves_nothing_behind():
    done = after("import os, signal; os.fsync = lambda _: signal.raise_signal(signal.SIGTERM)")
    assert (done.returncode, done.stderr) == (143, "")
    assert sorted(os.listdir()) == ["cases.csv", "r.rules"]


def test_without_its_extra_the_command_says_so_in_one_line():
    done = after("import sys; sys.modules['pyarrow'] = None")
    [line] = done.stderr.splitlines()
    assert done.returncode == 2
    assert line.startswith("credent score needs the frames extra") and "pip install" in line


def test_an_id_that_pandas_keeps_in_parquet_metadata_passes_through(monkeypatch):
    monkeypatch.setattr(case_files, "_CELLS", 4)
    patients = pandas.RangeIndex(101, 107, 2, name="patient")
    pandas.DataFrame({"it rains": [1, 0.5, 0.2]}, patients).to_parquet("c.parquet")
    assert written(None, cases="c.parquet") == "patient,wet\n101,0.5\n103,0.25\n105,0.1\n"
    scores = credent.score(credent.parse(RULES), parquet.read_table("c.parquet"))
    assert scores["patient"].to_pylist() == [101, 103, 105]


@pytest.mark.parametrize("name", ["cases.parquet", "cases"])
def test_a_folder_that_dask_wrote_is_read_in_order(name):
    cases = pandas.DataFrame({"id": range(12), "it rains": 1.0})
    dask.dataframe.from_pandas(cases, npartitions=12).to_parquet(name, write_metadata_file=True)
    assert written(None, cases=name) == "id,wet\n" + "".join(f"{n},0.5\n" for n in range(12))
    assert "is an input" in score(None, cases=name, output=f"{name}/part.0.parquet").stderr


def test_the_columns_that_name_a_folders_parts_are_read():
    cases = pandas.DataFrame({"id": ["a", "b"], "ward": ["007", "a/b"], "it rains": [0.2, 0.8]})
    cases.to_parquet("cases", partition_cols=["ward", "it rains"])
    assert written(None, cases="cases") == "id,ward,wet\na,007,0.1\nb,a/b,0.4\n"


def test_the_parts_of_a_folder_may_differ_in_their_types_and_columns():
    os.mkdir("cases")
    pandas.DataFrame({"id": [None], "it rains": [1]}).to_parquet("cases/0.parquet")
    pandas.DataFrame({"it floods": [0.3], "id": ["b"], "it rains": [0.0]}).to_parquet("cases/1.pq")
    assert written(None, cases="cases") == "id,wet\n,0.5\nb,0.3\n"


RICH = "IF income is ?n AND ?n > 1000 THEN rich\nIF it rains THEN rich {cf 0}"
BINNED = """
rich {prior 0.5}
IF rich THEN income is >1000 {probability 1}
IF rich THEN income is <=1000 {probability 0}
IF NOT rich THEN income is >1000 {probability 0}
IF NOT rich THEN income is <=1000 {probability 1}
"""


@pytest.mark.parametrize("rules", [RICH, BINNED])
@pytest.mark.parametrize(
    "rows",
    [
        "a;950,5\nb;12.000",
        "b;12.000\nc;1\nd;2\ne;3\na;950,5",
        "b;12.000\nc;1\nd;2\ne;3\na;1.500.000\nf;0.5",
        "b;12.000\nc;1.250\nd;3.500\na;950",
        "b;12.000;0,5",
    ],
)
def test_thousands_are_never_read_as_a_fraction(rules, rows, small_blocks):
    Path("r.rules").write_text(rules)
    done = score("id;income" + ";it rains" * (rows.count(";") == 2) + f"\n{rows}\n")
    assert done.exit_code == 2
    assert '"12.000" could mark decimals or thousands' in done.stderr


@pytest.mark.parametrize("rules", [RICH, BINNED])
@pytest.mark.parametrize(
    ("rich", "poor"),
    [
        (["12.000", "1.500.000"], ["950,5"]),
        (["12,000", "1,234.50"], ["950"]),
        (["12 000"], ["1,500", "0,5"]),
        (["1234.5"], ["12.000"]),
    ],
)
def test_a_mark_is_read_as_its_column_shows(rules, rich, poor):
    Path("r.rules").write_text(rules)
    text = written("id;income\n" + "".join(f"a;{cell}\n" for cell in rich + poor))
    scores = [row["rich"] for row in csv.DictReader(text.splitlines())]
    assert scores == ["1"] * len(rich) + ["0"] * len(poor)


def test_an_address_is_no_number_with_thousands():
    Path("r.rules").write_text("IF host is ?h THEN block ?h")
    assert written("id,host\na,192.168.100.200\n") == "id,block 192.168.100.200\na,1\n"


@pytest.mark.parametrize("cells", [["red"] * 40 + ["green"], ["green"] + ["-"] * 40 + ["red"]])
def test_a_stray_value_is_refused_wherever_a_batch_ends(cells, monkeypatch):
    monkeypatch.setattr(scoring, "_BATCH_NUMBERS", 1)
    Path("r.rules").write_text("IF code is red AND it rains THEN evacuate")
    done = score("code,it rains\n" + "".join(f"{cell},1\n" for cell in cells))
    assert 'no rule mentions "code is green"' in done.stderr
