import json
import tracemalloc

import pytest
from trails import THEFT, audit, consult, records_in, rewrite

import credent
from credent import CredentError, Trail
from credent.review import show, verify


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "trail.jsonl"
    consult(path)
    consult(path, {"Mike has an alibi": 0.85})
    return path


def lines_of(log):
    return log.read_bytes().splitlines(keepends=True)


def first_bad_line(log, lines, **options):
    log.write_bytes(b"".join(lines))
    fault = verify(log, **options).fault
    return fault and fault.place.line


def test_an_intact_trail_prints_its_head(log):
    done = audit("verify", log)
    head = records_in(log)[-1]["hash"]
    assert (done.exit_code, done.output) == (0, f"intact: 10 records in 2 sessions\nhead {head}\n")
    assert json.loads(audit("verify", log, "--json").output)["head"] == head


def test_changing_any_byte_fails_at_its_line(log):
    lines = lines_of(log)
    for at, line in enumerate(lines):
        for column in range(len(line) - 1):
            edited = line[:column] + bytes([line[column] ^ 1]) + line[column + 1 :]
            assert first_bad_line(log, [*lines[:at], edited, *lines[at + 1 :]]) == at + 1


def test_removing_any_record_fails(log):
    lines, head = lines_of(log), verify(log).head
    for at in range(len(lines)):
        assert first_bad_line(log, lines[:at] + lines[at + 1 :], head=head) == at + 1


def test_inserting_any_line_anywhere_fails(log):
    lines = lines_of(log)
    for at in range(len(lines) + 1):
        for extra in [*lines, b"a note\n", b'{"event":"torn\n', b"{}\n"]:
            assert first_bad_line(log, [*lines[:at], extra, *lines[at:]]) in (at + 1, at + 2)


def test_swapping_any_two_records_fails(log):
    lines = lines_of(log)
    for one in range(len(lines)):
        for other in range(one + 1, len(lines)):
            swapped = list(lines)
            swapped[one], swapped[other] = lines[other], lines[one]
            assert first_bad_line(log, swapped) == one + 1


def test_a_removed_tail_shows_only_against_the_head(log):
    lines, head = lines_of(log), verify(log).head
    log.write_bytes(b"".join(lines[:6]))
    assert audit("verify", log).exit_code == 0
    done = audit("verify", log, "--head", head)
    assert (done.exit_code, "the tail was removed" in done.output) == (1, True)
    assert first_bad_line(log, [], head=head) == 1


def test_a_trail_may_have_grown_past_its_head(log):
    head = verify(log).head
    consult(log)
    found = verify(log, head=head.upper())
    assert (found.ok, [notice.place.line for notice in found.notices]) == (True, [10])


@pytest.mark.parametrize("forgers_key", [None, b"a guess"])
def test_a_rewritten_chain_fails_against_the_key(tmp_path, forgers_key):
    log, key = tmp_path / "trail.jsonl", tmp_path / "key"
    key.write_text("secret\n")
    with Trail(log, key="secret") as trail:
        consult(trail)
    assert audit("verify", log, "--key-file", key).exit_code == 0
    assert "none was given" in audit("verify", log).output
    rewrite(log, records_in(log), forgers_key)
    assert audit("verify", log, "--key-file", key).exit_code == 1


def test_a_session_that_never_ended_is_only_a_notice(log):
    engine = credent.KnowledgeEngine(credent.parse(THEFT), audit=log)
    engine.reset()
    done = audit("verify", log)
    assert (done.exit_code, "never ended" in done.output) == (0, True)


def test_a_torn_line_fails_until_a_writer_recovers_it_and_cannot_then_be_changed(log):
    log.write_bytes(log.read_bytes()[:-20])
    done = audit("verify", log)
    assert (done.exit_code, ":10: the last line is torn" in done.output) == (1, True)
    consult(log)
    done = audit("verify", log)
    assert (done.exit_code, ":10: a torn line" in done.output) == (0, True)
    lines = lines_of(log)
    assert first_bad_line(log, [*lines[:9], lines[9][:-5] + b"\n", *lines[10:]]) == 10


@pytest.mark.parametrize(
    "saved",
    [
        lambda content: content.replace(b"\n", b"\r\n"),
        lambda content: b"\xef\xbb\xbf" + content,
        lambda content: content + b"\n \n",
        bytes.rstrip,
    ],
    ids=["crlf", "bom", "blank lines", "no last line end"],
)
def test_a_trail_that_an_editor_saved_is_the_same_trail(log, saved):
    head = verify(log).head
    log.write_bytes(saved(log.read_bytes()))
    assert verify(log).head == head
    consult(log)
    assert (verify(log, head=head).ok, credent.review.replay(log).ok) == (True, True)


@pytest.mark.parametrize("command", ["verify", "show", "replay"])
@pytest.mark.parametrize("content", [b"", b"a,b\n" * 99, b'{"event":"login"}\n', b"\xff\xfe{\0"])
def test_a_file_that_is_no_trail_is_said_to_be_none(log, command, content):
    log.write_bytes(content)
    done = audit(command, log)
    assert (done.exit_code, "not a trail" in done.output) == (2, True)


def test_an_edited_last_record_cannot_be_passed_off_as_torn(log):
    log.write_bytes(log.read_bytes().rstrip() + b",")
    assert "not a record" in verify(log).fault.text
    with pytest.raises(CredentError, match="ends in a line that is no record"):
        consult(log)


def test_a_trail_that_a_tool_reformatted_fails_and_says_so(log):
    log.write_text("\n".join(map(json.dumps, records_in(log))))
    assert "reformatted" in verify(log).fault.text


def test_a_mistyped_head_is_refused(log):
    with pytest.raises(CredentError, match="64 digits"):
        verify(log, head="abc")


def test_a_new_file_goes_on_with_the_chain_of_an_old_one(log, tmp_path):
    new, unrelated, old_lines = tmp_path / "new.jsonl", tmp_path / "other.jsonl", lines_of(log)
    for _ in range(2):
        with Trail(new, continues=log) as trail:
            consult(trail)
    consult(unrelated)
    assert records_in(new)[0]["previous"] == verify(log).head
    assert (verify(new).ok, credent.review.replay(new).ok) == (True, True)
    assert verify(log, new).sessions == 4
    assert "does not continue" in audit("verify", log, unrelated).output
    log.write_bytes(b"".join(old_lines[:-1]))
    assert audit("verify", log, new).exit_code == 1


def test_verify_and_show_hold_no_more_of_a_long_trail_than_a_block_or_so(tmp_path):
    log, fractions = tmp_path / "long.jsonl", []
    consult(log, {f"p{number} left prints": 0.5 for number in range(10_000)})
    tracemalloc.start()
    try:
        assert verify(log, progress=fractions.append).records == 20_002
        assert sum(1 for entry in show(log) if str(entry)) == 20_002
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < log.stat().st_size / 10
    assert 0 < fractions[0] < fractions[-1] <= 1
