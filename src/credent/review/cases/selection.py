"""`list_cases`: the cases of a trail that pass a reviewer's filters."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypedDict

from credent.errors import CredentError
from credent.files import FilePath
from credent.review.cases import tables
from credent.review.cases.conditions import CaseCondition, WantedValue
from credent.review.cases.recorded import RecordedCase
from credent.review.entries import counted
from credent.review.periods import Moment, Period
from credent.review.playback.one_session import TrailRules
from credent.review.playback.values import context_of
from credent.review.reader import Finding, Progress, TrailReader
from credent.review.session_index import RecordedSession, SessionIndex, scores_rows
from credent.trail.chain import Record, TrailKey
from credent.trail.pseudonyms import Pseudonyms
from credent.values.near_misses import did_you_mean

if TYPE_CHECKING:
    from typing_extensions import Unpack

#: A block of lines with one of these holds rules, or starts a session whose cases are named later.
_NEEDED = b',"text":"', b',"rules":{', b',"masked":["', b',"cases":"'

#: How many keys of contexts are kept, to find the one that was meant.
_MOST_KEYS = 200


class CaseFilters(TypedDict, total=False):
    context: Mapping[str, Any] | None
    where: str | Iterable[str]
    rule: str | None
    session: str | None
    since: Moment | None
    until: Moment | None


class CaseList:
    """Cases, read lazily and in the order in which they ended. The rest is known after the last."""

    def __init__(
        self, reader: Callable[[], TrailReader], filters: CaseFilters, may_skim: bool = True
    ) -> None:
        """If it `may_skim`, the reader's count of sessions and its notices are not whole."""
        if unknown := filters.keys() - CaseFilters.__annotations__.keys():
            raise TypeError(f"there is no filter {min(unknown)!r}")
        self._new_reader, self._filters, self._may_skim = reader, filters, may_skim
        self._period = Period(filters.get("since"), filters.get("until"))
        self._session, self._rule = filters.get("session"), filters.get("rule")
        self._start(reader(), None)

    def _start(self, reader: TrailReader, key: bytes | None) -> None:
        self._pseudonyms = None if key is None else Pseudonyms((), key)
        context = self._filters.get("context") or {}
        self._context = {name: WantedValue(v, self._pseudonyms) for name, v in context.items()}
        where = self._filters.get("where") or ()
        texts = [where] if isinstance(where, str) else where
        self._conditions = [CaseCondition(text, self._pseudonyms) for text in texts]
        self.reader = reader
        #: What a reviewer should know of the filters.
        self.notices: list[str] = []
        #: The name of the case in which the chain breaks.
        self.broken: str | None = None
        self._has_listed = self._has_tested = self.has_session = False
        self._hidden: Counter[str] = Counter()
        self._keys: set[str] = set()
        self._known_rules: set[str] = set()

    @property
    def fault(self) -> Finding | None:
        """The first break in the chain."""
        return self.reader.fault

    @property
    def description(self) -> str:
        """The filters in words. It is empty if there are none."""
        parts = [f"{name}={value.text}" for name, value in self._context.items()]
        parts += [each.text for each in self._conditions]
        named = ("rule", "session", "since", "until")
        return ", ".join(parts + [f"{n} {v}" for n in named if (v := self._filters.get(n))])

    def __iter__(self) -> Iterator[RecordedCase]:
        index = SessionIndex(reader := self._new_reader())
        # A wrong key would make every hidden value seem to differ from the one that is wanted.
        key = reader.key if reader.key and _opens_soundly(self._new_reader()) else None
        self._start(reader, key)
        rules, is_filtered = TrailRules(index), bool(self.description)
        openings: dict[RecordedSession, Record] = {}
        for session, row in index.stream(rows_apart=True, is_wanted=self._skimmer(index)):
            if row is None:
                opening = openings.pop(session, None) or index.opening_record(session)
            else:
                opening = openings[session] = openings.get(session) or index.opening_record(session)
            if reader.fault and not self.broken and session.id == reader.broken_session:
                self.broken = RecordedCase(rules, session, opening, row).name
            if is_filtered and not self._is_about(session, row.record if row else opening):
                continue
            case = RecordedCase(rules, session, opening, row)
            # A session that scored rows is a case of its own only if it failed.
            is_case = row or case.failure or not (session.has_rows or scores_rows(opening))
            if is_case and (not is_filtered or self._passes(case)):
                self._has_listed = True
                yield case
        if reader.expected_head is None:
            reader.require_records()
        self._finish()

    def save(self, path: FilePath) -> int:
        """Write a row for each case, as .csv, .tsv or .xlsx. Gives their number."""
        return tables.save(self, path, self.reader.path)

    def _is_about(self, session: RecordedSession, opening: Record) -> bool:
        if (id := self._session) and not any(s.id.startswith(id) for s, _ in session.lineage()):
            return False
        self.has_session = True
        return self._period.holds(opening) and self._has_context(opening)

    def _has_context(self, opening: Record) -> bool:
        context = context_of(opening) if self._context else {}
        if len(self._keys) < _MOST_KEYS:
            self._keys.update(context)
        for name, wanted in self._context.items():
            key = name if name in context or not self._pseudonyms else self._pseudonyms.of(name)
            if key not in context:
                return False
            self._keys.add(name)
            if not self._is_so(wanted.equals(context[key]), name):
                return False
        return True

    def _passes(self, case: RecordedCase) -> bool:
        self._has_tested = True
        # Each is tried, so that each learns whether its name is known.
        answers = [self._is_so(each.holds(case), each.text) for each in self._conditions]
        if self._rule is None or not all(answers):
            return all(answers)
        if self._rule not in self._known_rules:
            self._known_rules |= {rule.name for rule in case.ruleset.rules}
        fired = case.rules
        return self._is_so(fired if fired is None else self._rule in fired, f"rule {self._rule}")

    def _is_so(self, answer: bool | None, about: str) -> bool:
        if answer is None:
            self._hidden[about] += 1
        return bool(answer)

    def _skimmer(self, index: SessionIndex) -> Callable[[bytes], bool] | None:
        """In a search by context, most of the trail needs only its hashes checked."""
        wanted = next((each for each in self._context.values() if each.is_spelled_as_typed), None)
        if wanted is None or not self._may_skim:
            return None
        signs = [wanted.text.encode(), *_NEEDED]

        def may_match(session: RecordedSession) -> bool:
            if not session.is_short:
                return True
            _, _, opening = session.kept[0]
            context = context_of(opening).values()
            return "masked" in opening or scores_rows(opening) or any(map(wanted.equals, context))

        def is_wanted(block: bytes) -> bool:
            unended = [each for each in index.pending.values() if not each.ended]
            if any(map(block.__contains__, signs)) or any(map(may_match, unended)):
                return True
            for session in unended:
                del index.pending[session.id]
            return False

        return is_wanted

    def _finish(self) -> None:
        for condition in self._conditions if self._has_tested else ():
            condition.require_known()
        if self._known_rules and self._rule not in self._known_rules:
            hint = did_you_mean(str(self._rule), self._known_rules)
            raise CredentError(f'the rules of these cases have no rule "{self._rule}"', hint=hint)
        for about, cases in self._hidden.items():
            hidden = f"{counted(cases, 'case')} left out, since the trail hides the answer"
            self.notices.append(f"{about}: {hidden}")
        if not self._has_listed:
            hints = [did_you_mean(n, self._keys) for n in self._context.keys() - self._keys]
            self.notices += filter(None, [*hints, *(each.near_miss() for each in self._conditions)])


def _opens_soundly(reader: TrailReader) -> bool:
    return next(iter(reader), None) is not None and reader.fault is None


def list_cases(
    path: FilePath,
    *,
    key: TrailKey | None = None,
    progress: Progress | None = None,
    **filters: Unpack[CaseFilters],
) -> CaseList:
    """The cases that pass every filter: `context`, `where`, `rule`, `session`, `since`, `until`."""
    return CaseList(lambda: TrailReader(path, key, progress), filters)
