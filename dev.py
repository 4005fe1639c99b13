"""Sets up `.venv` with what a job needs, and does the job: `python dev.py run|test|lint|bench`."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / os.environ.get("VENV", ".venv")
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")

Command = list[str | Path]


def run() -> list[Command]:
    exercises = (f"rulesets/{name}" for name in ("courtroom", "football", "car_theft"))
    return [["credent", "run", f"{each}.rules", f"{each}.facts", "--trace"] for each in exercises]


def test() -> list[Command]:
    return [["pytest", "-q", *sys.argv[2:]]]


def lint() -> list[Command]:
    return [["ruff", "check", "."], ["ruff", "format", "--check", "."], ["mypy"], ["lint-imports"]]


def bench() -> list[Command]:
    os.environ["PYTHONPATH"] = os.pathsep.join(str(ROOT / e) for e in ("benchmarks/race", "tests"))
    scripts = [ROOT / "benchmarks/race/race.py", *sorted(ROOT.glob("benchmarks/*.py"))]
    return [["python", each.relative_to(ROOT)] for each in scripts]


#: Each job, with what pip installs for it.
JOBS = {
    "run": (run, "."),
    "test": (test, ".[test]"),
    "lint": (lint, ".[test,lint]"),
    "bench": (bench, ".[bench]"),
}


def call(program: str | Path, *arguments: str | Path) -> int:
    return subprocess.run([BIN / program, *arguments], cwd=ROOT).returncode


def install(job: str, wanted: str) -> None:
    """Once, and again when the dependencies may have changed."""
    done = VENV / f".has-{job}"
    if done.exists() and done.stat().st_mtime >= (ROOT / "pyproject.toml").stat().st_mtime:
        return
    if not BIN.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pip = ["python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if status := call(*pip, "--editable", wanted):
        sys.exit(status)
    done.touch()


def main() -> int:
    if len(sys.argv) < 2 or sys.argv[1] not in JOBS:
        sys.exit(__doc__)
    commands, wanted = JOBS[sys.argv[1]]
    install(sys.argv[1], wanted)
    statuses = []
    for command in commands():
        print("\n==", *command, flush=True)
        statuses.append(call(*command))
    return int(any(statuses))


if __name__ == "__main__":
    sys.exit(main())
