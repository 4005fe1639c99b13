"""Imports Experta for all other modules, and leaves the process as it found it.

An Experta that is installed brings frozendict 1.2, which reads `collections.Mapping`, gone since
Python 3.10. Experta also calls `logging.basicConfig()`, which does nothing while the root logger
has a handler.
"""

import collections
import collections.abc
import logging
import sys
from importlib.util import find_spec

if "experta" not in sys.modules:
    # An attempt that failed leaves submodules behind, which the new package would not find.
    for _name in [name for name in sys.modules if name.startswith("experta.")]:
        del sys.modules[_name]
    # A plain folder that happens to be called `experta` has no origin.
    if not getattr(find_spec("experta"), "origin", None):
        import credent_bundled

        sys.path += credent_bundled.__path__

_had_mapping = hasattr(collections, "Mapping")
_placeholder = logging.NullHandler()
vars(collections).setdefault("Mapping", collections.abc.Mapping)
logging.root.addHandler(_placeholder)
try:
    # `import experta` alone would hide an ImportError.
    import experta.engine
    import experta.operator
    import experta.shortcuts
finally:
    logging.root.removeHandler(_placeholder)
    if not _had_mapping:
        vars(collections).pop("Mapping", None)

__all__ = ["experta"]
