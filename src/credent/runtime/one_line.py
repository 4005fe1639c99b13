"""Cases that run as one straight line. They need no session."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from functools import lru_cache, partial
from typing import Any

from credent.compiler.bulk import by_table
from credent.compiler.decisions import Alternative
from credent.compiler.emit.records import case_reader
from credent.compiler.emit.straight import FloatDialect
from credent.compiler.inputs import Given, is_record
from credent.compiler.one_line import OneLine, one_line
from credent.compiler.program import Program, compiled
from credent.compiler.schemas import UNMENTIONED, Location
from credent.compiler.straight_lines import BeyondTheLine
from credent.compiler.told import own_changes
from credent.model.rules import Ruleset
from credent.runtime.beliefs.case_tables import NEEDS_A_SESSION, NOTHING, CaseTables
from credent.values.kinds import shown
from credent.values.merging import Contradicted
from credent.values.terms import read_certainty, read_threshold
from credent.values.thresholds import least_for

#: Each slot's certainty, whether a rule gave it evidence, the inputs given, each name's value, and
#: the tables, if the rules have any.
LineCase = tuple[list[float], list[int], Given | None, dict[str, Any], CaseTables | None]

Known = list[dict[Any, float]]

#: From this many facts on, a session is as fast. Then no time is risked on a line that may give up.
_FACTS_WORTH_A_SESSION = 1000


class LineRunner:
    def __init__(self, whole: OneLine) -> None:
        self.whole, program = whole, whole.program
        self.program, self.slot_of = program, whole.by_text
        self._read, self._settle = case_reader(program.inputs), whole.settle
        self._least, self._has_data = least_for(program.ruleset.threshold), program.ruleset.has_data
        self._certainty = lru_cache(256, typed=True)(partial(read_certainty, terms=program.terms))
        top, slots, chosen = program.inputs.top, whole.slots, program.tables.chosen
        #: A sentence of a choice needs a session, if it is told.
        self._tellable = {table: slot for table, slot in slots.items() if table not in chosen}
        texts = program.vocabulary.proposition_texts
        self._by_text = {texts[table]: slot for table, slot in self._tellable.items()}
        #: What the rule files tell and give.
        self._told, self._known = [0.0] * len(slots), [NOTHING] * (whole.size * whole.has_tables)
        self._own = program.inputs.own
        for table, key, cf, source in own_changes(program, strict=False):
            if cf is None or source is not None:
                raise BeyondTheLine
            self._tell(self._told, self._known, table, key, cf)
        self._filled = [table for table, told in enumerate(self._known) if told is not NOTHING]
        self._untouched = program.vocabulary.sentences.keys() - slots - {*self._filled}
        self._split, self._outputs = program.vocabulary.split, tuple(program.decisions)
        self._defaults = [
            (n, each.unless_given) for n, each in top.items() if each.default is not None
        ]
        #: For each `one of`, the slot of each choice, and those to deny if it has a value.
        self._choices: list[tuple[str, dict[Any, int], list[int]]] = []
        for name, sentences in program.tables.choices.items():
            places = {choice: slots[table] for choice, (table, _) in sentences.items()}
            may_lack = top[name].optional and top[name].default is None
            self._choices.append((name, places, [*places.values()] if may_lack else []))
            for slot in () if may_lack else places.values():
                self._told[slot] = -1.0

    def run(
        self, facts: dict[Any, Any], data: Any, threshold: float | None, strict: bool = True
    ) -> LineCase | None:
        """None if anything fails, or the case needs what only a session has."""
        certainties, known = self._told.copy(), self._known and self._own_tables()
        try:
            if facts:
                if len(facts) <= len(certainties):
                    self._tell_each(certainties, known, facts, strict)
                elif len(facts) < _FACTS_WORTH_A_SESSION or not self.whole.line.may_give_up:
                    self._tell_many(certainties, known, facts, strict)
                else:
                    return None
            return self._settled(certainties, known, data, threshold)
        except NEEDS_A_SESSION:
            return None

    def run_located(
        self, facts: Iterable[tuple[Location, float]], data: Any, threshold: float | None
    ) -> LineCase | None:
        """As `run`, for facts that have been read and checked."""
        certainties, known = self._told.copy(), self._known and self._own_tables()
        try:
            for (table, key), cf in facts:
                self._tell(certainties, known, table, key, cf)
            return self._settled(certainties, known, data, threshold)
        except NEEDS_A_SESSION:
            return None

    def certainty_of(self, case: LineCase, text: str) -> float | None:
        """None if only a session can say."""
        if reading := self._split(text):
            table, key, sign = reading
        else:
            table, key, sign = self.program.vocabulary.read(text)
            # A conclusion may hold a word in quotes, which its text shows without them.
            if table == UNMENTIONED or self.program.vocabulary.respells_any(text.split()):
                return None
        if table in self.whole.slots:
            return case[0][self.whole.slots[table]] * sign or 0.0
        return case[-1].known[table].get(key, 0.0) * sign or 0.0  # type: ignore[union-attr]

    def in_dialect(self, dialect: type[FloatDialect]) -> LineRunner:
        other = copy(self)
        other._settle = dialect(self.whole.line, self.program.convention).function()
        return other

    def conclusions(self, case: LineCase) -> Iterator[tuple[Location, float]]:
        certainties, evidence, _, _, tables = case
        yield from self.whole.line.conclusions(certainties, evidence)
        yield from () if tables is None else tables.conclusions()

    def count_conclusions(self, case: LineCase) -> int:
        _, evidence, _, _, tables = case
        in_tables = 0 if tables is None else tables.count_conclusions()
        return in_tables + sum(map(bool, evidence[self.whole.line.concluded]))

    def is_contradicted(self, case: LineCase) -> bool:
        certainties, _, _, _, tables = case
        in_tables = tables is not None and tables.is_contradicted()
        return in_tables or Contradicted in map(type, certainties)

    def outputs(self, case: LineCase) -> dict[str, Any]:
        _, _, _, named, _ = case
        outputs = {}
        for name in self._outputs:
            outputs[name] = value if type(value := named[name]) in _AS_THEY_ARE else shown(value)
        return outputs

    def winner(self, case: LineCase, output: str, threshold: float | None) -> Alternative | None:
        """The rule that gave a LET its value. The line does not keep it, so it is found again."""
        certainties, evidence, _, named, tables = case
        decision, least = (
            self.program.decisions[output],
            least_for(threshold, self.program.ruleset.threshold),
        )
        slots = [self.whole.slots[table] for table in decision.tables]
        read = [certainties[at] for at in slots], [evidence[at] for at in slots]
        return decision.decide(named, *read, least, tables)[0]

    def _tell_each(self, certainties: list[float], known: Known, facts: Any, strict: bool) -> None:
        slots = self._by_text
        for sentence, cf in facts.items():
            if type(cf) is not float or not (cf >= -1.0 and cf <= 1.0):
                cf = self._checked(cf)
            try:
                certainties[slots[sentence]] = cf
                continue
            except KeyError:
                pass
            table, key, cf, _ = self._change(sentence, cf)
            if strict or table != UNMENTIONED:
                self._tell(certainties, known, table, key, cf)

    def _tell_many(self, certainties: list[float], known: Known, facts: Any, strict: bool) -> None:
        for table, told in by_table(self.program, facts, self._change).items():
            if table in self._untouched and all(told.values()):
                known[table] = told
            elif strict or table != UNMENTIONED:
                for key, cf in told.items():
                    self._tell(certainties, known, table, key, cf)

    def _checked(self, cf: Any) -> float:
        return float(cf) if isinstance(cf, float) and -1.0 <= cf <= 1.0 else self._certainty(cf)

    def _change(self, sentence: Any, cf: Any) -> Any:
        if type(sentence) is not str:
            raise BeyondTheLine
        table, key, sign = self._split(sentence) or self.program.vocabulary.read(sentence)
        return table, key, self._checked(cf) * sign, None

    def _own_tables(self) -> Known:
        known = self._known.copy()
        for table in self._filled:
            known[table] = known[table].copy()
        return known

    def _tell(
        self, certainties: list[float], known: Known, table: int, key: Any, cf: float
    ) -> None:
        if table in self._tellable:
            certainties[self._tellable[table]] = cf
        elif table == UNMENTIONED or table in self.whole.slots:
            raise BeyondTheLine
        elif not cf:
            # A 0 is no evidence, and it replaces what was told before.
            known[table].pop(key, None)
        elif known[table] is NOTHING:
            known[table] = {key: cf}
        else:
            known[table][key] = cf

    def _settled(
        self, certainties: list[float], known: Known, data: Any, threshold: float | None
    ) -> LineCase | None:
        least = self._least if threshold is None else least_for(read_threshold(threshold))
        given, named = None, _NO_NAMES
        if self._has_data:
            given = self._read(data) if type(data) is dict and not self._own else self._given(data)
            named = given.copy()
            for name, default in self._defaults:
                if named[name] is None:
                    named[name] = default
            for name, places, denied in self._choices:
                if (choice := named[name]) is not None:
                    for slot in denied:
                        certainties[slot] = -1.0
                    certainties[places[choice]] = 1.0
        evidence = [0] * len(certainties)
        tables = CaseTables(self.whole, known, named) if known else None
        self._settle(certainties, evidence, least, named, tables)
        return (certainties, evidence, given, named, tables) if given or data is None else None

    def _given(self, data: Any) -> Given:
        if not self._own and (data is None or is_record(data)):
            return self._read(data)  # type: ignore[no-any-return]
        inputs = self.program.inputs
        return dict.fromkeys(inputs.top) | inputs.read_case(data, self._own, lambda chosen: False)


class LineStatements:
    """What an `Inspector` says of the statements in a session."""

    def __init__(self, runner: LineRunner, case: LineCase) -> None:
        self.program, self._slots = runner.program, runner.whole.slots
        self._certainties, self._evidence, _, _, self._tables = case

    def keys(self, table: int, columns: Mapping[int, Any]) -> Iterable[Any]:
        if (slot := self._slots.get(table)) is not None:
            return [()] if self._certainties[slot] or self._evidence[slot] else []
        width = self.program.vocabulary.schemas[table].width
        return () if self._tables is None else self._tables[table].keys_with(columns, width)

    def certainty(self, location: Location) -> float:
        table, key = location
        if (slot := self._slots.get(table)) is not None:
            return self._certainties[slot] or 0.0
        return (self._tables is not None and self._tables.known[table].get(key)) or 0.0


_NO_NAMES: dict[str, Any] = {}
_AS_THEY_ARE = frozenset({str, int, bool, type(None)})


def line_runner(rules: Ruleset) -> LineRunner | None:
    """None unless the ruleset can run as one line, and its own facts have no sources."""
    try:
        return rules.derived[LineRunner]  # type: ignore[no-any-return]
    except (KeyError, AttributeError):
        runner = _runner_for(compiled(rules))
        return rules.derived.setdefault(LineRunner, runner)  # type: ignore[no-any-return]


def _runner_for(program: Program) -> LineRunner | None:
    try:
        return None if (whole := one_line(program)) is None else LineRunner(whole)
    except BeyondTheLine:
        return None
