"""Expiries, checkpoints, new rules, copies and kills change nothing that an engine does."""

import os

import pytest
from random_streams import Desk, Steady, Troubled, random_stream

from credent import KnowledgeEngine
from credent.review import replay, verify

FIRST, COUNT = map(int, os.environ.get("STREAMS", "0 30").split())


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT))
def test_a_troubled_run_concludes_and_fires_as_an_unbroken_one(seed, tmp_path):
    kind, (rules, events) = [KnowledgeEngine, Desk][seed % 2], random_stream(seed, 70)
    steady, troubled = Steady(kind, rules), Troubled(kind, rules, tmp_path, seed)
    for name, *arguments in [*events, ("run", 20)]:
        getattr(steady, name)(*arguments)
        troubled.go_through(name, *arguments)
        assert troubled.fired.told() == steady.fired.told()
    assert troubled.beliefs() == steady.beliefs()
    troubled.close()
    for log in troubled.logs:
        assert verify(log).ok
        assert replay(log).differences == ()


def test_the_streams_fire_actions_and_let_facts_expire(tmp_path):
    rules, events = random_stream(1, 70)
    troubled = Troubled(Desk, rules, tmp_path, 1)
    for event in events:
        troubled.go_through(*event)
    written = b"".join(log.read_bytes() for log in troubled.logs)
    signs = b'"cause":"expired"', b'"checkpoint.made"', b'"kept":', b'"trail.recovered"'
    assert (len(troubled.fired) > 10, [each in written for each in signs]) == (True, [True] * 4)
