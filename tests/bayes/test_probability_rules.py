"""What a file of probabilities may say, and how it keeps apart from certainties."""

import pytest
from pytest import approx
from trails import RULESETS

import credent
from credent import CredentError
from credent.language.writing import spell_ruleset
from credent.trail.codec import as_data

BASE = "a {prior 0.5}\nIF a THEN e {probability 0.9}\nIF NOT a THEN e {probability 0.2}\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("b {prior 1.2}", "lies between 0 and 1, and 1.2 does not"),
        ("IF a THEN f {probability -0.1}", "lies between 0 and 1"),
        ("IF a THEN f {probability 1/0}", "is not a probability"),
        ("IF a THEN f {probability probably}", "is not a probability"),
        ("IF a THEN f {probability 0.5}", '"f" has no likelihood if "NOT a"'),
        ("IF a THEN f {cf 0.5}", "certainties or probabilities, never both"),
        ("IF a THEN f", "R3 has no probability"),
        ("e {cf 0.5}", "certainties or probabilities, never both"),
        ("IF a THEN f {cf 0.5, probability 0.5}", "never both"),
        ("IF a {salience 2} THEN f {probability 0.5}", "takes no salience"),
        ("IF a THEN ASSERT f {probability 0.5}", "ASSERT takes no probability"),
        ("b {probability 0.5}", "a hypothesis has a prior"),
        ("IF a THEN f {prior 0.5}", "on a line of its own"),
        ("A {prior 0.5}", "has a prior at x:1 already"),
        ("?who lies {prior 0.5}", "variable"),
        ("IF a THEN ?who lies {probability 0.5}", "variable"),
        ("IF a THEN e {probability 0.8}", "is 0.8 here, but 0.9 at x:2"),
        ("IF e THEN f {probability 0.5}", '"e" has no prior'),
        ("IF a AND e THEN f {probability 0.5}", "supposes one hypothesis"),
        ("IF e OR f THEN a {probability 0.5}", "only sentences, AND and NOT"),
        ("IF NOT a THEN a {probability 0.5}", "joins two hypotheses"),
        ("IF f THEN a {probability 0.5}", "the claim cannot be checked"),
        ("ATTRIBUTE size", 'no rule gives a likelihood for "size is ..."'),
    ],
)
def test_a_bad_line_is_refused_with_its_place_as_the_file_loads(line, message):
    with pytest.raises(CredentError, match=message) as refusal:
        credent.parse(BASE + line, "x")
    assert refusal.value.place == ("x", 4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("IF a THEN e {probability 0.5}", "no statement has a prior"),
        ("a {prior 0}\nb {prior 0}", "every prior is 0"),
        ("x is y {prior 0.2}\nz {prior 0.2}\nx is not y {prior 0.6}", "no room for a third"),
        (BASE + "THRESHOLD 0.2", "do not apply to probabilities"),
    ],
)
def test_a_file_that_cannot_work_is_refused(text, message):
    with pytest.raises(CredentError, match=message):
        credent.parse(text)


def test_two_files_cannot_mix_certainties_and_probabilities_either():
    with pytest.raises(CredentError, match="never both"):
        credent.load(RULESETS / "joko.rules", RULESETS / "courtroom.rules")


@pytest.mark.parametrize("call", [credent.consult, credent.KnowledgeEngine])
def test_the_certainty_engine_refuses_probabilities_and_names_the_way(call):
    with pytest.raises(CredentError, match=r"credent bayes.*credent\.posterior"):
        call(credent.parse(BASE))


def test_posterior_refuses_certainties_and_names_the_way():
    with pytest.raises(CredentError, match="credent run"):
        credent.posterior(credent.parse("IF a THEN b"))


def test_a_statement_may_still_hold_the_word_prior():
    [fact] = credent.parse("Mike has a prior conviction {cf 0.5, source prior}").facts
    assert fact[:3] == ("Mike has a prior conviction", 0.5, "prior")


def test_probabilities_read_back_as_they_were_written():
    rules = credent.parse(
        "NOT it rains {prior 0.5}\n[label is not spam] {prior 0.5}\nATTRIBUTE sky\n"
        "IF it rains THEN sky is not dark {probability 0.1}; [sky is >3] {probability 0.1}\n"
        "IF NOT it rains THEN sky is dark {probability 1/3}; [sky is >3] {probability 0}\n"
    )
    assert as_data(credent.parse(spell_ruleset(rules))) == as_data(rules)


def test_frequency_words_from_a_file_beside_the_rules_may_be_probabilities(tmp_path):
    path = tmp_path / "a.rules"
    path.write_text(BASE.replace("0.9", "very often").replace("0.2", "seldom"))
    rules = credent.load(path, RULESETS / "frequency_terms.rules")
    assert credent.posterior(rules, {"e": True})["a"] == approx(0.83)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("INPUT age: number", "INPUT and LET do not apply to probabilities"),
        ("LET x = 1", "INPUT and LET do not apply to probabilities"),
        ("IF it rains THEN LET x = 1", "INPUT and LET do not apply to probabilities"),
        ("IF abs(?x) > 1 THEN it is wet {probability 0.5}", "cannot hold the expression abs"),
    ],
)
def test_rules_about_data_are_refused_at_their_line(line, words):
    with pytest.raises(CredentError, match=words) as refusal:
        credent.parse(
            f"it rains {{prior 0.2}}\nIF it rains THEN it is wet {{probability 0.9}}\n{line}"
        )
    assert refusal.value.place.line == 3
