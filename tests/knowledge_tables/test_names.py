"""Which tables and cells give statements their names, and which only look as if they did."""

import pytest
from tables import brief, save

import credent
from credent import CredentError

LINKED = {
    "gejala": "id_gejala,nama_gejala / 1,a / 2,b",
    "penyakit": "id_penyakit,nama_penyakit / 1,x / 2,y",
    "basis": "id,id_penyakit,id_gejala,cf / 1,1,1,0.6 / 2,2,2,0.8",
}
RIGHT = ["a -> x 0.6", "b -> y 0.8"]
ANSWERS = "id_kondisi,kondisi / 1,Pasti / 2,Mungkin / 3,Tidak"


@pytest.fixture
def read(tmp_path):
    return lambda tables, **options: brief(credent.load(save(tmp_path, **tables), **options))


@pytest.mark.parametrize(
    "scale",
    [
        {"kondisi": ANSWERS},
        {"kondisi": "id_kondisi,kondisi,cf_user / 1,Pasti,1 / 2,Mungkin,0.4 / 3,Tidak,0"},
        {"conditions": "id,condition,weight / 1,sure,1 / 2,unsure,0.4"},
        {"options": "condition_id,condition_name / 1,sure / 2,unsure"},
    ],
)
def test_a_scale_of_answers_is_not_a_list_of_diseases(read, scale):
    assert read({**LINKED, **scale}) == RIGHT


def test_an_answer_does_not_name_a_disease_that_has_no_list(read):
    rules = read({"gejala": LINKED["gejala"], "basis": LINKED["basis"], "kondisi": ANSWERS})
    assert rules == ["a -> disease 1 0.6", "b -> disease 2 0.8"]


@pytest.mark.parametrize(
    "tables",
    [
        {"conditions": "condition_id,condition / 1,x", "kb": "symptom,condition_id / a,1"},
        {"conditions": "condition_id,condition / C1,x", "kb": "symptom,disease / a,C1"},
        {"conditions": "condition_id,condition / C1,x / C2,y", "kb": "symptom,C1,C2 / a,1,0"},
    ],
)
def test_conditions_that_rules_conclude_are_diseases(read, tables):
    assert read(tables) == ["a -> x 1"]


@pytest.mark.parametrize(
    "past",
    [
        {"hasil": "id_hasil,tanggal,penyakit,gejala,nilai / 1,2024-01-02,y,a,0.35"},
        {"results": "id,user_id,disease,symptom,score / 1,7,y,a,0.35"},
        {"export": "result_id,disease,symptom,cf,created_at / 1,y,a,0.35,2024-01-02"},
        {"riwayat": "waktu,gejala,hasil,nilai / 2024-01-02 10:00,a,y,0.35"},
    ],
)
def test_past_results_do_not_become_rules(read, past):
    assert read({**LINKED, **past}) == RIGHT


@pytest.mark.parametrize(
    "tables",
    [
        {"diagnosis": "id,disease,symptom,cf / 1,x,a,0.6 / 2,x,b,0.8"},
        {"diagnosis": "id,condition,symptom,cf / 1,x,a,0.6 / 2,x,b,0.8"},
        {"rules": "id,disease,a,b / 1,x,0.6,0.8"},
    ],
)
def test_the_id_of_a_row_is_no_disease_and_no_part_of_a_rule(read, tables):
    assert read(tables) == ["a -> x 0.6", "b -> x 0.8"]


def test_past_results_do_not_become_the_weights_of_diseases(read):
    past = "id_hasil,tanggal,id_penyakit,nilai / 1,2024-01-02,1,0.35"
    assert read({**LINKED, "basis": "id_penyakit,id_gejala / 1,1", "hasil": past}) == ["a -> x 1"]


@pytest.mark.parametrize(
    "past",
    [
        {"hasil": "penyakit,gejala,nilai / y,a,0.35"},
        {"diagnosa": "tanggal,penyakit,gejala,nilai / 2024-01-02,y,a,0.35"},
        {"old": "username,disease,symptom,cf / ann,y,a,0.35"},
    ],
)
def test_a_table_that_could_hold_past_results_needs_a_choice(read, past):
    with pytest.raises(CredentError, match=r"past results.*\n.*--rule-table"):
        read({**LINKED, **past})
    assert read({}, rule_table="basis") == RIGHT
    assert sorted(read({}, rule_table=f"basis,{min(past)}")) == sorted([*RIGHT, "a -> y 0.35"])


@pytest.mark.parametrize(
    "column",
    [
        "updated_at / 2024-01-02",
        "created_at / 2024-01-02 10:00",
        "valid from / 2024-01-02",
        "year / 2019",
        "edited_by_user / ann",
        "customer type / retail",
    ],
)
def test_rules_that_are_named_like_results_are_never_left_out_in_silence(read, column):
    heading, cell = column.split(" / ")
    tables = {
        "kb": "symptom,disease,cf / a,x,0.6",
        "test_results": f"symptom,disease,cf,{heading} / b,y,0.9,{cell}",
    }
    with pytest.raises(CredentError, match=r"(?s)test_results.csv:1: .*--rule-table"):
        read(tables)
    assert read({}, rule_table="kb,test_results") == ["a -> x 0.6", "b -> y 0.9"]
    assert read({}, rule_table="kb") == ["a -> x 0.6"]


def test_past_results_alone_are_rules_only_if_they_are_named_as_such(read):
    with pytest.raises(CredentError, match="a table of cases"):
        read({"results": "date,disease,symptom,cf / 2024-01-02,x,a,0.6"})
    assert read({}, rule_table="results") == ["a -> x 0.6"]


@pytest.mark.parametrize(
    "old",
    [
        {"diagnosa_detail": "id_diagnosa,id_gejala,kondisi_gejala / 1,1,Pasti / 2,1,Mungkin"},
        {"diagnosa_detail": "id_diagnosa,id_gejala,kondisi_gejala / 1,1,Pasti / 1,2,Mungkin"},
        {"tmp": "id_gejala,kondisi_gejala / 1,Pasti / 2,Mungkin"},
    ],
)
def test_naming_the_rule_table_gets_past_a_table_of_old_answers(read, old):
    assert read({**LINKED, **old}, rule_table="basis") == RIGHT


@pytest.mark.parametrize("rules", ["disease_id,symptom_id / 1,2", "disease,symptom / x,G2"])
def test_rules_in_codes_are_refused_beside_a_list_without_any(read, rules):
    with pytest.raises(CredentError, match=r"symptoms.csv: .* this list has only names"):
        read({"symptoms": "name,description / a,Brown marks. / b,Limp leaves.", "kb": rules})


@pytest.mark.parametrize(
    "symptoms",
    [
        "id,name_en,name_fr,description / 1,a,taches,Brown marks on a leaf",
        "id,description,file_name,name_en / 1,marks,a.png,a",
        "id,nombre,description / 1,a,Brown marks on a leaf",
        "id,text,name / 1,Brown marks on a leaf,a",
        "id,description,organ / 1,a,leaf",
    ],
)
def test_a_symptom_goes_by_its_name_and_by_its_description_only_without_one(read, symptoms):
    assert read({"symptoms": symptoms, "kb": "disease,symptom_id / x,1"}) == ["a -> x 1"]


@pytest.mark.parametrize(
    "cell", ["blight(P1)", "Blight [p1]", "P1 (late blight)", "P1 - blight", "P1: blight"]
)
def test_a_code_beside_a_short_name_finds_its_disease(read, cell):
    tables = {"diseases": "code,name / P1,late blight", "kb": f"disease,symptom / {cell},a"}
    assert read(tables) == ["a -> late blight 1"]


@pytest.mark.parametrize("cell", ["rot (P1)", "early blight (P1)", "blight (P1)"])
def test_a_code_beside_another_name_is_refused(read, cell):
    diseases = "code,name / P1,late blight / P2,rot / P3,blight"
    with pytest.raises(CredentError, match="no table defines"):
        read({"diseases": diseases, "kb": f"disease,symptom / {cell},a"})


@pytest.mark.parametrize(
    "cell",
    [
        "frozenset({'a', 'b c'})",
        "{'a', 'b c'}",
        "['a', 'b c']",
        "('a', 'b c',)",
        '[""a"", ""b\\u0020c""]',
        "{a,b c}",
    ],
)
def test_a_collection_in_a_cell_is_its_items(read, cell):
    assert read({"kb": f'if,then / "{cell}",x'}) == ["a AND b c -> x 1"]
    assert read({"kb": f'if,then / x,"{cell}"'}) == ["x -> a 1", "x -> b c 1"]


@pytest.mark.parametrize("cell", ["{'a': 0.5}", "[['a'], ['b']]", "[('a', 1)]"])
def test_a_collection_of_more_than_names_is_refused(read, cell):
    with pytest.raises(CredentError, match="not a plain list of names"):
        read({"kb": f'if,then / "{cell}",x'})


@pytest.mark.parametrize(
    "table",
    [
        "disease,a,b,a / x,0,0,0.6 / y,,0.8,0",
        "disease,a,b,A / x,0.6,0,- / y,0,0.8,0",
        "disease,a,b / x,0,0 / x,0.6,0 / y,0,0.8 / y,,",
    ],
)
def test_a_repeat_that_says_nothing_does_not_refuse_a_matrix(read, table):
    assert read({"kb": table}) == RIGHT


@pytest.mark.parametrize(
    ("rows", "lists", "rules"),
    [
        ("a,NA,x,1 / a,b,y,1", {}, ["a -> x 1", "a AND b -> y 1"]),
        ("FE,NA,x,1 / FE,CO,y,1", {}, ["FE AND NA -> x 1", "FE AND CO -> y 1"]),
        ("a,b,NA,1 / a,c,EU,1", {}, ["a AND b -> NA 1", "a AND c -> EU 1"]),
        (
            "FE,NA,x,1",
            {"symptoms": "code,name / NA,nausea / FE,fever"},
            ["fever AND nausea -> x 1"],
        ),
    ],
)
def test_na_is_blank_unless_it_stands_among_codes_of_letters(tmp_path, rows, lists, rules):
    folder = save(tmp_path, kb=f"symptom 1,symptom 2,disease,cf / {rows}", **lists)
    assert brief(credent.load(folder)) == rules


def rated(folder, table):
    (folder / "trust.rules").write_text("SOURCE Annette = 0.25")
    return brief(credent.load(folder / "trust.rules", save(folder, kb=table)))


@pytest.mark.parametrize(
    "table",
    [
        "disease,symptom,cf,expert / x,a,0.7,annette / x,a,0.2,Bob",
        "disease,symptom,expert Annette,expert Bob / x,a,0.7,0.2",
    ],
)
def test_an_expert_has_the_weight_of_the_source_of_that_name(tmp_path, table):
    assert rated(tmp_path, table) == ["a -> x 0.3"]  # (0.25 * 0.7 + 0.2) / 1.25
    with pytest.raises(CredentError, match=r'kb\.csv:2: .*\n.*did you mean "Annette"'):
        rated(tmp_path, table.replace("nnette", "nette"))
