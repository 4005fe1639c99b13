"""Counts calls, which show the path that the work took without timing it."""

import sys
from collections import Counter
from contextlib import contextmanager


class Calls(Counter):
    def of(self, function):
        return self[function.__code__]

    def generated(self, name):
        """Of the generated functions with this name."""
        made = (code for code in self if code.co_filename.startswith(f"<credent {name} "))
        return sum(self[code] for code in made if code.co_name == name)


@contextmanager
def counting():
    calls, earlier = Calls(), sys.getprofile()

    def note(frame, event, argument):
        if event == "call":
            calls[frame.f_code] += 1

    sys.setprofile(note)
    try:
        yield calls
    finally:
        sys.setprofile(earlier)
