"""Code for an expression. Its types are checked as it is written."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from functools import reduce
from typing import Any, NamedTuple

from credent.compiler.formulas.failures import usable
from credent.compiler.formulas.types import (
    NULL,
    RECORD,
    SIGNS,
    Type,
    common_type,
    operation_for,
    type_of_input,
    wrong_operands,
)
from credent.compiler.inputs import InputSchema
from credent.compiler.source import Source
from credent.errors import CredentError, assert_never
from credent.model.expressions import (
    Aggregate,
    Apply,
    Arithmetic,
    Comparison,
    Constant,
    Each,
    Expression,
    Item,
    Name,
    needed_by,
    spell_formula,
)
from credent.model.inputs import not_a_choice
from credent.model.statements import Variable, as_token
from credent.values.arithmetic import cut, excess, within_limit
from credent.values.dates import DAY
from credent.values.kinds import (
    ANY,
    DATE,
    LIST,
    NUMBER,
    TAKEN_AS,
    TIME,
    YES_NO,
    alike,
    is_plain_word,
    kind_of_value,
)
from credent.values.near_misses import did_you_mean
from credent.values.operations import OPERATIONS, whole_days

#: Operations that are written as Python's own operators.
_INLINE: dict[Any, str] = {
    **{function: f"({{}} {sign} {{}})" for sign, function in SIGNS.items() if sign != "^"},
    **{operator.not_: "(not {})", whole_days: "({} - {}).days"},
}

_TOTALS = {"min": ANY, "max": ANY, "any": YES_NO, "all": YES_NO}


class Code(NamedTuple):
    """Python for a value. It may be run only after all its checks, in order, have been false."""

    text: str
    type: Type
    #: Each is true if the value is missing.
    checks: tuple[str, ...] = ()
    constant: Constant | None = None

    def unless_missing(self, text: str, missing: str = "None") -> str:
        return f"{missing} if {' or '.join(self.checks)} else {text}" if self.checks else text

    @property
    def whole(self) -> str:
        """The value, or None."""
        return self.unless_missing(self.text)

    @property
    def strength(self) -> str:
        """As a condition."""
        return self.unless_missing(
            self.text if self.type.is_degree else f"1.0 if {self.text} else -1.0", "0.0"
        )


class ExpressionWriter:
    """Inputs and LETs are read from the dictionary `named`, and variables from locals."""

    def __init__(
        self,
        source: Source,
        inputs: InputSchema | None = None,
        outputs: Mapping[str, Type] | None = None,
    ) -> None:
        """Without inputs it writes a plain comparison, whose words are tokens of any kind."""
        self._source, self._inputs, self._outputs = source, inputs, outputs or {}
        self._items: dict[str, Code] = {}
        self._locals = 0

    def code(self, expression: Expression) -> Code:
        match expression:
            case Variable():
                return Code(self._source.name("v", expression), Type(ANY))
            case Constant():
                return self._constant(expression.value)
            case Name():
                return self._named(expression.name)
            case Item(name, path):
                item = self._items[name]
                return self._field(item, f"{item.type.input}.{path}", name) if path else item
            case Arithmetic(sign, left, right) | Comparison(sign, left, right):
                return self._operation(sign, [self.code(left), self.code(right)], expression)
            case Apply():
                return self._application(expression)
            case Each():
                return self._operation(expression.function, [self._each(expression)], expression)
            case Aggregate():
                name = self._source.name("v", expression.variable)
                kind = _TOTALS.get(expression.function, NUMBER)
                text = f"{self._handed(usable, 'usable')}({name})"
                return Code(text, Type(kind, is_computed=True), (f"{name} is None",))
            case _:
                assert_never(expression)

    def value(self, expression: Expression) -> Code:
        """As a LET or a variable gets it."""
        code = self.code(expression)
        if not code.type.is_computed:
            return code
        return code._replace(text=f"{self._handed(within_limit, 'within_limit')}({code.text})")

    def condition(self, expression: Expression) -> Code:
        code = self.code(expression)
        return code if code.type.is_degree else self._as_truth(code, expression)

    def truth(self, expression: Expression) -> Code:
        return self._as_truth(self.code(expression), expression)

    def read(self, name: str) -> tuple[str, bool]:
        """The local that holds an input or a LET, and whether it may be missing."""
        return self._source.hoisted(
            "x", f"named[{self._source.constant('name', name, (name,))}]"
        ), True

    def _as_truth(self, code: Code, expression: Expression) -> Code:
        if code.type.kind == ANY:
            return self._operation("not", [self._operation("not", [code], expression)], expression)
        if code.type.kind not in (YES_NO, NULL):
            cause = f"{spell_formula(expression)} is a {code.type}, where a yes/no is needed"
            raise CredentError(cause, hint="compare it with something")
        return code

    def _constant(self, value: Any) -> Code:
        if value is None:
            return Code("None", Type(NULL), ("True",))
        value = as_token(value)
        kind = ANY if self._inputs is None and isinstance(value, str) else kind_of_value(value)
        return Code(self._handed(value, "literal"), Type(kind), (), Constant(value))

    def _named(self, name: str) -> Code:
        assert self._inputs is not None
        root = self._inputs.root_of(name)
        if name in self._outputs:
            kind = self._outputs[name]
        elif name in self._inputs.declared:
            kind = type_of_input(self._inputs, root)
        else:
            hint = did_you_mean(name, [*self._inputs.declared, *self._outputs])
            raise CredentError(
                f'unknown name "{name}"', hint=hint or "declare it with INPUT or LET"
            )
        local, may_be_missing = self.read(root)
        code = Code(local, kind, (f"{local} is None",) * may_be_missing)
        return code if root == name else self._field(code, name, root)

    def _field(self, holder: Code, name: str, written: str) -> Code:
        """A field of a record or, from a list of records, the list of those fields."""
        assert self._inputs is not None
        record = holder.type.item or holder.type
        if record.kind != RECORD or name not in self._inputs.declared:
            hint = did_you_mean(name, self._inputs.declared) or "declare it with INPUT"
            cause = f'{written} has no field "{name.removeprefix(f"{record.input}.")}"'
            raise CredentError(cause, hint=hint)
        owner = self._inputs.owners[name]
        if owner != record.input:
            holder = self._field(holder, owner, written)
        kind, key = type_of_input(self._inputs, name), self._handed(name[len(owner) + 1 :], "key")
        if holder.type.item is None:
            code, field = (
                Code(f"{holder.text}[{key}]", kind, holder.checks),
                self._inputs.declared[name],
            )
            return self._kept(code) if field.optional and field.default is None else code
        pick = self._handed(_flattened if kind.item else _plucked, "fields")
        listed = Type(LIST, kind.item or kind, is_private=kind.is_private)
        return Code(f"{pick}({holder.text}, {key})", listed, holder.checks)

    def _operation(self, name: str, operands: list[Code], written: Expression) -> Code:
        is_comparison = name in ("<", "<=", ">", ">=", "==", "!=")
        is_rough = any(each.type.is_computed for each in operands)
        if is_comparison:
            operands = self._comparable(operands[0], operands[1], name in ("==", "!="))
        types = [each.type for each in operands]
        operation = operation_for(name, types)
        if operation is None:
            raise wrong_operands(name, types, spell_formula(written))
        is_private = any(each.is_private for each in types)
        if name == "ramp" and is_private:
            cause = f"{spell_formula(written)} would give a private input away in the trail"
            raise CredentError(cause, hint="compare it with a few limits instead")
        texts, function = [each.text for each in operands], operation.function
        kinds = {each.kind for each in types}
        if name in ("==", "!=") and ANY in kinds and TIME not in kinds:
            is_word = any(each.constant and is_plain_word(each.constant.value) for each in operands)
            function = SIGNS[name] if is_word else alike if name == "==" else _unlike
        if is_comparison and is_rough and kinds == {NUMBER}:
            text = f"({self._handed(excess, 'excess')}({', '.join(texts)}) {name} 0)"
        elif function in _INLINE:
            text = _INLINE[function].format(*texts)
        else:
            text = f"{self._handed(function, 'function')}({', '.join(texts)})"
        is_computed = operation.result in (NUMBER, ANY) and not operation.is_exact
        kind = Type(operation.result, None, "", (), is_private, is_computed, name == "ramp")
        code = Code(text, kind, _checks(operands))
        return self._kept(code) if operation.may_be_missing else code

    def _comparable(self, left: Code, right: Code, is_equality: bool) -> list[Code]:
        """Quoted ISO text may be a date. A token and a computed value are cut to 15 digits."""
        sides, kinds = [], {left.type.kind, right.type.kind}
        needs_cutting = ANY in kinds and (left.type.is_computed or right.type.is_computed)
        for own, other in ((left, right), (right, left)):
            value = own.constant and own.constant.value
            if (
                own.constant
                and is_equality
                and other.type.choices
                and value not in other.type.choices
            ):
                raise not_a_choice(value, other.type.input, other.type.choices)
            if other.type.kind in (DATE, TIME) and (day := TAKEN_AS[other.type.kind](value)):
                own = self._constant(day)
            elif needs_cutting:
                text = f"{self._handed(_cut_token, 'cut')}({own.text})"
                own = self._constant(cut(value)) if own.constant else own._replace(text=text)
            sides.append(own)
        return sides

    def _application(self, call: Apply) -> Code:
        name, arguments = call.function, call.arguments
        if name in ("and", "or"):
            return self._logic(name, [*map(self.truth, arguments)])
        if name == "in":
            return self._membership(call)
        if name == "if" and len(arguments) == 3:
            return self._conditional(call)
        operands = [*map(self.code, arguments)]
        if name == "known" and len(operands) == 1:
            kind = Type(YES_NO, is_private=operands[0].type.is_private)
            return Code(f"(not ({' or '.join(operands[0].checks) or False}))", kind)
        if name not in OPERATIONS:
            hint = "it reads like if(test, a, b)" if name == "if" else "it reads like known(x)"
            raise CredentError(f"{spell_formula(call)} has the wrong number of parts", hint=hint)
        if name in ("min", "max") and len(operands) > 2:
            kind = self._common([each.type for each in operands], call)
            texts = ", ".join(each.text for each in operands)
            operands = [Code(f"[{texts}]", kind._replace(kind=LIST, item=kind), _checks(operands))]
        return self._operation(name, operands, call)

    def _logic(self, word: str, parts: Sequence[Code]) -> Code:
        """Three-valued, and it stops at the first part that decides it."""
        decisive, names = word == "or", [self._local("t") for _ in parts]
        decided = (f"({name} := {part.whole}) is {decisive}" for name, part in zip(names, parts))
        unsure = [f"{name} is None" for name, part in zip(names, parts) if part.checks]
        rest = f"None if {' or '.join(unsure)} else {not decisive}" if unsure else not decisive
        kind = Type(YES_NO, is_private=any(part.type.is_private for part in parts))
        code = Code(f"({decisive} if {' or '.join(decided)} else {rest})", kind)
        return self._kept(code)

    def _conditional(self, call: Apply) -> Code:
        test, (one, other) = self.truth(call.arguments[0]), map(self.code, call.arguments[1:])
        kind = self._common([one.type, other.type], call)
        kind = kind._replace(is_private=kind.is_private or test.type.is_private)
        code = Code(f"(({one.whole}) if {test.text} else {other.whole})", kind, test.checks)
        # Even without checks, which a line leaves out, so that it fails where a session does.
        return self._kept(code)

    def _membership(self, call: Apply) -> Code:
        wanted, *options = map(self.code, call.arguments)
        wanted = wanted if wanted.constant else self._kept(wanted)
        if len(options) == 1 and options[0].type.item:
            listed = self._kept(options[0])
            item = self._item_of(listed)
            test = self._operation("==", [wanted, item], call)
            text = f"any({test.text} for {item.text} in {listed.text})"
            return Code(text, test.type, _checks([wanted, listed]))
        tests = [self._operation("==", [wanted, option], call) for option in options]
        text = f"({' or '.join(test.text for test in tests)})"
        if all(
            o.constant and t.text == f"({wanted.text} == {o.text})" for o, t in zip(options, tests)
        ):
            values = frozenset(each.constant.value for each in options if each.constant)
            text = f"({wanted.text} in {self._handed(values, 'options')})"
        kind = Type(YES_NO, is_private=any(test.type.is_private for test in tests))
        return Code(text, kind, _checks(tests))

    def _each(self, each: Each) -> Code:
        """The list of values. An item is passed over if its own value or test is missing."""
        listed, outer = self._kept(self.code(each.source)), self._items
        if listed.type.item is None:
            cause = f"{spell_formula(each.source)} is a {listed.type}, where a list is needed"
            raise CredentError(cause)
        item = self._item_of(listed)
        self._items = {**outer, each.item: item}
        value, test = self.code(each.value), each.test and self.truth(each.test)
        self._items = outer
        clauses = [f"{value.text} for {item.text} in {listed.text}"]
        clauses += [f"if ({test.whole})"] if test else []
        clauses += [f"if not ({' or '.join(value.checks)})"] if value.checks else []
        is_private = any(part.type.is_private for part in (listed, value, test) if part)
        kind = Type(LIST, value.type, is_private=is_private)
        return Code(
            f"[{' '.join(clauses)}]", kind, _checks([listed, *map(self.code, needed_by(each))])
        )

    def _item_of(self, listed: Code) -> Code:
        assert listed.type.item is not None
        return Code(
            self._local("item"), listed.type.item._replace(is_private=listed.type.is_private)
        )

    def _common(self, types: Sequence[Type], written: Expression) -> Type:
        def both(one: Type, other: Type) -> Type:
            if (kind := common_type(one, other)) is None:
                raise CredentError(f"{spell_formula(written)} mixes a {one} with a {other}")
            return kind

        return reduce(both, types)

    def _kept(self, code: Code) -> Code:
        """In a local name, and checked: so it may be None, or be used twice."""
        if code.text.isidentifier():
            return code
        name = self._local("t")
        return Code(name, code.type, (*code.checks, f"({name} := {code.text}) is None"))

    def _local(self, stem: str) -> str:
        self._locals += 1
        return self._source.name(stem, self._locals)

    def _handed(self, value: Any, stem: str) -> str:
        return self._source.constant(stem, value)


def _checks(operands: Iterable[Code]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(check for each in operands for check in each.checks))


def _cut_token(value: Any) -> Any:
    return cut(value / DAY if isinstance(value, timedelta) else value)


def _unlike(left: Any, right: Any) -> bool:
    return not alike(left, right)


def _plucked(records: Iterable[Mapping[str, Any]], key: str) -> list[Any]:
    values = [*map(operator.itemgetter(key), records)]
    return [each for each in values if each is not None] if None in values else values


def _flattened(records: Iterable[Mapping[str, Any]], key: str) -> list[Any]:
    return [item for each in records for item in each[key] or ()]


class LineExpressionWriter(ExpressionWriter):
    """For a straight line. Its case has every required input, and it keeps each LET in a local."""

    def read(self, name: str) -> tuple[str, bool]:
        assert self._inputs is not None
        if name in self._outputs:
            return self._source.name("let", name), True
        (local, _), declared = super().read(name), self._inputs.top[name]
        return local, declared.optional and declared.default is None
