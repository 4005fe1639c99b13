"""The command line: argument parsing and printing only."""

from credent.cli.group import main

__all__ = ["main"]
