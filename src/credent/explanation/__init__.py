"""Proofs, what-ifs, backward chaining and tools for rule authors. They read and never change."""
