"""`summary`: how the outputs and certainties of many cases fell, and which rules fired."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Iterable, Mapping, Sequence
from itertools import chain, islice
from math import fsum
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from attrs import frozen

from credent.files import FilePath
from credent.model.expressions import spell_value
from credent.review.cases.recorded import RecordedCase
from credent.review.cases.selection import CaseFilters, CaseList, list_cases
from credent.review.entries import counted
from credent.review.reader import Finding, Progress
from credent.trail.chain import TrailKey
from credent.values.kinds import shown
from credent.values.terms import TERMS, term_for

if TYPE_CHECKING:
    from typing_extensions import Unpack

#: Past so many values of one output, further ones are counted together under `OTHER_VALUES`.
MOST_VALUES = 10_000
OTHER_VALUES = "(other values)"

#: Past so many statements of one sentence, they are counted together under that sentence.
MOST_STATEMENTS = 20

_CASES_AT_ONCE = 32
_BANDS = "0–20%", "20–40%", "40–60%", "60–80%", "80–100%"
_TERMS_IN_ORDER = sorted({*map(term_for, TERMS.values())}, key=lambda term: -TERMS[term])


class Amounts(NamedTuple):
    """Of the cases in which an output is a number."""

    cases: int
    total: float
    least: float
    most: float

    @property
    def mean(self) -> float:
        return shown(self.total / self.cases)  # type: ignore[no-any-return]


@frozen
class Summary:
    """Each count is of cases, but those of a sentence with variables, which are of statements."""

    sessions: int
    cases: int
    #: The times of the first case and the last, in UTC.
    first: str | None
    last: str | None
    #: By name, the numbers last, and by value. None is missing, and a list is text.
    outputs: Mapping[str, Mapping[Any, int]]
    amounts: Mapping[str, Amounts]
    #: By statement, and then by term or by band of probability.
    certainties: Mapping[str, Mapping[str, int]]
    probabilities: Mapping[str, Mapping[str, int]]
    #: How often each hypothesis was the most probable.
    most_probable: Mapping[str, int]
    asserted: Mapping[str, int]
    rules: Mapping[str, int]
    never_fired: tuple[str, ...]
    contradictions: int
    failures: int
    #: The first break in the chain.
    fault: Finding | None
    notices: tuple[str, ...]


class _Values:
    """Of one output."""

    def __init__(self) -> None:
        self.counts: Counter[Hashable] = Counter()
        self._others = 0
        #: Of the numbers that have no count of their own.
        self._uncounted: Amounts | None = None

    def add(self, values: list[Any]) -> None:
        if not {list, dict}.isdisjoint(map(type, values)):
            values = [spell_value(v) if type(v) in (list, dict) else v for v in values]
        self.counts.update(values)
        extra = [self.counts.popitem() for _ in range(len(self.counts) - MOST_VALUES)]
        if extra:
            self._others += sum(map(itemgetter(1), extra))
            self._uncounted = _amounts(extra, self._uncounted)

    def listed(self) -> dict[Any, int]:
        others = {OTHER_VALUES: self._others} if self._others else {}
        return {**dict(self.counts.most_common()), **others}

    def amounts(self) -> Amounts | None:
        found = _amounts(self.counts.items(), self._uncounted)
        return found and found._replace(total=shown(found.total))


class _StatementCounts:
    """Counts by statement, until a sentence has so many that only its own counts are kept."""

    def __init__(self) -> None:
        self._by_sentence: defaultdict[str, dict[str, Counter[str]]] = defaultdict(dict)

    def counts_of(self, statement: str, sentence: str) -> Counter[str]:
        own = self._by_sentence[sentence]
        if len(own) == MOST_STATEMENTS and statement not in own:
            own = self._by_sentence[sentence] = {sentence: sum(own.values(), Counter())}
        name = sentence if sentence in own else statement
        return own[name] if name in own else own.setdefault(name, Counter())

    def listed(self, order: Sequence[str], last: Container[str] = ()) -> dict[str, dict[str, int]]:
        every = [(s in last, *each) for s, own in self._by_sentence.items() for each in own.items()]
        ranked = (each[1:] for each in sorted(every, key=lambda e: (e[0], -e[2].total(), e[1])))
        return {name: {key: counts[key] for key in order if counts[key]} for name, counts in ranked}


class Summing:
    """Takes the cases of one `CaseList`, some at a time."""

    def __init__(self, source: CaseList) -> None:
        self._source, self._times = source, list[str]()
        self._counts: Counter[str] = Counter()
        self._tables: set[str] = set()
        self._outputs: defaultdict[str, _Values] = defaultdict(_Values)
        self._certainties, self._probabilities = _StatementCounts(), _StatementCounts()
        self._asserted = _StatementCounts()
        self._most_probable: Counter[str] = Counter()
        self._rules: Counter[str] = Counter()
        self._rule_names: dict[str, None] = {}
        self._rulesets: set[object] = set()
        #: The sentences that other conclusions are built on.
        self._grounds: set[str] = set()

    def add(self, cases: list[RecordedCase]) -> None:
        times = [*self._times, *map(attrgetter("time"), cases)]
        self._times = [min(times), max(times)]
        fired = [case.rules for case in cases]
        self._rules.update(chain.from_iterable(filter(None, fired)))
        rows = [case.session for case in cases if case.row is not None]
        self._tables.update(rows)
        self._counts.update(
            cases=len(cases),
            rows=len(rows),
            unknown=fired.count(None),
            contradictions=sum(map(bool, map(attrgetter("contradictions"), cases))),
            failures=sum(map(bool, map(attrgetter("failure"), cases))),
        )
        outputs = [*map(attrgetter("outputs"), cases)]
        for name in dict.fromkeys(chain.from_iterable(outputs)):
            self._outputs[name].add([each[name] for each in outputs if name in each])
        by_rules: defaultdict[object, list[RecordedCase]] = defaultdict(list)
        for case in cases:
            by_rules[case.digest].append(case)
        for alike in by_rules.values():
            self._add_statements(alike)

    def _add_statements(self, cases: list[RecordedCase]) -> None:
        """Of cases that have the same rules."""
        sentences, is_bayesian = cases[0].sentences, cases[0].ruleset.is_bayesian
        if sentences not in self._rulesets:
            self._rulesets.add(sentences)
            self._rule_names |= dict.fromkeys(rule.name for rule in sentences.ruleset.rules)
            self._grounds |= sentences.grounds()
        figures = Counter(chain.from_iterable([case.conclusions.items() for case in cases]))
        for (text, figure), times in figures.items():
            if is_bayesian:
                band = _BANDS[min(max(int(round(figure, 9) * len(_BANDS)), 0), len(_BANDS) - 1)]
                self._probabilities.counts_of(text, text)[band] += times
            else:
                self._certainties.counts_of(text, sentences.wording(text))[term_for(figure)] += (
                    times
                )
        for text in chain.from_iterable(map(attrgetter("asserted"), cases)):
            self._asserted.counts_of(text, sentences.wording(text))[""] += 1
        if is_bayesian:
            self._most_probable.update(lead[0] for case in cases if (lead := case.leading))

    def summary(self) -> Summary:
        counts, notices = self._counts, list(self._source.notices)
        if counts["unknown"]:
            cases = counted(counts["unknown"], "case")
            notices.append(f"which rules fired in {cases} is not recorded, and cannot be rebuilt")
        first, last = self._times or (None, None)
        amounts = {name: values.amounts() for name, values in self._outputs.items()}
        never_fired = () if counts["unknown"] else self._rule_names
        return Summary(
            sessions=counts["cases"] - counts["rows"] + len(self._tables),
            cases=counts["cases"],
            first=first,
            last=last,
            outputs={
                name: self._outputs[name].listed()
                for name in sorted(amounts, key=lambda n: bool(amounts[n]))
            },
            amounts={name: each for name, each in amounts.items() if each},
            certainties=self._certainties.listed(_TERMS_IN_ORDER, last=self._grounds),
            probabilities=self._probabilities.listed(_BANDS[::-1]),
            most_probable=dict(self._most_probable.most_common()),
            asserted={name: each[""] for name, each in self._asserted.listed([""]).items()},
            rules=dict(sorted(self._rules.items(), key=lambda each: (-each[1], each[0]))),
            never_fired=tuple(name for name in never_fired if name not in self._rules),
            contradictions=counts["contradictions"],
            failures=counts["failures"],
            fault=self._source.fault,
            notices=tuple(notices),
        )


def summary(
    path: FilePath,
    *,
    key: TrailKey | None = None,
    progress: Progress | None = None,
    **filters: Unpack[CaseFilters],
) -> Summary:
    """Totals over the cases that `list_cases` gives for the same filters."""
    source = list_cases(path, key=key, progress=progress, **filters)
    summing, cases = Summing(source), iter(source)
    while some := list(islice(cases, _CASES_AT_ONCE)):
        summing.add(some)
    return summing.summary()


def _amounts(counts: Iterable[tuple[Any, int]], earlier: Amounts | None) -> Amounts | None:
    numbers = {value: times for value, times in counts if type(value) in (int, float)}
    if not numbers:
        return earlier
    cases, total, *ends = earlier or (0, 0)
    parts = [total, *(value * times for value, times in numbers.items())]
    total = sum(parts) if {int}.issuperset(map(type, parts)) else fsum(parts)
    every = [*numbers, *ends]
    return Amounts(cases + sum(numbers.values()), total, min(every), max(every))
