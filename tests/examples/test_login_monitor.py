import random
import runpy
import subprocess
import sys
from datetime import datetime, timedelta
from itertools import takewhile
from pathlib import Path

import pytest
from trails import records_in

from credent.review import replay

EXAMPLE = Path(__file__).parents[2] / "examples" / "login_monitor.py"
START = datetime(2026, 3, 2, 9)


def line(minute, *failure):
    return " ".join([(START + timedelta(minutes=minute)).isoformat(), *map(str, failure)]) + "\n"


@pytest.fixture
def monitor():
    monitor = runpy.run_path(str(EXAMPLE))["monitor"]
    monitor.__globals__["EVENTS_A_CHECKPOINT"] = 7
    return monitor


def test_an_alert_is_raised_when_the_window_fills_and_cleared_when_it_empties(monitor, log, capsys):
    def printed(*events):
        monitor(events, log)
        return capsys.readouterr().out

    # The first failure leaves the window at minute 10, just as the fifth comes.
    assert printed(*(line(minute, "ann", minute) for minute in (0, 2, 4, 6, 10))) == ""
    assert printed(line(11, "bo", 1), line(11, "ann", 11)) == "alert: ann\n"
    assert printed(line(12, "ann", 12), line(21.9)) == ""
    assert printed(line(22)) == "clear: ann\n"


def by_hand(failures):
    flagged, said = set(), []
    for at, (minute, _) in enumerate(failures):
        recent = [user for earlier, user in failures[: at + 1] if earlier + 10 > minute]
        said += [f"clear: {user}" for user in flagged - {*recent}]
        said += [f"alert: {user}" for user in {*recent} - flagged if recent.count(user) >= 5]
        flagged = {user for user in recent if user in flagged or recent.count(user) >= 5}
    return said


def test_a_monitor_that_is_killed_again_and_again_says_each_thing_once(log):
    rng, minute, failures = random.Random(3), 0, []
    for _ in range(240):
        failures.append(
            (minute := minute + rng.choice([0, 0, 0, 1, 1, 1, 1, 2, 9]), rng.choice("ab"))
        )
    said = []
    for start in range(0, 240, 80):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, EXAMPLE, log], **pipes) as process:
            part = [*enumerate(failures)][start : start + 80]
            process.stdin.writelines(line(minute, user, id) for id, (minute, user) in part)
            # Five failures of another user make it say when it has come this far.
            process.stdin.writelines(line(part[-1][1][0], f"end{start}", id) for id in range(5))
            process.stdin.flush()
            said += takewhile(f"alert: end{start}\n".__ne__, process.stdout)
            process.kill()
    expected = by_hand(failures)
    assert len(expected) > 10
    assert sorted(each.strip() for each in said if "end" not in each) == sorted(expected)
    assert (replay(log).ok, records_in(log, "session.ended")) == (True, [])
