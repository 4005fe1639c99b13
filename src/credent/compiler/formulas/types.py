"""The type of an expression, and the operation that suits the types of its operands."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from credent.compiler.inputs import InputSchema
from credent.errors import CredentError
from credent.model.inputs import ONE_OF
from credent.model.statements import spell_token
from credent.values.kinds import ANY, LIST, NUMBER, TAKEN_AS, TEXT, as_text, kind_of_value
from credent.values.operations import OPERATIONS, Operation, list_of

RECORD, NULL = "record", "null"

#: Values that are of no kind here, such as a host's own objects, keep Python's operators.
SIGNS: dict[str, Callable[[Any, Any], Any]] = {
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    **{"==": operator.eq, "!=": operator.ne, "^": operator.pow},
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv},
}

_NUMBERS = frozenset({int, float})


class Type(NamedTuple):
    kind: str
    #: Of a list.
    item: Type | None = None
    #: The input that it comes from, for a `one of` and for a record.
    input: str = ""
    choices: tuple[Any, ...] = ()
    #: It is worked out from a private input.
    is_private: bool = False
    #: It may hold digits that are only rounding.
    is_computed: bool = False
    #: It is a ramp, which may stand as a condition.
    is_degree: bool = False

    def __str__(self) -> str:
        return self.kind if self.item is None else list_of(self.item.kind)


def type_of_input(inputs: InputSchema, name: str) -> Type:
    declared = inputs.declared[name]
    own = Type(declared.kind, is_private=declared.private)
    if name in inputs.fields:
        own = own._replace(kind=RECORD, input=name)
    elif declared.kind == ONE_OF:
        kind, *others = set(map(kind_of_value, declared.choices))
        own = own._replace(kind=ANY if others else kind, input=name, choices=declared.choices)
    return Type(LIST, own, is_private=declared.private) if declared.is_list else own


def common_type(one: Type, other: Type) -> Type | None:
    """That of a value which may be of either. None if they have none."""
    if NULL in (one.kind, other.kind):
        either = other if one.kind == NULL else one
    elif one.item and other.item:
        item = common_type(one.item, other.item)
        if item is None:
            return None
        either = Type(LIST, item)
    elif (one.kind, one.input) == (other.kind, other.input):
        either = one._replace(is_degree=one.is_degree and other.is_degree)
    elif {LIST, RECORD} & {one.kind, other.kind} or not (
        one.kind == other.kind or ANY in (one.kind, other.kind)
    ):
        return None
    else:
        either = Type(one.kind if one.kind == other.kind else ANY)
    return either._replace(
        is_private=one.is_private or other.is_private,
        is_computed=one.is_computed or other.is_computed,
    )


def operation_for(name: str, types: Sequence[Type]) -> Operation | None:
    """Where an operand's kind is not known, the operation chooses each time that it runs."""
    kinds = tuple(map(str, types))
    fitting = [
        each
        for each in OPERATIONS[name]
        if len(each.operands) == len(kinds) and all(map(_fits, kinds, each.operands))
    ]
    if not fitting or {ANY, list_of(ANY)}.isdisjoint(kinds) or name == "count":
        return fitting[0] if fitting else None
    if kinds == (ANY, ANY) and name in ("<", "<=", ">", ">="):
        # A word where a number was expected is a mistake, and must not be sorted by its letters.
        fitting = [each for each in fitting if TEXT not in each.operands]
    result = fitting[0].result if len({each.result for each in fitting}) == 1 else ANY
    return Operation(kinds, result, _choosing(name, fitting), fitting[0].may_be_missing)


def wrong_operands(name: str, types: Sequence[Type], text: str) -> CredentError:
    ways = dict.fromkeys(f"({', '.join(each.operands)})" for each in OPERATIONS[name])
    given = ", ".join(map(str, types))
    hint = f'"{name}" takes {" or ".join(ways)}'
    if any(each.kind == NULL for each in types):
        hint = "to test for a missing value, write known(x)"
    return CredentError(f'in {text}, "{name}" cannot take ({given})', hint=hint)


def _fits(given: str, wanted: str) -> bool:
    if given.startswith(LIST) or wanted.startswith(LIST):
        both = given.startswith(LIST) and wanted.startswith(LIST)
        return given == wanted or (both and list_of(ANY) in (given, wanted))
    return given in (wanted, ANY)


def _choosing(name: str, operations: Sequence[Operation]) -> Callable[..., Any]:
    on_numbers = next((o.function for o in operations if set(o.operands) == {NUMBER}), None)
    takers = [[_taker(kind, name) for kind in each.operands] for each in operations]

    def operate(*operands: Any) -> Any:
        if on_numbers and _NUMBERS.issuperset(map(type, operands)):
            return on_numbers(*operands)
        attempts = []
        for operation, takes in zip(operations, takers):
            taken = [take(operand) for take, operand in zip(takes, operands)]
            if None not in taken:
                return operation.function(*taken)
            attempts.append((taken.count(None), taken.index(None), operation))
        if name in SIGNS and not all(map(_has_a_kind, operands)):
            return SIGNS[name](*operands)
        _, at, operation = min(attempts, key=operator.itemgetter(0))
        raise TypeError(_misfit(operands[at], operation.operands[at]))

    return operate


def _taker(kind: str, name: str) -> Callable[[Any], Any]:
    if kind.startswith(LIST):
        take = TAKEN_AS[kind.rpartition(" ")[2]]
        return lambda items: None if None in (taken := [*map(take, items)]) else taken
    if kind == TEXT and name not in SIGNS:
        # A postcode in a sentence is a number, and `startswith` should still read it.
        return lambda value: as_text(value) if type(value) in _NUMBERS else TAKEN_AS[TEXT](value)
    return TAKEN_AS[kind]


def _has_a_kind(value: Any) -> bool:
    return any(take(value) is not None for take in TAKEN_AS.values())


def _misfit(value: Any, kind: str) -> str:
    if kind.startswith(LIST):
        kind = kind.rpartition(" ")[2]
        value = next(each for each in value if TAKEN_AS[kind](each) is None)
    text = spell_token(value) if isinstance(value, str) else as_text(value)
    return f"{'a record' if value == {} else text} is not {'text' if kind == TEXT else f'a {kind}'}"
