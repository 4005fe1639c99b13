"""Writes the Python code that runs the rules."""
