import gc
import random
import re
from contextlib import suppress
from datetime import date
from uuid import UUID

import pandas
import pytest
from calls import counting
from pytest import approx
from random_sessions import random_session
from trails import JOHN, JOHNS_GUILT, THEFT, consult, records_in

import credent
from credent import AS, MATCH, Belief, CredentError, Fact, Infer, Rule, Trail
from credent.review import replay, report
from credent.trail import begin
from credent.trail.mask_plan import MaskPlan
from credent.trail.masking import Masker


def masked(log, *given, mask="who", key="k", **options):
    with Trail(log, mask=mask, key=key) as trail:
        consult(trail, *given, **options)
    return log.read_text(encoding="utf-8")


def test_a_name_becomes_one_pseudonym_and_the_session_still_replays(log):
    text = masked(log)
    (pseudonym,) = set(re.findall(r"anon_\w+", text))
    verdict = records_in(log, "rule.fired")[-1]
    assert (verdict["conclusion"], verdict["after"]) == (
        f"{pseudonym} is guilty",
        approx(JOHNS_GUILT),
    )
    assert "John" not in text
    assert (replay(log, key="k").ok, replay(log, key="k").unchecked) == (True, {})


def test_a_pseudonym_depends_on_the_key_alone(tmp_path):
    one, same, other, keyless = (
        set(re.findall(r"anon_\w+", masked(tmp_path / str(at), key=key)))
        for at, key in enumerate(["k", "k", "j", None])
    )
    assert one == same
    assert len(one | other | keyless) == 3


@pytest.mark.parametrize(
    "more",
    [
        "# John did it",
        "John has a motive",
        "IF John is guilty THEN the case is closed",
        "IF it rains THEN John has a motive",
        "IF John confessed THEN the case is closed",
        "IF ?x is guilty THEN ?x needs a lawyer\nIF ?y needs a lawyer THEN ASSERT ?y is held",
        "IF ?who left prints THEN CALL tell(John, ?who)",
        "SOURCE John = 0.5\nIF ?who left prints THEN ?who is guilty {cf 0.5, source John}",
    ],
)
def test_a_name_is_nowhere_in_the_rules_either(log, more):
    text = masked(log, JOHN, f"{THEFT}\n{more}", functions={"tell": max}, context={"of": "John"})
    assert "John" not in text
    assert (replay(log, key="k").ok, replay(log, key="k").unchecked) == (True, {})


def test_a_name_in_a_rule_is_masked_though_nothing_is_told_of_it(log):
    assert "Tim" not in masked(log, JOHN, THEFT + "IF Tim is guilty AND ?who ran THEN ?who lied")


def test_comparisons_on_masked_values_are_unchecked_and_others_are_checked(log):
    rules = """
    old: IF the age is ?age AND ?age >= 4711 THEN there is risk {cf 0.5}
    hot: IF the heat is ?t AND ?t > 38 THEN there is risk {cf 0.5}
    """
    text = masked(log, {"the age is 987654321": 1, "the heat is 39": 1}, rules, mask="age")
    assert not re.search(r"\b(987654321|4711)\b", text)
    found = replay(log, key="k")
    assert found.ok
    assert [(what[:4], count) for what, count in found.unchecked.items()] == [("old,", 1)]


def test_a_statement_that_fits_no_rule_is_masked_whole(log):
    assert "Zed" not in masked(log, {"Zed has a hat": 1}, strict=False)


class Ill(Belief):
    pass


class Clinic(credent.KnowledgeEngine):
    ill = Infer(Fact(patient__name=MATCH.person), then=Ill(who=MATCH.person), cf=0.9)

    @Rule(AS.finding << Ill(who=MATCH.anyone))
    def write_letter(self, anyone, finding):
        self.declare(Fact(letter=f"Dear {anyone.upper()},", to=[anyone]))
        raise ValueError(f"no address for {anyone[:4]}")


def test_a_field_is_masked_at_any_depth_and_wherever_its_value_goes(log):
    with Trail(log, mask=["name", "ssn"]) as trail, Clinic(audit=trail) as clinic:
        clinic.reset()
        clinic.declare(Fact(patient={"name": "Mary Ann", "ward": "East"}, ssn=123456789))
        clinic.declare(Fact(billed=123456789, raw=b"Mary Ann", error=KeyError("Mary Ann")))
        with pytest.raises(ValueError, match="no address"):
            clinic.run()
    text = log.read_text(encoding="utf-8")
    assert not re.search(f"mary|123456789|{b'Mary'.hex()}", text, re.IGNORECASE)
    assert "East" in text
    assert records_in(log, "action.failed")[0]["error"] == "ValueError"
    assert (replay(log).ok, replay(log).unchecked) == (True, {})


def test_records_of_further_kinds_are_masked(log):
    with Trail(log, mask=["who", "id"]) as trail:
        session = begin(trail, credent.parse(THEFT), {})
        facts = [{"statement": "John left prints", "cf": 1}]
        session.write([{"event": "case.scored", "context": {"id": "X-17"}, "facts": facts}])
        session.end()
    assert not re.search("John|X-17", log.read_text())
    assert [record["event"] for record in records_in(log)[1:3]] == [
        "session.described",
        "case.scored",
    ]


def test_rules_that_are_added_later_are_masked_too(log):
    with Trail(log, mask="who") as trail:
        engine = credent.KnowledgeEngine(credent.parse(THEFT), audit=trail)
        engine.reset()
        engine.add_rules("R4: IF ?who ran THEN ?who is guilty")
        engine.tell("John ran")
        engine.close()
    assert re.fullmatch(r"anon_\w+ ran", records_in(log, "fact.asserted")[0]["statement"])
    assert replay(log).ok


def test_a_mistyped_name_is_refused_before_anything_can_leak(log):
    with pytest.raises(CredentError, match='did you mean "who"'):
        masked(log, mask="whom")
    assert log.read_bytes() == b""


def test_a_mask_that_would_hide_nothing_is_refused(log):
    with pytest.raises(CredentError, match=r'mask names "suspect"[^$]*there are: source, who'):
        masked(log, mask="suspect")
    assert log.read_bytes() == b""


def test_a_mistyped_field_is_refused_too(log):
    with Trail(log, mask="persons") as trail, pytest.raises(CredentError, match='mean "person"'):
        Clinic(audit=trail).reset()


@pytest.mark.parametrize("mask", ["Who", "?who", ["who", "passport"]])
def test_one_name_that_fits_in_any_letter_case_is_enough(log, mask):
    assert "John" not in masked(log, mask=mask)


def test_a_name_deep_in_the_context_is_enough(log):
    assert "X-17" not in masked(log, mask="badge", context={"staff": [{"badge": "X-17"}]})


def test_an_id_column_is_enough_and_any_other_is_refused_before_a_row_is_written(log, tmp_path):
    rules, cases = credent.parse(THEFT), pandas.DataFrame({"id": ["X-17"], "Bo left prints": [1]})
    with Trail(log, mask="id") as trail:
        credent.score(rules, cases, audit=trail)
    assert "X-17" not in log.read_text()
    with Trail(tmp_path / "other", mask="badge") as trail, pytest.raises(CredentError):
        credent.score(rules, cases, audit=trail)
    assert "X-17" not in (tmp_path / "other").read_text()


def test_the_sides_of_a_contradiction_name_no_masked_source(log):
    with Trail(log, mask="source") as trail:
        engine = credent.KnowledgeEngine(credent.parse(THEFT), audit=trail)
        engine.reset()
        engine.tell("Bo left prints", 1, source="Annie")
        engine.tell("Bo left prints", -1)
        engine.close()
    (found,) = records_in(log, "contradiction.found")
    assert (found["supporting"][0][:13], found["opposing"]) == ("told by anon_", ["told"])
    assert "Annie" not in log.read_text()


@pytest.mark.parametrize(
    ("value", "elsewhere", "sign"),
    [
        (date(1971, 2, 3), date(1971, 2, 3), "1971-"),
        (date(1971, 2, 3), "born on 1971-02-03", "1971-"),
        (UUID(int=0xABCDEF123456), UUID(int=0xABCDEF123456), "abcdef123456"),
        (123456789012, "account 123456789012", "123456789012"),
        ("123456789012", 123456789012, "123456789012"),
        ("张三", "给张三的信", "张三"),
    ],
)
def test_a_masked_value_is_known_again_in_another_form(log, value, elsewhere, sign):
    with Trail(log, mask="name") as trail, Clinic(audit=trail) as clinic:
        clinic.reset()
        clinic.declare(Fact(name=value), Fact(note=elsewhere, seen=date(2020, 1, 2)))
    text = log.read_text(encoding="utf-8")
    assert sign not in text
    assert "2020-01-02" in text


@pytest.mark.parametrize("mask", [(), "source"])
def test_a_writer_that_forgets_the_mask_is_refused_in_the_same_file_and_the_next(log, mask):
    before = masked(log)
    for path, continues in ((log, None), (log.with_name("next"), log)):
        with pytest.raises(CredentError, match=r"mask=\['who'\]"):
            Trail(path, key="k", mask=mask, continues=continues)
    assert masked(log, mask=["who", "source"]).startswith(before)


@pytest.mark.parametrize("rules", ["IF fever THEN flu", "flu {prior 0.1}", ""])
def test_a_mask_that_fits_nothing_is_refused_for_rules_without_variables(log, rules):
    with Trail(log, mask="name") as trail, pytest.raises(CredentError, match="there are: patient"):
        begin(trail, credent.parse(rules), {}, {"patient": "Zelda"})
    assert log.read_bytes() == b""


def test_a_field_inside_another_is_masked_by_its_whole_name(log):
    with Trail(log, mask="patient__name") as trail, Clinic(audit=trail) as clinic:
        clinic.reset()
        clinic.declare(Fact(patient={"name": "Zelda", "ward": "East"}))
    assert ("Zelda" in log.read_text(), "East" in log.read_text()) == (False, True)


def test_the_subject_of_an_interviews_goal_is_masked(log):
    rules = credent.parse("IF it is winter AND ?who coughs THEN ?who has flu")
    with (
        Trail(log, mask="who") as trail,
        credent.Interview(rules, goal="Zelda has flu", audit=trail) as interview,
    ):
        interview.answer("no")
    assert "Zelda" not in log.read_text()
    assert re.search(r'"anon_\w+ has flu"', log.read_text())


def test_a_context_becomes_readable_only_when_all_facts_have_shown_what_to_hide(log):
    rules = credent.parse(THEFT + "IF UNKNOWN it rains THEN it is dry")
    with Trail(log, mask="who") as trail:
        context = {"of": "John", "case": "B-7", "seen": {"John": 2}}
        engine = credent.KnowledgeEngine(rules, audit=trail, context=context)
        engine.reset()
        engine.run()
        engine.tell("John left prints")
        assert not re.search("John|B-7", log.read_text())
        engine.close()
    assert "John" not in log.read_text()
    assert "B-7" in report(log).html
    assert replay(log).ok


def test_a_session_that_failed_before_any_fact_keeps_its_context_masked(log):
    with (
        Trail(log, mask="who") as trail,
        pytest.raises(ValueError),
        begin(trail, credent.parse(THEFT), {}, {"of": "John"}),
    ):
        raise ValueError("John left no prints")
    assert "John" not in log.read_text()


def test_a_fact_that_is_refused_after_another_was_told_keeps_the_context_masked(log):
    with (
        Trail(log, mask="who") as trail,
        pytest.raises(CredentError),
        credent.KnowledgeEngine(
            credent.parse(THEFT), audit=trail, context={"of": "Zelda"}
        ) as court,
    ):
        court.reset()
        court.tell("John left prints")
        court.tell("Zelda left prints", 7)
    assert "Zelda" not in log.read_text()
    assert replay(log).ok


def test_an_action_that_failed_keeps_the_context_masked(log):
    rules = credent.parse(THEFT + "IF ?who is guilty THEN CALL look_for_others(?who)")
    functions = {"look_for_others": lambda who: court.tell("Zelda left prints", 7)}
    options = {"context": {"of": "Zelda"}, "functions": functions}
    with (
        Trail(log, mask="who") as trail,
        credent.KnowledgeEngine(rules, audit=trail, **options) as court,
    ):
        court.reset()
        court.tell("John left prints")
        with pytest.raises(CredentError):
            court.run()
    assert "Zelda" not in log.read_text()


def test_a_place_stays_masked_when_the_rule_that_named_it_is_removed(log):
    rules = credent.parse("a: IF ?who ran THEN it is odd\nb: IF ?x ran THEN ?x is tired")
    with Trail(log, mask="who") as trail, credent.KnowledgeEngine(rules, audit=trail) as engine:
        engine.reset()
        engine.remove_rules("a")
        engine.tell("Zelda ran")
    assert "Zelda" not in log.read_text()


def test_a_mask_outlasts_a_file_without_sessions(log, tmp_path):
    masked(log)
    Trail(tmp_path / "idle", key="k", mask="who", continues=log).close()
    for path, continues in ((tmp_path / "idle", None), (tmp_path / "next", tmp_path / "idle")):
        with pytest.raises(CredentError, match=r"mask=\['who'\]"):
            Trail(path, key="k", continues=continues)


@pytest.mark.parametrize("detail", ["full", "decisions"])
@pytest.mark.parametrize("seed", range(15))
def test_no_masked_value_is_anywhere_in_a_random_session(log, seed, detail):
    rules, deeds = random_session(seed, 25)
    rng = random.Random(seed)
    context = {"of": "mary ann", "also": [{"note": "Ann's file"}], "by": ("Cy", "case 7")}
    options = {"context": context, "functions": {"note": lambda name, who: {}[who]}}
    deeds += [
        lambda engine: engine.tell("Ann stole a hat"),
        lambda engine: engine.declare(Fact(letter="Dear Ann", to={"Ann": 1})),
        lambda engine: engine.add_rules("IF ?who shows a AND ?who > 3 THEN ?who is old"),
        lambda engine: engine.add_rules("IF ?who shows b AND ?who != Ann THEN ?who is new"),
    ]
    rng.shuffle(deeds)
    with (
        Trail(log, mask=["x", "source"], detail=detail) as trail,
        credent.KnowledgeEngine(rules, audit=trail, strict=False, **options) as engine,
    ):
        engine.reset()
        for deed in deeds:
            with suppress(CredentError, KeyError):
                deed(engine)
    assert not re.findall(r"(?i)\b(ann|mary|cy|di)\b", log.read_text())
    assert replay(log).differences == ()


def test_more_suspects_need_no_more_masked_copies_nor_later_sessions_a_new_plan(log):
    rules, counts = credent.parse(THEFT), []
    with Trail(log, mask="who") as trail:
        for size in (1, 2, 50):
            with counting() as calls:
                credent.consult(rules, {f"p{n} left prints": 1 for n in range(size)}, audit=trail)
            counts.append([calls.of(f) for f in (Masker.fact, Masker._node, MaskPlan.__init__)])
    assert counts[1] == counts[2] == [0, 0, 0]


@pytest.mark.parametrize("detail", ["full", "decisions"])
def test_a_value_that_a_rule_computes_for_a_masked_place_is_hidden(log, detail):
    rules = 'IF ?parent is here AND ?who = ?parent + "son" THEN ?who is a child'
    with Trail(log, mask="who", detail=detail) as trail:
        consult(trail, {"Erik is here": 1}, rules)
    assert "Erikson" not in log.read_text()


def test_a_word_that_was_written_is_still_hidden_in_a_masked_place(log):
    rules = credent.parse("IF ?who left THEN ?who is gone\nIF ?victim fell THEN ?victim is hurt")
    with Trail(log, mask="who") as trail, credent.KnowledgeEngine(rules, audit=trail) as engine:
        engine.reset()
        engine.tell("Mike fell")
        engine.tell("Mike left")
        engine.run()
    assert set(re.findall(r"Mike [a-z ]+", log.read_text())) == {"Mike fell", "Mike is hurt"}


def test_a_word_of_the_rules_is_hidden_once_a_later_session_masks_it(log):
    rules = credent.parse("IF ?who left THEN ?who is gone\nIF it rains THEN ask for Mike today")
    with Trail(log, mask="who") as trail:
        credent.consult(rules, {"Ann left": 1}, audit=trail)
        written = len(log.read_text())
        credent.consult(rules, {"Mike left": 1, "it rains": 1}, audit=trail)
    assert ("Mike" in log.read_text()[:written], "Mike" in log.read_text()[written:]) == (
        True,
        False,
    )


def test_the_rules_keep_nothing_of_a_trail_that_is_gone(log):
    rules = credent.parse(THEFT)
    with Trail(log, mask="who") as trail:
        credent.consult(rules, JOHN, audit=trail)
    assert len(rules.derived[MaskPlan]) == 1
    del trail
    gc.collect()
    assert len(rules.derived[MaskPlan]) == 0
