"""What was learned, as a rule file for a person to read and edit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from credent.language.writing import spell_condition
from credent.learning.estimates import Counts, likelihoods, measures
from credent.learning.features import Feature
from credent.model.conditions import And
from credent.model.expressions import Comparison
from credent.model.patterns import Pattern
from credent.model.statements import Variable, as_token

_NUMBER = Variable("x")


def probability_rules(
    target: Feature, features: Sequence[Feature], counts: Counts, smoothing: float
) -> Iterator[str]:
    classes = _sentences(target)
    for hypothesis, size in zip(classes, counts.classes):
        yield f"{hypothesis} {{prior {size}/{sum(counts.classes)}}}"
    for feature, rows in zip(features, counts.values):
        yield from ("", f"ATTRIBUTE {spell_condition(Pattern(feature.subject))}")
        values = _sentences(feature)
        for hypothesis, row in zip(classes, rows):
            for evidence, (part, whole) in zip(values, likelihoods(row, smoothing)):
                yield f"IF {hypothesis} THEN {evidence} {{probability {part:.15g}/{whole:.15g}}}"


def certainty_rules(
    target: Feature, features: Sequence[Feature], counts: Counts, smoothing: float
) -> Iterator[str]:
    classes = _sentences(target)
    yield "MEASURES textbook"
    for feature, rows in zip(features, counts.values):
        yield ""
        premises = _ranges(feature) if feature.edges else _sentences(feature)
        for premise, by_class in zip(premises, zip(*measures(counts.priors, rows, smoothing))):
            for conclusion, (mb, md) in zip(classes, by_class):
                yield f"IF {premise} THEN {conclusion} {{mb {mb:.12g}, md {md:.12g}}}"


def _ranges(feature: Feature) -> list[str]:
    """A premise for each bin, which the raw number fits."""
    told, edges = Pattern((*feature.subject, "is", _NUMBER)), list(map(as_token, feature.edges))
    above = [(), *((Comparison(">", _NUMBER, edge),) for edge in edges)]
    below = [*((Comparison("<=", _NUMBER, edge),) for edge in edges), ()]
    return [spell_condition(And((told, *low, *high))) for low, high in zip(above, below)]


def _sentences(feature: Feature) -> list[str]:
    return [spell_condition(Pattern((*feature.subject, "is", *each))) for each in feature.values]
