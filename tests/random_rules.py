"""Random rulesets and facts that the exact reference can judge."""

from hypothesis import strategies as st
from reference import Rule

PEOPLE = ["Ann", "Bo", "Cy", "Di"]
CERTAINTIES = st.sampled_from([1, -1, 0, 0.9, -0.9, 0.7, 0.5, -0.5, 0.3, 0.2, -0.1])
FACTORS = st.sampled_from([1, -1, 0.9, 0.8, -0.8, 0.5, -0.5, 0.3, 0])
THRESHOLDS = st.sampled_from([0, 0, 0.2, 0.5])
LEVELS = 4


def flags(level):
    return [f"flag{level}{letter} holds" for letter in "ab"]


def traits(level, who):
    return [f"{who} is trait{level}{letter}" for letter in "ab"]


def conditions(sentences):
    leaf = st.sampled_from(sentences)
    return st.recursive(
        leaf | st.tuples(st.just("unknown"), leaf),
        lambda part: (
            st.tuples(st.just("not"), part) | st.tuples(st.sampled_from(["and", "or"]), part, part)
        ),
        max_leaves=4,
    )


def binders(sentences):
    leaf = st.sampled_from(sentences)
    signed = leaf | st.tuples(st.just("not"), leaf)
    return signed | st.tuples(st.just("or"), signed, signed)


def below(level, make, *given):
    return [sentence for lower in range(level) for sentence in make(lower, *given)]


@st.composite
def ground_rules(draw):
    level = draw(st.integers(1, LEVELS - 1))
    return draw(conditions(below(level, flags))), draw(st.sampled_from(flags(level)))


@st.composite
def rules_with_variables(draw):
    level = draw(st.integers(1, LEVELS - 1))
    about_x = below(level, traits, "?x")
    others = about_x + below(level, flags) + below(level, traits, "Ann")
    conclusions = traits(level, "?x") + flags(level) + traits(level, "Bo")
    parts = [draw(binders(about_x))]
    if draw(st.booleans()):
        parts = [draw(binders(["?x knows ?y", "?x reaches ?y", "?y reaches ?x"]))]
        others += [*below(level, traits, "?y"), "?y knows ?x", "?x knows ?x", "Ann knows ?y"]
        conclusions += traits(level, "?y")
    parts += draw(st.lists(conditions(others), max_size=2))
    premise = ("and", *draw(st.permutations(parts))) if len(parts) > 1 else parts[0]
    return premise, draw(st.sampled_from(conclusions))


RECURSIVE = st.sampled_from(
    [
        ("?a knows ?b", "?a reaches ?b"),
        (("and", "?a knows ?b", "?b reaches ?c"), "?a reaches ?c"),
        (("and", "?a reaches ?b", "?b reaches ?c"), "?a reaches ?c"),
        (("and", ("or", "?a knows ?b", "?a reaches ?b"), "?b knows ?c"), "?a reaches ?c"),
        (("and", "?a is trait0a", "?a knows ?b"), "?b is trait0a"),
    ]
)


def rulesets(kinds):
    def named(drawn):
        return [Rule(f"R{n}", *shape, cf) for n, (shape, cf) in enumerate(drawn, 1)]

    return st.lists(st.tuples(kinds, FACTORS), min_size=1, max_size=8).map(named)


GROUND_RULESETS = rulesets(ground_rules())
RULESETS = GROUND_RULESETS | rulesets(ground_rules() | rules_with_variables() | RECURSIVE)

# Links run one way along the alphabet, since the reference needs facts without a cycle.
LINKS = [
    f"{a} {verb} {b}" for verb in ("knows", "reaches") for a in PEOPLE for b in PEOPLE if a < b
]
STATEMENTS = [
    *below(LEVELS, flags),
    *(trait for who in PEOPLE for trait in below(LEVELS, traits, who)),
    *LINKS,
]
