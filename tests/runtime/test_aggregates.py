"""Counting statements and facts, and computing in a rule."""

import random
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction

import pytest
from calls import counting
from pytest import approx

import credent
from credent import (
    AS,
    COUNT,
    EXISTS,
    MATCH,
    MAX,
    MEAN,
    MIN,
    NOT,
    OR,
    SUM,
    TEST,
    Belief,
    CredentError,
    Fact,
    Infer,
    KnowledgeEngine,
    Rule,
)


class User(Fact): ...


class Failure(Fact): ...


class Payment(Belief): ...


def concluded(text, *facts):
    return dict(credent.consult(credent.parse(text), dict.fromkeys(facts, 1)))


def started(engine):
    engine.reset()
    return engine


@pytest.mark.parametrize(
    ("premise", "value"),
    [
        ("?r = round(?p * 0.2, 2)", "4"),
        ("?p + 0.01 = ?r", "20"),
        ("?r = ?q * 2 AND ?q = ?p - 19.89", "0.2"),
        ("?r > 1 AND ?r = ?p", "19.99"),
        ("(?p > 20 AND ?r = dear OR ?p <= 20 AND ?r = cheap)", "cheap"),
        ("?r = 2026-01-31 + ceil(?p)", "2026-02-20"),
        ('?r = upper(?item) + "!"', "TEA!"),
        ("?r = (?p > 1)", "yes"),
        ('?item in (tea, jam) AND startswith(?p, "19") AND ?r = length(?item)', "3"),
    ],
)
def test_an_equals_sign_binds_a_variable_that_nothing_else_does(premise, value):
    text = f"IF ?item costs ?p AND {premise} THEN ?item gives ?r"
    assert concluded(text, "tea costs 19.99") == {f"tea gives {value}": 1}


def test_iso_dates_can_be_put_in_order():
    rules = credent.parse("IF it was due ?due AND it came ?day AND ?day > ?due + 1 THEN it is late")
    engine = started(KnowledgeEngine(rules))
    engine.tell({"it was due 2030-02-28": 1, "it came 2030-03-01": 1})
    assert engine.certainty("it is late") == 0
    engine.tell("it came ?day", day=date(2030, 3, 2))
    assert engine.certainty("it is late") == 1


def test_a_hosts_own_values_keep_their_order_and_arithmetic():
    rules = credent.parse(
        "IF ?a to ?b within ?c AND ?b - ?a < ?c THEN ok\nIF ?a vs ?b AND ?a < ?b THEN lower"
    )
    engine = started(KnowledgeEngine(rules))
    engine.tell("?a to ?b within ?c", a=date(2030, 1, 1), b=date(2030, 1, 3), c=timedelta(3))
    engine.tell("?a vs ?b", a=(1, 9), b=(1, 10))
    assert (engine.certainty("ok"), engine.certainty("lower")) == (1, 1)


def test_a_statement_counts_once_if_it_passes_the_rules_threshold():
    rules = credent.parse("IF ?n = count([?x lies]) {threshold 0.5} THEN there are ?n liars")
    facts = {"Ann lies": 0.9, "Bo lies": 0.6, "Cy lies": 0.5, "Di lies": -1}
    assert dict(credent.consult(rules, facts)) == {"there are 2 liars": 1}


def test_an_empty_group_counts_and_sums_to_0_and_has_no_mean():
    text = "".join(
        f"IF ?u is active AND ?n = {each}(?a for [?u paid ?a]) THEN ?u {each} ?n\n"
        for each in ("count", "sum", "mean", "min", "max")
    )
    text += "IF all(?a > 0 for [?u paid ?a]) AND NOT any(?a > 0 for [?u paid ?a]) THEN none paid"
    assert concluded(text, "Ann is active") == {"Ann count 0": 1, "Ann sum 0": 1, "none paid": 1}


def test_a_withdrawn_amount_leaves_no_residue():
    engine = started(KnowledgeEngine(credent.parse("LET total = sum(?a for [?x paid ?a])")))
    engine.tell({"Ann paid 0.1": 1, "Bo paid 0.2": 1, "Cy paid 1e+20": 1})
    assert engine.outputs == {"total": 1e20}
    engine.forget("Cy paid 1e+20")
    assert engine.outputs == {"total": 0.3}


@pytest.mark.parametrize(
    ("function", "odd", "message"),
    [("sum", "lots", "lots is not a number"), ("max", "2026-01-31", "cannot be compared")],
)
def test_a_group_that_cannot_be_totalled_fails_while_a_rule_needs_it(function, odd, message):
    text = f"IF ?u is active AND ?n = {function}(?a for [?u paid ?a]) THEN ?u gives ?n"
    engine = started(KnowledgeEngine(credent.parse(text)))
    engine.tell({"Ann paid 5": 1, f"Ann paid {odd}": 1})
    engine.run()
    engine.tell("Ann is active")
    with pytest.raises(CredentError, match=rf"R1 cannot work out .*\?u = Ann: .*{message}"):
        engine.run()
    engine.forget(f"Ann paid {odd}")
    assert engine.certainty("Ann gives 5") == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("IF ?x has ?n AND ?m = ?n + 1 THEN ?x has ?m", "recursion that computes new values"),
        ("IF ?x has ?n AND ?m = ?n + 1 THEN ?x gets ?m\nIF ?x gets ?n THEN ?x has ?n", "computes"),
        ("IF ?x is here AND count([?y is big]) > 1 THEN ?x is big", "through an aggregate"),
        ("IF ?a = ?b AND ?b = ?a THEN it is ?a", "unbound"),
        ("IF ?n = count([?u failed at ?t]) THEN ?u failed ?n times", r"\?u is unbound"),
        ("IF a AND NOT ?x = 1 THEN it is ?x", "unbound"),
    ],
)
def test_what_might_never_end_or_has_no_value_is_refused_when_it_loads(text, message):
    with pytest.raises(CredentError, match=message):
        credent.parse(text)


def test_a_recursion_may_compute_what_it_only_tests():
    text = "IF ?a links ?b AND ?a is reached AND ?d = ?b - ?a AND ?d < 3 THEN ?b is reached"
    facts = "1 is reached", "1 links 2", "2 links 4", "4 links 9"
    assert concluded(text, *facts) == {"2 is reached": 1, "4 is reached": 1}


@pytest.mark.parametrize(
    ("premise", "alerts"),
    [("count([?u failed at ?t]) >= 2", 1), ("?n = count([?u failed at ?t]) AND ?n >= 2", 3)],
)
def test_an_action_fires_again_for_a_new_count_only_if_it_binds_it(premise, alerts):
    calls, rules = [], credent.parse(f"IF ?u is active AND {premise} THEN CALL alert(?u)")
    engine = started(KnowledgeEngine(rules, functions={"alert": calls.append}))
    engine.tell({"Ann is active": 1, "Bo is active": 1})
    for at in range(4):
        engine.tell(f"Ann failed at {at}")
        engine.run()
    assert calls == ["Ann"] * alerts


def test_a_rule_in_python_counts_plain_facts():
    class Locks(KnowledgeEngine):
        @Rule(
            AS.user << User(name=MATCH.name),
            COUNT(Failure(user=MATCH.name, by=~MATCH.name), into="n"),
            TEST(lambda n: n >= 2),
            NOT(Fact(trusted=MATCH.name)),
        )
        def lock(self, user, n):
            locked.append((user["name"], n))
            self.retract(user)

        @Rule(MAX(Failure(day=MATCH.d), of="d", into="last"))
        def note(self, last):
            days.append(last)

    locked, days, engine = [], [], started(Locks())
    engine.declare(*(User(name=name) for name in "abc"), Fact(trusted="c"))
    for day, (user, by) in enumerate(["ax", "aa", "bx", "cx", "cy", "ay", "az"], 1):
        engine.declare(Failure(user=user, by=by, day=date(2030, 1, day)))
        engine.run()
    assert locked == [("a", 2)]
    assert days == [date(2030, 1, day) for day in range(1, 8)]


@pytest.mark.parametrize(
    ("element", "message"),
    [
        (SUM(Payment(amount=MATCH.a), into="n"), "of= must name a variable"),
        (MIN(Payment(amount=MATCH.a), of="b", into="n"), "its pattern binds: a"),
        (COUNT(OR(User(), Failure()), into="n"), "takes one pattern"),
        (NOT(COUNT(User(), into="n")), "cannot stand inside NOT"),
        (COUNT(User(), into=MATCH.n), "into= takes the name"),
    ],
)
def test_an_aggregate_in_python_that_cannot_work_is_refused(element, message):
    with pytest.raises(CredentError, match=message):
        type("Faulty", (KnowledgeEngine,), {"rule": Infer(element, then="it holds")})()


def totalling(kind):
    paid = Payment(user=MATCH.u, amount=MATCH.a)
    if kind is EXISTS:
        return Infer(User(name=MATCH.u), EXISTS(paid), then="?u pays")
    total = kind(paid, of="a", into="n")
    return Infer(User(name=MATCH.u), total, then=f"?u {kind.function} ?n")


KINDS = [COUNT, SUM, MEAN, MIN, MAX, EXISTS]


@pytest.mark.parametrize("seed", range(10))
def test_totals_in_python_are_those_of_the_beliefs_that_stand_after_any_history(seed):
    rng, rules = random.Random(seed), {kind.__name__: totalling(kind) for kind in KINDS}
    engine, paid = started(type("Totals", (KnowledgeEngine,), rules)(threshold=0.2)), {}
    engine.declare(User(name="a"), User(name="b"))
    for _ in range(80):
        key = rng.choice("abc"), Decimal(rng.choice(["0.1", "0.2", "7", "-7.3"])), rng.randrange(2)
        belief = Payment(**dict(zip(("user", "amount", "serial"), key)))
        if key in paid and rng.random() < 0.6:
            engine.forget(belief)
            del paid[key]
        else:
            engine.tell(belief, paid.setdefault(key, rng.choice([1, 0.7, 0.4, 0.2, -0.5])))
        for user in "ab" if rng.random() < 0.5 else "":
            own = {key: cf for key, cf in paid.items() if key[0] == user and cf > 0.2}
            amounts = [Fraction(amount) for _, amount, _ in own]
            expected = {"count": len(amounts), "sum": sum(amounts)}
            if amounts:
                mean = sum(amounts) / len(amounts)
                expected |= {"mean": mean, "min": min(amounts), "max": max(amounts)}
            found = [(b["what"], b["n"]) for b, _ in engine.find(f"{user} ?what ?n")]
            assert len(found) == len(expected)
            assert dict(found) == approx({name: float(n) for name, n in expected.items()})
            assert engine.certainty(f"{user} pays") == max(own.values(), default=0)


@pytest.mark.parametrize("kind", KINDS)
def test_a_change_takes_as_many_calls_in_a_large_group_as_in_a_small_one(kind):
    def calls_among(size):
        engine = started(type("Totals", (KnowledgeEngine,), {"rule": totalling(kind)})())
        engine.declare(User(name="a"), *(Payment(user="a", amount=n, cf=0.5) for n in range(size)))
        for amount in (-1, -2):
            with counting() as calls:
                engine.tell(Payment(user="a", amount=amount), 0.9)
                engine.run()
                engine.forget(Payment(user="a", amount=amount))
                engine.run()
        return calls.total()

    assert calls_among(2000) <= calls_among(20) + 10


@pytest.mark.parametrize(
    "rules",
    [
        "IF k != 0 AND sum(?a / k for [?u paid ?a]) > 1 THEN it fails",
        "IF if(k = 0, 0, sum(?a / k for [?u paid ?a])) > 1 THEN it fails",
        "IF ?u has ?l AND ?l != 0 AND ?n = count([?u paid ?a] if ?a / ?l > 1) THEN it is ?n",
        "IF ?u has ?l AND ?l != 0 AND ?m = 6 / ?l AND count([?u paid ?a] if ?a > ?m) > 0 THEN x",
        "IF ?u has ?l AND sum(?a for [?u paid ?a] if ?a > 5) > 0 THEN it fails",
        "IF k = 0 THEN LET v = 0\nLET v = sum(?a / k for [?u paid ?a])",
        "IF k = 0 THEN LET v = 0\nIF ?u paid ?a AND ?a / k > 1 THEN LET v = 1",
    ],
)
def test_a_failure_under_an_aggregate_or_a_let_that_nothing_needs_is_no_error(rules):
    facts = {"Ann has 0": 1, "Ann paid 3": 1, "Bo paid nothing": 1}
    result = credent.consult(
        credent.parse(f"INPUT k: number\n{rules}"), facts, data={"k": 0}, strict=False
    )
    assert not dict(result)
    assert set(result.outputs.values()) <= {0}


@pytest.mark.parametrize(
    "rule",
    [
        "IF paid ?a AND ?n = ?a / k THEN top ?n",
        "IF ?n = max(?a / k for [paid ?a]) THEN top ?n",
        "IF count([paid ?a] if ?a / k > 0) = 1 THEN top 1",
        "IF paid ?a AND (?n = count([paid ?b]) OR ?n = ?a / k) THEN top ?n",
        "IF paid ?a AND ?a / k > 0 AND ?n = ?a + k - 1 THEN top ?n",
        "IF paid ?a AND ?a / k > 0 THEN LET v = ?a\nIF v = 1 THEN top 1",
    ],
)
def test_a_failure_goes_with_the_fact_under_it(rule):
    engine = started(KnowledgeEngine(credent.parse(f"INPUT k: number\n{rule}")))
    engine.set_inputs({"k": 1})
    engine.tell("paid 1")
    assert engine.certainty("top 1") == 1
    engine.set_inputs({"k": 0})
    with pytest.raises(CredentError, match=r"R1 cannot work out .*division by zero"):
        engine.run()
    engine.forget("paid 1")
    assert engine.certainty("top 1") == 0


def test_a_test_under_exists_fails_only_for_a_group_that_the_rule_has():
    large = EXISTS(Failure(user=MATCH.u, size=MATCH.s), TEST(lambda s: s > 100))
    rule = Infer(User(name=MATCH.u), large, then="?u is big")
    engine = started(type("Sizes", (KnowledgeEngine,), {"rule": rule})())
    engine.declare(User(name="a"), Failure(user="a", size=200), Failure(user="b", size=None))
    assert engine.certainty("a is big") == 1
    guest = engine.declare(User(name="b"))
    with pytest.raises(TypeError):
        engine.run()
    engine.retract(guest)
    assert engine.certainty("b is big") == 0


@pytest.mark.parametrize("most", ["0.6666666666666666", "2026-01-31T09:30"])
def test_a_greatest_value_joins_with_the_statement_that_it_came_from(most):
    text = "IF ?u gave ?a AND ?m = max(?b for [?v gave ?b]) AND ?a = ?m THEN ?u wins"
    assert concluded(text, f"Ann gave {most}") == {"Ann wins": 1}


def test_a_span_of_time_equals_the_difference_that_it_makes():
    rules = credent.parse("IF from ?s to ?e lasts ?l AND ?e - ?s = ?l THEN it fits")
    engine, start = started(KnowledgeEngine(rules)), datetime(2030, 1, 1)
    span = timedelta(hours=2)
    engine.tell("from ?s to ?e lasts ?l", s=start, e=start + span, l=span)
    assert engine.certainty("it fits") == 1


def test_one_branch_may_compute_what_another_matches():
    text = "IF ?u is on AND (?n = count([?u paid ?a]) OR ?u claims ?n) THEN ?u has ?n"
    assert concluded(text, "a is on", "a claims 5") == {"a has 0": 1, "a has 5": 1}


def test_a_fact_that_leaves_out_its_default_stands_while_its_twin_goes():
    class Fee(Fact):
        amount = credent.Field(int, default=5)

    rule = Infer(SUM(Fee(amount=MATCH.a), of="a", into="n"), then="total ?n")
    engine = started(type("Fees", (KnowledgeEngine,), {"rule": rule})())
    engine.retract(engine.declare(Fee(amount=5), Fee()))
    assert engine.certainty("total 5") == 1


def test_a_denial_is_not_counted_as_words_in_silence():
    with pytest.raises(CredentError, match='keep "is not" as words'):
        credent.parse("IF count([?u is not ok]) > 0 THEN it fails")
    assert concluded('IF count([?u is "not" ok]) > 0 THEN it fails', "a is not ok") == {
        "it fails": 1
    }


FALLIBLE = [
    "LET w = sum(?a for [?u paid ?a])",
    "IF k = 0 THEN LET v = 0\nIF ?u paid ?a AND ?a / k > 1 THEN LET v = 1",
    "IF ?u is on AND ?n = max(?a / k for [?u paid ?a]) THEN ?u tops ?n",
    "IF ?u is on AND NOT sum(?a for [?u paid ?a]) > 1 THEN ?u is thrifty",
    "IF ?u has ?l AND (?n = count([?u paid ?a]) OR ?n = 6 / ?l) THEN ?u caps ?n",
    "IF ?u has ?l AND ?l != 0 AND ?n = count([?u paid ?a] if ?a / ?l > k) THEN ?u passes ?n",
    "IF ?u has ?l AND 4 / (?l - k) > 0 AND ?n = count([?u paid ?a]) + k THEN ?u gets ?n",
]


@pytest.mark.parametrize("rules", FALLIBLE)
def test_after_any_history_an_engine_fails_or_answers_as_a_fresh_one(rules):
    def answers(engine):
        try:
            return engine.outputs, engine.find("?who ?what ?n")
        except CredentError:
            return None

    rng, ruleset = random.Random(rules), credent.parse(f"INPUT k: number {{optional}}\n{rules}")
    endings = ["is on", "has 0", "has 2", "paid 1", "paid 3", "paid oops"]
    engine, told, inputs, found = started(KnowledgeEngine(ruleset, strict=False)), {}, {}, []
    for _ in range(300):
        fact = f"{rng.choice('AB')} {rng.choice(endings)}"
        if rng.random() < 0.2:
            engine.set_inputs(inputs := {"k": rng.choice([0, 1, 2, None])})
        elif told.pop(fact, None):
            engine.forget(fact)
        elif "oops" not in fact or rng.random() < 0.4:
            engine.tell(fact, told.setdefault(fact, rng.choice([1, 0.5])))
        if rng.random() < 0.6:
            fresh = started(KnowledgeEngine(ruleset, strict=False))
            fresh.set_inputs(inputs)
            fresh.tell(told)
            found.append(answers(fresh))
            assert answers(engine) == found[-1]
    assert None in found and any(found)


@pytest.mark.parametrize("then", ["?x is fit", "ASSERT ?x is fit"])
@pytest.mark.parametrize("rest", ["", " AND ?c > -0.6", " AND ?x likes ?y"])
def test_a_variable_of_a_negated_certainty_that_comes_again_is_refused(rest, then):
    with pytest.raises(CredentError, match=r"<rules>:1: .*\?[xc] is unbound"):
        credent.parse(f"IF NOT (?x is ill {{cf ?c}}){rest} THEN {then}")
