"""How and why not. The figures are the textbook's, or the exact reference's."""

import json
import pickle
from fractions import Fraction

import pytest
import reference
from explained import random_case, shipped
from overlapping import overlapping_case
from pytest import approx

import credent
from credent import EXISTS, FORALL, MATCH, NOT, TEST, Belief, CredentError, Fact, Infer, Rule


def explained(text, goal, facts=None, **options):
    return credent.explain(credent.consult(credent.parse(text), facts, **options), goal)


def test_a_proof_reads_aloud():
    assert str(credent.explain(shipped("car_theft"), "John is guilty")).splitlines() == [
        "John is guilty: probably (0.64)",
        "├─ +0.70  R7  John left prints on the key (1.00, told) × 0.7",
        "├─ -0.16  R2  John has an alibi (0.20, told) × -0.8",
        '├─ did not fire: R3, the evidence is against "John left prints on the car" (-1.00, told)',
        '└─ did not fire: R1, nothing is known about "John has a motive"',
    ]


@pytest.mark.parametrize("seed", range(60))
def test_the_contributions_of_every_step_merge_to_the_engines_certainty(seed):
    rules, facts, threshold = random_case(seed)
    result = credent.consult(credent.parse(reference.as_text(rules)), facts, threshold=threshold)
    expected = facts | reference.evaluate(rules, facts, threshold)
    for goal in {*result, "Ann shows z"}:
        for step in credent.explain(result, goal, why_not=True).steps.values():
            merged = reference.combine([Fraction(each.contribution) for each in step.contributions])
            assert float(merged) == approx(result[step.statement], abs=1e-9)
            assert step.cf == approx(expected.get(step.statement, 0), abs=1e-9)
            for each in step.contributions:
                assert each.contribution == approx(each.premise.strength * each.cf)


@pytest.mark.parametrize("seed", range(60))
def test_every_rule_for_a_goal_either_contributes_or_names_a_condition_that_fails(seed):
    rules, facts, threshold = random_case(seed)
    result = credent.consult(credent.parse(reference.as_text(rules)), facts, threshold=threshold)
    for letter in "efghz":
        proof = credent.explain(result, f"Ann shows {letter}")
        fired, missed = ({e.rule for e in part} for part in proof.goal[3:5])
        assert fired | missed == {r.name for r in rules if r.conclusion.endswith(f"shows {letter}")}
        assert not fired & missed
        for miss in proof.did_not_fire:
            assert miss.obstacles
            assert all(each.condition.strength <= threshold + 1e-9 for each in miss.obstacles)


@pytest.mark.parametrize(
    ("premise", "facts", "reason", "words"),
    [
        ("a AND b", {"a": 1}, "unknown", 'nothing is known about "b"'),
        ("a AND b", {"a": 0}, "unknown", 'nothing is known about "a"'),
        ("a AND b", {"b": -0.5}, "against", 'the evidence is against "b" (-0.50, told)'),
        ("NOT a", {"a": 0.5}, "against", 'the evidence is against NOT "a" (0.50, told)'),
        ("a", {"a": 0.1}, "threshold", '"a" (0.10, told) is below the threshold 0.2'),
        ("a", {"a": 0.2}, "threshold", '"a" (0.20, told) only equals the threshold 0.2'),
        ("a {threshold 0.7}", {"a": 0.5}, "threshold", "is below the threshold 0.7"),
        ("UNKNOWN a", {"a": 0.1}, "known", '"a" is not unknown (0.10, told)'),
        ("heat is ?t AND ?t > 38", {"heat is 37": 1}, "false", "37 > 38 does not hold"),
        ("heat is ?t AND ?t > 38", {}, "unknown", 'nothing is known about "heat is ?t"'),
        ("?w saw it AND ?w is sober", {"Bo saw it": 1}, "unknown", 'about "Bo is sober"'),
        ("a OR b", {"a": -1}, "against", '"a" (-1.00, told); nothing is known about "b"'),
    ],
)
def test_a_rule_that_did_not_fire_names_what_stopped_it(premise, facts, reason, words):
    proof = explained(f"IF {premise} THEN goal", "goal", facts, threshold=0.2)
    assert proof.did_not_fire[0].obstacles[0].reason == reason
    assert words in str(proof)


def test_a_rule_that_fails_for_many_values_lists_a_few():
    facts = {f"w{number} saw it": 1 for number in range(500)}
    proof = explained("IF ?w saw it AND ?w is sober THEN goal", "goal", facts)
    assert str(proof).count("nothing is known") == 3
    assert str(proof).endswith("and so on for other values")


def test_why_not_follows_rules_that_did_not_fire_down_to_the_facts():
    result, words = shipped("car_theft"), 'R6, the evidence is against "John needs transport"'
    assert words in str(credent.explain(result, "John is guilty", why_not=True))
    assert '"Zed needs transport"' in str(credent.explain(result, "Zed is guilty"))


def test_a_shared_step_is_printed_once():
    layers = 40
    text = "".join(f"IF s{n} THEN s{n + 1} {{cf 0.9}}\n" * 2 for n in range(layers))
    lines = str(explained(text, f"s{layers}", {"s0": 1})).splitlines()
    assert sum("× 0.9" in line for line in lines) == 2 * layers
    assert len(lines) < 5 * layers


def test_a_chain_2000_deep_prints_and_serialises_in_linear_size():
    text = "".join(f"IF s{n} THEN s{n + 1}\n" for n in range(2000))
    proof = explained(text, "s2000", {"s0": 0.5})
    assert len(json.loads(json.dumps(proof.as_data()))["steps"]) == 2000
    assert pickle.loads(pickle.dumps(proof)) == proof
    assert str(proof).count("× 1") == 2000
    assert max(map(len, proof.lines())) < 100


def test_a_goal_may_say_is_not_and_take_parameters():
    proof = credent.explain(shipped("car_theft"), "?who is not guilty", who="John")
    assert (proof.statement, proof.cf) == ("John is not guilty", approx(-0.642857, abs=1e-6))
    assert proof.goal.statement == "John is guilty"


def test_each_source_has_its_share():
    proof = explained(
        "SOURCE Ann = 0.5\nIF a THEN b {cf 0.8, source Ann}\nIF a THEN b {cf -0.3, source Bo}\n"
        "a\nb {cf 0.4, source Ann}",
        "b",
    )
    assert dict(proof.goal.shares) == approx({"Ann": 0.4 + 0.2 * 0.6, "Bo": -0.3})
    assert "+0.20  told by Ann  0.4 × 0.5" in str(proof)
    assert "+0.40  R1  a (1.00, told) × 0.8 × 0.5 (source Ann)" in str(proof)
    assert "by source: Ann +0.52, Bo -0.30" in str(proof)


def test_a_contradiction_shows_both_sides_and_what_it_stops():
    proof = explained("IF a THEN b\nIF a THEN b {cf -1}\nIF b THEN c", "c", {"a": 1})
    assert proof.steps["b"].contradicted
    assert [each.contribution for each in proof.steps["b"].contributions] == [1, -1]
    assert '"b" is contradicted' in str(proof)


def test_what_an_action_told_or_retracted_names_the_action():
    result = shipped("alibi")
    guilt = str(credent.explain(result, "Vera is guilty"))
    assert "Vera has a motive (0.90, told by the action reassess)" in guilt
    assert '"Vera has an alibi" (retracted by the action discredit)' in guilt
    assert credent.explain(result, "Vera is charged").contributions[0].action == "charge"


def test_an_engine_names_the_action_until_the_host_tells_the_fact_again():
    engine = credent.KnowledgeEngine(credent.parse("act: IF a THEN ASSERT b\nIF b THEN c\na"))
    engine.reset()
    engine.run()
    assert "b (1.00, told by the action act)" in str(credent.explain(engine, "c"))
    engine.tell("b", 0.5)
    assert "b (0.50, told)" in str(credent.explain(engine, "c"))


def test_a_statement_that_only_an_action_tells_names_that_action():
    assert "the action charge" in str(credent.explain(shipped("alibi"), "Otto is charged"))


def test_a_rule_from_a_table_points_at_its_row(tmp_path):
    table = tmp_path / "rules.csv"
    table.write_text("if,then,cf\nit rains,it is wet,0.9\nit snows,it is wet,0.5\n")
    lines = list(
        credent.explain(credent.consult(credent.load(table), {"it rains": 1}), "it is wet").lines()
    )
    assert lines[1].endswith("rules.csv:2]")
    assert lines[2].endswith("rules.csv:3]")


class Alibi(Belief):
    pass


class Guilty(Belief):
    pass


class Court(credent.KnowledgeEngine):
    excused = Infer(Alibi(who=MATCH.who), then=Guilty(who=MATCH.who), cf=-0.8)
    seen = Infer(
        Fact(seen=MATCH.who),
        NOT(Fact(twin=MATCH.who)),
        TEST(lambda who: who != "Zed"),
        then=Guilty(who=MATCH.who),
        cf=0.5,
    )
    odd_one_out = Infer(
        Fact(seen=MATCH.who),
        EXISTS(Alibi()),
        FORALL(Fact(other=MATCH.other), Alibi(who=MATCH.other)),
        then=Guilty(who=MATCH.who),
        cf=0.1,
    )

    @Rule(Guilty(who=MATCH.who))
    def charge(self, who):
        raise AssertionError("explaining ran an action")


def test_rules_in_python_explain_themselves():
    court = Court()
    court.reset()
    court.declare(Alibi(who="Mike", by="Ann", cf=0.85), Alibi(who="Bo", cf=0.4))
    court.declare(Fact(seen="Mike"), Fact(other="Bo"), Fact(seen="Zed"))
    proof = credent.explain(court, Guilty(who="Mike"))
    weighed = {each.rule: each.premise.strength * each.cf for each in proof.contributions}
    assert weighed == approx({"excused": -0.68, "seen": 0.5, "odd_one_out": 0.04})
    assert "seen, TEST(<lambda>) does not hold" in str(credent.explain(court, Guilty(who="Zed")))
    court.declare(Fact(twin="Mike"))
    assert "Fact(twin='Mike') (present)" in str(credent.explain(court, Guilty(who="Mike")))


def test_explaining_an_unsettled_engine_writes_nothing_to_its_trail(tmp_path):
    trail = tmp_path / "trail.jsonl"
    with credent.KnowledgeEngine(credent.parse("IF a THEN b {cf 0.5}"), audit=trail) as engine:
        engine.reset()
        engine.tell("a", 0.8)
        written = trail.read_bytes()
        assert credent.explain(engine, "b").cf == approx(0.4)
        assert trail.read_bytes() == written


def test_a_figure_is_never_rounded_into_certainty():
    assert "almost certainly (0.999)" in str(explained("IF a THEN b {cf 0.999}", "b", {"a": 1}))


def test_text_stays_text_in_a_notebook():
    page = explained("IF ?x is here THEN seen", "seen", {"<script> is here": 1})._repr_html_()
    assert "&lt;script&gt; is here" in page
    assert "<script>" not in page


def test_an_unknown_goal_gets_the_nearest_match():
    with pytest.raises(CredentError, match='did you mean "John is guilty"'):
        credent.explain(shipped("car_theft"), "John is gilty")


def test_only_a_result_or_an_engine_can_be_explained():
    with pytest.raises(CredentError, match="a result or an engine is needed, not dict"):
        credent.explain({"a": 1}, "a")


@pytest.mark.parametrize(
    ("premise", "facts", "line"),
    [
        ("?x lied AND ?x fled", {"Al lied": 1}, 'nothing is known about "Al fled"'),
        ("?x lied {threshold 0.6}", {"Al lied": 0.5}, "(0.50, told) is below the threshold 0.6"),
        ("?x lied AND Bo lied", {"Al lied": 1, "Bo lied": -1}, 'the evidence is against "Bo lied"'),
        ("?x lied AND UNKNOWN Bo lied", {"Al lied": 1, "Bo lied": 1}, '"Bo lied" is not unknown'),
        ("?x owes ?n AND ?n > 9", {"Al owes 3": 1}, "3 > 9 does not hold"),
        ("?x lied OR ?x fled", {}, '"Al lied"; nothing is known about "Al fled"'),
    ],
)
def test_an_action_that_did_not_tell_a_statement_names_what_stopped_it(premise, facts, line):
    proof = explained(f"charge: IF {premise} THEN ASSERT ?x is held", "Al is held", facts)
    assert "did not fire: the action charge, " in str(proof)
    assert line in str(proof)


def test_why_not_follows_a_chain_of_actions_and_rules_down_to_the_facts():
    proof = explained("IF a THEN b\nact: IF b THEN ASSERT c\nIF c THEN d", "d")
    assert list(proof.steps) == ["d", "c", "b"]


def test_an_action_that_only_waits_to_be_run_has_no_obstacle():
    engine = credent.KnowledgeEngine(credent.parse("act: IF a THEN ASSERT b\na"))
    engine.reset()
    assert str(credent.explain(engine, "b")).endswith("the action act has not told it")


@pytest.mark.parametrize(
    ("premise", "facts", "why"),
    [
        ("Mike is away", {"Bo is away": 1}, 'nothing is known about "Mike is away"'),
        ("Mike is away", {"Mike is away": -1}, 'the evidence is against "Mike is away"'),
        ("UNKNOWN Mike is away", {"Mike is away": 1}, '"Mike is away" is not unknown'),
        ("Mike is away {cf ?c} AND ?c > 0.5", {"Mike is away": 0.3}, "0.3 > 0.5 does not hold"),
        ("?x likes ?x", {"Bo likes Al": 1}, 'nothing is known about "?x likes ?x"'),
    ],
)
def test_an_action_with_a_name_where_another_rule_has_a_variable_says_why_not(premise, facts, why):
    rules = credent.parse(f"IF {premise} THEN ASSERT shut\nIF ?who is away THEN ?who is missed")
    proof = credent.explain(credent.consult(rules, facts), "shut")
    assert f"did not fire: the action R1, {why}" in str(proof)


@pytest.mark.parametrize("seed", range(60))
def test_a_proof_agrees_with_the_engine_where_sentences_overlap(seed):
    case = overlapping_case(seed)
    result = credent.consult(case.rules, case.facts)
    for goal in case.goals:
        proof = credent.explain(result, goal, why_not=True)
        assert str(proof).startswith(goal)
        for step in proof.steps.values():
            assert step.cf == result[step.statement]
            for each in (each for each in step.contributions if each.premise):
                assert each.contribution == approx(each.premise.strength * each.cf)
            for miss in step.did_not_fire:
                assert miss.action or miss.obstacles
                assert all(o.condition.strength <= miss.threshold + 1e-9 for o in miss.obstacles)
