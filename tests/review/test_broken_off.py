"""A trail of rules about data that ends after any of its lines can still be reviewed."""

import pytest
from trails import credent_command

import credent

RULES = """
INPUT debt: number
LET ratio = debt / 100
IF ratio > 0.5 THEN the loan is risky {cf 0.8}
IF the loan is risky THEN LET route = "refer"
"""


@pytest.mark.parametrize("detail", ["full", "decisions"])
def test_every_command_reads_it(log, tmp_path, detail):
    with credent.Trail(log, detail=detail) as trail:
        credent.consult(credent.parse(RULES), data={"debt": 80}, audit=trail, context={"id": 1})
    lines = log.read_text().splitlines(keepends=True)
    page = ["report", "-o", tmp_path / "page.html"]
    for kept in range(1, len(lines)):
        log.write_text("".join(lines[:kept]))
        for name, *more in (page, ["show", "--context", "id=1"], ["list"], ["summary"], ["replay"]):
            outcome = credent_command("audit", name, log, *more)
            assert isinstance(outcome.exception, (SystemExit, type(None))), (kept, name)
            assert outcome.exit_code in (0, 1), outcome.output
