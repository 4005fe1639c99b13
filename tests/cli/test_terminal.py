"""Text, colour and bars on a terminal."""

import re
import sys

import pytest

from credent.cli.terminal import pad, paint, progress_bar, safe, signed_bar


def test_what_could_steer_a_terminal_is_shown_as_an_escape():
    assert safe("a\x1b[2J\nb\x9b\u202e\udc80") == r"a\x1b[2J\nb\x9b\u202e\udc80"


def test_any_script_is_left_as_it_is():
    assert safe("发烧 حمى می\u200cرود") == "发烧 حمى می\u200cرود"


def test_a_chinese_character_takes_two_columns():
    assert pad("发烧", 6) == "发烧  "


@pytest.mark.parametrize(
    ("cf", "drawn"), [(0.5, "    │██  "), (-0.25, "   █│    "), (0.0, "    │    ")]
)
def test_a_bar_grows_from_its_axis(capsys, cf, drawn):
    assert signed_bar(cf, 4) == drawn


@pytest.mark.parametrize(
    ("terminal", "no_color", "coloured"), [(True, "", True), (True, "1", False), (False, "", False)]
)
def test_colour_is_for_terminals_that_want_it(monkeypatch, capsys, terminal, no_color, coloured):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    monkeypatch.setenv("NO_COLOR", no_color)
    monkeypatch.setenv("TERM", "xterm")
    assert ("\x1b[" in paint("guilty", "green")) == coloured


def test_a_progress_bar_shows_only_at_a_terminal_and_once_it_is_called(capsys, monkeypatch):
    with progress_bar("Scoring") as advance:
        assert advance is None
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with progress_bar("Scoring"):
        pass
    assert capsys.readouterr().err == ""
    with progress_bar("Scoring") as advance:
        advance(0.25)
    assert re.search(r"Scoring .* 25%.* 100%", capsys.readouterr().err, re.DOTALL)
