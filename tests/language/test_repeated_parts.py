"""What rules have in common is read, checked and walked once."""

import pytest
from calls import counting

import credent
from credent.compiler import normalise
from credent.language import notes, strict
from credent.model import expressions


def test_a_repeated_sentence_or_note_is_checked_once():
    with counting() as calls:
        rules = credent.parse("IF it rains AND it is cold THEN it snows {cf 0.5}\n" * 3)
    assert credent.consult(rules, {"it rains": 1, "it is cold": 1})["it snows"] == 0.875
    assert calls.of(strict.check_sentence) == 3
    assert calls.of(notes.read_notes) == 1


def test_a_repeated_note_is_refused_where_it_does_not_belong():
    with pytest.raises(credent.CredentError, match=r":2: a condition takes no cf"):
        credent.parse("IF a b THEN c d {cf 0.5}\nIF a b {cf 0.5} THEN c d")


@pytest.mark.parametrize(
    ("premise", "walks"),
    [("a b OR NOT c d", 0), ("?x b OR NOT ?x d", 0), ("?x b AND UNKNOWN ?x d", 1)],
)
def test_a_premise_of_sentences_alone_needs_no_scopes(premise, walks):
    with counting() as calls:
        credent.parse(f"IF {premise} THEN it holds")
    assert calls.of(normalise.scoped) == walks


def test_the_cells_that_rows_share_are_not_walked_for_each_row(tmp_path):
    def walks(copies):
        rows = "z1,[0..5),weight * 2\nz2,>= 5,weight + 1\n" * copies
        (path := tmp_path / f"fees{copies}.csv").write_text(f"IF zone,IF weight,LET fee\n{rows}")
        with counting() as calls:
            credent.load(path)
        return calls.of(expressions.operands_of), calls.of(expressions.spell_expression)

    assert walks(5) == walks(50)
