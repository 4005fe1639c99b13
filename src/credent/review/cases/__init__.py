"""A trail as cases: each consultation, each engine's session and each scored row."""
