"""`replace_rules`."""

import pytest
from pytest import approx
from trails import disk_full_after, records_in

import credent
from credent import MATCH, CredentError, Fact, KnowledgeEngine, Rule, Trail
from credent.review import replay

WARN = "IF ?who is guilty THEN CALL note(?who)"
OLD = f"IF ?who left prints THEN ?who is guilty {{cf 0.7}}\n{WARN}"


class Watched(KnowledgeEngine):
    def __init__(self, text=None, **options):
        self.notes = []
        functions = {"note": lambda *words: self.notes.append(" ".join(map(str, words)))}
        super().__init__(text and credent.parse(text), functions=functions, **options)
        self.reset()

    def fired(self):
        self.run()
        notes, self.notes = self.notes, []
        return notes


def having_warned_ann(text=OLD, **options):
    engine = Watched(text, **options)
    engine.tell("Ann left prints")
    assert engine.fired() == ["Ann"]
    return engine


@pytest.mark.parametrize(
    "new",
    [
        OLD,
        f"IF it rains THEN CALL note(rain)\n{OLD}",
        OLD.replace("0.7", "0.9"),
        OLD.replace(WARN, f"# A comment\nwarn: {WARN} {{salience 3}}"),
        f"IF ?who Is Guilty THEN ?who is sad\n{OLD}",
        f"IF Bo is guilty THEN it is odd\nIF ?who is ?what THEN it is so\n{OLD}".replace(
            "it is", "all goes"
        ),
    ],
)
def test_an_unchanged_action_does_not_fire_again_wherever_it_now_stands(new, log):
    engine = having_warned_ann(audit=log)
    engine.replace_rules(new)
    assert engine.fired() == []
    engine.tell("Cy left prints")
    assert engine.fired() == ["Cy"]
    assert replay(log).ok


@pytest.mark.parametrize(
    "premise",
    ["?who left prints OR ?who is guilty", "?who is guilty AND count([?who left ?what]) >= 1"],
)
def test_nor_does_one_with_an_or_or_a_count(premise):
    engine = having_warned_ann(text := OLD.replace("IF ?who is guilty", f"IF {premise}"))
    engine.replace_rules(f"IF a b THEN CALL note(c)\n{text}")
    assert engine.fired() == []


def test_a_changed_action_and_a_second_copy_fire_and_a_removed_one_no_longer_waits():
    engine = having_warned_ann(f"{OLD}\nIF ?who fled THEN CALL note(?who, fled)")
    engine.tell("Bo fled")
    engine.run(0)
    engine.replace_rules(f"{OLD}\nIF ?who is guilty THEN CALL note(?who, twice)\nagain: {WARN}")
    assert engine.fired() == ["Ann twice", "Ann"]


@pytest.mark.parametrize("is_listed", [False, True])
def test_what_waits_goes_on_waiting_in_the_order_of_the_new_file(is_listed):
    first, second = (f"IF it rains THEN CALL note({n})" for n in (1, 2))
    engine = Watched(f"{first}\n{second}\nIF it rains THEN CALL note(3)\nit rains")
    engine.run(1)
    assert not is_listed or len(engine.agenda.activations) == 2
    engine.replace_rules(f"IF it rains THEN CALL note(3)\n{second}\n{first}\nit rains")
    assert engine.fired() == ["1", "3", "2"]


def test_facts_that_no_run_has_seen_keep_their_order():
    engine = Watched(text := "IF ?x came THEN CALL note(?x)\nIF ?x went THEN CALL note(?x)")
    for sentence in ("a came", "b went", "c came"):
        engine.tell(sentence)
    engine.replace_rules(text)
    assert engine.fired() == ["c", "b", "a"]


def test_the_settings_are_the_new_ones_and_a_reset_keeps_them():
    engine = Watched(f"SOURCE Cy = 0.5\nTHRESHOLD 0.5\n{OLD}")
    engine.tell("Ann left prints", 0.8, source="Cy")
    assert engine.certainty("Ann is guilty") == 0
    engine.replace_rules(f"SOURCE Cy = 0.25\nTERM faintly = 0.1\n{OLD}")
    assert engine.certainty("Ann is guilty") == approx(0.8 * 0.25 * 0.7)
    engine.reset()
    engine.tell("Bo left prints", "faintly")
    assert engine.certainty("Bo is guilty") == approx(0.07)


def test_a_told_fact_stays_through_rules_that_do_not_mention_it():
    engine = having_warned_ann()
    engine.replace_rules("IF a b THEN c d")
    engine.replace_rules(OLD)
    assert engine.certainty("Ann is guilty") == 0.7


@pytest.mark.parametrize("between", ["nothing", "resume", "checkpoint"])
def test_own_facts_are_swapped_and_what_the_host_did_to_them_holds(between, log):
    def own(**cfs):
        return "".join(f"\n{who} left prints {{cf {cf}}}" for who, cf in cfs.items())

    rule = OLD.partition("\n")[0]
    engine = Watched(
        rule + own(gone=0.1, changed=0.2, retold=0.3, overruled=0.4, denied=0.5), audit=log
    )
    engine.tell({"retold left prints": 0.3, "overruled left prints": 0.9})
    engine.forget("denied left prints")
    if between == "checkpoint":
        engine.checkpoint()
    if between != "nothing":
        engine = credent.resume(log)
    engine.replace_rules(rule + own(changed=0.6, overruled=0.7, denied=0.5, new=0.8))
    told = {found["who"]: cf for found, cf in engine.find("?who left prints")}
    assert told == {"changed": 0.6, "retold": 0.3, "overruled": 0.9, "new": 0.8}
    assert records_in(log, "fact.retracted")[-1]["cause"] == "rules replaced"
    engine = credent.resume(log)
    engine.replace_rules(rule)
    assert [found["who"] for found, _ in engine.find("?who left prints")] == ["overruled", "retold"]
    assert replay(log).ok


def test_inputs_stay_under_a_new_declaration_and_own_ones_are_swapped(log):
    def rules(most, own):
        inputs = f"INPUT a: number {{to {most}}}\nINPUT b: number\nINPUT c: number {{default 0}}"
        return f"{inputs}\nLET sum = a + b + c\n{own}"

    engine = Watched(rules(5, "a = 1\nb = 10\nc = 100"), audit=log)
    engine.set_inputs({"a": 2})
    engine.replace_rules(rules(9, "a = 3\nb = 20"))
    assert engine.outputs == credent.resume(log).outputs == {"sum": 22}
    assert replay(log).ok


DATA = f"INPUT n: number\nINPUT pay: number {{private}}\n{OLD}"


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ("IF a b THEN", "<rules>:1"),
        (None, "a ruleset is needed"),
        (f"{DATA}\nnobody left footprints", "no rule mentions"),
        (f"{DATA}\nIF a b THEN CALL ring(a)", 'calls "ring", and no such function'),
        (f"{DATA}\nLET share = 1 / (n - 7)", "zero"),
        (f"{DATA}\nIF ?x is guilty THEN ?x left prints", "loop"),
        (DATA.replace("n: number", "n: number {to 5}"), "under the new rules, n must be"),
        (DATA.replace(" {private}", ""), "pay was given as private"),
    ],
)
def test_rules_that_are_refused_change_nothing(new, message, log):
    engine = having_warned_ann(DATA, audit=log)
    engine.set_inputs({"n": 7, "pay": 61250})
    engine.tell("Bo left prints")
    before = log.read_bytes()
    with pytest.raises(CredentError, match=message):
        engine.replace_rules(new)
    assert (log.read_bytes(), engine.fired()) == (before, ["Bo"])


@pytest.mark.parametrize(("writes", "guilt"), [(0, 0), (1, 0.7)])
def test_a_full_disk_leaves_the_old_rules_or_the_new_ones_whole(log, writes, guilt):
    engine = having_warned_ann(audit=log)
    with disk_full_after(writes), pytest.raises(CredentError, match="No space"):
        engine.replace_rules(f"{OLD}\nBo left prints")
    assert engine.certainty("Bo is guilty") == guilt
    engine.reset()
    assert (engine.certainty("Bo is guilty"), replay(log).ok) == (guilt, True)


class Mixed(Watched):
    @Rule(Fact(job=MATCH.n))
    def work(self, n):
        self.notes.append(n)
        if n == "reload":
            self.replace_rules(OLD)


def test_rules_in_python_stay_and_do_not_fire_again():
    engine = Mixed(OLD)
    engine.declare(Fact(job=1), Fact(job=2))
    engine.run(1)
    engine.replace_rules("IF a b THEN c d")
    assert engine.fired() == [2, 1]


def test_an_action_cannot_replace_the_rules():
    engine = Mixed(OLD)
    engine.declare(Fact(job="reload"))
    with pytest.raises(CredentError, match="while the rule work is firing"):
        engine.run()


def test_a_masked_trail_hides_the_facts_of_the_new_rules_and_replays(log):
    with Trail(log, mask="who") as trail, having_warned_ann(audit=trail) as engine:
        engine.replace_rules(f"IF a b THEN CALL note(c)\n{OLD}\nZelda left prints")
        assert engine.fired() == ["Zelda"]
    assert ("Zelda" in log.read_text(), replay(log).ok) == (False, True)


def test_a_changed_test_of_a_private_input_fires_again_and_replays(log):
    rules = "INPUT pay: number {private}\nIF pay > 5 THEN CALL note(high)"
    with Watched(rules, audit=log) as engine:
        engine.set_inputs({"pay": 9})
        for text, notes in [(rules, ["high"]), (rules, []), (rules.replace("5", "6"), ["high"])]:
            engine.replace_rules(text)
            assert engine.fired() == notes
    assert replay(log).ok


HOT = "IF ?x is hot THEN CALL note(?x)"
EITHER = "IF ?x is hot OR ?x is cold THEN CALL note(?x)"
DOOR = "IF the door is open THEN CALL note(door)"


@pytest.mark.parametrize(
    ("old", "new", "fact"),
    [
        (DOOR, DOOR.replace("the", "The"), "the door is open"),
        (HOT, f"{HOT}\nIF Ann is hot THEN a is b", "ann is hot"),
        (EITHER, f"{EITHER}\nIF Ann is hot THEN a is b", "ann is hot"),
        (HOT, f"IF ?y IS HOT THEN a is b\n{HOT}", "ann is hot"),
    ],
)
def test_a_fact_that_the_new_rules_spell_otherwise_is_the_same_fact(old, new, fact, tmp_path):
    trail = tmp_path / "trail.jsonl"
    engine = Watched(old, audit=trail)
    engine.tell(fact, expires=5)
    assert len(engine.fired()) == 1
    engine.replace_rules(new)
    # The rule about the door has itself changed.
    assert engine.fired() == (["door"] if old is DOOR else [])
    engine.advance(6)
    assert engine.certainty(fact) == 0
    engine.close()
    assert replay(trail).differences == ()
    credent.resume(trail, functions={"note": print}).close()


def test_two_facts_are_not_merged_by_a_new_spelling():
    engine = Watched(HOT)
    engine.tell({"ann is hot": 1, "ANN is hot": 0.5})
    with pytest.raises(CredentError, match='"ann is hot" and "ANN is hot" would be one fact'):
        engine.replace_rules(f"{HOT}\nIF Ann is hot THEN a is b")
    assert engine.certainty("ann is hot") == 1


@pytest.mark.parametrize(("fact", "test"), [("Bo has lots", "?n > 3"), ("Bo has 0", "1 / ?n > 0")])
def test_an_action_whose_premise_would_fail_is_refused(fact, test):
    engine = Watched("IF ?x has ?n THEN CALL note(?x)")
    engine.tell(fact)
    with pytest.raises(CredentError):
        engine.replace_rules(f"IF ?x has ?n AND {test} THEN CALL note(rich)")
    assert engine.fired() == ["Bo"]


def test_a_choice_that_the_host_gave_outranks_a_sentence_beside_the_new_rules():
    rules = "INPUT plan: one of basic, gold\nLET chosen = plan\n"
    engine = Watched(rules)
    engine.set_inputs({"plan": "gold"})
    engine.replace_rules(rules + "plan is basic")
    assert engine.outputs == {"chosen": "gold"}


def test_a_new_default_for_the_items_of_a_given_list_is_refused():
    rules = "INPUT items: list\nINPUT items.n: number {default 1}\nLET total = sum(items.n)"
    engine = Watched(rules)
    engine.set_inputs({"items": [{}, {"n": 2}]})
    with pytest.raises(CredentError, match=r"old default of items\.n"):
        engine.replace_rules(rules.replace("default 1", "default 10"))
    assert engine.outputs == {"total": 3}


def test_a_fact_that_is_told_again_is_the_newest_for_added_rules():
    engine = Watched("IF ?x is hot THEN a is b")
    for who, cf in (("Ann", 1), ("Bo", 1), ("Ann", 0.5)):
        engine.tell(f"{who} is hot", cf)
    engine.add_rules(HOT)
    assert engine.fired() == ["Ann", "Bo"]


def test_a_checkpoint_stays_in_its_trail_after_a_change_of_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    engine = Watched(HOT, audit="trail.jsonl")
    engine.tell("Ann is hot")
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    engine.checkpoint()
    engine.close()
    assert [*(tmp_path / "elsewhere").iterdir()] == []
    assert "checkpoint.made" in [each["event"] for each in records_in(tmp_path / "trail.jsonl")]
