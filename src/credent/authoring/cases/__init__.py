"""Test cases for rules: facts, with the certainties that an expert expects from them."""

from credent.authoring.cases.reading import load_cases, parse_cases
from credent.authoring.cases.running import run_cases

__all__ = ["load_cases", "parse_cases", "run_cases"]
