"""What wrote `cases/trails/model_*.jsonl`, which name this module.

Between them, their rules use every class and field that format 1 stores as data.
"""

import credent
from credent import (
    AND,
    AS,
    EXISTS,
    FORALL,
    GT,
    MATCH,
    NOT,
    OR,
    TEST,
    UNKNOWN,
    Belief,
    Fact,
    Infer,
    KnowledgeEngine,
    L,
    Rule,
    W,
)

KEY = "k"


class Bed(Fact): ...


class Fever(Belief): ...


class Cough(Belief): ...


class Ill(Belief): ...


class Busy(Belief): ...


class Ward(KnowledgeEngine):
    ill = Infer(
        OR(Fever(who=MATCH.who), AND(Cough(who=MATCH.who), UNKNOWN(Fever(who=MATCH.who)))),
        then=[Ill(who=MATCH.who), "?who needs care"],
        cf=0.8,
        source="doctor",
        salience=2,
        threshold=0.1,
    )
    cool = Infer(NOT(Fever(who=MATCH.who)), then=Ill(who=MATCH.who), cf=-0.5)
    some = Infer(EXISTS(Ill(who=W())), then=Busy("ward"), cf=0.5)
    every = Infer(FORALL(Bed(who=MATCH.who), Ill(who=MATCH.who)), then=Busy("ward"), cf=0.25)
    shared = Infer(
        Bed(who=MATCH.who, room=MATCH.room),
        Bed(who=~MATCH.who, room=MATCH.room),
        then=Busy(MATCH.room),
        cf=0.5,
    )

    @Rule(AS.bed << Bed(who=MATCH.who, made=False), Ill(who=MATCH.who), salience=3, threshold=0.6)
    def make(self, bed):
        self.modify(bed, made=True)


def is_high(cf):
    return cf > 0.9


class Lab(KnowledgeEngine):
    """Rules with Python's tests, which a trail can only name."""

    high = Infer(Fever(who=MATCH.who, cf=MATCH.cf), TEST(is_high), then=Ill(who=MATCH.who), cf=0.7)
    upstairs = Infer(Bed(room=GT(100), who=~L("Bo")), then=Busy("lift"), cf=0.5)
    either = Infer(Bed(room=L(1) | L(2)), then=Busy("door"), cf=0.5)
    values = Infer(Bed(size=(2, 0.9), note=None, rail__side="left"), then=Busy("store"))


TEXT = """
THRESHOLD 0.2
MEASURES apart
TERM quite sure = 0.75
SOURCE doctor = 0.5
ALIAS G1 = the ward is full

R1: IF ?who has a temperature of ?t AND 37 < ?t <= (40 + 2) * 1 - ?t / 100
    THEN ?who is feverish {mb 0.8, md 0.1, source doctor, salience 2, threshold 0.3}
R2: IF ?who is feverish {cf ?c} AND ?c >= 0.3 AND UNKNOWN ?who is discharged
    THEN ?who is watched {quite sure}
R3: IF the ward is full OR NOT "the lift" is working THEN there is a delay {cf 0.5}
R4: IF ?who has a temperature of ?t AND (?t = 35 OR ?t != 39) THEN ?who is retested
admit: IF ?who is watched AND ?who is waiting {salience 5, threshold 0.6}
    THEN RETRACT ?who is waiting {source nurse}; ASSERT ?who is admitted {cf 0.9, source doctor};
    CALL notify(?who, "bed ready", 2); HALT
"""

PROBABILITIES = """
ATTRIBUTE age
Joko is angry {prior 0.2}
R1: IF Joko is angry THEN Joko leaves {probability 0.75}
R2: IF Joko is not angry THEN Joko leaves {probability 0.2}
R3: IF Joko is angry THEN age is young {probability 0.5}
R4: IF Joko is not angry THEN age is young {probability 0.25}
R5: IF Joko leaves AND age is young THEN Joko is not angry {probability 0.35}
"""

FUNCTIONS = {"notify": lambda *arguments: None}


def ward(**options):
    return Ward(credent.parse(TEXT), **options)


def _treat(engine):
    with engine:
        engine.reset()
        engine.declare(Bed(who="Ann", room=101, made=False), Bed(who="Bo", room=101, made=True))
        engine.declare(Fever(who="Ann", cf=1), Cough(who="Bo", cf=0.5))
        engine.run()


def _admit(engine):
    with engine:
        engine.reset()
        engine.tell("Ann is waiting", source="nurse")
        engine.tell({"Ann has a temperature of 39": 1, "G1": "quite sure"})
        engine.run()


def write_python(log):
    _treat(Ward(audit=log))


def write_tests(log):
    _treat(Lab(audit=log))


def write_mixed(log):
    _admit(ward(audit=log, functions=FUNCTIONS))


def write_masked(log):
    with credent.Trail(log, key=KEY, mask=["who"]) as trail:
        _admit(KnowledgeEngine(credent.parse(TEXT), audit=trail, functions=FUNCTIONS))


def write_masked_probabilities(log):
    with credent.Trail(log, key=KEY, mask=["case"]) as trail:
        rules = credent.parse(PROBABILITIES)
        credent.posterior(rules, {"Joko leaves": True}, audit=trail, context={"case": "B-7"})
