import os

import pytest
from calls import counting
from pytest import approx
from structlog import get_logger
from structlog.testing import capture_logs
from trails import THEFT, audit, disk_full_after, records_in

import credent
from credent import GT, MATCH, CredentError, Fact, KnowledgeEngine, Rule, Trail, resume
from credent.events import FactAsserted, Firing
from credent.review import list_cases, replay, report, verify
from credent.review.playback.checker import RecordChecker

RULES = credent.parse(f"""{THEFT}
INPUT fine: number {{default 1}}
warn: IF ?who is guilty THEN CALL notify(?who); ASSERT ?who was warned
IF Ann was warned THEN LET due = fine * 2
""")


class Heard(list):
    def record(self, events):
        self += events


def court(audit, called=None, rules=RULES, **options):
    """It has warned Ann, whose prints expire at 10, and has yet to warn Bo."""
    functions = {"notify": ([] if called is None else called).append}
    engine = KnowledgeEngine(rules, audit=audit, functions=functions, **options)
    engine.reset()
    engine.advance(5)
    engine.set_inputs({"fine": 50})
    engine.tell("Ann left prints", expires=10)
    engine.run()
    engine.tell("Bo left prints", 0.5)
    return engine


def assert_goes_on_as_the_court(log, **options):
    called = []
    with resume(log, functions={"notify": called.append}, **options) as engine:
        engine.run()
        assert (called, engine.outputs) == (["Bo"], {"due": 100})
        assert engine.certainty("Ann is guilty") == 0.7
        with pytest.raises(CredentError, match="cannot go back"):
            engine.advance(4)
        engine.advance(10)
        assert engine.find("?who is guilty") == [({"who": "Bo"}, approx(0.35))]
    found = replay(log, **options)
    assert (found.ok, found.unchecked) == (True, {})


@pytest.mark.parametrize("detail", ["full", "decisions"])
def test_a_new_file_resumes_without_the_old_one(log, detail):
    new = log.with_name("new.jsonl")
    engine = court(log, context={"case": 7})
    engine.checkpoint(Trail(new, key="k", detail=detail))
    assert (verify(log).notices, replay(log).ok) == ((), True)
    [old] = records_in(log, "session.started")
    log.unlink()
    assert_goes_on_as_the_court(new, key="k")
    first = records_in(new)[0]
    assert (first["checkpoint"]["after"], first["context"]) == (old["session"], {"case": 7})
    engine.reset()
    assert not log.exists()


def test_a_kill_at_any_point_of_a_checkpoint_loses_nothing(log):
    engine = court(log)
    size = log.stat().st_size
    engine.checkpoint()
    whole = log.read_bytes()
    ends = [at + 1 for at in range(size, len(whole)) if whole[at] == ord("\n")]
    assert len(ends) > 10
    for cut in (size, *ends, *(end - 1 for end in ends), *(end - 40 for end in ends)):
        log.write_bytes(whole[:cut])
        assert_goes_on_as_the_court(log)


def test_a_new_file_with_half_a_checkpoint_names_the_session_to_resume(log):
    court(log).checkpoint(new := log.with_name("new.jsonl"))
    new.write_bytes(new.read_bytes().partition(b'{"event":"checkpoint.made"')[0])
    with pytest.raises(CredentError, match=f"resume session {records_in(log)[0]['session']}"):
        resume(new)
    assert_goes_on_as_the_court(log)


def test_half_a_checkpoint_does_not_lead_to_the_session_of_another_engine(log):
    engine = court(log)
    credent.consult(credent.parse(THEFT), {"Cy left prints": 1}, audit=log)
    engine.checkpoint()
    log.write_bytes(log.read_bytes().partition(b'{"event":"checkpoint.made"')[0])
    assert_goes_on_as_the_court(log)


def test_resuming_replays_no_more_after_a_long_history_than_after_a_short_one(tmp_path):
    counts = []
    for length in (1, 300):
        engine = court(log := tmp_path / f"{length}.jsonl")
        for _ in range(length):
            engine.tell("Cy has an alibi")
            engine.certainty("Cy is guilty")
            engine.forget("Cy has an alibi")
        engine.checkpoint()
        with counting() as calls:
            resume(log, functions={"notify": print})
        counts.append(calls.of(RecordChecker.follow))
    assert counts[0] == counts[1] > 0


def test_rules_that_are_held_only_far_before_the_checkpoint_are_found(log):
    engine = court(log)
    engine.replace_rules(f"{RULES.text}\nIF a b THEN c d")
    for number in range(1000):
        engine.tell("Cy has a motive", number / 1000)
    engine.checkpoint()
    engine.replace_rules(RULES)
    assert "text" not in records_in(log, "rules.changed")[-1]
    assert_goes_on_as_the_court(log)


def test_a_change_before_the_checkpoint_is_still_found(log):
    engine = court(log)
    for number in range(1000):
        engine.tell("Cy has an alibi", number / 1000)
    engine.checkpoint()
    log.write_bytes(log.read_bytes().replace(b'"cf":0.501', b'"cf":0.502'))
    with pytest.raises(CredentError, match="only an intact trail"):
        resume(log, functions={"notify": print})


@pytest.mark.parametrize("target", [None, "new.jsonl", "no/such/folder.jsonl"])
def test_a_checkpoint_that_cannot_be_written_changes_nothing(log, target):
    engine = court(log)
    with disk_full_after(0), pytest.raises(CredentError, match="cannot write the trail"):
        engine.checkpoint(target and log.parent / target)
    engine.tell("Cy has a motive")
    assert len({each["session"] for each in records_in(log)}) == 1
    assert_goes_on_as_the_court(log)


def test_an_engine_leaves_a_full_disk_by_a_checkpoint(log):
    engine, new = court(log), log.with_name("new.jsonl")
    with disk_full_after(1), pytest.raises(CredentError, match="No space"):
        engine.checkpoint(new)
    assert engine.certainty("Bo is guilty") == approx(0.35)
    assert_goes_on_as_the_court(new)


def test_a_checkpoint_that_is_written_holds_though_its_sync_fails(log, monkeypatch):
    engine = court(log)
    with monkeypatch.context() as disk, pytest.raises(CredentError, match="Bad file"):
        disk.setattr("credent.trail.file.sync", lambda descriptor: os.fsync(10**6))
        engine.checkpoint()
    engine.tell("Cy left prints")
    assert resume(log, functions={"notify": print}).certainty("Cy is guilty") == 0.7


def test_an_engine_without_a_trail_may_begin_one(log):
    engine = court(None)
    engine.checkpoint()
    engine.checkpoint(log)
    assert_goes_on_as_the_court(log)


def test_a_logger_gets_the_checkpoint_too(log):
    with capture_logs() as logged:
        court([log, get_logger()]).checkpoint()
    assert [each["event"] for each in logged] == [each["event"] for each in records_in(log)]
    assert_goes_on_as_the_court(log)


@pytest.mark.parametrize("has_trail", [True, False])
def test_a_listener_hears_each_thing_once_across_a_checkpoint_and_a_resume(log, has_trail):
    steady, heard = Heard(), Heard()
    unbroken, engine = (
        court(None, listener=steady),
        court(log if has_trail else None, listener=heard),
    )
    unbroken.certainty("Bo is guilty")
    engine.checkpoint(log)
    engine.tell("Cy has an alibi")
    engine = resume(log, functions={"notify": print}, listener=heard)
    unbroken.tell("Cy has an alibi")
    for each in unbroken, engine:
        each.run()
        each.advance(10)
    assert heard == steady
    assert {FactAsserted, Firing} < {*map(type, heard)}


def test_a_masked_session_or_trail_has_no_checkpoints(log):
    masked, plain = Trail(log, mask="who"), log.with_name("plain.jsonl")
    for engine, target in (court(masked), None), (court(masked), plain), (court(None), masked):
        before = log.read_bytes()
        with pytest.raises(CredentError, match="a masked session cannot be resumed"):
            engine.checkpoint(target)
        assert (log.read_bytes(), plain.exists()) == (before, False)
        assert engine.certainty("Ann is guilty") == 0.7


def test_a_private_value_is_refused_while_it_is_held(log):
    rules = "INPUT pay: number {private, optional}\nIF pay > 5 OR a b THEN CALL note(1)\na b"
    called = []
    engine = KnowledgeEngine(credent.parse(rules), audit=log, functions={"note": called.append})
    engine.reset()
    engine.set_inputs({"pay": 61250})
    engine.run()
    with pytest.raises(CredentError, match="only pseudonyms for the private inputs: pay"):
        engine.checkpoint()
    engine.set_inputs({"pay": None})
    engine.checkpoint()
    resume(log, functions={"note": called.append}).run()
    assert (called, replay(log).ok) == ([1], True)


class Job(Fact): ...


class Works(KnowledgeEngine):
    def __init__(self, **options):
        super().__init__(functions={"note": self.note}, **options)
        self.done = []

    def note(self, what):
        self.done.append(what)

    @Rule(Job(n=MATCH.n & GT(0)))
    def work(self, n):
        self.note(n)
        if n == 99:
            self.checkpoint()

    @Rule("it rains")
    def shelter(self):
        self.note("python")

    @Rule(Fact("never"))
    def spare(self): ...


def test_plain_facts_keep_their_ids_and_rules_their_order(log):
    works = Works(audit=log)
    works.reset()
    works.add_rules("IF it rains THEN CALL note(text)")
    works.remove_rules("spare")
    jobs = [works.declare(Job(n=n)) for n in range(5)]
    works.retract(jobs[2])
    works.retract(0)
    works.run(1)
    works.checkpoint()
    resumed = resume(log, engine_class=Works)
    assert dict(resumed.facts) == dict(works.facts)
    assert resumed.declare(Job(n=7)).__factid__ == 6
    resumed.tell("it rains")
    resumed.run()
    assert resumed.done == ["python", "text", 7, 3, 1]
    assert not replay(log).differences


def test_an_action_cannot_make_a_checkpoint(log):
    works = Works(audit=log)
    works.reset()
    works.declare(Job(n=99))
    with pytest.raises(CredentError, match="while the rule work is firing"):
        works.run()


def test_a_reviewer_can_read_a_session_that_begins_at_a_checkpoint(log):
    with court(None) as engine:
        engine.checkpoint(log)
        engine.run()
    [case] = list_cases(log)
    assert case.conclusions == {"Ann is guilty": 0.7, "Bo is guilty": approx(0.35)}
    assert (case.outputs, [*case.asserted]) == ({"due": 100}, ["Ann was warned", "Bo was warned"])
    assert "Ann left prints" in report(log).html
    assert "{" not in audit("show", log).output
    assert replay(log, rules=RULES).ok
    [change] = replay(log, rules=credent.parse(RULES.text.replace("* 2", "* 3"))).changes
    assert (change.old, change.new) == (100, 150)


def test_a_chain_of_files_verifies_across_a_checkpoint(log):
    engine = court(old := Trail(log))
    engine.close()
    engine.checkpoint(Trail(new := log.with_name("new.jsonl"), continues=old))
    engine.close()
    found = verify(log, new)
    assert (found.ok, ["vouch" in each.text for each in found.notices].count(True)) == (True, 0)
    assert_goes_on_as_the_court(new)
