"""Code that matches one fact against one pattern."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from credent.compiler.pattern_index import CERTAINTY, is_projection, literals_of
from credent.compiler.source import Function, Source, key_of, row_of
from credent.experta_compat.facts import ATOMIC, Form, check_fact, defaulted_fields, freeze
from credent.model.patterns import Pattern
from credent.model.statements import FieldName, Variable, field_path, in_field_order
from credent.values.numbers import plain_number


def row_maker(pattern: Pattern) -> Function:
    """`row(id, element, item)`: `(id, element, *values)` if an item that the index gave fits."""
    source = Source("row", "id, element, item")
    optional = defaulted_fields(pattern.kind) if pattern.plain else {}
    indexed = literals_of(pattern, but=optional)
    pairs = list(zip(pattern.places, pattern.terms))
    if pattern.certainty:
        pairs.append((CERTAINTY, pattern.certainty))
    bound: set[Variable] = set()
    for field, term in pairs:
        if field in indexed and indexed[field] is term:
            continue
        value = _value(source, field_path(field), field_path(field)[0] in optional)
        if isinstance(term, Variable) and term not in bound:
            bound.add(term)
            source.line(f"{source.name('v', term)} = {value}")
        else:
            literal = not isinstance(term, Variable)
            wanted = source.constant("literal", term) if literal else source.name("v", term)
            source.line(f"if not {wanted} == {value}:\n    return None")
    for variable, check in pattern.checks:
        call = f"{source.constant('check', check)}({source.name('v', variable)})"
        source.line(f"if not {call}:\n    return None")
    for name in (source.name("v", variable) for variable in pattern.tokens):
        source.given(plain_number=plain_number)
        source.line(f"if type({name}) is not str:\n    {name} = plain_number({name})")
    values = [source.name("v", variable) for variable in pattern.variables]
    source.line(f"return {row_of(['id', 'element', *values])}")
    return source.function()


def view_key(pattern: Pattern, fields: tuple[FieldName, ...]) -> Function:
    """`key(values, row)`, for statements with these fields. A projection needs no row."""
    source = Source("key", "values, row")
    if pattern.kind and is_projection(pattern, fields):
        parts = [f"values[{fields.index(field)}]" for field in pattern.fields]
    else:
        parts = [f"row[{at}]" for at, _ in enumerate(pattern.variables, 2)]
    unnamed = ((at, name) for at, name in enumerate(fields) if name not in pattern.places)
    rest = (f"({source.constant('field', name, (name,))}, values[{at}])" for at, name in unnamed)
    source.line(f"return {key_of([*parts, row_of(rest)] if pattern.kind else parts)}")
    return source.function()


def opener(
    form: Form, given: Sequence[FieldName], projections: Sequence[tuple[object, Pattern]]
) -> Function:
    """`open(fact, id)` checks a fact of this form, and gives its content and its plainest rows.

    Each row is paired with the object that its pattern was.
    """
    source = Source("open", "fact, id")
    source.given(check=check_fact, atomic=ATOMIC)

    def values(fields: Iterable[FieldName]) -> list[str]:
        return [source.name("v", field) for field in fields]

    source.line(f"{row_of(values(given))} = fact.values()")
    unusual = " or ".join(f"type({value}) not in atomic" for value in values(form.names))
    source.line(f"if {form.is_validated or unusual or False}:\n    check(fact)")
    rows = (
        f"({source.constant('memory', owner)}, {row_of(['id', 'fact', *values(pattern.fields)])})"
        for owner, pattern in projections
    )
    source.line(f"return {key_of(values(in_field_order(form.names)))}, [{', '.join(rows)}]")
    return source.function()


def _value(source: Source, steps: Sequence[FieldName], defaulted: bool) -> str:
    value = "item" + "".join(f"[{source.constant('field', step, (step,))}]" for step in steps)
    if len(steps) == 1 and not defaulted:
        return value
    source.given(freeze=freeze)
    source.line(f"try:\n    value = {value}\nexcept (LookupError, TypeError):\n    return None")
    return "freeze(value)"
