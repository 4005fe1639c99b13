"""`credent ask`, through a pipe and through a real terminal."""

import json
import os
import select
import subprocess
import sys

import pytest
from click.testing import CliRunner
from explained import RULESETS, paths
from pytest import approx

from credent.cli import main

FOOTBALL = paths("football")[0]
FIRST, SECOND = "I believe it will rain? ", "rain is forecast? "
VERDICT = "I should not play: almost certainly (0.869895)"
SO_FAR = "I should not play: probably (0.684000)"


def ask(*arguments, stdin):
    return CliRunner().invoke(main, ["ask", *arguments], input=stdin, catch_exceptions=False)


@pytest.mark.parametrize("stdin", ["0.95\n0.85\n", "0.95\n0.85", b"\xef\xbb\xbf0,95\r\n 85% \r\n"])
def test_piped_answers_give_a_transcript_and_the_verdict(stdin):
    done = ask(FOOTBALL, stdin=stdin)
    assert (done.exit_code, done.stdout.count("?")) == (0, 2)
    assert done.stdout.splitlines()[-1] == VERDICT


@pytest.mark.parametrize("bad", [b"banana", b"2", b"nan", b"", b"\xff", b"undo", b"help"])
def test_a_bad_answer_is_asked_again(bad):
    done = ask(FOOTBALL, stdin=bad + b"\n0.95\n0.85\n")
    assert done.stdout.count(FIRST) == 2
    assert VERDICT in done.stdout


@pytest.mark.parametrize("stdin", ["0.95\n", "0.95\nquit\n0.85\n"])
def test_the_end_of_input_gives_what_is_known_so_far(stdin):
    done = ask(FOOTBALL, stdin=stdin)
    assert done.exit_code == 0
    assert done.stdout.endswith(f"Stopped early. On what is known so far:\n{SO_FAR}\n")


def test_json_keeps_the_dialogue_off_standard_output():
    done = ask(FOOTBALL, "--json", "--fact", "rain is forecast=0.85", stdin="0.95\n")
    answer = json.loads(done.stdout)
    assert answer["conclusions"][0]["cf"] == approx(0.869895)
    assert answer["answers"] == [{"statement": "I believe it will rain", "cf": 0.95}]
    assert answer["finished"]
    assert FIRST in done.stderr


def test_fresh_starts_over_though_the_trail_holds_answers(tmp_path):
    arguments = FOOTBALL, "--audit", str(tmp_path / "trail.jsonl")
    ask(*arguments, stdin="0.1\n")
    assert VERDICT in ask(*arguments, "--fresh", stdin="0.95\n0.85\n").stdout


def ask_in_indonesian(tmp_path, premise, stdin):
    (rules := tmp_path / "a.rules").write_text(f"IF {premise} THEN sakit {{cf 0.8}}\n")
    scale = RULESETS / "indonesian_terms.rules"
    return ask(str(rules), str(scale), "--json", stdin=stdin)


@pytest.mark.parametrize(("word", "cf"), [("ya", 0.8), ("tidak", 0), ("Tidak tahu", 0)])
def test_only_yes_in_indonesian_is_evidence_for_a_conclusion(tmp_path, word, cf):
    answer = json.loads(ask_in_indonesian(tmp_path, "demam", word).stdout)
    assert (answer["finished"], answer["conclusions"][0]["cf"]) == (True, cf)


@pytest.mark.parametrize("premise", ["?siapa batuk", "?a bertemu ?b"])
@pytest.mark.parametrize("stdin", ["tidak tahu\n", "tidak\n", "ya\ncukup yakin\ntidak tahu\n"])
def test_a_term_of_a_scale_is_never_taken_for_values(tmp_path, premise, stdin):
    done = ask_in_indonesian(tmp_path, premise, stdin)
    answer = json.loads(done.stdout)
    assert (answer["finished"], answer["conclusions"][0]["cf"]) == (True, 0)
    assert done.stderr.count("a value is needed") == stdin.count("\n") - 1


def test_a_contradiction_exits_3(tmp_path):
    (rules := tmp_path / "clash.rules").write_text("IF a THEN c\nIF b THEN c {cf -1}\n")
    done = ask(str(rules), stdin="yes\nyes\n")
    assert done.exit_code == 3
    assert '"c" is contradicted' in done.stdout


@pytest.mark.parametrize(
    ("arguments", "stdin", "words"),
    [
        ([FOOTBALL, "--goal", "I should not pay"], "", 'did you mean "I should not play"'),
        (["-"], "IF a THEN b", "standard input carries the answers"),
        ([FOOTBALL], "9" * 200_000, "an answer is longer than"),
    ],
    ids=["goal", "dash", "endless"],
)
def test_bad_input_gets_a_message_and_exit_2(arguments, stdin, words):
    done = ask(*arguments, stdin=stdin)
    assert done.exit_code == 2
    assert words in done.stderr


#: Makes the pty the child's controlling terminal, so that a typed Ctrl-C is a signal.
ON_A_TERMINAL = """
import fcntl, signal, termios
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
signal.signal(signal.SIGINT, signal.default_int_handler)
from credent.cli import main
main()
"""


class Terminal:
    def __init__(self, *arguments):
        self.keyboard, screen = pytest.importorskip("pty").openpty()
        self.process = subprocess.Popen(
            [sys.executable, "-c", ON_A_TERMINAL, "ask", *arguments],
            **dict.fromkeys(("stdin", "stdout", "stderr"), screen),
            start_new_session=True,
        )
        os.close(screen)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        os.close(self.keyboard)

    def type(self, keys, until):
        """Types, and gives what appears up to the words that are awaited."""
        os.write(self.keyboard, keys.encode())
        shown = b""
        while until.encode() not in shown:
            assert select.select([self.keyboard], [], [], 60)[0], shown
            shown += os.read(self.keyboard, 4096)
        return shown.decode()


def test_a_person_at_a_terminal_asks_why_errs_and_takes_an_answer_back():
    with Terminal(FOOTBALL) as terminal:
        assert "why, undo" in terminal.type("", until=FIRST)
        chain = terminal.type("why\n", until=FIRST)
        assert chain.index("R2: IF") < chain.index("R1: IF")
        assert 'did you mean "probably"' in terminal.type("probly\n", until=FIRST)
        terminal.type("no\n", until=SECOND)
        terminal.type("undo\n", until=FIRST)
        assert terminal.type("0.95\n", until=SECOND).count("0.95") == 1
        terminal.type("0.85\n", until=VERDICT)
        assert terminal.process.wait(60) == 0


@pytest.mark.parametrize("key", ["\x03", "\x04"], ids=["Ctrl-C", "Ctrl-D"])
def test_an_interruption_at_a_terminal_gives_what_is_known_so_far(key):
    with Terminal(FOOTBALL) as terminal:
        terminal.type("", until=FIRST)
        terminal.type("0.95\n", until=SECOND)
        assert "Traceback" not in terminal.type(key, until=SO_FAR)
        assert terminal.process.wait(60) == 0


def test_a_consultation_that_was_killed_is_resumed_from_its_trail(tmp_path):
    arguments = FOOTBALL, "--audit", str(tmp_path / "trail.jsonl")
    with Terminal(*arguments) as terminal:
        terminal.type("", until=FIRST)
        terminal.type("0.95\n", until=SECOND)
    done = ask(*arguments, stdin="0.85\n")
    assert FIRST not in done.stdout
    assert VERDICT in done.stdout


@pytest.fixture
def policy(tmp_path):
    (path := tmp_path / "policy.rules").write_text(
        "INPUT kind: one of car, help, unknown\nINPUT seats: one of 4, 2\n"
        "INPUT name: text {optional, private}\nINPUT fee: number {default 5}\n"
        "LET chosen = kind\nLET letters = seats + length(name)\nLET price = seats * fee\n"
    )
    return str(path)


@pytest.mark.parametrize(
    ("stdin", "outputs"),
    [
        ("1\n2\n\n\n", ["car", None, 10]),
        ("7\n\nhelp\n1\n4\nskip\nmuch\n3\n", ["help", None, 12]),
        ('unknown\n2\n"skip"\nundo\n"quit!"\nunknown\n', ["unknown", 7, 10]),
        ("car\n2\n", ["car", None, None]),
    ],
)
def test_inputs_are_asked_by_type_and_a_wrong_answer_again(policy, stdin, outputs):
    done = ask(policy, "--json", stdin=stdin)
    assert done.stderr.startswith(
        "  1. car\n  2. help\n  3. unknown\nkind (1 to 3, or the choice)?"
    )
    assert [*json.loads(done.stdout)["outputs"].values()] == outputs


def test_a_private_answer_is_not_printed_and_a_given_input_is_not_asked(policy):
    done = ask(policy, "--set", "kind=car", "--set", "seats=2", "--json", stdin="Zelda\n7\n")
    assert "Zelda" not in done.stdout + done.stderr
    assert json.loads(done.stdout)["inputs"] == {"fee": 7}
