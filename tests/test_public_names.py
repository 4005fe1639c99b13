"""The names that the manual shows. More may come, and none of these may go or move."""

import inspect
import pkgutil
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest
from trails import JOHN, RULESETS, THEFT, credent_command

import credent
from credent import review

OPTIONS = "threshold strict audit functions context listener firing_limit"

STARRED = """AND AS BETWEEN CALL CONTAINS EQ EXISTS FORALL GE GT ILIKE IS IS_NOT LE LIKE LT MATCH NE
NOT OR REGEX TEST TRUTH Belief DefFacts Fact Field Infer InitialFact KnowledgeEngine L P Rule W
unwatch watch watchers"""

NAMES = {
    "credent": "Result Ruleset UNKNOWN __version__",
    "credent.events": "AgendaUpdated Listener",
    "credent.review": "Change Entry Finding Replay Report Story Verification resume"
    " list_cases summary",
    "credent.batch.contradictions": "ContradictionWarning",
    "credent.engine": "KnowledgeEngine",
    "credent:KnowledgeEngine": "declare retract modify duplicate agenda facts halt reset close",
    "credent:Trail": "close __enter__",
}

#: Those before `*` go by position or name, those before `/` by position, and the rest by name.
SIGNATURES = {
    "load": "* encoding",
    "parse": "text name",
    "load_facts": "path ruleset encoding",
    "consult": f"rules facts * {OPTIONS}",
    "term_for": "cf",
    "KnowledgeEngine": f"rules * {OPTIONS}",
    "KnowledgeEngine.tell": "self what / cf * source",
    "KnowledgeEngine.forget": "self what / * source",
    "KnowledgeEngine.certainty": "self what /",
    "KnowledgeEngine.run": "self steps",
    "KnowledgeEngine.add_rules": "self",
    "KnowledgeEngine.remove_rules": "self",
    "Infer": "* then cf source salience threshold",
    "Rule": "* salience threshold",
    "Trail": "path * key mask detail continues",
    "resume": "log session key functions engine_class",
    "explain": "subject goal / * why_not",
    "what_if": "subject facts /",
    "influence": "subject goal /",
    "reach": "subject goal target /",
    "Interview": "rules facts * goal threshold strict audit context",
    "Interview.answer": "self answer",
    "Interview.take_over": "self answers",
    "resume_interview": "rules facts * audit",
    "check": "rules * threshold ignore",
    "load_cases": "path rules encoding",
    "parse_cases": "text rules name",
    "run_cases": "rules cases * threshold",
    "graph": "subject goal",
    "score": "rules frame * threshold top ids contradictions strict audit functions",
    "evaluate": "rules cases * label goal cutoff",
    "fit": "rules cases * label goal cutoff",
    "posterior": "rules observations * audit context",
    "learn": "table target * method smoothing bins folds ignore categories encoding sheet",
    "measure_of_belief": "prior posterior",
    "measure_of_disbelief": "prior posterior",
    "certainty_factor": "mb md",
    "review.verify": "path * key head",
    "review.show": "path * session rule statement since until key",
    "review.replay": "path * rules session key",
    "review.report": "path output * session key head",
    "events.FactAsserted": "fact cf source replaces action",
    "events.FactRetracted": "fact cf source action",
    "events.Firing": "withdrawn rule premises conclusion contribution before after",
    "events.ActionFired": "rule bindings",
    "events.ActionFailed": "rule bindings error",
    "events.Contradiction": "statement supporting opposing",
    "events.RulesChanged": "ruleset",
    "review.Change": "case statement old new",
}

#: For each object, as the fixture `shown` reaches it, its attributes.
ATTRIBUTES = {
    "error": "cause place hint",
    "error.place": "file line",
    "result": "contradictions actions measures items _repr_html_",
    "result.contradictions[0]": "statement supporting opposing",
    "result.actions[0]": "rule bindings",
    "result.actions[0].rule": "name",
    "proof": "statement cf steps contributions did_not_fire as_data _repr_html_",
    "proof.steps['John is guilty']": "statement cf contradicted contributions did_not_fire shares",
    "proof.contributions[0]": "contribution cf source weight rule place premise",
    "proof.contributions[0].premise": "kind strength text parts",
    "proof.did_not_fire[0]": "rule place threshold action obstacles",
    "proof.did_not_fire[0].obstacles[0]": "reason condition",
    "supposed.changes[0]": "statement before after",
    "influence[0]": "statement source told instead before after",
    "reach[0]": "statement source told instead before after",
    "interview": "question answer undo conclusions result answers take_over close __enter__",
    "interview.question": "statement variables why",
    "findings[0]": "kind place rules message hint",
    "tested": "passed never_fired outcomes as_data",
    "tested.outcomes[0].failures[0]": "expected found proof",
    "graph": "nodes edges svg dot mermaid save",
    "fired[0]": "name fired",
    "posterior": "steps claims most_telling notes items",
    "posterior.steps[0]": "statement present posteriors",
    "posterior.claims[0]": "rule evidence statement claimed posterior agrees place",
    "posterior.most_telling": "statement bits",
    "learned": "rules text accuracy",
    "verified": "ok fault sessions records head notices",
    "damaged.fault": "place text",
    "replayed": "ok sessions checked differences unchecked changes undecided fault notices",
    "entries[0]": "line record",
    "page": "html verification",
}

TABLES = """--if-column --then-column --cf-column --mb-column --md-column --rule-column --rule-table
--expert-column --ignore-column --rows --conditions --measures --default-cf --encoding"""
RULES = f"{TABLES} --rules-encoding --threshold"
FACTS = f"{RULES} --fact --strict --no-strict"

COMMANDS = {
    "": "--version",
    "run": f"{FACTS} --trace --skip-calls --firing-limit --audit --json",
    "explain": f"{FACTS} --goal --why-not --what-if --influence --reach --json",
    "ask": f"{FACTS} --goal --audit --resume --fresh --json",
    "check": f"{RULES} --ignore --json",
    "test": f"{RULES} --json",
    "graph": f"{FACTS} --goal -o --output --format",
    "audit verify": "--key-file --head --json",
    "audit list": "--context --where --rule --session --since --until --key-file -o --json",
    "audit summary": "--context --where --rule --session --since --until --key-file --json",
    "audit show": "--context --where --session --rule --statement --since --until --key-file"
    " --json",
    "audit replay": f"{TABLES} --rules --session --key-file --json",
    "audit report": "-o --output --session --key-file --head",
    "bayes": "--observe --absent --encoding --audit --json",
    "learn": "--target -o --output --as --smoothing --bins --folds --ignore --category --sheet"
    " --encoding --json",
    "score": f"{RULES} -o --output --top --id --contradictions --sheet --strict --no-strict"
    " --skip-calls --audit --scheduler",
    "evaluate": f"{RULES} --label --goal --cutoff -o --output --json",
    "fit": f"{RULES} --label --goal --cutoff -o --output --json",
    "convert": f"{TABLES} -o --output",
    "examples": "",
}


def lacking(owner, names):
    return [name for name in names.split() if not hasattr(owner, name)]


def test_a_star_import_brings_expertas_names_with_belief_and_infer():
    assert sorted(credent.__all__) == sorted(STARRED.split())
    assert lacking(credent, STARRED) == []


def test_dir_lists_the_public_names_and_no_others():
    shown = {name.partition(".")[0] for name in SIGNATURES} | {*NAMES["credent"].split()}
    assert shown | {*STARRED.split(), "CredentError"} <= set(dir(credent))
    assert lacking(credent, " ".join(dir(credent))) == []
    assert {"Any", "import_module", "model", "utils"}.isdisjoint(dir(credent))


@pytest.mark.parametrize("owner", NAMES)
def test_a_name_can_be_imported(owner):
    assert lacking(pkgutil.resolve_name(owner), NAMES[owner]) == []


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_function_takes_its_parameters(name):
    module = name.partition(".")[0]
    path = (
        f"credent.{name.replace('.', ':')}" if module in ("review", "events") else f"credent:{name}"
    )
    signature = inspect.signature(pkgutil.resolve_name(path))
    ordered, _, named = SIGNATURES[name].partition("*")
    unnamed, _, either = (part.split() for part in ordered.rpartition("/"))
    assert list(signature.parameters)[len(unnamed) :][: len(either)] == either
    assert set(named.split()) <= signature.parameters.keys()
    signature.bind(*unnamed, *either, **dict.fromkeys(named.split()))
    signature.bind(*unnamed, **dict.fromkeys([*either, *named.split()]))


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shown")
    log, edited, table = (folder / name for name in ("trail.jsonl", "edited.jsonl", "table.csv"))
    rules = credent.parse(f"{THEFT}IF it rains THEN it is dry {{cf -1}}\nIF it rains THEN HALT")
    result = credent.consult(rules, JOHN | {"it rains": 1, "it is dry": 1}, audit=log)
    edited.write_text(log.read_text().replace('"cf":0.2', '"cf":0.3'))
    table.write_text("sky,play\n" + "sunny,yes\nrainy,no\n" * 5)
    with pytest.raises(credent.CredentError) as raised:
        credent.parse("IF it rains THEN")
    claim = "IF Joko leaves the house THEN Joko is angry {probability 0.5}\n"
    shouts = "IF Joko is angry THEN Joko shouts {probability 0.9}\n"
    shouts += "IF Joko is not angry THEN Joko shouts {probability 0.1}\n"
    joko = credent.parse((RULESETS / "joko.rules").read_text() + claim + shouts)
    graph = credent.graph(result)
    return SimpleNamespace(
        error=raised.value,
        result=result,
        proof=credent.explain(result, "?who is guilty", who="John"),
        supposed=credent.what_if(result, {"John has an alibi": None}),
        influence=credent.influence(result, "John is guilty"),
        reach=credent.reach(result, "John is guilty", 0.2),
        interview=credent.Interview(rules, goal="John is guilty"),
        findings=credent.check(credent.parse("IF it rains THEN it is wet {cf 0}")),
        tested=credent.run_cases(rules, credent.parse_cases("EXPECT John is guilty", rules)),
        graph=graph,
        fired=[node for node in graph.nodes if hasattr(node, "fired")],
        posterior=credent.posterior(joko, {"Joko leaves the house": True}),
        learned=credent.learn(table, "play"),
        verified=review.verify(log),
        damaged=review.verify(edited),
        replayed=review.replay(log),
        entries=list(review.show(log)),
        page=review.report(log),
    )


@pytest.mark.parametrize("path", ATTRIBUTES)
def test_an_object_has_its_attributes(shown, path):
    assert lacking(eval(path, dict(vars(shown))), ATTRIBUTES[path]) == []


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_has_its_options(command):
    outcome = credent_command(*command.split(), "--help")
    offered = set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", outcome.output))
    assert (outcome.exit_code, set(COMMANDS[command].split()) - offered) == (0, set())


def test_events_and_engine_are_there_after_a_bare_import():
    code = "import credent; credent.events.Firing, credent.engine.KnowledgeEngine"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
