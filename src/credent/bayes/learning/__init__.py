"""Rules from a table of examples."""
