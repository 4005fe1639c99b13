"""Several files as one ruleset, and rules that are added to an engine."""

import pytest
from pytest import approx

import credent
from credent import CredentError, Fact, Infer, KnowledgeEngine, P, Rule
from credent.compiler.program import Program

FLU = "IF cough THEN flu {cf 0.8}\nIF rash THEN flu {cf -0.5}\n"


@pytest.fixture
def load(tmp_path):
    def load(*texts):
        paths = [tmp_path / f"{number}.rules" for number, _ in enumerate(texts)]
        for path, text in zip(paths, texts):
            path.write_text(text)
        return credent.load(*paths)

    return load


def engine(text):
    made = KnowledgeEngine(credent.parse(text))
    made.reset()
    return made


@pytest.mark.parametrize("setting", ["THRESHOLD 0.5", "MEASURES apart"])
def test_a_setting_does_not_silently_change_the_rules_of_another_file(load, setting):
    pox = f"{setting}\nIF spots THEN pox\n"
    with pytest.raises(CredentError, match=rf"1.rules: {setting} would also change .*0.rules"):
        load(FLU, pox)
    with pytest.raises(CredentError, match=f"{setting} would also change"):
        engine(FLU).add_rules(pox)


def test_a_file_of_settings_alone_holds_for_all(load):
    rules = load(FLU, "THRESHOLD 0.5\nMEASURES apart\n", "IF spots THEN pox\n")
    result = credent.consult(rules, {"cough": 1, "rash": 1, "spots": 0.4})
    assert dict(result) == {"flu": approx(0.8 - 0.5)}


def test_a_file_that_states_its_measures_may_follow_the_convention_of_another(load):
    rules = load("MEASURES apart\nIF spots THEN pox\n", "IF cough THEN flu {mb 0.8, md 0.5}\n")
    assert credent.consult(rules, {"cough": 1})["flu"] == approx(0.3)


def test_rules_that_are_added_follow_the_engines_threshold():
    e = engine("THRESHOLD 0.5\nIF spots THEN pox")
    e.add_rules(FLU)
    e.tell("cough", 0.4)
    assert e.certainty("flu") == 0


def test_two_experts_may_each_have_a_first_rule_but_one_file_does_not_count_twice(load):
    rules = load("R1: IF a THEN b {cf 0.5}", "R1: IF a THEN b {cf 0.9}")
    assert credent.consult(rules, {"a": 1})["b"] == approx(0.5 + 0.9 * 0.5)
    with pytest.raises(CredentError, match="would count twice"):
        load("R1: IF a THEN b {cf 0.5}", "R1: IF a THEN b {cf 0.5}")


@pytest.mark.parametrize("added", ["R1: IF a THEN b {cf 0.9}", "R1: IF a AND c THEN b"])
def test_a_rule_cannot_be_added_under_a_taken_label(added):
    e = engine("R1: IF a THEN b {cf 0.5}")
    e.tell("a")
    with pytest.raises(CredentError, match='the name "R1" is that of the rule at'):
        e.add_rules(added)
    assert e.certainty("b") == 0.5


def test_rules_that_are_added_in_a_row_are_compiled_together(monkeypatch):
    compiled, init = [], Program.__init__

    def counting(self, ruleset, *rest):
        compiled.append(len(ruleset.rules))
        init(self, ruleset, *rest)

    e = engine("IF step 0 THEN step 1")
    e.tell("step 0", 0.5)
    monkeypatch.setattr(Program, "__init__", counting)
    for n in [*range(1, 100, 2), *range(2, 100, 2)]:
        e.add_rules(f"IF step {n} THEN step {n + 1}")
        e.add_rules(**{f"r{n}": Infer(f"step {n}", then=f"seen {n}")})
    assert (e.certainty("step 100"), e.certainty("seen 99")) == (0.5, 0.5)
    assert sum(compiled) < 3 * 200


@pytest.mark.parametrize(
    ("add", "cause"),
    [
        (lambda e: e.add_rules("IF C THEN a"), "form a loop"),
        (lambda e: e.add_rules(back=Infer("c", then="a")), "form a loop"),
        (lambda e: e.add_rules("R2: IF c THEN d"), "is that of the rule"),
        (lambda e: e.add_rules("ring: IF c THEN d"), "names a rule in Python too"),
        (lambda e: e.add_rules(R2=Infer("c", then="d")), "names a rule in Python too"),
        (lambda e: e.add_rules(ring=Infer("c", then="d")), "already"),
        (lambda e: e.add_rules("IF c THEN d\nnobody mentions this"), "no rule mentions"),
        (lambda e: e.add_rules(new=Rule(Fact(n=P(lambda n: n.nope)))(lambda self: None)), "nope"),
    ],
)
def test_a_rule_that_cannot_join_those_before_it_is_refused_at_once(add, cause):
    e = engine("IF a THEN b")
    e.declare(Fact(n=1))
    e.add_rules("IF b THEN c {cf 0.5}")
    e.add_rules(ring=Infer("c", then="it rings"))
    with pytest.raises((CredentError, AttributeError), match=cause):
        add(e)
    e.tell("a")
    assert e.certainty("it rings") == 0.5


def test_ties_go_to_the_rule_that_was_added_first():
    fired = []
    rules = {name: Rule("a")(lambda self, name=name: fired.append(name)) for name in "xyz"}
    e = KnowledgeEngine(credent.parse("IF a THEN b"), functions={"note": fired.append})
    e.reset()
    e.add_rules(z=rules["z"])
    e.add_rules("IF a THEN CALL note(text)")
    e.add_rules(y=rules["y"])
    e.add_rules(x=rules["x"])
    e.tell("a")
    e.run()
    assert fired == ["z", "text", "y", "x"]
