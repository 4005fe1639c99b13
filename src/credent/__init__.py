"""A rule engine that reasons under uncertainty and shows its work."""

from importlib import import_module
from threading import RLock
from typing import TYPE_CHECKING, Any

from credent.errors import CredentError as CredentError
from credent.experta_compat.bases import unwatch, watch, watchers
from credent.experta_compat.elements import (
    AND,
    AS,
    BETWEEN,
    CALL,
    CONTAINS,
    EQ,
    EXISTS,
    FORALL,
    GE,
    GT,
    ILIKE,
    IS,
    IS_NOT,
    LE,
    LIKE,
    LT,
    MATCH,
    NE,
    NOT,
    OR,
    REGEX,
    TEST,
    TRUTH,
    Field,
    L,
    P,
    W,
)
from credent.experta_compat.elements import COUNT as COUNT
from credent.experta_compat.elements import MAX as MAX
from credent.experta_compat.elements import MEAN as MEAN
from credent.experta_compat.elements import MIN as MIN
from credent.experta_compat.elements import SUM as SUM
from credent.experta_compat.elements import UNKNOWN as UNKNOWN
from credent.experta_compat.facts import Belief, Fact, InitialFact
from credent.experta_compat.modules import counterparts
from credent.experta_compat.rules import DefFacts, Infer, Rule
from credent.model.rules import Ruleset as Ruleset
from credent.values.terms import term_for as term_for

if TYPE_CHECKING:
    from credent import engine as engine
    from credent import events as events
    from credent import review as review
    from credent import web as web
    from credent.authoring.cases import load_cases as load_cases
    from credent.authoring.cases import parse_cases as parse_cases
    from credent.authoring.cases import run_cases as run_cases
    from credent.authoring.graphs import graph as graph
    from credent.authoring.lint import check as check
    from credent.batch import score as score
    from credent.bayes import posterior as posterior
    from credent.consultation import Result as Result
    from credent.consultation import consult as consult
    from credent.engine import KnowledgeEngine
    from credent.evaluation import evaluate as evaluate
    from credent.explanation.proving import explain as explain
    from credent.explanation.scenarios import what_if as what_if
    from credent.explanation.sensitivity import influence as influence
    from credent.explanation.sensitivity import reach as reach
    from credent.fitting import fit as fit
    from credent.interview.dialogue import Interview as Interview
    from credent.learning import learn as learn
    from credent.loading import load as load
    from credent.loading import load_facts as load_facts
    from credent.loading import parse as parse
    from credent.review import resume as resume
    from credent.review.recovery.interview import resume_interview as resume_interview
    from credent.trail import Trail as Trail
    from credent.values.merging import certainty_factor as certainty_factor
    from credent.values.merging import measure_of_belief as measure_of_belief
    from credent.values.merging import measure_of_disbelief as measure_of_disbelief

__version__ = "0.2.0.dev0"

# A star import brings only Experta's names, `Belief` and `Infer`, so it overwrites no `load`.
__all__ = [
    "AND", "AS", "BETWEEN", "CALL", "CONTAINS", "EQ", "EXISTS", "FORALL", "GE", "GT", "ILIKE", "IS",
    "IS_NOT", "LE", "LIKE", "LT", "MATCH", "NE", "NOT", "OR", "REGEX", "TEST", "TRUTH", "Belief",
    "DefFacts", "Fact", "Field", "Infer", "InitialFact", "KnowledgeEngine", "L", "P", "Rule", "W",
    "unwatch", "watch", "watchers",
]  # fmt: skip

#: Names whose modules, and the libraries under them, are imported on first use.
_LAZY = {
    "KnowledgeEngine": "engine",
    "Result": "consultation",
    "consult": "consultation",
    "load": "loading",
    "load_facts": "loading",
    "parse": "loading",
    "Trail": "trail",
    "certainty_factor": "values.merging",
    "explain": "explanation.proving",
    "what_if": "explanation.scenarios",
    "influence": "explanation.sensitivity",
    "reach": "explanation.sensitivity",
    "check": "authoring.lint",
    "load_cases": "authoring.cases",
    "parse_cases": "authoring.cases",
    "run_cases": "authoring.cases",
    "graph": "authoring.graphs",
    "Interview": "interview.dialogue",
    "resume_interview": "review.recovery.interview",
    "learn": "learning",
    "measure_of_belief": "values.merging",
    "measure_of_disbelief": "values.merging",
    "posterior": "bayes",
    "resume": "review",
    "score": "batch",
    "evaluate": "evaluation",
    "fit": "fitting",
}

_MODULES = ("engine", "events", "review", "web")
_UNSTARRED = (
    "COUNT", "MAX", "MEAN", "MIN", "SUM", "UNKNOWN", "CredentError", "Ruleset", "term_for",
    "__version__",
)  # fmt: skip

#: Threads that enter one package by different modules can deadlock in Python's own locks.
_importing = RLock()

# Hidden from type checkers, which would otherwise take any misspelt name for one of these.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY and name not in _MODULES:
            raise AttributeError(f"module 'credent' has no attribute {name!r}")
        with _importing:
            module = import_module(f"credent.{_LAZY.get(name, name)}")
        return globals().setdefault(name, getattr(module, name) if name in _LAZY else module)


def __dir__() -> list[str]:
    """The public names, without the modules and helpers that this one has imported."""
    return sorted({*__all__, *_LAZY, *_MODULES, *_UNSTARRED})


globals().update(counterparts({name: globals()[name] for name in __all__ if name not in _LAZY}))
