"""Random streams of events for an engine that lives long, and the mishaps that may interrupt it."""

import copy
import json
import pickle
import random
from pathlib import Path

from random_sessions import CERTAINTIES, PEOPLE, random_premise

import credent
from credent import AS, MATCH, NOT, TEST, Fact, KnowledgeEngine, Rule, Trail
from credent.events import ActionFired, FactAsserted, FactRetracted
from credent.runtime import FactChange

WORDS = "abcdef"
SOURCES = [None, None, "Cy", "Di"]

FIXED = [f"IF ?x shows {word} THEN ?x is noted {{cf 0.1}}" for word in WORDS] + [
    "IF ?x shows a AND ?n = count([?x failed at ?t]) THEN ?x has ?n failures",
    "IF mode is on AND level > 2 THEN Ann shows d {cf 0.5}",
    "IF Ann shows d THEN LET route = level + 1",
]
PREMISES = [
    "?x shows a AND count([?x failed at ?t]) >= 2",
    "?x shows b AND count([?x failed at ?t]) = 0",
    "?x has ?n failures",
    "?x failed at ?t AND ?x shows c",
    "?x shows d {cf ?c} AND ?x shows d",
    "?x shows a AND ?y shows e",
    "?x shows c AND level > 1",
]
OWN = ["Ann shows a {cf 0.7}", "Ann shows a {cf 0.4}", "7 shows b", "7 shows c {source Cy}"]


class Job(Fact): ...


class Desk(KnowledgeEngine):
    """Rules in Python over plain facts and beliefs, beside those of the text."""

    @Rule(AS.job << Job(n=MATCH.n), NOT(Fact(hold=MATCH.n)), "?x shows b")
    def work(self, job, n, x):
        pass

    @Rule(Job(n=MATCH.n), Job(n=MATCH.m), TEST(lambda n, m: n < m))
    def pair(self, n, m):
        pass

    @Rule("?x shows a")
    def tie(self, x):
        pass


def note(*values):
    pass


class Firings(list):
    """A listener."""

    def record(self, events):
        self += (e for e in events if isinstance(e, ActionFired))

    def told(self):
        return [(e.rule.name, sorted(map(_plain, e.bindings.items()))) for e in self]


def _plain(binding):
    name, value = binding
    value = round(value, 9) if isinstance(value, float) else value
    return name, repr(value["n"] if isinstance(value, Job) else value)


def random_action(rng):
    effects = [
        f"RETRACT ?x shows {rng.choice('abcd')}",
        f"ASSERT ?x shows {rng.choice('abcd')} {{cf {rng.choice(CERTAINTIES)}}}",
    ]
    premise = rng.choice([random_premise(rng, list(WORDS)), rng.choice(PREMISES), "?x shows a"])
    settings = rng.choice(["", "", "{salience 1}", "{threshold 0.5}"])
    then = [
        *rng.sample(effects, rng.choice([0, 0, 0, 1, 2])),
        f"CALL note({rng.randrange(99)}, ?x)",
    ]
    return f"IF {premise} {settings} THEN {'; '.join(then)}"


def random_rulesets(rng):
    """Four that share most of their rules, in any order, and so under other numbers."""
    pool = [random_action(rng) for _ in range(6)]
    for _ in range(4):
        premise, cf = random_premise(rng, list("abc")), rng.choice([1, -1, 0.6, -0.5])
        pool.append(f"IF {premise} THEN ?x shows {rng.choice('ef')} {{cf {cf}}}")
    for _ in range(4):
        settings = [f"SOURCE Cy = {rng.choice([0.5, 0.9])}", f"THRESHOLD {rng.choice([0, 0, 0.3])}"]
        inputs = [f"INPUT level: number {{from 0 to {rng.choice([5, 9])}}}"]
        inputs += [f"INPUT mode: one of on, off{rng.choice(['', ', idle'])}"]
        own = [*{line[:11]: line for line in rng.sample([*OWN, "level = 3"], 3)}.values()]
        yield credent.parse("\n".join([*settings, *inputs, *FIXED, *rng.sample(pool, 7), *own]))


def random_stream(seed, length):
    """The first rules, and the events. Each is the name of a method of `Steady`, with arguments."""
    rng, now, events = random.Random(seed), 0, []
    rulesets = [*random_rulesets(rng)]
    for number in range(length):
        who, source, cf = rng.choice(PEOPLE), rng.choice(SOURCES), rng.choice(CERTAINTIES)
        word, until = rng.choice("aaabbcde"), rng.choice([None, now + rng.randint(-1, 9)])
        now += (step := rng.choice([0, 0, 0, 0, 1, 3]))
        choices = [
            *[("tell", f"?who shows {word}", cf, source, until, {"who": who})] * 5,
            *[("tell", "?who failed at ?t", 1.0, None, now + 5, {"who": who, "t": number})] * 3,
            ("forget", f"?who shows {word}", source, {"who": who}),
            ("forget_any", who, source),
            ("set_inputs", {"level": rng.randint(0, 5), "mode": rng.choice(["on", "off", None])}),
            ("replace_rules", rng.choice(rulesets)),
            ("add_rules", f"a{number}: {random_action(rng)}\n{rng.choice(OWN)}"),
            ("toggle", rng.choice(["n", "n", "hold"]), rng.randrange(4)),
            *[("run", rng.choice([1, 2, 20]))] * 4,
        ]
        events.append(("advance", now) if step else rng.choice(choices))
    return rulesets[0], events


class Driver:
    """What the two kinds of run do alike."""

    def __init__(self, kind, rules, listener, audit=None):
        self.kind, self.fired = kind, listener
        self.engine = kind(rules, audit=audit, functions={"note": note}, listener=self.fired)
        self.engine.reset()

    def __getattr__(self, name):
        return getattr(self.engine, name)

    def forget(self, sentence, source, values):
        self.engine.forget(sentence, source=source, **values)

    def toggle(self, field, value):
        fact = Job(n=value) if field == "n" else Fact(hold=value)
        if self.engine.declare(fact) is None:
            [held] = [f for f in self._plain_facts() if f.as_dict() == fact.as_dict()]
            self.engine.retract(held)

    def beliefs(self):
        sentences = [f"?x shows {word}" for word in WORDS] + ["?x has ?n failures", "?x is noted"]
        found = [sorted((str(v), round(cf, 9)) for v, cf in self.engine.find(s)) for s in sentences]
        return found, self.engine.outputs, [fact.as_dict() for fact in self._plain_facts()]

    def _plain_facts(self):
        return self.engine._credent.session.memory.admitted.values()


class Deadlines(Firings):
    """It also hears of each change to a fact, which ends that fact's deadline."""

    def __init__(self):
        self.due, self.last = {}, None

    def record(self, events):
        super().record(events)
        for event in events:
            if isinstance(event, (FactAsserted, FactRetracted)) and event.cf is not None:
                self.last = event.fact, event.source
                self.due.pop(self.last, None)


class Steady(Driver):
    """The unbroken run. Its engine is given no time and no `...`: all is forgotten by hand."""

    def __init__(self, kind, rules):
        super().__init__(kind, rules, Deadlines())
        self.now = None

    def tell(self, sentence, cf, source, until, values):
        self.engine.tell(sentence, cf, source=source, **values)
        if until is not None:
            self.fired.due[self.fired.last] = until
        if self.now is not None:
            self.advance(self.now)

    def advance(self, now):
        self.now, session = now, self.engine._credent.session
        for (statement, source), until in [*self.fired.due.items()]:
            if until <= now:
                # `forget` without a source would withdraw the words of all.
                session.apply([FactChange(*session.locate(str(statement)), None, source)])

    def forget_any(self, who, source):
        for word in WORDS:
            self.engine.forget(f"?who shows {word}", who=who, source=source)


class Troubled(Driver):
    """A run with checkpoints, new files, copies, and kills that cut its trail at any byte."""

    def __init__(self, kind, rules, folder, seed):
        self.rng, self.logs = random.Random(seed), [Path(folder, "0.jsonl")]
        self.detail = self.rng.choice(["full", "decisions"])
        super().__init__(kind, rules, Firings(), self._trail())

    def tell(self, sentence, cf, source, until, values):
        self.engine.tell(sentence, cf, source=source, expires=until, **values)

    def forget_any(self, who, source):
        self.engine.forget("?who shows ?what", who=who, what=..., source=source)

    def go_through(self, name, *arguments):
        mishap = self.rng.choice([*"-" * 12, *"kkcccrnp"])
        if mishap == "c":
            self._checkpoint()
        elif mishap == "r":
            self._resume()
        elif mishap == "n":
            self._move_to_a_new_file()
        elif mishap == "p":
            self._go_on_in_a_copy()
        size, fired = self.logs[-1].stat().st_size, len(self.fired)
        getattr(self, name)(*arguments)
        if mishap == "k":
            kept = self._kill(size)
            del self.fired[fired + kept.count("action.fired") :]
            if name == "run":
                self.run(arguments[0] - kept.count("action.fired"))
            elif not self._is_done(name, kept):
                getattr(self, name)(*arguments)

    def _is_done(self, name, kept):
        """For the events that cannot be repeated without effect."""
        if name == "add_rules":
            return "fact.asserted" in kept
        return name == "toggle" and any(each.startswith("fact.") for each in kept)

    def _checkpoint(self):
        size = self.logs[-1].stat().st_size
        self.engine.checkpoint()
        if self.rng.random() < 0.5:
            self._kill(size)

    def _move_to_a_new_file(self):
        old, before = self.logs[-1], self.logs[-1].read_bytes()
        self.logs.append(old.with_name(f"{len(self.logs)}.jsonl"))
        self.engine.checkpoint(self._trail())
        if self.rng.random() < 0.5:
            old.write_bytes(before)
            try:
                self._kill(0)
            except credent.CredentError:
                assert b'"checkpoint.made"' not in self.logs[-1].read_bytes().rpartition(b"}\n")[0]
                self.logs.pop().unlink()
                self._resume()

    def _go_on_in_a_copy(self):
        way = self.rng.choice([copy.copy, copy.deepcopy, lambda e: pickle.loads(pickle.dumps(e))])
        earlier, self.fired[:] = self.fired[:], []
        self.engine = way(self.engine)
        self.fired = self.engine._credent.listener
        self.fired += earlier
        self.engine.checkpoint(self._trail())

    def _kill(self, size):
        """Cut what was written after that size, and resume. Gives the kinds of record that stay."""
        whole = self.logs[-1].read_bytes()
        cut = self.rng.randint(size, len(whole))
        self.logs[-1].write_bytes(whole[:cut])
        self._resume()
        lines = whole[size : cut + 1].splitlines(keepends=True)
        return [json.loads(line)["event"] for line in lines if line.endswith(b"\n")]

    def _resume(self):
        given = {"functions": {"note": note}, "engine_class": self.kind, "listener": self.fired}
        self.engine = credent.resume(self.logs[-1], **given)

    def _trail(self):
        return Trail(self.logs[-1], detail=self.detail)
