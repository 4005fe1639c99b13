"""Plays a random program on Credent or on stock Experta, and notes what fires."""

import operator
from functools import reduce

from drop_in.programs import KINDS, Less, Pattern


class Player:
    """A firing is the rule's name and its bindings, with each fact as its id."""

    def __init__(self):
        self.fired = []

    def play(self, script):
        for word, *details in script:
            if word in ("retract", "modify"):
                if ids := self.ids():
                    getattr(self, word)(ids[details[0] % len(ids)], *details[1:])
            else:
                getattr(self, word)(*details)
        return self.fired

    def act(self, rule, bindings):
        self.fired.append((rule.name, bindings))
        for word, target, *details in rule.effects:
            details = [bindings.get(each, each) for each in details]
            if word == "declare":
                self.declare(target, *details)
            elif bindings.get(target) in self.ids():
                getattr(self, word)(bindings[target], *details)


class Library(Player):
    """`library` is the module credent or the module experta."""

    def __init__(self, library, rules, base=None):
        super().__init__()
        self.x, self.present = library, {rule.name for rule in rules}
        self.kinds = {kind: type(kind, (library.Fact,), {}) for kind in KINDS}
        methods = {rule.name: self.method(rule) for rule in rules}
        self.engine = type("Engine", (base or library.KnowledgeEngine,), methods)()
        self.engine.reset()

    def ids(self):
        return list(self.engine.facts)[1:]

    def declare(self, kind, x, y):
        self.engine.declare(self.kinds[kind](x=x, y=y))

    def retract(self, id):
        self.engine.retract(id)

    def modify(self, id, field, value):
        self.engine.modify(self.engine.facts[id], **{field: value})

    def run(self, steps):
        self.engine.run(steps)

    def look(self):
        self.fired.append(("agenda", self.waiting()))

    def add(self, rule):
        if rule.name not in self.present:
            self.present.add(rule.name)
            self.engine.add_rules(**{rule.name: self.method(rule)})

    def remove(self, rule):
        if rule.name in self.present:
            self.present.remove(rule.name)
            self.engine.remove_rules(rule.name)

    def waiting(self):
        activations = reversed(self.engine.agenda.activations)
        return [(each.rule.__name__, by_id(each.context)) for each in activations]

    def method(self, rule):
        def action(engine, **bindings):
            self.act(rule, by_id(bindings))

        action.__name__ = rule.name
        return self.x.Rule(*map(self.element, rule.premise.parts), salience=rule.salience)(action)

    def element(self, node):
        if isinstance(node, Pattern):
            fields = {
                field: reduce(operator.and_, (self.constraint(*each) for each in constraints))
                for field, constraints in node.fields.items()
            }
            pattern = self.kinds[node.kind](**fields)
            return node.alias << pattern if node.alias else pattern
        if isinstance(node, Less):
            names = sorted({each for each in node if isinstance(each, str)})
            return self.x.TEST(eval(f"lambda {', '.join(names)}: {node.left} < {node.right}"))
        return getattr(self.x, node.word.upper())(*map(self.element, node.parts))

    def constraint(self, word, value, other=None):
        x = self.x
        return {
            "var": lambda: x.W(value),
            "other": lambda: ~x.W(value),
            "is": lambda: x.L(value),
            "not": lambda: ~x.L(value),
            "above": lambda: x.GT(value),
            "either": lambda: x.L(value) | x.L(other),
        }[word]()


def by_id(bindings):
    named = {name: value for name, value in bindings.items() if not name.startswith("__")}
    return {name: getattr(value, "__factid__", value) for name, value in named.items()}
