"""Adding and removing rules on a live engine."""

from math import inf

import pytest
from drop_in.engines import engine_of, firings, naming, noting, started
from drop_in.players import Library
from drop_in.programs import Writer

import credent as x

WET = "R1: IF ?place has rain THEN ?place is wet {cf 0.8}"
HOSE = "R2: IF ?place has a hose THEN ?place is wet {cf 0.5}"
SLIP = "R3: IF ?place is wet THEN ?place is slippery {cf 0.5}"


@pytest.mark.parametrize("seed", range(30))
def test_an_engine_whose_rules_changed_fires_what_a_fresh_one_fires(seed):
    writer = Writer(seed, effects=False)
    rules, script = writer.program()
    changes = [step for step in script if step[0] != "run"]
    changed = Library(x, [writer.rule("extra"), *rules[:1]])
    changed.play([*changes[:10], ("remove", rules[0]._replace(name="extra"))])
    changed.play([*(("add", rule) for rule in rules[1:]), *changes[10:]])
    assert changed.play([("run", inf)]) == Library(x, rules).play([*changes, ("run", inf)])


def test_certainties_follow_the_rules_as_they_come_and_go():
    engine = x.KnowledgeEngine(x.parse(WET), strict=False)
    engine.reset()
    engine.tell({"York has rain": 1, "York has a hose": 1})
    engine.add_rules(HOSE, SLIP)
    assert engine.certainty("York is slippery") == pytest.approx((0.8 + 0.5 - 0.8 * 0.5) * 0.5)
    engine.remove_rules("R1")
    assert engine.certainty("York is slippery") == pytest.approx(0.5 * 0.5)


def test_an_added_rule_meets_the_old_facts_and_the_old_rules_do_not_fire_again():
    engine = engine_of(x, old=naming(x, "old", x.Fact()))
    assert firings(engine, x.Fact(1)) == ["old"]
    engine.add_rules(new=noting(x, x.Fact(x.MATCH.v)))
    assert firings(engine) == [1]


def test_a_change_outlasts_a_reset_and_leaves_other_engines_of_the_class_alone():
    engine = engine_of(x, old=naming(x, "old"))
    engine.add_rules(new=naming(x, "new"))
    engine.remove_rules("old")
    engine.reset()
    assert (firings(engine), firings(started(type(engine)))) == (["new"], ["old"])


def test_an_action_can_add_and_remove_rules():
    def swap(self):
        self.remove_rules("old", "swap")
        self.add_rules(new=naming(x, "new"))

    engine = engine_of(x, swap=x.Rule(salience=1)(swap), old=naming(x, "old"))
    assert firings(engine) == ["new"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda engine: engine.add_rules(greet=naming(x, "again")), "already"),
        (lambda engine: engine.add_rules(new=print), "neither a Rule nor an Infer"),
        (lambda engine: engine.add_rules(new=x.Rule(x.Fact())), "new.* no action"),
        (lambda engine: engine.add_rules(naming(x, "unnamed")), "by name"),
        (lambda engine: engine.remove_rules("greet", "gret"), 'did you mean "greet"'),
    ],
)
def test_a_refused_change_leaves_the_rules_as_they_were(change, message):
    engine = engine_of(x, greet=naming(x, "hello"))
    with pytest.raises(x.CredentError, match=message):
        change(engine)
    assert firings(engine) == ["hello"]
