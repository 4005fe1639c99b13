"""Every way of getting an answer agrees with the exact reference. Only public names are used."""

import json
import random

import pandas
import pytest
import reference
from explained import reply
from pytest import approx
from random_cases import ASKED, CERTAINTIES, CONCLUDED, FAMILIES, SOURCES, random_case, random_facts
from random_data import TIER_SENTENCES, as_record, random_data
from reference import voice

import credent
from credent.events import Firing, ValueDecided
from credent.review import replay


def close(expected):
    return approx(expected, abs=1e-9)


def given(facts, rules, folder):
    """A plain dictionary where there are no sources, since that takes the fastest path."""
    if all(isinstance(told, str) for told in facts):
        return dict(facts)
    (folder / "case.facts").write_text(reference.facts_as_text(facts))
    return credent.load_facts(folder / "case.facts", rules)


def consulted(case, folder, **options):
    rules = credent.parse(case.text())
    facts = given(case.facts, rules, folder)
    data = as_record(case.data) if case.inputs else None
    return credent.consult(rules, facts, data=data, threshold=case.threshold, **options)


def assert_certainties(certainty_of, case):
    meaning, statements = case.meaning(), case.mentioned()
    expected = {each: float(meaning.certainty(each)) for each in statements}
    assert {each: certainty_of(each) for each in statements} == close(expected)


def near(value):
    return approx(value, rel=1e-12, abs=1e-9) if isinstance(value, float) else value


def assert_outputs(outputs, case):
    assert outputs == {name: near(value) for name, value in case.meaning().outputs().items()}


def assert_engine(engine, case):
    assert_outputs(engine.outputs, case)
    assert_certainties(engine.certainty, case)


def assert_result(result, case):
    meaning = case.meaning()
    assert_outputs(result.outputs, case)
    assert dict(result) == close(meaning.conclusions())
    assert len(result) == len(meaning.conclusions())
    assert {str(each.statement) for each in result.contradictions} == meaning.contradicted()
    assert_certainties(result.__getitem__, case)


def assert_proofs(subject, case):
    meaning = case.meaning()
    assert_outputs(
        {name: credent.explain(subject, name).goal.value for name in meaning.outputs()}, case
    )
    for statement in case.mentioned(CONCLUDED):
        proof = credent.explain(subject, statement)
        found = [(c.rule or "", c.source or "", c.contribution) for c in proof.contributions]
        found = sorted(each for each in found if each[2])
        exact = sorted(
            (c.rule or "", c.source or "", c.amount) for c in meaning.evidence(statement)
        )
        assert proof.cf == close(float(meaning.certainty(statement))), statement
        assert [each[:2] for each in found] == [each[:2] for each in exact], statement
        assert [each[2] for each in found] == close([float(each[2]) for each in exact]), statement


class Steps:
    """Adds up the contributions that a listener hears of."""

    def __init__(self):
        self.standing, self.outputs = {}, {}

    def record(self, events):
        for each in events:
            if isinstance(each, ValueDecided):
                self.outputs[each.name] = each.value
            if isinstance(each, Firing):
                change = -each.contribution if each.withdrawn else each.contribution
                statement = str(each.conclusion)
                self.standing[statement] = self.standing.get(statement, 0) + change


def without(facts, statement, source=None):
    """Without a source, the word of every source goes."""
    return {
        told: cf
        for told, cf in facts.items()
        if voice(told)[0] != statement or source not in (None, voice(told)[1])
    }


def tell(engine, told, cf):
    statement, source = voice(told)
    engine.tell(statement, cf, source=source)


def random_changes(rng, case, may_lack):
    """New values for a few inputs, and None for those that are withdrawn."""
    data, optional = (
        random_data(rng, case.inputs),
        {i.name for i in case.inputs if not i.is_required},
    )
    names = rng.sample(sorted(data), 3)
    return {
        n: None if (may_lack or n in optional) and rng.random() < 0.2 else data[n] for n in names
    }


def with_inputs(case, changes):
    """Giving a `one of` replaces what its sentences were told without a source."""
    data = {name: value for name, value in (case.data | changes).items() if value is not None}
    replaced = TIER_SENTENCES if "tier" in changes else ()
    return case._replace(
        data=data, facts={t: cf for t, cf in case.facts.items() if t not in replaced}
    )


def with_a_let_moved_last(engine, case, rng):
    let = rng.choice(case.lets)
    # A name that other rules read must keep a rule.
    if sum(each.output == let.output for each in case.lets) == 1:
        return case
    engine.remove_rules(let.name)
    engine.add_rules(reference.lets_as_text([let]))
    return case._replace(lets=(*(each for each in case.lets if each != let), let))


def live(engine, case, rng, steps):
    """Changes the engine at random, reads it now and then, and gives the case that it ends as."""
    statements, spare = case.mentioned(), []
    for _ in range(steps):
        deeds = ["tell", "tell", "many", "forget", "read", "run", "remove", "add"]
        deed = rng.choice(deeds + ["give", "give", "read", "move"] * bool(case.inputs))
        statement, source = rng.choice(statements), rng.choice([None, None, None, *SOURCES])
        if deed == "tell":
            told, cf = (statement, source) if source else statement, rng.choice(CERTAINTIES)
            tell(engine, told, cf)
            case = case._replace(facts=case.facts | {told: cf})
        elif deed == "many":
            many = {each: rng.choice(CERTAINTIES) for each in rng.choices(statements, k=4)}
            engine.tell(many)
            case = case._replace(facts=case.facts | many)
        elif deed == "forget" and case.facts:
            statement, source = voice(rng.choice(list(case.facts)))
            engine.forget(statement, source=source)
            case = case._replace(facts=without(case.facts, statement, source))
        elif deed == "read":
            assert_engine(engine, case)
        elif deed == "give":
            changes = random_changes(rng, case, may_lack=True)
            engine.set_inputs(rng.choice([dict, as_record])(changes))
            case = with_inputs(case, changes)
        elif deed == "move":
            case = with_a_let_moved_last(engine, case, rng)
        elif deed == "run":
            engine.run()
        elif deed == "remove" and len(case.rules) > 1:
            spare.append(rng.choice(case.rules))
            engine.remove_rules(spare[-1].name)
            case = case._replace(rules=[each for each in case.rules if each != spare[-1]])
        elif deed == "add" and spare:
            rule = spare.pop(0)
            engine.add_rules(reference.as_text([rule]))
            case = case._replace(rules=[*case.rules, rule])
    return case


def started(case, **options):
    """Not strict, since a fact may be told while its only rule is out."""
    rules = credent.parse(case.text())
    engine = credent.KnowledgeEngine(rules, threshold=case.threshold, strict=False, **options)
    engine.reset()
    engine.set_inputs(case.data or {})
    for told, cf in case.facts.items():
        tell(engine, told, cf)
    return engine


def with_flags_alone(case):
    kept = ("flag", "tier")
    return case._replace(facts={t: cf for t, cf in case.facts.items() if voice(t)[0][:4] in kept})


def by_consulting(case, rng, folder):
    """Also without the facts that rules with variables wait for, which may need no session."""
    for each in (case, with_flags_alone(case)):
        assert_result(consulted(each, folder), each)


def by_listening(case, rng, folder):
    steps, meaning = Steps(), case.meaning()
    assert_result(consulted(case, folder, listener=steps), case)
    assert_outputs(steps.outputs, case)
    for statement in {*steps.standing, *meaning.conclusions()}:
        total = sum(each.amount for each in meaning.evidence(statement) if each.rule)
        assert steps.standing[statement] == close(float(total)), statement


def by_an_engine(case, rng, folder):
    engine = started(case, listener=rng.choice([None, Steps()]))
    assert_engine(engine, case)
    case = live(engine, case, rng, 20)
    assert_engine(engine, case)
    assert_proofs(engine, case)


def by_scoring(case, rng, folder):
    """A cell has no source, so statements that have one stand beside the rules."""
    are_flags = rng.random() < 0.3
    case = with_flags_alone(case) if are_flags else case
    sourced = {told[0] for told in case.facts if isinstance(told, tuple)}
    beside = {told: cf for told, cf in case.facts.items() if voice(told)[0] in sourced}
    rows = [case.facts, *(random_facts(rng, case, sourced=False) for _ in range(3))]
    columns = [each for each in case.mentioned() if each not in sourced]
    columns = [each for each in columns if each.startswith("flag") or not are_flags]
    cells = {each: [row.get(each) for row in rows] for each in columns}
    records = [case.data, *(random_data(rng, case.inputs) for _ in rows[1:])]
    for name in {name: None for record in records for name in record or ()}:
        cells[name] = pandas.Series([record.get(name) for record in records], dtype=object)
    if not cells:
        return
    rules = credent.parse(case.text() + reference.facts_as_text(beside))
    frame = pandas.DataFrame(cells).astype(dict.fromkeys(columns, float))
    scores = credent.score(rules, frame, threshold=case.threshold, contradictions=True)
    for row, record, found in zip(rows, records, scores.to_dict("records"), strict=True):
        facts = beside | {each: row[each] for each in columns if each in row}
        scored_case = case._replace(facts=facts, data=record)
        meaning = scored_case.meaning()
        scored = found.keys() & {*ASKED, *CONCLUDED} | meaning.conclusions().keys()
        assert {s: found[s] for s in scored} == close(
            {s: float(meaning.certainty(s)) for s in scored}
        )
        outputs = {each.output: found[each.output] for each in case.lets}
        assert_outputs({n: None if pandas.isna(v) else v for n, v in outputs.items()}, scored_case)


def by_explaining(case, rng, folder):
    assert_proofs(consulted(case, folder), case)


def by_supposing(case, rng, folder):
    """From other facts to those of the case, whose premises lie on the thresholds."""
    changed = rng.sample(case.mentioned(), min(3, len(case.mentioned())))
    changed = [s for s in changed if all((s, each) not in case.facts for each in SOURCES)]
    before = case._replace(facts=case.facts | random_voices(rng, changed))
    other = random_changes(rng, case, may_lack=False) if case.inputs else {}
    other.pop("tier", None)
    before = with_inputs(before, other) if other else before
    data = {name: case.data.get(name) for name in other} or None
    result, engine = consulted(before, folder), started(before)
    for subject in (result, engine):
        facts = {s: case.facts.get(s) for s in changed}
        assert_result(credent.what_if(subject, facts, data=data), case)
    assert_result(result, before)
    assert_engine(engine, before)


def random_voices(rng, statements):
    voices = (rng.choice([s, s, (s, rng.choice(SOURCES))]) for s in statements)
    return {each: rng.choice(CERTAINTIES) for each in voices}


def by_asking(case, rng, folder):
    """What has a source, or is concluded too, cannot be an answer, and so is given."""
    sourced = {told[0] for told in case.facts if isinstance(told, tuple)}
    # One given value of a quantity stands for all its values.
    quantities = [s for s in ASKED if s.startswith("age") or "weighs" in s or "paid" in s]
    if not sourced.isdisjoint(quantities):
        sourced.update(quantities)
    answers = {s: cf for s, cf in case.facts.items() if s in ASKED and s not in sourced}
    rules, meaning = credent.parse(case.text()), case.meaning()
    facts = given({s: cf for s, cf in case.facts.items() if s not in answers}, rules, folder)
    goals = case.mentioned(CONCLUDED)
    outputs = sorted(meaning.outputs())
    for goal in rng.sample(goals, min(4, len(goals))) + rng.sample(outputs, min(2, len(outputs))):
        interview = credent.Interview(rules, facts, goal=goal, threshold=case.threshold)
        while question := interview.question:
            is_input = question.input is not None
            interview.answer(
                case.data.get(question.statement) if is_input else reply(question, answers)
            )
        if goal in outputs:
            assert interview.outputs[goal] == near(meaning.outputs()[goal]), goal
        else:
            assert interview.conclusions == close({goal: float(meaning.certainty(goal))}), goal


def by_replaying(case, rng, folder):
    expected = case.meaning().conclusions()
    for detail in ("full", "decisions"):
        log = folder / f"{detail}.jsonl"
        with credent.Trail(log, detail=detail) as trail:
            assert_result(consulted(case, folder, audit=trail), case)
        recorded, outputs = {}, {}
        for record in map(json.loads, log.read_text().splitlines()):
            if record["event"] == "rule.fired":
                recorded[record["conclusion"]] = record["after"]
            elif record["event"] == "conclusions.reached":
                recorded = {each["statement"]: each["cf"] for each in record["conclusions"]}
            outputs.update(record["outputs"] if record["event"] == "outputs.decided" else ())
        assert recorded == close(expected)
        assert_outputs(outputs, case)
        found = replay(log)
        assert (found.ok, found.differences, dict(found.unchecked)) == (True, (), {})


def by_resuming(case, rng, folder):
    log = folder / "engine.jsonl"
    detail = rng.choice(["full", "decisions"])
    with credent.Trail(log, detail=detail) as trail, started(case, audit=trail) as engine:
        case = live(engine, case, rng, rng.choice([0, 8]))
    with credent.resume(log) as engine:
        assert_engine(engine, case)
        case = live(engine, case, rng, 5)
        assert_engine(engine, case)
    found = replay(log)
    assert (found.ok, found.differences, dict(found.unchecked)) == (True, (), {})


#: How many cases of each family a way gets. The slow ways get fewer.
WAYS = {
    by_consulting: 40,
    by_listening: 20,
    by_an_engine: 15,
    by_scoring: 30,
    by_explaining: 20,
    by_supposing: 20,
    by_asking: 40,
    by_replaying: 12,
    by_resuming: 10,
}


@pytest.fixture(scope="module", params=FAMILIES)
def cases(request):
    return {seed: random_case(request.param, seed) for seed in range(max(WAYS.values()))}


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_getting_an_answer_agrees_with_the_reference(way, cases, tmp_path):
    for seed in range(WAYS[way]):
        case = cases[seed]
        (folder := tmp_path / str(seed)).mkdir()
        try:
            way(case, random.Random(seed), folder)
        except Exception:
            facts = reference.facts_as_text(case.facts)
            print(f"# seed {seed}, threshold={case.threshold}\n{case.text()}{facts}# {case.data}")
            raise
