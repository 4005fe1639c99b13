import json
import shutil

import pytest
from trails import RULESETS, THEFT, consult, run_ruleset

import credent
from credent.review import report

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="install chromium to test the report")


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def log(tmp_path):
    return tmp_path / "trail.jsonl"


@pytest.fixture
def opened(browser, log):
    """Opens the trail's report. It must raise no error, and ask for nothing but itself."""
    page, mishaps, output = browser.new_page(), [], log.with_suffix(".html")
    page.on("pageerror", lambda error: mishaps.append(error))
    page.on("console", lambda message: mishaps.append(message.text))
    page.on("request", lambda asked: asked.url == output.as_uri() or mishaps.append(asked.url))

    def open_report():
        report(log, output)
        page.goto(output.as_uri())
        return page

    yield open_report
    page.close()
    assert mishaps == []


def test_a_verdict_unfolds_to_its_proof_and_chart_from_the_keyboard(log, opened):
    run_ruleset("car_theft", log)
    page = opened()
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    mike = page.locator(".verdict[open]")
    expect(mike.locator("> summary")).to_contain_text("Mike is guiltyunknown0.1375")
    expect(mike.get_by_role("img", name="from 0 to 0.1375").locator("circle")).to_have_count(3)
    expect(mike).not_to_contain_text("R4")
    mike.locator(".premise summary", has_text="opportunity").focus()
    page.keyboard.press("Enter")
    expect(mike.locator(".premise[open]")).to_contain_text("R4")


def test_a_retraction_names_its_rule_and_what_it_withdrew(log, opened):
    run_ruleset("alibi", log)
    retraction = opened().get_by_role("listitem").filter(has_text="discredit retracted Vera").first
    expect(retraction).to_contain_text("R3 withdrew -0.72 from Vera is guilty")


def test_markup_in_facts_stays_text(log, opened):
    name = "</script><img src=x onerror=console.log(1)><!--\x1b[2J{{ 7*7 }}"
    rules = credent.parse(THEFT + "# </pre><b>", name="<b>.rules")
    with credent.KnowledgeEngine(rules, audit=log, context={name: name}) as engine:
        engine.reset()
        engine.tell("?who left prints", who=name)
    page = opened()
    page.locator(".verdict > summary").click()
    page.locator(".rules > summary").click()
    expect(page.locator(".proof").first).to_contain_text("</script><img src=x onerror=")
    expect(page.locator("pre")).to_contain_text("# </pre><b>")
    expect(page.locator("img, b")).to_have_count(0)


def test_it_fits_a_phone(log, opened):
    run_ruleset("alibi", log)
    consult(log, {f"{'W' * 90} left prints": 1})
    page = opened()
    page.set_viewport_size({"width": 320, "height": 640})
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_proofs_are_unfolded_for_print_and_folded_again(log, opened):
    run_ruleset("car_theft", log)
    page = opened()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.locator(".premise[open]").first).to_be_visible()
    expect(page.locator(":is(.verdict, .premise):not([open])")).to_have_count(0)
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    expect(page.locator("details[open]")).to_have_count(0)


def test_a_trail_of_100_000_records_is_paged_and_searchable(log, opened):
    rules = THEFT + "IF ?who is guilty THEN someone did it {cf 0.0001}"
    consult(log, {f"p{number} left prints": 0.5 for number in range(33_333)}, rules)
    page = opened()
    expect(page.locator("#verification")).to_contain_text("100,001 records")
    page.locator(".verdict > summary", has_text="someone did it").click()
    expect(page.locator(".verdict[open] tbody tr")).to_have_count(50)
    page.get_by_role("button", name="33,283 not shown").last.click()
    expect(page.locator(".verdict")).to_have_count(101)
    assert page.locator("*").count() < 3000
    page.get_by_label("Search").fill("P31415 ")
    expect(page.locator(".verdict > summary bdi")).to_have_text(["p31415 is guilty"])


def test_an_output_unfolds_to_its_rule_and_on_to_the_conditions_behind_it(log, opened):
    claim = json.loads((RULESETS / "claim.json").read_text())
    credent.consult(credent.load(RULESETS / "claims.rules"), data=claim, audit=log)
    page = opened()
    expect(page.locator(".session")).to_contain_text("claim.filed = 2026-03-12")
    route = page.locator(".output", has_text='route = "investigate"')
    route.locator("summary").click()
    expect(route).to_contain_text("D2: IF the claim is suspicious")
    route.locator(".premise summary").click()
    expect(route).to_contain_text("+0.25 F1IF ramp(claim.amount, 5000, 25000)")
    expect(route).to_contain_text("claim.peril is theft (1, from the input)")
