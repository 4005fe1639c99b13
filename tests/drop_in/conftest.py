import pytest

import credent
from credent.experta_compat.stock import experta
from credent.runtime.agenda import matcher, working_memory


@pytest.fixture(params=[credent, experta], ids=["credent", "experta"])
def x(request):
    """The library under test. Stock Experta takes the same test, which checks what it expects."""
    return request.param


@pytest.fixture
def as_if_large(monkeypatch):
    """A small program takes the paths of one with many facts."""
    monkeypatch.setattr(working_memory, "FREQUENT", 1)
    monkeypatch.setattr(matcher, "_PROMPT", 2)
    monkeypatch.setattr(matcher, "_SWEEP_AFTER", 3)
