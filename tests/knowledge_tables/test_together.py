"""Several conditions of one conclusion: needed together, or each evidence of its own."""

import pytest
from tables import brief, save

import credent
from credent import CredentError

LISTS = {"gejala": "kode,nama / G1,a / G2,b / G3,c", "penyakit": "kode,nama / P1,x / P2,y"}
UNWEIGHTED = [
    {"kb": "disease,symptom / x,a / x,b / y,b / y,c"},
    {"kb": "disease,symptom / x,a / ,b / y,b / ,c"},
    {"kb": "disease,symptom / x, / ,a / ,b / y, / ,b / ,c"},
    {"kb": "rule,if,then / R1,a,x / R2,b,x / R3,b,y / R4,c,y"},
    {"kb": "no,rule / 1,IF a THEN x / 2,IF b THEN x / 3,IF b THEN y / 4,IF c THEN y"},
    {"kb": "disease,a,b,c / x,1,1,0 / y,0,1,1"},
    {"kb": "symptom,x,y / a,✓, / b,✓,✓ / c,,✓"},
    {**LISTS, "kb": "id,kode_penyakit,kode_gejala / 1,P1,G1 / 2,P1,G2 / 3,P2,G2 / 4,P2,G3"},
    {**LISTS, "kb": 'kode_gejala,kode_penyakit / G1,P1 / G2,"P1, P2" / G3,P2'},
    {"kb": "disease,symptom / x,a / y,b", "more": "disease,symptom / x,b / y,c"},
]


@pytest.mark.parametrize("tables", UNWEIGHTED)
def test_several_symptoms_without_weights_need_a_choice(tmp_path, tables):
    save(tmp_path, **tables)
    with pytest.raises(CredentError, match=r"--conditions together.*--default-cf"):
        credent.load(tmp_path)
    together = credent.load(tmp_path, conditions="together")
    assert sorted(brief(together)) == ["a AND b -> x 1", "b AND c -> y 1"]
    each = credent.load(tmp_path, default_cf=1)
    assert sorted(brief(each)) == ["a -> x 1", "b -> x 1", "b -> y 1", "c -> y 1"]


@pytest.mark.parametrize(
    ("table", "rules"),
    [
        ("if,then / a OR b,x", ["a OR b -> x 1"]),
        ("if,then / a; b,x / c,x", ["a AND b -> x 1", "c -> x 1"]),
        ("disease,symptom / x,a / x,A / y,a", ["a -> x 1", "a -> y 1"]),
        ("disease,symptom,cf / x,a,1 / x,b,1", ["a -> x 1", "b -> x 1"]),
    ],
)
def test_a_table_that_says_how_its_conditions_count_needs_no_choice(tmp_path, table, rules):
    assert brief(credent.load(save(tmp_path, kb=table))) == rules


@pytest.mark.parametrize(
    ("tables", "options"),
    [
        ({"kb": "disease,a,b / x,1,1"}, {"default_cf": 0.5}),
        ({"kb": "disease,a,b / x,0.5,0.5"}, {}),
        ({"kb": "disease,cf,a,b / x,0.5,1,1"}, {}),
        ({"kb": "disease,symptom,cf / x,a,0.5 / x,b,0.5"}, {}),
        ({"kb": "disease,symptom,cf / x,a,0.5 / x,b,"}, {}),
        ({"kb": "disease,symptom / x,a / x,b", "diseases": "code,name,cf / P1,x,0.5"}, {}),
    ],
)
def test_conditions_together_share_one_weight(tmp_path, tables, options):
    rules = credent.load(save(tmp_path, **tables), conditions="together", **options)
    assert brief(rules) == ["a AND b -> x 0.5"]


@pytest.mark.parametrize("table", ["disease,a,b / x,0.6,0.8", "if,then,cf / a,x,0.6 / b,x,0.8"])
def test_conditions_with_different_weights_cannot_be_put_together(tmp_path, table):
    with pytest.raises(CredentError, match="different weights"):
        credent.load(save(tmp_path, kb=table), conditions="together")


@pytest.mark.parametrize(
    "table",
    [
        "disease,symptom 1,symptom 2 / x,a,b / healthy,,",
        "disease,symptom 1,symptom 2,cf / healthy,-,-, / x,a,b,1",
        "disease,symptoms / x,a; b / healthy, / dormant,",
        "disease,symptoms / x,\"['a', 'b']\" / healthy,[]",
    ],
)
def test_a_conclusion_without_conditions_has_no_rule(tmp_path, table):
    assert brief(credent.load(save(tmp_path, kb=table))) == ["a AND b -> x 1"]


@pytest.mark.parametrize("table", ["disease,symptom / x,a / x,", "if,then,cf / a,x,1 / ,y,0.5"])
def test_a_condition_that_was_lost_is_refused(tmp_path, table):
    with pytest.raises(CredentError, match="the rule has no condition"):
        credent.load(save(tmp_path, kb=table))
