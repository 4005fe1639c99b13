"""Replay: runs recorded sessions again, and compares the results with the trail."""
