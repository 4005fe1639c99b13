"""Truth maintenance: what was told, and the certainties that follow."""
