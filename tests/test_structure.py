"""What holds the source in shape, beyond the contracts of import-linter."""

import ast
import re
import shutil
from collections import defaultdict
from pathlib import Path
from typing import get_args

import pytest
from mypy import api as mypy

from credent.model.conditions import Condition
from credent.model.expressions import Constant, Expression
from credent.model.rules import Effect
from credent.model.statements import Variable
from credent.trail import codec

ROOT = Path(__file__).parent.parent
SOURCE = ROOT / "src" / "credent"
TREES = {
    path.relative_to(SOURCE).as_posix(): path.read_text("utf-8") for path in SOURCE.rglob("*.py")
}
TREES = {name: ast.parse(text) for name, text in TREES.items()}
ARCHITECTURE = (ROOT / "docs" / "architecture.md").read_text("utf-8")

#: The union of the kinds of node in each tree, and the file that defines it.
UNIONS = {
    "Condition": "model/conditions.py",
    "Expression": "model/expressions.py",
    "Effect": "model/rules.py",
    "Node": "compiler/ir.py",
}


def nodes(kind):
    for name, tree in TREES.items():
        yield from ((name, node) for node in ast.walk(tree) if isinstance(node, kind))


def ends_a_walk(node):
    return isinstance(node, ast.Call) and ast.unparse(node.func) == "assert_never"


@pytest.fixture(scope="module")
def lacking(tmp_path_factory):
    """With a new kind of node in each tree: the file and the kind for each error from mypy."""
    folder = tmp_path_factory.mktemp("typed")
    copy = shutil.copytree(SOURCE, folder / "credent")
    for union, name in UNIONS.items():
        added = f"class New{union}: ...\n\n\n{union} = New{union} | "
        text, count = re.subn(rf"(?m)^{union} = ", added, (copy / name).read_text("utf-8"))
        assert count == 1
        (copy / name).write_text(text, "utf-8")
    options = ["--config-file", ROOT / "pyproject.toml", "--cache-dir", folder / "cache", copy]
    report, _, _ = mypy.run([str(each) for each in options])
    error = r'credent/(\S+):\d+: error: .* "assert_never" .* "New(\w+)"'
    return re.findall(error, report.replace("\\", "/"))


def test_a_new_kind_of_node_is_an_error_of_type_in_every_walk(lacking):
    walks = [name for name, node in nodes(ast.Call) if ends_a_walk(node)]
    assert len(walks) > 20
    assert sorted(name for name, _ in lacking) == sorted(walks)


@pytest.mark.parametrize("union", UNIONS)
def test_the_architecture_names_the_files_that_a_new_kind_touches(lacking, union):
    [row] = re.findall(rf"(?m)^\| `{union}` \|(.*)", ARCHITECTURE)
    assert set(re.findall("`(.+?)`", row)) == {name for name, kind in lacking if kind == union}


def test_each_file_that_the_architecture_names_exists():
    names = re.findall(r"`([\w/]+(?:\.py|/))`", ARCHITECTURE)
    assert len(names) > 50
    assert [n for n in names if not ((ROOT / n).exists() or any(SOURCE.rglob(n.rstrip("/"))))] == []


def test_every_match_over_classes_names_all_of_them():
    matches = [
        (name, node)
        for name, node in nodes(ast.Match)
        if any(isinstance(each, ast.MatchClass) for each in ast.walk(node))
    ]
    assert matches
    open_ended = [
        (n, m.lineno) for n, m in matches if not any(map(ends_a_walk, ast.walk(m.cases[-1])))
    ]
    assert open_ended == []


def test_a_trail_can_store_every_kind_of_node():
    kinds = {*get_args(Condition), *get_args(Expression), *get_args(Effect)}
    # These two are stored as plain values.
    assert kinds - set(codec._NAMES) == {Constant, Variable}


@pytest.mark.parametrize("inside", ["beliefs", "memory", "belief_sync", "belief_facts", "detour"])
def test_no_tool_reaches_into_a_session(inside):
    users = {name.partition("/")[0] for name, node in nodes(ast.Attribute) if node.attr == inside}
    assert "runtime" in users
    assert users <= {"runtime", "engine", "consultation.py"}


def test_no_name_of_a_type_is_used_twice():
    files = defaultdict(list)
    for name, tree in TREES.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef):
                files[node.name.lstrip("_")].append(name)
    assert {kind: names for kind, names in files.items() if len(names) > 1} == {}
