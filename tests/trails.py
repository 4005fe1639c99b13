"""Helpers for the tests of the trail and its review."""

import hashlib
import hmac
import json
from pathlib import Path

from click.testing import CliRunner

import credent
from credent.cli import main

RULESETS = Path(__file__).parent.parent / "rulesets"

THEFT = """
R1: IF ?who has a motive AND ?who had the opportunity THEN ?who is guilty {cf 0.6}
R2: IF ?who has an alibi THEN ?who is guilty {cf -0.8}
R3: IF ?who left prints THEN ?who is guilty {cf 0.7}
"""

#: By hand: R3 gives 0.7 and R2 gives -0.16, which merge to 0.54 / 0.84.
JOHN = {"John left prints": 1, "John has an alibi": 0.2}
JOHNS_GUILT = 0.54 / 0.84


def consult(audit, facts=JOHN, rules=THEFT, **options):
    return credent.consult(credent.parse(rules), facts, audit=audit, **options)


def credent_command(*arguments):
    return CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)


def audit(*arguments):
    return credent_command("audit", *arguments)


def run_ruleset(name, log):
    files = RULESETS / f"{name}.rules", RULESETS / f"{name}.facts"
    assert credent_command("run", *files, "--audit", log).exit_code == 0


def records_in(log, event=None):
    records = map(json.loads, Path(log).read_text(encoding="utf-8").splitlines())
    return [record for record in records if event in (None, record["event"])]


def rewrite(log, records, key=None):
    """Chain these records afresh, as the manual describes and as a forger would."""
    head, lines = "0" * 64, []
    for seq, record in enumerate(records, 1):
        fields = {name: value for name, value in record.items() if name != "hash"} | {"seq": seq}
        body = json.dumps(fields, separators=(",", ":"))[:-1]
        linked = (head + body).encode()
        head = (hmac.new(key, linked, "sha256") if key else hashlib.sha256(linked)).hexdigest()
        lines.append(f'{body},"hash":"{head}"}}\n')
    Path(log).write_bytes("".join(lines).encode())
