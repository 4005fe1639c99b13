"""Small tables in the forms that people make, with their readings and their refusals."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import brief, save, save_workbook

import credent
from credent import CredentError
from credent.knowledge_tables.reader import read_knowledge

SYMPTOMS = "kode_gejala,nama_gejala / G1,a / G2,b / G3,c"
DISEASES = "kode_penyakit,nama_penyakit / P1,x / P2,y"
LISTS = {"gejala": SYMPTOMS, "penyakit": DISEASES}
TWO = ["a -> x 0.6", "b -> x 0.8"]


@pytest.fixture
def read(tmp_path):
    def read(rules=None, options=None, **tables):
        folder = save(tmp_path, **tables, **({"kb": rules} if rules else {}))
        return brief(read_knowledge(folder, **(options or {})))

    return read


@pytest.mark.parametrize(
    "header",
    [
        "Disease,Symptom,Certainty Factor",
        "nama_penyakit_artikel,nama_gejala_terkait,cf_rule",
        "NamaPenyakit,namagejala,NilaiCF",
        "diagnosa,ciri-ciri,Bobot Pakar",
        "THEN,IF,weight",
        "condition,symptom,confidence",
        "Jenis Kerusakan,Gejala Kerusakan,Nilai",
        "hypothesis,evidence,CF(H|E)",
        "hama/penyakit,gejala,bobot_gejala",
        "kesimpulan,kondisi,tingkat keyakinan",
    ],
)
def test_headings_are_known_in_their_usual_spellings(read, header):
    assert read(f"{header} / x,a,0.6 / x,b,0.8") == TWO


@pytest.mark.parametrize(
    "table",
    [
        "disease,symptom,cf / x,a,60% / x,b,80 %",
        "disease,symptom,cf (%) / x,a,60 / x,b,80",
        "disease,symptom,cf / x,a,Probably / x,b,almost certainly",
        "disease,symptom,cf_user,cf_pakar / x,a,1,0.6 / x,b,1,0.8",
        "id_cf,disease,symptom,nilai_cf / 1,x,a,0.6 / 2,x,b,0.8",
        ",disease,symptom,cf / 0,x,a,0.6 / 1,x,b,0.8",
        "disease,symptom,mb / x,a,0.6 / x,b,0.8",
        "disease,symptom,mb,md / x,a,0.6,0 / x,b,0.8,",
        "disease,symptom,mb,md,cf / x,a,0.8,0.2,0.6 / x,b,0.9,0.5,0.8",
        "disease,symptom,Pakar 1,Pakar 2 / x,a,0.4,0.8 / x,b,,0.8",
        "disease,symptom,cf_pakar1,cf_pakar2 / x,a,0.4,0.8 / x,b,0.8,0.8",
        "id_rule,disease,symptom,expert,cf / R1,x,a,A,0.4 / R2,x,a,B,0.8 / R3,x,b,A,0.8",
        "disease,symptom,cf / x,a,0.6 / x,b,0.8 / X,A,0.60",
        "disease,symptom,cf / x,a,0.6 / disease,symptom,cf / x,b,0.8 / Total,,1.4",
        "disease,symptom,cf / x,, / ,a,0.6 / ,b,0.8",
        "disease,symptom,cf,aktif / x,a,0.6,1 / x,b,0.8,1 / x,c,0.9,0",
        "rule,disease,symptom,cf / R1,x,a,0.6 / R1,x,b,0.8",
        "no,rule,cf / 1,IF a THEN x,0.6 / 2,if b then x,0.8",
        "No,Penyakit,Kode,Gejala,CF / 1,x,G1,a,0.6 / 2,x,G2,b,0.8",
        "Plants, roots, and all / disease,symptom,cf / x,a,0.6 / x,b,0.8",
        "Details,,Values / disease,symptom,cf / x,a,0.6 / x,b,0.8",
        "disease,symptom,cf,notes / x,a,0.6, / ,,,see below / x,b,0.8,",
        "disease,symptom,pakar 1,pakar 2,cf pakar / x,a,1,0,0.6 / x,b,1,0,0.8",
        "kode_penyakit,penyakit,gejala,cf / １,x,a,0.6 / 1,x,b,0.8",
        "disease,symptom,,cf / x,a,,0.6 / x,b,,0.8",
        "No,Gejala,Penyakit,, / ,,x,y,z / 1,a,0.6,, / 2,b,0.8,-,0",
        "Kode,Gejala,x,Keterangan / G1,a,0.6,early / G2,b,0.8,",
        ",disease,a,b / 0,x,0.6,0.8 / 1,y,,",
        "disease,latin,a,b,Total / x,x vulgaris,0.6,0.8,1.4 / Total,,0.6,0.8,1.4",
        "gejala,bobot,x,y / a,0.6,✓, / b,0.8,✓,",
        "kode_gejala,nama_gejala,,kode_penyakit,nama_penyakit,,id_penyakit,id_gejala,cf"
        " / G1,a,,P1,x,,P1,G1,0.6 / G2,b,,P2,y,,P1,G2,0.8 / G3,c,,,,,,,",
    ],
)
def test_one_table_in_many_forms(read, table):
    assert read(table) == TWO


@pytest.mark.parametrize(
    "tables",
    [
        {
            "symptoms": "id,code,name / 1,S1,a / 2,S2,b",
            "diseases": "id,name,description / 2,y,bad / 1,x,worse",
            "rules": "id,disease_id,symptom_id,cf / 1,1,1,0.6 / 2,1,2.0,0.8",
        },
        {**LISTS, "kb": "kode_penyakit,G1,G2,G3 / P1,0.6,0.8,"},
        {**LISTS, "kb": ",P1,P2 / G1,0.6, / G2,0.8,"},
        {**LISTS, "kb": "penyakit,gejala,cf / X,g1,0.6 / p1,B,0.8"},
        {
            **LISTS,
            "gejala": "kode,gejala,pertanyaan,bobot / G1,a,Is it a?,0.6 / G2,b,Is it b?,0.8",
            "relasi": "kode_penyakit,kode_gejala / P1,G1 / P1,G2",
        },
        {
            **LISTS,
            "kb": "kode_penyakit,kode_gejala,cf / P1,G1,0.6 / P1,G2,0.8",
            "again": "gejala,P1,P2 / G1,1,0 / G2,1,0",
            "solusi": "kode_penyakit,solusi / P1,rest / P1,water",
            "kasus": "id_pasien,G1,G2,penyakit / 1,0.2,0.4,P2",
            "users": "username,role / ann,admin",
        },
        {
            "gejala": SYMPTOMS,
            "penyakit": "kode_penyakit,nama_penyakit,gejala / P1,x,it looks ill",
            "kb": "kode_penyakit,kode_gejala,cf / P1,G1,0.6 / P1,G2,0.8",
        },
        {
            "kb": "penyakit,gejala,cf / x,a,Cukup Yakin / x,b,yakin",
            "skala": "no,keterangan,nilai / 1,cukup yakin,0.6 / 2,yakin,0.8",
        },
        {
            "rules": "id,penyakit,gejala / 1,x,a / 2,x,b",
            "cf": "rule_id,id_pakar,cf / 1,E1,0.4 / 1,E2,0.7 / 2,E1,0.8",
            "pakar": "id_pakar,nama_pakar,bobot / E1,Ann,0.5 / E2,Bo,1",
        },
        {
            **LISTS,
            "rule": "id_rule,kode_penyakit / R1,P1",
            "rule_detail": "id_rule,kode_gejala,cf / R1,G1,0.6 / R1,G2,0.8",
        },
    ],
)
def test_linked_tables_in_many_forms(read, tables):
    assert read(**tables) == TWO


@pytest.mark.parametrize(
    ("cell", "premise"),
    [
        ("G1;G2;", "a AND b"),
        ('"G1, G2"', "a AND b"),
        ("G1 G2", "a AND b"),
        ("G1 & G2", "a AND b"),
        ("g1 dan g2", "a AND b"),
        ("IF G1 or G2", "a OR b"),
        ("\"['G1', 'G2']\"", "a AND b"),
        ('"a, b"', "a AND b"),
        ("a OR b AND NOT c", "a OR b AND NOT c"),
        ("(G1 OR G2) AND G3", "(a OR b) AND c"),
        ("(a OR b); c", "(a OR b) AND c"),
        ("NOT (a ATAU b)", "NOT (a OR b)"),
    ],
)
def test_a_cell_of_conditions(read, cell, premise):
    assert read(f"if,then,cf / {cell},P1,0.5", **LISTS) == [f"{premise} -> x 0.5"]


def test_lower_case_keywords_and_parentheses_belong_to_the_name(read):
    rules = read("conditions,conclusion / nausea and vomiting; rash (red; or pink),x")
    assert rules == ["[nausea and vomiting] AND [rash (red; or pink)] -> x 1"]


def test_a_defined_name_is_never_taken_apart(read):
    rules = read("if,then / a AND b,x", gejala="kode,gejala / G1,a / G2,b / G3,a AND b")
    assert rules == ["[a AND b] -> x 1"]


@pytest.mark.parametrize(
    "tables",
    [
        {"kb": "rule,disease,symptom / R1,x,a / R1,x,b", "cf": "rule,cf / R1,0.5"},
        {"kb": "rule,disease,symptom,cf / R1,x,a,0.5 / R1,x,b,"},
        {"kb": "disease,symptom 1,symptom 2,symptom 3,cf / x,a,b,,0.5"},
        {"rule": "id_rule,disease,cf / R1,x,0.5", "detail": "id_rule,symptom / R1,a / R1,b"},
        {**LISTS, "penyakit": "kode,nama,cf / P1,x,0.5", "kb": "gejala,penyakit / G1;G2,P1"},
    ],
)
def test_conditions_with_one_weight_between_them_are_needed_together(read, tables):
    assert read(**tables) == ["a AND b -> x 0.5"]


@pytest.mark.parametrize(
    "first_tier",
    [
        {"pertanyaan": "kode_pertanyaan,pertanyaan,kode_gejala,cf / P1,is it q?,G1,0.5"},
        {"pertanyaan": "id,teks,kode_gejala,bobot / 1,is it q?,G1,0.5"},
        {
            "pertanyaan": "kode,pertanyaan / P1,is it q?",
            "rule_gejala": "id_rule,kondisi_if,kode_gejala,cf_rule / R1,P1,G1,0.5",
        },
        {"first": "question,symptom,cf / is it q?,a,0.5"},
    ],
)
def test_questions_lead_to_symptoms_and_symptoms_to_diseases(tmp_path, first_tier):
    rules = "id_rule,kode_gejala,kode_penyakit,cf / R1,G1,P1,0.6"
    ruleset = credent.load(save(tmp_path, **LISTS, **first_tier, rules=rules))
    assert dict(credent.consult(ruleset, {"is it q?": 1})) == pytest.approx({"a": 0.5, "x": 0.3})


def test_two_tiers_may_share_one_table(read):
    table = "pertanyaan,cf_pertanyaan,gejala,cf_gejala,penyakit / q,0.5,a,0.6,x / r,0.4,a,0.6,x"
    assert sorted(read(table)) == ["a -> x 0.6", "q -> a 0.5", "r -> a 0.4"]


def test_a_conclusion_may_be_another_rules_condition(read):
    rules = read("if,then / P1 AND G2,P2 / G1,P1", **LISTS)
    assert rules == ["x AND b -> y 1", "a -> x 1"]


def test_symptom_1_is_not_disease_1(read):
    assert read("id_penyakit,id_gejala,mb / 1,1,0.6") == ["symptom 1 -> disease 1 0.6"]


def test_a_disease_is_named_once_above_its_symptoms(read):
    rules = read("disease,symptom,cf / x,a,0.6 / ,b,0.8 / y,a,0.1 / ,c,0.2")
    assert rules == [*TWO, "a -> y 0.1", "c -> y 0.2"]


def test_the_names_in_a_matrix_may_hold_the_words_of_headings(read):
    names = [
        "weight loss",
        "no appetite",
        "problem breathing",
        "gejala 2",
        "low blood count",
        "damage",
    ]
    rules = read(f"disease,{','.join(names)} / x,0.1,0.1,0.1,0.1,0.1,0.1")
    assert rules == [f"{name} -> x 0.1" for name in names]


@pytest.mark.parametrize("marks", ["1,0", "x,", "✓,x", "yes,no", "TRUE,FALSE"])
def test_a_matrix_of_ticks_has_a_rule_for_each(read, marks):
    assert read(f"disease,a,b / x,{marks}") == ["a -> x 1"]


SETTLED = [
    ("name,a,b / x,0.6,0.8", "--rows", {"rows": "conclusions"}),
    ("gejala/penyakit,x / a,0.6 / b,0.8", "--rows", {"rows": "conditions"}),
    (
        "mal,signo,peso / x,a,0.6 / x,b,0.8",
        "--if-column",
        {"if_column": "Signo", "then_column": "mal", "cf_column": "peso"},
    ),
    ("disease,symptom,peso / x,a,0.6 / x,b,0.8", "--cf-column", {"cf_column": "peso"}),
    (
        "disease,symptom,cf old,cf new / x,a,1,0.6 / x,b,1,0.8",
        "--cf-column",
        {"cf_column": "cf new"},
    ),
    (
        "disease,symptom,mb,md,cf / x,a,0.9,0.1,0.6 / x,b,1,0,0.8",
        "--cf-column",
        {"cf_column": "cf"},
    ),
    (
        "disease,symptom,mb,md,cf / x,a,0.8,0.2,0.7 / x,b,1,0.2,0",
        "--measures",
        {"measures": "difference"},
    ),
    ("disease,symptom,cf / x,a,0.6 / x,b,", "--default-cf", {"default_cf": "0.8"}),
    (
        "disease,symptom,cf,by / x,a,0.4,A / x,a,0.8,B / x,b,0.8,A",
        "--expert-column",
        {"expert_column": "by"},
    ),
]


@pytest.mark.parametrize(("table", "named", "options"), SETTLED)
def test_a_doubt_is_refused_with_the_option_that_settles_it(read, table, named, options):
    with pytest.raises(CredentError, match=named):
        read(table)
    assert read(table, options) == TWO


def test_rows_with_one_code_and_one_weight_may_be_one_rule_or_several(read):
    table = "rule,disease,symptom,cf / R1,x,a,0.5 / R1,x,b,0.5"
    with pytest.raises(CredentError, match="--conditions"):
        read(table)
    assert read(table, {"conditions": "together"}) == ["a AND b -> x 0.5"]
    assert read(table, {"conditions": "separate"}) == ["a -> x 0.5", "b -> x 0.5"]


def test_listed_conditions_with_weights_of_their_own_need_a_choice(read):
    tables = {"gejala": "kode,gejala,bobot / G1,a,0.6 / G2,b,0.8", "kb": "if,then / G1;G2,x"}
    with pytest.raises(CredentError, match="--conditions separate"):
        read(**tables)
    assert read(options={"conditions": "separate"}, **tables) == TWO


def test_a_table_that_only_restates_weighted_rules_is_left_out_with_a_word(tmp_path):
    save(tmp_path, cf="disease,symptom,cf / x,a,0.6 / x,b,0.8", forward="if,then / a AND b,x")
    ruleset = read_knowledge(tmp_path)
    assert brief(ruleset) == TWO
    assert ruleset.text.startswith("# Nothing was taken from forward.csv\n")


def test_whole_rules_beside_unrelated_lists_of_names_are_the_rules(read):
    rules = read("gejala,diagnosis,aturan / c,y,IF a AND b THEN x / a,x,IF c THEN y")
    assert rules == ["a AND b -> x 1", "c -> y 1"]


def test_columns_named_by_options_link_tables_too(read):
    tables = {
        "jurusan": "kode_jurusan,nama_jurusan / J1,x",
        "minat": "kode_minat,nama_minat / M1,a / M2,b",
        "kb": "kode_jurusan,kode_minat,cf / J1,M1,0.6 / J1,M2,0.8",
    }
    assert read(options={"if_column": "kode_minat", "then_column": "kode_jurusan"}, **tables) == TWO


def test_rules_without_weights_beside_rules_with_them_need_a_choice(read):
    tables = {"cf": "disease,symptom,cf / x,a,0.6 / x,b,0.8", "forward": "if,then / a AND c,x"}
    with pytest.raises(CredentError, match=r"cf.csv holds weights\n.*--rule-table"):
        read(**tables)
    assert read(options={"rule_table": "cf.csv"}, **tables) == TWO
    assert read(options={"default_cf": 1}, **tables) == [*TWO, "a AND c -> x 1"]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"kb": "disease,symptom,cf / x,a,85"}, 'kb.csv:2: column C ("cf"): a certainty lies'),
        ({"kb": "disease,a,b / x,0.5,0.5 / y,o.5,0.5"}, 'kb.csv:3: column B ("a"): "o.5" is not'),
        ({"kb": "disease,a,b / x,0.5,high"}, 'kb.csv:2: column C ("b"): "high" is not'),
        ({"kb": "disease,a,A / x,0.5,0.6"}, 'column C ("A"): this repeats column B'),
        ({"kb": "disease,a, / x,0.5,0.6"}, "column C: these weights have no heading"),
        ({"kb": "disease,a,b / x,0.5,0.6 / x,1,0"}, '"x" is also in row 2'),
        ({"kb": "symptom,x MB,x MD / a,0.5,0.1"}, "a matrix holds one cf"),
        ({"kb": "disease,symptom,cf / x,a,1 / ,b,1 / y,c,1"}, 'kb.csv:3: column A ("disease")'),
        ({"kb": "disease,symptom,cf / x,a,0.5 / x,a,0.6"}, "the weight 0.6 here, but 0.5 at"),
        ({"kb": "disease,symptom,mb,md / x,a,0.5,-0.1"}, 'column D ("md"): MB and MD lie'),
        ({"kb": "disease,symptom,mb,md / x,a,1,0 / x,b,,0"}, "the MB is missing"),
        ({"kb": "disease,symptom,cf / x,a, / x,b,"}, 'column C ("cf"): the rule has no weight'),
        ({"kb": "rule,if,then / R1,a,x", "cf": "rule,cf"}, "cf.csv holds weights"),
        ({"kb": "rule,if,then / R1,a,x", "cf": ""}, "cf.csv: it is empty"),
        ({"kb": "disease,symptom,cf / #REF!,a,1"}, "#REF! is a spreadsheet's error"),
        ({"kb": "disease,symptom,cf"}, "there is no rule under this header"),
        ({"kb": "disease,symptom,cf / x,...,1"}, "a statement needs a word"),
        ({"kb": "if,then / a OR b; c,x"}, "mixes a list with OR"),
        ({"kb": "if,then / a AND,x"}, "an operator has no condition"),
        ({"kb": "if,then / (a OR b,x"}, "do not match"),
        ({"kb": "if,then / G1|G2,x"}, "could mean OR"),
        ({"kb": "if,then / G1 (0.8); G2 (0.4),x"}, "has a weight inside it"),
        ({"kb": f"if,then / {'NOT ' * 100}a,x"}, "nested more than"),
        ({"kb": "rule,if,op,then / R1,a,OR,x / R1,b,,x"}, "changes what the conditions mean"),
        ({"kb": "gejala,jawaban,penyakit / a,ya,x / b,tidak,x"}, "changes what the conditions"),
        ({"kb": "penyakit,gejala utama,gejala lain / x,a,b / y,a,c"}, "--if-column"),
        ({"kb": "patient,symptom,diagnosis / Ann,a,x"}, "a table of cases"),
        ({"kb": "kode_gejala,gejala,penyakit / G1,a,x / G1,b,y"}, 'G1 is "b" here, but "a" at'),
        (
            {**LISTS, "kb": "kode_penyakit,kode_gejala,cf / P1,G1,1 / P1,G9,1"},
            'kb.csv:3: column B ("kode_gejala"): no table defines the code "G9"',
        ),
        ({**LISTS, "kb": "kode_penyakit,kode_gejala / P7,G1"}, 'no table defines the code "P7"'),
        ({**LISTS, "kb": "kode_gejala,gejala,penyakit / G1,b,x"}, 'G1 is "b" here, but "a" at'),
        ({**LISTS, "kb": "if,then / G1 AND G01,P1"}, 'no table defines the code "G01"'),
        ({"kb": "rule,if,then / R1,a,x", "cf": "rule,cf / R1,1 / R2,1"}, 'of the rule "R2"'),
        (
            {"kb": "rule,if,then / R1,a,x / R2,b,x", "cf": "rule,cf / R1,1"},
            "kb.csv:3: the rule has no",
        ),
        ({"kb": "if,then / a,x", "pesos": "regla,peso / 1,0.5"}, "pesos.csv holds weights"),
        (
            {"kb": "if,then,cf / a,x,0.5", "more": "signo,mal,peso / a,x,0.7"},
            'more.csv:1: the headings "signo"',
        ),
    ],
)
def test_a_fault_is_named_with_its_place(read, tables, message):
    with pytest.raises(CredentError, match=re.escape(message)):
        read(**tables)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measure": "apart"}, 'did you mean "measures"'),
        ({"measures": "sum"}, "textbook or difference or apart"),
        ({"cf_column": "weigth"}, 'did you mean "weight"'),
        ({"rule_table": "other"}, 'there is no table "other"'),
    ],
)
def test_a_mistaken_option_is_refused(read, options, message):
    with pytest.raises(CredentError, match=message):
        read("disease,symptom,weight / x,a,1", options)


WORDS = re.split(
    " ", r"""TERM IF AND or THEN is not NOT ?x > = # ; , . {cf} (a [b] ] " ' \ 1 1.0 R1: é"""
)
NAMES = st.lists(st.sampled_from(WORDS), min_size=1, max_size=5).map(" ".join)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(symptom=NAMES, disease=NAMES)
def test_any_name_is_literal_and_survives_the_rule_language(tmp_path_factory, symptom, disease):
    sheets = {
        "symptoms": [["code", "name"], ["G1", f"{symptom} s"], ["G2", f"t {symptom}"]],
        "diseases": [["code", "name"], ["P1", f"d {disease}"]],
        "rules": [["symptom_code", "disease_code", "cf"], ["G1", "P1", 0.5], ["G2", "P1", 0.5]],
    }
    for row in sheets["symptoms"]:
        row[1] = f" {row[1]}"
    table = credent.load(save_workbook(tmp_path_factory.mktemp("names") / "kb.xlsx", sheets))
    text = credent.parse(table.text)
    assert brief(text) == brief(table)
    for ruleset in (table, text):
        assert credent.consult(ruleset, {"G1": 1, "G2": 1})["P1"] == pytest.approx(0.75)
