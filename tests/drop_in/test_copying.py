"""A copy of an engine, or a pickled one, goes on alone, as the original would have."""

import pickle
import random
import subprocess
import sys
from copy import copy as shallow_copy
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


def pickled(engine):
    return pickle.loads(pickle.dumps(engine))


def copied(engine):
    copy = shallow_copy(engine)
    copy.fired, copy.held = [*engine.fired], [*engine.held]
    return copy


WAYS = pytest.mark.parametrize("way", [deepcopy, pickled, copied])


@WAYS
@pytest.mark.parametrize("seed", range(60))
def test_a_copy_and_its_original_each_do_what_an_uncopied_engine_does(seed, way):
    uncopied, original = Desk(), Desk()
    for desk in uncopied, original:
        desk.reset()
        play(desk, seed, 25)
    copy = way(original)
    for desk in copy, uncopied, original:
        play(desk, seed + 1000, 25)
        desk.run()
    assert copy.fired == original.fired == uncopied.fired
    assert sorted(map(repr, copy.facts.values())) == sorted(map(repr, uncopied.facts.values()))


@WAYS
def test_a_copy_does_not_write_in_the_originals_trail(tmp_path, way):
    with Desk(audit=tmp_path / "t.jsonl") as desk:
        desk.reset()
        way(desk).tell("Zelda is odd")
    assert "Zelda" not in (tmp_path / "t.jsonl").read_text()
    assert verify(tmp_path / "t.jsonl").sessions == 1


@WAYS
def test_a_copy_has_its_own_time_and_the_rules_that_were_just_added(way):
    desk = Desk()
    desk.reset()
    desk.advance(5)
    desk.tell("1 is odd", expires=10)
    desk.add_rules("IF ?n is odd THEN ?n is rare {cf 0.5}")
    copy = way(desk)
    assert copy.certainty("1 is rare") == 0.5
    with pytest.raises(credent.CredentError, match="cannot go back"):
        copy.advance(4)
    copy.advance(10)
    assert (copy.certainty("1 is rare"), desk.certainty("1 is rare")) == (0, 0.5)


def test_another_process_goes_on_with_a_pickled_engine():
    rules = credent.parse("IF ?n is odd OR ?n is even THEN CALL say(?n)")
    engine = KnowledgeEngine(rules, functions={"say": print})
    engine.reset()
    engine.tell({"1 is odd": 1, "2 is even": 1, "3 is odd": 1})
    engine.run(1)
    command = [sys.executable, "-c", "import pickle, sys; pickle.load(sys.stdin.buffer).run()"]
    assert subprocess.check_output(command, input=pickle.dumps(engine)).split() == [b"2", b"1"]


class Connected(Desk):
    def __getstate__(self):
        return {name: each for name, each in vars(self).items() if name != "connection"}


def test_a_class_may_leave_its_own_attributes_out_of_the_pickle():
    desk = Connected()
    desk.reset()
    desk.connection = sys.stdin
    desk.tell("1 is odd", 0.5)
    assert pickled(desk).certainty("1 is odd") == 0.5


def test_a_python_rule_that_the_class_lacks_cannot_be_pickled():
    desk = Desk()
    desk.add_rules(extra=Rule(Fact(a=1))(lambda self: None))
    with pytest.raises(credent.CredentError, match="the rule extra, which its class lacks"):
        pickle.dumps(desk)
