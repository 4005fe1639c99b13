"""What docs/embedding.md promises. Each expected certainty is worked out beside its rules."""

import asyncio
import json
import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
from pytest import approx
from trails import records_in

import credent
from credent import MATCH, NOT, Belief, CredentError, Fact, Infer, KnowledgeEngine, Rule, Trail
from credent.model.unify import OverlapIndex
from credent.review import replay, verify

ROOT = Path(__file__).parent.parent
THREADS = 8

RULES = """
R1: IF ?who left prints THEN ?who is guilty {cf 0.5}
R2: IF ?who knows ?other AND ?other is a fence THEN ?who is guilty {cf 0.5}
charge: IF ?who is guilty {threshold 0.4} THEN ASSERT ?who is charged
R3: IF ?who is charged THEN ?who needs counsel {cf 0.9}
"""

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")


def evidence(n):
    return {f"p{n} left prints": prints(n), f"p{n} knows f{n}": 1, f"f{n} is a fence": 1}


def prints(n):
    return 0.3 + n % 70 / 100


def verdict(n):
    return approx({f"p{n} is guilty": 0.5 + prints(n) / 4, f"p{n} needs counsel": 0.9})


def decide(rules, n, audit=None):
    return dict(credent.consult(rules, evidence(n), audit=audit, context={"case": str(n)}))


def at_once(job):
    """The job's answer for each thread's number, with all the threads released together."""
    gate = threading.Barrier(THREADS)

    def released(n):
        gate.wait()
        return job(n)

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(released, range(THREADS)))


def assert_whole(log, sessions):
    verification = verify(log)
    assert (verification.ok, verification.sessions) == (True, sessions)
    assert replay(log).differences == ()


def assert_each_case_has_its_own_session(log, cases):
    assert_whole(log, cases)
    records = list(map(json.loads, log.read_text().splitlines()))
    case_of = {r["session"]: r["context"]["case"] for r in records if "context" in r}
    told = [
        (case_of[record["session"]], record["statement"])
        for record in records
        if record["event"] == "fact.asserted"
    ]
    expected = [(str(n), s) for n in range(cases) for s in (*evidence(n), f"p{n} is charged")]
    assert sorted(told) == sorted(expected)


@pytest.fixture
def rules():
    return credent.parse(RULES)


@pytest.fixture
def restless_threads():
    """Threads take turns as often as Python allows, which brings races out."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(usual)


# Threads


@pytest.mark.usefixtures("restless_threads")
class TestManyThreadsMayBeTheFirstToUse:
    ROUNDS = range(int(os.environ.get("ROUNDS", 10)))

    def test_a_ruleset(self):
        for _ in self.ROUNDS:
            answers = at_once(partial(decide, credent.parse(RULES)))
            assert answers == [verdict(n) for n in range(THREADS)]

    def test_a_ruleset_without_variables(self):
        for _ in self.ROUNDS:
            rules = credent.parse("IF a THEN b {cf 0.5}\nIF b THEN c {cf 0.8}")
            answers = at_once(lambda n, r=rules: credent.consult(r, {"a": 1 - n / 20})["c"])
            assert answers == approx([0.4 * (1 - n / 20) for n in range(THREADS)])

    def test_a_ruleset_to_revise_and_explain(self):
        def revise(rules, n):
            engine = KnowledgeEngine(rules)
            engine.reset()
            engine.tell(evidence(n))
            engine.run()
            engine.forget(f"f{n} is a fence")
            return credent.explain(engine, f"p{n} is guilty").cf

        for _ in self.ROUNDS:
            answers = at_once(partial(revise, credent.parse(RULES)))
            assert answers == approx([prints(n) / 2 for n in range(THREADS)])

    def test_an_engine_class(self):
        class Prints(Belief): ...

        class Guilty(Belief): ...

        def fresh_class():
            class Court(KnowledgeEngine):
                traced = Infer(Prints(who=MATCH.who), then=Guilty(who=MATCH.who), cf=0.5)

                @Rule(Guilty(who=MATCH.who), Fact(seen=MATCH.who), NOT(Fact(freed=MATCH.who)))
                def charge(self, who):
                    self.charged.append((who, self.certainty(Guilty(who=who))))

            return Court

        def try_case(court_class, n):
            court = court_class()
            court.charged = []
            court.reset()
            court.declare(Prints(who=n, cf=0.8), Fact(seen=n))
            court.run()
            return court.charged

        for _ in self.ROUNDS:
            answers = at_once(partial(try_case, fresh_class()))
            assert answers == [[(n, approx(0.4))] for n in range(THREADS)]

    def test_a_trail_with_a_key_and_a_mask(self, rules, log):
        with Trail(log, key="secret", mask=["who"]) as trail:
            at_once(lambda n: [decide(rules, 1000 + 10 * n + k, trail) for k in range(5)])
        assert verify(log, key="secret").sessions == 5 * THREADS
        assert replay(log, key="secret").differences == ()
        assert "p10" not in log.read_text()

    def test_a_path_to_a_trail(self, rules, log):
        at_once(lambda n: decide(rules, n, log))
        assert_each_case_has_its_own_session(log, THREADS)


def test_an_index_of_patterns_is_never_seen_half_built():
    """A second reader comes in while the first is building it, as another thread may."""
    index, waiting, seen = OverlapIndex(), [], []

    class Interrupting(dict):
        def __getitem__(self, field):
            if waiting:
                seen.extend(index.find(None, waiting.pop()))
            return super().__getitem__(field)

    index.add(None, Interrupting({0: "a"}), "first")
    waiting.append({0: "a"})
    assert list(index.find(None, {0: "a"})) == seen == ["first"]


def test_many_threads_may_be_the_first_to_use_the_package(log):
    program = f"""
import sys, threading, credent
from concurrent.futures import ThreadPoolExecutor
sys.setswitchinterval(1e-5)
gate = threading.Barrier({THREADS})
def first_use(n):
    gate.wait()
    if n % 2:
        credent.KnowledgeEngine, credent.explain, credent.Trail, credent.resume
    result = credent.consult(credent.parse({RULES!r}), {evidence(20)}, audit={str(log)!r})
    return credent.explain(result, "p20 is guilty").cf
print(*ThreadPoolExecutor({THREADS}).map(first_use, range({THREADS})))
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True, timeout=120)
    assert list(map(float, printed.split())) == approx([0.625] * THREADS)
    assert_whole(log, THREADS)


@pytest.mark.usefixtures("restless_threads")
def test_one_engine_may_pass_between_threads_under_a_lock(rules):
    engine, lock = KnowledgeEngine(rules), threading.Lock()
    engine.reset()

    def hear(n):
        with lock:
            engine.tell(evidence(n))
            engine.run()
            return {s: engine.certainty(s) for s in (f"p{n} is guilty", f"p{n} needs counsel")}

    assert at_once(hear) == [verdict(n) for n in range(THREADS)]


# Processes


def in_a_fork(job):
    child = multiprocessing.get_context("fork").Process(target=job, daemon=True)
    child.start()
    return child


def succeeds(child):
    child.join(60)
    return child.exitcode == 0


@needs_fork
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_parent_and_its_forks_write_one_chain_through_one_trail(rules, log):
    def work(cases):
        assert [decide(rules, n, trail) for n in cases] == list(map(verdict, cases))
        trail.close()

    with Trail(log) as trail:
        decide(rules, 0, trail)
        children = [in_a_fork(lambda n=n: work(range(n, 40, 3))) for n in (1, 2)]
        work(range(3, 40, 3))
    assert all(map(succeeds, children))
    assert_each_case_has_its_own_session(log, 40)


@needs_fork
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_forked_engine_is_a_copy_that_its_parent_never_hears_from(rules):
    engine = KnowledgeEngine(rules)
    engine.reset()
    engine.tell("Ann left prints", 0.8)

    def revise():
        assert engine.certainty("Ann is guilty") == approx(0.4)
        engine.forget("Ann left prints")
        assert engine.certainty("Ann is guilty") == 0

    assert succeeds(in_a_fork(revise))
    assert engine.certainty("Ann is guilty") == approx(0.4)


@needs_fork
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
@pytest.mark.parametrize("then", ["close", "reset", "checkpoint"])
def test_a_fork_cannot_write_in_its_parents_session_but_may_begin_its_own(rules, log, then):
    engine = KnowledgeEngine(rules, audit=log)
    engine.reset()
    engine.tell("Ann left prints", 0.8)
    before = records_in(log)

    def write_on():
        for deed in (lambda: engine.tell("Bo left prints"), engine.run):
            with pytest.raises(credent.CredentError, match="from which this one was forked"):
                deed()
        getattr(engine, then)()
        if then != "close":
            engine.tell("Bo left prints", 0.8)
            assert engine.certainty("Ann is guilty") == approx(0.4 * (then == "checkpoint"))
            engine.close()

    assert succeeds(in_a_fork(write_on))
    assert [each for each in records_in(log) if each["session"] == before[0]["session"]] == before
    assert engine.certainty("Bo is guilty") == 0
    engine.close()
    assert (replay(log).ok, verify(log).notices) == (True, ())


def test_a_ruleset_that_has_been_used_can_be_sent_to_a_spawned_process(rules, log):
    decide(rules, 0, log)
    program = (
        "import credent, json, pickle, sys; rules, facts, log = pickle.load(sys.stdin.buffer);"
        "print(json.dumps(dict(credent.consult(rules, facts, audit=log))))"
    )
    sent = pickle.dumps((rules, evidence(1), log))
    printed = subprocess.check_output([sys.executable, "-c", program], input=sent)
    assert json.loads(printed) == verdict(1)
    assert_whole(log, 2)


# asyncio


def test_tasks_may_consult_in_threads_with_one_trail(rules, log):
    async def serve(trail):
        return await asyncio.gather(
            *(asyncio.to_thread(decide, rules, n, trail) for n in range(30))
        )

    with Trail(log) as trail:
        assert asyncio.run(serve(trail)) == [verdict(n) for n in range(30)]
    assert_each_case_has_its_own_session(log, 30)


def test_tasks_may_take_turns_between_the_calls_to_their_own_engines(rules, log):
    async def hear(n, trail):
        with KnowledgeEngine(rules, audit=trail, context={"case": str(n)}) as engine:
            engine.reset()
            for sentence, cf in evidence(n).items():
                engine.tell(sentence, cf)
                await asyncio.sleep(0)
            engine.run()

    async def serve(trail):
        await asyncio.gather(*(hear(n, trail) for n in range(5)))

    with Trail(log) as trail:
        asyncio.run(serve(trail))
    assert_each_case_has_its_own_session(log, 5)


def test_an_async_function_is_refused_since_nothing_would_await_it():
    async def notify(who): ...

    rules = credent.parse("alert: IF ?who is guilty THEN CALL notify(?who)")
    with pytest.raises(CredentError, match="async"):
        credent.consult(rules, {"Ann is guilty": 1}, functions={"notify": notify})


def test_an_async_rule_is_refused_since_nothing_would_await_it():
    with pytest.raises(CredentError, match="async"):

        class Alarm(KnowledgeEngine):
            @Rule(Fact("fire"))
            async def ring(self): ...

        Alarm()


# Actions that call back

CALLING = """
R1: IF ?who left prints THEN ?who is guilty {cf 0.5}
first: IF ?who is accused {salience 2} THEN CALL look(?who)
second: IF ?who is guilty {salience 1} THEN CALL charge(?who)
"""


def run_calling(look, log):
    """The calls that were made, in order, where `look(engine)` runs in the first action."""
    calls = []
    functions = {"look": lambda who: calls.append(look(engine)), "charge": calls.append}
    with KnowledgeEngine(credent.parse(CALLING), functions=functions, audit=log) as engine:
        engine.reset()
        engine.tell({"Ann is accused": 1, "Bob left prints": 1})
        engine.run()
    assert replay(log).differences == ()
    return calls


def test_an_action_reads_its_own_changes_and_their_actions_wait_for_it(log):
    def look(engine):
        engine.forget("Bob left prints")
        engine.tell("Ann left prints", 0.8)
        return engine.certainty("Ann is guilty"), credent.explain(engine, "Bob is guilty").cf

    assert run_calling(look, log) == [approx((0.4, 0)), "Ann"]


def test_rules_that_an_action_adds_apply_at_once(log):
    def look(engine):
        engine.add_rules("IF ?who is accused THEN ?who is guilty {cf 0.2}")
        return engine.certainty("Ann is guilty")

    looked, *charged = run_calling(look, log)
    assert (looked, sorted(charged)) == (approx(0.2), ["Ann", "Bob"])


def test_an_action_may_consult_with_the_same_trail(rules, log):
    with Trail(log) as trail:
        functions = {"look": lambda who: answers.append(decide(rules, 1, trail))}
        answers = []
        facts = {"Ann is accused": 1}
        credent.consult(credent.parse(CALLING), facts, functions=functions, audit=trail)
    assert answers == [verdict(1)]
    assert_whole(log, 2)


def test_a_run_inside_an_action_fires_the_waiting_actions_there(log):
    assert run_calling(lambda engine: engine.run() or "looked", log) == ["Bob", "looked"]


def test_a_halt_inside_an_action_leaves_the_others_waiting(log):
    assert run_calling(lambda engine: engine.halt() or "looked", log) == ["looked"]


def test_a_reset_inside_an_action_ends_the_run_and_begins_a_new_session(log):
    assert run_calling(lambda engine: engine.reset() or "looked", log) == ["looked"]
    assert_whole(log, 2)


def test_a_close_inside_an_action_lets_no_action_run_unrecorded(log):
    with pytest.raises(CredentError, match="session has ended"):
        run_calling(lambda engine: engine.close(), log)
    assert_whole(log, 1)
