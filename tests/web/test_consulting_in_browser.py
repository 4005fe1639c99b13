"""The page in Chromium, on a phone and on a desktop."""

from contextlib import ExitStack

import pytest
from browsers import browser, expect  # noqa: F401
from serving import serving
from trails import RULESETS, records_in

PLANTS, CLAIMS = RULESETS / "plants.rules", RULESETS / "claims.rules"


@pytest.fixture(params=[375, 1280])
def visit(request, browser, tmp_path):  # noqa: F811
    """The page must raise no error, ask no other site for anything, and fit its window."""
    page, mishaps = browser.new_page(viewport={"width": request.param, "height": 700}), []
    page.on("pageerror", lambda error: mishaps.append(error))
    page.on("dialog", lambda dialog: mishaps.append(dialog.message))
    page.on("console", lambda message: "422" in message.text or mishaps.append(message.text))

    def open_page(rules, *more):
        if isinstance(rules, str):
            (tmp_path / "own.rules").write_text(rules, encoding="utf-8")
            rules = tmp_path / "own.rules"
        url = f"http://127.0.0.1:{servers.enter_context(serving(rules, *more))}/"
        page.on("request", lambda asked: asked.url.startswith(url) or mishaps.append(asked.url))
        page.goto(url)
        return page

    with ExitStack() as servers:
        yield open_page
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        page.close()
    assert mishaps == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def verdicts(page):
    return page.locator("#screen .verdict > summary")


def test_a_form_gives_ranked_advice_and_the_back_button_keeps_it(visit, log):
    page = visit(PLANTS, "--audit", log)
    page.get_by_role("checkbox", name="yellow").check()
    page.get_by_role("combobox", name="stem").select_option("a little")
    press(page, "Show the result")
    # 0.4 and 0.5 × 0.8 merge to 0.64.
    expect(verdicts(page)).to_have_text(["root rotprobably0.64", "thirstmaybe0.3"])
    expect(page.locator(".advice").first).to_contain_text("Water less.")
    expect(page.get_by_text(records_in(log)[-1]["session"])).to_be_visible()
    verdicts(page).first.click()
    expect(page.get_by_text("the stem is soft (0.50, told) × 0.8")).to_be_visible()

    page.go_back()
    expect(page.get_by_role("checkbox", name="yellow")).to_be_checked()
    expect(page.get_by_role("combobox", name="stem")).to_have_value("a little")
    page.go_forward()
    expect(verdicts(page)).to_have_count(2)
    assert len({each["session"] for each in records_in(log)}) == 1

    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    expect(page.locator("#paper").get_by_text("× 0.3")).to_be_visible()
    expect(page.get_by_role("button")).to_have_count(0)


def test_after_starting_again_the_next_person_cannot_go_back_to_a_case(visit):
    page = visit(PLANTS)
    page.get_by_role("checkbox", name="yellow").check()
    press(page, "Show the result")
    press(page, "Start again")
    for _ in range(2):
        page.go_back()
        expect(page.get_by_role("checkbox", name="yellow")).not_to_be_checked()


def test_one_question_at_a_time_from_the_keyboard(visit):
    page = visit(PLANTS)

    def answer(question, tabs):
        expect(page.get_by_role("heading", name=question)).to_be_focused()
        for key in ["Tab"] * tabs + ["Enter"]:
            page.keyboard.press(key)

    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    answer("Is the stem soft", 1)
    answer("Is the soil dry", 5)
    expect(page.get_by_text("“the soil is dry” bears on “root rot”.")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("button", name="clearly")).to_have_attribute("aria-pressed", "true")
    answer("Is the stem soft", 2)
    for question in ("soil dry", "stay wet", "yellow", "webs", "specks"):
        answer(question, 3)
    expect(verdicts(page)).to_have_text(["root rotmaybe0.4"])


def test_a_wrong_entry_keeps_all_that_was_typed(visit):
    page = visit(CLAIMS)
    typed = {
        "amount": "15k",
        "happened": "2026-03-10",
        "claim filed": "2026-03-12",
        "limit": "12000",
    }
    for label, text in typed.items():
        page.get_by_label(label).fill(text)
    page.get_by_label("peril").select_option("theft")
    page.get_by_role("button", name="Add one").first.click()
    page.keyboard.type("900")
    press(page, "Show the result")
    expect(page.get_by_label("amount")).to_be_focused()
    problems = [
        'Check this entry. claim.amount must be a number; got "15k"',
        "Please fill this in.",
    ]
    expect(page.locator(".field .problem")).to_have_text(problems)
    for label, text in {**typed, "peril": "theft", "price": "900"}.items():
        expect(page.get_by_label(label)).to_have_value(text)

    page.get_by_label("amount").fill("15000")
    page.get_by_label("started").fill("2026-03-01")
    page.get_by_label("started").press("Enter")
    # A large amount (0.25), items that do not add up (0.4) and a new policy (0.7).
    expect(verdicts(page)).to_contain_text(['route = "investigate"', "payout = 11750", "0.865"])
    expect(page.locator(".reasons")).to_contain_text("the items do not add up")


def test_an_interview_asks_for_inputs_and_values_and_keeps_a_wrong_answer(visit):
    page = visit("""
        INPUT age: number {from 0}
        IF age > 60 AND temperature is ?t AND ?t > 38 THEN it is serious {cf 0.9}
        QUESTION temperature is ?t = "What is the temperature?"
    """)
    press(page, "Ask me one question at a time")
    expect(page.get_by_role("button", name="Next")).to_be_visible()
    page.keyboard.type("-70\n")
    expect(page.get_by_text("must be at least 0")).to_be_visible()
    expect(page.get_by_label("age")).to_have_value("-70")
    page.get_by_label("age").fill("70")
    press(page, "Next")
    expect(page.get_by_text("Question 2")).to_be_visible()
    page.keyboard.type("38,5\n")
    expect(verdicts(page)).to_have_text(["it is seriousalmost certainly0.9"])


def test_markup_and_arabic_stay_text(visit):
    markup, arabic = "</script><img src=x onerror=alert(1)>", "هل الأوراق صفراء؟"
    page = visit(f"""
        INPUT note: text {{optional}}
        LET copy = note
        IF "{markup}" AND الأوراق صفراء THEN تعفن الجذور {{cf 0.5, reason "{markup}"}}
        QUESTION الأوراق صفراء = "{arabic}"
        ADVICE تعفن الجذور = "قلل الري. {markup}"
    """)
    page.get_by_label("note").fill(markup)
    for label in (markup, arabic):
        page.get_by_role("checkbox", name=label).check()
    direction = "node => getComputedStyle(node).direction"
    assert page.get_by_text(arabic).evaluate(direction) == "rtl"
    press(page, "Show the result")
    expect(verdicts(page)).to_have_text([f'copy = "{markup}"', "تعفن الجذورmaybe0.5"])
    verdicts(page).last.click()
    expect(page.locator(".proof")).to_contain_text(markup)
    expect(page.locator(".advice")).to_have_text(f"قلل الري. {markup}")
    assert page.locator(".advice p").evaluate(direction) == "rtl"
    assert page.locator("img").count() == 0


def test_a_filter_in_indonesian_keeps_the_ticks_that_it_hides(visit):
    signs = [f"gejala {word}" for word in "abcdefghijklm"] + ["daun kéring"]
    page = visit("\n".join(f"IF {sign} THEN layu {{cf 0.5}}" for sign in signs), "--language", "id")
    page.get_by_role("checkbox", name="gejala b").check()
    page.get_by_label("Cari").fill("KERING da")
    expect(page.get_by_role("status")).to_have_text("1 dari 14 cocok.")
    page.get_by_role("combobox").select_option(label="mungkin")
    press(page, "Lihat hasil")
    expect(verdicts(page)).to_have_text(["layukemungkinan besar0.6"])


def test_a_date_that_is_half_typed_is_not_taken_for_none(visit):
    page = visit("INPUT born: date {optional}\nLET is_known = known(born)")
    page.get_by_label("born").press_sequentially("03")
    for _ in range(2):
        press(page, "Show the result")
        expect(page.get_by_role("alert")).to_have_text("Check this entry.")
        expect(page.get_by_label("born")).to_be_focused()
