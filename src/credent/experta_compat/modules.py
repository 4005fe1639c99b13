"""A `credent.x` for each `experta.x`, so that every import changes in the same way."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from types import ModuleType

from credent.experta_compat.stock import experta

#: Credent replaces some of the names in these. `credent.engine` is a package of its own.
_CHANGED = (
    "conditionalelement", "deffacts", "fact", "fieldconstraint", "operator", "rule",
    "shortcuts",
)  # fmt: skip

_UNCHANGED = (
    "abstract", "activation", "agenda", "factlist", "matchers", "pattern", "strategies", "utils",
    "watchers",
)  # fmt: skip


def counterparts(replaced: Mapping[str, object]) -> dict[str, ModuleType]:
    """Register the modules, with Credent's objects in the place of Experta's of the same name."""
    modules = {name: getattr(experta, name) for name in _UNCHANGED}
    for name in _CHANGED:
        stock, module = getattr(experta, name), ModuleType(f"credent.{name}")
        public = (each for each in vars(stock) if each == "__all__" or not each.startswith("_"))
        vars(module).update({each: replaced.get(each, getattr(stock, each)) for each in public})
        modules[name] = module
    sys.modules.update({f"credent.{name}": module for name, module in modules.items()})
    # Or importing one would load it again, and put the copy in Experta's own package.
    for name in [name for name in sys.modules if name.startswith("experta.matchers.")]:
        sys.modules[name.replace("experta", "credent", 1)] = sys.modules[name]
    return modules
