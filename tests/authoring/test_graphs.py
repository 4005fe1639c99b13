"""The inference network, and its pictures."""

import html
import random
import re
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import pytest
from overlapping import fits, overlapping_case
from pytest import approx

import credent
from credent import MATCH, Belief, Infer, KnowledgeEngine
from credent.authoring.graphs import layout

ROOT = Path(__file__).parents[2]
SVG = "{http://www.w3.org/2000/svg}"
MARKUP = '</text><script>x</script> &amp; \\N "] --> `b` #35; \x1b'


def consulted(name):
    rules = credent.load(ROOT / f"rulesets/{name}.rules")
    return credent.consult(rules, credent.load_facts(ROOT / f"rulesets/{name}.facts", rules))


def links(graph):
    names = [getattr(node, "name", node.text) for node in graph.nodes]
    return {(names[source], link, names[target]) for source, target, link in graph.edges}


def node(graph, name):
    [found] = [each for each in graph.nodes if getattr(each, "name", each.text) == name]
    return found


def frames(svg):
    """The left, top, right and bottom of each box."""
    groups = ElementTree.fromstring(svg).iter(f"{SVG}g")
    rects = (g.find(f"{SVG}rect") for g in groups if g.find(f"{SVG}title") is not None)
    sizes = ([float(rect.get(name)) for name in ("x", "y", "width", "height")] for rect in rects)
    return [(x, y, x + width, y + height) for x, y, width, height in sizes]


def test_the_manuals_picture_is_current():
    """To renew it: credent graph rulesets/car_theft.{rules,facts} -o docs/car_theft.svg"""
    saved = (ROOT / "docs/car_theft.svg").read_text(encoding="utf-8")
    assert credent.graph(consulted("car_theft"))._repr_svg_() == saved


def test_each_kind_of_condition_and_outcome_has_its_own_link():
    rules = credent.parse(
        "R1: IF ?x lies AND NOT ?x prays AND UNKNOWN ?x rests THEN ?x is good {cf -0.5}\n"
        "R2: IF it rains THEN Ann is good\n"
        "act: IF ?y IS good THEN RETRACT ?y lies; ASSERT it rains"
    )
    assert links(credent.graph(rules)) == {
        ("?x lies", "if", "R1"),
        ("?x prays", "not", "R1"),
        ("?x rests", "unknown", "R1"),
        ("R1", "against", "?x is good"),
        ("it rains", "if", "R2"),
        ("R2", "for", "Ann is good"),
        ("Ann is good", "fits", "?x is good"),
        ("?x is good", "if", "act"),
        ("act", "retract", "?x lies"),
        ("act", "assert", "it rains"),
    }


def test_a_sentence_shows_the_certainty_of_each_statement_that_fits_it():
    guilty = node(credent.graph(consulted("car_theft")), "?who is guilty")
    assert [(each.statement, each.cf) for each in guilty.instances] == [
        ("John is guilty", approx(0.642857, abs=1e-6)),
        ("Mike is guilty", approx(0.1375)),
    ]


def test_a_sentence_shows_only_the_statements_that_fit_it():
    rules = credent.parse("IF ?a likes ?b THEN x\nIF ?a likes ?a THEN y\nIF ?a likes Bo THEN z")
    graph = credent.graph(credent.consult(rules, {"Al likes Al": 1, "Al likes Bo": 1}))
    assert [each.values for each in node(graph, "?a likes ?a").instances] == ["Al, Al"]
    assert [each.values for each in node(graph, "?a likes Bo").instances] == ["Al"]


def test_a_crowd_shows_as_its_most_certain_few():
    rules = credent.parse("IF ?who lies THEN ?who is guilty")
    result = credent.consult(rules, {f"p{n} lies": n / 1000 for n in range(1, 1001)})
    guilty = node(credent.graph(result), "?who is guilty")
    assert (guilty.instances[0].values, len(guilty.instances), guilty.more) == ("p1000", 5, 995)


def test_rules_are_marked_as_fired_only_where_there_are_facts():
    result = consulted("alibi")
    fired = [node(credent.graph(result), name).fired for name in ("R1", "R3", "charge")]
    assert fired == [True, True, True]
    assert node(credent.graph(credent.consult(result.session.program.ruleset)), "R3").fired is False
    assert node(credent.graph(result.session.program.ruleset), "R1").fired is None


def test_belief_disbelief_and_contradiction_have_colours_of_their_own():
    rules = credent.parse("IF a THEN c\nIF NOT b THEN c {cf -1}\nIF d THEN e")
    graph = credent.graph(credent.consult(rules, {"a": 1, "b": -1}))
    fills = dict(re.findall(r'label="(\w)\b.*?fillcolor="(.*?)"', graph.dot()))
    assert len({fills[name] for name in "abcd"}) == 4
    assert all(f'fill="{fills[name]}"' in graph.svg() for name in "abcd")
    assert "contradicted" in graph.mermaid()


def test_a_goal_keeps_only_what_bears_on_it():
    graph = credent.graph(consulted("car_theft"), "Mike has a motive")
    assert {source for source, _, _ in links(graph)} == {
        *("?who dislikes Tim", "R5"),
        *("?who needs transport", "R6"),
    }
    with pytest.raises(credent.CredentError, match='did you mean "Mike has a motive"'):
        credent.graph(consulted("car_theft"), "Mike has motive")


def test_an_engine_of_python_rules_is_drawn_with_its_beliefs():
    class Alibi(Belief): ...

    class Guilty(Belief): ...

    class Court(KnowledgeEngine):
        excused = Infer(Alibi(who=MATCH.who), then=Guilty(who=MATCH.who), cf=-0.8)

    court = Court()
    court.reset()
    court.declare(Alibi(who="Mike", cf=0.85))
    [guilty] = node(credent.graph(court), "Guilty(who=?who)").instances
    assert (guilty.values, guilty.cf) == ("Mike", approx(-0.68))


@pytest.fixture
def marked_up():
    quoted = MARKUP.replace("\\", "\\\\").replace('"', '\\"')
    return credent.graph(credent.parse(f'"{quoted}": IF it rains THEN "{quoted}"'))


def test_markup_stays_text_in_svg(marked_up):
    elements = list(ElementTree.fromstring(marked_up.svg()).iter())
    assert {e.tag.removeprefix(SVG) for e in elements} == {
        "svg",
        "g",
        "title",
        "rect",
        "text",
        "path",
    }
    assert any("</text><script>x</script> &amp;" in (e.text or "") for e in elements)


def test_markup_stays_text_in_dot(marked_up):
    label = re.search(r'n1 \[label="((?:[^"\\]|\\.)*)", style', marked_up.dot())[1]
    shown = html.unescape(re.sub(r"\\(.)", r"\1", label))
    assert shown == MARKUP.replace("\x1b", r"\x1b") + " × 1"


def test_markup_stays_text_in_mermaid(marked_up):
    label = re.search(r'n1\(\["([^"<>`&\\]*)"\]\)\n', marked_up.mermaid())[1]
    shown = re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label)
    assert shown == MARKUP.replace("\x1b", r"\x1b") + " × 1"


def test_three_hundred_rules_are_drawn_inside_the_picture_with_no_box_on_another():
    rng = random.Random(0)
    text = "".join(
        f"IF s{rng.randrange(50 + n // 3)} holds AND s{rng.randrange(50)} holds"
        f" THEN s{50 + n // 3} holds {{cf 0.5}}\n"
        for n in range(300)
    )
    svg = credent.graph(credent.parse(text)).svg()
    boxes, canvas = frames(svg), ElementTree.fromstring(svg)
    assert set(re.findall(r">(R\d+) ×", svg)) == {f"R{n}" for n in range(1, 301)}
    assert min(min(box) for box in boxes) >= 0
    assert max(box[2] for box in boxes) < float(canvas.get("width"))
    assert max(box[3] for box in boxes) < float(canvas.get("height"))
    for a, b in combinations(boxes, 2):
        assert a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


def test_a_chain_two_thousand_deep_is_drawn_from_left_to_right():
    text = "".join(f"IF s{n} THEN s{n + 1}\n" for n in range(2000))
    lefts = [box[0] for box in frames(credent.graph(credent.parse(text)).svg())]
    assert (len(lefts), lefts) == (4001, sorted(lefts))


@pytest.mark.parametrize(
    ("text", "boxes"),
    [("", 0), ("IF ?a is above ?b AND ?b is above ?c THEN ?a is above ?c", 2)],
)
def test_no_rules_and_recursive_rules_are_drawn(text, boxes):
    assert len(frames(credent.graph(credent.parse(text)).svg())) == boxes


def test_a_network_past_the_limit_is_refused_with_the_way_out(monkeypatch):
    monkeypatch.setattr(layout, "MAX_LANES", 1)
    with pytest.raises(credent.CredentError, match=r"(?s)too tangled.*--goal"):
        credent.graph(consulted("football")).svg()


def test_a_name_that_runs_from_the_right_keeps_clear_of_the_figure_beside_it():
    rules = credent.parse("ق1: IF ?x عطس THEN ?x مريض {cf -0.5}")
    svg = credent.graph(credent.consult(rules, {"علي عطس": 1})).svg()
    assert "\u2067علي\u2069: -0.50" in svg
    assert "\u2067ق1\u2069 × -0.5" in svg


@pytest.mark.parametrize("seed", range(40))
def test_each_sentence_shows_the_statements_that_fit_it(seed):
    case = overlapping_case(seed)
    result = credent.consult(case.rules, case.facts)
    held = [statement for statement in {*case.facts, *result} if result[statement]]
    for node in credent.graph(result).nodes:
        if hasattr(node, "instances") and not node.more:
            shown = {each.statement: each.cf for each in node.instances}
            assert all(fits(node.text, s) and cf == result[s] for s, cf in shown.items())
            assert shown.keys() >= {statement for statement in held if fits(node.text, statement)}


@pytest.mark.parametrize("value", ["Mike", 39])
def test_a_sentence_with_a_value_shows_its_certainty_beside_one_with_a_variable(value):
    rules = credent.parse(f"IF it is {value} THEN a\nIF it is ?x THEN b")
    sentence = credent.graph(credent.consult(rules, {f"it is {value}": 0.7})).nodes[0]
    assert [each.cf for each in sentence.instances] == [0.7]


PARCELS = """
INPUT kg: number
INPUT zone: one of near, far
INPUT sender: text {private, optional}
INPUT notes: list of text {default []}
R1: IF kg > 20 AND zone = far THEN it is costly {cf 0.5}
R2: IF it is costly THEN LET fee = kg * 2; LET days = 5
LET fee = 3
LET late = count([?parcel is late])
"""


def joins(network):
    names = [getattr(node, "name", None) or node.text for node in network.nodes]
    return {(names[source], names[target]) for source, target, _ in network.edges}


def test_inputs_values_and_their_rules_are_joined():
    rules = credent.parse(PARCELS)
    to_days = {("kg", "R1"), ("zone", "R1"), ("R1", "it is costly"), ("it is costly", "R2")}
    to_days |= {("kg", "R2"), ("R2", "days")}
    assert joins(credent.graph(rules, "days")) == to_days
    rest = {
        ("R2", "fee"),
        ("LET fee", "fee"),
        ("?parcel is late", "LET late"),
        ("LET late", "late"),
    }
    assert joins(credent.graph(rules)) == to_days | rest
    with pytest.raises(credent.CredentError, match='did you mean "days"'):
        credent.graph(rules, "dyas")


def test_a_case_shows_its_values_and_the_rule_that_won_but_nothing_private():
    data = {"kg": 30, "sender": "Ann", "notes": ["fragile"]}
    network = credent.graph(
        credent.consult(credent.parse(PARCELS), {"zone is far": 0.8}, data=data)
    )
    values = {node.name: node.value for node in network.nodes if hasattr(node, "value")}
    given = {"kg": "= 30", "zone": "far +0.80", "sender": "private", "notes": "1 item"}
    assert values == given | {"fee": "= 60", "days": "= 5", "late": "= 0"}
    fired = {node.name: node.fired for node in network.nodes if hasattr(node, "fired")}
    assert fired == {"R1": True, "R2": True, "LET fee": False, "LET late": True}
    for text in (network.svg(), network.dot(), network.mermaid()):
        assert " 60" in text
        assert "Ann" not in text


def test_a_large_table_is_one_box_that_names_the_row_that_won():
    rows = (f"T{n}: IF kg <= {n} THEN LET fee = {n}; LET days = 1" for n in range(200))
    rules = credent.parse("INPUT kg: number\n" + "\n".join(rows))
    network = credent.graph(credent.consult(rules, data={"kg": 6.5}))
    assert joins(network) == {("kg", "200 rules"), ("200 rules", "fee"), ("200 rules", "days")}
    assert network.nodes[1].notes == ("T7 wins", "IF kg <= 7")


def test_a_choice_that_a_rule_concludes_or_a_variable_reads_keeps_its_sentence():
    more = "R3: IF it flew THEN zone is far\nR4: IF zone is ?z THEN it went ?z"
    found = joins(credent.graph(credent.parse(PARCELS + more)))
    assert {("zone", "zone is far"), ("zone is far", "R1"), ("zone", "zone is ?z")} <= found


@pytest.mark.parametrize("mike", [{"Mike lies": 0.001}, {"Mike lies": -1}])
def test_the_goal_is_shown_however_many_are_more_certain(mike):
    rules = credent.parse("IF ?who lies THEN ?who is guilty")
    result = credent.consult(rules, {f"p{n} lies": 0.9 for n in range(20)} | mike)
    graph = credent.graph(result, "Mike is guilty")
    assert [node(graph, s).instances[0].values for s in ("?who lies", "?who is guilty")] == [
        "Mike"
    ] * 2


@pytest.mark.parametrize("form", ["{}" + "a" * 200, "a" * 200 + "{}", "a" * 100 + "{}" + "a" * 100])
def test_long_names_that_differ_stay_different(form):
    one, other = form.format("x"), form.format("z")
    rules = credent.parse(f"IF ?who lies THEN ?who is guilty\nIF {one} THEN {other}")
    svg = credent.graph(credent.consult(rules, {f"{one} lies": 1, f"{other} lies": 1})).svg()
    shown = "".join(each.text for each in ElementTree.fromstring(svg).iter(f"{SVG}text"))
    assert [len(re.findall(f"a{name}|{name}a", shown)) for name in "xz"] == [3, 3]


def test_a_rule_that_fired_and_was_withdrawn_says_so():
    graph = credent.graph(consulted("alibi"))
    assert [each.name for each in graph.nodes if getattr(each, "withdrawn", False)] == ["R3"]
    assert "did not fire" not in graph.svg()
    assert all(
        "fired, then withdrawn" in each for each in (graph.svg(), graph.dot(), graph.mermaid())
    )


def test_an_engine_keeps_no_history_so_its_graph_speaks_of_the_present():
    engine = KnowledgeEngine(credent.parse("IF it rains THEN it is wet"))
    engine.reset()
    engine.tell("it rains")
    engine.run()
    engine.forget("it rains")
    svg = credent.graph(engine).svg()
    assert ("does not fire now" in svg, "did not fire" in svg) == (True, False)


def test_without_facts_the_goal_has_a_box_of_its_own():
    graph = credent.graph(credent.parse("IF ?who lies THEN ?who is guilty"), "Mike is guilty")
    assert ("?who is guilty", "fits", "Mike is guilty") in links(graph)
