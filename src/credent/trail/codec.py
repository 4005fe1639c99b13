"""The model of a ruleset, as format 1 stores it and hashes it.

The names on the left are the format's, and never change. Those of the model may.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import attrs

from credent.errors import CredentError
from credent.model import conditions, expressions, inputs, patterns, probabilities, rules
from credent.trail import values

#: Each stored name, with its class and its stored fields in order. A field is `stored=attribute`
#: where the two differ. These are the only classes that reading a trail ever builds.
_FORMAT_1: dict[str, tuple[type, str]] = {
    "Pattern": (patterns.Pattern, "terms kind fields certainty checks alias plain"),
    "And": (conditions.And, "parts"),
    "Or": (conditions.Or, "parts"),
    "Not": (conditions.Not, "part"),
    "Unknown": (conditions.Unknown, "part"),
    "Exists": (conditions.Exists, "part"),
    "ForAll": (conditions.ForAll, "each must"),
    "Predicate": (conditions.Predicate, "function"),
    "Arithmetic": (expressions.Arithmetic, "operator left right"),
    "Comparison": (expressions.Comparison, "operator left right"),
    "Stepwise": (expressions.StepwiseComparison, "operator left right"),
    "Computed": (conditions.Computed, "expression"),
    "Name": (expressions.Name, "name"),
    "Item": (expressions.Item, "name path"),
    "Apply": (expressions.Apply, "function arguments"),
    "Each": (expressions.Each, "function value item source test"),
    "Aggregate": (expressions.Aggregate, "function pattern value test"),
    "Input": (inputs.Input, "name kind is_list choices optional default low high private"),
    "Assignment": (rules.Assignment, "name premise output expression salience threshold reason"),
    "Prior": (probabilities.Prior, "hypothesis probability"),
    "Conditional": (probabilities.Conditional, "name premise conclusion probability"),
    "Attribute": (probabilities.Attribute, "subject"),
    "Inference": (rules.Inference, "name premise conclusion cf source salience threshold reason"),
    "Assert": (rules.Assert, "pattern cf source"),
    "Retract": (rules.Retract, "pattern source"),
    "Call": (rules.Call, "function arguments"),
    "Halt": (rules.Halt, ""),
    "Method": (rules.Method, "rule"),
    "Action": (rules.Action, "name premise effects salience threshold"),
    "Ruleset": (
        rules.Ruleset,
        "inferences actions threshold terms sources aliases measures"
        " priors conditionals attributes inputs assignments",
    ),
}

_ATTRIBUTES = {
    name: {field.partition("=")[0]: field.rpartition("=")[2] for field in fields.split()}
    for name, (_, fields) in _FORMAT_1.items()
}
_NAMES = {kind: name for name, (kind, _) in _FORMAT_1.items()}

#: The stored fields that hold an expression, whatever their class.
_EXPRESSIONS = frozenset({"expression", "value", "test"})


class HostCode:
    """Stands for a test or a function of which a trail has only the name."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self, *arguments: object, **named: object) -> object:
        raise CredentError(f"{self.__name__} is Python code, which is not in the trail")


def as_data(node: Any, class_name: Callable[[type], str] = values.class_name) -> Any:
    """A field that has its default is left out, and a constant is stored as its value."""
    if isinstance(node, type):
        return {"$class": class_name(node)}
    if callable(node):  # Before tuples, because a `@Rule` is one too.
        return {"$python": name_of(node)}
    if isinstance(node, tuple):
        return [as_data(each, class_name) for each in node]
    if isinstance(node, expressions.Constant):
        return as_data(node.value, class_name)
    if (name := _NAMES.get(type(node))) is None:
        return values.encode(node)
    data, fields = {"$": name}, attrs.fields_dict(type(node))
    for stored, attribute in _ATTRIBUTES[name].items():
        value, default = getattr(node, attribute), fields[attribute].default
        if default is attrs.NOTHING or value != default:
            data[stored] = as_data(value, class_name)
    return data


def from_data(data: Any, class_named: Callable[[str, bool], type]) -> Any:
    """The model again. `class_named` gets a class's name, and whether its facts are plain."""
    if isinstance(data, list):
        return tuple(from_data(each, class_named) for each in data)
    if not isinstance(data, dict):
        return data
    if "$python" in data:
        return HostCode(data["$python"])
    if "$class" in data:
        return values.Opaque("builtins.type", data["$class"])
    if "$" not in data:
        return values.decode(data)
    fields = {name: from_data(each, class_named) for name, each in data.items() if name != "$"}
    if data["$"] == "Pattern" and "kind" in fields:
        fields["kind"] = class_named(data["kind"]["$class"], fields.get("plain", False))
    for name in _EXPRESSIONS.intersection(fields):
        fields[name] = expressions.as_expression(fields[name])
    if data["$"] == "Apply":
        fields["arguments"] = tuple(map(expressions.as_expression, fields["arguments"]))
    if data["$"] == "Each":
        fields["source"] = expressions.as_expression(fields["source"])
    (kind, _), attributes = _FORMAT_1[data["$"]], _ATTRIBUTES[data["$"]]
    return kind(**{attributes[stored]: value for stored, value in fields.items()})


def name_of(function: object) -> str:
    return str(getattr(function, "__name__", type(function).__name__))
