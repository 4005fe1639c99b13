"""Runs compiled rules. This module is the one door through which the tools reach it.

A `Session` is told facts and is run. An `Inspector` answers questions about one, a `Stepper` takes
one through a trail, and an `Interpreter` weighs a premise. `vectors` and `gradients` need NumPy.
"""

from credent.compiler.told import FactChange
from credent.runtime.actions import changes_of, run, run_case
from credent.runtime.beliefs.given import implied_by
from credent.runtime.beliefs.provenance import Support
from credent.runtime.beliefs.watch import Watch
from credent.runtime.inspection import Inspector
from credent.runtime.interpret import UNDECIDED, Interpreter, Search, Standing, Strength, binders
from credent.runtime.one_line import LineStatements, line_runner
from credent.runtime.options import FIRING_LIMIT, Options, no_calls
from credent.runtime.recording import Recorder
from credent.runtime.session import Session
from credent.runtime.stepping import Stepper
from credent.runtime.telling import Facts

__all__ = [
    "FIRING_LIMIT",
    "UNDECIDED",
    "FactChange",
    "Facts",
    "Inspector",
    "Interpreter",
    "LineStatements",
    "Options",
    "Recorder",
    "Search",
    "Session",
    "Standing",
    "Stepper",
    "Strength",
    "Support",
    "Watch",
    "binders",
    "changes_of",
    "implied_by",
    "line_runner",
    "no_calls",
    "run",
    "run_case",
]  # fmt: skip
