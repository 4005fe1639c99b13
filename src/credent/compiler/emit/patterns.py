"""Code that matches one fact against one pattern."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from credent.compiler.pattern_index import CERTAINTY, is_projection, literals_of, variable_fields
from credent.compiler.rule_plans import Alpha
from credent.compiler.source import Function, Source, key_of, row_of
from credent.compiler.vocabulary import Vocabulary
from credent.experta_compat.facts import (
    ATOMIC,
    Constraint,
    Fact,
    Form,
    check_fact,
    defaulted_fields,
    freeze,
    statement_of,
)
from credent.model.patterns import Pattern
from credent.model.statements import FieldName, Statement, Variable, field_path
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
        parts = [f"values[{fields.index(field)}]" for field in variable_fields(pattern)]
    else:
        parts = [f"row[{at}]" for at, _ in enumerate(pattern.variables, 2)]
    unnamed = ((at, name) for at, name in enumerate(fields) if name not in pattern.places)
    rest = (f"({source.constant('field', name, (name,))}, values[{at}])" for at, name in unnamed)
    source.line(f"return {key_of([*parts, row_of(rest)] if pattern.kind else parts)}")
    return source.function()


def row_from_values(source: Source, alpha: Alpha, values: Mapping[FieldName, str]) -> str:
    """An expression for the row of the fact `new`, whose values have these names, or for None."""
    pattern, bound, tests = alpha.pattern, dict[Variable, str](), []
    indexed = literals_of(pattern, but=defaulted_fields(pattern.kind))
    for field, term in indexed.items():
        # As the index of patterns compares them, for which a NaN is itself.
        literal = source.constant("literal", term)
        tests.append(f"({values[field]} is {literal} or {literal} == {values[field]})")
    pairs = [
        (f, t) for f, t in zip(pattern.places, pattern.terms) if indexed.get(f, pattern) is not t
    ]
    if pattern.tokens or not all(f in values and isinstance(t, Variable) for f, t in pairs):
        row = f"{source.constant('row_of', alpha.row)}(id, new, new)"
    else:
        for field, variable in pairs:
            if variable in bound:
                tests.append(f"{bound[variable]} == {values[field]}")
            bound.setdefault(variable, values[field])
        tests += [f"{source.constant('check', check)}({bound[v]})" for v, check in pattern.checks]
        row = row_of(["id", "new", *(bound[variable] for variable in pattern.variables)])
    return f"{row} if {' and '.join(tests)} else None" if tests else row


def locator(vocabulary: Vocabulary, kind: Any, *given: FieldName) -> Function:
    """`locate(fact)` checks a belief of this class, and gives its table, key, cf and source.

    It gives None for one with other fields than these.
    """
    source, form = Source("locate", "fact"), Form(kind, *given)
    schema = vocabulary.classes.get(form.kind)
    variables = tuple(map(Variable, _names(source, form.fields)))
    key = schema.key(Statement(variables, form.kind, form.fields)) if schema else None
    is_as_given = all(
        getattr(kind, method) is getattr(Fact, method)
        for method in ("__getitem__", "__missing__", "get")
    )

    def written(part: Any) -> str:
        if type(part) is tuple:
            return row_of(map(written, part))
        return part.name if isinstance(part, Variable) else source.constant("part", part)

    if schema is None or key is None or form.is_sentence or not is_as_given:
        source.given(names=given, check=check_fact, search=vocabulary.locate, of=statement_of)
        source.line("if tuple(fact) != names:\n    return None")
        source.line("check(fact)\ntable, key = search(of(fact), typed=True)")
        source.line("return table, key, fact.get('cf', 1.0), fact.get('source')")
        return source.function()
    source.line(f"if len(fact) != {len(given)}:\n    return None")
    values, optional = dict(zip(given, _names(source, given))), defaulted_fields(kind)
    for field, name in values.items():
        constant = source.constant("field", field, (field,))
        if optional:
            source.line(f"if {constant} not in fact:\n    return None")
        source.line(f"try:\n    {name} = fact[{constant}]\nexcept KeyError:\n    return None")
    source.line(f"if {doubt(source, form, values)}:\n    check(fact)")
    for field, name in zip(form.defaulted, _names(source, form.defaulted)):
        if callable(default := optional[field].default):
            source.given(freeze=freeze)
            source.line(f"{name} = freeze(fact[{source.constant('field', field, (field,))}])")
        else:
            source.line(f"{name} = {source.constant('default', freeze(default))}")
    cf = source.name("v", "cf") if "cf" in given else 1.0
    by = source.name("v", "source") if "source" in given else None
    source.line(f"return {written(schema.number)}, {written(key)}, {cf}, {by}")
    return source.function()


def doubt(source: Source, form: Form, values: Mapping[FieldName, str]) -> str:
    """A test of the values with these names. Only a fact that passes it needs `check`."""
    source.given(check=check_fact, atomic=ATOMIC, Constraint=Constraint)
    if form.is_nested or (form.is_validated and form.types is None):
        return "True"
    types = dict(form.types or ())
    tests = (
        f"type({value}) is not {source.constant('type', types[field])}"
        if field in types
        else f"type({value}) not in atomic and isinstance({value}, Constraint)"
        for field, value in values.items()
    )
    return " or ".join(tests) or "False"


def _names(source: Source, fields: Iterable[FieldName]) -> list[str]:
    return [source.name("v", field) for field in fields]


def _value(source: Source, steps: Sequence[FieldName], defaulted: bool) -> str:
    value = "item" + "".join(f"[{source.constant('field', step, (step,))}]" for step in steps)
    if len(steps) == 1 and not defaulted:
        return value
    source.given(freeze=freeze)
    source.line(f"try:\n    value = {value}\nexcept (LookupError, TypeError):\n    return None")
    return "freeze(value)"
