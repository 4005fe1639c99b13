"""Random programs on Credent and on three oracles. Set SEEDS for a longer search."""

import os
from collections import Counter
from math import inf

import pytest
from drop_in.clips_player import Clips
from drop_in.naive import INITIAL_FACT, Naive, branches
from drop_in.players import Library, by_id
from drop_in.programs import Group, Pattern, Writer

import credent
from credent.experta_compat.stock import experta

SEEDS = int(os.environ.get("SEEDS", "80"))


def assert_fires_as_naive(program, player=None):
    expected = Naive(program.rules).play(program.script)
    assert (player or Library(credent, program.rules)).play(program.script) == expected


@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_lazy_matcher_fires_what_a_naive_one_fires_in_the_same_order(seed):
    assert_fires_as_naive(Writer(seed).program())


@pytest.mark.parametrize("seed", range(SEEDS // 10))
def test_a_large_join_that_is_paused_while_facts_change_keeps_the_order(seed):
    writer = Writer(seed, values=6, depth=1)
    program = writer.program(facts=20, steps=(1, 3, 20))
    # Each new fact has about fifty matches, and a cursor gives way after sixteen.
    anything = [Pattern(writer.random.choice("ABC"), {}, f"any{at}") for at in range(3)]
    premise = Group("and", tuple(anything))
    effects = writer.random.choice([(), (("retract", "any1"),), (("modify", "any2", "x", 0),)])
    wide = program.rules[0]._replace(premise=premise, effects=effects, salience=0)
    narrow = [rule for rule in program.rules[1:] if max(map(len, branches(rule.premise))) < 4]
    assert_fires_as_naive(program._replace(rules=[wide, *narrow]))


@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_the_listed_agenda_is_the_naive_one_and_looking_changes_nothing(seed):
    assert_fires_as_naive(Writer(seed).program(extras=["look"]))


@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_rules_may_come_and_go_between_any_two_steps(seed):
    assert_fires_as_naive(Writer(seed).program(extras=["add", "add", "remove", "look"]))


@pytest.mark.parametrize("extras", [[], ["add", "remove", "look"]])
@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_code_of_a_layout_and_the_backlog_keep_the_order(seed, extras, as_if_large):
    assert_fires_as_naive(Writer(seed).program(extras=extras))


class Listening(experta.strategies.DepthStrategy):
    def _update_agenda(self, agenda, added, removed):
        super()._update_agenda(agenda, added, removed)


class WithOwnStrategy(credent.KnowledgeEngine):
    __strategy__ = Listening


class WithOwnLoop(credent.KnowledgeEngine):
    run = experta.KnowledgeEngine.run


class WithBoth(WithOwnStrategy, WithOwnLoop): ...


@pytest.mark.parametrize("base", [WithOwnStrategy, WithOwnLoop, WithBoth])
@pytest.mark.parametrize("seed", range(SEEDS // 4))
def test_a_program_that_keeps_the_agenda_itself_gets_the_same_order(seed, base):
    program = Writer(seed).program(extras=["look"])
    assert_fires_as_naive(program, Library(credent, program.rules, base))


def kinds_in(node):
    if isinstance(node, Pattern):
        return [node.kind]
    return [kind for part in getattr(node, "parts", ()) for kind in kinds_in(part)]


def may_flicker(rule):
    """CLIPS passes a fact through the patterns of a quantifier one at a time. If it fits two, the
    quantifier can fail between them, and a match that held before and after fires again."""
    found = [kinds_in(node) for branch in branches(rule.premise) for node in branch]
    return any(len(set(kinds)) < len(kinds) for kinds in found)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_each_run_fires_what_clips_fires(seed):
    rules, script = Writer(seed, effects=False).program(steps=[inf])
    variables = {rule.name: rule.variables for rule in rules}
    flickering = {rule.name for rule in rules if may_flicker(rule)}

    def firings(player, step):
        player.fired = []
        fired = player.play([step])
        return Counter((name, *(bindings[v] for v in variables[name])) for name, bindings in fired)

    players, earlier = (Library(credent, rules), Clips(rules)), set()
    for step in script:
        ours, theirs = (firings(player, step) for player in players)
        assert not ours - theirs
        assert all(each[0] in flickering and each in earlier for each in theirs - ours)
        earlier.update(ours)


class Stock(Library):
    """Notes, for each firing, all that was waiting, and whether any two tied."""

    def __init__(self, rules):
        self.choices = []
        super().__init__(experta, rules)

    def run(self, steps):
        agenda = self.engine.agenda

        def get_next():
            if waiting := agenda.activations:
                tied = len(waiting) > 1 and waiting[-1].key == waiting[-2].key
                named = [(each.rule.__name__, by_id(each.context)) for each in waiting]
                self.choices.append(
                    None if tied or any(map(has_spare, waiting)) else unordered(named)
                )
            return type(agenda).get_next(agenda)

        agenda.get_next = get_next
        super().run(steps)


def has_spare(activation):
    """Experta takes NOT(NOT(a)) for `a`, and so counts a fact that is no part of the match."""
    named = {id for name, id in by_id(activation.context).items() if name.startswith("fact")}
    return not {fact.__factid__ for fact in activation.facts} <= {INITIAL_FACT, *named}


class Referee(Naive):
    def __init__(self, rules):
        self.choices = []
        super().__init__(rules)

    def act(self, rule, bindings):
        self.choices.append(unordered([*self.waiting(), (rule.name, bindings)]))
        super().act(rule, bindings)


def unordered(activations):
    return sorted((name, sorted(bindings.items())) for name, bindings in activations)


def test_the_order_is_expertas_until_it_meets_a_tie_or_holds_a_wrong_activation():
    compared = 0
    for seed in range(SEEDS):
        rules, script = Writer(seed, depth=1 + seed % 2).program()
        try:
            (stock := Stock(rules)).play(script)
        except (AttributeError, LookupError, RuntimeError, SyntaxError, TypeError, ValueError):
            continue  # Experta's own faults
        (referee := Referee(rules)).play(script)
        ours = Library(credent, rules).play(script)
        for at, (held, right) in enumerate(zip(stock.choices, referee.choices)):
            if held != right:
                break
            assert ours[at] == stock.fired[at], f"seed {seed}, firing {at}"
            compared += len(held) > 1
    print(f"{compared} choices between several activations were compared")
    assert compared > SEEDS / 2
