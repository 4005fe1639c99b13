"""What every command has in common."""

import subprocess
import sys
from importlib.metadata import version

import pytest
from click.testing import CliRunner

from credent.cli import main, options
from credent.cli.group import COMMANDS


def test_the_version_is_the_installed_one():
    assert CliRunner().invoke(main, ["--version"]).stdout == f"credent {version('credent')}\n"


def test_a_mistyped_command_gets_the_nearest_one():
    done = CliRunner().invoke(main, ["explian"])
    assert (done.exit_code, done.stderr.splitlines()[1]) == (2, '  did you mean "explain"?')


@pytest.mark.parametrize("name", [name for name in COMMANDS if main.get_command(None, name)])
def test_the_help_of_each_command_has_an_example(name):
    shown = CliRunner().invoke(main, [name, "--help"]).stdout
    assert f"credent {name} " in shown.partition("\n")[2]


def test_ctrl_c_ends_a_command_without_a_traceback(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(options, "load_inputs", interrupt)
    done = CliRunner().invoke(main, ["run", "x.rules"])
    assert (done.exit_code, done.output) == (130, "\n")


def test_a_run_imports_no_library_that_it_does_not_use():
    program = (
        "import sys; from credent.cli import main; main(['run', '-'], standalone_mode=False);"
        "print({'numpy', 'scipy', 'structlog', 'jinja2', 'python_calamine'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], input=b"IF a THEN b\na", capture_output=True, check=True
    )
    assert done.stdout.splitlines()[-1] == b"set()"


def test_a_program_with_rules_in_python_does_not_import_the_parser():
    program = "import sys, credent; print('credent.language.lexer' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert done.stdout.strip() == b"False"
