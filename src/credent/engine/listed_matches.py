"""The matches that a program holds as activations, and which of them have since failed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from credent.compiler.productions import Branch
from credent.runtime.agenda.matcher import Matcher
from credent.runtime.agenda.order import AgendaEntry

#: A match's rank and the ids of its facts.
Identity = tuple[int, tuple[int, ...]]


class ListedMatches:
    """Tests only the matches that a change can have touched, so a long agenda stays cheap."""

    def __init__(self) -> None:
        self._matches: dict[Identity, AgendaEntry] = {}
        self._by_fact: dict[int, set[Identity]] = {}
        #: Only the branches that have a quantifier.
        self._by_branch: dict[Branch, set[Identity]] = {}
        #: What each branch's quantifiers saw when its matches were last tested.
        self._tested: dict[Branch, list[Any]] = {}
        self._matcher: Matcher | None = None

    def add(self, match: AgendaEntry) -> None:
        _, rank, ids, branch, _ = match
        self._matches[rank, ids] = match
        for id in ids:
            self._by_fact.setdefault(id, set()).add((rank, ids))
        if len(branch.alphas) > len(branch.atoms):
            self._by_branch.setdefault(branch, set()).add((rank, ids))

    def remove(self, identity: Identity) -> None:
        _, _, ids, branch, _ = self._matches.pop(identity)
        for id in set(ids):
            _discard(self._by_fact, id, identity)
        if branch in self._by_branch:
            _discard(self._by_branch, branch, identity)
        if not self._matches and self._matcher:
            self._matcher.departed = None
            self._matcher = None

    def failed(self, matcher: Matcher, quantifiers: bool) -> list[Identity]:
        """Those whose facts or rule have gone and, if asked, those that a quantifier now blocks."""
        if matcher is self._matcher:
            suspects = {each for id in matcher.departed or () for each in self._by_fact.get(id, ())}
            kept = None
        else:
            suspects, kept = set(self._matches), set(matcher.program.branches)
        self._matcher, matcher.departed = matcher, []
        if quantifiers and kept is None:
            suspects.update(self._under_changed_quantifiers(matcher))
        else:
            self._tested.clear()

        def holds(identity: Identity) -> object:
            _, _, ids, branch, values = self._matches[identity]
            return (kept is None or branch in kept) and matcher.holds[branch](ids, values)

        return sorted(each for each in suspects if not holds(each))

    def _under_changed_quantifiers(self, matcher: Matcher) -> Iterator[Identity]:
        earlier, self._tested = self._tested, {}
        for branch, identities in self._by_branch.items():
            alphas = (alpha for atom, alpha in branch.alphas.items() if atom not in branch.atoms)
            # Ids only rise, so any change shows in the number of rows or in the newest.
            seen = [(len(ids), next(reversed(ids), None)) for ids in map(matcher.rows_of, alphas)]
            self._tested[branch] = seen
            if seen != earlier.get(branch):
                yield from identities


def _discard(index: dict[Any, set[Identity]], key: Any, identity: Identity) -> None:
    index[key].discard(identity)
    if not index[key]:
        del index[key]
