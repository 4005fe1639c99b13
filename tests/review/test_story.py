import json
from datetime import date

import pytest
from trails import THEFT, audit, consult, records_in, rewrite, run_ruleset

import credent
from credent.review import show


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "trail.jsonl"
    consult(path, {"p1 left prints": 1, "p11 has an alibi": 0.5})
    consult(path, {"Mike has an alibi": 0.5}, context={"case": "B-7"})
    return path


def told(log, **filters):
    return [str(entry) for entry in show(log, **filters)]


def test_the_story_says_what_each_action_changed_and_what_that_withdrew(tmp_path):
    run_ruleset("alibi", tmp_path / "trail.jsonl")
    story = audit("show", tmp_path / "trail.jsonl").output
    assert 'discredit fired with who = "Vera"' in story
    assert "discredit retracted Vera has an alibi (0.9)" in story
    assert "R3 withdrew -0.72 from Vera is guilty" in story
    assert "reassess updated Vera has a motive (0.9, was 0.4)" in story


def test_a_statement_is_matched_by_whole_words_in_any_case(log):
    assert told(log, statement="P1") == [
        "told p1 left prints (1)",
        "R3 added 0.7 to p1 is guilty: 0 -> 0.7, because p1 left prints (1)",
    ]
    assert len(told(log, statement="?who is guilty")) == 3


def test_filters_combine(log):
    session = records_in(log)[-1]["session"]
    assert len(told(log, rule="R2")) == 2
    assert told(log, rule="R2", session=session[:8]) == [
        "R2 added -0.4 to Mike is guilty: 0 -> -0.4, because Mike has an alibi (0.5)"
    ]
    assert told(log, session=session)[0].endswith('case = "B-7"')
    assert audit("show", log, "--rule", "R9").output == "no record matches\n"


@pytest.mark.parametrize(
    ("filters", "days"),
    [
        ({"since": "2025-03-09"}, [9, 10]),
        ({"until": date(2025, 3, 2)}, [1, 2]),
        ({"since": "2025-03-02T12:00Z", "until": "2025-03-04T18:59+07:00"}, [2, 3]),
    ],
)
def test_times_bound_the_story(log, filters, days):
    stamped = enumerate(records_in(log), 1)
    rewrite(log, [r | {"timestamp": f"2025-03-{day:02}T12:00:00.000000Z"} for day, r in stamped])
    assert [entry.line for entry in show(log, **filters)] == days


def test_a_time_that_could_be_read_two_ways_is_refused(log):
    done = audit("show", log, "--since", "01/02/2025")
    assert (done.exit_code, "is not a time" in done.output) == (2, True)


def test_json_gives_the_records_themselves(log):
    printed = audit("show", log, "--json").output.splitlines()
    assert list(map(json.loads, printed)) == records_in(log)


def test_escapes_and_line_breaks_are_shown_and_not_obeyed(tmp_path):
    log = tmp_path / "trail.jsonl"
    with credent.KnowledgeEngine(credent.parse(THEFT), audit=log, context={"\x1b": 1}) as engine:
        engine.reset()
        engine.tell("?who left prints", who="\x1b[2J[red]\r\n\u2028\x9b")
        engine.run()
    lines = audit("show", log).output.split("\n")[:-1]
    assert len(lines) == len(records_in(log)) + 1
    assert all(line.isprintable() for line in lines)
    assert r"\x1b[2J[red]\u000d\n\u2028\x9b" in lines[2]


def test_a_damaged_trail_is_told_with_a_warning(log):
    log.write_bytes(log.read_bytes().replace(b'"contribution":0.7', b'"contribution":"?"'))
    done = audit("show", log)
    assert "Mike is guilty" in done.stdout
    assert "the hash is wrong" in done.stderr


def test_a_record_nested_too_deeply_to_print_as_json_is_named(log):
    consult(log)
    first, *rest = records_in(log)
    rewrite(log, [first | {"context": {"a": json.loads("[" * 300 + "]" * 300)}}, *rest])
    shown = audit("show", log, "--json")
    assert (shown.exit_code, "line 1 is nested" in shown.output) == (2, True)
