"""The compiler does once for a ruleset whatever does not depend on the facts."""
