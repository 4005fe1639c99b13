"""Working memory: the plain facts, each of which is present or absent."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from credent.compiler.schemas import UNMENTIONED
from credent.errors import InvalidFact, MissingFact
from credent.experta_compat.bases import BaseFact, watchers
from credent.experta_compat.facts import check_fact, modified, statement_of
from credent.runtime.agenda.alpha_memory import Rows
from credent.runtime.agenda.fact_layout import FactLayout
from credent.runtime.agenda.layout_code import code_for
from credent.runtime.agenda.matcher import Matcher
from credent.runtime.beliefs.store import Beliefs

_FACTS = watchers.FACTS
_put = dict.__setitem__
_FEWEST_TO_PRUNE = 256

#: After this many changes of one kind, a layout gets code for them. Writing it costs about as much.
FREQUENT = 100

#: A fact that has been checked and matched: id, fact, layout, content, and its rows.
Admission = tuple[int, Any, FactLayout, Any, Rows]

#: Hears of a change before it is made: the fact that comes and the one that goes, or None.
Record = Callable[[Any, Any], None] | None


class WorkingMemory:
    """`admit` does all that can fail, so that `insert` cannot leave a fact half declared."""

    def __init__(self, facts: Any, matcher: Matcher, beliefs: Beliefs) -> None:
        #: Experta's list of facts, which also counts the ids.
        self.facts = facts
        self.matcher, self._beliefs = matcher, beliefs
        self.admitted: dict[int, Any] = {}
        self.layout_of: dict[int, FactLayout] = {}
        self._layouts: dict[tuple[Any, ...], FactLayout] = {}
        self._counts: dict[tuple[Any, ...], dict[Any, int]] = {}
        #: How many facts stand behind each statement that inference rules read.
        self._statements: dict[tuple[int, Any], int] = {}
        self._prune_at = _FEWEST_TO_PRUNE

    def layout(self, fact: Any, may_prune: bool = True) -> FactLayout:
        """`may_prune` must be false while an admitted fact is not yet inserted."""
        try:
            return self._layouts[(type(fact), *fact)]
        except (KeyError, TypeError):
            check_fact(fact)
        if may_prune:
            self._prune()
        plan = self.matcher.program.layout_plan(type(fact), *fact)
        counts = self._counts.setdefault((plan.form.kind, frozenset(plan.form.names)), {})
        layout = self._layouts[(type(fact), *fact)] = FactLayout(plan, counts, self.matcher)
        return layout

    def declare(self, fact: Any, layout: FactLayout, record: Record) -> Any:
        self._count(layout, "declare")
        if (admission := self._admit(fact, layout, self.facts.last_index)) is None:
            return None
        if record:
            record(fact, None)
        self.insert(admission)
        return fact

    def retract(self, id: int, record: Record) -> None:
        self._count(self.layout_of[id], "retract")
        if record:
            record(None, self.admitted[id])
        self._remove(id)

    def modify(self, id: int, changes: Mapping[str, Any], record: Record) -> Any:
        old, layout = self.admitted[id], self.layout_of[id]
        self._count(layout, "modify")
        new = modified(old, changes, layout.form)
        admission = self._admit(new, self.layout(new), self.facts.last_index, but=id)
        if record:
            record(new if admission else None, old)
        self._remove(id)
        if admission is None:
            return None
        self.insert(admission)
        return new

    def admit_all(self, facts: Iterable[Any]) -> list[Admission]:
        """Those that are new, each once."""
        admissions: list[Admission] = []
        seen: set[tuple[int, Any]] = set()
        self._prune()
        for fact in facts:
            next_id = self.facts.last_index + len(admissions)
            if admission := self._admit(fact, self.layout(fact, False), next_id):
                _, _, layout, content, _ = admission
                if (id(layout.counts), content) not in seen or self.facts.duplication:
                    admissions.append(admission)
                    seen.add((id(layout.counts), content))
        return admissions

    def readmit(self, facts: Mapping[int, Any]) -> list[Admission]:
        """The facts of another memory, under the ids that they had there."""
        admissions = (self._admit(f, self.layout(f, False), id) for id, f in facts.items())
        return [admission for admission in admissions if admission]

    def restore(self, admissions: Iterable[Admission], beliefs: list[tuple[int, Rows]]) -> None:
        """Insert readmitted facts and the rows of beliefs, in the order of their ids."""
        next_id = self.facts.last_index
        plain, rows = {id: (id, *rest) for id, *rest in admissions}, dict(beliefs)
        for id in sorted(plain.keys() | rows.keys()):
            if id in plain:
                self.insert(plain[id])  # type: ignore[arg-type]
            else:
                self.matcher.add(rows[id], id)
        self.facts.last_index = next_id

    def insert(self, admission: Admission) -> None:
        id, fact, layout, content, rows = admission
        facts, counts = self.facts, layout.counts
        _put(fact, "__factid__", id)
        facts[id], facts.last_index = fact, id + 1
        self.admitted[id], self.layout_of[id], layout.contents[id] = fact, layout, content
        counts[content] = counts.get(content, 0) + 1
        layout.enter(rows, id)
        if layout.plan.inferred:
            self.tell(fact, 1.0)
        if _FACTS.level:
            _FACTS.info(" ==> %s: %r", fact, fact)

    def find(self, fact_or_id: Any) -> int:
        """The id under which it is held."""
        by_id = isinstance(fact_or_id, int)
        if not by_id and not isinstance(fact_or_id, BaseFact):
            raise InvalidFact(f"{fact_or_id!r} is neither a fact nor the id of one")
        id: int = fact_or_id if by_id else fact_or_id.get("__factid__")
        fact = self.admitted.get(id)
        # A fact from before a reset has an id that may be another's by now.
        if fact is not None and (by_id or fact is fact_or_id or fact == fact_or_id):
            return int(id)
        if not by_id and id is not None:
            # Another engine that holds the same object has overwritten its id.
            layout = self.layout(fact_or_id)
            if layout.content(fact_or_id) in layout.counts:
                for id, fact in self.admitted.items():
                    if fact is fact_or_id:
                        return id
        raise MissingFact("Fact not found.")

    def tell(self, fact: Any, cf: float | None) -> None:
        table, key = self._beliefs.program.vocabulary.locate(statement_of(fact))
        if table == UNMENTIONED:
            return
        # Facts that differ only in leaving out a default are one statement.
        copies = self._statements.pop((table, key), 0) + (-1 if cf is None else 1)
        if copies:
            self._statements[table, key] = copies
        if cf is not None or not copies:
            self._beliefs.tell(table, key, cf)

    def _prune(self) -> None:
        """Drop the layouts that no fact has now, since a program may use ever new field names."""
        if len(self._layouts) > self._prune_at:
            self._layouts = {key: each for key, each in self._layouts.items() if each.counts}
            self._counts = {key: counts for key, counts in self._counts.items() if counts}
            self._prune_at = _FEWEST_TO_PRUNE + 2 * len(self._layouts)

    def _count(self, layout: FactLayout, change: str) -> None:
        uses = layout.plan.uses
        uses[change] += 1
        if uses[change] >= FREQUENT and getattr(layout, change) is None:
            setattr(layout, change, code_for(change, layout, self))

    def _admit(
        self, fact: Any, layout: FactLayout, id: int, but: int | None = None
    ) -> Admission | None:
        """None if an equal fact is present, other than `but`, which it replaces."""
        content = layout.content(fact)
        if content in layout.counts and not self.facts.duplication:
            if but is None or (old := self.layout_of[but]).counts is not layout.counts:
                return None
            if old.contents[but] != content:
                return None
        return id, fact, layout, content, layout.rows(fact, id)

    def _remove(self, id: int) -> None:
        fact, layout = self.admitted.pop(id), self.layout_of.pop(id)
        self.facts.pop(id, None)
        if copies := layout.counts.pop(content := layout.contents.pop(id)) - 1:
            layout.counts[content] = copies
        if layout.plan.inferred:
            self.tell(fact, None)
        layout.leave(id, self.facts.last_index)
        if _FACTS.level:
            _FACTS.info(" <== %s: %r", fact, fact)
