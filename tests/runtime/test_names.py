"""Names and certainties are read as quickly in any of their usual spellings."""

import numpy
import pytest
from calls import counting
from pytest import approx

import credent
from credent.model.statements import tokenize
from credent.runtime import Session
from credent.values.terms import read_certainty

RULES = credent.parse("IF ?x has a motive AND ?x knows ?y THEN ?x is suspect {cf 0.5}")
NAMES = ["Ann", "CLM-2026-17", "José18", "19", "2.5", "007", "a.b20", "O'Neil", "李明", '"Bo"']


@pytest.mark.parametrize("cf", [0.6, "probably", "60%", numpy.float64(0.6), numpy.float32(0.6)])
def test_a_dictionary_of_facts_is_read_a_table_at_a_time(cf):
    facts = {f"{name} {rest}": cf for name in NAMES for rest in ("has a motive", f"knows {name}")}
    with counting() as calls:
        result = credent.consult(RULES, facts)
        assert [result[f"{name} is suspect"] for name in NAMES] == approx([0.3] * len(NAMES))
    assert calls.of(Session.change) == calls.of(tokenize) == 0
    assert calls.of(read_certainty) <= 1


def test_only_the_fact_that_needs_it_is_parsed():
    facts = {
        "Ann has a motive": 0.8,
        "Bo HAS a motive": 0.4,
        "Bo knows Ann.": 1,
        "Cy knows Bo": 1,
    }
    with counting() as calls:
        assert dict(credent.consult(RULES, facts)) == {"Bo is suspect": approx(0.2)}
    assert calls.of(tokenize) == 2


def test_a_name_of_several_words_is_not_parsed():
    facts = {'"Ann Lee" has a motive': 0.8, '"Ann Lee" knows Bo': 0.6}
    with counting() as calls:
        assert credent.consult(RULES, facts)['"Ann Lee" is suspect'] == approx(0.3)
    assert calls.of(Session.change) == calls.of(tokenize) == 0


@pytest.mark.parametrize("name", NAMES)
def test_an_engine_is_told_and_asked_about_a_name_without_parsing(name):
    engine = credent.KnowledgeEngine(RULES)
    engine.reset()
    with counting() as calls:
        engine.tell(f"{name} has a motive", 0.8)
        assert engine.certainty(f"{name} has a motive") == 0.8
    assert calls.of(tokenize) == 0


@pytest.mark.parametrize("names", [("19", "19.0"), ("Jos\u00e9", "Jose\u0301"), ('"Bo"', "Bo")])
@pytest.mark.parametrize("step", [1, -1])
def test_the_later_of_two_spellings_of_a_name_wins(names, step):
    first, second = names[::step]
    result = credent.consult(RULES, {f"{first} has a motive": 0.2, f"{second} has a motive": 0.7})
    assert result[f"{first} has a motive"] == 0.7


def test_a_dictionary_lists_its_facts_as_telling_each_would():
    facts = {"Ann knows Bo": 0.1, "19 has a motive": 0.2, "Bo has a motive": 0.3}
    together, singly = credent.KnowledgeEngine(RULES), credent.KnowledgeEngine(RULES)
    together.reset()
    singly.reset()
    together.tell(facts)
    for sentence, cf in facts.items():
        singly.tell(sentence, cf)
    assert [*map(repr, together.facts.values())] == [*map(repr, singly.facts.values())]
