"""Working memory: the plain facts, each of which is present or absent."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from credent.compiler.emit.guards import blame
from credent.compiler.emit.patterns import opener
from credent.compiler.pattern_index import is_projection
from credent.compiler.rule_plans import Alpha
from credent.compiler.schemas import UNMENTIONED, picker
from credent.errors import InvalidFact, MissingFact
from credent.experta_compat.bases import BaseFact, watchers
from credent.experta_compat.facts import check_fact, form_of, statement_of
from credent.runtime.agenda.alpha_memory import AlphaMemory, AlphaRow
from credent.runtime.agenda.matcher import Matcher
from credent.runtime.beliefs.store import Beliefs

_FACTS = watchers.FACTS
_put = dict.__setitem__
_NO_KEY = picker(())
_FEWEST_TO_PRUNE = 256


class FactLayout:
    """For facts with the same class and fields: which are present, and which patterns may fit."""

    __slots__ = ("counts", "form", "inferred", "is_kept", "lookups", "open")

    def __init__(self, fact: Any, counts: dict[Any, int], matcher: Matcher) -> None:
        form, given = form_of(fact), tuple(fact)
        self.form = form
        #: How many facts have each content. Layouts that differ only in order share it.
        self.counts = counts
        #: Patterns by their literals, after a way to pick those, which is None if they have none.
        self.lookups: list[tuple[Any, Mapping[Any, Sequence[Alpha]]]] = []
        projections = []
        for pick, alphas in matcher.program.patterns.lookups(
            form.kind, (*form.names, "__factid__")
        ):
            if pick is not _NO_KEY:
                self.lookups.append((pick, alphas))
            elif all(is_projection(alpha.pattern, form.names) for alpha in alphas[()]):
                projections += [(matcher.memories[alpha], alpha.pattern) for alpha in alphas[()]]
            else:
                self.lookups.append((None, alphas))
        self.open = opener(form, given, projections)
        #: Other admissions are cheap to make again, and keeping them slows the garbage collector.
        self.is_kept = bool(self.lookups) or form.is_validated
        #: Inference rules read facts of this class.
        schema = matcher.program.vocabulary.classes.get(form.kind)
        self.inferred = schema is not None and schema.number in matcher.program.crisp_tables


#: A fact that has been checked and matched: id, fact, layout, content, and its rows.
Admission = tuple[int, Any, FactLayout, Any, list[tuple[AlphaMemory, AlphaRow]]]


class WorkingMemory:
    """`admit` does all that can fail, so that `insert` cannot leave a fact half declared."""

    def __init__(self, facts: Any, matcher: Matcher, beliefs: Beliefs) -> None:
        #: Experta's list of facts, which also counts the ids.
        self.facts = facts
        self.matcher, self._beliefs = matcher, beliefs
        self.admitted: dict[int, Any] = {}
        self._admissions: dict[int, Admission] = {}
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
        form = form_of(fact)
        counts = self._counts.setdefault((form.kind, frozenset(form.names)), {})
        layout = self._layouts[(type(fact), *fact)] = FactLayout(fact, counts, self.matcher)
        return layout

    def admit(
        self, fact: Any, layout: FactLayout, id: int, but: Admission | None = None
    ) -> Admission | None:
        """None if an equal fact is present, other than `but`, which it replaces."""
        content, rows = layout.open(fact, id)
        if content in layout.counts and not self.facts.duplication:
            _, _, old_layout, old_content, _ = but or (id, fact, None, None, rows)
            if not (old_layout and old_layout.counts is layout.counts and old_content == content):
                return None
        for pick, alphas in layout.lookups:
            for alpha in alphas.get(pick(fact) if pick else (), ()):
                try:
                    row = alpha.row(id, fact, fact)
                except Exception as error:
                    blame(error, "a predicate", alpha.rule, {"fact": fact})
                    raise
                if row is not None:
                    rows.append((self.matcher.memories[alpha], row))
        return id, fact, layout, content, rows

    def admit_all(self, facts: Iterable[Any]) -> list[Admission]:
        """Those that are new, each once."""
        admissions: list[Admission] = []
        seen: set[tuple[int, Any]] = set()
        self._prune()
        for fact in facts:
            next_id = self.facts.last_index + len(admissions)
            if admission := self.admit(fact, self.layout(fact, False), next_id):
                _, _, layout, content, _ = admission
                if (id(layout.counts), content) not in seen or self.facts.duplication:
                    admissions.append(admission)
                    seen.add((id(layout.counts), content))
        return admissions

    def readmit(self, facts: Mapping[int, Any]) -> list[Admission]:
        """The facts of another memory, under the ids that they had there."""
        admissions = (self.admit(f, self.layout(f, False), id) for id, f in facts.items())
        return [admission for admission in admissions if admission]

    def restore(
        self,
        admissions: list[Admission],
        beliefs: list[tuple[int, list[tuple[AlphaMemory, AlphaRow]]]],
    ) -> None:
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
        self.admitted[id] = fact
        if layout.is_kept:
            self._admissions[id] = admission
        counts[content] = counts.get(content, 0) + 1
        if rows:
            self.matcher.add(rows, id)
        if layout.inferred:
            self._tell(fact, 1.0)
        if _FACTS.level:
            _FACTS.info(" ==> %s: %r", fact, fact)

    def of_object(self, fact: Any) -> Admission | None:
        """None unless this very object is held, under the id that it bears."""
        id = fact.get("__factid__") if isinstance(fact, dict) else None
        if type(id) is not int or self.admitted.get(id) is not fact:
            return None
        return self._admissions.get(id) or self._reopened(id, fact)

    def find(self, fact_or_id: Any) -> Admission:
        by_id = isinstance(fact_or_id, int)
        if not by_id and not isinstance(fact_or_id, BaseFact):
            raise InvalidFact(f"{fact_or_id!r} is neither a fact nor the id of one")
        id = fact_or_id if by_id else fact_or_id.get("__factid__")
        fact = self.admitted.get(id)
        # A fact from before a reset has an id that may be another's by now.
        if fact is not None and (by_id or fact is fact_or_id or fact == fact_or_id):
            return self._admissions.get(id) or self._reopened(id, fact)
        if not by_id and id is not None:
            # Another engine that holds the same object has overwritten its id.
            layout = self.layout(fact_or_id)
            content, _ = layout.open(fact_or_id, id)
            if content in layout.counts:
                for id, fact in self.admitted.items():
                    if fact is fact_or_id:
                        return self.find(id)
        raise MissingFact("Fact not found.")

    def _tell(self, fact: Any, cf: float | None) -> None:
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

    def _reopened(self, id: int, fact: Any) -> Admission:
        layout = self.layout(fact)
        content, rows = layout.open(fact, id)
        return id, fact, layout, content, rows

    def remove(self, admission: Admission) -> None:
        id, fact, layout, content, rows = admission
        del self.admitted[id]
        self._admissions.pop(id, None)
        self.facts.pop(id, None)
        if copies := layout.counts.pop(content, 1) - 1:
            layout.counts[content] = copies
        if layout.inferred:
            self._tell(fact, None)
        if rows:
            self.matcher.remove(rows)
        if _FACTS.level:
            _FACTS.info(" <== %s: %r", fact, fact)
