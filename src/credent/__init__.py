"""A rule engine that reasons under uncertainty and shows its work."""
