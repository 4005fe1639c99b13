"""Raises an alert at five failed logins in ten minutes, and clears it when none is left.

Run it with `python examples/login_monitor.py TRAIL < events`. An event is a line such as
`2026-03-02T09:00:05 ann 17`: a time, a user and the id of the attempt. A time alone only moves the
clock. After a restart or a kill, it goes on from the trail.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path

import credent

RULES = credent.parse("""
alert: IF ?user is watched AND count([?user failed attempt ?id]) >= 5 AND UNKNOWN ?user is flagged
    THEN ASSERT ?user is flagged; CALL alert(?user)
clear: IF ?user is flagged AND count([?user failed attempt ?id]) = 0
    THEN RETRACT ?user is flagged; CALL clear(?user)
""")
WINDOW = timedelta(minutes=10)
EVENTS_A_CHECKPOINT = 10_000

FUNCTIONS = {
    "alert": lambda user: print(f"alert: {user}", flush=True),
    "clear": lambda user: print(f"clear: {user}", flush=True),
}


def open_engine(trail: Path) -> credent.KnowledgeEngine:
    if trail.exists() and trail.stat().st_size:
        engine = credent.resume(trail, functions=FUNCTIONS)
        engine.replace_rules(RULES)  # They may have been edited since the trail was written.
    else:
        engine = credent.KnowledgeEngine(RULES, audit=trail, functions=FUNCTIONS)
        engine.reset()
    return engine


def monitor(events: Iterable[str], trail: Path) -> None:
    with open_engine(trail) as engine:
        for number, line in enumerate(filter(str.strip, events), 1):
            time, *failure = line.split()
            engine.advance(now := datetime.fromisoformat(time))
            if failure:
                (user, id), until = failure, now + WINDOW
                engine.tell("?user failed attempt ?id", user=user, id=id, expires=until)
                engine.tell("?user is watched", user=user, expires=until)
            engine.run()
            if number % EVENTS_A_CHECKPOINT == 0:
                engine.checkpoint()


if __name__ == "__main__":
    monitor(sys.stdin, Path(sys.argv[1]))
