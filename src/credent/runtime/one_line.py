"""One case of a ruleset that is one straight line. It needs no session."""

from __future__ import annotations

from typing import Any

from credent.compiler.formulas.compiled import Unworkable
from credent.compiler.inputs import Given
from credent.compiler.program import OneLine, Program
from credent.compiler.told import own_changes
from credent.errors import CredentError
from credent.runtime.beliefs.slots import Slots
from credent.runtime.options import Options
from credent.values.thresholds import least_for

#: The slots, the slot of each sentence, the inputs that were given, and the value of each name.
LineCase = tuple[Slots, dict[str, int], Given | None, dict[str, Any]]


def run_line(
    program: Program, facts: dict[Any, Any], data: Any, options: Options
) -> LineCase | None:
    """None unless each fact is spelled as in a rule, and nothing fails. A session then says why."""
    whole = program.one_line
    if whole is None:
        return None
    told, slots = [0.0] * len(whole.by_text), whole.by_text
    own = own_changes(program, options.strict) if program.ruleset.facts else ()
    for table, key, cf, source in own:
        if key or cf is None or source is not None or table in program.tables.chosen:
            return None
        told[whole.code.plan.slots[table]] = cf
    try:
        for sentence, cf in facts.items():
            if type(cf) is not float:
                if type(cf) is not int or abs(cf) > 1:
                    return None
                cf = float(cf)
            if not -1.0 <= cf <= 1.0:
                return None
            told[slots[sentence]] = cf
    except KeyError:
        return None
    least = least_for(options.threshold, program.ruleset.threshold)
    if data is None and not program.ruleset.has_data:
        result = Slots(whole.code, least, told)
        result.run(whole.line)
        return result, slots, None, {}
    if len(own) < len(program.ruleset.facts) or _tells_a_choice(program, facts):
        return None
    try:
        return _with_data(program, whole, told, least, data)
    except (CredentError, Unworkable):
        return None


def _tells_a_choice(program: Program, facts: dict[Any, Any]) -> bool:
    tables = (program.vocabulary.propositions[sentence][0] for sentence in facts)
    return bool(facts) and any(table in program.tables.chosen for table in tables)


def _with_data(
    program: Program, whole: OneLine, told: list[float], least: float, data: Any
) -> LineCase:
    inputs, slots = program.inputs, whole.code.plan.slots
    given = inputs.read_case(data, {}, lambda chosen: False)
    named = {name: given.get(name, each.unless_given) for name, each in inputs.top.items()}
    for name, sentences in program.tables.choices.items():
        for choice, (table, _) in sentences.items() if named[name] is not None else ():
            told[slots[table]] = 1.0 if choice == named[name] else -1.0
    result = Slots(whole.code, least, told)
    whole.code.functions[0](result.certainties, result.evidence, least, whole.line.cfs, named)
    return result, whole.by_text, given, named
