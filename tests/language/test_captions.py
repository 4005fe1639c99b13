"""QUESTION and ADVICE."""

import json
import pickle

import pytest
from click.testing import CliRunner

import credent
from credent import CredentError
from credent.cli import main
from credent.language.writing import spell_ruleset
from credent.review import replay

PLANTS = """
IF the leaves are yellow THEN root rot {cf 0.6}
IF the leaves are yellow THEN thirst {cf 0.3}
IF there are webs THEN mites {cf 0.9}
QUESTION The leaves are yellow = "Are they # yellow; IF so?"  # in any letter case
ADVICE root rot = "Water less."
ADVICE root rot = “Repot.”
"""
YELLOW = {"the leaves are yellow": 1}


def run(tmp_path, text, command, *more, answers=None):
    (path := tmp_path / "plants.rules").write_text(text, encoding="utf-8")
    return CliRunner().invoke(main, [command, str(path), *map(str, more)], input=answers)


def test_advice_stands_only_under_a_conclusion_that_the_evidence_is_for():
    rules = credent.parse(PLANTS)
    assert credent.consult(rules, YELLOW).advice("Root Rot") == "Water less.\n\nRepot."
    assert credent.consult(rules, YELLOW).advice("thirst") is None
    assert credent.consult(rules, {}).advice("root rot") is None
    against = credent.parse('IF it is dry THEN rot {cf -0.5}\nADVICE rot = "Repot."')
    assert credent.consult(against, {"it is dry": 1}).advice("rot") is None


def test_words_for_one_statement_win_over_those_with_variables():
    rules = credent.parse("""
        IF ?who left prints THEN ?who is guilty {cf 0.7}
        ADVICE ?x is guilty = "Question ?x, ?y."
        ADVICE Bo is guilty = "Call his lawyer."
        QUESTION ?x left prints = "Who left prints?"
    """)
    result = credent.consult(rules, {"Ann left prints": 1, "Bo left prints": 1})
    assert [*map(result.advice, result)] == ["Question Ann, ?y.", "Call his lawyer."]
    assert credent.Interview(rules).question.text == "Who left prints?"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('QUESTION the leafs are yellow = "?"', 'did you mean "the leaves are yellow"'),
        ('QUESTION ?x is blue = "?"', "no rule mentions"),
        ('QUESTION the leaves are yellow = "Again?"', "another question at <rules>:5"),
        ('ADVICE there are webs = "Look."', 'no rule concludes "there are webs"'),
        ('ADVICE it is not hot = "Relax."\nIF a THEN it is hot', "is a denial"),
        ('ADVICE n = "Pay."\nLET n = 1', "n is a LET"),
    ],
)
def test_words_that_would_never_be_shown_are_refused_with_their_line(line, message):
    with pytest.raises(CredentError, match=message) as caught:
        credent.parse(PLANTS + line)
    assert caught.value.place.line == 8


@pytest.mark.parametrize("line", ["QUESTION time is over", 'advice x = "y"', "ADVICE x = [y]"])
def test_without_the_whole_shape_it_is_a_sentence(line):
    rules = credent.parse(line)
    assert (len(rules.facts), rules.captions) == (1, ())


def test_they_survive_spelling_pickling_and_a_trail(log):
    rules = credent.parse(PLANTS + r'ADVICE mites = "Say \"no\".\nRinse."')
    again = credent.parse(spell_ruleset(pickle.loads(pickle.dumps(rules))))
    assert [each[:2] for each in again.captions] == [each[:2] for each in rules.captions]
    credent.consult(rules, YELLOW, audit=log)
    assert replay(log).differences == ()
    with credent.resume(log) as engine:
        engine.reset()


def test_they_may_stand_in_a_file_of_their_own(tmp_path):
    (tmp_path / "kb.csv").write_text("symptom,disease,cf\nwilt,rot,0.5\n")
    (tmp_path / "words.rules").write_text('ADVICE rot = "Repot."')
    rules = credent.load(tmp_path / "kb.csv", tmp_path / "words.rules")
    assert credent.consult(rules, {"wilt": 1}).advice("rot") == "Repot."


def test_run_gives_the_advice_under_its_conclusion(tmp_path):
    fact = "--fact", "the leaves are yellow"
    lines = run(tmp_path, PLANTS, "run", *fact).stdout.splitlines()
    assert [lines[0][:8], *lines[1:3], lines[3][:6]] == [
        "root rot",
        "  Water less.",
        "  Repot.",
        "thirst",
    ]
    conclusions = json.loads(run(tmp_path, PLANTS, "run", *fact, "--json").stdout)["conclusions"]
    assert [each.get("advice") for each in conclusions] == ["Water less.\n\nRepot.", None]


def test_ask_uses_the_questions_and_leaves_out_zeros(tmp_path):
    shown = run(tmp_path, PLANTS, "ask", answers="yes\nunknown\n").stdout
    assert shown.splitlines() == [
        "Are they # yellow; IF so? yes",
        "there are webs? unknown",
        "",
        "root rot: probably (0.600000)",
        "  Water less.",
        "  Repot.",
        "thirst: maybe (0.300000)",
    ]
    assert "thirst" not in run(tmp_path, PLANTS, "ask", "--top", 1, answers="yes\nno\n").stdout
    assert "mites: unknown" in run(tmp_path, PLANTS, "ask", answers="unknown\nunknown\n").stdout


def test_ask_words_the_question_for_an_input(tmp_path):
    text = 'INPUT age: number\nLET adult = age >= 18\nQUESTION age = "How old are you?"'
    assert run(tmp_path, text, "ask", answers="20\n").stdout.startswith("How old are you? (number)")


def test_ask_resumes_only_the_case_with_the_same_context(tmp_path, log):
    def ask(case):
        more = "--audit", log, "--context", f"case={case}"
        return run(tmp_path, PLANTS, "ask", *more, answers="yes\n").stdout

    assert ["Resuming" in ask(case) for case in "ABA"] == [False, False, True]


def test_they_may_be_added_to_a_running_engine():
    engine = credent.KnowledgeEngine(credent.parse("IF a THEN b"))
    engine.reset()
    engine.add_rules('ADVICE b = "Rest."')
    engine.tell("a")
    assert engine.certainty("b") == 1
