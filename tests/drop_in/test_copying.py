"""A deep copy of an engine goes on alone, as the original would have."""

import random
from copy import deepcopy

import pytest

import credent
from credent import AS, MATCH, NOT, Belief, Fact, Infer, KnowledgeEngine, Rule
from credent.review import verify

RULES = credent.parse("IF ?n is odd OR ?n is even THEN ASSERT ?n was seen {cf 0.5}")


class Sign(Belief): ...


class Desk(KnowledgeEngine):
    hinted = Infer("?n was seen", then=Sign(n=MATCH.n), cf=0.8)

    def __init__(self, **options):
        super().__init__(RULES, **options)
        self.fired, self.held = [], []

    @Rule(AS.job << Fact(job=MATCH.n), NOT(Fact(hold=MATCH.n)))
    def work(self, job, n):
        self.fired.append(("work", n))
        self.modify(job, job=None, done=n) if n is not None else self.retract(job)

    @Rule(Fact(hold=MATCH.a), Fact(hold=MATCH.b & ~MATCH.a))
    def pair(self, a, b):
        self.fired.append(("pair", a, b))

    @Rule(AS.sign << Sign(n=MATCH.n))
    def note(self, sign, n):
        self.fired.append(("note", n, sign.cf))


def play(desk, seed, steps):
    draw = random.Random(seed)
    for _ in range(steps):
        n = draw.randrange(6)
        match draw.randrange(8):
            case 0 | 1:
                desk.declare(Fact(job=n))
            case 2:
                desk.held += filter(None, [desk.declare(Fact(hold=n))])
            case 3 if desk.held:
                desk.retract(desk.held.pop())
            case 4:
                desk.tell(f"{n} is {draw.choice(['odd', 'even'])}", draw.choice([0.5, 1]))
            case 5:
                desk.forget(f"{n} {draw.choice(['is odd', 'was seen'])}")
            case 6:
                desk.run(draw.randrange(4))
            case 7 if n == 0:
                desk.fired.append(len(desk.agenda.activations))


@pytest.mark.parametrize("seed", range(60))
def test_a_copy_and_its_original_each_do_what_an_uncopied_engine_does(seed):
    uncopied, original = Desk(), Desk()
    for desk in uncopied, original:
        desk.reset()
        play(desk, seed, 25)
    copy = deepcopy(original)
    for desk in copy, uncopied, original:
        play(desk, seed + 1000, 25)
        desk.run()
    assert copy.fired == original.fired == uncopied.fired
    assert sorted(map(repr, copy.facts.values())) == sorted(map(repr, uncopied.facts.values()))


def test_a_copy_does_not_write_in_the_originals_trail(tmp_path):
    with Desk(audit=tmp_path / "t.jsonl") as desk:
        desk.reset()
        deepcopy(desk).tell("Zelda is odd")
    assert "Zelda" not in (tmp_path / "t.jsonl").read_text()
    assert verify(tmp_path / "t.jsonl").sessions == 1
