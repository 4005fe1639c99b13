"""What inference rules mean, where the reference does not reach."""

import pytest
from pytest import approx

import credent
from credent import (
    EXISTS,
    FORALL,
    GE,
    MATCH,
    NOT,
    OR,
    TEST,
    UNKNOWN,
    Belief,
    CredentError,
    Fact,
    Infer,
    KnowledgeEngine,
    consult,
    parse,
)


def engine_for(text, facts=(), **options):
    engine = KnowledgeEngine(parse(text), **options)
    engine.reset()
    engine.tell(dict(facts))
    return engine


def inferring(*conditions, then, **options):
    engine = type("E", (KnowledgeEngine,), {"rule": Infer(*conditions, then=then, **options)})()
    engine.reset()
    return engine


class Seen(Belief): ...


class Heard(Belief): ...


class Risky(Belief): ...


class Guest(Fact): ...


# Sentences


def test_one_statement_that_fits_two_sentences_is_one_statement():
    rules = parse("IF ?x ran THEN ?x is tired {cf 0.5}\nIF Bo is ?state THEN we know ?state")
    assert dict(consult(rules, {"Bo ran": 1, "Al ran": 1})) == {
        "Al is tired": 0.5,
        "Bo is tired": 0.5,
        "we know tired": 0.5,
    }


def test_own_words_match_in_any_case_and_data_as_typed():
    result = consult(parse("IF ?who has a Motive THEN ?who is guilty"), {"Bo HAS A motive.": 0.5})
    assert (result["Bo IS guilty"], result["bo is guilty"]) == (0.5, 0)


def test_a_parameter_is_never_parsed():
    engine = engine_for("IF ?who ran THEN ?who is tired")
    engine.tell("?who ran", 0.5, who='x is not "y" {cf 1}')
    assert engine.certainty("?who is tired", who='x is not "y" {cf 1}') == 0.5


def test_is_not_reverses_a_fact_and_a_look_up():
    result = consult(
        parse("IF sky is not clear THEN day is not dry {cf 0.5}"), {"sky is not clear": 0.8}
    )
    assert (result["day is dry"], result["day is not dry"], result["sky is clear"]) == (
        -0.4,
        0.4,
        -0.8,
    )


def test_a_result_ranks_by_certainty_and_then_by_text():
    rules = parse("IF ?x ran THEN ?x is tired")
    result = consult(rules, {"c ran": 0.3, "b ran": 0.1 + 0.2, "a ran": 0.3, "d ran": 0.9})
    assert list(result) == ["d is tired", "a is tired", "b is tired", "c is tired"]
    assert "d is tired" in result and "e is tired" not in result


@pytest.mark.parametrize(
    "text", ["IF Mike has an alibi THEN all is well", "IF ?x has an alibi THEN all is well"]
)
def test_a_mistyped_fact_is_refused_with_the_nearest_unless_it_is_let_in(text):
    with pytest.raises(CredentError, match=r'did you mean "Mike has an alibi"\? \(<rules>:1, R1\)'):
        consult(parse(text), {"Mike has a alibi": 0.5})
    result = consult(parse(text), {"Mike has a alibi": 0.5}, strict=False)
    assert (result["Mike has a alibi"], dict(result), result.get("Mike has no alibi")) == (
        0.5,
        {},
        None,
    )


@pytest.mark.parametrize(
    "bad", [{"Al rn": 1}, {"Al ran": 85}, {"Al ran": float("nan")}, {"?x ran": 1}, {3: 1}]
)
def test_a_tell_that_fails_changes_nothing(bad):
    engine = engine_for("IF ?x ran THEN ?x is tired", {"Bo ran": 0.5})
    with pytest.raises(CredentError):
        engine.tell({"Bo ran": 0.9, **bad})
    assert engine.certainty("Bo is tired") == 0.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("IF a THEN ?x is b", r":1: R1: the variable \?x is unbound"),
        ("IF ?x is a OR b THEN c", r"\?x is unbound"),
        ("IF UNKNOWN ?x is a THEN b", r"\?x is unbound"),
        ("IF a AND ?t > 3 THEN b", r"\?t is unbound"),
        ("IF a THEN RETRACT ?x is b", r"\?x is unbound"),
        (
            "IF a THEN b\nIF b AND c THEN a",
            r':1: these rules form a loop: R1 concludes "b" from "a"',
        ),
        ("IF ?x is a AND UNKNOWN ?x is b THEN ?x is b", "loop through NOT"),
        ("IF NOT ?x is a THEN ?x is b\nIF ?x is b THEN ?x is a", "loop through NOT"),
        (
            "IF ?x ran THEN a\nBo ran\nbo ran",
            r':3: "bo" differs only in letter case from "Bo" at <rules>:2',
        ),
        ("IF a THEN b\na {cf 0.5}\nA {cf 0.6}", r":3: .* at <rules>:2"),
    ],
)
def test_rules_that_cannot_work_are_refused_as_they_load(text, message):
    with pytest.raises(CredentError, match=message):
        parse(text)


def test_thirty_ors_joined_by_and_are_not_multiplied_out():
    premise = " AND ".join(f"(?x has a{n} OR ?x has b{n})" for n in range(30))
    called = []
    rules = parse(f"IF {premise} THEN ?x is whole\nIF {premise} THEN CALL note(?x)")
    facts = {f"Bo has {letter}{n}": 0.5 + n / 100 for n in range(30) for letter in "ab"}
    assert consult(rules, facts, functions={"note": called.append})["Bo is whole"] == 0.5
    assert called == ["Bo"]


def test_a_chain_two_thousand_deep_settles_and_is_revised():
    engine = engine_for(
        "".join(f"IF step{n} THEN step{n + 1}\n" for n in range(2000)), {"step0": 0.5}
    )
    assert engine.certainty("step2000") == 0.5
    engine.tell("step0", 0.7)
    assert engine.certainty("step2000") == 0.7


# Evidence


def test_sources_merge_and_each_replaces_only_its_own_word():
    engine = engine_for("SOURCE Ann = 0.5\nIF a THEN b {cf 0.8, source Ann}")
    engine.tell("a", 0.9, source="Ann")
    engine.tell("a", 0.8, source="Ann")
    engine.tell("a", 0.5, source="Bo")
    assert engine.certainty("b") == approx((0.4 + 0.5 * 0.6) * 0.8 * 0.5)
    engine.forget("a", source="Bo")
    assert engine.certainty("a") == approx(0.4)
    engine.forget("a")
    assert engine.certainty("b") == 0


@pytest.mark.parametrize("who", ["Bo", "?x"])
def test_a_contradiction_counts_as_zero_and_names_its_sides(who):
    rules = parse(f"IF {who} swears THEN {who} is right\nIF {who} is right THEN {who} wins")
    result = consult(rules, {"Bo swears": 1, "Bo is right": -1})
    assert dict(result) == {"Bo is right": 0}
    assert list(map(str, result.contradictions)) == [
        '"Bo is right" is contradicted: +1 from R1, -1 from told'
    ]
    assert consult(rules, {"Bo swears": 1}).contradictions == []


def test_one_of_thousands_of_contributions_can_change():
    rules = "IF ?x agrees THEN it holds {cf 0.5}\nIF ?x objects THEN it holds {cf -0.5}"
    facts = {f"p{n} {verb}": 1 for n in range(2000) for verb in ("agrees", "objects")}
    engine = engine_for(rules, facts | {"last objects": 1})
    assert engine.certainty("it holds") == approx(-0.5)
    engine.forget("p7 objects")
    assert engine.certainty("it holds") == 0
    for fact in (*facts, "last objects"):
        engine.forget(fact)
    assert engine.certainty("it holds") == 0 and len(engine.facts) == 1


def test_the_threshold_is_the_rules_then_the_callers_then_the_files():
    rules = parse("THRESHOLD 0.6\nIF a THEN b\nIF a THEN c {threshold 0.1}")
    assert list(consult(rules, {"a": 0.5})) == ["c"]
    assert list(consult(rules, {"a": 0.5}, threshold=0)) == ["b", "c"]
    assert list(consult(rules, {"a": 0.5}, threshold=0.9)) == ["c"]


def test_a_condition_that_names_the_certainty_is_a_plain_test():
    engine = engine_for("IF ?x is ill {cf ?c} AND ?c < 0.3 THEN ?x is doubtful {cf 0.5}")
    for told, doubtful in ((-0.9, 0.5), (0.1, 0.5), (0.8, 0), (0, 0)):
        engine.tell("Bo is ill", told)
        assert engine.certainty("Bo is doubtful") == doubtful


# Comparisons and loops

FEVER = "fever: IF ?who measures ?t AND (?t - 32) * 5 / 9 >= 38.5 THEN ?who is ill {cf 0.8}"


def test_a_comparison_does_arithmetic():
    assert dict(consult(parse(FEVER), {"Al measures 101.3": 0.5, "Bo measures 101": 1})) == {
        "Al is ill": 0.4
    }


def test_a_whole_number_is_one_token_however_it_is_written():
    engine = engine_for(FEVER, {"Al measures 104": 0.9})
    engine.tell("Al measures 104.0", 0.5)
    assert engine.certainty("Al is ill") == 0.4


def test_a_comparison_that_cannot_be_made_is_an_error_until_its_fact_goes():
    engine = engine_for(FEVER, {"Al measures high": 1, "Bo measures 104": 1})
    for _ in range(2):
        with pytest.raises(CredentError, match=r':1: fever cannot compare .* "Al measures high"'):
            engine.certainty("Bo is ill")
    engine.forget("Al measures high")
    assert engine.certainty("Bo is ill") == 0.8


def test_a_loop_of_firings_is_an_error_until_a_fact_under_it_goes():
    facts = {"a is lit": 1, "a touches b": 1, "b touches c": 1}
    engine = engine_for("IF ?x is lit AND ?x touches ?y THEN ?y is lit", facts)
    assert engine.certainty("c is lit") == 1
    engine.tell("c touches b")
    for _ in range(2):
        with pytest.raises(
            CredentError, match='"c is lit" from "b is lit", and R1 concludes "b is lit"'
        ):
            engine.run()
    engine.forget("a touches b")
    assert engine.certainty("c is lit") == 0


# Rules in Python


def test_each_belief_with_further_fields_is_evidence_of_its_own():
    engine = inferring(Seen(who=MATCH.who), then=Risky(who=MATCH.who), cf=0.5)
    engine.declare(Seen(who="Bo", at="door"), Seen(at="gate", who="Bo"), Seen(who="Bo", at="gate"))
    assert engine.certainty(Risky(who="Bo")) == 0.75


def test_an_or_counts_once_at_its_best():
    engine = inferring(OR(Seen(who=MATCH.who), Heard(who=MATCH.who)), then=Risky(who=MATCH.who))
    seen = engine.declare(Heard(who="Bo", cf=0.5), Seen(who="Bo", at="door", cf=0.7))
    assert engine.certainty(Risky(who="Bo")) == 0.7
    engine.retract(seen)
    assert engine.certainty(Risky(who="Bo")) == 0.5


def test_plain_facts_are_present_or_absent():
    conditions = Seen(who=MATCH.who), NOT(Guest(who=MATCH.who)), UNKNOWN(Heard(who=MATCH.who))
    engine = inferring(*conditions, then=Risky(who=MATCH.who))
    engine.declare(Seen(who="Bo", cf=0.6))
    for blocker in (Guest(who="Bo", cf=-1), Heard(who="Bo", cf=-0.1)):
        assert engine.certainty(Risky(who="Bo")) == 0.6
        engine.declare(blocker)
        assert engine.certainty(Risky(who="Bo")) == 0
        engine.retract(blocker)


def test_exists_is_the_best_match_and_forall_the_worst():
    best = inferring(EXISTS(Seen(who=MATCH.who)), then=Risky())
    worst = inferring(FORALL(Guest(who=MATCH.who), Seen(who=MATCH.who)), then=Risky())
    nobody = inferring(NOT(EXISTS(Seen(who=MATCH.who))), then=Risky())
    for engine in (best, worst):
        engine.declare(
            Guest(who="Al"), Guest(who="Bo"), Seen(who="Al", cf=0.3), Seen(who="Bo", cf=0.8)
        )
    nobody.declare(Seen(who="Al", cf=-0.3), Seen(who="Bo", cf=-0.8))
    assert [engine.certainty(Risky()) for engine in (best, worst, nobody)] == [0.8, 0.3, 0.3]
    worst.declare(Guest(who="Cy"))
    assert worst.certainty(Risky()) == 0


def test_predicates_narrow_an_inference():
    seen = Seen(who=MATCH.who, age=GE(18), cf=MATCH.c)
    engine = inferring(seen, TEST(lambda c: c < 0), then=Risky(who=MATCH.who), cf=0.5)
    engine.declare(
        Seen(who="Al", age=9, cf=-1), Seen(who="Bo", age=40, cf=-0.2), Seen(who="Cy", age=40)
    )
    assert [engine.certainty(Risky(who=who)) for who in ("Al", "Bo", "Cy")] == [0, 0.5, 0]


def test_text_and_python_rules_share_their_statements():
    class Mixed(KnowledgeEngine):
        worry = Infer(Belief(MATCH.who, "is", "tired"), then=Risky(who=MATCH.who), cf=0.5)
        rest = Infer(Risky(who=MATCH.who), then="?who needs rest", cf=0.5)

    engine = Mixed(parse("IF ?x ran THEN ?x is tired {cf 0.8}"))
    engine.reset()
    engine.declare(Belief("Bo", "ran", cf=0.5))
    assert engine.certainty("Bo needs rest") == approx(0.1)


def test_facts_lists_each_belief_with_its_merged_certainty():
    engine = engine_for(
        "IF ?x ran THEN ?x is tired {cf 0.5}", {"Bo ran": 1, "Bo is tired": 0.5, "Al ran": 0}
    )

    def listed():
        return {
            " ".join(f[n] for n in f if isinstance(n, int)): f.cf
            for f in engine.facts.values()
            if isinstance(f, Belief)
        }

    assert listed() == {"Bo ran": 1, "Bo is tired": 0.75, "Al ran": 0}
    tired = next(fact for fact in engine.facts.values() if fact.get(2) == "tired")
    engine.retract(tired.__factid__)
    engine.forget("Al ran")
    assert listed() == {"Bo ran": 1, "Bo is tired": 0.5}
    for change in (engine.retract, engine.modify):
        with pytest.raises(credent.CredentError, match="was not told"):
            change(tired)


def test_modify_moves_what_was_told_and_not_what_was_concluded():
    engine = inferring(Seen(who=MATCH.who), then=Risky(who=MATCH.who), cf=0.5)
    engine.declare(Seen(who="Bo"), Risky(who="Bo", cf=0.4, source="Ann"))
    engine.modify(next(f for f in engine.facts.values() if isinstance(f, Risky)), who="Al")
    assert (engine.certainty(Risky(who="Bo")), engine.certainty(Risky(who="Al"))) == (0.5, 0.4)


@pytest.mark.parametrize("number", ["104.5", "١٠٤٫٥", "１０４．５"])
def test_a_number_may_be_written_in_the_digits_of_any_script(number):
    assert consult(parse(FEVER), {f"Al measures {number}": 1})["Al measures 104.5"] == 1


def test_rules_that_are_loaded_twice_are_refused_and_others_are_numbered_on(tmp_path):
    for name, text in (
        ("a", "IF a THEN c {cf 0.5}\nIF b THEN c {cf 0.5}"),
        ("b", "IF c THEN d\nIF d THEN e"),
    ):
        (tmp_path / f"{name}.rules").write_text(text)
    rules = credent.load(tmp_path / "a.rules", tmp_path / "b.rules")
    assert [rule.name for rule in rules.rules] == ["R1", "R2", "R3", "R4"]
    with pytest.raises(CredentError, match="would count twice"):
        credent.load(tmp_path / "a.rules", tmp_path / "a.rules")


def test_thirty_ors_may_each_bind_a_variable_of_their_own():
    premise = " AND ".join(f"(?x{n} has a{n} OR ?x{n} has b{n})" for n in range(30))
    facts = {f"Bo has {letter}{n}": 0.5 for n in range(30) for letter in "ab"}
    engine = engine_for(f"IF {premise} THEN all is well", facts)
    assert engine.certainty("all is well") == 0.5
    engine.tell("Al has b7", 0.4)
    assert engine.certainty("all is well") == approx(0.7)


@pytest.mark.parametrize("told", ["leaf is not green", "Leaf is  not green."])
def test_a_literal_is_not_wins_over_a_denial(told):
    rules = parse("IF [leaf is not green] THEN rot\nIF leaf is green THEN well")
    assert dict(consult(rules, {told: 0.5})) == {"rot": 0.5}


def test_a_loop_through_a_named_certainty_is_an_error_and_a_chain_is_not():
    rules = parse("IF ?x is ok {cf ?c} AND ?c < 0.5 AND ?x knows ?y THEN ?y is ok {cf 0.1}")
    chain = {"a is ok": 0.2, "a knows b": 1, "b knows c": 1, "a knows c": 1}
    assert consult(rules, chain)["c is ok"] == approx(0.19)
    with pytest.raises(CredentError, match="form a loop"):
        consult(rules, chain | {"c knows a": 1})


def test_a_statement_that_undoes_its_own_grounds_is_a_loop():
    rules = parse("IF ?x knows ?y OR ?y likes ?x THEN ?x likes ?y {cf -1}")
    with pytest.raises(CredentError, match='form a loop, in which "a likes a"'):
        consult(rules, {"a likes a": 1})
