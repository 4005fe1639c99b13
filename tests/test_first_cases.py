"""A long line answers its first cases before it is compiled, and gives the same digits after."""

import random

import pytest
from calls import counting
from pytest import approx
from random_cases import random_case, random_facts
from random_data import TIER_SENTENCES, as_record

import credent
from credent.compiler import first_cases


def chain(length, more=""):
    rules = (f"IF step{n} holds THEN step{n + 1} holds {{cf 0.99}}\n" for n in range(length))
    return credent.parse("".join(rules) + more)


@pytest.mark.parametrize(("length", "compiled"), [(100, 3), (10, first_cases.WALKED_CASES + 3)])
def test_a_long_line_is_compiled_once_it_has_been_used_a_few_times(length, compiled):
    rules = chain(length)
    with counting() as calls:
        for _ in range(first_cases.WALKED_CASES + 3):
            result = credent.consult(rules, {"step0 holds": 1.0})
            assert result[f"step{length} holds"] == approx(0.99**length)
    assert calls.generated("settle") == compiled


def test_a_failure_in_a_first_case_names_its_rule():
    rules = chain(100, "INPUT n: number\nrisky: IF step1 holds AND 1 / n > 0 THEN it is fine")
    assert credent.consult(rules, data={"n": 0})["it is fine"] == 0
    with pytest.raises(credent.CredentError, match=r"risky.*division by zero"):
        credent.consult(rules, {"step0 holds": 1.0}, data={"n": 0})


@pytest.mark.parametrize("family", ["ground", "mixed", "data"])
@pytest.mark.parametrize("seed", range(15))
def test_no_digit_changes_when_the_line_is_compiled(family, seed, monkeypatch):
    case, rng = random_case(family, seed), random.Random(seed)
    chosen = {each: case.facts[each] for each in TIER_SENTENCES if each in case.facts}
    told = [random_facts(rng, case, sourced=False) | chosen for _ in range(4)]
    told += [{sentence: rng.uniform(-1, 1) for sentence in facts} for facts in told]
    data = as_record(case.data) if case.inputs else None
    monkeypatch.setattr(first_cases, "FEWEST_WALKED_RULES", 0)

    def answers(walked):
        monkeypatch.setattr(first_cases, "WALKED_CASES", walked)
        rules = credent.parse(case.text())
        results = [credent.consult(rules, f, data=data, threshold=case.threshold) for f in told]
        return [(dict(each), each.outputs, each.contradictions) for each in results]

    assert answers(walked=1000) == answers(walked=0)
