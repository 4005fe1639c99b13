"""Importing Credent leaves the process as it was. Each test has an interpreter of its own."""

import subprocess
import sys
from textwrap import dedent

import credent
from credent.patterns.stock import experta

PATCH = "import collections, collections.abc; collections.Mapping = collections.abc.Mapping\n"

PROGRAM = """
from credent import *

class Shop(KnowledgeEngine):
    @Rule(Fact(cart__tea=MATCH.count))
    def sell(self, count):
        print(count)

shop = Shop()
shop.reset()
shop.declare(Fact(cart={"tea": 2}))
shop.run()
"""


def python(*parts):
    code = "\n".join(map(dedent, parts))
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_logging_and_collections_are_left_alone():
    report = "print(logging.root.handlers, logging.root.level, hasattr(collections, 'Mapping'))"
    done = python("import collections, logging", PROGRAM, report)
    assert (done.stdout, done.stderr) == ("2\n[] 30 False\n", "")


def test_a_programs_own_patch_and_handler_stay():
    report = "print(len(logging.root.handlers), collections.Mapping.__name__)"
    done = python(PATCH, "import logging; logging.basicConfig()", PROGRAM, report)
    assert done.stdout == "2\n1 Mapping\n"


def test_nothing_of_expertas_is_patched():
    snapshot = """
        import sys, experta

        def snapshot():
            modules = [m for name, m in sys.modules.items() if name.startswith("experta")]
            classes = [c for m in modules for c in vars(m).values() if isinstance(c, type)]
            owners = modules + [c for c in classes if c.__module__.startswith("experta")]
            return {(id(o), name): id(v) for o in owners for name, v in vars(o).items()}

        before = snapshot()
    """
    assert python(PATCH, snapshot, PROGRAM, "print(snapshot() == before)").stdout == "2\nTrue\n"


def test_it_works_after_an_import_of_experta_has_failed():
    attempt = """
        try:
            import experta
        except AttributeError:
            pass
    """
    assert python(attempt, PROGRAM, "from experta.utils import unfreeze").stdout == "2\n"


def test_watch_prints_to_standard_error_without_any_logging_setup():
    done = python("import credent; credent.watch('RULES')", PROGRAM)
    assert done.stderr == "INFO:experta.watchers.RULES:FIRE 1 sell: <f-1>\n"


def test_a_star_import_brings_expertas_names_and_two_more():
    public = {n for n, v in vars(experta).items() if n[0] != "_" and type(v) is not type(experta)}
    assert set(credent.__all__) == public | {"Belief", "Infer"}
