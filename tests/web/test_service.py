"""`credent.web.app`, without a socket."""

import json
import logging
import re
import threading
import time
from pathlib import Path

import pytest
from click.testing import CliRunner
from fastapi import FastAPI
from fastapi.openapi.models import OpenAPI
from pytest import approx
from starlette.testclient import TestClient
from trails import RULESETS, records_in

import credent
from credent import CredentError, Trail
from credent.cli import main
from credent.review import replay, verify

PLANTS, CLAIMS = RULESETS / "plants.rules", RULESETS / "claims.rules"
CLAIM = json.loads((RULESETS / "claim.json").read_text())
YELLOW = {"facts": {"the leaves are yellow": 1}}


def client(rules=PLANTS, at="http://127.0.0.1:8000", **options):
    return TestClient(credent.web.app(rules, **options), at, raise_server_exceptions=False)


@pytest.mark.parametrize(
    ("rules", "case", "arguments"),
    [
        (PLANTS, YELLOW, ["--fact", "the leaves are yellow"]),
        (CLAIMS, {"data": CLAIM}, ["--data", RULESETS / "claim.json"]),
    ],
)
def test_it_gives_what_run_gives_with_the_session_that_holds_it(rules, case, arguments, log):
    answer = (
        client(rules, audit=log).post("/consult", json={**case, "context": {"case": "B-7"}}).json()
    )
    [started] = [each for each in records_in(log) if each["event"] == "session.started"]
    assert (answer.pop("session_id"), started["context"]) == (started["session"], {"case": "B-7"})
    printed = CliRunner().invoke(main, ["run", *map(str, [rules, *arguments]), "--json"]).stdout
    assert answer == json.loads(printed)
    assert verify(log).ok and replay(log).differences == ()


@pytest.mark.parametrize(
    "facts",
    [
        {"the stem is soft": "a little", "the soil is dry": None},
        {"The stem is soft": {"cf": 0.5, "source": "Ann"}},
        [{"statement": "the stem is soft", "cf": "50%"}],
    ],
)
def test_facts_come_in_each_form_that_a_json_file_takes(facts):
    [rot] = client().post("/consult", json={"facts": facts}).json()["conclusions"]
    assert rot["cf"] == approx(0.4)


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        (b"", 400, "not JSON"),
        (b"\xff", 400, "not UTF-8"),
        (b"[]", 400, "a JSON object"),
        (b"[" * 100_000, 400, "nested too deeply"),
        (b'{"fact": {}}', 400, 'did you mean "facts"'),
        (b'{"facts": "x"}', 400, '"facts" is an object or a list'),
        (b'{"facts": {"a": 1, "a": 0}}', 400, "two values"),
        (b'{"facts": {"the leafs are yellow": 1}}', 422, '"the leaves are yellow"? (plants.rules:'),
        (b'{"facts": {"the stem is soft": 7}}', 422, "between -1 and 1"),
        (b'{"facts": {"the stem is soft": NaN}}', 422, "between -1 and 1"),
        (b'{"facts": {"\\ud800": 1}}', 422, "no rule mentions"),
        (b'{"facts": {"the stem is soft": 1, "THE stem is soft": -1}}', 422, "keep one"),
        (b'{"facts": [[1, 2]]}', 422, "needs a statement"),
        (b'{"data": {"age": 1}}', 422, "no INPUT"),
        (b" " * (2**20 + 1), 413, "at most 1,048,576 bytes"),
    ],
    ids=lambda each: str(each)[:30],
)
def test_a_bad_request_is_refused_with_its_cause_and_the_next_is_answered(
    body, status, message, log
):
    service = client(audit=log)
    refused = service.post("/consult", content=body)
    assert refused.status_code == status and message in " ".join(refused.json().values())
    assert service.post("/consult", json=YELLOW).status_code == 200 and verify(log).ok


def test_wrong_inputs_are_all_named_and_a_misspelt_one_does_not_get_the_default():
    def error(**policy):
        return (
            client(CLAIMS)
            .post("/consult", json={"data": CLAIM | {"policy": policy}})
            .json()["error"]
        )

    assert "policy.limit" in error(limit=-1) and "policy.started" in error(limit=-1)
    assert error(**CLAIM["policy"], excesss=0) == 'no input is named "policy.excesss"'


@pytest.mark.parametrize(
    ("path", "case"),
    [("/consult", YELLOW), ("/page/form", {}), ("/page/interview", {"stop": True})],
)
def test_no_answer_is_given_that_the_trail_did_not_record(path, case, log, caplog):
    service = client(audit=(trail := Trail(log)))
    trail.close()
    refused = service.post(path, json=case)
    assert (refused.status_code, [*refused.json()]) == (503, ["error"])
    assert log.name in caplog.text and log.name not in refused.text


def test_an_interview_is_recorded_once_when_it_ends(log):
    service, answers = client(audit=log), []
    while "question" in (
        reply := service.post("/page/interview", json={"answers": answers}).json()
    ):
        assert log.stat().st_size == 0
        answers.append([reply["question"]["subject"], "a little"])
    assert {each["session"] for each in records_in(log)} == {reply["outcome"]["session"]}
    assert replay(log).differences == ()


@pytest.mark.parametrize(
    ("path", "case", "status"),
    [
        ("form", {"entries": {"the sky is green": "clearly"}}, 409),
        ("form", {"entries": {"the stem is soft": [1]}}, 400),
        ("interview", {"answers": [["the soil is dry", "clearly"]]}, 409),
        ("interview", {"answers": [1]}, 400),
        ("interview", {"answers": [["a", "b"]] * 1001}, 413),
    ],
)
def test_the_page_s_own_requests_are_checked_too(path, case, status):
    assert client().post(f"/page/{path}", json=case).status_code == status


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000", "Origin": "http://localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "clinic.test", "Origin": "https://clinic.test"}, 200),
        ({"Host": "other.test:8000", "Origin": "http://other.test:8000"}, 403),
        ({"Host": "127.0.0.1.other.test"}, 403),
        ({"Host": "localhost:8000@other.test"}, 403),
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": "http://127.0.0.1:3000"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_a_foreign_host_or_origin_is_refused(headers, status):
    service = client(hosts=["Clinic.test"])
    assert service.post("/consult", json=YELLOW, headers=headers).status_code == status
    assert service.get("/", headers=headers).status_code == status


def test_a_call_needs_the_host_s_function_which_runs_off_the_event_loop():
    rules, threads = credent.parse("IF it burns THEN CALL alarm(1)"), []
    with pytest.raises(CredentError, match="R1 would CALL alarm"):
        credent.web.app(rules)

    def alarm(_):
        threads.append(threading.current_thread().name)
        raise OSError("SECRET")

    failed = client(rules, functions={"alarm": alarm}).post(
        "/consult", json={"facts": {"it burns": 1}}
    )
    assert (failed.status_code, "SECRET" in failed.text, threads) == (
        500,
        False,
        ["AnyIO worker thread"],
    )


def test_changed_rules_are_loaded_and_faulty_ones_are_not(tmp_path, log, caplog):
    (path := tmp_path / "r.rules").write_text("IF a THEN b {cf 0.5}")
    service = client(path, watch=True, audit=log)

    def after(text):
        path.unlink() if text is None else path.write_text(text)
        return service.post("/consult", json={"facts": {"a": 1}}).json()["conclusions"][0]["cf"]

    with caplog.at_level(logging.ERROR):
        assert after("IF a THEN b {cf 0.25}") == 0.25
        assert [*map(after, ["IF a THEN", "", "IF a THEN CALL f(1)", None])] == [0.25] * 4
    assert len(caplog.records) == 4 and "r.rules:1" in caplog.text
    assert after('IF a THEN b\nQUESTION a = "Is it so?"') == 1
    assert "Is it so?" in service.get("/").text and replay(log).differences == ()


def test_it_can_be_mounted_and_describes_its_inputs():
    host = FastAPI()
    host.mount("/claims", credent.web.app(credent.load(CLAIMS)))
    service = TestClient(host)
    assert (
        service.post("/claims/consult", json={"data": CLAIM}).json()["outputs"]["route"]
        == "investigate"
    )
    document = service.get("/claims/openapi.json").json()
    assert OpenAPI.model_validate(document).servers[0].url == "/claims"
    case = document["paths"]["/consult"]["post"]["requestBody"]["content"]["application/json"]
    claim = case["schema"]["properties"]["data"]["properties"]["claim"]
    assert claim["required"] == ["amount", "peril", "happened", "filed"]
    assert claim["properties"]["peril"] == {"enum": ["theft", "fire", "water damage"]}
    assert claim["properties"]["items"]["items"]["properties"] == {
        "price": {"type": "number", "minimum": 0}
    }


def test_the_form_asks_for_what_no_rule_or_line_gives():
    rules = credent.parse("""
        INPUT plan: one of basic, gold
        INPUT fee: number
        fee = 3
        it is spring
        IF it rains AND it is spring AND plan is gold THEN it is wet
        IF it is wet AND count([?x slipped]) > fee THEN it is risky
        IF it is risky AND the gate is open THEN ASSERT it is closed
        IF it is closed THEN we stay
    """)
    data = client(rules).get("/").text.partition('id="data">')[2].partition("</script>")[0]
    asked = {each["subject"] for each in json.loads(data)["fields"]}
    assert asked == {"plan", "it rains", "?x slipped", "the gate is open", "it is closed"}


def test_each_phrase_of_the_page_has_its_indonesian():
    source = Path(credent.__file__).parent
    scripts = [*source.glob("web/*.js"), *source.glob("pages/*.js"), source / "web" / "page.html"]
    text = "".join(each.read_text(encoding="utf-8") for each in scripts)
    words = json.loads((source / "web" / "words.json").read_text(encoding="utf-8"))["id"]
    phrases = set(re.findall(r'say\("(.+?)"[,)]', text))
    assert len(phrases) > 25 and phrases <= words.keys()
    with pytest.raises(CredentError, match="there are en, id"):
        credent.web.app(PLANTS, language="xx")


def on_the_page(text, path="form", **request):
    """What the result shows: each heading, with its advice or its reasons."""
    reply = client(credent.parse(text)).post(f"/page/{path}", json=request).json()
    if "outcome" not in reply:
        return reply
    outcome = reply["outcome"]
    return {outcome["nodes"][n][0]: more for n, more in outcome["outputs"] + outcome["conclusions"]}


def test_the_page_shows_advised_and_asserted_statements_in_both_kinds_of_consultation():
    text = """
        IF fever THEN dehydrated
        IF dehydrated AND rash THEN dengue
        IF fever THEN ASSERT see a doctor
        ADVICE dehydrated = "Drink."
    """
    shown = {"dehydrated": "Drink.", "see a doctor": None}
    assert on_the_page(text, entries={"fever": "yes", "rash": "no"}) == shown
    assert on_the_page(text, "interview", answers=[["fever", "yes"], ["rash", "no"]]) == shown


def test_whoever_enters_a_private_value_sees_the_output():
    text = "INPUT salary: number {private}\nLET loan = salary * 3"
    assert on_the_page(text, entries={"salary": "100"}) == {"loan = 300": []}


def test_an_item_that_is_left_at_its_defaults_counts():
    text = "INPUT xs: list\nINPUT xs.a: number {default 1}\nLET n = sum(xs.a)"
    assert on_the_page(text, entries={"xs": [{"a": ""}, {"a": "5"}]}) == {"n = 6": []}


def test_two_fields_cannot_give_one_statement_two_answers():
    text = "IF ?who is here THEN a\nIF Bo is here THEN b"
    reply = on_the_page(text, entries={"?who is here": "Bo=no", "Bo is here": "yes"})
    assert reply["entries"] == {"Bo is here": '"Bo is here" has another answer too'}


def test_a_worker_that_gets_no_request_still_loads_changed_rules(tmp_path, caplog):
    (path := tmp_path / "r.rules").write_text("IF a THEN b {cf 0.5}")
    with caplog.at_level(logging.INFO), client(path, watch=True) as service:
        path.write_text("IF a THEN b {cf 0.25}")
        for _ in range(600):
            if "loaded the changed rules" not in caplog.text:
                time.sleep(0.05)
        path.write_text("IF a THEN")
        [b] = service.post("/consult", json={"facts": {"a": 1}}).json()["conclusions"]
    assert b["cf"] == 0.25
