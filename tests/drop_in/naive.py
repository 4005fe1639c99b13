"""The oracle of the lazy matcher: after each change, it matches every rule from nothing."""

from drop_in.players import Player
from drop_in.programs import Group, Less, Pattern

INITIAL_FACT = 0

_HOLDS = {
    "is": lambda actual, value: actual == value,
    "not": lambda actual, value: actual != value,
    "above": lambda actual, value: actual > value,
    "either": lambda actual, *values: actual in values,
}


def branches(node):
    """The conjunctions that the ORs outside any quantifier multiply out to."""
    if not isinstance(node, Group) or node.word not in ("and", "or"):
        return [[node]]
    if node.word == "or":
        return [branch for part in node.parts for branch in branches(part)]
    found = [[]]
    for part in node.parts:
        found = [start + end for start in found for end in branches(part)]
    return found


def matches(nodes, facts, bindings):
    """The bindings of each way in which all the nodes hold."""
    if not nodes:
        yield bindings
        return
    for more in _matches_of_one(nodes[0], facts, bindings):
        yield from matches(nodes[1:], facts, more)


def _matches_of_one(node, facts, bindings):
    def some(nodes, known):
        return any(True for _ in matches(nodes, facts, known))

    if isinstance(node, Pattern):
        fitted = (_fit(node, id, fact, bindings) for id, fact in facts.items())
        return [each for each in fitted if each is not None]
    if isinstance(node, Less):
        holds = bindings[node.left] < bindings.get(node.right, node.right)
    elif node.word in ("and", "or"):
        return [each for branch in branches(node) for each in matches(branch, facts, bindings)]
    elif node.word == "forall":
        holds = all(some(node.parts[1:], each) for each in matches(node.parts[:1], facts, bindings))
    else:
        holds = some(node.parts, bindings) == (node.word == "exists")
    return [bindings] if holds else []


def _fit(pattern, id, fact, bindings):
    if fact["kind"] != pattern.kind:
        return None
    bindings = bindings | ({pattern.alias: id} if pattern.alias else {})
    for field, constraints in pattern.fields.items():
        for word, *values in constraints:
            if word == "var":
                holds = bindings.setdefault(values[0], fact[field]) == fact[field]
            elif word == "other":
                holds = bindings[values[0]] != fact[field]
            else:
                holds = _HOLDS[word](fact[field], *values)
            if not holds:
                return None
    return bindings


def _counts_initial_fact(branch):
    """Experta matches it too, unless a pattern comes first and there is no EXISTS or FORALL."""

    def quantifies(node):
        group = isinstance(node, Group)
        return group and (node.word in ("exists", "forall") or any(map(quantifies, node.parts)))

    return not isinstance(branch[0], Pattern) or any(map(quantifies, branch))


class Naive(Player):
    def __init__(self, rules):
        super().__init__()
        self.facts, self.next_id = {}, INITIAL_FACT + 1
        self.rules, self.next_position = {}, 0
        #: Matches by their key in the order of firing: all that hold, and those yet to fire.
        self.holding, self.agenda = {}, {}
        for rule in rules:
            self.add(rule)

    def ids(self):
        return list(self.facts)

    def declare(self, kind, x, y):
        if (fact := {"kind": kind, "x": x, "y": y}) not in self.facts.values():
            self.facts[self.next_id] = fact
            self.next_id += 1
            self.match()

    def retract(self, id):
        del self.facts[id]
        self.match()

    def modify(self, id, field, value):
        fact = self.facts[id] | {field: value}
        self.retract(id)
        self.declare(**fact)

    def run(self, steps):
        while self.agenda and steps > 0:
            steps -= 1
            self.act(*self.agenda.pop(max(self.agenda)))

    def look(self):
        self.fired.append(("agenda", self.waiting()))

    def add(self, rule):
        self.rules.setdefault(rule.name, (self.next_position, rule))
        self.next_position += 1
        self.match()

    def remove(self, rule):
        self.rules.pop(rule.name, None)
        self.match()

    def waiting(self):
        first_to_last = (self.agenda[key] for key in sorted(self.agenda, reverse=True))
        return [(rule.name, bindings) for rule, bindings in first_to_last]

    def match(self):
        before, self.holding = self.holding, dict(self._all_matches())
        self.agenda = {k: m for k, m in self.holding.items() if k in self.agenda or k not in before}

    def _all_matches(self):
        for position, rule in self.rules.values():
            for number, branch in enumerate(branches(rule.premise)):
                initial = {INITIAL_FACT} if _counts_initial_fact(branch) else set()
                for bindings in matches(branch, self.facts, {}):
                    ids = tuple(bindings[p.alias] for p in branch if isinstance(p, Pattern))
                    recency = tuple(sorted({*ids, *initial}, reverse=True))
                    yield (rule.salience, recency, -position, -number, ids), (rule, bindings)
