"""`credent.check`: what it finds, and what it leaves alone."""

import json
from itertools import combinations, product
from pathlib import Path

import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st

import credent

ROOT = Path(__file__).parents[2]
PUBLISHED = json.loads((ROOT / "tests/cases/published.json").read_text(encoding="utf-8"))


def found(*lines, **options):
    findings = credent.check(credent.parse("\n".join(lines)), **options)
    return [(each.kind, *each.rules) for each in findings]


def concluded(one, other):
    subject = "?x" if "?x" in one + other else "it"
    return found(
        f"IF {subject} rains THEN [{one}] {{cf 0.5}}",
        f"IF {subject} snows THEN [{other}] {{cf 0.5}}",
    )


def test_the_textbooks_two_wordings_of_guilt_are_flagged_with_both_lines():
    rules = credent.parse(
        "R1: IF the accused left prints THEN the accused is guilty {cf 0.75}\n"
        "R2: IF the accused has a motive THEN the accused is guilty of the crime {cf 0.6}\n"
        "R3: IF the accused has an alibi THEN the accused is guilty {cf -0.8}\n",
        "court.rules",
    )
    [finding] = credent.check(rules)
    assert str(finding).startswith(
        'court.rules:2: near-miss: "the accused is guilty of the crime" in R2'
        ' and "the accused is guilty" in R1 (line 1) are two statements'
    )


@pytest.mark.parametrize("path", sorted(ROOT.glob("rulesets/*.rules")), ids=lambda path: path.stem)
def test_a_shipped_ruleset_has_no_findings(path):
    assert credent.check(credent.load(path)) == []


@pytest.mark.parametrize("case", PUBLISHED, ids=lambda case: case["name"])
def test_a_published_knowledge_base_has_only_the_findings_that_it_deserves(case):
    text = reference.as_text([reference.Rule(**rule) for rule in case["rules"]])
    # In the forecast, R4 is R3 with one more condition, and R6 is R5 with one more.
    overlapping = [("subsumed", "R4", "R3"), ("subsumed", "R6", "R5")]
    assert found(text) == (overlapping if case["name"] == "weather forecast" else [])


@pytest.mark.parametrize(
    "pair",
    [
        ("?x is guilty", "?x is guilty of the crime"),
        ("?x is guilty", "the accused is guilty"),
        ("?x is guilty", "Mike is guilty of the crime"),
        ("the accused is guilty", "accused is guilty"),
        ("the accused is guilty", "the accused is gulity"),
        ("the accused is guilty", "the acused is guilty"),
        ("?x had the opportunity", "?x has opportunity"),
        ("?x has a motive", "?x has motives"),
        ("it looks cloudy", "it looks clowdy"),
        ("I should not play", "I shouldn't play football"),
        ("root rot", "root-rot"),
        ("the café is open", "the cafe is open"),
        ("Tim's car is stolen", "Tims car is stolen"),
        ("terdakwa bersalah", "terdakwa bersalah atas kejahatan"),
        ("state12 holds", "state12 hodls"),
    ],
)
def test_two_wordings_of_one_conclusion_are_a_near_miss(pair):
    assert concluded(*pair) == [("near-miss", "R2", "R1")]


@pytest.mark.parametrize(
    "pair",
    [
        ("state1 holds", "state2 holds"),
        ("state1 holds", "state11 holds"),
        ("zone 1 23 is hot", "zone 12 3 is hot"),
        ("the dose is 1.5", "the dose is 15"),
        ("it will be wet", "it will be dry"),
        ("it is wet", "it was wet"),
        ("I should play", "I should not play"),
        ("the case is typical", "the case is atypical"),
        ("the pet is a cat", "the pet is a rat"),
        ("the pet is a horse", "the pet is a mouse"),
        ("the illness is hepatitis A", "the illness is hepatitis B"),
        ("the illness is hepatitis", "the illness is hepatitis A"),
        ("vitamin A is low", "vitamin is low"),
        ("the stage is VII", "the stage is VIII"),
        ("the blood group is A+", "the blood group is A-"),
        ("anemia is macrocytic", "anemia is microcytic"),
        ("the patient has flu", "the patient has bird flu"),
        ("demam", "demam berdarah"),
        ("acute renal failure", "acute renal failure with necrosis"),
        ("?x left prints on the car", "?x left prints on the key"),
        ("?x is guilty", "Mike is guilty"),
        ("病人患有感冒", "病人患有流感"),
    ],
)
def test_two_statements_that_only_look_alike_are_left_alone(pair):
    assert concluded(*pair) == []


def test_a_premise_that_narrowly_misses_a_conclusion_is_flagged():
    assert found(
        "IF the lights are dim THEN the battery is dead {cf 0.8}",
        "IF the car battery is dead THEN call a mechanic {cf 0.9}",
    ) == [("near-miss", "R2", "R1")]


def test_two_facts_that_are_only_told_are_never_a_near_miss():
    assert not found(
        "IF the leaf has spots THEN a {cf 0.5}", "IF the leaf has spot THEN b {cf 0.5}"
    )


def test_a_misspelt_name_in_a_table_is_flagged_with_its_row(tmp_path):
    table = tmp_path / "plants.csv"
    table.write_text("disease,symptom,cf\nmildew,dust,0.6\nmildew,curl,0.8\nmilldew,spots,0.3\n")
    [finding] = credent.check(credent.load(table))
    assert (finding.kind, finding.place.line) == ("near-miss", 4)


def test_wordings_that_one_rule_uses_together_are_meant_to_differ():
    assert not found("IF the accused is guilty of the crime THEN the accused is guilty")


def test_kinds_of_one_thing_are_no_near_misses_of_it():
    verdicts = ("guilty", "guilty of theft", "guilty of murder")
    assert not found(*(f"IF clue{n} THEN he is {v} {{cf 0.5}}" for n, v in enumerate(verdicts)))


def test_statements_with_codes_of_their_own_are_meant_to_differ():
    rules = ("IF a THEN rot of the stem {cf 0.5}", "IF b THEN rot of the stem base {cf 0.5}")
    assert found(*rules)
    assert not found("ALIAS P1 = rot of the stem", "ALIAS P2 = rot of the stem base", *rules)


def test_a_misspelt_value_is_flagged_though_a_variable_could_stand_for_both():
    assert found(
        "IF a THEN the illness is typhoid {cf 0.5}",
        "IF b THEN the illness is tyhpoid {cf 0.5}",
        "IF the illness is ?name THEN treat ?name",
    ) == [("near-miss", "R2", "R1")]


@pytest.mark.parametrize(
    "premise",
    [
        "it rains AND NOT it rains",
        "it is cold AND it is not cold",
        "it rains AND UNKNOWN it rains",
        "heat is ?t AND ?t > 40 AND ?t < 30",
        "heat is ?t AND ?t > 38 AND 38 >= ?t",
        "heat is ?t AND ?t == 38 AND NOT ?t < 39",
        "hue is ?h AND ?h == red AND ?h == blue",
        "heat is ?t AND limit is ?u AND ?t < ?u AND ?t >= ?u",
    ],
)
def test_a_premise_at_odds_with_itself_never_fires(premise):
    assert found(f"IF {premise} THEN go out {{cf 0.5}}") == [("never-fires", "R1")]


@pytest.mark.parametrize(
    "premise",
    [
        "(it rains AND NOT it rains) OR it snows",
        "?a is tall AND NOT ?b is tall",
        "heat is ?t AND ?t >= 38 AND ?t <= 38",
        " AND ".join(f"(a{n} OR b{n})" for n in range(30)),
    ],
)
def test_a_premise_that_can_hold_is_left_alone(premise):
    assert not found(f"IF {premise} THEN go out {{cf 0.5}}")


def test_a_rule_without_weight_never_fires():
    assert found("SOURCE Ann = 0", "IF a THEN b {cf 0}", "IF c THEN d {cf 0.5, source Ann}") == [
        ("never-fires", "R1"),
        ("never-fires", "R2"),
    ]


def test_not_over_a_conclusion_with_no_evidence_against_points_to_unknown():
    rules = credent.parse("IF a THEN b {cf 0.5}\nIF NOT b THEN c\nIF c THEN d")
    first, second = credent.check(rules)
    assert (first.kind, first.rules, second.rules) == ("never-fires", ("R2",), ("R3",))
    assert "UNKNOWN" in first.hint


def test_a_chain_that_fades_below_the_threshold_is_flagged_with_its_best_value():
    text = "IF a THEN b {cf 0.4}\nIF b THEN c {cf 0.5}\nIF c THEN d"
    [finding] = credent.check(credent.parse(text), threshold=0.2)
    assert (finding.kind, finding.place.line) == ("below-threshold", 3)
    assert "to 0.2 at most" in finding.message
    assert not found(text)
    assert found("THRESHOLD 0.2", text) == [("below-threshold", "R3")]


@pytest.mark.parametrize(
    "help",
    [
        "IF ?x is rich THEN ?x is happy {cf 0.4}",
        "IF ?y likes ?x THEN ?x is happy {cf 0.1}",
        "IF ?x wins THEN ASSERT ?x is happy",
        "Ann is happy",
    ],
)
def test_further_evidence_lets_a_weak_conclusion_pass_the_threshold(help):
    rules = ("IF ?x sings THEN ?x is happy {cf 0.4}", "IF ?x is happy {threshold 0.6} THEN HALT")
    assert found(*rules) == [("below-threshold", "R2")]
    assert not found(*rules, help)


def test_recursion_from_told_facts_can_fire():
    assert not found("IF ?a is above ?b AND ?b is above ?c THEN ?a is above ?c {cf 0.9}")


def test_a_duplicate_is_found_whatever_its_order_case_and_variable_names():
    assert found(
        "IF ?a owns ?b AND ?b is worth ?n AND ?n > 5 THEN ?a is rich {cf 0.5}",
        "IF ?y IS worth ?v AND ?x owns ?y AND 5 < ?v THEN ?x is rich {cf 0.5}",
    ) == [("duplicate", "R2", "R1")]


def test_rules_that_join_their_variables_otherwise_are_no_duplicates():
    assert not found(
        "IF ?a owes ?b THEN ?a is poor {cf 0.5}", "IF ?b owes ?a THEN ?a is poor {cf 0.5}"
    )


def test_each_copy_of_a_rule_is_reported_once():
    assert found(*["IF a THEN RETRACT b"] * 3, "IF a THEN ASSERT b") == [
        ("duplicate", "R2", "R1"),
        ("duplicate", "R3", "R1"),
    ]


@pytest.mark.parametrize("cf", [0.7, -0.7])
def test_one_premise_and_conclusion_with_two_cfs_is_flagged(cf):
    assert found("IF a AND b THEN c {cf 0.5}", f"IF b AND a THEN c {{cf {cf}}}") == [
        ("same-premise", "R2", "R1")
    ]


def test_two_experts_and_measures_kept_apart_may_share_a_premise():
    assert not found("IF a THEN c {cf 0.5, source Ann}", "IF a THEN c {cf 0.7, source Bo}")
    assert not found("MEASURES apart", "IF a THEN c {mb 0.8, md 0.1}")


@pytest.mark.parametrize(
    ("narrow", "wide"),
    [
        ("a AND b THEN c", "a THEN c"),
        ("a THEN c", "a OR b THEN c"),
        ("a AND (b OR d) THEN c", "d OR b THEN c"),
        ("?x lies AND ?x runs THEN ?x is guilty", "?y lies THEN ?y is guilty"),
        ("Mike lies THEN Mike is guilty", "?y lies THEN ?y is guilty"),
    ],
)
def test_a_narrower_rule_is_subsumed(narrow, wide):
    assert found(f"IF {narrow} {{cf 0.7}}", f"IF {wide} {{cf 0.5}}") == [("subsumed", "R1", "R2")]


def test_an_exception_of_the_other_sign_is_not_subsumed():
    assert not found(
        "IF a bird THEN flies {cf 0.8}", "IF a bird AND a penguin THEN flies {cf -0.9}"
    )


def test_a_rule_is_not_subsumed_by_one_with_a_higher_threshold():
    assert not found("IF a {threshold 0.8} THEN c {cf 0.5}", "IF a AND b THEN c {cf 0.5}")


@pytest.mark.parametrize(
    ("one", "other", "meet"),
    [
        ("a THEN c", "b THEN c", True),
        ("?x lies THEN ?x is bad", "Mike prays THEN Mike is bad", True),
        ("heat is ?t AND ?t >= 38 THEN c", "heat is ?u AND ?u <= 38 THEN c", True),
        ("heat is ?t AND ?t >= 38 THEN c", "heat is ?u AND ?u < 38 THEN c", False),
        ("a THEN c", "NOT a THEN c", False),
        ("a THEN c", "b AND UNKNOWN a THEN c", False),
        ("?x lies THEN ?x is bad", "NOT Mike lies THEN Mike is bad", False),
        ("Ann lies THEN Ann is bad", "Mike prays THEN Mike is bad", False),
    ],
)
def test_certain_rules_of_opposite_signs_are_flagged_if_they_can_meet(one, other, meet):
    assert found(f"IF {one}", f"IF {other} {{cf -1}}") == [("contradiction", "R2", "R1")] * meet


def test_a_premise_that_is_never_certain_contradicts_nothing():
    assert not found("IF a THEN b {cf 0.99}", "IF b THEN c", "IF d THEN c {cf -1}")


def test_the_one_overlap_in_a_large_decision_table_is_found():
    rows = [
        " AND ".join(f"{word}s{n}" for n, word in enumerate(words))
        for words in product(("", "NOT "), repeat=8)
    ]
    table = [f"IF {row} THEN c {{cf {(-1) ** n}}}" for n, row in enumerate(rows)]
    assert not found(*table)
    assert found(*table, f"IF {rows[-1]} AND more THEN c") == [("contradiction", "R257", "R256")]


def test_a_fact_beside_the_rules_that_fits_none_is_flagged():
    [finding] = credent.check(credent.parse("IF it rains THEN it is wet\n\nit rians"))
    assert (finding.kind, finding.place.line) == ("stray-fact", 3)


def test_a_kind_can_be_ignored_and_a_misspelt_kind_is_refused():
    rules = ("IF a THEN c {cf 0.5}", "IF a AND b THEN c {cf 0.5}")
    assert not found(*rules, ignore=["subsumed"])
    with pytest.raises(credent.CredentError, match='did you mean "subsumed"'):
        found(*rules, ignore=["subsume"])


SIGNS = ("s1", "s2", "s3")
WORLDS = [dict(zip(SIGNS, cfs)) for cfs in product((1, 0, -1), repeat=len(SIGNS))]


def premises(*sentences):
    sentence = st.sampled_from(sentences)
    single = sentence | st.tuples(st.sampled_from(["not", "unknown"]), sentence)
    return st.recursive(
        single, lambda part: st.tuples(st.sampled_from(["and", "or"]), part, part), max_leaves=3
    )


def firing_worlds(rules, rule, threshold=0.0):
    """Where the reference has the rule contribute, found by giving it a conclusion of its own."""
    probed = [*rules, rule._replace(conclusion="probe")]
    return {n for n, w in enumerate(WORLDS) if "probe" in reference.evaluate(probed, w, threshold)}


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.tuples(premises(*SIGNS), st.sampled_from([1, -1])), min_size=2, max_size=4))
def test_findings_on_one_layer_of_rules_agree_with_trying_every_case(drawn):
    rules = [reference.Rule(f"R{n}", premise, "c", cf) for n, (premise, cf) in enumerate(drawn)]
    worlds = {rule.name: firing_worlds([], rule) for rule in rules}
    findings = found(reference.as_text(rules))
    named = {
        kind: {f[1] for f in findings if f[0] == kind} for kind in ("never-fires", "contradiction")
    }
    assert named["never-fires"] == {name for name in worlds if not worlds[name]}
    assert named["contradiction"] == {
        later.name
        for earlier, later in combinations(rules, 2)
        if earlier.cf != later.cf and worlds[earlier.name] & worlds[later.name]
    }
    for kind, name, *others in findings:
        if kind == "subsumed":
            assert worlds[name] <= worlds[others[0]]
        if kind in ("duplicate", "same-premise"):
            assert worlds[name] == worlds[others[0]]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(
        st.tuples(premises(*SIGNS), st.sampled_from([0.3, 0.6, -0.4])), min_size=1, max_size=3
    ),
    premises("m", "s1"),
    st.sampled_from([0.0, 0.3, 0.5]),
)
def test_a_rule_that_is_called_dead_fires_in_no_case(below, premise, threshold):
    rules = [reference.Rule(f"R{n}", each, "m", cf) for n, (each, cf) in enumerate(below)]
    top = reference.Rule("top", premise, "c", 0.5)
    text = reference.as_text([*rules, top])
    dead = {("never-fires", "top"), ("below-threshold", "top")} & set(
        found(text, threshold=threshold)
    )
    assert not (dead and firing_worlds(rules, top, threshold))


@pytest.mark.parametrize(
    ("concluded", "read"),
    [("المريض مصاب", "المَرِيضُ مُصَاب"), ("أحمد مذنب", "احمد مذنب"), ("被告，有罪", "被告有罪")],
)
def test_arabic_vowel_marks_and_chinese_commas_make_near_misses(concluded, read):
    rules = credent.parse(f"IF a THEN {concluded}\nIF {read} THEN b")
    assert [each.kind for each in credent.check(rules)] == ["near-miss"]
