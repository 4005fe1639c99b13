"""A result as plain data, which the commands print as JSON and the service answers with."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from credent.compiler.captions import advice_for
from credent.compiler.program import compiled
from credent.consultation import Result
from credent.events import ActionFired
from credent.model.rules import Ruleset
from credent.values.terms import term_for


def result_as_data(rules: Ruleset, result: Result) -> dict[str, Any]:
    data = outcome_as_data(rules, result, result, result.outputs)
    data["actions"] = [*map(action_as_data, result.actions)]
    return data if rules.measures is None else data | {"measures": rules.measures}


def outcome_as_data(
    rules: Ruleset, result: Result, conclusions: Mapping[str, float], outputs: Mapping[str, Any]
) -> dict[str, Any]:
    """With only these of its conclusions and outputs."""
    listed = [{"statement": s, "cf": cf, "term": term_for(cf)} for s, cf in conclusions.items()]
    for each, (statement, cf) in zip(listed, conclusions.items()) if rules.advice else ():
        if advice := advice_for(compiled(rules), statement, cf):
            each["advice"] = advice
    data = {"conclusions": listed, "contradictions": contradictions_as_data(result)}
    if not rules.has_data:
        return data
    # Reasons take a session, which a case that ran as one line has not had yet.
    has_reasons = rules.kept(_has_reasons, _has_reasons, rules)
    reasons = {name: result.reasons(name) if has_reasons else [] for name in outputs}
    return data | {"outputs": outputs, "reasons": reasons}


def _has_reasons(rules: Ruleset) -> bool:
    return any(getattr(each, "reason", None) for each in rules.rules)


def contradictions_as_data(result: Result) -> list[dict[str, Any]]:
    return [{**each._asdict(), "statement": str(each.statement)} for each in result.contradictions]


def action_as_data(action: ActionFired) -> dict[str, Any]:
    return {"rule": action.rule.name, "bindings": dict(action.bindings)}


def worth_showing(conclusions: Mapping[str, float], has_outputs: bool) -> dict[str, float]:
    """Without those at 0, unless nothing else was concluded."""
    others = {statement: cf for statement, cf in conclusions.items() if cf}
    return others if others or has_outputs else dict(conclusions)
