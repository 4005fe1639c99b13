"""Inputs and outputs: recorded, replayed, resumed, and tried on new rules."""

import json
from datetime import date

import pytest
from pytest import approx
from trails import RULESETS, audit, consult, records_in, rewrite

import credent
from credent import MATCH, Belief, CredentError, Fact, Infer, KnowledgeEngine, Rule, Trail
from credent.review import OutputChange, replay, report, show
from credent.trail import begin

CLAIMS = (RULESETS / "claims.rules").read_text("utf-8")
CLAIM = json.loads((RULESETS / "claim.json").read_text("utf-8"))

#: By hand: the limit of 12,000 less the excess of 250. The ramp gives 0.25, and F4 gives 0.7.
OUTPUTS = {"recent": 1, "route": "investigate", "payout": 11750}


@pytest.fixture(params=["full", "decisions"])
def trail(request, log):
    with Trail(log, detail=request.param) as opened:
        yield opened


def claim(trail, rules=CLAIMS, data=CLAIM):
    return consult(trail, {}, rules, data=data)


def is_exact(log):
    found = replay(log)
    return (found.differences, found.unchecked, found.ok) == ((), {}, True)


def forge(log, event, change):
    records = records_in(log)
    change(next(each for each in records if each["event"] == event))
    rewrite(log, records)
    return " ".join(each.text for each in replay(log).differences)


def test_the_trail_has_the_declared_inputs_and_each_output_with_its_rule(trail, log):
    result = claim(trail, data=CLAIM | {"note": "not declared"})
    [given], [decided] = records_in(log, "inputs.set"), records_in(log, "outputs.decided")
    assert given["inputs"]["claimant.earlier"] == [{"filed": {"$date": "2025-11-02"}}]
    assert "not declared" not in log.read_text()
    assert (decided["outputs"], decided["decided_by"]["route"]) == (OUTPUTS, "D2")
    assert decided["session"] == result.session_id
    assert is_exact(log)


@pytest.mark.parametrize(
    ("event", "change", "words"),
    [
        ("outputs.decided", lambda r: r["outputs"].update(route="pay"), '"investigate" by D2'),
        ("outputs.decided", lambda r: r["outputs"].update(payout=11750.01), "11750.01"),
        ("outputs.decided", lambda r: r["outputs"].update(recent=True), "recent is yes"),
        ("outputs.decided", lambda r: r["outputs"].update(bonus=1), "bonus is not among"),
        ("outputs.decided", lambda r: r["outputs"].pop("route"), "the value of route"),
        ("outputs.decided", lambda r: r["decided_by"].update(route="D3"), "by D3"),
        ("inputs.set", lambda r: r["inputs"].update({"policy.limit": 99999}), "14750"),
        ("inputs.set", lambda r: r["inputs"].update({"claim.amount": -1}), "at least 0"),
        ("inputs.set", lambda r: r["inputs"].update(extra=1), 'no input is named "extra"'),
    ],
)
def test_a_forged_value_is_caught(trail, log, event, change, words):
    claim(trail)
    assert words in forge(log, event, change)


def test_a_refused_case_is_a_failure_and_gets_no_default(trail, log):
    with pytest.raises(CredentError, match="must be a number"):
        claim(trail, 'INPUT a: number {optional}\nLET route = "pay"', {"a": "x"})
    events = [each["event"] for each in records_in(log)]
    assert events == ["session.started", "session.failed", "session.ended"]
    assert is_exact(log)


def test_a_division_by_zero_replays_as_the_failure_that_it_was(trail, log):
    with pytest.raises(CredentError, match="division by zero"):
        claim(trail, "INPUT a: number\nLET r = 1 / a", {"a": 0})
    assert is_exact(log)


COUNTING = """
INPUT limit: number
INPUT gram: one of neg, pos {default pos}
IF ?u is active AND ?n = count([?u failed at ?t]) AND ?n >= limit THEN ?u is attacked {cf 0.8}
IF ?u is active AND ?sum = sum(?t for [?u failed at ?t]) AND ?x = ?sum / 2 THEN ?u has ?x
IF the stain is pink THEN gram is neg {cf 0.5}
IF gram = neg THEN it is a rod
lock: IF ?u is attacked AND limit > 1 THEN ASSERT ?u is locked; CALL note(?u, limit)
LET locked = count([?u is locked])
LET kind = gram
"""


def counting_engine(trail):
    engine = KnowledgeEngine(credent.parse(COUNTING), audit=trail, functions={"note": print})
    engine.reset()
    engine.tell({"a is active": 1, "a failed at 1": 1, "a failed at 4": 1, "the stain is pink": 1})
    engine.run()
    engine.set_inputs({"limit": 2, "gram": "neg"})
    engine.run()
    engine.set_inputs({"gram": None})
    engine.tell("gram is neg", 0.4)
    engine.run()
    return engine


def test_an_engine_with_totals_choices_and_new_rules_replays(trail, log):
    with counting_engine(trail) as engine:
        engine.add_rules("IF limit > 1 THEN LET level = limit * 2")
        engine.set_inputs({"gram": "pos", "limit": 3})
        assert engine.outputs == {"locked": 1, "kind": "pos", "level": 6}
    assert is_exact(log)
    assert "No evidence" in report(log).html


def test_resume_restores_the_inputs(trail, log):
    counting_engine(trail).close()
    with credent.resume(trail, functions={"note": print}) as engine:
        # By hand: 0.4 and 0.5 merge to 0.7.
        assert (engine.certainty("it is a rod"), engine.certainty("a has 2.5")) == (approx(0.7), 1)
        assert engine.outputs == {"locked": 1, "kind": None}
        engine.set_inputs({"limit": 5})
        assert engine.certainty("a is attacked") == 0
    assert is_exact(log)


def test_resume_writes_the_outputs_that_a_kill_cut_off(log):
    claim(log)
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:-2]))
    with credent.resume(log) as engine:
        assert engine.outputs == OUTPUTS
    assert [each["outputs"] for each in records_in(log, "outputs.decided")] == [OUTPUTS]
    assert is_exact(log)


class Payment(Fact):
    pass


class Spender(Belief):
    pass


class Bank(KnowledgeEngine):
    spends = Infer(
        credent.SUM(Payment(amount=MATCH.a), of="a", into="total"), then=Spender(total=MATCH.total)
    )

    @Rule(credent.COUNT(Payment(), into="n"))
    def counted(self, n):
        pass


def test_aggregates_in_python_replay_and_resume(trail, log):
    with Bank(
        credent.parse("INPUT a: number {optional}\nLET b = if(a > 1, 2, 3)"), audit=trail
    ) as bank:
        bank.reset()
        for amount in (5, 7):
            bank.declare(Payment(amount=amount))
            bank.run()
    assert is_exact(log)
    with credent.resume(trail, engine_class=Bank) as bank:
        assert bank.certainty(Spender(total=12)) == 1


def changes(log, rules):
    found = replay(log, rules=credent.parse(rules))
    return [each[1:] for each in found.changes], found.undecided


def test_new_rules_list_the_outputs_that_they_change(trail, log, tmp_path):
    claim(trail)
    assert changes(log, CLAIMS) == ([], 0)
    revised = CLAIMS.replace("threshold 0.7", "threshold 0.9").replace("default 250", "default 50")
    assert changes(log, revised) == (
        [("route", "investigate", "review"), ("payout", 11750, 11950)],
        0,
    )
    assert isinstance(replay(log, rules=credent.parse(revised)).changes[0], OutputChange)
    (new := tmp_path / "new.rules").write_text(revised)
    printed = audit("replay", log, "--rules", new)
    assert 'route: "investigate" -> "review"' in printed.stdout
    assert ("0 conclusions and 2 outputs" in printed.stdout, printed.exit_code) == (True, 1)


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("INPUT a: number\nLET x = a + 1", ([], 0)),
        ("INPUT d: date\nLET x = 3\nLET y = d + 1", ([("y", None, date(2026, 2, 1))], 0)),
        ("INPUT c: number {default 7}\nLET x = c", ([("x", 3, 7)], 0)),
        ("INPUT c: number\nIF c > 1 THEN LET x = 1\nLET x = 9", ([], 1)),
        ("INPUT b: number\nLET x = b", ([], 1)),
        ("INPUT a: date\nLET x = a", ([], 1)),
        ("IF it rains THEN it is wet", ([("x", 3, None)], 0)),
    ],
)
def test_new_rules_may_declare_other_inputs(log, rules, expected):
    old = "INPUT a: number\nINPUT b: number {optional}\nINPUT d: date\nLET x = a + 1"
    claim(log, old, {"a": 2, "d": "2026-01-31"})
    assert changes(log, rules) == expected


def test_new_rules_replace_the_inputs_that_stood_beside_the_old(log):
    rules = "INPUT rate: number\nINPUT a: number\nLET x = a * rate\nrate = "
    claim(log, rules + "2", {"a": 10})
    assert changes(log, rules + "3") == ([("x", 20, 30)], 0)


def test_a_scored_row_has_its_inputs_and_outputs_checked(log):
    rules = "INPUT a: number {private}\nIF a > 1 THEN LET x = 5\nLET x = 0"
    row = {"event": "case.scored", "row": 1, "facts": [], "conclusions": []}
    with begin(log, credent.parse(rules), {"cases": "rows"}) as session:
        session.write(
            [row | {"inputs": {"a": 765432}, "outputs": {"x": 5}, "named": {"a": 765432}}]
        )
    assert (is_exact(log), "765432" in log.read_text()) == (True, False)
    assert changes(log, rules.replace("5", "6")) == ([("x", 5, 6)], 0)
    assert "steps rebuilt by replay" in report(log).html
    assert "x is 4" in forge(log, "case.scored", lambda row: row["outputs"].update(x=4))


def test_the_story_has_the_values_and_the_conditions_that_were_computed(log):
    claim(log)
    story = [str(each) for each in show(log)]
    assert story[1].startswith(
        'given claim.amount = 15000, claim.peril = "theft", claim.happened = 2026-03-10'
    )
    assert story[3].endswith("0.7 -> 0.775 (IF ramp(claim.amount, 5000, 25000))")
    assert 'route = "investigate" (by D2)' in story[4]
    assert [each.line for each in show(log, rule="D2")] == [5]
    assert [each.line for each in show(log, statement="payout")] == [5]
