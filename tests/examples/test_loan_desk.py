import json
import runpy
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "loan_desk.py"


def test_the_loan_is_approved_only_once_the_debts_are_settled(capsys, tmp_path):
    trail = tmp_path / "trail.jsonl"
    runpy.run_path(str(EXAMPLE))["main"](str(trail))
    # 0.9 x 0.7 = 0.63; against -0.8, -0.17 / 0.37; with 0.5 more, 0.815 and 0.015 / 0.2.
    assert [line.split()[-2:] for line in capsys.readouterr().out.splitlines()] == [
        ["0.630", "waiting"],
        ["-0.459", "waiting"],
        ["0.075", "waiting"],
        ["0.815", "approved"],
    ]
    records = [json.loads(line) for line in trail.read_text(encoding="utf-8").splitlines()]
    assert [each["rule"] for each in records if each["event"] == "action.fired"] == ["approve"]
