"""Facts and beliefs that are declared or modified one by one take the short way."""

import pytest
from calls import counting
from pytest import approx

from credent import AS, GT, MATCH, Belief, Fact, Field, Infer, KnowledgeEngine, Rule
from credent.errors import InvalidFact
from credent.experta_compat.facts import check_fact, form_of, statement_of
from credent.runtime import Session
from credent.runtime.agenda.working_memory import WorkingMemory


class Clue(Belief):
    pass


class Guilty(Belief):
    pass


class DatedClue(Belief):
    day = Field(int, default=1)


class OwnClue(Belief):
    def get(self, name, default=None):
        return super().get(name, default)


class Court(KnowledgeEngine):
    clue = Infer(Clue(who=MATCH.who), then=Guilty(who=MATCH.who), cf=0.5)
    own = Infer(OwnClue(who=MATCH.who), then=Guilty(who=MATCH.who), cf=0.5)
    dated = Infer(DatedClue(who=MATCH.who), then=Guilty(who=MATCH.who), cf=0.5)


@pytest.mark.parametrize(
    ("kind", "more", "statements"),
    [
        (Clue, {}, 0),
        (Clue, {"day": 3}, 0),
        (Clue, {"source": "police"}, 0),
        (DatedClue, {}, 0),
        (OwnClue, {}, 50),
    ],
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
    assert calls.of(WorkingMemory.layout) <= 2


def test_beliefs_of_one_class_may_come_with_other_fields_in_any_order():
    court = Court()
    court.reset()
    court.declare(Clue(who="Ann", cf=0.8))
    court.declare(Clue(cf=0.4, who="Bob"))
    court.declare(Clue(who="Cy", day=3))
    court.declare(Clue(who="Di"))
    verdicts = [court.certainty(Guilty(who=who)) for who in ("Ann", "Bob", "Cy", "Di")]
    assert verdicts == approx([0.4, 0.2, 0.5, 0.5])


def test_a_belief_that_leaves_out_a_default_is_the_one_that_gives_it():
    court = Court()
    court.reset()
    court.declare(DatedClue(who="Ann", day=1, cf=0.2))
    court.declare(DatedClue(who="Bob", day=2, cf=0.4))
    court.declare(DatedClue(who="Ann", cf=0.8, source="police"))
    court.declare(DatedClue(who="Ann", cf=0.0))
    assert court.certainty(DatedClue(who="Ann", day=1)) == approx(0.8)
    assert court.certainty(DatedClue(who="Bob")) == 0


class Claim(Fact):
    amount = Field(int, mandatory=True)
    note = Field(lambda text: len(text) < 9)


@pytest.mark.parametrize(("more", "validations"), [({}, 0), ({"note": "late"}, 2)])
def test_fields_of_plain_types_are_checked_without_their_schemas(more, validations):
    engine = KnowledgeEngine()
    engine.reset()
    engine.declare(Claim(amount=1, **more))
    with counting() as calls:
        engine.declare(Claim(amount=2, **more))
    assert calls.of(Field.validate) == validations
    for wrong in (Claim(amount="2", **more), Claim(**more)):
        with pytest.raises(InvalidFact):
            engine.declare(wrong)


class Countdown(KnowledgeEngine):
    @Rule(AS.counter << Fact(left=MATCH.left & GT(0)))
    def tick(self, counter, left):
        self.modify(counter, left=left - 1)


def test_a_matched_fact_is_modified_without_a_search():
    engine = Countdown()
    engine.reset()
    engine.declare(Fact(left=50))
    with counting() as calls:
        engine.run()
    assert engine.facts[51]["left"] == 0
    assert calls.of(WorkingMemory.find) == calls.of(form_of) == 0
