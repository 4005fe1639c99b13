"""On random trails of every kind, the list, the summary and the page have what the host got."""

import random
from collections import Counter
from types import SimpleNamespace

import pandas
import pytest
from pytest import approx
from random_policies import random_policy
from random_sessions import random_session, started
from trails import RULESETS, cases_on, overview_on

import credent
from credent import Trail
from credent.events import ActionFired, Contradiction, Firing, ValueDecided
from credent.review import list_cases, replay, report, summary

KEY = "a key"


class Heard:
    """What a listener learns of a case, which no trail has a part in."""

    def __init__(self):
        self.rules, self.concluded, self.contradicted = set(), set(), set()

    def record(self, events):
        for event in events:
            if isinstance(event, (Firing, ActionFired, ValueDecided)) and event.rule:
                self.rules.add(event.rule.name)
            if isinstance(event, Firing):
                self.concluded.add(str(event.conclusion))
            if isinstance(event, Contradiction):
                self.contradicted.add(str(event.statement))


def expected(heard, certainty, outputs):
    figures = {text: certainty(text) for text in heard.concluded}
    return SimpleNamespace(**vars(heard), figures=figures, outputs=outputs)


def check(log, wanted, is_masked=False):
    cases, totals, page = (each(log, key=KEY) for each in (list_cases, summary, report))
    cases = list(cases)
    assert len(cases) == len(wanted) == totals.cases == len(overview_on(page)["rows"])
    for case, details, want in zip(cases, cases_on(page), wanted):
        assert (case.outputs, case.rules, case.failure) == (want.outputs, want.rules, None)
        nodes = [details["nodes"][at] for n in ("verdicts", "grounds") for at in details.get(n, ())]
        for found in (case.conclusions, {text: cf for text, _, cf, *_ in nodes}):
            if is_masked:
                assert sorted(found.values()) == approx(sorted(want.figures.values()), abs=1e-6)
            else:
                names = found.keys() | want.figures.keys()
                assert {n: found.get(n, 0) for n in names} == approx(
                    {n: want.figures.get(n, 0) for n in names}, abs=1e-6
                )
        assert len(case.contradictions) == len(want.contradicted)
    assert totals.rules == Counter(rule for each in wanted for rule in each.rules)
    assert totals.contradictions == sum(bool(each.contradicted) for each in wanted)
    names = {name for each in wanted for name in each.outputs}
    assert totals.outputs == {
        n: Counter(w.outputs[n] for w in wanted if n in w.outputs) for n in names
    }
    figures = (cf for each in wanted for cf in each.figures.values())
    terms = sum(map(Counter, totals.certainties.values()), Counter())
    assert terms == Counter(map(credent.term_for, figures))
    assert dict(overview_on(page)["totals"]["rules"]).items() <= totals.rules.items()
    assert not replay(log, key=KEY).differences


@pytest.mark.parametrize("detail", ["full", "decisions"])
@pytest.mark.parametrize("mask", [(), "x"])
@pytest.mark.parametrize("seed", range(6))
def test_engines_whose_sessions_overlap(tmp_path, seed, detail, mask):
    rng = random.Random(seed)
    with Trail(log := tmp_path / "log", key=KEY, detail=detail, mask=mask) as trail:
        runs = []
        for number in range(3):
            rules, deeds = random_session(10 * seed + number, 30)
            engine = credent.KnowledgeEngine(
                rules, audit=trail, listener=(heard := Heard()), functions={"note": lambda *_: None}
            )
            engine.reset()
            runs.append((engine, heard, deeds))
        while waiting := [each for each in runs if each[2]]:
            engine, _, deeds = rng.choice(waiting)
            deeds.pop(0)(engine)
        wanted = []
        for engine, heard, _ in runs:
            engine.run(9)
            wanted.append(expected(heard, engine.certainty, {}))
            engine.close()
    check(log, wanted, bool(mask))


@pytest.mark.parametrize("kind", ["full", "decisions", "scored"])
@pytest.mark.parametrize("seed", range(6))
def test_consultations_about_data(tmp_path, seed, kind):
    wanted = []
    with Trail(log := tmp_path / "log", key=KEY, detail=kind.replace("scored", "full")) as trail:
        for number in range(4):
            text, data, facts = random_policy(10 * seed + number)
            rules = credent.parse(text)
            result = credent.consult(rules, facts, data=data, listener=(heard := Heard()))
            wanted.append(expected(heard, result.__getitem__, result.outputs))
            if kind == "scored":
                credent.score(rules, pandas.DataFrame([data | facts]), audit=trail)
            else:
                credent.consult(rules, facts, data=data, audit=trail)
    check(log, wanted)


@pytest.mark.parametrize("detail", ["full", "decisions"])
@pytest.mark.parametrize("seed", range(4))
def test_a_session_is_one_case_with_those_that_it_resumed(tmp_path, seed, detail):
    rules, deeds = random_session(seed, 45)
    functions, heard = {"note": lambda *_: None}, Heard()
    whole = credent.KnowledgeEngine(rules, listener=heard, functions=functions)
    whole.reset()
    with Trail(log := tmp_path / "log", key=KEY, detail=detail) as trail:
        engine = started(rules, trail, [])
        for at, deed in enumerate([*deeds, lambda each: each.run(9)]):
            deed(engine), deed(whole)
            if at in (15, 30):
                engine.run(0), whole.run(0)
                engine.close()
                engine = credent.resume(trail, functions=functions)
        engine.close()
    check(log, [expected(heard, whole.certainty, {})])


@pytest.mark.parametrize("kind", ["observed", "scored"])
def test_probabilities(tmp_path, kind):
    rules, log = credent.load(RULESETS / "three_hypotheses.rules"), tmp_path / "log"
    seen = [{"E3": True}, {"E3": True, "E1": True}, {"E3": True, "E1": True, "E2": True}]
    if kind == "scored":
        credent.score(rules, pandas.DataFrame(seen), audit=log)
    else:
        for each in seen:
            credent.posterior(rules, each, audit=log)
    # The textbook's figures.
    leaders = [("H2", 0.245 / 0.71), ("H2", 0.196 / 0.3805), ("H3", 0.07875 / 0.14355)]
    assert [case.leading for case in list_cases(log)] == [(h, approx(p)) for h, p in leaders]
    totals = summary(log)
    assert (totals.most_probable, totals.certainties) == ({"H2": 2, "H3": 1}, {})
    assert totals.probabilities["H2"] == {"40–60%": 1, "20–40%": 1, "0–20%": 1}
    assert summary(log, where="H2>50%").cases == 1
    ranking = cases_on(report(log))[-1]["posteriors"]
    assert ranking == [["H3", 0.548589], ["H1", 0.451411], ["H2", 0]]
