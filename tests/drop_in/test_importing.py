"""Importing Credent leaves the process as it was. Each test has an interpreter of its own."""

import shutil
import subprocess
import sys
from importlib.metadata import requires
from pathlib import Path
from textwrap import dedent

import pytest
from packaging.requirements import Requirement

import credent
from credent.experta_compat.stock import experta

PATCH = "import collections, collections.abc; collections.Mapping = collections.abc.Mapping\n"

#: Lets a program import Experta before Credent, also where the only Experta is the wheel's copy.
INSTALL = f"import sys; sys.path.append({str(Path(experta.__file__).parents[1])!r})"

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
    done = python(INSTALL, PATCH, snapshot, PROGRAM, "print(snapshot() == before)")
    assert done.stdout == "2\nTrue\n"


def test_it_works_after_an_import_of_experta_has_failed():
    attempt = """
        try:
            import experta
        except AttributeError:
            pass
    """
    assert python(INSTALL, attempt, PROGRAM, "from experta.utils import unfreeze").stdout == "2\n"


def test_watch_prints_to_standard_error_without_any_logging_setup():
    done = python("import credent; credent.watch('RULES')", PROGRAM)
    assert done.stderr == "INFO:experta.watchers.RULES:FIRE 1 sell: <f-1>\n"


def test_a_star_import_brings_expertas_names_its_watchers_and_two_more():
    public = {n for n, v in vars(experta).items() if n[0] != "_" and type(v) is not type(experta)}
    assert set(credent.__all__) == public | {"Belief", "Infer", "watchers"}
    assert (
        python("from credent import *; print(watchers.worth('RULES', 'INFO'))").stdout == "False\n"
    )


@pytest.mark.parametrize(
    ("module", "name"),
    [
        ("engine", "KnowledgeEngine"),
        ("fact", "Fact"),
        ("fact", "Field"),
        ("rule", "Rule"),
        ("deffacts", "DefFacts"),
        ("shortcuts", "MATCH"),
        ("conditionalelement", "NOT"),
        ("fieldconstraint", "W"),
        ("operator", "GT"),
    ],
)
def test_an_import_from_one_of_expertas_modules_has_a_counterpart(module, name):
    program = (
        f"from credent.{module} import {name}; import credent; print({name} is credent.{name})"
    )
    assert python(program).stdout == "True\n"


def test_what_credent_does_not_replace_is_expertas_own():
    from credent.strategies import DepthStrategy
    from credent.utils import unfreeze

    assert (DepthStrategy, unfreeze) == (experta.strategies.DepthStrategy, experta.utils.unfreeze)


def test_no_requirement_holds_back_frozendict_or_schema():
    def needs(name):
        for need in map(Requirement, requires(name) or ()):
            if need.marker is None or need.marker.evaluate({"extra": ""}):
                yield need
                yield from needs(need.name)

    current = {"frozendict": "2.4.7", "schema": "0.7.7"}
    wanted = [need for need in needs("credent") if need.name in current]
    assert {need.name for need in wanted} == set(current)
    assert all(current[need.name] in need.specifier for need in wanted)


def test_an_installed_experta_is_used_before_the_wheels_copy(tmp_path):
    shutil.copytree(Path(experta.__file__).parent, tmp_path / "experta")
    install = f"import sys; sys.path.insert(0, {str(tmp_path)!r}); before = [*sys.path]"
    report = "import experta; print(experta.__path__[0], sys.path == before)"
    assert python(install, PROGRAM, report).stdout == f"2\n{tmp_path / 'experta'} True\n"


def test_a_plain_folder_called_experta_is_not_taken_for_it(tmp_path):
    (tmp_path / "experta").mkdir()
    assert python(f"import sys; sys.path.insert(0, {str(tmp_path)!r})", PROGRAM).stdout == "2\n"


TYPED_PROGRAM = """\
import credent, structlog
from credent import Fact, KnowledgeEngine, Rule

class Light(KnowledgeEngine):
    @Rule(Fact(colour="red"))
    def stop(self) -> None:
        self.declare(Fact(stopped=len(self.facts)))
        self.halt()

engine = Light(audit=[credent.Trail("trail.jsonl"), structlog.stdlib.get_logger()])
engine.tell("it rains", 0.5)
credent.review.verify("trail.jsonl")
credent.conslut
engine.tel("it rains")
credent.consult(credent.parse(""), audit=True)
"""


def test_mypy_sees_the_slips_in_a_program_and_nothing_else(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "app.py").write_text(TYPED_PROGRAM)
    command = [sys.executable, "-m", "mypy", "app.py"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    errors = [line.split(":")[1] for line in said.splitlines() if ": error:" in line]
    assert errors == ["13", "14", "15"]


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are evaluated at once")
def test_annotations_may_name_what_only_a_type_checker_imports():
    def is_large(n: Absent) -> Absent:  # noqa: F821
        return n > 1

    class Counter(credent.KnowledgeEngine):
        @credent.DefFacts()
        def start(self, n: Absent):  # noqa: F821
            yield credent.Fact(n=n)

        @credent.Rule(credent.Fact(n=credent.MATCH.n), credent.TEST(is_large))
        def count(self, n: Absent) -> Absent:  # noqa: F821
            self.seen = n

    engine = Counter()
    engine.reset(n=2)
    engine.run()
    assert engine.seen == 2


def test_the_modules_below_matchers_are_expertas_own():
    from credent.matchers.rete.nodes import BusNode

    assert BusNode.__module__ == "experta.matchers.rete.nodes"
    assert experta.matchers.rete.__name__ == "experta.matchers.rete"
