"""What a mask does to one ruleset, worked out once for all the sessions of a trail."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from credent.model.conditions import comparisons_in
from credent.model.rules import Inference, Ruleset, expressions_of, patterns_of
from credent.model.statements import FieldName
from credent.model.value_flow import Places, Shape, Slot, shape_of
from credent.trail.concealment import Concealment
from credent.trail.masked_names import MaskedNames, variables_of
from credent.trail.memo import MOST_KEPT, Memo
from credent.trail.pseudonyms import SCALARS, Pseudonyms

#: The sentences or the class of facts that a statement fits.
Owners = tuple[Any, ...]


class MaskedRules(NamedTuple):
    ruleset: Ruleset
    #: What stood for each of the plan's `constants` when they were masked.
    shown: list[Any]
    #: The conditions on hidden values, spelled with those.
    spellings: list[str]


class MaskPlan:
    def __init__(self, ruleset: Ruleset, mask: Pseudonyms, earlier: Iterable[Hashable]) -> None:
        self._places = places = Places.of(ruleset)
        names = MaskedNames(ruleset, mask, earlier)
        self.hidden, self.declared, self.ruleset = names.hidden, names.declared, names.marked()
        self.concealment = Concealment(self.ruleset, ruleset)
        #: Of the variables, the fields, the inputs and the LETs.
        self.names = places.names.union(names.declared, *(n.split(".") for n in names.declared))
        computed = (variables_of(r, each) for r in ruleset.rules for each in expressions_of(r))
        self.compared = places.spread(v for each in (*places.comparisons, *computed) for v in each)
        self.chosen = {i.name: i for i in ruleset.inputs if i.choices and not i.is_list}
        self.computing = {rule.name for rule in ruleset.inferences if _computes(rule)}
        #: The rules' values that stand where nothing is masked, and so may be hidden one day.
        self.constants: list[Any] | None = None
        self.last_masked: MaskedRules | None = None
        #: The names that were known when the mask last passed its check.
        self.checked_with: object = None
        self.is_masked = lru_cache(MOST_KEPT)(partial(_is_masked, mask.is_masked, self.hidden))
        self._word = Memo(partial(_if_among, places.words)).__getitem__
        self._by_words: dict[Shape, tuple[Owners, list[bool] | None]] = {}

    @classmethod
    def of(cls, ruleset: Ruleset, mask: Pseudonyms) -> MaskPlan:
        """It holds values in the clear, and so lasts no longer than the trail."""
        plans: WeakKeyDictionary[Pseudonyms, MaskPlan] = ruleset.kept(cls, WeakKeyDictionary)
        if (plan := plans.get(mask)) is None:
            plan = plans[mask] = cls(ruleset, mask, ())
        return plan

    def of_sentence(self, terms: Sequence[Any]) -> tuple[Owners, list[bool] | None]:
        """The sentences that these terms fit, and whether each term stands in a masked place.

        That is None if they fit no sentence, or if a term may have parts.
        """
        words = tuple(map(self._word, terms))
        if (found := self._by_words.get(words)) is None:
            if len(self._by_words) > MOST_KEPT:
                self._by_words.clear()
            owners = tuple(self._places.shapes_fitting(terms))
            masked = [self.is_masked(at, owners) for at in range(len(terms))]
            is_flat = all(isinstance(term, SCALARS) for term in terms)
            found = self._by_words[words] = owners, masked if owners and is_flat else None
        return found


def _is_masked(masks: Any, hidden: set[Hashable], field: FieldName, owners: Owners) -> bool:
    return masks(field) or any(Slot(owner, field) in hidden for owner in owners)


def _if_among(words: set[Any], term: Any) -> Any:
    """Terms that are no word of any rule all fit the same sentences."""
    [word] = shape_of([term])
    if word is ... or word in words:
        return word
    return SCALARS if isinstance(term, SCALARS) else object


def _computes(rule: Inference) -> bool:
    """Whether a variable may get a value that is no whole term of a sentence."""
    return (
        any(each.kind or each.certainty for each in patterns_of(rule))
        or any(variables_of(rule, each) for each in expressions_of(rule))
        or any(each.is_equality for each in comparisons_in(rule.premise))
    )
