"""What a table holds beside its rules is named, and refused where it could change a rule."""

import pickle
import re
from pathlib import Path

import pytest
import xlsxwriter
from tables import brief, save

import credent
from credent import CredentError

TWO = ["a -> x 0.6", "b -> x 0.8"]
LISTS = {"gejala": "kode,nama / G1,a / G2,b", "penyakit": "kode,nama / P1,x / P2,y"}
CODED = "kode_penyakit,kode_gejala,cf / P1,G1,0.6 / P1,G2,0.8"


def unread(folder, **options):
    findings = credent.check(credent.load(folder, **options))
    return [
        each.message.replace("nothing was taken from", f"{Path(each.place.file).name}:")
        for each in findings
        if each.kind == "unread"
    ]


@pytest.mark.parametrize(
    ("tables", "named"),
    [
        ({"kb": "disease,symptom,cf,empty / x,a,0.6,"}, []),
        ({**LISTS, "kb": CODED}, []),
        ({"kb": "no,disease,a,b / 1,x,0.6,0.8"}, ['kb.csv: column A ("no")']),
        ({"kb": "disease,symptom,cf,notes / x,a,0.6,early"}, ['kb.csv: column D ("notes")']),
        ({"kb": "disease,symptom,cf, / x,a,0.6, / y,a,0.6,ask Ann"}, ["kb.csv: column D"]),
        ({"kb": "Plants / disease,symptom,cf / x,a,0.6 / Total,,0.6"}, ["kb.csv: rows 1, 4"]),
        ({"kb": "disease,symptom,active / x,a,1 / x,b,0 / x,c,no"}, ["kb.csv: rows 3-4"]),
        ({"kb": "disease,a,b,status / x,1,0,active / y,0,1,inactive"}, ["kb.csv: row 3"]),
        ({"kb": "disease,symptom / x,a / healthy,"}, ["kb.csv: row 3"]),
        ({"kb": "disease,a,a / x,0,0.5"}, ['kb.csv: column B ("a")']),
        ({**LISTS, "kb": CODED, "users": "login,role / ann,admin"}, ["users.csv: it"]),
        ({**LISTS, "kb": CODED, "cure": "kode_penyakit,gambar / P1,a / P1,b"}, ["cure.csv: it"]),
        ({**LISTS, "kb": CODED, "again": "gejala,P1,P2 / G1,1,0 / G2,1,0"}, ["again.csv: it"]),
        (
            {**LISTS, "kb": CODED, "gejala": "kode,nama,bobot / G1,a,0.1 / G2,b,0.2 / G3,,0.3"},
            ['gejala.csv: column C ("bobot")', "gejala.csv: row 4"],
        ),
        ({"gejala": "kode,nama,bobot / G1,a,0.1", "kb": "if,then / G1,x"}, []),
        (
            {"kb": "rule,if,then,cf / R1,a,x,0.5 / R2,b,x,", "cf": "rule,cf / R1,0.1 / R2,0.2"},
            ["cf.csv: row 2"],
        ),
        (
            {"kb": "question,cf question,symptom,cf,disease,notes / q,0.5,a,0.6,x,new"},
            ['kb.csv: column F ("notes")'],
        ),
    ],
)
def test_whatever_was_not_read_is_named(tmp_path, tables, named):
    assert unread(save(tmp_path, **tables)) == named


@pytest.mark.parametrize(
    ("table", "heading"),
    [
        ("disease,symptom,cf,days / x,a,0.6,3 / x,b,0.8,14", "days"),
        ("disease,symptom,cf,number of days / x,a,0.6,3 / x,b,0.8,14", "number of days"),
        ("disease,symptom,cf,age in years / x,a,0.6,3 / x,b,0.8,14", "age in years"),
        ("disease,symptom,cf,treatment days / x,a,0.6,3 / x,b,0.8,14", "treatment days"),
        ("disease,symptom,cf,priority / x,a,0.6,1 / x,b,0.8,2", "priority"),
        ("disease,symptom,cf,limit / x,a,0.6,> 38 / x,b,0.8,<5", "limit"),
        ("disease,symptom,cf,probability / x,a,0.6,0.1 / x,b,0.8,0.2", "probability"),
        ("disease,symptom,cf,status / x,a,0.6,1 / x,b,0.8,0", "status"),
        ("disease,symptom,cf,deleted / x,a,0.6,0 / x,b,0.8,1", "deleted"),
        ("disease,symptom,cf,cf 2 / x,a,0.6,0.1 / x,b,0.8,0.2", "cf 2"),
        ("disease,symptom,cf, / x,a,0.6,7 / x,b,0.8,9", "D"),
        *(
            (f"disease,a,{heading},b / x,0.6,0.4,0.8", heading)
            for heading in ("weight", "active", "status", "count", "order", "treatment", "key")
        ),
        ("disease,fever,a,b / x,often,0.6,0.8", "fever"),
        ("symptom,y,x / a,often,0.6 / b,rarely,0.8", "y"),
    ],
)
def test_a_column_that_could_change_a_rule_stops_the_load_until_it_is_passed_over(
    tmp_path, table, heading
):
    save(tmp_path, kb=table)
    for options in ({}, {"default_cf": 1}):
        with pytest.raises(CredentError, match=f"--ignore-column '{heading}'"):
            credent.load(tmp_path, **options)
    assert brief(credent.load(tmp_path, ignore_column=heading)) == TWO
    assert heading in unread(tmp_path, ignore_column=[heading])[0]


def test_ticks_under_the_heading_of_a_weight_are_not_taken_for_weights(tmp_path):
    save(tmp_path, kb="disease,a,weight,b / x,1,0,1 / y,0,1,1")
    with pytest.raises(CredentError, match='"weight"'):
        credent.load(tmp_path, conditions="together")


@pytest.mark.parametrize(
    "tables",
    [
        {"kb": "appliance,symptom,fault / kettle,rattle,scale / fan,rattle,blade"},
        {"kb": "appliance,symptom,fault,cf / kettle,rattle,scale,1 / fan,rattle,scale,0.5"},
        {"kb": "appliance,symptom,fault / kettle,rattle,scale / ,rattle,blade"},
        {"kb": "appliance,if,then / kettle,rattle; hum,scale / fan,hum; rattle,blade"},
        {"kb": "appliance,symptom,fault / kettle,hum,scale / kettle,rattle,scale / fan,hum,blade"},
        {
            "rule": "rule,appliance,fault / R1,kettle,scale / R2,fan,blade",
            "detail": "rule,symptom / R1,rattle / R2,rattle",
        },
    ],
)
def test_a_column_that_tells_apart_rules_with_the_same_conditions_stops_the_load(tmp_path, tables):
    with pytest.raises(CredentError, match=re.escape('("appliance") tells apart rules')):
        credent.load(save(tmp_path, **tables))


def test_a_column_that_tells_rules_apart_may_be_named_as_a_condition(tmp_path):
    save(tmp_path, kb="appliance,symptom,fault / kettle,rattle,scale / fan,rattle,blade")
    with pytest.raises(CredentError, match="--if-column 'appliance,symptom'"):
        credent.load(tmp_path)
    rules = credent.load(tmp_path, if_column="appliance,symptom")
    assert brief(rules) == ["kettle AND rattle -> scale 1", "fan AND rattle -> blade 1"]


def test_a_column_of_text_does_not_stop_rules_that_its_conditions_tell_apart(tmp_path):
    save(tmp_path, kb="organ,symptom,disease,cf / leaf,a,x,0.6 / stem,b,x,0.8")
    assert brief(credent.load(tmp_path)) == TWO


@pytest.mark.parametrize("layout", ["symptom,cf / a,0.5 / a,0.5", "a,b / 0.5,0 / 0.5,0"])
@pytest.mark.parametrize(
    "column",
    [
        "notes / early / late",
        "Keterangan / awal / akhir",
        "advice / repot / water",
        "Recommended actions / repot / water",
        "remedies / repot / water",
        "consejo / Repot it in dry soil / Water it twice a week",
        "source / Smith / Jones",
        "id / 17 / 40",
        "row no / 1 / 2",
        "article_id / 7 / 9",
        "uuid / 0b5c / 77ae",
        "item / K-001 / K-002",
        "created_at / 1700000000 / 1700000900",
        "year / 2019 / 2021",
        "seen / 2024-01-02 / 2024-03-04 10:00",
        "seen / 02/01/2024 / 4 March 2024",
        "imagen / rot.jpg / img/thirst.png",
        "latin name / Pythium / Sitis",
    ],
)
def test_notes_advice_ids_dates_and_file_names_never_stop_the_load(tmp_path, column, layout):
    rows = zip(column.split(" / "), ("disease", "x", "y"), layout.split(" / "))
    save(tmp_path, kb=" / ".join(map(",".join, rows)))
    assert brief(credent.load(tmp_path)) == ["a -> x 0.5", "a -> y 0.5"]


def test_a_column_about_the_conclusion_or_the_weight_tells_no_rules_apart(tmp_path):
    save(tmp_path, kb="disease,disease category,symptom,cf,term / x,m,a,0.6,high / y,n,a,0.1,low")
    assert brief(credent.load(tmp_path)) == ["a -> x 0.6", "a -> y 0.1"]


@pytest.mark.parametrize(
    "table",
    [
        "disease,a,b,Total / x,0.5,0,0.5 / y,0.7,0,0.7",
        "disease,name_fr,a,b / x,ix,0.5,0 / y,igrec,0.7,0",
        "disease,cf,a,b / x,0.5,1,0 / y,0.7,1,0",
        "disease,a,a / x,0.5,0 / y,0.7,",
    ],
)
def test_totals_names_and_weights_beside_a_matrix_tell_no_rules_apart(tmp_path, table):
    assert brief(credent.load(save(tmp_path, kb=table))) == ["a -> x 0.5", "a -> y 0.7"]


def test_a_hidden_sheet_is_named_and_is_read_only_when_it_is_asked_for(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "kb.xlsx") as book:
        for name, cf in (("draft", 0.1), ("final", 0.7)):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["disease", "symptom", "cf"])
            sheet.write_row(1, 0, ["x", "a", cf])
        sheet.hide()
    assert unread(tmp_path) == ["kb.xlsx[final]: a hidden sheet"]
    assert brief(credent.load(tmp_path, rule_table="final")) == ["a -> x 0.7"]
    assert unread(tmp_path, rule_table="final") == ["kb.xlsx[draft]: it"]


def test_columns_are_passed_over_by_a_list_or_with_commas(tmp_path):
    save(tmp_path, kb='disease,symptom,cf,p,q,"r, s" / x,a,0.6,5,5,5 / x,b,0.8,5,5,5')
    assert brief(credent.load(tmp_path, ignore_column=["p, Q", "r, s"])) == TWO
    with pytest.raises(CredentError, match='no column is headed "t"'):
        credent.load(tmp_path, ignore_column="p,t")


def test_what_was_not_read_is_still_named_after_pickling(tmp_path):
    rules = credent.load(save(tmp_path, kb="disease,symptom,cf,notes / x,a,0.6,see"))
    assert "unread" in [each.kind for each in credent.check(pickle.loads(pickle.dumps(rules)))]


@pytest.mark.parametrize("heading", ["", "Unnamed: 0"])
def test_the_index_of_a_filtered_frame_does_not_stop_the_load(tmp_path, heading):
    folder = save(tmp_path, kb=f"{heading},disease,symptom,cf / 3,x,a,0.6 / 7,x,b,0.8")
    assert brief(credent.load(folder)) == TWO
