"""A source that nearly has a weight never weighs 1 instead."""

import pytest

import credent
from credent import Belief, CredentError, Infer
from credent.values import near_misses

RULES = credent.parse(
    "SOURCE Ann = 0.1\nSOURCE sensor 1 = 0.5\nSOURCE lab A = 0.5\nIF it rains THEN the road is wet"
)


@pytest.mark.parametrize("source", ["ann", "Anne", " Ann", "Sensor 1"])
@pytest.mark.parametrize(
    "use",
    [
        lambda e, source: e.tell("it rains", source=source),
        lambda e, source: e.tell({"it rains": 1}, source=source),
        lambda e, source: e.declare(Belief("it", "rains", source=source)),
        lambda e, source: e.forget("it rains", source=source),
        lambda e, source: e.add_rules(f'IF it rains THEN it is grey {{source "{source}"}}'),
        lambda e, source: e.add_rules(grey=Infer("it rains", then="it is grey", source=source)),
    ],
)
def test_a_near_miss_of_a_weighted_source_is_refused(use, source):
    engine = credent.KnowledgeEngine(RULES)
    engine.reset()
    with pytest.raises(CredentError, match="no SOURCE line names"):
        use(engine, source)
    assert engine.certainty("the road is wet") == 0


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("today.csv", "statement,cf,source\nit rains,1,ann\n"),
        ("today.json", '[{"statement": "it rains", "source": "ann"}]'),
    ],
)
def test_so_is_one_in_a_table_of_facts(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(CredentError, match=f'{name}.*no SOURCE line names "ann"'):
        credent.consult(RULES, credent.load_facts(tmp_path / name, RULES))


@pytest.mark.parametrize(
    ("source", "weight"), [("Ann", 0.1), ("Dan", 1), ("sensor 2", 1), ("lab B", 1)]
)
def test_any_other_source_weighs_one(source, weight):
    engine = credent.KnowledgeEngine(RULES)
    engine.tell("it rains", source=source)
    assert engine.certainty("the road is wet") == weight


def test_a_typo_is_found_among_many_names_without_comparing_them_all(monkeypatch):
    names = [f"expert {a}{b}{c}son" for a in "bdfgklmnp" for b in "aeiou" for c in "bdfgklmnp"]
    compared, is_typo = [], near_misses.is_typo
    monkeypatch.setattr(near_misses, "is_typo", lambda *p: compared.append(p) or is_typo(*p))
    index = near_misses.NearMisses(names)
    assert index.meant_by("expert pupsson") == "expert pupson"
    assert index.meant_by("the weather station") is None
    assert len(compared) < 20
