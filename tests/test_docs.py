"""Every example in the manual runs, page by page, and prints what the page says."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import credent

ROOT = Path(__file__).parent.parent
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", *MANUAL]
BLOCK = re.compile(r"^```(\w*)([^\n]*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
# Windows has a bash.exe that only starts WSL, where this environment's programs are not.
BASH = None if sys.platform == "win32" else shutil.which("bash")


def name_of(page):
    return "index" if page == ROOT / "docs" / "README.md" else page.stem


def run_console(block):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "PYTHONUTF8": "1", "COLUMNS": "100"}
    for example in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, expected = re.split(r"(?<!\\)\n", example, maxsplit=1)
        done = subprocess.run(
            [BASH, "-c", f"exec 2>&1; {command}"],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        if expected.strip():
            matches = doctest.OutputChecker().check_output(expected, done.stdout, FLAGS)
            assert matches, f"$ {command}\n{done.stdout}"
        else:
            assert done.returncode == 0, f"$ {command}\n{done.stdout}"


def run_doctest(block, namespace, name):
    test = doctest.DocTestParser().get_doctest(block, namespace, name, name, 0)
    assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
    namespace.update(test.globs)


def prose_of(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def links_on(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page))


def anchors_on(page):
    headings = re.findall(r"(?m)^#+ (.+)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_examples_on_a_page_run(page, tmp_path, monkeypatch):
    for folder in ("rulesets", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for language, info, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if title := re.search(r'title="(.+)"', info):
            Path(title[1]).parent.mkdir(exist_ok=True)
            Path(title[1]).write_text(block, encoding="utf-8")
        if language == "console":
            if not BASH:
                # The blocks below this one may read the files that it writes.
                pytest.skip("the console blocks need bash")
            run_console(block)
        elif language == "pycon":
            run_doctest(block, namespace, page.name)
        elif language == "python":
            exec(compile(block, page.name, "exec"), namespace)
        elif language == "rules":
            credent.parse(block)


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *MANUAL], ids=name_of)
def test_the_links_on_a_page_lead_to_files_and_headings(page):
    for path, anchor in links_on(page):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors_on(target), f"{path}#{anchor}"


def test_the_index_lists_every_page():
    index = ROOT / "docs" / "README.md"
    assert {page.name for page in MANUAL} - {path for path, _ in links_on(index)} == {index.name}
