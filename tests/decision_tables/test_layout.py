"""Decision tables in files and workbooks, and beside other files."""

import json
from datetime import date

import pytest
import xlsxwriter
from tables import brief, save, save_workbook
from trails import RULESETS, credent_command

import credent
from credent import CredentError

FEES = "IF age,LET fee / < 18,0 / -,5"


def outputs(ruleset, **data):
    return credent.consult(ruleset, data=data).outputs


def load(folder, **tables):
    save(folder, **tables)
    return credent.load(*(folder / f"{name}.csv" for name in tables))


def test_the_shipped_table_has_cases_that_pass_and_fire_every_row():
    report = credent.run_cases(credent.load(RULESETS / "shipping.csv"), RULESETS / "shipping.cases")
    assert (report.passed, report.never_fired) == (True, ())


def test_the_first_row_that_fits_gives_all_its_outputs(tmp_path):
    rules = load(
        tmp_path, fees="IF age,LET status,LET fee / < 18,declined, / -,approved,5 / 1,odd,9"
    )
    assert outputs(rules, age=1) == {"status": "declined", "fee": None}
    assert outputs(rules, age=18) == {"status": "approved", "fee": 5}


def test_a_row_has_its_name_reason_and_place(tmp_path):
    table = (
        "Rule,IF age,LET fee,Reason,Notes / child,< 18,0,under age,ask Ann / ,< 65,5,, / 7,-,2,,"
    )
    rules = load(tmp_path, fees=table)
    assert [(each.name, each.place.line) for each in rules.rules] == [
        ("child", 2),
        ("fees.2", 3),
        ("fees.7", 4),
    ]
    assert credent.consult(rules, data={"age": 3}).reasons("fee") == ["under age"]


@pytest.mark.parametrize(
    "table",
    [
        "Fees of 2026 /  / IF age,LET fee /  / < 18,0 / , / -,5",
        "Fees,approved by Ann / IF age,LET fee / < 18,0 / -,5",
        "if age;let fee / < 18;0 / if age;let fee / ;5",
        "IF age,LET fee,, / < 18,0 / -,5 / Source: the tariff",
        ",IF age,LET fee / 0,< 18,0 / 1,-,5",
        "IF age,LET fee,note / ,,children / < 18,0, / ,5, / Source: the tariff,,",
    ],
)
def test_titles_empty_rows_and_remarks_change_nothing(tmp_path, table):
    rules = load(tmp_path, fees=table)
    assert len(rules.rules) == 2
    assert [outputs(rules, age=age)["fee"] for age in (17, 18)] == [0, 5]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("IF age,LET fee,priority / 1,2,3", r'1: column C \("priority"\): a decision table has no'),
        ("IF age,LET rate,Comment / < 18,0.1,child", r'1: column C \("Comment"\): a decision'),
        ("if age,let rate,Comment / < 18,0.1,child", "1: column C"),
        ("age,LET rate,Comment / < 18,0.1,child", "1: column A"),
        ("IF age,IF risk,LET fee / < 18,5 / -,-,1", "2: this row has 2 of the header's 3 cells"),
        ("Fees,of,2026 / IF age,IF risk,LET fee / -,-,1 / < 18", "4: this row has 1 of"),
        ("IF age,LET monthly fee / 1,2", "1: column B .* LET needs one name"),
        ("IF it is late,LET fee / yes,2", "1: column A .* is a sentence"),
        ("IF age,LET fee,LET fee / 1,2,3", "1: column C .* has this heading too"),
        ("IF age,,LET fee / 1,2,3", "2: column B: this cell is under no heading"),
        ("IF age,LET fee", "1: there is no rule"),
        ("IF age,LET fee / 1,2 / IF kind,LET tax / a,3", "3: a second table"),
        ("IF age,LET fee,,IF kind,LET tax / 1,2,,a,3", "1: a second table"),
        ("rule,IF age,LET fee / a,1,2 / a,2,3", "3: column A .* row 2 has this name too"),
    ],
)
def test_a_table_that_is_laid_out_wrongly_is_refused(tmp_path, table, message):
    with pytest.raises(CredentError, match=f"fees.csv:{message}"):
        load(tmp_path, fees=table)


def test_a_table_of_knowledge_may_have_if_and_let_in_its_cells(tmp_path):
    assert brief(load(tmp_path, advice="if,then / it rains,let go")) == ["it rains -> let go 1"]


def test_an_option_for_tables_of_knowledge_says_that_a_table_is_one(tmp_path):
    save(tmp_path, advice="IF sign,LET loose,cf / it rains,wet,0.5")
    rules = credent.load(tmp_path / "advice.csv", if_column="IF sign", then_column="LET loose")
    assert brief(rules) == ["it rains -> wet 0.5"]


def test_files_count_in_the_order_given(tmp_path):
    save(tmp_path, fees=FEES, seniors="IF age,LET fee / >= 65,2")
    (rules := tmp_path / "free.rules").write_text("IF age >= 90 THEN LET fee = 1")
    fees, seniors = tmp_path / "fees.csv", tmp_path / "seniors.csv"
    orders = [(rules, seniors, fees), (seniors, rules, fees), (fees, rules, seniors)]
    assert [outputs(credent.load(*each), age=95)["fee"] for each in orders] == [1, 2, 5]


def test_tables_and_rule_files_use_each_others_names(tmp_path):
    save(tmp_path, tax="IF fee,LET tax / > 0,fee * rate", fees=FEES)
    (tmp_path / "a.rules").write_text("LET rate = 0.2\nIF age >= 18 AND tax = 1 THEN all is well")
    rules = credent.load(tmp_path / "a.rules", tmp_path / "tax.csv", tmp_path / "fees.csv")
    assert [each.name for each in rules.inputs] == ["age"]
    assert credent.consult(rules, data={"age": 30})["all is well"] == 1


def test_the_unnamed_rows_of_tables_with_one_name_do_not_clash(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        save(tmp_path / name, fees=FEES)
    rules = credent.load(tmp_path / "a", tmp_path / "b")
    assert len({rule.name for rule in rules.rules}) == 4


def test_a_workbook_has_its_own_values_and_merged_cells(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "rates.xlsx") as book:
        sheet, day = book.add_worksheet(), book.add_format({"num_format": "dd/mm/yyyy"})
        sheet.write_row(0, 0, ["IF zone", "IF member", "IF day", "LET rate", "LET until"])
        sheet.merge_range(1, 0, 2, 0, "north")
        for row, (member, rate) in enumerate([(True, 0.00001), (False, 0.075)], 1):
            sheet.write(row, 1, member)
            sheet.write(row, 2, date(2026, 3, 1), day)
            sheet.write(row, 3, rate, book.add_format({"num_format": "0.0%"}))
            sheet.write(row, 4, date(2026, 4, row), day)
    rules, case = credent.load(path), {"member": False, "day": date(2026, 3, 1)}
    assert outputs(rules, zone="north", **case) == {"rate": 0.075, "until": date(2026, 4, 2)}
    assert outputs(rules, zone="south", **case) == {"rate": None, "until": None}
    assert outputs(rules, zone="north", **case | {"member": True})["rate"] == 0.00001


def test_a_workbook_may_hold_decisions_knowledge_and_notes(tmp_path):
    sheets = {
        "about": [["Ann keeps this up to date."]],
        "care": [["IF", "LET advice"], ["root rot", "repot"], ["-", "wait"]],
    }
    alone = credent.load(save_workbook(tmp_path / "a.xlsx", sheets))
    assert [place.file[-7:] for place, _ in alone.unread] == ["[about]"]
    sheets["rules"] = [["disease", "symptom", "cf"], ["root rot", "soft stem", "0.8"]]
    rules = credent.load(save_workbook(tmp_path / "b.xlsx", sheets))
    assert credent.consult(rules, {"soft stem": 1}).outputs == {"advice": "repot"}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["IFF age", "LET tax"], ["1", "2"]], r"\[tax\]:1: column A"),
        ([["IF age", "LET tax"], ["1", "2"], ["2", "#DIV/0!"]], r"\[tax\]:3: column B"),
        ([["IF age", "LET tax"], ["1", "#N/A"]], r"\[tax\]:2: column B"),
        ([["IF age", "LET tax"], ["1", "=1+1"]], "saved without its value"),
    ],
)
def test_a_faulty_sheet_is_not_passed_over(tmp_path, rows, message):
    sheets = {"fees": [["IF age", "LET fee"], ["1", "2"]], "tax": rows}
    with pytest.raises(CredentError, match=message):
        credent.load(save_workbook(tmp_path / "a.xlsx", sheets))


def test_an_option_for_tables_of_knowledge_is_refused(tmp_path):
    with pytest.raises(CredentError, match='"default_cf" has no use'):
        credent.load(save(tmp_path, fees=FEES), default_cf=1)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_command_takes_a_decision_table_after_the_rules(tmp_path, encoding):
    (rules := tmp_path / "a.rules").write_text("LET twice = fee * 2", encoding)
    (table := tmp_path / "b.csv").write_text("IF town,LET fee\nKöln,4\n", encoding)
    options = "--set", "town=Köln", "--json", "--encoding", encoding
    assert json.loads(credent_command("run", rules, table, *options).stdout)["outputs"] == {
        "twice": 8,
        "fee": 4,
    }


def test_convert_writes_rules_that_decide_alike(tmp_path):
    written = tmp_path / "fees.rules"
    done = credent_command("convert", save(tmp_path, fees=FEES) / "fees.csv", "-o", written)
    assert done.stdout.startswith("Wrote 2 rules")
    assert [outputs(credent.load(written), age=age)["fee"] for age in (17, 18)] == [0, 5]


def test_a_trail_replays_without_the_table(tmp_path):
    credent.consult(load(tmp_path, fees=FEES), data={"age": 20}, audit=tmp_path / "log.jsonl")
    (tmp_path / "fees.csv").unlink()
    assert credent_command("audit", "replay", tmp_path / "log.jsonl").exit_code == 0
