"""A case that needs no session leaves the records that a session would."""

import json
import random
from datetime import datetime, timedelta, timezone

import orjson
import pytest
from calls import counting
from random_cases import random_case
from random_data import as_record
from trails import RULESETS, records_in, rewrite

import credent
from credent.review import replay, verify
from credent.runtime import Session
from credent.trail.values import encode_checked

CLAIM = json.loads((RULESETS / "claim.json").read_text(encoding="utf-8"))
WEATHER = """
IF it is cloudy THEN it will rain {cf 0.3}
IF it is windy THEN it will rain {cf -0.2}
IF it is humid THEN it will rain {cf 0.7}
IF it is windy THEN it is cold {cf 0.9}
IF it will rain THEN stay in {cf 0.5}
IF it is humid THEN stay in {cf 1}
IF it is cloudy AND it is windy THEN stay in {cf -1}
it is cloudy {cf 0.4}
"""
ECHO = """
INPUT number: number {optional}
INPUT words: text {optional}
INPUT moment: time {optional}
INPUT secret: number {optional, private}
LET copy = number
IF secret > 3 THEN LET twice = secret * 2
"""


class Deaf:
    """With a listener, a case always has a session."""

    def record(self, events):
        pass


def outcome(path, rules, facts, mask=(), **options):
    with credent.Trail(path, key="a key", detail="decisions", mask=mask) as trail:
        result = credent.consult(rules, facts, audit=trail, **options)
    assert verify(path, key="a key")
    records = records_in(path)
    assert {record["session"] for record in records} == {result.session_id}
    own = dict.fromkeys(("hash", "timestamp", "session"))
    return [record | own for record in records], list(result.items()), result.outputs


def sessions_for(folder, rules, facts, **options):
    """How many sessions it takes to leave exactly what a session leaves."""
    with counting() as calls:
        found = outcome(folder / "line", rules, facts, **options)
    assert found == outcome(folder / "session", rules, facts, listener=Deaf(), **options)
    assert replay(folder / "line", key="a key")
    return calls.of(Session.__init__)


@pytest.mark.parametrize(
    "facts",
    [{}, {"it is windy": 1}, {"it is cloudy": -0.0}, {"it is humid": 0.1, "it will rain": 0.7}],
)
def test_a_trail_of_decisions_needs_no_session(tmp_path, facts):
    options = {"context": {"visit": (1, 2)}, "threshold": 0.01, "strict": False}
    assert sessions_for(tmp_path, credent.parse(WEATHER), facts, **options) == 0


def test_nor_do_rules_about_data(tmp_path):
    assert sessions_for(tmp_path, credent.load(RULESETS / "claims.rules"), {}, data=CLAIM) == 0


@pytest.mark.parametrize(
    "data",
    [
        {"number": 2**63},
        {"number": 0.1 + 0.2},
        {"words": "\ud800"},
        {"words": "é\u2028"},
        {"moment": datetime(2026, 1, 2, 3)},
        {"secret": 4},
        {"number": None},
    ],
)
def test_awkward_and_private_values_are_written_as_a_session_writes_them(tmp_path, data):
    assert sessions_for(tmp_path, credent.parse(ECHO), {}, data=data) == 0


@pytest.mark.parametrize("mask", ["words", "copy", "number"])
def test_a_mask_needs_no_session_either(tmp_path, mask):
    options = {"data": {"words": "Ann", "number": 7.25}, "context": {"note": "Ann has 7.25"}}
    assert sessions_for(tmp_path, credent.parse(ECHO), {}, mask=mask, **options) == 0
    assert "Ann has" not in (tmp_path / "line").read_text()


def test_a_masked_truth_needs_a_session_since_its_firings_are_kept(tmp_path):
    rules = credent.parse("INPUT ill: yes/no\nIF ill THEN stay in")
    assert sessions_for(tmp_path, rules, {}, mask="ill", data={"ill": True}) == 1


@pytest.mark.parametrize("n", [0, 77, 200])
def test_the_line_notes_which_rule_of_a_long_table_decides(tmp_path, n):
    rows = "".join(f"row{at}: IF n = {at} THEN LET half = {at / 2}\n" for at in range(200))
    assert sessions_for(tmp_path, credent.parse(f"INPUT n: number\n{rows}"), {}, data={"n": n}) == 0
    [decided] = records_in(tmp_path / "line", "outputs.decided")
    assert decided["decided_by"] == ({"half": f"row{n}"} if n < 200 else {})


def test_equal_times_in_two_zones_are_each_written_as_given():
    moments = [datetime(2026, 1, 2, 3 + h, tzinfo=timezone(timedelta(hours=h))) for h in (0, 1)]
    written = [orjson.loads(orjson.dumps(encode_checked({"at": each}))) for each in moments]
    assert written == [{"at": {"$datetime": each.isoformat()}} for each in moments]


def test_a_contradiction_is_left_to_a_session(tmp_path):
    facts = {"it is cloudy": 1, "it is windy": 1, "it is humid": 1}
    assert sessions_for(tmp_path, credent.parse(WEATHER), facts) == 1


@pytest.mark.parametrize(("also", "sessions"), [("", 0), (" AND it is cold", 1)])
def test_an_action_needs_a_session_only_if_it_reads_what_the_line_holds(tmp_path, also, sessions):
    rules = credent.parse(f"{WEATHER}IF the bell rings{also} THEN ASSERT the door opens")
    assert sessions_for(tmp_path, rules, {"it is windy": 1}) == sessions


def test_more_contributions_than_are_merged_in_pairs_give_the_same_digits(tmp_path):
    rng = random.Random(1)
    rules = "".join(f"IF a THEN b {{cf {rng.uniform(-0.1, 0.1):.4f}}}\n" for _ in range(40))
    assert sessions_for(tmp_path, credent.parse(rules), {"a": 0.7}) == 0


@pytest.mark.parametrize("family", ["ground", "data"])
@pytest.mark.parametrize("seed", range(12))
def test_random_cases_leave_the_same_records_either_way(tmp_path, family, seed):
    case = random_case(family, seed)
    facts = {told[0] if type(told) is tuple else told: float(cf) for told, cf in case.facts.items()}
    data = as_record(case.data) if case.inputs else None
    sessions_for(tmp_path, credent.parse(case.text()), facts, data=data)


def test_a_case_that_cannot_be_written_gives_no_result(tmp_path):
    trail = credent.Trail(tmp_path / "trail", detail="decisions")
    trail.close()
    with pytest.raises(credent.CredentError, match="has been closed"):
        credent.consult(credent.parse(WEATHER), audit=trail)


@pytest.mark.parametrize("length", [1, 64, 65, 300])
def test_the_chain_is_the_standard_hmac_for_a_key_of_any_length(tmp_path, length):
    path, key = tmp_path / "trail", b"k" * length
    with credent.Trail(path, key=key, detail="decisions") as trail:
        credent.consult(credent.parse(WEATHER), audit=trail)
    rewrite(path, records_in(path), key)
    assert verify(path, key=key)
