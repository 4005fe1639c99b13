"""The workloads as Experta programs. Each takes the library to run on: experta or credent."""

from __future__ import annotations

import collections
import collections.abc
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any

from reference import Rule, depths, sentences
from workloads import CLUES


def stock() -> ModuleType:
    collections.Mapping = collections.abc.Mapping  # type: ignore[attr-defined]
    import experta

    return experta


def manners(x: ModuleType, guests: Sequence[tuple[str, str, int]]) -> int:
    """Seat everyone, and return how many were seated."""
    M, AS, NOT = x.MATCH, x.AS, x.NOT
    Guest, Last, Seating, Context, Path, Chosen, Count = (
        type(name, (x.Fact,), {})
        for name in ["Guest", "Last", "Seating", "Context", "Path", "Chosen", "Count"]
    )

    class Manners(x.KnowledgeEngine):
        @x.Rule(AS.step << Context("start"), Guest(name=M.n), AS.count << Count(M.c))
        def first_seat(self, step, count, n, c):
            self.declare(Seating(seat=1, name=n, id=c, pid=0, done=True))
            self.declare(Path(id=c, name=n, seat=1))
            self.modify(count, _0=c + 1)
            self.modify(step, _0="assign")

        @x.Rule(
            AS.step << Context("assign"),
            Seating(seat=M.s, name=M.n, id=M.id, done=True),
            Guest(name=M.n, sex=M.sex, hobby=M.h),
            Guest(name=M.g, sex=~M.sex, hobby=M.h),
            AS.count << Count(M.c),
            NOT(Path(id=M.id, name=M.g)),
            NOT(Chosen(id=M.id, name=M.g, hobby=M.h)),
        )
        def find_seat(self, step, count, s, id, g, h, c):
            self.declare(Seating(seat=s + 1, name=g, id=c, pid=id, done=False))
            self.declare(Path(id=c, name=g, seat=s + 1), Chosen(id=id, name=g, hobby=h))
            self.modify(count, _0=c + 1)
            self.modify(step, _0="path")

        @x.Rule(
            Context("path"),
            Seating(id=M.id, pid=M.pid, done=False),
            Path(id=M.pid, name=M.n, seat=M.s),
            NOT(Path(id=M.id, name=M.n)),
            salience=1,
        )
        def copy_path(self, id, n, s):
            self.declare(Path(id=id, name=n, seat=s))

        @x.Rule(AS.step << Context("path"), AS.seating << Seating(done=False))
        def path_done(self, step, seating):
            self.modify(seating, done=True)
            self.modify(step, _0="check")

        @x.Rule(AS.step << Context("check"), Last(M.s), Seating(seat=M.s), salience=1)
        def done(self, step):
            self.retract(step)

        @x.Rule(AS.step << Context("check"))
        def again(self, step):
            self.modify(step, _0="assign")

    engine = Manners()
    engine.reset()
    engine.declare(*(Guest(name=name, sex=sex, hobby=hobby) for name, sex, hobby in guests))
    engine.declare(Last(len({name for name, _, _ in guests})), Count(1), Context("start"))
    engine.run()
    return max(f["seat"] for f in engine.facts.values() if isinstance(f, Seating))


def ancestors(x: ModuleType, family: Sequence[tuple[int, int]]) -> int:
    M = x.MATCH
    Parent, Ancestor = type("Parent", (x.Fact,), {}), type("Ancestor", (x.Fact,), {})

    class Lineage(x.KnowledgeEngine):
        @x.Rule(Parent(M.a, M.b))
        def base(self, a, b):
            self.declare(Ancestor(a, b))

        @x.Rule(Parent(M.a, M.b), Ancestor(M.b, M.c))
        def step(self, a, c):
            self.declare(Ancestor(a, c))

    engine = Lineage()
    engine.reset()
    engine.declare(*(Parent(a, b) for a, b in family))
    engine.run()
    return sum(isinstance(f, Ancestor) for f in engine.facts.values())


def pruning(x: ModuleType, labels: Sequence[tuple[int, int, int]], junctions: int) -> int:
    """How many labels are left."""
    M, AS, NOT = x.MATCH, x.AS, x.NOT
    Label, Link = (type(name, (x.Fact,), {}) for name in ("Label", "Link"))

    class Pruning(x.KnowledgeEngine):
        @x.Rule(AS.label << Label(at=M.j, right=M.e), Link(M.j, M.k), NOT(Label(at=M.k, left=M.e)))
        def forward(self, label):
            self.retract(label)

        @x.Rule(AS.label << Label(at=M.k, left=M.e), Link(M.j, M.k), NOT(Label(at=M.j, right=M.e)))
        def backward(self, label):
            self.retract(label)

    engine = Pruning()
    engine.reset()
    for at in range(junctions):
        engine.declare(Link(at, (at + 1) % junctions))
    for at, left, right in labels:
        engine.declare(Label(at=at, left=left, right=right))
    engine.run()
    return sum(type(fact) is Label for fact in engine.facts.values())


def countdown(x: ModuleType, starts: Sequence[int]) -> int:
    """How many steps were taken."""
    Counter = type("Counter", (x.Fact,), {})

    class Countdown(x.KnowledgeEngine):
        steps = 0

        @x.Rule(x.AS.counter << Counter(left=x.MATCH.left & x.GT(0)))
        def tick(self, counter, left):
            self.steps += 1
            self.modify(counter, left=left - 1)

    engine = Countdown()
    engine.reset()
    engine.declare(*(Counter(id=number, left=left) for number, left in enumerate(starts)))
    engine.run()
    return engine.steps


def court(x: ModuleType, facts: Mapping[str, float]) -> Callable[[], dict[str, float]]:
    """The car theft with Credent's `Belief` and `Infer`. Making the beliefs is part of the job."""
    names = [
        "Suspect",
        "Alibi",
        "Car",
        "Dislikes",
        "Needs",
        "Key",
        "Keys",
        "Motive",
        "Chance",
        "Guilty",
    ]
    kinds = [type(name, (x.Belief,), {}) for name in names]
    Suspect, Alibi, Car, Dislikes, Needs, Key, Keys, Motive, Chance, Guilty = kinds
    who = x.MATCH.who

    class Court(x.KnowledgeEngine):
        r1 = x.Infer(Motive(who=who), Chance(who=who), then=Guilty(who=who), cf=0.6)
        r2 = x.Infer(Alibi(who=who), then=Guilty(who=who), cf=-0.8)
        r3 = x.Infer(Car(who=who), then=Guilty(who=who), cf=0.4)
        r4 = x.Infer(Keys(), Suspect(who=who), then=Chance(who=who), cf=0.9)
        r5 = x.Infer(Dislikes(who=who), then=Motive(who=who), cf=0.5)
        r6 = x.Infer(Needs(who=who), then=Motive(who=who), cf=0.9)
        r7 = x.Infer(Key(who=who), then=Guilty(who=who), cf=0.7)

    kind_of = dict(zip(["is suspect", *CLUES], kinds))
    split = ((*sentence.split(" ", 1), cf) for sentence, cf in facts.items())
    clues = [(kind_of[clue], name, cf) for name, clue, cf in split if clue in kind_of]
    people, engine = [name for kind, name, _ in clues if kind is Suspect], Court()

    def solve() -> dict[str, float]:
        engine.reset()
        engine.declare(Keys())
        for kind, name, cf in clues:
            engine.declare(kind(who=name, cf=cf))
        engine.run()
        return {f"{name} is guilty": engine.certainty(Guilty(who=name)) for name in people}

    return solve


def certainty_solver(
    x: ModuleType, rules: Sequence[Rule]
) -> Callable[[Mapping[str, float]], dict[str, float]]:
    """Certainty factors as Experta's users roll them by hand: a cf field, merged by modify."""
    kinds = {
        _split(s)[1]: type("Statement", (x.Fact,), {})
        for rule in rules
        for s in [rule.conclusion, *sentences(rule.premise)]
    }
    depth = depths(rules)
    held: dict[tuple[str, str], Any] = {}

    def believe(engine: Any, who: str, kind: str, cf: float) -> None:
        old = held.get((who, kind))
        held[who, kind] = (
            engine.modify(old, cf=_merge(old["cf"], cf))
            if old
            else engine.declare(kinds[kind](who=who, cf=cf))
        )

    def as_experta(rule: Rule) -> Any:
        parts = [_split(s) for s in sentences(rule.premise)]
        either = rule.premise[0] == "or"
        patterns = [kinds[kind](who=x.MATCH.who if who else "") for who, kind in parts]

        def fire(self: Any, who: str = "") -> None:
            if (rule.name, who) in self.fired:
                return
            self.fired.add((rule.name, who))
            known = [held.get((who if subject else "", kind)) for subject, kind in parts]
            strength = (max if either else min)(fact["cf"] if fact else 0 for fact in known)
            if strength > 0:
                believe(self, who, _split(rule.conclusion)[1], strength * rule.cf)

        conditions = [x.OR(*patterns)] if either else patterns
        return x.Rule(*conditions, salience=-depth[rule.conclusion])(fire)

    engine = type("Solver", (x.KnowledgeEngine,), {r.name: as_experta(r) for r in rules})()

    def solve(facts: Mapping[str, float]) -> dict[str, float]:
        engine.reset()
        engine.fired = set()
        held.clear()
        for sentence, cf in facts.items():
            who, kind = ("", sentence) if sentence in kinds else sentence.split(" ", 1)
            held[who, kind] = kinds[kind](who=who, cf=cf)
        engine.declare(*held.values())
        engine.run()
        return {f"{who} {kind}".strip(): fact["cf"] for (who, kind), fact in held.items()}

    return solve


def _split(sentence: str) -> tuple[str, str]:
    who, rest = sentence.split(" ", 1)
    return (who, rest) if who[0] == "?" else ("", sentence)


def _merge(a: float, b: float) -> float:
    if a * b >= 0:
        return a + b - a * abs(b)
    return (a + b) / (1 - min(abs(a), abs(b)))
