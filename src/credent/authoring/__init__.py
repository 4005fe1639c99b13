"""Tools for the authors of rules: checks, test cases and graphs."""
