"""Shapes of work that the race lacks, each at three sizes, with CLIPS beside where it can compete.

    python benchmarks/shapes.py [--quick] [SHAPE ...]

"growth" is the time at one size over the time at the size before, which is a tenth as large
unless the shape says otherwise. Where CLIPS runs too, the answers must agree.
"""

import gc
import random
import sys
import time

import clips_peer
import workloads
from reference import as_text

import credent
from credent import AS, MATCH, NOT, TEST, Belief, Fact, Infer, KnowledgeEngine, Rule

M = MATCH
SHAPES = {}


def shape(*sizes):
    """A shape takes a size, and gives what to time for Credent and, perhaps, for CLIPS."""
    return lambda build: SHAPES.setdefault(build.__name__, (build, sizes))


def kinds(names):
    return [type(name, (Fact,), {}) for name in names.split()]


def count_after(engine_class, facts, kind):
    engine = engine_class()
    engine.reset()
    for fact in facts:
        engine.declare(fact)
    engine.run()
    return sum(type(fact) is kind for fact in engine.facts.values())


def clips_count(constructs, facts, relation):
    environment = clips_peer._environment(constructs)
    environment.load_facts("".join(facts))
    environment.run()
    return int(environment.eval(f"(length$ (find-all-facts ((?f {relation})) TRUE))"))


# Action rules, as Experta programs


@shape(100, 2_000, 20_000)
def waltz(size):
    """prune the labels of a ring of junctions until neighbours agree"""
    rng = random.Random(size)
    labels = [
        (j, a, b) for j in range(size) for a in range(3) for b in range(3) if rng.random() < 0.5
    ]
    links = [(j, (j + 1) % size) for j in range(size)]
    Label, Link = kinds("Label Link")

    class Waltz(KnowledgeEngine):
        @Rule(AS.label << Label(at=M.j, right=M.e), Link(M.j, M.k), NOT(Label(at=M.k, left=M.e)))
        def forward(self, label):
            self.retract(label)

        @Rule(AS.label << Label(at=M.k, left=M.e), Link(M.j, M.k), NOT(Label(at=M.j, right=M.e)))
        def backward(self, label):
            self.retract(label)

    def facts():
        yield from (Link(*link) for link in links)
        yield from (Label(at=j, left=a, right=b) for j, a, b in labels)

    rules = [
        "(defrule on ?l <- (label ?j ? ?e) (link ?j ?k) (not (label ?k ?e ?)) => (retract ?l))",
        "(defrule back ?l <- (label ?k ?e ?) (link ?j ?k) (not (label ?j ? ?e)) => (retract ?l))",
    ]

    def told():
        yield from (f"(link {j} {k})" for j, k in links)
        yield from (f"(label {j} {a} {b})" for j, a, b in labels)

    return lambda: count_after(Waltz, facts(), Label), lambda: clips_count(rules, told(), "label")


@shape(100, 2_000, 20_000)
def selective_join(size):
    """a three-way join whose last pattern fits ten facts"""
    Customer, Order, Recall, Notice = kinds("Customer Order Recall Notice")
    rng = random.Random(size)
    orders = [(n, rng.randrange(size), rng.randrange(size)) for n in range(size * 3)]

    class Shop(KnowledgeEngine):
        @Rule(Customer(M.c), Order(M.n, M.c, M.item), Recall(M.item))
        def notify(self, n):
            self.declare(Notice(n))

    def facts():
        yield from map(Customer, range(size))
        yield from (Order(*order) for order in orders)
        yield from map(Recall, range(10))

    def told():
        yield from (f"(customer {c})" for c in range(size))
        yield from (f"(order {n} {c} {item})" for n, c, item in orders)
        yield from (f"(recall {item})" for item in range(10))

    rule = "(defrule notify (customer ?c) (order ?n ?c ?i) (recall ?i) => (assert (notice ?n)))"
    return lambda: count_after(Shop, facts(), Notice), lambda: clips_count([rule], told(), "notice")


def bids_and_asks(size):
    rng = random.Random(size)
    return rng.sample(range(size * 10), size), rng.sample(range(size * 9, size * 19), size)


def clips_trades(bids, asks):
    rule = "(defrule trade (bid ?b) (ask ?a) (test (> ?b ?a)) => (assert (trade ?b ?a)))"
    told = [*(f"(bid {bid})" for bid in bids), *(f"(ask {ask})" for ask in asks)]
    return clips_count([rule], told, "trade")


@shape(32, 316, 1_000)
def comparison_join(size):
    """every pair put to a TEST; the last size has ten times the pairs"""
    Bid, Ask, Trade = kinds("Bid Ask Trade")
    bids, asks = bids_and_asks(size)

    class Market(KnowledgeEngine):
        @Rule(Bid(M.bid), Ask(M.ask), TEST(lambda bid, ask: bid > ask))
        def trade(self, bid, ask):
            self.declare(Trade(bid, ask))

    return (
        lambda: count_after(Market, [*map(Bid, bids), *map(Ask, asks)], Trade),
        lambda: clips_trades(bids, asks),
    )


@shape(100, 10_000, 100_000)
def heavy_modify(size):
    """ten counters, each modified until it reaches zero"""
    (Counter,) = kinds("Counter")

    class Countdown(KnowledgeEngine):
        @Rule(AS.counter << Counter(left=M.left & credent.GT(0)))
        def tick(self, counter, left):
            self.modify(counter, left=left - 1)

    constructs = [
        "(deftemplate counter (slot id) (slot left))",
        "(defrule tick ?c <- (counter (left ?n&:(> ?n 0))) => (modify ?c (left (- ?n 1))))",
    ]
    told = [f"(counter (id {n}) (left {size // 10}))" for n in range(10)]
    return (
        lambda: count_after(
            Countdown, [Counter(id=n, left=size // 10) for n in range(10)], Counter
        ),
        lambda: clips_count(constructs, told, "counter"),
    )


# Inference rules


@shape(32, 316, 1_000)
def comparison_inference(size):
    """the join through a comparison, as an inference rule"""
    bids, asks = bids_and_asks(size)
    rules = credent.parse("IF bid is ?b AND ask is ?a AND ?b > ?a THEN ?b meets ?a")

    def ours():
        facts = {f"bid is {bid}": 1.0 for bid in bids} | {f"ask is {ask}": 1.0 for ask in asks}
        return len(credent.consult(rules, facts))

    return ours, lambda: clips_trades(bids, asks)


@shape(300, 10_000, 100_000)
def many_rules(size):
    """load, compile and consult once"""
    rules = workloads.layered_rules(size, 1)
    text, mentioned = (
        as_text(rules),
        {word for rule in rules for word in str(rule.premise).split("'")},
    )
    case = {sign: 0.7 for sign in workloads.signs(size) if sign in mentioned}

    def ours():
        return round(credent.consult(credent.parse(text), case)["diagnosis0 holds"], 9)

    def clips():
        return round(clips_peer.certainty_solver(rules)(case).get("diagnosis0 holds", 0), 9)

    return ours, clips if size <= 300 else None


@shape(20, 2_000, 20_000)
def deep_chain(size):
    """load a chain of rules, settle it, and revise its first fact ten times"""
    text = "".join(f"IF step{n} holds THEN step{n + 1} holds\n" for n in range(size))

    def ours():
        engine = KnowledgeEngine(credent.parse(text))
        engine.reset()
        for tenths in range(11):
            engine.tell("step0 holds", tenths / 10)
            engine.certainty(f"step{size} holds")

    return ours, None


@shape(100, 10_000, 100_000)
def many_contributions(size):
    """change one contribution to a conclusion 1,000 times: the time should stay flat"""
    engine = KnowledgeEngine(credent.parse("IF ?who agrees THEN it holds {cf 0.0001}"))
    engine.reset()
    engine.tell({f"p{n} agrees": 0.5 for n in range(size)})
    engine.run()

    def ours():
        for n in range(1000):
            engine.tell(f"p{n % 100} agrees", n / 1000)
            engine.certainty("it holds")

    return ours, None


@shape(100, 10_000, 100_000)
def many_dependants(size):
    """withdraw and tell again one fact that all conclusions rest on"""
    engine = KnowledgeEngine(credent.parse("IF keys were left AND ?who is near THEN ?who could"))
    engine.reset()
    engine.tell({"keys were left": 1, **{f"p{n} is near": 0.5 for n in range(size)}})
    engine.run()
    rule = "(defrule could (logical (keys) (near ?w)) => (assert (could ?w)))"
    environment = clips_peer._environment([rule])
    environment.load_facts("(keys)" + "".join(f"(near p{n})" for n in range(size)))
    environment.run()

    def ours():
        engine.forget("keys were left")
        engine.run()
        engine.tell("keys were left")
        engine.run()

    def clips():
        environment.eval("(do-for-all-facts ((?f keys)) TRUE (retract ?f))")
        environment.load_facts("(keys)")
        environment.run()

    return ours, clips


def suspects_by(size, solve):
    facts, peer = workloads.suspects(size, 1), clips_peer.certainty_solver(workloads.CAR_THEFT)
    return (
        lambda: round(sum(solve(facts)), 6),
        lambda: round(sum(peer(facts).values()), 6),
    )


@shape(20, 2_000, 20_000)
def suspects_by_tell(size):
    """the car theft through an engine, one `tell` for each fact"""
    engine = KnowledgeEngine(credent.parse(as_text(workloads.CAR_THEFT)))

    def solve(facts):
        engine.reset()
        for sentence, cf in facts.items():
            engine.tell(sentence, cf)
        engine.run()
        return [engine.certainty(f"p{n} is guilty") for n in range(size)]

    return suspects_by(size, solve)


@shape(20, 2_000, 20_000)
def suspects_by_classes(size):
    """the car theft with `Belief` classes and `Infer`"""
    classes = {}

    def belief(sentence, **more):
        subject, predicate = sentence.split(" ", 1)
        who = M.who if subject == "?who" else subject
        kind = classes.get(predicate) or classes.setdefault(predicate, type("B", (Belief,), {}))
        return kind(**more) if subject == "keys" else kind(who=who, **more)

    def infer(rule):
        premise = [rule.premise] if isinstance(rule.premise, str) else rule.premise[1:]
        return Infer(*map(belief, premise), then=belief(rule.conclusion), cf=rule.cf)

    engine = type("Court", (KnowledgeEngine,), {r.name: infer(r) for r in workloads.CAR_THEFT})()

    def solve(facts):
        engine.reset()
        for sentence, cf in facts.items():
            engine.declare(belief(sentence, cf=cf))
        engine.run()
        return [engine.certainty(belief(f"p{n} is guilty")) for n in range(size)]

    return suspects_by(size, solve)


# Requests

CHARGE = "IF ?who is guilty AND ?who is suspect THEN RETRACT ?who is suspect; ASSERT ?who is held"


def requests(size, answer, text=""):
    rules = credent.parse(as_text(workloads.CAR_THEFT) + text)
    cases = [workloads.suspects(2, seed) for seed in range(size)]
    peer = clips_peer.certainty_solver(workloads.CAR_THEFT)
    return (
        lambda: round(sum(answer(rules, case) for case in cases), 6),
        None
        if text
        else lambda: round(sum(peer(case).get("p0 is guilty", 0) for case in cases), 6),
    )


def by_consult(rules, case):
    return credent.consult(rules, case)["p0 is guilty"]


def by_new_engine(rules, case):
    engine = KnowledgeEngine(rules)
    engine.reset()
    engine.tell(case)
    engine.run()
    return engine.certainty("p0 is guilty")


@shape(100, 1_000, 10_000)
def small_consultations(size):
    """the car theft with two suspects, consulted again and again"""
    return requests(size, by_consult)


@shape(100, 1_000, 10_000)
def small_consultations_with_actions(size):
    """the same with an action rule"""
    return requests(size, by_consult, CHARGE)


@shape(100, 1_000, 10_000)
def engine_per_request(size):
    """a new engine for each case, against one CLIPS environment that is reset"""
    return requests(size, by_new_engine)


def best_of(contestant):
    times, deadline = [], time.perf_counter() + 2
    while len(times) < 5 and time.perf_counter() < deadline:
        gc.collect()
        started = time.perf_counter()
        answer = contestant()
        times.append(time.perf_counter() - started)
    return min(times), answer


def main(arguments):
    differ = False
    for name in [each for each in arguments if each != "--quick"] or SHAPES:
        (build, sizes), before = SHAPES[name], None
        print(f"{name}: {build.__doc__}")
        for size in sizes[:1] if "--quick" in arguments else sizes:
            ours, theirs = build(size)
            took, answer = best_of(ours)
            line = f"  {size:>9,} {took * 1e3:10.2f} ms"
            if theirs:
                their_time, their_answer = best_of(theirs)
                line += f"  CLIPS {their_time * 1e3:10.2f} ms  {their_time / took:6.2f} x"
                line += " ANSWERS DIFFER" * (answer != their_answer)
                differ |= answer != their_answer
            print(line + (f"  growth {took / before:.1f}" if size == sizes[-1] else ""), flush=True)
            before = took
    return int(differ)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
