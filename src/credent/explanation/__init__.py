"""Proofs, what-ifs and sensitivity. They read a result or an engine, and never change it."""
