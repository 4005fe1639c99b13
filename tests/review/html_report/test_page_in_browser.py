import json
import re

import pytest
from browsers import browser, expect  # noqa: F401
from trails import RULESETS, THEFT, consult, route_claims, run_ruleset

import credent
from credent.review import report


@pytest.fixture
def opened(browser, log):  # noqa: F811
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


def verdicts(page):
    return page.locator(".verdict > summary > bdi")


def names(page):
    return page.locator("#screen tbody a")


def test_a_verdict_unfolds_to_its_proof_and_chart_from_the_keyboard(log, opened):
    run_ruleset("car_theft", log)
    page = opened()
    for key in ("Tab", "Tab", "Tab", "Tab", "Enter"):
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
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    page.locator("tbody a").last.click()
    page.locator(".verdict > summary").click()
    expect(page.locator(".proof")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def chain(log, depth):
    rules = "".join(f"IF step {n} is done THEN step {n + 1} is done\n" for n in range(depth))
    consult(log, {"step 0 is done": 0.5}, rules)


def test_a_proof_twelve_deep_keeps_most_of_a_phones_width(log, opened):
    chain(log, 13)
    page = opened()
    page.set_viewport_size({"width": 375, "height": 640})
    page.locator(".verdict > summary").first.click()
    for number in range(12, 0, -1):
        page.locator(".premise > summary", has_text=f"step {number} is").click()
    deepest = page.locator(".proof > li", has_text="step 0 is done (0.50, told)").last
    assert deepest.bounding_box()["width"] > 270


def test_print_has_every_fact_the_rules_and_whole_proofs(log, opened):
    chain(log, 40)
    consult(log, {f"p{number} left prints": 0.5 for number in range(60)})
    page = opened()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    printed = page.locator("body").inner_text()
    assert all(f"told p{number} left prints" in printed for number in range(60))
    assert all(printed.count(f"+0.50 R{number} step") == 1 for number in range(1, 41))
    assert THEFT.strip() in printed and "Show more" not in printed
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    expect(page.locator("#paper")).to_be_empty()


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
    expect(verdicts(page)).to_have_text(["someone did it", "p31415 is guilty"])


def test_an_output_unfolds_to_its_rule_and_on_to_the_conditions_behind_it(log, opened):
    claim = json.loads((RULESETS / "claim.json").read_text())
    credent.consult(credent.load(RULESETS / "claims.rules"), data=claim, audit=log)
    page = opened()
    expect(page.locator(".case")).to_contain_text("claim.filed = 2026-03-12")
    route = page.locator(".output", has_text='route = "investigate"')
    route.locator("summary").click()
    expect(route).to_contain_text("D2: IF the claim is suspicious")
    route.locator(".premise summary").first.click()
    expect(route).to_contain_text(
        "+0.25 F1 ramp(claim.amount, 5000, 25000) (0.50, claim.amount = 15000)"
    )
    expect(route).to_contain_text("claim.peril is theft (1.00, from the input")


LOGIC = """
R1: IF NOT the customer is verified AND the amount is ?a AND (?a > 1000 OR UNKNOWN it is checked)
    THEN the claim is risky {cf 0.6}
"""


@pytest.mark.parametrize("mask", [(), "a"])
def test_a_proof_has_the_rules_logic(log, opened, mask):
    with credent.Trail(log, mask=mask) as trail:
        consult(trail, {"the customer is verified": -0.8, "the amount is 5000": 1}, LOGIC)
    page = opened()
    page.locator(".verdict > summary").click()
    expect(page.locator(".wording")).to_contain_text("IF NOT the customer is verified AND")
    expect(page.locator(".wording")).to_contain_text("OR UNKNOWN it is checked")
    expect(page.locator(".proof")).to_contain_text(
        "which read: the customer is verified (-0.8)" if mask else "(5000 > 1000 OR UNKNOWN"
    )


def test_the_overview_leads_to_a_case_whose_link_survives_a_reload(log, opened):
    route_claims(log)
    page = opened()
    routes = page.locator("figure", has_text="route").first.get_by_role("listitem")
    expect(routes).to_have_text(["pay240.0%", "review240.0%", "investigate120.0%"])
    routes.get_by_role("button", name="review").click()
    expect(names(page)).to_have_text(["case C-3", "case C-4"])
    page.get_by_label("route").select_option("any")
    for _ in range(2):
        page.get_by_role("button", name="fee").click()
    expect(names(page)).to_have_text([f"case C-{number}" for number in range(5, 0, -1)])
    names(page).first.click()
    page.reload()
    expect(page.locator(".case h2")).to_have_text("case C-5")
    page.go_back()
    expect(names(page)).to_have_count(5)


def test_search_is_by_whole_words_and_finds_what_rests_on_a_fact(log, opened):
    rules = """
    R1: IF it rains THEN it is wet
    R10: IF it snows THEN it is cold
    R2: IF it is wet THEN we slip
    R3: IF it hails THEN it is cold {cf -1}
    """
    told = {"wet": {"it rains": 1, "it hails": 0.5}, "cold": {"it snows": 1}}
    for name, facts in (told | {"both": {"it snows": 1, "it hails": 1}}).items():
        consult(log, facts, rules, context={"case": name})
    page = opened()
    for words, found in [("r1", ["wet"]), ("R10", ["cold", "both"]), ("contradiction", ["both"])]:
        page.get_by_label("Search").fill(words)
        expect(names(page)).to_have_text([f"case {name}" for name in found])
    page.get_by_label("Search").fill("it rains")
    expect(page.locator("tbody")).to_contain_text("bears on: we slip")
    names(page).click()
    expect(verdicts(page)).to_have_text(["we slip", "it is wet"])


def test_outcomes_of_every_kind_are_named(log, opened):
    run_ruleset("alibi", log)
    consult(log, {})
    credent.posterior(credent.load(RULESETS / "three_hypotheses.rules"), {"E3": True}, audit=log)
    page = opened()
    wanted = ["Asserted by actions.*Vera is charged", "No conclusion was reached", "H2.*H1.*H3"]
    for number, words in enumerate(wanted):
        names(page).nth(number).click()
        expect(page.locator(".case")).to_contain_text(re.compile(words))
        page.go_back()


def test_a_sign_stays_before_its_figure_beside_arabic(log, opened):
    consult(log, {"درجة -0.8 عالية": -0.8}, "IF NOT درجة ?n عالية THEN الجو بارد {cf -0.8}")
    page = opened()
    page.locator(".verdict > summary").click()
    expect(page.locator(".proof")).to_be_visible()
    orders = page.evaluate("""() => {
        const section = document.querySelector(".case");
        const walker = document.createTreeWalker(section, NodeFilter.SHOW_TEXT);
        const box = (node, at) => {
            const range = new Range();
            range.setStart(node, at);
            range.setEnd(node, at + 1);
            return range.getBoundingClientRect();
        };
        const found = [];
        for (let node; (node = walker.nextNode()); ) {
            for (const { index } of node.data.matchAll(/-0\\.8/g)) {
                found.push(box(node, index).left < box(node, index + 1).left);
            }
        }
        return found;
    }""")
    assert len(orders) > 4 and all(orders)
