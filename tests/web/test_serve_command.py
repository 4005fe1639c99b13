"""`credent serve`, on the loopback address."""

import os
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner
from pytest import approx
from serving import post, serving
from trails import RULESETS, records_in

from credent.cli import main
from credent.review import replay, verify

RULE = "IF ?who left prints THEN ?who is guilty {cf %s}"


def test_under_load_with_two_workers_and_new_rules_no_answer_is_crossed_or_lost(tmp_path, log):
    cases = int(os.environ.get("REQUESTS", 600))
    (path := tmp_path / "court.rules").write_text(RULE % 0.5)

    def prints(n):
        return (1 + n % 97) / 100

    def consult(n):
        if n == cases // 2:
            path.write_text(RULE % 0.8)
        return post(port, {"facts": {f"p{n} left prints": prints(n)}, "context": {"case": n}})

    with serving(path, "--audit", log, "--workers", 2, "--watch") as port:
        assert post(port, {}, {"Host": "other.test"})[0] == 403
        with ThreadPoolExecutor(32) as clients:
            answers = list(clients.map(consult, range(cases)))
    assert Counter(status for status, _ in answers) == {200: cases}

    records = records_in(log)
    started = {r["session"]: r for r in records if r["event"] == "session.started"}
    texts = {r["ruleset"]: r["text"] for r in started.values() if "text" in r}
    told = {r["session"]: r["statement"] for r in records if r["event"] == "fact.asserted"}
    used = []
    for n, (_, answer) in enumerate(answers):
        session, [conclusion] = started[answer["session_id"]], answer["conclusions"]
        used.append({RULE % 0.5: 0.5, RULE % 0.8: 0.8}[texts[session["ruleset"]]])
        assert (session["context"], told[session["session"]]) == ({"case": n}, f"p{n} left prints")
        assert conclusion["statement"] == f"p{n} is guilty"
        assert conclusion["cf"] == approx(prints(n) * used[-1])
    assert (used[0], used[cases // 2], used[-1]) == (0.5, 0.8, 0.8)
    assert (verify(log).ok, verify(log).sessions, replay(log).differences) == (True, cases, ())


def test_it_takes_the_options_of_tables(tmp_path):
    (tmp_path / "kb.csv").write_text("symptom,disease,mb,md\nwilt,rot,0.75,0.25\n")
    with serving(tmp_path / "kb.csv", "--measures", "difference") as port:
        assert post(port, {"facts": {"wilt": 1}})[1]["conclusions"][0]["cf"] == 0.5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.rules"], "no such file"),
        ([RULESETS / "joko.rules"], "probabilities"),
        ([RULESETS / "plants.rules", "--audit", RULESETS], "cannot write the trail"),
        ([RULESETS / "plants.rules", "--language", "xx"], "no language"),
        ([RULESETS / "plants.rules"], "cannot listen here"),
    ],
)
def test_what_cannot_be_served_is_refused_at_the_start(arguments, message):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = CliRunner().invoke(main, ["serve", *map(str, [*arguments, "--port", port])])
    assert done.exit_code == 2 and message in done.stderr
