"""A service that routes insurance claims. Its models are pydantic's, and its policy is a rule file.

Run it with `python examples/claims_desk.py [TRAIL]`. It needs pydantic.
"""

from __future__ import annotations

import sys
from datetime import date
from decimal import Decimal
from enum import Enum
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

import credent

RULESETS = Path(__file__).parents[1] / "rulesets"
RULES = credent.load(RULESETS / "claims.rules")


class Peril(Enum):
    THEFT = "theft"
    FIRE = "fire"
    WATER = "water damage"


class Item(BaseModel):
    description: str = ""
    price: Decimal


class Claim(BaseModel):
    amount: Decimal
    peril: Peril
    happened: date
    filed: date
    items: list[Item] = []


class Policy(BaseModel):
    limit: Decimal
    started: date
    excess: Decimal | None = None


class EarlierClaim(BaseModel):
    filed: date


class Claimant(BaseModel):
    # The rules declare no name, so it is neither read nor written to the trail.
    name: str = ""
    email: str | None = None
    verified: bool = False
    earlier: list[EarlierClaim] = []


class Request(BaseModel):
    id: str = ""
    claim: Claim
    policy: Policy
    claimant: Claimant


class Decision(BaseModel):
    route: Literal["pay", "review", "investigate", "decline"]
    payout: Decimal
    suspicion: float
    reasons: list[str]
    #: Finds the decision in the trail.
    session_id: str | None


def decide(request: Request, trail: str | credent.Trail | None = None) -> Decision:
    result = credent.consult(RULES, data=request, audit=trail, context={"claim": request.id})
    return Decision(
        route=result.outputs["route"],
        payout=result.outputs["payout"],
        suspicion=round(result["the claim is suspicious"], 4),
        reasons=result.reasons("route"),
        session_id=result.session_id,
    )


def main(trail: str | None = None) -> None:
    request = Request.model_validate_json((RULESETS / "claim.json").read_bytes())
    print(decide(request, trail).model_dump_json(indent=2))


if __name__ == "__main__":
    main(*sys.argv[1:2])
