"""Statements, conditions, rules and the ruleset: data without behaviour."""
