import re

import pytest
from tables import save, save_workbook

from credent import CredentError
from credent.errors import Place
from credent.knowledge_tables import read_facts
from credent.model.rules import Told

BOTH = [("it rains", 0.8), ("it is cold", -1.0)]


def told(path, **options):
    return [fact[:2] for fact in read_facts(path, **options)]


@pytest.mark.parametrize(
    "table",
    [
        "statement,cf / it rains,0.8 / it is cold,no / it snows,",
        "Today / Fakta;Nilai / it rains;0,8 / it is cold;-1",
        "it rains,80% / it is cold,-1",
        "it rains,0.8 / it is cold,no",
        "No,Gejala,CF Pakar,CF User,Catatan / 1,it rains,1,0.8,a lot / 2,it is cold,1,-1,",
        "id,name,certainty / 1,it rains,0.8 / 2,it is cold,false",
        "symptom,peso / it rains,0.8 / it is cold,-1",
        "it rains,it is cold,it snows / almost certainly,no,",
        "Today / id,patient name,it rains,it is cold / 7,Ann,0.8,-1",
    ],
)
def test_facts_are_read_down_or_across(tmp_path, table):
    assert told(save(tmp_path, f=table) / "f.csv") == BOTH


@pytest.mark.parametrize("table", ["G1 / G2", "gejala / G1 / G2", "kode_gejala,nama / G1,a / G2,b"])
def test_facts_without_certainties_are_certain(tmp_path, table):
    assert told(save(tmp_path, f=table) / "f.csv") == [("G1", 1), ("G2", 1)]


@pytest.mark.parametrize("table", ["weight loss / yakin", "weight loss,Yakin"])
def test_one_fact_may_use_the_rulesets_terms(tmp_path, table):
    assert told(save(tmp_path, f=table) / "f.csv", terms={"yakin": 0.7}) == [("weight loss", 0.7)]


def test_a_fact_in_a_workbook_has_its_source_and_place(tmp_path):
    book = save_workbook(
        tmp_path / "f.xlsx", {"today": [["fact", "cf", "source"], ["a", 0.5, "Ann"]]}
    )
    assert read_facts(book) == [Told("a", 0.5, "Ann", Place(f"{book}[today]", 2))]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("statement,cf / a,85", 'f.csv:2: column B ("cf"): a certainty lies'),
        ("a,b / 0.5,probly", 'f.csv:2: column B ("b"): "probly" is not a certainty'),
        ("statement,cf / ,0.5", "the fact has no sentence"),
        ("a / b,0.5 / c,0.5", "f.csv:1: column B: the fact has no certainty"),
        ("a,probly / b,0.5 / c,0.5", "not the facts of one case"),
        ("a,b / 0.5,0.5 / 1,1", "credent score"),
        ("statement,peso / a,alto", '"alto" is not a certainty'),
    ],
)
def test_a_doubtful_table_of_facts_is_refused(tmp_path, table, message):
    with pytest.raises(CredentError, match=re.escape(message)):
        read_facts(save(tmp_path, f=table) / "f.csv")


@pytest.fixture
def saved(tmp_path):
    def saved(text):
        (tmp_path / "f.json").write_text(text, encoding="utf-8-sig")
        return tmp_path / "f.json"

    return saved


@pytest.mark.parametrize(
    "text",
    [
        '{"it rains": 0.8, "it is cold": false, "it snows": null}',
        '{"facts": {"it rains": "almost certainly", "it is cold": {"cf": -1}}}',
        '[{"statement": "it rains", "cf": 0.8}, ["it is cold", "no"]]',
    ],
)
def test_facts_are_read_from_json(saved, text):
    assert told(saved(text)) == BOTH


def test_a_key_that_json_gives_twice_is_not_lost(saved):
    assert told(saved('{"a": 0.1, "a": 0.2}')) == [("a", 0.1), ("a", 0.2)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 0.5,\n b}', "f.json:2: this is not JSON"),
        ('{"a": NaN}', '"a": a certainty lies between'),
        ('{"a": [1]}', "not a number or a term"),
        ('[{"statement": "a", "certanty": 0.5}]', 'did you mean "certainty"'),
        ("[1]", "a fact needs a statement"),
        ("1", "an object or a list"),
        pytest.param("[" * 200_000, "nested too deeply", id="deep"),
    ],
)
def test_bad_json_is_refused(saved, text, message):
    with pytest.raises(CredentError, match=re.escape(message)):
        read_facts(saved(text))
