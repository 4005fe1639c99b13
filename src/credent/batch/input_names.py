"""Matches the headings of a table, and the keys of the records in its cells, with inputs."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any

from credent.compiler.inputs import InputSchema, prefixes
from credent.errors import InvalidInput
from credent.model.inputs import name_key
from credent.values.near_misses import is_typo

#: How many different sets of keys are remembered.
_MOST_SHAPES = 1024
_WORD = re.compile(r"[^\W_]+")


class InputNames:
    """What a key may name: an input, or a record that holds some, such as `claim`."""

    def __init__(self, inputs: InputSchema) -> None:
        self._inputs = inputs
        self._by_key: dict[str, list[str]] = {}
        for name in dict.fromkeys(e for each in inputs.declared for e in (each, *prefixes(each))):
            self._by_key.setdefault(name_key(name), []).append(name)
        self.among = lru_cache(maxsize=_MOST_SHAPES)(self._among)

    def _among(self, record: str, keys: tuple[Any, ...]) -> dict[str, Any]:
        """The key for each name. `record` is the name of what has the keys, or "" for the table."""
        found: dict[str, Any] = {}
        for key in keys:
            if (name := self.named(f"{record}.{key}" if record else key)) is None:
                continue
            if found.setdefault(name, key) != key:
                cause = f'both "{found[name]}" and "{key}" give {name}'
                raise InvalidInput(cause, hint="keep one of the two")
        return found

    def named(self, key: str) -> str | None:
        names = self._by_key.get(name_key(key), [])
        if len(names) > 1 and key not in names:
            cause = f'"{key}" could be {" or ".join(names)}'
            raise InvalidInput(cause, hint="spell it as the rules do")
        return key if key in names else next(iter(names), None)

    def lacking(self, record: str, found: Collection[str]) -> list[str]:
        """The inputs of this record that none of these names is or holds."""
        inputs, opening = self._inputs, f"{record}." if record else ""
        owner = record if record in inputs.declared else inputs.owner_of(record)
        return [
            name
            for name in inputs.fields.get(owner, ())
            if name.startswith(opening) and not any(e in found for e in (name, *prefixes(name)))
        ]


def refuse_slips(record: dict[str, Any], schema: InputSchema) -> None:
    """A misspelt key would be passed over like any other, and its input get the default."""
    if len(schema.required) == len(schema.top):
        return
    fields = dict(record)
    for _ in range(max((name.count(".") for name in schema.top), default=0)):
        for path in [path for path, value in fields.items() if isinstance(value, dict)]:
            fields |= {f"{path}.{key}": value for key, value in fields.pop(path).items()}
    others = [path for path in fields if path not in schema.top]
    for name, each in schema.top.items():
        if name not in fields and not each.is_required and (slip := slip_for(name, others)):
            hint = f'did you mean "{name}"? If not, give that too, even as null'
            raise InvalidInput(f'no input is named "{slip}"', hint=hint)


def slip_for(name: str, keys: Iterable[str]) -> str | None:
    """The key that was probably meant to give this name: `claim_amount`, `amount` or `amuont`."""
    ends = [_WORD.findall(name_key(each)) for each in (name, name.rpartition(".")[2])]
    return next((key for key in keys for end in ends if _is_slip(key, end)), None)


def _is_slip(key: str, words: list[str]) -> bool:
    """Word by word, since a long shared start would make `claimant.name` like `claimant.email`."""
    own = _WORD.findall(name_key(key))
    is_alike = len(own) == len(words) and all(a == b or is_typo(a, b) for a, b in zip(own, words))
    return is_alike or "".join(own) == "".join(words)
