"""Helpers for the tests of the trail and its review."""

import errno
import hashlib
import hmac
import json
import os
import re
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest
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


def cases_on(page):
    """What a report's script is given of each case."""
    parts = re.findall(r'class="cases">(.*?)</script>', page.html)
    return [case for part in parts for case in json.loads(part)]


def overview_on(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page.html)[1])


#: The route is "pay" up to 1,000, and by hand a new policy over 5,000 has 0.5 + 0.4 × 0.5 = 0.7.
ROUTES = """
INPUT amount: number
INPUT filed: date
INPUT new: yes/no {default no}
F1: IF amount > 5000 THEN the claim is suspicious {cf 0.5, reason "a large amount"}
F2: IF new THEN the claim is suspicious {cf 0.4}
F10: IF amount < 0 THEN the claim is suspicious
D1: IF the claim is suspicious {threshold 0.6} THEN LET route = "investigate"
D2: IF amount > 1000 THEN LET route = "review"
LET route = "pay"
LET fee = amount / 10
"""
CLAIMS = [(100, False), (900, True), (2000, False), (6000, False), (7000, True)]


def route_claims(audit, rules=ROUTES):
    """C-1 and C-2 are paid, C-3 and C-4 reviewed, and C-5 investigated."""
    rules = credent.parse(rules)
    for number, (amount, new) in enumerate(CLAIMS, 1):
        data = {"amount": amount, "new": new, "filed": f"2026-03-0{number}"}
        context = {"case": f"C-{number}", "office": ["north", "south"][number % 2], "desk": number}
        credent.consult(rules, data=data, audit=audit, context=context)


@contextmanager
def disk_full_after(writes):
    write, written = os.write, count()

    def fill_up(descriptor, data):
        if next(written) >= writes:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(descriptor, data)

    with pytest.MonkeyPatch.context() as disk:
        disk.setattr(os, "write", fill_up)
        yield
