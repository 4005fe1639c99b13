"""Each fast path is taken. Most tests also show an input that takes the general path."""

import numpy
import pandas
import pytest
from calls import counting
from pytest import approx

import credent
from credent import AS, MATCH, Belief, Fact, Infer, KnowledgeEngine, Rule
from credent.compiler import source
from credent.compiler.bulk import by_table
from credent.compiler.decisions import Decision
from credent.compiler.emit.arrays import ArrayDialect
from credent.compiler.one_line import one_line
from credent.compiler.pattern_index import PatternIndex
from credent.compiler.program import Program, compiled
from credent.compiler.vocabulary import Vocabulary
from credent.model.inputs import Input
from credent.model.statements import tokenize
from credent.runtime import Session, actions
from credent.runtime.agenda.matcher import _JoinFrom
from credent.runtime.agenda.working_memory import FREQUENT, WorkingMemory
from credent.runtime.beliefs import provenance, relation
from credent.runtime.beliefs.network import Network
from credent.runtime.beliefs.views import Views
from credent.runtime.rule_changes import RuleChange
from credent.trail.records import RecordMaker
from credent.values import merging

LENGTH = 40
CHAIN = "\n".join(f"IF step{n} holds THEN step{n + 1} holds {{cf 0.9}}" for n in range(LENGTH))
START, END = "step0 holds", f"step{LENGTH} holds"
SUSPECTS = "IF ?x has a motive AND ?x knows ?y THEN ?x is suspect {cf 0.5}"
EDITS = {
    "none": "",
    "a comparison": "IF age equals ?n AND ?n > 65 THEN Ann is old",
    "a comparison that the chain reads": f"IF age equals ?n AND ?n > 65 THEN {START}",
    "variables that read the chain": f"IF {END} AND ?x is on call THEN ?x is woken",
    "an action": f"IF {END} THEN ASSERT the alarm rang",
}


def suspects(number):
    facts = {f"p{n} has a motive": 0.8 for n in range(number)}
    return facts | {f"p{n} knows Ann": 0.6 for n in range(number)}


def through_an_engine(rules, facts):
    engine = KnowledgeEngine(rules)
    engine.reset()
    for sentence, cf in facts.items():
        engine.tell(sentence, cf)
    engine.run()
    return engine


# Straight lines


@pytest.mark.parametrize("cf", [1.0, 1, True, "definitely", numpy.float32(1), "100%"])
def test_a_ruleset_without_variables_is_consulted_without_a_session(cf):
    rules = credent.parse(CHAIN)
    with counting() as calls:
        result = credent.consult(rules, {START: cf})
        assert result[END] == dict(result)[END] == approx(0.9**LENGTH)
    assert calls.of(Session.__init__) == 0


#: A rule, a fact that it waits for, and what then has a certainty of 1.
WAITING = [
    ("IF age equals ?n AND ?n > 65 THEN Ann is old", "age equals 70", "Ann is old"),
    ("IF ?x is on call OR ?x is in THEN it is manned", "Bo is on call", "it is manned"),
    ("IF ?x is on call THEN ?x is woken\nIF Bo is woken THEN a b", "Bo is on call", "a b"),
    (f"IF {END} AND it rings THEN ASSERT it rang", "it rings", "it rang"),
    (f"IF {END} AND ?x rings THEN ASSERT ?x rang", "Bo rings", "Bo rang"),
    ("IF ?u is on AND count([?u failed]) = 0 THEN ?u is fine", "Bo is on", "Bo is fine"),
    ("IF ?x pays ?n THEN LET paid = ?n\nIF paid > 1 THEN it is met", "Bo pays 2", "it is met"),
]


@pytest.mark.parametrize(("rule", "fact", "concluded"), WAITING)
def test_no_kind_of_rule_takes_a_case_or_a_frame_to_a_session(rule, fact, concluded):
    rules = credent.parse(f"{CHAIN}\n{rule}")
    frame = pandas.DataFrame({START: [n / 500 for n in range(1, 501)], fact: [1.0, None] * 250})
    with counting() as calls:
        assert credent.consult(rules, {START: 1.0})[concluded] == 0
        assert credent.consult(rules, {START: 1.0, fact: 1.0})[concluded] == 1
        scores = credent.score(rules, frame)
    assert [*scores[concluded]] == [1, 0] * 250
    assert [*scores[END]] == approx([*frame[START] * 0.9**LENGTH])
    assert calls.of(Session.__init__) == 0


def test_a_comparison_is_scored_once_for_each_value_of_its_column():
    rules = credent.parse(f"{CHAIN}\nIF age is ?n AND ?n > 65 AND {END} THEN Ann is old")
    frame = pandas.DataFrame({START: [n / 500 for n in range(1, 501)], "age": [60, 70] * 250})
    with counting() as calls:
        scores = credent.score(rules, frame)
    assert [*scores["Ann is old"]] == approx([*frame[START] * 0.9**LENGTH * (frame["age"] > 65)])
    assert (calls.generated("gather"), calls.generated("settle")) == (2, 1)


def test_inputs_and_outputs_are_scored_once_for_each_distinct_case():
    decision = f"IF age > 65 AND {END} THEN LET fee = age * 2\nLET fee = 0"
    rules = credent.parse(f"INPUT age: number\n{CHAIN}\n{decision}")
    frame = pandas.DataFrame({START: [n / 500 for n in range(500)], "age": [70, 80] * 250})
    with counting() as calls:
        assert [*credent.score(rules, frame)["fee"]] == [0, 160] + [140, 160] * 249
    assert (calls.of(Decision.decide), calls.of(Input.one)) == (3, 2)


def test_only_the_rows_in_which_an_action_matters_get_a_session():
    rules, called = credent.parse(f"{CHAIN}\nIF {END} AND ?x rings THEN CALL ring(?x)"), []
    frame = pandas.DataFrame({START: 1.0, "Al rings": [0] * 99 + [1], "Bo rings": [1] + [0] * 99})
    with counting() as calls:
        scores = credent.score(rules, frame, functions={"ring": called.append})
    assert [*scores[END]] == approx([0.9**LENGTH] * 100)
    assert (called, calls.of(Session.__init__)) == (["Bo", "Al"], 2)


def test_an_input_keeps_its_value_beside_a_rule_of_several_sentences():
    rules = credent.parse("INPUT n: number\nIF a b AND c d THEN e f\nIF e f THEN LET m = n + 1")
    assert credent.consult(rules, {"a b": 0.5, "c d": 0.4}, data={"n": 7}).outputs == {"m": 8}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_the_stages_without_variables_stay_a_straight_line_beside_other_rules(edit):
    rules = credent.parse(f"{CHAIN}\n{edit}")
    with counting() as calls:
        assert credent.consult(rules, {START: 1.0})[END] == approx(0.9**LENGTH)
        assert through_an_engine(rules, {START: 1.0}).certainty(END) == approx(0.9**LENGTH)
    assert calls.generated("settle") == 2
    assert calls.of(Network.fire) <= 2


def test_an_engine_whose_facts_keep_changing_leaves_the_straight_line():
    engine = through_an_engine(credent.parse(CHAIN), {})
    with counting() as calls:
        for number in range(1, 200):
            engine.tell(f"step{LENGTH - 1} holds", number / 200)
            assert engine.certainty(END) == approx(0.9 * number / 200)
    assert 0 < calls.generated("settle") < 50


def test_a_line_of_arrays_takes_other_cfs_without_new_code():
    program = compiled(credent.parse("IF a b THEN c d {cf 0.5}\nIF c d THEN e f {cf -0.5}"))
    whole = one_line(program)
    assert whole.line.cfs == (0.5, -0.5)
    slots = [
        numpy.full(1, float(text == "a b")) for text in sorted(whole.by_text, key=whole.by_text.get)
    ]
    settle = ArrayDialect(whole.line, program.convention, ()).function()
    settle(slots, [0] * len(slots), 0.0, (0.8, -0.25), None)
    assert slots[whole.by_text["e f"]] == approx([-0.2])


def test_a_frame_is_scored_a_column_at_a_time():
    frame = pandas.DataFrame({START: [n / 500 for n in range(1, 501)]})
    with counting() as calls:
        scored = credent.score(credent.parse(CHAIN), frame)
    assert list(scored[END]) == approx(list(frame[START] * 0.9**LENGTH))
    assert calls.generated("settle") == 1
    assert calls.of(Session.__init__) == 0


def test_an_engine_without_actions_makes_no_working_memory():
    with counting() as calls:
        engine = through_an_engine(credent.parse(CHAIN), {START: 1.0})
    assert calls.of(WorkingMemory.__init__) == 0
    with counting() as calls:
        assert engine.facts
    assert calls.of(WorkingMemory.__init__) == 1


# Reading facts and results


@pytest.mark.parametrize(
    ("sentence", "fits"), [(START, 0), ("Ann has a motive", 0), ("Ann HAS a motive", 1)]
)
def test_a_sentence_in_the_spelling_of_a_rule_is_not_parsed(sentence, fits):
    engine = through_an_engine(credent.parse(f"{CHAIN}\n{SUSPECTS}"), {})
    with counting() as calls:
        engine.tell(sentence, 0.5)
    assert calls.of(Vocabulary._fit) == calls.of(tokenize) == fits


@pytest.mark.parametrize("name", ["Ann", "CLM-2026-17", "José18", "19", '"Ann Lee"'])
@pytest.mark.parametrize("form", ["?x is late", "we wait for ?x", "the bus of ?x is 5 hours late"])
def test_data_is_read_in_any_place_without_parsing_the_sentence(form, name):
    rules, sentence = credent.parse(f"IF {form} THEN we ring ?x up"), form.replace("?x", name)
    with counting() as calls:
        assert credent.consult(rules, {sentence: 0.5})[f"we ring {name} up"] == 0.5
        assert through_an_engine(rules, {sentence: 0.5}).certainty(f"we ring {name} up") == 0.5
    assert calls.of(tokenize) == 0


def test_data_that_spells_is_not_still_denies():
    rules = credent.parse("IF ?a is ?b ?c THEN ?a waits\nIF ?a is ?b THEN ?a goes")
    assert credent.consult(rules, {"Ann is not tall": -0.5})["Ann goes"] == 0.5


@pytest.mark.parametrize(("sentence", "readings"), [("p7 is suspect", 0), ("p7 IS suspect", 1)])
def test_a_result_finds_a_name_by_its_predicate(sentence, readings):
    result = credent.consult(credent.parse(SUSPECTS), suspects(10))
    with counting() as calls:
        assert result[sentence] == approx(0.3)
    assert (calls.of(tokenize), calls.of(Session.__init__)) == (readings, 0)


# Inference


@pytest.mark.parametrize(("word", "passes"), [("AND", 0), ("OR", 1)])
def test_a_conjunction_joins_and_weighs_new_facts_in_one_pass(word, passes):
    rules = credent.parse(f"IF ?x has a motive {word} ?x knows Ann THEN ?x is suspect")
    with counting() as calls:
        assert len(through_an_engine(rules, suspects(100)).find("?x is suspect")) == 100
    assert calls.generated("evaluate") == passes


@pytest.mark.parametrize(("more", "is_merged"), [({}, False), ({"p0 knows Bob": 0.5}, True)])
def test_new_statements_enter_their_table_together(more, is_merged):
    rules = credent.parse(SUSPECTS)
    with counting() as calls:
        through_an_engine(rules, suspects(100) | more)
    assert bool(calls.of(relation._as_dict)) == is_merged


def test_a_revision_takes_as_many_calls_among_many_facts_as_among_few():
    rules, totals = credent.parse(SUSPECTS), []
    for number in (10, 10, 200):
        engine = through_an_engine(rules, suspects(number))
        for cf in (0.4, 0.2):
            with counting() as calls:
                engine.tell("p7 has a motive", cf)
                assert engine.certainty("p7 is suspect") == approx(cf * 0.5)
        totals.append(calls.total())
        assert calls.generated("evaluate") == 1
    assert totals[1] == totals[2]


@pytest.mark.parametrize(("number", "merges"), [(100, 0), (10, 1)])
def test_one_of_many_contributions_changes_without_merging_them_all(number, merges):
    rules = credent.parse("IF ?x has a motive THEN it was murder {cf 0.01}")
    engine = through_an_engine(rules, {f"p{n} has a motive": 1.0 for n in range(number)})
    with counting() as calls:
        engine.forget("p7 has a motive")
        assert engine.certainty("it was murder") == approx(1 - 0.99 ** (number - 1))
    assert calls.of(merging.merge) == merges
    assert calls.generated("search") == 0


@pytest.mark.parametrize(("age", "tests"), [(70, 0), ('"70"', 1)])
def test_two_numbers_are_compared_without_a_call(age, tests):
    rules = credent.parse("IF age equals ?n AND ?n > 65 THEN Ann is old")
    with counting() as calls:
        assert credent.consult(rules, {f"age equals {age}": 1.0})["Ann is old"] == 1.0
    assert calls.generated("test") == tests


class Symptom(Belief):
    pass


class Ill(Belief):
    pass


WHOLE = Infer(Symptom(who=MATCH.who, sign=MATCH.sign), then=Ill(who=MATCH.who), cf=0.5)
PART = Infer(Symptom(who=MATCH.who), then=Ill(who=MATCH.who), cf=0.5)
LITERAL = Infer(Symptom(who=MATCH.who, sign="rash"), then=Ill(who=MATCH.who), cf=0.5)
TESTED = Infer(Symptom(who=MATCH.who, sign=credent.P(bool)), then=Ill(who=MATCH.who), cf=0.5)


@pytest.mark.parametrize(
    ("rules", "views", "look_ups"),
    [([WHOLE], 0, 0), ([WHOLE, PART], 1, 0), ([LITERAL], 1, 0), ([TESTED], 1, 50)],
)
def test_a_class_of_beliefs_is_read_from_its_own_table(rules, views, look_ups):
    engine = KnowledgeEngine()
    engine.add_rules(**{f"rule{n}": rule for n, rule in enumerate(rules)})
    engine.reset()
    with counting() as calls:
        engine.declare(*(Symptom(who=n, sign="rash") for n in range(50)))
        assert engine.certainty(Ill(who=7)) == approx(1 - 0.5 ** len(rules))
    assert (calls.of(Views.show), calls.of(PatternIndex.candidates)) == (views, look_ups)


# Actions


class Counting(KnowledgeEngine):
    @Rule(AS.count << Fact(n=MATCH.n))
    def step(self, count, n):
        if n < 500:
            self.modify(count, n=n + 1)


def test_a_loop_of_modifications_takes_none_of_the_general_steps():
    engine = Counting()
    engine.reset()
    engine.declare(Fact(n=0))
    with counting() as calls:
        engine.run()
    assert engine.facts[501]["n"] == 500
    assert calls.generated("modify") == 500 - FREQUENT
    assert calls.generated("row") == FREQUENT
    assert calls.of(Fact.copy) == 0
    assert calls.of(_JoinFrom.defer) == 0
    assert calls.of(actions.next_match) <= 1


def test_one_plain_fact_is_made_and_declared_directly():
    engine = Counting()
    engine.reset()
    with counting() as calls:
        engine.declare(Fact(n=0))
    assert calls.of(Fact.update) == calls.of(Session.declare_all) == 0


class Pairs(KnowledgeEngine):
    @Rule(Fact(left=MATCH.left), Fact(right=MATCH.right))
    def pair(self, left, right):
        self.found = left, right


def test_matches_are_built_only_as_they_are_needed():
    engine = Pairs()
    engine.reset()
    with counting() as calls:
        engine.declare(*(Fact(left=n) for n in range(200)), *(Fact(right=n) for n in range(200)))
        engine.run(1)
    assert engine.found == (199, 199)
    # There are 40,000 matches, and to build one resumes a generator.
    assert 0 < sum(n for code, n in calls.items() if "<credent matches" in code.co_filename) < 100


# Compiling


def test_rules_are_compiled_once_for_any_number_of_engines():
    rules = credent.parse(SUSPECTS)
    Counting(rules)
    credent.consult(rules, suspects(2))
    with counting() as calls:
        Counting(rules)
        credent.consult(rules, suspects(2))
    assert calls.of(Program.__init__) == calls.of(source.Source.template) == 0


def test_rules_of_one_form_share_their_code():
    rules = credent.parse("\n".join(f"IF ?x is a{n} THEN ?x is b{n}" for n in range(20)))
    with counting() as calls:
        credent.consult(rules, {f"Ann is a{n}": 1.0 for n in range(20)})
    assert calls.generated("gather") == 20
    # Beside theirs, there is the line itself and the reader of its inputs.
    assert calls.of(source._compiled.__wrapped__) <= 3


def test_rules_that_are_added_in_a_row_are_compiled_together():
    engine = through_an_engine(None, {})
    with counting() as calls:
        for rule in CHAIN.splitlines():
            engine.add_rules(rule)
        engine.tell(START)
    assert engine.certainty(END) == approx(0.9**LENGTH)
    assert calls.of(RuleChange.make) == 1


# The trail


def test_the_records_of_sentences_are_made_without_a_search(tmp_path):
    rules = credent.parse(SUSPECTS)
    with counting() as calls:
        credent.consult(rules, suspects(20), audit=tmp_path / "trail.jsonl")
    assert calls.of(RecordMaker._firing) == 20
    assert calls.of(RecordMaker.fact) == calls.of(provenance._searched) == 0


ORDERS = """
INPUT order.day: date
INPUT order.tier: one of a, b
INPUT order.lines: list
INPUT order.lines.price: number {from 0}
IF order.tier = a AND order.day > 2026-01-01 THEN it is favoured {cf 0.5}
IF it is favoured THEN LET total = sum(order.lines.price)
"""


@pytest.mark.parametrize(("price", "checks"), [(2.5, 0), ("2.5", 1)])
def test_a_plain_record_needs_no_session_and_no_check_of_its_own(price, checks):
    rules = credent.parse(ORDERS)
    order = {"day": "2026-02-01", "tier": "a", "lines": [{"price": 1}, {"price": price}]}
    with counting() as calls:
        assert credent.consult(rules, data={"order": order}).outputs == {"total": 3.5}
    assert (calls.of(Session.__init__), calls.of(Input.one)) == (0, checks)


@pytest.mark.parametrize("kind", ["text", f"one of {', '.join(f'r{n}' for n in range(50))}"])
def test_a_long_decision_tries_few_rules_and_none_for_a_like_case(kind):
    rows = (
        f'IF region = "r{region}" AND {low} <= amount < {low + 10} THEN LET fee = {region + low}\n'
        for region in range(50)
        for low in (0, 10, 20)
    )
    rules = credent.parse(f"INPUT region: {kind}\nINPUT amount: number\n{''.join(rows)}")
    for amount, tried in [(25, 3), (26, 0)]:
        with counting() as calls:
            found = credent.consult(rules, data={"region": "r49", "amount": amount})
        assert (found.outputs, calls.generated("holds")) == ({"fee": 69}, tried)


def test_a_large_case_of_a_recursion_is_read_once():
    rules = credent.parse("IF ?a precedes ?b AND ?b precedes ?c THEN ?a precedes ?c")
    facts = {f"{a}{n} precedes {b}{n}": 1.0 for n in range(500) for a, b in ("ab", "bc")}
    with counting() as calls:
        assert len(credent.consult(rules, facts)) == 500
    assert calls.of(by_table) == 1


def test_an_action_that_asserts_zero_leaves_no_evidence():
    rules = credent.parse("IF ?x is old THEN ASSERT ?x is fit {cf 0}")
    assert credent.consult(rules, {"Ann is old": 1}).find("?x is fit") == []
