import enum
import random
from decimal import Decimal

import pytest
from pytest import approx
from random_sessions import beliefs_of, random_session, started
from trails import JOHNS_GUILT, RULESETS, THEFT, consult, records_in, rewrite

import credent
from credent import AS, MATCH, NOT, CredentError, DefFacts, Fact, Field, Rule, Trail, resume
from credent.review import replay, verify
from credent.review.recovery.interview import resume_interview

WARNING = THEFT + "warn: IF ?who is guilty THEN CALL notify(?who); ASSERT ?who was warned"


def having_warned_john(log):
    called = []
    functions = {"notify": called.append}
    engine = credent.KnowledgeEngine(credent.parse(WARNING), audit=log, functions=functions)
    engine.reset()
    engine.tell("John left prints")
    engine.run()
    return engine, called, functions


@pytest.mark.parametrize("detail", ["full", "decisions"])
@pytest.mark.parametrize("seed", range(20))
def test_a_resumed_engine_ends_where_an_uninterrupted_one_does(log, seed, detail):
    rules, deeds = random_session(seed)
    expected, notes, rng = [], [], random.Random(seed)
    steady = started(rules, None, expected)
    engine = started(rules, log if detail == "full" else Trail(log, detail=detail), notes)
    for deed in deeds:
        deed(steady)
        deed(engine)
        if rng.random() < 0.15:
            if rng.random() < 0.5:
                engine.close()
            engine = resume(log, functions={"note": lambda *arguments: notes.append(arguments)})
    assert notes == expected
    assert beliefs_of(engine) == approx(beliefs_of(steady))
    assert replay(log).ok


def test_a_session_cut_after_any_record_is_finished_as_it_would_have_been(log):
    rules = credent.load(RULESETS / "alibi.rules")
    credent.consult(rules, credent.load_facts(RULESETS / "alibi.facts", rules), audit=log)
    whole, events = log.read_bytes().splitlines(keepends=True), records_in(log)
    first_step = next(at for at, record in enumerate(events) if record["event"] == "rule.fired")
    for cut in range(first_step, len(whole)):
        log.write_bytes(b"".join(whole[:cut]) + whole[cut][:30])
        with resume(log) as engine:
            engine.run()
            # By hand: the prints give 0.63, and the reassessed motive 0.45.
            assert engine.certainty("Vera is guilty") == approx(0.7965)
            assert engine.certainty("Vera is charged") == 1
        found = replay(log)
        assert (found.ok, found.unchecked) == (True, {})
        assert log.read_bytes().count(b'{"event":"action.fired","rule":"charge","bindings"') == 1


def test_a_call_that_a_kill_interrupted_is_neither_repeated_nor_taken_for_done(log):
    def die(who):
        raise SystemExit

    engine = credent.KnowledgeEngine(credent.parse(WARNING), audit=log, functions={"notify": die})
    engine.reset()
    engine.tell("John left prints")
    with pytest.raises(SystemExit):
        engine.run()
    called = []
    engine = resume(log, functions={"notify": called.append})
    engine.tell("Bo left prints")
    engine.run()
    assert (called, engine.certainty("John was warned")) == (["Bo"], 0)


@pytest.mark.parametrize(("runs_between", "warnings"), [(True, 2), (False, 1)])
def test_an_action_fires_anew_only_if_a_run_saw_its_premise_fail(log, runs_between, warnings):
    engine, called, functions = having_warned_john(log)
    engine.forget("John left prints")
    if runs_between:
        engine.run()
    engine = resume(log, functions=functions)
    engine.tell("John left prints")
    engine.run()
    assert len(called) == warnings


def test_an_earlier_session_is_resumed_by_its_id_with_its_options_and_context(log):
    consult(log, threshold=0.1, context={"case": 7})
    consult(log, {"Bo left prints": 1})
    for _ in range(2):
        engine = resume(log, records_in(log)[0]["session"][:8])
        assert engine.certainty("John is guilty") == approx(JOHNS_GUILT)
        engine.tell("John has an alibi", 0.1)
        assert engine.certainty("John is guilty") == 0.7
    assert records_in(log, "session.started")[-1]["context"] == {"case": 7}
    assert replay(log).ok


def test_the_next_reset_of_a_resumed_engine_starts_afresh_in_the_same_trail(log):
    consult(log, rules=THEFT + "\nBo left prints")
    with resume(log) as engine:
        engine.reset()
        assert (engine.certainty("John is guilty"), engine.certainty("Bo is guilty")) == (0, 0.7)
    assert (verify(log).sessions, verify(log).notices) == (3, ())


def test_rules_that_were_added_stay_and_do_not_fire_again(log):
    engine, called, functions = having_warned_john(log)
    engine.add_rules("R9: IF ?who was warned THEN ?who is guilty {cf 0.5}")
    engine = resume(log, functions=functions)
    engine.run()
    assert (called, engine.certainty("John is guilty")) == (["John"], approx(0.85))


class Stage(enum.Enum):
    NEW = 1
    SENT = 2


class Order(Fact):
    rush = Field(bool, default=False)


class Receipt(Fact):
    pass


class Shop(credent.KnowledgeEngine):
    def __init__(self, **options):
        super().__init__(**options)
        self.sent = []

    @DefFacts()
    def stock(self):
        for number in range(3):
            yield Order(number, stage=Stage.NEW, lines=[{"price": Decimal("1.10")}])

    @Rule(AS.order << Order(MATCH.number, stage=Stage.NEW, rush=False), NOT(Fact("closed")))
    def send(self, order, number):
        self.sent.append(number)
        self.modify(order, stage=Stage.SENT)
        self.declare(Receipt(number))


def test_an_experta_program_goes_on_with_the_same_facts_under_the_same_ids(log):
    steady, stopped = Shop(), Shop(audit=log)
    for shop in (steady, stopped):
        shop.reset()
        shop.run(1)
    resumed = resume(log, engine_class=Shop)
    steady.run()
    resumed.run()
    assert (stopped.sent, resumed.sent) == ([2], [1, 0])
    assert dict(resumed.facts) == dict(steady.facts)
    assert resumed.declare(Receipt(2)) is None
    assert (replay(log).ok, replay(log).unchecked) == (True, {})


class Cough(credent.Belief): ...


class Rash(credent.Belief): ...


class Clinic(credent.KnowledgeEngine):
    ill = credent.Infer(Cough(n=MATCH.n), Rash(n=MATCH.n), then="someone is ill")


@pytest.fixture
def resumed_clinic(log):
    with Clinic(audit=log) as engine:
        engine.reset()
        engine.declare(Cough(n=1), Rash(n=2), Cough(n=3), Rash(n=4))
    with resume(log, engine_class=Clinic) as engine:
        yield engine


def test_beliefs_of_several_classes_keep_their_order_when_resumed(resumed_clinic):
    assert [fact["n"] for fact in resumed_clinic.facts.values() if "n" in fact] == [1, 2, 3, 4]


def test_rules_that_are_added_after_resuming_meet_the_newest_belief_first(resumed_clinic):
    seen = []
    resumed_clinic.add_rules(
        cough=Rule(Cough(n=MATCH.n))(lambda self, n: seen.append(n)),
        rash=Rule(Rash(n=MATCH.n))(lambda self, n: seen.append(n)),
    )
    resumed_clinic.run()
    assert seen == [4, 3, 2, 1]


class ChangedShop(Shop):
    @Rule(Order(MATCH.number))
    def send(self, number):
        pass


class LargerShop(Shop):
    @Rule(Receipt())
    def file(self):
        pass


@pytest.mark.parametrize(
    ("engine_class", "message"),
    [
        (None, "rules in Python that were not given: send\n.*engine_class="),
        (ChangedShop, "not as they were in this session: send"),
        (LargerShop, "rules that this session had not: file"),
        (lambda database: Shop(), "cannot be called alone"),
    ],
)
def test_the_wrong_class_is_refused_and_nothing_is_written(log, engine_class, message):
    Shop(audit=log).reset()
    before = log.read_bytes()
    with pytest.raises(CredentError, match=message):
        resume(log, engine_class=engine_class)
    assert log.read_bytes() == before


def test_a_missing_function_key_or_session_is_named(log):
    with Trail(log, key="k") as trail:
        consult(trail, rules=WARNING, functions={"notify": print})
    with pytest.raises(CredentError, match="key="):
        resume(log)
    with pytest.raises(CredentError, match="not given: notify"):
        resume(log, key="k")
    with pytest.raises(CredentError, match=r'no sessions .* starts "zz"'):
        resume(log, "zz", "k")
    resume(log, key="k", functions={"notify": print}).close()
    assert verify(log, key="k").sessions == 2


def test_an_opaque_value_is_refused_only_while_its_fact_stands(log):
    shop = Shop(audit=log)
    shop.reset()
    held = shop.declare(Fact(connection=object()))
    with pytest.raises(CredentError, match=r"holds a builtins\.object"):
        resume(log, engine_class=Shop)
    shop.retract(held)
    assert len(resume(log, engine_class=Shop).facts) == 4


def test_a_masked_or_changed_trail_is_refused(log):
    with Trail(log, mask="who") as trail:
        consult(trail)
    with pytest.raises(CredentError, match="masked"):
        resume(log)
    log.write_bytes(log.read_bytes().replace(b"0.2", b"0.3"))
    with pytest.raises(CredentError, match="only an intact trail"):
        resume(log)


def test_a_context_that_is_no_mapping_is_refused(log):
    consult(log)
    first, *rest = records_in(log)
    rewrite(log, [first | {"context": [[]]}, *rest])
    with pytest.raises(CredentError, match="cannot be resumed"):
        credent.resume(log)


def test_an_interview_is_not_resumed_from_a_malformed_answer(log):
    rules = credent.parse("IF a AND b THEN c")
    resume_interview(rules, {"a": 1}, audit=log).close()
    first, told, *rest = records_in(log)
    del told["statement"]
    rewrite(log, [first, told, *rest])
    with pytest.raises(CredentError, match=":2: this record is malformed"):
        resume_interview(rules, {"a": 1}, audit=log)


class Sign(credent.Belief): ...


class Ward(credent.KnowledgeEngine):
    plain = credent.Infer(Sign(n=MATCH.n), then="she is ill", cf=0.8)
    tested = credent.Infer(Sign(n=credent.GT(0)), then="she is ill", cf=0.5)


def test_an_outcome_that_was_cut_off_is_written_with_the_steps_that_were_not(log):
    with Trail(log, detail="decisions") as trail, Ward(audit=trail) as ward:
        ward.reset()
        ward.declare(Sign(n=1))
        ward.run()
    lines = log.read_bytes().splitlines(keepends=True)
    kinds = [record["event"] for record in records_in(log)]
    log.write_bytes(b"".join(lines[: kinds.index("rule.fired") + 1]))
    resume(log, engine_class=Ward).close()
    [reached] = [each["conclusions"] for each in records_in(log) if "conclusions" in each]
    assert reached == [{"statement": "she is ill", "cf": approx(0.8 + 0.5 * 0.2)}]
    assert not replay(log).differences
    resume(log, engine_class=Ward).close()
