"""Lines that tell a fact, or give a hypothesis its prior."""

from __future__ import annotations

import re

from credent.errors import Place
from credent.language.lexer import read_sentence
from credent.language.lines import PUNCTUATION, Span, keyword, read_line
from credent.language.notes import BRACES, EVIDENCE, FRACTION, PARENTHESES, certainties, read_notes
from credent.language.settings import Settings
from credent.language.strict import USE_BRACKETS, check_sentence
from credent.model.conditions import Not
from credent.model.probabilities import Prior
from credent.model.rules import Told
from credent.model.statements import FULL_STOPS, Variable, trim
from credent.values.regexes import regex

# A plain fact holds no other syntax, so it can skip the lexer.
_SYNTAX = re.escape('#"“„«「()[]{};:?=' + "".join(PUNCTUATION))
_PLAIN = regex(
    rf"""\s* (?! (?:AND|OR)\b | (?ai:r|rule)\s*\d[\w.]*\s*$ )
    (?P<sentence> (?: \w | "[^"\\]*"\s ) [^{_SYNTAX}]* )
    (?: {FRACTION} \s*
      | (?P<note> \{{[^{{}}\#]*\}} | \(CF\ [^()\#]*\) ) \s* )?""",
    re.VERBOSE,
)
_RULE_WORDS = frozenset({"if", "then", "cf"})

_NOTE = regex(f"{BRACES}|{PARENTHESES}")
_PART_OF_A_RULE = regex(rf"^{keyword('AND|OR|(?ai:then)')}|{keyword('IF|THEN')}")
_PRIOR = regex(r"\bprior(?![^\W\d])", re.IGNORECASE)
_NOT = regex(keyword("NOT"))
_PUNCTUATION = regex("[{};]")
_ENDINGS = FULL_STOPS + ";"
_REMEMBERED_NOTES = 50_000


class FactReader:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._notes: dict[str | None, tuple[float, str | None]] = {None: (1.0, None)}

    def read_plain(self, line: str, place: Place) -> Told | None:
        """The quick way, for lines like `Mike has an alibi {cf 0.85}`. None for any other."""
        plain = _PLAIN.fullmatch(line)
        if plain is None:
            return None
        sentence, fraction, note = plain.groups()
        if not _RULE_WORDS.isdisjoint(sentence.lower().replace(",", " ").split()):
            return None
        if not (fraction or note) and self._settings.is_strict:
            check_sentence(Span(sentence, sentence, place))
        if fraction:
            return Told(trim(sentence), float(fraction) or 0.0, None, place)
        if (told := self._notes.get(note)) is None:
            if _PRIOR.search(note):
                return None
            told = self._read_notes([read_line(note, place)])
            if len(self._notes) < _REMEMBERED_NOTES:
                self._notes[note] = told
        cf, source = told
        return Told(trim(sentence), cf, source, place)

    def read(self, line: Span) -> Told:
        name, equals, _ = line.bare.partition("=")
        if equals and self._settings.declared and name.strip() in self._settings.declared.inputs:
            return Told(line.text, place=line.place)
        sentence, notes = _split(line)
        self._check(sentence)
        return Told(trim(sentence.text), *self._read_notes(notes), line.place)

    def read_prior(self, line: Span) -> Prior | None:
        """None for a line that gives no prior."""
        if not _PRIOR.search(line.bare):
            return None
        sentence, notes = _split(line)
        note = read_notes(notes, self._settings, (*EVIDENCE, "prior"), "a fact")
        if "prior" not in note:
            return None
        self._check(sentence)
        denial = _NOT.match(sentence.bare)
        pattern, denied = read_sentence(sentence.cut(denial.end()) if denial else sentence)
        return Prior(Not(pattern) if denied != bool(denial) else pattern, note["prior"], line.place)

    def _check(self, sentence: Span) -> None:
        if stray := _PART_OF_A_RULE.search(sentence.bare):
            hint = f"a rule reads: R1: IF ... THEN ...; if this is a fact, {USE_BRACKETS}"
            raise sentence.error(f"{stray[0]} stands outside any rule in {sentence}", hint)
        if mark := _PUNCTUATION.search(sentence.bare):
            hint = "a line holds one fact, and ends with its certainty, as in: it rains {cf 0.8}"
            raise sentence.error(f'"{mark[0]}" is out of place in {sentence}', hint)
        if not trim(sentence.text):
            raise sentence.error("there is no sentence on this line")
        if variables := [token for token in sentence.tokens() if isinstance(token, Variable)]:
            hint = "put a value in its place, or begin the line with IF if it is a rule"
            raise sentence.error(f"a fact cannot hold the variable {variables[0]}", hint)
        if self._settings.is_strict:
            check_sentence(sentence)

    def _read_notes(self, notes: list[Span]) -> tuple[float, str | None]:
        note = read_notes(notes, self._settings, EVIDENCE, "a fact")
        return sum(certainties(note, self._settings)), note.get("source")


def _split(line: Span) -> tuple[Span, list[Span]]:
    """A fact's sentence, and the notes that end its line."""
    end = len(line.bare.rstrip(_ENDINGS))
    notes = []
    for found in reversed(list(_NOTE.finditer(line.bare, 0, end))):
        if trim(line.bare[found.end() : end]):
            break
        notes.append(line.cut(*found.span()))
        end = found.start()
    return line.cut(0, end), notes[::-1]
