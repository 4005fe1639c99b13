"""Cases of a ruleset that is one straight line. They need no session."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from functools import lru_cache, partial
from typing import Any

from credent.compiler.decisions import Alternative
from credent.compiler.emit.straight import FloatDialect
from credent.compiler.inputs import Given, is_record
from credent.compiler.program import OneLine, Program, compiled
from credent.compiler.schemas import Location
from credent.compiler.told import own_changes
from credent.errors import CredentError
from credent.model.rules import Ruleset
from credent.runtime.beliefs.slots import Slots
from credent.values.kinds import shown
from credent.values.terms import read_certainty, read_threshold
from credent.values.thresholds import least_for

#: Each slot's certainty, whether a rule gave it evidence, the inputs given, and each name's value.
LineCase = tuple[list[float], list[int], Given | None, dict[str, Any]]


class LineRunner:
    def __init__(self, program: Program, whole: OneLine, told: list[float], own: Given) -> None:
        """`told` and `own` are what the rule files tell and give."""
        self.program, self.slot_of = program, whole.by_text
        self._code, self._line, self._read = whole.code, whole.line, whole.read
        self._settle, self._told, self._own = whole.code.functions[0], told, own
        self._least, self._has_data = least_for(program.ruleset.threshold), program.ruleset.has_data
        self._certainty = lru_cache(256, typed=True)(partial(read_certainty, terms=program.terms))
        top, slots = program.inputs.top, whole.code.plan.slots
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
                told[slot] = -1.0
        texts = program.vocabulary.proposition_texts
        #: A sentence of a choice needs a session, if it is told.
        self._tellable = {
            texts[table]: slots[table]
            for table in whole.tellable
            if table not in program.tables.chosen
        }

    def run(self, facts: dict[Any, Any], data: Any, threshold: float | None) -> LineCase | None:
        """None unless each fact is spelled as in a rule, and nothing fails. A session says why."""
        certainties, slots = self._told.copy(), self._tellable
        try:
            for sentence, cf in facts.items():
                if type(cf) is not float:
                    cf = float(cf) if isinstance(cf, float) else self._certainty(cf)
                if not -1.0 <= cf <= 1.0:
                    return None
                certainties[slots[sentence]] = cf
        except (KeyError, TypeError, CredentError):
            return None
        evidence = [0] * len(certainties)
        least = self._least if threshold is None else least_for(read_threshold(threshold))
        if not self._has_data:
            self._settle(certainties, evidence, least, self._line.cfs)
            return (certainties, evidence, None, {}) if data is None else None
        try:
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
            self._settle(certainties, evidence, least, self._line.cfs, named)
        except (CredentError, ArithmeticError, TypeError, ValueError):
            return None
        return (certainties, evidence, given, named) if given or data is None else None

    def in_dialect(self, dialect: type[FloatDialect]) -> LineRunner:
        other = copy(self)
        other._settle = dialect(self._line, self.program.convention).function()
        return other

    def conclusions(self, case: LineCase) -> Iterator[tuple[Location, float]]:
        return self._slots(case).conclusions()

    def is_contradicted(self, case: LineCase) -> bool:
        return self._slots(case).is_contradicted()

    def outputs(self, case: LineCase) -> dict[str, Any]:
        _, _, _, named = case
        outputs = {}
        for name in self.program.decisions:
            outputs[name] = value if type(value := named[name]) in _AS_THEY_ARE else shown(value)
        return outputs

    def winner(self, case: LineCase, output: str, threshold: float | None) -> Alternative | None:
        """The rule that gave a LET its value. The line does not keep it, so it is found again."""
        certainties, evidence, _, named = case
        decision, least = (
            self.program.decisions[output],
            least_for(threshold, self.program.ruleset.threshold),
        )
        slots = [self._code.plan.slots[table] for table in decision.tables]
        read = [certainties[at] for at in slots], [evidence[at] for at in slots]
        return decision.decide(named, *read, least)[0]

    def _slots(self, case: LineCase) -> Slots:
        slots = Slots(self._code, self._least, [])
        slots.certainties, slots.evidence, _, _ = case
        return slots

    def _given(self, data: Any) -> Given:
        if not self._own and (data is None or is_record(data)):
            return self._read(data)  # type: ignore[no-any-return]
        inputs = self.program.inputs
        return dict.fromkeys(inputs.top) | inputs.read_case(data, self._own, lambda chosen: False)


_AS_THEY_ARE = frozenset({str, int, bool, type(None)})


def line_runner(rules: Ruleset) -> LineRunner | None:
    """None unless the ruleset is one straight line, and its own facts are plain."""
    try:
        return rules.derived[LineRunner]  # type: ignore[no-any-return]
    except (KeyError, AttributeError):
        runner = _runner_for(compiled(rules))
        return rules.derived.setdefault(LineRunner, runner)  # type: ignore[no-any-return]


def _runner_for(program: Program) -> LineRunner | None:
    if (whole := program.one_line) is None:
        return None
    told = [0.0] * len(whole.by_text)
    for table, _, cf, source in own_changes(program, strict=False):
        is_plain = table in whole.tellable and table not in program.tables.chosen
        if not is_plain or cf is None or source is not None:
            return None
        told[whole.code.plan.slots[table]] = cf
    return LineRunner(program, whole, told, program.inputs.among(program.ruleset.facts))
