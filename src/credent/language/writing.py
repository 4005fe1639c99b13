"""The model as rule language, which reads back as the same rules.

What only Python can say (classes of facts, TEST, EXISTS, FORALL and methods) is spelled for people
to read, and does not parse.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from attrs import evolve

from credent.errors import CredentError, Place, assert_never
from credent.files import is_table_name
from credent.language.captions import spell_captions
from credent.language.declarations import Declared
from credent.language.expression_lexer import is_expression
from credent.language.lexer import ACTIONS
from credent.language.lines import BULLETS, PUNCTUATION, keyword, read_line
from credent.language.reader import unused_name
from credent.language.rules import AnyRule, default_name
from credent.language.settings import SETTING
from credent.language.strict import check_beside_data, is_refused
from credent.model.conditions import (
    And,
    Computed,
    Condition,
    Exists,
    ForAll,
    Not,
    Or,
    Predicate,
    Unknown,
    with_leaves,
)
from credent.model.expressions import (
    Comparison,
    Name,
    spell_constant,
    spell_expression,
    spell_formula,
)
from credent.model.inputs import ONE_OF, Input
from credent.model.patterns import Pattern
from credent.model.probabilities import Conditional, Prior
from credent.model.rules import (
    Action,
    Assert,
    Assignment,
    Call,
    Effect,
    Halt,
    Inference,
    Method,
    ModelRule,
    Retract,
    Ruleset,
    Told,
    patterns_of,
)
from credent.model.statements import (
    FULL_STOPS,
    Quoted,
    is_literal,
    quote,
    spell_token,
    tokenize,
    trim,
    with_not,
    without_not,
)
from credent.values.regexes import regex

_ANY_CASE = frozenset({"if", "then", "and", "or", "cf"})
_CAPITALS = frozenset({*ACTIONS, "ELSE", "UNKNOWN", "EXISTS", "FORALL"})
_WORDS = regex(r"[^\s.,]+")
_QUOTED_WORD = regex(r'"(?:[^"\\]|\\.)*"')
_SYNTAX = regex(rf"""[#(){{}};:<>=≠≤≥{BULLETS}{"".join(PUNCTUATION)}]|,["“„«「'‘]""")
_UNSAFE_WORD = regex(r'[\["\]]|^\(*[?？؟]\w')
_NOT = regex(keyword("(?ai:not)"))
_LABEL = regex(r"(?ai:r|rule) ?\d[\w.]*")
_PLAIN_NAME = regex(r"\w[\w.-]*(?: [\w.-]+)*(?<!\.)")
_PLAIN_OPERAND = regex(r"[^\W\d]\w*")


def spell_ruleset(ruleset: Ruleset) -> str:
    """The text of a file: settings, rules and facts. A rule from a table cites its row."""
    if ruleset.has_data:
        declared = Declared.of(ruleset)
        ruleset = ruleset.with_rules(_apart_from(declared, rule) for rule in ruleset.rules)
    rules = [
        _spell_named(name, parts) + _citation(parts[0].place)
        for name, parts in _whole_rules(ruleset)
    ]
    priors, facts = (
        [*map(_spell_prior, ruleset.priors)],
        [_line_of(fact, ruleset) for fact in ruleset.facts],
    )
    inputs, captions = [*map(spell_input, ruleset.inputs)], [*spell_captions(ruleset)]
    sections = (list(_settings(ruleset)), inputs, priors, rules, captions, facts)
    return "\n".join("\n".join(lines) + "\n" for lines in sections if lines)


def spell_rule(rule: AnyRule) -> str:
    """One line: `R1: IF ... THEN ... {cf 0.6}`."""
    return _spell_named(rule.name, [rule])


def spell_rules(ruleset: Ruleset) -> dict[str, str]:
    """Each rule by its name, with all its outcomes."""
    return {name: _spell_named(name, parts) for name, parts in _whole_rules(ruleset)}


def spell_input(declared: Input) -> str:
    ends = zip(("from", "to"), (declared.low, declared.high))
    default = "[]" if declared.default == () else spell_constant(declared.default)
    options = [
        "optional" * declared.optional,
        "" if declared.default is None else f"default {default}",
        " ".join(f"{word} {spell_constant(end)}" for word, end in ends if end is not None),
        "private" * declared.private,
    ]
    kind = declared.type
    if declared.choices:
        kind = f"{kind.partition(ONE_OF)[0]}{ONE_OF} {', '.join(map(_operand, declared.choices))}"
    listed = ", ".join(filter(None, options))
    return f"INPUT {declared.name}: {kind}" + (f" {{{listed}}}" if listed else "")


def spell_fact(fact: Told) -> str:
    sentence = _sentence(tokenize(fact.sentence), may_deny=not is_literal(trim(fact.sentence)))
    return sentence + _note(cf=None if fact.cf == 1 else fact.cf, source=fact.source)


def spell_condition(condition: Condition) -> str:
    match condition:
        case Pattern():
            return _pattern(condition) + _note(cf=condition.certainty)
        case And(parts) | Or(parts) if len(parts) == 1:
            return spell_condition(parts[0])
        case And(parts):
            return " AND ".join(_grouped(part, (And, Or)) for part in parts) or "ALWAYS()"
        case Or(parts):
            return " OR ".join(_grouped(part, (Or,)) for part in parts) or "NEVER()"
        case Not(part):
            return f"NOT {_grouped(part, (And, Or))}"
        case Unknown(part):
            return f"UNKNOWN {spell_condition(part)}"
        case Exists(part):
            return f"EXISTS({spell_condition(part)})"
        case ForAll(each, must):
            return f"FORALL({spell_condition(each)}, {spell_condition(must)})"
        case Comparison():
            return spell_expression(condition, _operand, level=0)
        case Computed(expression):
            return spell_formula(expression, level=0)
        case Predicate():
            return str(condition)
        case _:
            assert_never(condition)


def _line_of(fact: Told, ruleset: Ruleset) -> str:
    """A line that gives an input stays as it is."""
    name, equals, _ = fact.sentence.partition("=")
    gives = equals and any(each.name == name.strip() for each in ruleset.inputs)
    return fact.sentence if gives else spell_fact(fact)


def _apart_from(declared: Declared, rule: ModelRule) -> ModelRule:
    """The rule, with quotes around the words by which a sentence would pass for an expression."""

    if not patterns_of(rule):
        return rule

    def kept(leaf: Any) -> Any:
        if not isinstance(leaf, Pattern) or leaf.kind or is_literal(_pattern(leaf)):
            return leaf
        if not reads_as_expression(leaf, declared):
            return leaf
        return evolve(leaf, terms=tuple(Quoted(t) if type(t) is str else t for t in leaf.terms))

    rule = evolve(rule, premise=with_leaves(rule.premise, kept))
    return evolve(rule, conclusion=kept(rule.conclusion)) if isinstance(rule, Inference) else rule


def reads_as_expression(sentence: Pattern, declared: Declared) -> bool:
    """Whether its words, as they are, would be taken for one or be refused as a slip."""
    try:
        span = read_line(str(sentence), Place(""))
        check_beside_data(span, declared)
    except CredentError:
        return True
    return is_expression(span, declared)


def short_name(table: str) -> str:
    """A table's name without its folder, on one line."""
    return " ".join(os.path.basename(table).split())


def _citation(place: Place | None) -> str:
    if place is None or not is_table_name(place.file):
        return ""
    return f"  # {short_name(place.file)}:{place.line}"


def _spell_prior(prior: Prior) -> str:
    return _affirmed_or_denied(prior.hypothesis) + _note(prior=prior.probability)


def _affirmed_or_denied(said: Pattern | Not) -> str:
    """A denial as `x is not y` where it can be, because NOT cannot stand after THEN."""
    denied = said.part if isinstance(said, Not) else None
    denial = with_not(denied.terms) if isinstance(denied, Pattern) else None
    return _sentence(denial, may_deny=True) if denial else spell_condition(said)


def _settings(ruleset: Ruleset) -> Iterator[str]:
    if ruleset.threshold is not None:
        yield f"THRESHOLD {_number(ruleset.threshold)}"
    for setting, definitions in (("TERM", ruleset.terms), ("SOURCE", ruleset.sources)):
        for name, value in definitions:
            yield f"{setting} {_name(name)} = {_number(value)}"
    if ruleset.measures is not None:
        yield f"MEASURES {ruleset.measures}"
    for attribute in ruleset.attributes:
        yield f"ATTRIBUTE {_pattern(attribute.subject)}"
    for alias, pattern in ruleset.aliases:
        yield f"ALIAS {alias if alias.isalnum() else quote(alias)} = {_pattern(pattern)}"


def _whole_rules(ruleset: Ruleset) -> Iterator[tuple[str, list[AnyRule]]]:
    """The parts of each rule under a name of its own, with both kinds of rule kept in order."""
    rules: dict[str, list[AnyRule]] = {}
    latest: dict[str, list[AnyRule]] = {}
    for rule in _interleaved(ruleset):
        parts = latest.get(rule.name)
        if parts is None or not _one_rule(parts[-1], rule):
            parts = latest[rule.name] = rules[unused_name(rule.name, rules)] = []
        parts.append(rule)
    return iter(rules.items())


def _interleaved(ruleset: Ruleset) -> Iterator[AnyRule]:
    """Each kind of rule in its order, one kind after another; but the parts of a rule together."""
    later = _merged(ruleset.assignments, ruleset.actions)
    yield from _merged(ruleset.inferences, list(later))
    yield from ruleset.conditionals


def _merged(first: Sequence[AnyRule], second: Sequence[AnyRule]) -> Iterator[AnyRule]:
    positions = {rule.name: at for at, rule in reversed(list(enumerate(second)))}
    done = 0
    for rule in first:
        reached = max(done, positions.get(rule.name, 0))
        yield from second[done:reached]
        done = reached
        yield rule
    yield from second[done:]


def _one_rule(first: AnyRule, second: AnyRule) -> bool:
    if isinstance(first, Conditional) or isinstance(second, Conditional):
        return first.premise == second.premise
    same_options = (first.salience, first.threshold) == (second.salience, second.threshold)
    return not isinstance(first, Action) and same_options and first.premise == second.premise


def _spell_named(name: str, parts: Sequence[AnyRule]) -> str:
    rule = parts[0]
    options = ""
    if not isinstance(rule, Conditional):
        options = _note(threshold=rule.threshold, salience=rule.salience or None)
    outcomes = "; ".join(outcome for part in parts for outcome in spell_outcomes(part))
    if isinstance(rule, Assignment) and rule.is_default:
        return outcomes if name == default_name(rule.output) else f"{_name(name)}: {outcomes}"
    return f"{_name(name)}: IF {spell_condition(rule.premise)}{options} THEN {outcomes}"


def spell_outcomes(rule: AnyRule) -> Iterable[str]:
    if isinstance(rule, Action):
        return map(_effect, rule.effects)
    if isinstance(rule, Conditional):
        return [_affirmed_or_denied(rule.conclusion) + _note(probability=rule.probability)]
    reason = rule.reason and Quoted(rule.reason)
    if isinstance(rule, Assignment):
        return [f"LET {rule.output} = {spell_formula(rule.expression)}{_note(reason=reason)}"]
    note = _note(cf=rule.cf, source=rule.source, reason=reason)
    return [_pattern(rule.conclusion) + note + " {fixed}" * rule.fixed]


def _effect(effect: Effect) -> str:
    match effect:
        case Assert(pattern, cf, source):
            return f"ASSERT {_pattern(pattern)}{_note(cf=None if cf == 1 else cf, source=source)}"
        case Retract(pattern, source):
            return f"RETRACT {_pattern(pattern)}{_note(source=source)}"
        case Call(function, arguments):
            return f"CALL {function}({', '.join(map(_operand, arguments))})"
        case Halt():
            return "HALT"
        case Method(rule):
            return f"{getattr(rule, '__name__', 'method')}()"
        case _:
            assert_never(effect)


def _grouped(condition: Condition, kinds: tuple[type, ...]) -> str:
    while isinstance(condition, (And, Or)) and len(condition.parts) == 1:
        condition = condition.parts[0]
    text = spell_condition(condition)
    return f"({text})" if isinstance(condition, kinds) else text


def _pattern(pattern: Pattern) -> str:
    return _sentence(pattern.terms) if pattern.kind is None else str(pattern)


def _sentence(tokens: Sequence[Any], may_deny: bool = False) -> str:
    """A sentence, with quotes or brackets wherever it would otherwise read as something else."""
    words = [_word(token) for token in tokens]
    if words[-1][-1] in FULL_STOPS:
        words[-1] = quote(tokens[-1])
    text = " ".join(words)
    if without_not(tokens) is None:
        checks = (_holds_syntax, _opens_syntax, is_refused)
        return f"[{text}]" if any(is_syntax(text) for is_syntax in checks) else text
    if not may_deny:
        return f"[{text}]"
    # Brackets would keep the `not` literal, so each troublesome word gets quotes instead.
    if isinstance(tokens[0], str) and _opens_syntax(text):
        words[0] = quote(tokens[0])
    return " ".join(quote(t) if _holds_syntax(word) else word for t, word in zip(tokens, words))


def _word(token: Any) -> str:
    if type(token) is Quoted or (isinstance(token, str) and _UNSAFE_WORD.search(token)):
        return quote(token)
    return spell_token(token)


def _holds_syntax(text: str) -> bool:
    text = _QUOTED_WORD.sub("_", text)
    has_keyword = any(w in _CAPITALS or w.lower() in _ANY_CASE for w in _WORDS.findall(text))
    return has_keyword or bool(_SYNTAX.search(text))


def _opens_syntax(text: str) -> bool:
    return bool(_NOT.match(text) or SETTING.match(text) or _LABEL.fullmatch(text))


def _operand(operand: Any) -> str:
    if isinstance(operand, str):
        plain = _PLAIN_OPERAND.fullmatch(operand) and not _holds_syntax(operand)
        return _word(operand) if plain and not _opens_syntax(operand) else quote(operand)
    return operand.name if isinstance(operand, Name) else spell_token(operand)


def _note(**values: Any) -> str:
    items = [
        f"{key} {_name(value) if isinstance(value, str) else _number(value)}"
        for key, value in values.items()
        if value is not None
    ]
    return f" {{{', '.join(items)}}}" if items else ""


def _name(name: str) -> str:
    plain = _PLAIN_NAME.fullmatch(name) and not (_holds_syntax(name) or SETTING.match(name))
    return name if plain and type(name) is not Quoted else quote(name)


def _number(number: object) -> str:
    return str(number).removesuffix(".0")
