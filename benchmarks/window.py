"""An engine that runs for long: a sliding window over a million events, with 10,000 standing.

    python benchmarks/window.py [--quick] [--seed N]

An event is a failed login by one of 5,000 users. A user with five in the window gets an alert,
which is cleared at fewer. Each side takes one event at a time, and must give the same alerts.
"""

import argparse
import random
import resource
import tempfile
import time
from collections import Counter, deque
from itertools import islice
from pathlib import Path

import clips_peer

import credent
from credent.review import verify

USERS, STANDING = 5000, 10_000

RULES = credent.parse("""
IF ?user is active AND count([?user failed at ?t]) >= 5 THEN ?user is under attack
IF ?user is under attack THEN ASSERT ?user is flagged; CALL alert(?user)
IF ?user is flagged AND UNKNOWN ?user is under attack
    THEN RETRACT ?user is flagged; CALL calm(?user)
""")

#: CLIPS has neither deadlines nor counts, so its rules keep both. They come before the alerts.
IN_CLIPS = [
    "(deftemplate tally (slot user) (slot n (default 0)))",
    "(defglobal ?*serial* = 0 ?*now* = FALSE)",
    """(defrule add (declare (salience 1)) ?f <- (new ?u) ?c <- (tally (user ?u) (n ?n))
      => (retract ?f) (modify ?c (n (+ ?n 1))))""",
    """(defrule alert (tally (user ?u) (n ?n&:(>= ?n 5))) (not (flagged ?u))
      => (assert (flagged ?u)) (alert ?u))""",
    """(defrule calm ?f <- (flagged ?u) (tally (user ?u) (n ?n&:(< ?n 5)))
      => (retract ?f) (calm ?u))""",
    """(deffunction event (?u ?t ?due) (if ?*now* then (retract ?*now*))
      (bind ?*now* (assert (now ?t))) (assert (failure ?*serial* ?u ?due) (new ?u))
      (bind ?*serial* (+ ?*serial* 1)) (run))""",
]
EXPIRING = {
    # It tests only the oldest failure, and so needs the deadlines to come in order.
    "a queue": """(defrule expire (declare (salience 1)) ?o <- (oldest ?i)
      ?f <- (failure ?i ?u ?due) ?c <- (tally (user ?u) (n ?n)) (now ?now&:(>= ?now ?due))
      => (retract ?o ?f) (modify ?c (n (- ?n 1))) (assert (oldest (+ ?i 1))))""",
    "any deadlines": """(defrule expire (declare (salience 1)) (now ?now)
      ?f <- (failure ? ?u ?due&:(>= ?now ?due)) ?c <- (tally (user ?u) (n ?n))
      => (retract ?f) (modify ?c (n (- ?n 1))))""",
}


def events(seed):
    rng, users = random.Random(seed), [f"u{n}" for n in range(USERS)]
    return ((rng.choice(users), now) for now in range(10**12))


def counters(said):
    return {name: lambda user, name=name: said.update([(name, user)]) for name in ("alert", "calm")}


def by_hand(said):
    window, counts, flagged = deque(), Counter(), set()

    def take(user, now):
        window.append(user)
        counts[user] += 1
        oldest = window.popleft() if len(window) > STANDING else None
        counts[oldest] -= 1
        for each in (user, oldest):
            if (counts[each] >= 5) != (each in flagged):
                said["calm" if each in flagged else "alert", each] += 1
                flagged.symmetric_difference_update([each])

    return take


def started(said, audit=None):
    engine = credent.KnowledgeEngine(RULES, functions=counters(said), audit=audit)
    engine.reset()
    engine.tell({f"u{n} is active": 1.0 for n in range(USERS)})
    return engine


def in_credent(engine, events_a_run=1):
    def take(user, now):
        engine.advance(now)
        engine.tell("?user failed at ?t", user=user, t=now, expires=now + STANDING)
        if now % events_a_run == 0:
            engine.run()

    return take


def in_clips(said, expiring):
    environment = clips_peer._environment([])
    for name, function in counters(said).items():
        environment.define_function(function, name)
    for construct in (*IN_CLIPS, expiring):
        environment.build(construct)
    environment.load_facts("".join(f'(tally (user "u{n}"))' for n in range(USERS)) + "(oldest 0)")
    event = environment.find_function("event")
    # The function does not keep its environment alive.
    return lambda user, now, environment=environment: event(user, now, now + STANDING)


def microseconds(take, stream, count):
    batch, start = [*islice(stream, count)], time.perf_counter()
    for user, now in batch:
        take(user, now)
    return (time.perf_counter() - start) / count * 1e6


def megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def lasting(seed, count):
    """The sides take turns, a thousand events at a time."""
    names = ["Credent", "CLIPS, with a queue", "by hand"]
    said = {name: Counter() for name in names}
    takes = in_credent(started(said[names[0]])), in_clips(said[names[1]], EXPIRING["a queue"])
    sides = [(take, events(seed)) for take in (*takes, by_hand(said["by hand"]))]
    for side in sides:
        microseconds(*side, STANDING)
    print(f"{'events':>10}{'Credent, µs':>14}{'CLIPS, µs':>12}{'ratio':>8}{'MB':>8}")
    for tenth in range(1, 11):
        turns = [[microseconds(*side, 1000) for side in sides] for _ in range(count // 10_000)]
        ours, theirs, _ = (sum(each) / len(each) for each in zip(*turns))
        figures = f"{ours:14.1f}{theirs:12.1f}{theirs / ours:8.2f}{megabytes():8.1f}"
        print(f"{tenth * count // 10:10,}{figures}", flush=True)
    assert said["Credent"] == said["CLIPS, with a queue"] == said["by hand"]
    print(f"{said['Credent'].total():,} alerts were raised or cleared, the same on each side")


def with_any_deadlines(seed, count):
    ours, theirs, found = Counter(), Counter(), []
    for take in in_credent(started(ours)), in_clips(theirs, EXPIRING["any deadlines"]):
        microseconds(take, stream := events(seed), STANDING)
        found.append(microseconds(take, stream, count))
    assert ours == theirs
    figures = f"{found[0]:.1f} µs against {found[1]:.0f}, a ratio of {found[1] / found[0]:.1f}"
    print(f"where CLIPS takes deadlines in any order: {figures}")


def timed(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def recorded(seed, count, folder):
    """A run waits for the disk, so here there is one for each hundred events."""
    log, stream, functions = Path(folder, "window.jsonl"), events(seed), counters(Counter())
    engine, done = started(Counter(), log), STANDING
    microseconds(take := in_credent(engine, 100), stream, STANDING)
    headings = "events", "µs each", "MB", "trail, MB", "checkpoint, s", "resume, s", "verify, s"
    print("".join(f"{each:>14}" for each in headings))
    for upto in (count // 50, count // 10, count // 2, count):
        turns = [microseconds(take, stream, 1000) for _ in range(max((upto - done) // 1000, 1))]
        done, memory = done + 1000 * len(turns), megabytes()
        seconds = [timed(engine.checkpoint)]
        size = log.stat().st_size
        seconds.append(timed(lambda: credent.resume(log, functions=functions).close()))
        seconds.append(timed(lambda: verify(log)))
        figures = sum(turns[-10:]) / len(turns[-10:]), memory, size / 1e6, *seconds
        print(f"{done:14,}" + "".join(f"{each:14.2f}" for each in figures), flush=True)
    engine.checkpoint(new := Path(folder, "new.jsonl"))
    took = timed(lambda: credent.resume(new, functions=functions))
    print(f"resume from a new file of {new.stat().st_size / 1e6:.1f} MB: {took:.2f} s")
    each = microseconds(in_credent(engine), stream, 1000)
    print(f"with a run, and so a sync, for each event: {each:.0f} µs")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    total = 100_000 if given.quick else 1_000_000
    lasting(given.seed, total)
    with_any_deadlines(given.seed, total // 100)
    with tempfile.TemporaryDirectory() as temporary:
        recorded(given.seed, total, temporary)
