"""The claims desk, run as a script."""

import json
import runpy
from decimal import Decimal
from pathlib import Path

from credent.review import replay

DESK = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "claims_desk.py"))


def test_the_shipped_claim_is_investigated(capsys):
    DESK["main"]()
    assert json.loads(capsys.readouterr().out) == {
        "route": "investigate",
        "payout": "11750",
        "suspicion": 0.775,
        "reasons": ["a new policy", "a large amount"],
        "session_id": None,
    }


def test_a_decision_replays_from_a_trail_that_holds_only_declared_fields(tmp_path):
    items = [{"description": "a violin", "price": "300.10"}, {"price": "0.20"}]
    days = {"happened": "2026-03-10", "filed": "2026-03-12"}
    request = DESK["Request"](
        claim={"amount": "300.30", "peril": "water damage", "items": items, **days},
        policy={"limit": 12000, "started": "2020-01-01"},
        claimant={"name": "Ann Lee", "verified": True},
    )
    decision = DESK["decide"](request, log := tmp_path / "trail.jsonl")
    assert (decision.route, decision.payout, decision.suspicion) == ("pay", Decimal("50.3"), -0.6)
    written = log.read_text()
    assert decision.session_id in written
    assert "violin" not in written and "Ann Lee" not in written
    assert replay(log).ok
