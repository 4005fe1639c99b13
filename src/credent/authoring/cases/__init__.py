"""Cases: facts with the certainties that an expert expects of them, and how the rules fare."""

from credent.authoring.cases.reading import load_cases, parse_cases
from credent.authoring.cases.running import run_cases

__all__ = ["load_cases", "parse_cases", "run_cases"]
