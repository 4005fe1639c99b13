"""The textbook's exercises and the published cases, from `consult` and from the engine."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import reference
from pytest import approx

import credent
from credent import MATCH, Belief, Fact, Infer, KnowledgeEngine, Rule

TESTS = Path(__file__).parent
PUBLISHED = json.loads((TESTS / "cases" / "published.json").read_text(encoding="utf-8"))
VERDICTS = {
    "courtroom": {"the accused is guilty": 0.052083},
    "football": {
        "it looks cloudy": 0.9028,
        "I am in a bad mood": 0.96655,
        "I should not play": 0.869895,
    },
    "car_theft": {"Mike is guilty": 0.1375, "John is guilty": 0.642857},
}


def exercise(name):
    return credent.load(*(TESTS.parent / "rulesets" / f"{name}.{x}" for x in ("rules", "facts")))


def started(rules, **options):
    engine = KnowledgeEngine(rules, **options)
    engine.reset()
    return engine


def steps(path, *events):
    records = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return [record for record in records if record["event"] in events]


@pytest.mark.parametrize("name", VERDICTS)
def test_an_exercise_gives_the_textbooks_verdict(name):
    result, engine = credent.consult(exercise(name)), started(exercise(name))
    engine.run()
    for statement, cf in VERDICTS[name].items():
        assert result[statement] == approx(cf, abs=1e-6)
        assert engine.certainty(statement) == approx(cf, abs=1e-6)


def test_the_courtrooms_trail_holds_each_step(tmp_path):
    credent.consult(exercise("courtroom"), audit=tmp_path / "trail")
    fired = steps(tmp_path / "trail", "rule.fired")
    assert [step["after"] for step in fired] == approx([0.675, 0.7725, 0.052083], abs=1e-6)
    assert [step["before"] for step in fired] == approx([0, 0.675, 0.7725])


def test_football_fires_by_depth_and_then_the_stronger_rule_first(tmp_path):
    credent.consult(exercise("football"), audit=tmp_path / "trail")
    fired = steps(tmp_path / "trail", "rule.fired")
    assert [step["rule"] for step in fired] == ["R2", "R4", "R5", "R3", "R1"]


def test_other_saliences_reorder_the_firings_and_leave_the_verdict(tmp_path):
    text = exercise("courtroom").text.replace("-0.8}", "-0.8, salience 9}")
    result = credent.consult(
        credent.parse(text.replace("0.6}", "0.6, salience 5}")), audit=tmp_path / "t"
    )
    assert [step["rule"] for step in steps(tmp_path / "t", "rule.fired")] == ["R3", "R2", "R1"]
    assert result["the accused is guilty"] == approx(0.052083, abs=1e-6)


def test_the_trail_shows_what_each_action_retracted_updated_and_withdrew(tmp_path):
    credent.consult(exercise("alibi"), audit=tmp_path / "trail")
    told = steps(tmp_path / "trail", "fact.asserted", "fact.retracted")
    assert [(r["event"], r["statement"], r["action"]) for r in told if r.get("action")] == [
        ("fact.retracted", "Vera has an alibi", "discredit"),
        ("fact.asserted", "Vera has a motive", "reassess"),
        ("fact.retracted", "Vera is at large", "charge"),
        ("fact.asserted", "Vera is charged", "charge"),
    ]
    withdrawn = steps(tmp_path / "trail", "rule.withdrawn")
    assert [(r["rule"], r["contribution"]) for r in withdrawn] == [
        ("R3", approx(0.9 * -0.8)),
        ("R2", approx(0.4 * 0.5)),
    ]


def test_the_courtroom_runs_from_python_classes():
    class Prints(Belief): ...

    class Motive(Belief): ...

    class Alibi(Belief): ...

    class Guilty(Belief): ...

    class Court(KnowledgeEngine):
        touched = Infer(Prints(who=MATCH.who), then=Guilty(who=MATCH.who), cf=0.75)
        gained = Infer(Motive(who=MATCH.who), then=Guilty(who=MATCH.who), cf=0.6)
        excused = Infer(Alibi(who=MATCH.who), then=Guilty(who=MATCH.who), cf=-0.8)

        @Rule(Guilty(who=MATCH.who), threshold=0.6, salience=10)
        def charge(self, who):
            self.declare(Fact(charged=who))

    court, verdicts = Court(), []
    court.reset()
    for kind, cf in ((Prints, 0.9), (Motive, 0.5), (Alibi, 0.95)):
        alibi = court.declare(kind(who="Mike", cf=cf))
        verdicts.append(court.certainty(Guilty(who="Mike")))
    assert verdicts == approx([0.675, 0.7725, 0.052083], abs=1e-6)
    for charged in ([], ["Mike"]):
        court.run()
        assert [fact["charged"] for fact in court.facts.values() if "charged" in fact] == charged
        court.forget(alibi)


def test_withdrawing_an_alibi_and_telling_it_again_revises_the_verdict():
    engine = started(exercise("car_theft"))
    engine.run()
    engine.forget("Mike has an alibi")
    assert engine.certainty("Mike is guilty") == approx(0.724)
    engine.tell("?who has an alibi", 0.5, who="Mike")
    assert engine.certainty("Mike is guilty") == approx(0.54)
    engine.tell("Mike has an alibi", 0.85)
    assert engine.certainty("Mike is guilty") == approx(0.1375)


def test_an_alibi_at_the_threshold_does_not_count():
    assert credent.consult(exercise("car_theft"), threshold=0.2)["John is guilty"] == approx(0.7)


@pytest.mark.parametrize("case", PUBLISHED, ids=lambda case: case["name"])
def test_a_published_case_gives_its_expected_value(case):
    rules = credent.parse(reference.as_text([reference.Rule(**rule) for rule in case["rules"]]))
    result = credent.consult(rules, case["facts"], threshold=case["threshold"])
    assert dict(result) == approx(case["expected"], abs=1e-9)


def test_a_ruleset_survives_pickling():
    rules = exercise("car_theft")
    copy = pickle.loads(pickle.dumps(rules))
    assert copy == rules
    assert credent.consult(copy)["John is guilty"] == approx(0.642857, abs=1e-6)


def test_engines_in_threads_share_a_ruleset_and_no_facts():
    rules = exercise("alibi")

    def verdicts(number):
        engine, who, found = started(rules), f"p{number}", []
        for step in range(1, 100):
            engine.tell("?who left prints on the safe", (step + number) / 200, who=who)
            engine.run()
            found.append(engine.certainty("?who is guilty", who=who))
        return found, engine.certainty(f"p{number - 1} is guilty")

    with ThreadPoolExecutor(8) as pool:
        for number, (found, neighbour) in enumerate(pool.map(verdicts, range(16))):
            assert found == approx([(step + number) / 200 * 0.7 for step in range(1, 100)])
            assert neighbour == 0


@pytest.mark.parametrize("name", [*VERDICTS, "alibi"])
def test_a_result_survives_pickling(name):
    result = credent.consult(exercise(name), {})
    copy = pickle.loads(pickle.dumps(result))
    assert dict(copy) == approx(dict(result))
    assert copy.actions == result.actions
