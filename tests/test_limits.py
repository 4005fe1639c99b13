"""Input past a limit of docs/limits.md is refused, under caps on memory and time."""

import json
import subprocess
import sys
import zipfile

import pytest
from tables import save_workbook

resource = pytest.importorskip("resource")

MIB = 2**20
CPU_SECONDS = 60


@pytest.fixture
def python(tmp_path):
    def python(*arguments, memory=512 * MIB):
        def cap():
            resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
            # Other systems refuse this cap, or ignore it.
            if sys.platform == "linux":
                resource.setrlimit(resource.RLIMIT_AS, (memory, memory))

        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=tmp_path, preexec_fn=cap, capture_output=True, text=True)

    return python


@pytest.fixture
def run(python, tmp_path):
    def run(name, text=None, *options, **caps):
        if text is not None:
            (tmp_path / name).write_text(text)
        return python("-m", "credent", "run", name, "--json", *options, **caps)

    return run


def refusal(done):
    assert (done.returncode, done.stdout) == (2, ""), done.stderr[-2000:]
    assert "Traceback" not in done.stderr
    return done.stderr


def answer(done):
    assert done.returncode == 0, done.stderr[-2000:]
    return json.loads(done.stdout)


def conclusions(done):
    return {each["statement"]: each["cf"] for each in answer(done)["conclusions"]}


def anded_ors(subject, count=30):
    return " AND ".join(f"({subject} has a{n} OR {subject} has b{n})" for n in range(count))


#: Both sides of every OR hold, and the weakest of the stronger sides is 0.6.
BOTH_SIDES = "".join(
    f"Bo has a{n} {{cf 0.3}}\nBo has b{n} {{cf {0.6 if n == 17 else 0.9}}}\n" for n in range(30)
)


@pytest.mark.skipif(sys.platform != "linux", reason="memory is capped only on Linux")
def test_the_cap_on_memory_holds(python):
    assert "MemoryError" in python("-c", "bytearray(2**30)").stderr


@pytest.mark.parametrize("name", ["huge.rules", "huge.csv"])
def test_a_file_of_more_than_256_mib_is_refused_unread(run, tmp_path, name):
    with open(tmp_path / name, "wb") as file:
        file.truncate(256 * MIB + 1)
    said = refusal(run(name, memory=256 * MIB))
    assert said.startswith(f"{name}: the file is larger than the limit of 256 MiB")


def test_a_stream_without_an_end_is_refused(run):
    assert "256 MiB" in refusal(run("/dev/zero"))


PAST_A_LIMIT = {
    "a line": ("a.rules", "a\n" + "b" * 1_000_001, "a.rules:2: ", "1,000,000 characters"),
    "a row": ("a.csv", "a,b\n" + "c," * 2_000_001, "a.csv:2: ", "4,000,000 characters"),
    "a cell": ("a.csv", "a,b\nc," + "d" * 131_073, "a.csv:2: ", "131072"),
    "parentheses": ("a.rules", f"IF {'(' * 65}a{')' * 65} THEN b", "a.rules:1: ", "64 levels"),
    "NOTs": ("a.rules", f"IF {'NOT ' * 50_000}a THEN b", "a.rules:1: ", "64 levels"),
    "operators": ("a.rules", f"IF a ?x AND ?x{' + 1' * 100} > 2 THEN b", "a.rules:1: ", "100 op"),
    "cells": ("a.csv", "a," * 4999 + "a\n" + "b,1\n" * 4001, "a.csv: ", "20,000,000 cells"),
}


@pytest.mark.parametrize("what", PAST_A_LIMIT)
def test_text_past_a_limit_is_refused_with_its_place_and_the_limit(run, what):
    name, text, place, limit = PAST_A_LIMIT[what]
    said = refusal(run(name, text))
    assert said.startswith(place) and limit in said


def test_a_premise_may_be_nested_right_up_to_the_limit(run):
    premise = "?x has c"
    for level in range(64):
        premise = f"(?x has {'a AND' if level % 2 else 'b OR'} {premise})"
    text = f"IF {premise} THEN ?x wins\nBo has a\nBo has c {{cf 0.7}}"
    assert conclusions(run("a.rules", text)) == {"Bo wins": 0.7}


def test_a_message_does_not_repeat_the_whole_of_a_long_line(run):
    said = refusal(run("a.rules", "IF a THEN b\n" + "c" * 1_000_000))
    assert said.startswith("a.rules:2: no rule mentions") and len(said) < 5000


def test_a_small_workbook_that_unpacks_to_more_than_512_mib_is_refused(run, tmp_path):
    path = save_workbook(tmp_path / "a.xlsx", {"rules": [["if", "then"], ["a", "b"]]})
    with (
        zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("xl/worksheets/sheet2.xml", "w") as sheet,
    ):
        for _ in range(512):
            sheet.write(b" " * MIB)
    assert "a.xlsx: the workbook unpacks to more than 512 MiB" in refusal(run("a.xlsx"))


def test_a_stray_cell_in_the_far_corner_of_a_sheet_is_refused(run, tmp_path):
    from xlsxwriter import Workbook

    with Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row("A1", ["if", "then"])
        sheet.write("XFD1048576", "stray")
    assert "20,000,000 cells" in refusal(run("a.xlsx"))


@pytest.mark.parametrize("subject", ["Bo", "?who"])
def test_thirty_anded_ors_conclude(run, subject):
    text = f"IF {anded_ors(subject)} THEN {subject} is fit {{cf 0.5}}\n{BOTH_SIDES}"
    assert conclusions(run("a.rules", text)) == {"Bo is fit": pytest.approx(0.3)}


@pytest.mark.parametrize("subject", ["Bo", "?who"])
@pytest.mark.parametrize(("threshold", "firings"), [("0.5", 1), ("0.7", 0)])
def test_thirty_anded_ors_fire_an_action_once_if_all_hold(run, subject, threshold, firings):
    text = f"IF {anded_ors(subject)} THEN ASSERT {subject} is fit\n{BOTH_SIDES}"
    assert len(answer(run("a.rules", text, "--threshold", threshold))["actions"]) == firings


@pytest.mark.parametrize(
    "alternatives", ["?x{n} has a{n} OR ?x{n} has b{n}", "?t > {n} OR odd {n}"]
)
def test_thirty_anded_ors_may_each_have_a_variable_or_a_comparison(run, alternatives):
    premise = " AND ".join(f"({alternatives.format(n=n)})" for n in range(30))
    text = f"IF age is ?t AND {premise} THEN fit {{cf 0.5}}; ASSERT seen\nage is 40\n"
    done = run("a.rules", text + "".join(f"Bo has b{n}\n" for n in range(30)), "--no-strict")
    assert (conclusions(done), len(answer(done)["actions"])) == ({"fit": 0.5}, 1)


def test_ors_that_must_be_multiplied_out_are_refused_past_4096_branches(python):
    program = """
from credent import *

class Picky(KnowledgeEngine):
    @Rule(*[OR(Fact(a=n), Fact(b=n)) for n in range(30)])
    def choose(self): ...

Picky().reset()
"""
    said = python("-c", program).stderr
    assert "CredentError" in said and "more than 4,096 branches" in said


def test_a_rule_that_joins_everything_with_everything_stops_and_names_itself(run):
    guests = "".join(f"p{n} is here\n" for n in range(1000))
    text = f"mingle: IF ?a is here AND ?b is here AND ?c is here THEN ?a ?b ?c meet\n{guests}"
    said = refusal(run("a.rules", text, memory=2048 * MIB))
    assert said.startswith("a.rules:1: mingle fires more than 10,000,000 times")


@pytest.mark.parametrize("step", ["self.modify(fact, n=n + 1)", "self.declare(Count(n=n + 1))"])
@pytest.mark.parametrize("kind", ["Fact", "Belief"])
def test_a_rule_that_counts_upward_for_ever_stops_and_names_itself(python, kind, step):
    program = f"""
from credent import *

class Count({kind}): ...

class Counter(KnowledgeEngine):
    @Rule(AS.fact << Count(n=MATCH.n))
    def count_up(self, fact, n):
        {step}

counter = Counter(firing_limit=5000)
counter.reset()
counter.declare(Count(n=0))
counter.run()
"""
    said = python("-c", program).stderr
    assert "CredentError" in said and "limit of 5,000 firings, in a loop of count_up" in said


@pytest.mark.parametrize("outcome", ["", "RETRACT count is ?n; ASSERT "])
def test_a_rule_file_that_tries_to_count_is_refused_as_it_loads(run, outcome):
    said = refusal(run("a.rules", f"up: IF count is ?n THEN {outcome}count is ?n + 1\ncount is 0"))
    assert said.startswith('a.rules:1: up cannot work out the arithmetic in "count is ?n + 1"')


@pytest.mark.parametrize(
    ("options", "limit"), [((), "10,000,000"), (("--firing-limit", "50"), "50")]
)
def test_actions_that_undo_each_other_stop_and_name_themselves(run, options, limit):
    text = (
        "dusk: IF day THEN RETRACT day; ASSERT night\ndawn: IF night THEN RETRACT night; ASSERT day"
    )
    said = refusal(run("a.rules", text, "--fact", "day", *options))
    assert f"limit of {limit} firings, in a loop of" in said and "dusk" in said and "dawn" in said
