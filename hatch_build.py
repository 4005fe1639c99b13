"""Puts Experta, unchanged and with its licence, in a folder of its own in the wheel.

Experta pins frozendict 1.2 and schema 0.6.7, so depending on it would downgrade both for every
other package. It runs on their current releases, so Credent depends on those instead.
"""

from importlib.metadata import distribution
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

FOLDER = "credent_bundled"


class BundleExperta(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        for file in distribution("experta").files or ():
            if file.suffix == ".py":
                build_data["force_include"][str(file.locate())] = f"{FOLDER}/{file}"
            elif file.name == "LICENSE":
                build_data["force_include"][str(file.locate())] = f"{FOLDER}/experta/LICENSE"
