"""An interview in the trail. It is an engine's session: an answer is told, and an undo retracts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from credent.compiler.told import own_changes
from credent.engine.knowledge_engine import KnowledgeEngine, session_of
from credent.errors import CredentError
from credent.explanation.scenarios import Scenario
from credent.runtime import FactChange, no_calls


class InterviewTrail:
    def __init__(self, scenario: Scenario, audit: Any, context: Mapping[str, Any]) -> None:
        self._engine: KnowledgeEngine | None = None
        self._closed = False
        if audit is not None:
            program, options = scenario.program, scenario.options
            self._engine = KnowledgeEngine(
                program.ruleset,
                threshold=options.threshold,
                strict=options.strict,
                audit=audit,
                functions=no_calls(),
                context=context,
            )
            self._engine.reset()
            own = set(own_changes(program, options.strict))
            self.tell([change for change in scenario.changes() if change not in own])

    def tell(self, changes: Sequence[FactChange]) -> None:
        if self._closed:
            raise CredentError("this interview is closed")
        if self._engine is not None:
            session_of(self._engine).apply(changes)

    def withdraw(self, changes: Sequence[FactChange]) -> None:
        self.tell([change._replace(cf=None) for change in changes])

    def close(self) -> None:
        """Action rules fire only now, because an undo could not take them back."""
        engine, self._engine, self._closed = self._engine, None, True
        if engine is not None:
            with engine:
                engine.run()
