"""Plays a random program on CLIPS. Its order of firing is its own, so the rules have no effects."""

import clips
from drop_in.players import Player
from drop_in.programs import KINDS, Less, Pattern

_TESTS = {
    "is": "(= {} {})",
    "not": "(<> {} {})",
    "other": "(<> {} {})",
    "above": "(> {} {})",
    "either": "(or (= {0} {1}) (= {0} {2}))",
}


class Clips(Player):
    """A firing holds only the variables that each branch binds, as CLIPS demands."""

    def __init__(self, rules):
        super().__init__()
        self.facts, self.next_id = {}, 1
        self.rules = {rule.name: rule for rule in rules}
        self.clips = clips.Environment()
        self.clips.define_function(self.note)
        for kind in KINDS:
            self.clips.build(f"(deftemplate {kind} (slot x) (slot y))")
        for rule in rules:
            premise = " ".join(map(spell, rule.premise.parts))
            values = " ".join(map(_term, rule.variables))
            self.clips.build(f"(defrule {rule.name} {premise} => (note {rule.name} {values}))")
        self.clips.reset()

    def note(self, name, *values):
        self.fired.append((str(name), dict(zip(self.rules[name].variables, values))))

    def ids(self):
        return list(self.facts)

    def declare(self, kind, x, y):
        if (fact := {"kind": kind, "x": x, "y": y}) not in self.facts.values():
            self.clips.eval(f"(progn (assert ({kind} (x {x}) (y {y}))) TRUE)")
            self.facts[self.next_id] = fact
            self.next_id += 1

    def retract(self, id):
        del self.facts[id]
        self.clips.eval(f"(retract {id})")

    def modify(self, id, field, value):
        fact = self.facts[id] | {field: value}
        self.retract(id)
        self.declare(**fact)

    def run(self, steps):
        self.clips.run()


def spell(node):
    if isinstance(node, Pattern):
        slots = (f"({field} {_constraints(each)})" for field, each in node.fields.items())
        return f"({node.kind} {' '.join(slots)})"
    if isinstance(node, Less):
        return f"(test (< {_term(node.left)} {_term(node.right)}))"
    parts = " ".join(map(spell, node.parts))
    return f"(not (and {parts}))" if node.word == "not" else f"({node.word} {parts})"


def _constraints(constraints):
    """All as predicates, since CLIPS refuses literals that contradict each other."""
    named = constraints[0][0] == "var"
    subject = _term(constraints[0][1] if named else f"unnamed{id(constraints)}")
    tests = (
        _TESTS[word].format(subject, *map(_term, values)) for word, *values in constraints[named:]
    )
    return "&:".join([subject, *tests])


def _term(term):
    return f"?{term}" if isinstance(term, str) else str(term)
