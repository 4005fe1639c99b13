"""A premise that passes its threshold only by rounding fires nothing, whichever way one asks."""

import pandas
import pytest
from pytest import approx
from trails import records_in, rewrite

import credent
from credent import MATCH, Belief, Infer, KnowledgeEngine, Rule
from credent.review import replay

#: 0.4 x 0.8 is 0.32, and as floats it is 0.32000000000000006.
EDGE, LOWER = 0.32, 0.319999998
FACTS = {"Ann coughs": 0.4}
SHAPES = {
    "no variables": "R1: IF Ann coughs THEN Ann is ill {cf 0.8}\nR2: IF Ann is ill THEN Ann rests",
    "variables": "R1: IF ?x coughs THEN ?x is ill {cf 0.8}\nR2: IF ?x is ill THEN ?x rests",
    "mixed": "IF age equals ?n AND ?n > 65 THEN Ann is old\n"
    "R1: IF Ann coughs THEN Ann is ill {cf 0.8}\nR2: IF Ann is ill THEN Ann rests",
    "negation": "R1: IF Ann coughs THEN Ann is fit {cf -0.8}\nR2: IF NOT Ann is fit THEN Ann rests",
}


def test_the_edge_is_passed_by_rounding_alone():
    assert 0 < 0.4 * 0.8 - EDGE < 1e-15


@pytest.fixture(params=SHAPES)
def shape(request):
    return SHAPES[request.param]


@pytest.fixture(params=["rule", "file", "caller"])
def setting(request):
    """Gives the rules and the options for a text whose last rule has this threshold."""

    def with_threshold(text, threshold):
        if request.param == "caller":
            return credent.parse(text), {"threshold": threshold}
        ending = {"rule": f" {{threshold {threshold}}}", "file": f"\nTHRESHOLD {threshold}"}
        return credent.parse(text + ending[request.param]), {}

    return with_threshold


class Deaf:
    def record(self, events):
        pass


def consulted(rules, options, log):
    return credent.consult(rules, FACTS, **options)["Ann rests"]


def heard(rules, options, log):
    return credent.consult(rules, FACTS, listener=Deaf(), **options)["Ann rests"]


def revised(rules, options, log):
    with KnowledgeEngine(rules, audit=log, **options) as engine:
        engine.reset()
        engine.tell("Ann coughs")
        assert engine.certainty("Ann rests") == approx(0.8)
        engine.tell(FACTS)
        return engine.certainty("Ann rests")


def scored(rules, options, log):
    return credent.score(rules, pandas.DataFrame([FACTS]), **options)["Ann rests"][0]


def explained(rules, options, log):
    proof = credent.explain(credent.consult(rules, FACTS, **options), "Ann rests")
    return sum(each.contribution for each in proof.contributions)


def supposed(rules, options, log):
    return credent.what_if(credent.consult(rules, {"Ann coughs": 1}, **options), FACTS)["Ann rests"]


def asked(rules, options, log):
    interview = credent.Interview(rules, goal="Ann rests", **options)
    interview.answer(0.4)
    return interview.conclusions["Ann rests"]


def replayed(rules, options, log):
    with credent.Trail(log, detail="decisions") as trail:
        result = credent.consult(rules, FACTS, audit=trail, **options)
    assert replay(log).ok
    return result["Ann rests"]


def resumed(rules, options, log):
    revised(rules, options, log)
    with credent.resume(log) as engine:
        return engine.certainty("Ann rests")


@pytest.mark.parametrize(
    "way", [consulted, heard, revised, scored, explained, supposed, asked, replayed, resumed]
)
def test_an_inference_rule_does_not_fire_by_rounding(way, shape, setting, tmp_path):
    assert way(*setting(shape, EDGE), tmp_path / "edge.jsonl") == 0
    assert way(*setting(shape, LOWER), tmp_path / "lower.jsonl") == approx(0.32)


@pytest.mark.parametrize("others", ["", " AND UNKNOWN Ann works", " OR Ann works"])
def test_an_action_rule_does_not_fire_by_rounding(shape, setting, others):
    if "?x" in shape:
        others = others.replace("Ann", "?x")
    before, _, conclusion = shape.rpartition(" THEN ")
    for threshold, firings in ((EDGE, 0), (LOWER, 1)):
        rules, options = setting(f"{before}{others} THEN ASSERT {conclusion}", threshold)
        assert len(credent.consult(rules, FACTS, **options).actions) == firings


class Coughs(Belief): ...


class Ill(Belief): ...


class Rests(Belief): ...


@pytest.mark.parametrize(("threshold", "fires"), [(EDGE, False), (LOWER, True)])
def test_a_rule_in_python_does_not_fire_by_rounding(threshold, fires):
    sent = []

    class Clinic(KnowledgeEngine):
        ill = Infer(Coughs(who=MATCH.who), then=Ill(who=MATCH.who), cf=0.8)
        rests = Infer(Ill(who=MATCH.who), then=Rests(who=MATCH.who), threshold=threshold)

        @Rule(Ill(who=MATCH.who), threshold=threshold)
        def send_home(self, who):
            sent.append(who)

    clinic = Clinic()
    clinic.reset()
    clinic.declare(Coughs(who="Ann", cf=0.4))
    clinic.run()
    assert (clinic.certainty(Rests(who="Ann")), sent) == (approx(0.32 * fires), ["Ann"] * fires)


def test_why_not_names_the_threshold_that_only_rounding_passes(shape, setting):
    rules, options = setting(shape, EDGE)
    proof = credent.explain(credent.consult(rules, FACTS, **options), "Ann rests", why_not=True)
    [miss] = proof.did_not_fire
    assert (miss.rule, [each.reason for each in miss.obstacles]) == ("R2", ["threshold"])


#: At best Ann is ill by 0.4 x 0.8, and R3 needs more.
CAPPED = """
R1: IF Ann smokes THEN Ann coughs {cf 0.4}
R2: IF Ann coughs THEN Ann is ill {cf 0.8}
R3: IF Ann is ill AND the bed is free THEN Ann rests"""


def test_check_finds_a_rule_that_could_pass_only_by_rounding(setting):
    # The bound need not be worked out as the certainty is, so it gets more room than one rounding.
    for threshold, found in ((EDGE, True), (EDGE - 5e-10, True), (LOWER, False)):
        rules, options = setting(CAPPED, threshold)
        findings = [(each.kind, each.rules) for each in credent.check(rules, **options)]
        assert findings == [("below-threshold", ("R3",))] * found


def test_an_interview_skips_a_rule_that_could_pass_only_by_rounding(setting):
    for threshold, asks in ((EDGE, False), (EDGE - 5e-10, False), (LOWER, True)):
        rules, options = setting(CAPPED, threshold)
        interview = credent.Interview(rules, {"Ann smokes": 1}, goal="Ann rests", **options)
        assert (interview.question is not None) == asks


def test_a_goal_that_is_on_its_target_but_for_rounding_needs_no_change():
    result = credent.consult(credent.parse(SHAPES["no variables"]), FACTS)
    assert credent.reach(result, "Ann is ill", 0.32) == []


def test_a_target_that_only_rounding_misses_is_reached():
    result = credent.consult(credent.parse(SHAPES["no variables"]), {"Ann coughs": 1})
    assert [each.instead for each in credent.reach(result, "Ann is ill", 0.32)] == [0.4]


@pytest.mark.parametrize(
    "expectation",
    [
        # 0.35 is the upper end of what is written 0.3, and 0.32 lies midway between the two terms.
        "Ann coughs {cf 0.4375}\nEXPECT Ann is ill {cf 0.3}",
        "Ann coughs {cf 0.4}\nEXPECT Ann is ill {slightly}",
    ],
)
def test_a_case_does_not_fail_by_rounding(expectation):
    rules = credent.parse("TERM slightly = 0.3\nTERM rather = 0.34\n" + SHAPES["no variables"])
    assert credent.run_cases(rules, credent.parse_cases(expectation, rules)).passed


@pytest.mark.parametrize(("error", "ok"), [(5e-10, True), (2e-9, False)])
def test_replay_allows_a_recorded_figure_the_tolerance_and_no_more(tmp_path, error, ok):
    log = tmp_path / "trail.jsonl"
    credent.consult(credent.parse(SHAPES["no variables"]), FACTS, audit=log)
    records = records_in(log)
    next(each for each in records if each["event"] == "rule.fired")["contribution"] += error
    rewrite(log, records)
    assert replay(log).ok == ok
