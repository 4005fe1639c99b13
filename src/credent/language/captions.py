"""QUESTION and ADVICE lines, which give a ruleset its words for people."""

from __future__ import annotations

from collections.abc import Iterator

from credent.errors import Place
from credent.language.lines import HIDDEN, read_line
from credent.model.rules import Caption, Ruleset
from credent.model.statements import FULL_STOPS, quote, unquote
from credent.values.regexes import regex

_KEYWORD = regex(r"\s*(QUESTION|ADVICE)\s")
_TEXT = regex(rf"=\s*({HIDDEN}+)[{FULL_STOPS}]?$")


def take_captions(lines: list[str], file: str) -> tuple[tuple[Caption, ...], tuple[Caption, ...]]:
    """The questions and the advice among these lines, which are left blank."""
    found: dict[str, list[Caption]] = {"QUESTION": [], "ADVICE": []}
    for index, line in enumerate(lines):
        if _KEYWORD.match(line) and (caption := _read(line, Place(file, index + 1))):
            found[line.split()[0]].append(caption)
            lines[index] = ""
    return tuple(found["QUESTION"]), tuple(found["ADVICE"])


def spell_captions(ruleset: Ruleset) -> Iterator[str]:
    for keyword, captions in (("QUESTION", ruleset.questions), ("ADVICE", ruleset.advice)):
        yield from (f"{keyword} {each.subject} = {quote(each.text)}" for each in captions)


def _read(text: str, place: Place) -> Caption | None:
    if not (opening := _KEYWORD.match(text)):
        return None
    line = read_line(text[opening.end() :], place)
    if not (found := _TEXT.search(line.bare)):
        return None
    subject, quoted = line.cut(0, found.start()).text, line.cut(*found.span(1)).text
    is_whole = subject and not quoted.startswith("[")
    return Caption(subject, str(unquote(quoted)), place) if is_whole else None
