"""One case, from facts and data to conclusions and outputs."""

from __future__ import annotations

from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping, ValuesView
from functools import cache, cached_property
from importlib import import_module
from itertools import islice
from typing import TYPE_CHECKING, Any

from credent.compiler.captions import advice_for
from credent.compiler.inputs import Given
from credent.compiler.program import Program, compiled
from credent.compiler.schemas import Location
from credent.compiler.told import FactChange
from credent.errors import CredentError
from credent.events import ActionFired, Contradiction, Listener
from credent.model.expressions import spell_constant
from credent.model.rules import Ruleset
from credent.runtime.actions import run_case
from credent.runtime.inspection import Inspector
from credent.runtime.one_line import LineCase, LineRunner, LineStatements, line_runner
from credent.runtime.options import FIRING_LIMIT, Options
from credent.runtime.own_texts import OwnTexts
from credent.runtime.queries import Statements, find, reasons
from credent.runtime.recording import Recorder
from credent.runtime.session import Session
from credent.runtime.telling import Facts
from credent.values.terms import ranked, term_for

if TYPE_CHECKING:
    from credent.runtime.recorded_line import RecordedLine
    from credent.trail import Audit

#: How many conclusions a notebook shows.
_SHOWN = 100


class Result(Mapping[str, float]):
    """The conclusions and their certainties, the most certain first.

    Looking up answers for any statement that the rules speak of, with 0.0 where nothing is known.
    """

    #: The facts as the host gave them, where action rules may have changed them since.
    given: Facts | None = None

    #: The id of its session in the trail, if it has one.
    session_id: str | None = None

    def __init__(self, session: Session, given: Facts | None = None) -> None:
        self.session, self.given = session, given
        session.own_texts = OwnTexts(session.beliefs)
        self._split, self._certainty = session.program.vocabulary.split, session.beliefs.certainty

    def __getitem__(self, statement: str) -> float:
        # A statement that is not found so may yet be a conclusion's own text.
        if type(statement) is str and (reading := self._split(statement)):
            table, key, _ = reading
            if certainty := self._certainty(table, key):
                return certainty
        return self.session.certainty(statement)

    def __iter__(self) -> Iterator[str]:
        return iter(self._ranked)

    def __len__(self) -> int:
        return self.session.beliefs.count_conclusions()

    def __contains__(self, statement: object) -> bool:
        try:
            return isinstance(statement, str) and self._spelled(statement) in self._ranked
        except CredentError:
            return False

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickled as the facts that stand, so that worker processes can return it."""
        session = self.session
        options, told = session.options._replace(functions=None), list(session.beliefs.all_told())
        rest = self.actions, self.given, session.beliefs.given(), self.session_id
        left_open = session.beliefs.left_open
        return _unpickled, (session.program.ruleset, options, told, *rest, left_open)

    def __repr__(self) -> str:
        outputs = f", outputs={self.outputs!r}" if self.outputs else ""
        return f"Result({self._ranked!r}{outputs})"

    def _repr_html_(self) -> str:
        from html import escape

        cells = ((escape(text), cf, term_for(cf)) for text, cf in islice(self.items(), _SHOWN))
        rows = "".join(f"<tr><td>{s}</td><td>{cf:+.3f}</td><td>{t}</td></tr>" for s, cf, t in cells)
        more = f"<caption>the first {_SHOWN} of {len(self):,}</caption>" * (len(self) > _SHOWN)
        table = f"<table>{more}<tr><th>conclusion</th><th>cf</th><th>term</th></tr>{rows}</table>"
        values = ((escape(name), escape(spell_constant(v))) for name, v in self.outputs.items())
        rows = "".join(f"<tr><td>{name}</td><td>{value}</td></tr>" for name, value in values)
        return (rows and f"<table><tr><th>output</th><th>value</th></tr>{rows}</table>") + table

    def items(self) -> ItemsView[str, float]:
        return self._ranked.items()

    def values(self) -> ValuesView[float]:
        return self._ranked.values()

    def reasons(self, goal: str, /, **parameters: Any) -> list[str]:
        """The `{reason}` texts behind a LET, or on the side of a statement's certainty."""
        return reasons(self.session, goal, parameters)

    def advice(self, conclusion: str) -> str | None:
        """What the ADVICE lines say of a conclusion, if the evidence is for it."""
        cf = self[conclusion]
        return (
            advice_for(self._program, self._spelled(conclusion), cf) if conclusion in self else None
        )

    def find(self, sentence: str, /, **parameters: Any) -> list[tuple[dict[str, Any], float]]:
        """The values of its variables for each statement that fits, the most certain first."""
        return find(self._statements(), sentence, parameters)

    @property
    def outputs(self) -> dict[str, Any]:
        """The value of each LET, with None for a missing one."""
        return self.session.beliefs.outputs()

    @property
    def contradictions(self) -> list[Contradiction]:
        return self.session.beliefs.contradictions()

    @property
    def actions(self) -> list[ActionFired]:
        """The action rules that fired, in order."""
        return list(self.session.actions or ())

    @property
    def measures(self) -> str | None:
        """The convention by which MB and MD made certainties, or None if the rules have neither."""
        return self._program.ruleset.measures

    @property
    def _program(self) -> Program:
        return self.session.program

    @cached_property
    def _ranked(self) -> dict[str, float]:
        text = self._program.vocabulary.text
        return ranked({text(*at): cf for at, cf in self._conclusions()})

    def _conclusions(self) -> Iterator[tuple[Location, float]]:
        return self.session.beliefs.conclusions()

    def _statements(self) -> Statements:
        return Inspector(self.session)

    def _spelled(self, statement: str) -> str:
        if statement in self._ranked:
            return statement
        table, key, _ = self._program.vocabulary.read(statement)
        return str(self._program.vocabulary.statement(table, key))


class _LineResult(Result):
    """Of a case that ran as one line. It builds a session only if someone asks why."""

    def __init__(self, runner: LineRunner, case: LineCase, facts: Any, options: Any) -> None:
        self._runner, self._case, self._facts, self._options = runner, case, facts, options

    @cached_property
    def session(self) -> Session:  # type: ignore[override]
        _, _, inputs, _, _ = self._case
        session = Session(self._runner.program, Options(*self._options).checked())
        run_case(session, self._facts, data=inputs)
        session.own_texts = OwnTexts(session.beliefs)
        return session

    @property
    def given(self) -> Facts | None:  # type: ignore[override]
        return self._facts.copy() if self._runner.program.branches else None

    @property
    def outputs(self) -> dict[str, Any]:
        return self._runner.outputs(self._case)

    def __getitem__(self, statement: str) -> float:
        if type(statement) is str:
            if (slot := self._runner.slot_of.get(statement)) is not None:
                return self._case[0][slot] or 0.0
            if (certainty := self._runner.certainty_of(self._case, statement)) is not None:
                return certainty
        return self.session.certainty(statement)

    def __len__(self) -> int:
        return self._runner.count_conclusions(self._case)

    @property
    def contradictions(self) -> list[Contradiction]:
        return super().contradictions if self._runner.is_contradicted(self._case) else []

    @property
    def actions(self) -> list[ActionFired]:
        *_, tables = self._case
        return super().actions if tables is not None and tables.has_acted else []

    @property
    def _program(self) -> Program:
        return self._runner.program

    def _conclusions(self) -> Iterator[tuple[Location, float]]:
        return self._runner.conclusions(self._case)

    def _statements(self) -> Statements:
        # The line drops what no rule mentions.
        is_strict = Options(*self._options).strict
        return LineStatements(self._runner, self._case) if is_strict else super()._statements()


def consult(
    rules: Ruleset,
    facts: Facts | None = None,
    *,
    data: Any = None,
    threshold: float | None = None,
    strict: bool = True,
    audit: Audit = None,
    functions: Mapping[str, Callable[..., object]] | None = None,
    context: Mapping[str, Any] | None = None,
    listener: Listener | None = None,
    firing_limit: int = FIRING_LIMIT,
) -> Result:
    """What a fresh engine concludes after `reset`, these inputs and facts, and `run`.

    `data` is a record with the inputs: a mapping, a dataclass, or an attrs or pydantic object.
    """
    chosen = threshold, strict, functions, firing_limit
    facts = {} if facts is None else facts.copy() if type(facts) is dict else facts
    is_plain = audit is None and listener is None and type(facts) is dict
    if functions is not None or firing_limit is not FIRING_LIMIT:
        # A line does not count the actions that it fires.
        is_limited = Options(*chosen).checked().firing_limit < FIRING_LIMIT
        is_plain &= not (is_limited and compiled(rules).branches)
    line = is_plain and line_runner(rules)
    if line and (case := line.run(facts, data, threshold, strict)):  # type: ignore[arg-type]
        return _LineResult(line, case, facts, chosen)
    program, options = compiled(rules), Options(*chosen).checked()
    if audit is not None and listener is None and type(facts) is dict:
        whole = _recorded_whole(rules, facts, data, options, audit, context)
        if whole is not None:
            return whole
    recorder = Recorder.wanted(audit, listener, rules, options, context)
    if recorder:
        recorder.is_one_case = True
    session = Session(program, options, recorder)
    given = _copied(facts) if program.branches else None
    try:
        run_case(session, facts if given is None else given, data=data)
        if recorder:
            recorder.begin()
    except BaseException as error:
        if recorder:
            recorder.fail(error)
        raise
    finally:
        session.end()
    result = Result(session, given)
    if recorder and recorder.log:
        result.session_id = recorder.log.id
    return result


def _recorded_whole(
    rules: Ruleset, facts: Any, data: Any, options: Options, audit: Any, context: Any
) -> Result | None:
    line = _recorded_line()(rules, audit)
    if line is None or not (done := line.run(facts, data, options, audit, context)):
        return None
    case, session_id = done
    result = _LineResult(line.runner, case, facts, options)
    result.session_id = session_id
    return result


@cache
def _recorded_line() -> Callable[[Ruleset, Any], RecordedLine | None]:
    """The trail's modules are loaded only when there is a trail."""
    import_module("credent.trail")  # First, as any other thread does, or two could deadlock.
    from credent.runtime.recorded_line import recorded_line

    return recorded_line


def _copied(facts: Facts) -> Facts:
    if isinstance(facts, (str, bytes)) or not isinstance(facts, Iterable):
        return facts
    return dict(facts) if isinstance(facts, Mapping) else list(facts)


def _unpickled(
    rules: Ruleset,
    options: Options,
    told: list[FactChange],
    actions: list[ActionFired],
    given: Any,
    inputs: Given,
    session_id: str | None,
    left_open: frozenset[str] | None,
) -> Result:
    session = Session(compiled(rules), options)
    session.set_inputs(inputs)
    session.beliefs.leave_open(left_open)
    session.apply(told)
    session.actions = actions
    result = Result(session, given)
    result.session_id = session_id
    return result
