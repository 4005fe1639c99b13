import pytest

import credent
from credent.experta_compat.stock import experta


@pytest.fixture(params=[credent, experta], ids=["credent", "experta"])
def x(request):
    """The library under test. Stock Experta takes the same test, which checks what it expects."""
    return request.param
