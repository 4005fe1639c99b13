"""Reads cases from a text or a table.

A text has the fact lines of the rule language, between CASE and EXPECT lines. A table has a row for
each case, under a header of sentences and names.
"""

from __future__ import annotations

import os
import re

from attrs import define, field

from credent.authoring.cases.judges import Judge, judge_for
from credent.authoring.cases.records import Expectation, ExpectedOutput, ExpertCase
from credent.errors import CredentError, Place
from credent.files import FilePath, read_text
from credent.language.declarations import Declared
from credent.language.facts import FactReader
from credent.language.lines import HIDDEN, Span, read_line, split_lines
from credent.language.notes import BRACES, PARENTHESES
from credent.language.settings import SETTING, Settings
from credent.model.inputs import NAME, name_key
from credent.model.rules import Ruleset, Told
from credent.model.statements import FULL_STOPS, quote, trim
from credent.tabular.cells import is_unknown
from credent.tabular.files import is_table, read_grid
from credent.tabular.grid import Grid, Row
from credent.values.terms import read_certainty, read_threshold

# Without capitals it takes a colon, because a fact may begin with `case` or `expect`.
_KEYWORD = re.compile(
    rf"(?:(?P<capitals>CASE|EXPECT|THRESHOLD)(?![^\s:={HIDDEN}])"
    r"|(?P<colon>(?ai:case|expect))(?=(?:\s*\d+)?\s*:))[\s:=]*"
)
_NOTE = re.compile(rf"(?P<note>{BRACES}|{PARENTHESES})[;{FULL_STOPS}]?$")
_KEY = re.compile(r"^(?ai:cf|probability)(?![^\W\d])[\s=:]*")
_OUTPUT = re.compile(rf"({NAME})\s*==?")
_EXAMPLE = "EXPECT the accused is guilty {cf 0.77}"

_EXPECT_HEADING = re.compile(r"(?ai:expect)[\s:]+")
_NAME_HEADINGS = ("case", "name", "id")
_NOTE_HEADINGS = ("note", "notes", "comment", "comments", "remark", "remarks", "description")


def load_cases(path: FilePath, rules: Ruleset, encoding: str | None = None) -> list[ExpertCase]:
    """The cases of a text file or a table, checked against the rules."""
    if is_table(path):
        return _table_cases(rules, read_grid(path, encoding=encoding))
    return parse_cases(read_text(path, encoding), rules, os.fspath(path))


def parse_cases(text: str, rules: Ruleset, name: str = "<cases>") -> list[ExpertCase]:
    """The cases of a text. Errors give `name` as their file."""
    reader = _CaseReader(rules, name)
    for number, line in enumerate(split_lines(text, name), 1):
        place = Place(name, number)
        try:
            reader.read(read_line(line, place))
        except CredentError as error:
            raise error.at(place) from None
    return reader.cases()


@define
class _CaseDraft:
    name: str
    place: Place
    threshold: float | None = None
    facts: list[Told] = field(factory=list)
    expectations: list[Expectation | ExpectedOutput] = field(factory=list)
    #: An EXPECT stood alone, as a heading over the rest of the case.
    under_heading: bool = False


class _CaseReader:
    def __init__(self, rules: Ruleset, name: str) -> None:
        self._judge = judge_for(rules)
        self._facts = FactReader(Settings.of(rules))
        self._declared = Declared.of(rules)
        #: What stands above the first CASE, and then each case.
        self._blocks = [_CaseDraft(os.path.basename(name), Place(name))]

    def read(self, line: Span) -> None:
        block, found = self._blocks[-1], _KEYWORD.match(line.bare)
        keyword = found and (found["capitals"] or found["colon"].upper())
        rest = line.cut(found.end()) if found else line
        if keyword == "CASE":
            name = rest.text.rstrip(": ") or str(len(self._blocks))
            self._blocks.append(_CaseDraft(name, line.place))
        elif keyword == "THRESHOLD":
            if block.threshold is not None:
                raise line.error("the threshold is given twice", "keep one")
            block.threshold = read_threshold(rest.text)
        elif not rest.text:
            block.under_heading = block.under_heading or keyword == "EXPECT"
        elif keyword or block.under_heading:
            block.expectations.append(self._expectation(rest))
        elif SETTING.match(line.bare):
            raise line.error(f"{line} belongs with the rules", "move it there")
        elif block.expectations:
            hint = "begin it with EXPECT, move it up if it is a fact, or put a CASE line above it"
            raise line.error(f"{line} stands after what the case expects", hint)
        else:
            block.facts.append(self._facts.read(line))

    def cases(self) -> list[ExpertCase]:
        shared, *blocks = self._blocks
        if not blocks:
            return [self._case(shared, _CaseDraft("", shared.place))]
        for early in shared.expectations:
            hint = "put a CASE line above it; only facts and THRESHOLD are shared by all cases"
            raise CredentError("this EXPECT stands before the first CASE", early.place, hint)
        return [self._case(block, shared) for block in blocks]

    def _case(self, block: _CaseDraft, shared: _CaseDraft) -> ExpertCase:
        subjects = self._judge.subjects(shared.facts)
        own = set(self._judge.subjects(block.facts))
        if not block.expectations:
            cause = f'the case "{block.name}" expects nothing, so it could never fail'
            raise CredentError(cause, block.place, f"end it with a line like: {_EXAMPLE}")
        kept = [fact for fact, subject in zip(shared.facts, subjects) if subject not in own]
        threshold = shared.threshold if block.threshold is None else block.threshold
        facts = (*kept, *block.facts)
        return ExpertCase(block.name, facts, tuple(block.expectations), threshold, block.place)

    def _expectation(self, line: Span) -> Expectation | ExpectedOutput:
        """Like a fact, an expectation without a cf means 1."""
        if self._declared and (output := _OUTPUT.match(line.bare)):
            if _NOTE.search(line.bare):
                raise line.error("a value has no certainty", "put text that has brackets in quotes")
            return self._judge.output(output[1], trim(line.cut(output.end()).text), line.place)
        note = _NOTE.search(line.bare)
        inside = line.cut(*note.span("note")).cut(1, -1) if note else None
        told = self._facts.read(line.cut(0, note.start()) if note else line)
        if told.cf != 1.0 or told.source is not None:
            raise line.error("an expectation has one number or term", f"for example: {_EXAMPLE}")
        expected = "1" if inside is None else _KEY.sub("", inside.text)
        return self._judge.expectation(told.sentence, expected, line.place)


def _table_cases(rules: Ruleset, grid: Grid) -> list[ExpertCase]:
    if not (grid.rows and any(map(_EXPECT_HEADING.match, grid.headings))):
        hint = "give each case a row, and head a column like: EXPECT the accused is guilty"
        raise CredentError("the table holds no expectations", grid.place(grid.header), hint)
    judge, declared = judge_for(rules), Declared.of(rules)
    return [_row_case(grid, row, judge, declared) for row in grid.rows]


def _row_case(grid: Grid, row: Row, judge: Judge, declared: Declared) -> ExpertCase:
    """A blank cell tells nothing, and expects nothing."""
    place, names, facts = grid.place(row), [], []
    expectations: list[Expectation | ExpectedOutput] = []
    for column, (heading, cell) in enumerate(zip(grid.headings, row.cells)):
        keyword = _EXPECT_HEADING.match(heading)
        name = _name_in(heading[keyword.end() :] if keyword else heading, declared)
        is_input = not keyword and name in declared.inputs
        if not cell or (heading.casefold() in _NOTE_HEADINGS and not is_input):
            continue
        with grid.blaming(row, column):
            if is_input:
                # A line loses the full stop that ends it, and a cell must not.
                text = cell if trim(cell) == cell else quote(cell)
                facts.append(Told(f"{name} = {text}", place=place))
                judge.subjects([Told(facts[-1].sentence)])
            elif keyword and name in declared.outputs:
                expectations.append(judge.output(name, cell, place))
            elif heading.casefold() in _NAME_HEADINGS:
                names.append(cell)
            elif keyword:
                if not is_unknown(cell, judge.terms):
                    expectations.append(judge.expectation(heading[keyword.end() :], cell, place))
            elif not is_unknown(cell, judge.terms):
                # A column that is no sentence is refused for that, whatever its cells hold.
                judge.subjects([Told(heading)])
                facts.append(Told(heading, read_certainty(cell, judge.terms), None, place))
    judge.subjects(facts)
    if not expectations:
        hint = "fill one of its EXPECT cells"
        raise CredentError("this case expects nothing, so it could never fail", place, hint)
    name = " ".join(names) or f"row {row.number}"
    return ExpertCase(name, tuple(facts), tuple(expectations), None, place)


def _name_in(heading: str, declared: Declared) -> str:
    """The input or LET that a heading names, in any letter case and with a space for a `_`."""
    if heading in declared.inputs or heading in declared.outputs:
        return heading
    return declared.names.get(name_key(heading), heading)
