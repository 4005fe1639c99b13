"""Facts and beliefs that are declared or modified one by one take the short way."""

import pytest
from calls import counting
from pytest import approx

from credent import MATCH, Belief, Field, Infer, KnowledgeEngine
from credent.experta_compat.facts import check_fact, statement_of
from credent.runtime import Session


class Clue(Belief):
    pass


class Guilty(Belief):
    pass


class DatedClue(Belief):
    day = Field(int, default=1)


class Court(KnowledgeEngine):
    clue = Infer(Clue(who=MATCH.who), then=Guilty(who=MATCH.who), cf=0.5)
    dated = Infer(DatedClue(who=MATCH.who), then=Guilty(who=MATCH.who), cf=0.5)


@pytest.mark.parametrize(
    ("kind", "more", "statements"),
    [(Clue, {}, 0), (Clue, {"day": 3}, 0), (Clue, {"source": "police"}, 0), (DatedClue, {}, 50)],
)
def test_a_belief_is_located_without_making_its_statement(kind, more, statements):
    court = Court()
    court.reset()
    with counting() as calls:
        ids = [court.declare(kind(who=n, cf=0.8, **more)).__factid__ for n in range(50)]
        assert court.certainty(Guilty(who=7)) == approx(0.4)
    assert ids == list(range(1, 51))
    assert calls.of(statement_of) == statements
    assert calls.of(check_fact) <= statements + 2
    assert calls.of(Session.apply) == 0
