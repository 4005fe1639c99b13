import errno
import gc
import multiprocessing
import os
import random
import stat
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import nullcontext
from io import BufferedReader, FileIO

import filelock
import pytest
from trails import THEFT, consult, records_in, rewrite

import credent
from credent import CredentError, Trail, resume
from credent.review import reader, replay, report, session_index, show, verify
from credent.trail import chain, file

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")


@pytest.fixture(autouse=True)
def _sync_as_on_linux(monkeypatch):
    if sys.platform == "darwin":
        monkeypatch.delattr("fcntl.F_FULLFSYNC")


def in_child(job, *arguments):
    child = multiprocessing.get_context("fork").Process(target=job, args=arguments)
    child.start()
    return child


def write_in_threads(audit, process):
    def write(thread):
        for case in range(10):
            consult(audit, {f"p{process}t{thread}c{case} left prints": 1})

    threads = [threading.Thread(target=write, args=(n,)) for n in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


@needs_fork
@pytest.mark.parametrize("opened_before_the_fork", [False, True])
def test_four_processes_of_four_threads_leave_one_whole_chain(log, opened_before_the_fork):
    audit = Trail(log) if opened_before_the_fork else log
    for child in [in_child(write_in_threads, audit, process) for process in range(4)]:
        child.join()
    found = verify(log)
    assert (found.ok, found.sessions, found.notices) == (True, 160, ())
    assert Counter(record["conclusion"] for record in records_in(log, "rule.fired")) == Counter(
        f"p{p}t{t}c{c} is guilty" for p in range(4) for t in range(4) for c in range(10)
    )


def tell_until_killed(log, life, receipts):
    write = os.write

    def write_slowly(descriptor, data):
        # A kill seldom lands inside one system call, so each is made short.
        time.sleep(0.0003)
        return write(descriptor, data[:150])

    os.write = write_slowly
    engine = credent.KnowledgeEngine(credent.parse(THEFT), audit=log)
    engine.reset()
    for number in range(10**6):
        engine.tell("?who left prints", 0.5, who=f"l{life}n{number}")
        write(receipts, f"l{life}n{number} left prints\n".encode())
        engine.certainty(f"l{life}n{number} is guilty")


@needs_fork
def test_fifty_kills_lose_no_call_that_had_returned(log, tmp_path):
    consult(log)
    rng = random.Random(4)
    with open(tmp_path / "returned", "ab") as receipts:
        for life in range(50):
            size = log.stat().st_size + rng.randrange(1, 3000)
            child = in_child(tell_until_killed, log, life, receipts.fileno())
            while log.stat().st_size < size and child.is_alive():
                time.sleep(0.001)
            child.kill()
            child.join()
    consult(log)
    found = verify(log)
    assert found.ok
    assert any("torn" in notice.text for notice in found.notices)
    told = {entry.record.get("statement") for entry in credent.review.show(log)}
    returned = set((tmp_path / "returned").read_text().splitlines())
    assert returned and returned <= told
    assert replay(log).differences == ()


def test_a_trail_cut_at_any_byte_is_recovered_by_the_next_writer(log):
    consult(log, {"Zoë left prints": 1}, "IF ?who left prints THEN ?who is guilty")
    whole = log.read_bytes()
    for cut in [*range(1, 20), *range(20, len(whole), 13), len(whole) - 2, len(whole) - 1]:
        log.write_bytes(whole[:cut])
        consult(log, {"Bo left prints": 1}, "IF ?who left prints THEN ?who is guilty")
        assert log.read_bytes().startswith(whole[:cut])
        assert verify(log).ok, cut
        assert replay(log).ok, cut


def test_a_recovery_that_is_itself_torn_is_recovered(log):
    consult(log)
    log.write_bytes(log.read_bytes()[:-30] + b'\n{"event":"trail.reco')
    consult(log)
    found = verify(log)
    assert found.ok
    assert ["torn" in found.notices[0].text, "never ended" in found.notices[1].text] == [True, True]


def test_a_full_disk_raises_before_the_deed_and_leaves_no_part_of_a_record(log, monkeypatch):
    called = []
    rules = credent.parse(THEFT + "warn: IF ?who is guilty THEN CALL notify(?who)")
    engine = credent.KnowledgeEngine(rules, audit=log, functions={"notify": called.append})
    engine.reset()
    engine.tell("John left prints")
    engine.certainty("John is guilty")
    before, write = log.read_bytes(), os.write

    def fill_up(descriptor, data):
        write(descriptor, data[:40])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as disk:
        disk.setattr(os, "write", fill_up)
        for deed in (engine.run, lambda: engine.tell("John has an alibi")):
            with pytest.raises(CredentError, match="No space left"):
                deed()
    assert (called, log.read_bytes()) == ([], before)
    assert engine.certainty("John is guilty") == 0.7
    engine.run()
    assert called == ["John"]
    assert verify(log).ok


@pytest.mark.parametrize("path", ["missing/trail.jsonl", "."])
def test_an_unwritable_path_is_refused(tmp_path, path):
    with pytest.raises(CredentError, match="cannot write the trail"):
        consult(tmp_path / path)


@pytest.mark.parametrize(
    "content", [b"IF a THEN b\n", b"notes", b'{"event": "login"}\n', b'{\n"a": 1}', b"\0\1\2"]
)
def test_a_file_that_is_no_trail_is_never_appended_to(log, content):
    log.write_bytes(content)
    with pytest.raises(CredentError, match="not a trail"):
        consult(log)
    assert log.read_bytes() == content


def test_a_trail_of_a_newer_format_is_never_appended_to(log):
    consult(log)
    first, *rest = records_in(log)
    rewrite(log, [first | {"format": 2}, *rest])
    before = log.read_bytes()
    for deed in (consult, verify, replay, credent.resume):
        with pytest.raises(CredentError, match="newer format 2"):
            deed(log)
    assert log.read_bytes() == before


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [(None, "k", "yet one was given"), ("k", None, "none was given"), ("k", "j", "another key")],
)
def test_a_writer_with_another_key_is_refused(log, first, second, cause):
    with Trail(log, key=first) as trail:
        consult(trail)
    with pytest.raises(CredentError, match=cause):
        Trail(log, key=second)
    with pytest.raises(CredentError, match=cause):
        Trail(log.with_name("next"), key=second, continues=log)


def test_a_writer_refuses_a_first_record_that_was_changed(log):
    consult(log)
    log.write_bytes(log.read_bytes().replace(b"cf 0.7", b"cf 0.1"))
    with pytest.raises(CredentError, match="first record has been changed"):
        Trail(log)


@pytest.mark.parametrize("opening", [b"\n", b'\n{"event":"sess', b"\xef\xbb\xbf\r\n"])
def test_a_writer_goes_on_after_blank_and_torn_opening_lines(log, opening):
    log.write_bytes(opening)
    consult(log)
    consult(log)
    assert (verify(log).ok, verify(log).sessions) == (True, 2)


@pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be deleted")
@pytest.mark.parametrize("mishap", [os.remove, lambda path: os.truncate(path, 0)])
def test_records_never_vanish_into_a_file_that_was_deleted_or_cut(log, mishap):
    with Trail(log) as trail:
        consult(trail)
        mishap(log)
        with pytest.raises(CredentError, match="deleted or cut"):
            consult(trail)


def test_a_closed_trail_takes_no_more(log):
    with Trail(log) as trail:
        consult(trail)
    with pytest.raises(CredentError, match="closed"):
        consult(trail)


@pytest.fixture
def synced(log, monkeypatch):
    """The trail's size at each sync of it."""
    sizes = []

    def note(descriptor):
        if os.path.samestat(os.fstat(descriptor), log.stat()):
            sizes.append(log.stat().st_size)

    monkeypatch.setattr(os, "fsync", note)
    return sizes


def test_a_consultation_syncs_once_when_all_is_written(log, synced):
    consult(log)
    assert synced == [log.stat().st_size]


def test_a_run_is_on_the_disk_when_it_returns_and_nothing_is_synced_twice(log, synced):
    with Trail(log) as trail:
        engine = credent.KnowledgeEngine(credent.parse(THEFT), audit=trail)
        engine.reset()
        engine.tell("John left prints")
        engine.run()
        assert synced == [log.stat().st_size]
    assert len(synced) == 1


def test_a_new_file_has_its_folder_synced_and_an_old_one_has_not(log, monkeypatch):
    folders = []
    monkeypatch.setattr(os, "fsync", lambda fd: folders.append(stat.S_ISDIR(os.fstat(fd).st_mode)))
    consult(log)
    consult(log)
    assert folders == [False, *[True] * (sys.platform != "win32"), False]


@pytest.fixture
def timers(monkeypatch):
    """The timers that were started, which run only when a test calls their functions."""
    started = []
    monkeypatch.setattr(threading.Timer, "start", lambda timer: started.append(timer))
    monkeypatch.setattr(threading.Timer, "is_alive", lambda timer: True)
    return started


def test_sessions_share_a_timer_which_closing_cancels(log, timers):
    with Trail(log) as trail:
        consult(trail)
        consult(trail)
    assert [(timer.daemon, timer.finished.is_set()) for timer in timers] == [(True, True)]


@pytest.mark.parametrize("deed", [consult, Trail.sync, Trail.close])
def test_a_sync_that_failed_on_the_timer_is_raised_by_the_next_call(log, timers, monkeypatch, deed):
    def fail(descriptor):
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    with Trail(log) as trail:
        consult(trail)
        with monkeypatch.context() as disk:
            disk.setattr(os, "fsync", fail)
            timers[0].function()
        with pytest.raises(CredentError, match="cannot write the trail"):
            deed(trail)


def test_a_record_that_a_reader_would_refuse_is_never_written(log, monkeypatch):
    monkeypatch.setattr(chain, "LINE_LIMIT", 4096)
    consult(log, context={"note": "x" * 2000})
    with pytest.raises(CredentError, match="a record of a trail has at most"):
        consult(log, context={"note": "x" * 3800})
    assert (verify(log).ok, verify(log).sessions) == (True, 1)


def test_a_trail_that_is_dropped_unclosed_is_synced(log, synced, timers):
    trail = Trail(log)
    consult(trail)
    del trail, timers[:]
    gc.collect()
    assert synced == [log.stat().st_size]


@pytest.mark.parametrize("context", [{}, {"note": "x" * 5000}], ids=["written", "refused"])
def test_a_session_leaves_no_file_open(log, monkeypatch, context):
    opened, kept = [], []
    monkeypatch.setattr(chain, "LINE_LIMIT", 4096)
    monkeypatch.setattr(file, "FileIO", lambda *given: opened.append(FileIO(*given)) or opened[-1])
    try:
        kept.append(consult(log, context=context))
    except CredentError as error:
        kept.append(error)  # Its traceback keeps the trail from being collected.
    assert [each.closed for each in opened] == [True]


def test_a_device_is_no_trail():
    with pytest.raises(CredentError, match="regular file"):
        consult(os.devnull)


def test_a_trail_continues_neither_itself_nor_an_empty_file(log, tmp_path):
    log.touch()
    with pytest.raises(CredentError, match="cannot continue itself"):
        Trail(log, continues=log)
    with pytest.raises(CredentError, match="no record to continue from"):
        Trail(tmp_path / "next", continues=log)


def test_an_open_trail_syncs_on_its_timer(log, synced):
    with Trail(log) as trail:
        consult(trail)
        for _ in range(1000):
            if synced:
                break
            time.sleep(0.01)
        assert synced == [log.stat().st_size]


def test_a_process_that_never_closes_its_trail_loses_nothing(log):
    script = "import credent, sys; credent.consult(credent.parse('IF a THEN b'), {'a': 1},"
    script += " audit=credent.Trail(sys.argv[1]))"
    done = subprocess.run([sys.executable, "-c", script, log], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert records_in(log)[-1]["event"] == "session.ended"


@pytest.mark.parametrize(("old", "new"), [(b'"}\n', b'",}\n'), (b'"counts":', b"counts:")])
def test_a_last_record_that_was_mistyped_never_passes_for_a_torn_one(log, old, new):
    consult(log)
    log.write_bytes(new.join(log.read_bytes().rsplit(old, 1)))
    assert "not a record" in verify(log).fault.text
    with pytest.raises(CredentError, match="ends in a line that is no record"):
        consult(log)


def test_a_last_record_that_a_power_cut_left_zeros_in_is_recovered(log):
    consult(log)
    log.write_bytes(log.read_bytes().replace(b'"counts":', bytes(9)))
    consult(log)
    assert "torn" in verify(log).notices[0].text
    assert verify(log).ok


def test_only_a_new_file_can_continue_another(log, tmp_path):
    new, unrelated = tmp_path / "new", tmp_path / "unrelated"
    consult(log)
    consult(unrelated)
    for _restart in range(2):
        with Trail(new, continues=log) as trail:
            consult(trail)
    assert (verify(log, new).ok, verify(log, new).sessions) == (True, 3)
    with pytest.raises(CredentError, match="has begun already"):
        Trail(unrelated, continues=log)


@pytest.mark.parametrize("idle", ["0", "1", "2", "01", "012"])
def test_rotation_survives_days_without_traffic(tmp_path, idle):
    days = [tmp_path / str(day) for day in range(3)]
    for day, before in zip(days, [None, *days]):
        with Trail(day, key="k", continues=before) as trail:
            if day.name not in idle:
                consult(trail)
    found = verify(*days, key="k")
    assert (found.ok, found.sessions) == (True, 3 - len(idle))
    for day in days:
        assert replay(day, key="k").ok
        assert "The chain is intact" in report(day, key="k").html


def test_an_idle_trail_is_continued_while_it_is_still_open(log, tmp_path):
    with Trail(log) as old, Trail(tmp_path / "new", continues=old) as new:
        consult(new)
    assert verify(log, tmp_path / "new").ok


def test_sessions_that_reach_the_old_file_after_rotation_verify_with_a_notice(log, tmp_path):
    with Trail(log) as old, Trail(tmp_path / "new", continues=old) as new:
        consult(old)
        consult(new)
    found = verify(log, tmp_path / "new")
    assert (found.ok, found.sessions) == (True, 2)
    assert "does not vouch" in str(found.notices[0])


def test_an_empty_file_between_two_others_breaks_no_chain_and_a_last_one_is_named(log, tmp_path):
    consult(log)
    (empty := tmp_path / "empty").touch()
    Trail(tmp_path / "new", continues=log).close()
    assert verify(log, empty, tmp_path / "new").ok
    with pytest.raises(CredentError, match="empty"):
        verify(log, empty)


@pytest.mark.parametrize(("refusal", "fsyncs"), [(None, 0), (errno.ENOTSUP, 1), (errno.EIO, 0)])
def test_on_macos_a_sync_empties_the_drives_cache(log, synced, monkeypatch, refusal, fsyncs):
    fcntl, commands = pytest.importorskip("fcntl"), []

    def command(descriptor, number):
        commands.append(number)
        if refusal:
            raise OSError(refusal, os.strerror(refusal))

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", command)
    with pytest.raises(CredentError) if refusal == errno.EIO else nullcontext():
        consult(log)
    assert (commands[0], len(synced)) == (51, fsyncs)


@pytest.mark.parametrize(
    "read", [verify, replay, report, lambda log: [*show(log)], lambda log: resume(log).close() or 1]
)
def test_a_trail_is_read_where_a_writers_lock_bars_reading_its_first_byte(log, monkeypatch, read):
    # On Windows, filelock takes a mandatory lock on byte 0. Here another writer always wants it.
    consult(log, context={"note": "longer than a buffer " * 1000})
    held, lock, unlock = [], filelock.lock_descriptor, filelock.unlock_descriptor

    class Barred(FileIO):
        def readinto(self, buffer):
            if self.tell() == 0 and self.fileno() not in held:
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
            return super().readinto(buffer)

    monkeypatch.setattr(filelock, "lock_descriptor", lambda fd, **k: held.append(fd) or lock(fd))
    monkeypatch.setattr(filelock, "unlock_descriptor", lambda fd: held.remove(fd) or unlock(fd))
    for module in (reader, session_index):
        opening = lambda name, mode: BufferedReader(Barred(name))  # noqa: E731
        monkeypatch.setattr(module, "open", opening, raising=False)
    assert read(log)
