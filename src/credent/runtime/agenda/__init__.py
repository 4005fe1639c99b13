"""Working memory, and the matching of action rules."""
