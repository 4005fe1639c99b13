"""Builds inference rules, LETs and action rules from the structure that the grammar finds."""

from __future__ import annotations

from operator import itemgetter
from typing import Any

from attrs import evolve

from credent.language.declarations import LET, Declared, check_name
from credent.language.entries import RuleEntry
from credent.language.expression_lexer import is_comparison, is_expression
from credent.language.expressions import as_condition, read_expression
from credent.language.grammar import MAX_NESTING, Misplaced, structure, syntax_error
from credent.language.lexer import Sentence, lex_rule, read_sentence
from credent.language.lines import Lexeme, Span
from credent.language.notes import CF_VARIABLE, EVIDENCE, PARENTHESES, Note, certainties, read_notes
from credent.language.settings import Settings
from credent.language.strict import (
    USE_BRACKETS,
    check_beside_data,
    check_choices,
    check_condition,
    check_expression,
    check_outcome,
)
from credent.model.conditions import (
    ALWAYS,
    And,
    Computed,
    Condition,
    Not,
    Or,
    Unknown,
    comparisons_in,
)
from credent.model.expressions import Apply, Name
from credent.model.probabilities import Conditional
from credent.model.rules import Action, Assert, Assignment, Call, Effect, Halt, Inference, Retract
from credent.model.statements import trim
from credent.values.regexes import regex

AnyRule = Inference | Conditional | Assignment | Action

#: What holds for a whole rule, whether it is noted before THEN or after any of the outcomes.
_OPTIONS = ("salience", "threshold", "fixed")
_OF_A_CONCLUSION = (*EVIDENCE, "probability", "reason", *_OPTIONS)

_CF_IN_PARENTHESES = regex(PARENTHESES)
_KIND = itemgetter(0)
_LET = regex(LET)
_CALL = regex(r"([^\W\d][\w.-]*)\s*(?:\((.*)\))?")


class RuleReader:
    """Reads the rules of one file, one at a time."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._declared = settings, settings.declared or Declared()
        self._checks_choices = settings.is_strict and bool(self._declared.choices)
        self._sentences: dict[str, Sentence] = {}
        # Rules repeat each other's parts, and each is read and checked only the first time.
        self._conditions: dict[tuple[str, str], Condition] = {}
        self._notes: dict[tuple[Any, ...], Note] = {}
        self._checked_outcomes: set[tuple[str, str]] = set()
        self._lexemes: list[Lexeme] = []
        self._options: Note = {}

    def read(self, entry: RuleEntry, name: str) -> list[AnyRule]:
        """A rule for each conclusion, and one action rule for all the actions."""
        self._options = {}
        nodes = self._parse(entry).children
        premise = ALWAYS if entry.is_default else self._condition(nodes[0], 0)
        nodes = nodes if entry.is_default else nodes[1:]
        if self._checks_choices:
            check_choices(premise, self._declared, entry.lines[0])
        rules: list[AnyRule] = []
        effects: list[Effect] = []
        for node in nodes:
            for part in self._outcomes(node, name, premise, entry):
                if isinstance(part, AnyRule):
                    rules.append(part)
                else:
                    effects.append(part)
        if effects:
            rules.append(Action(name, premise, tuple(effects), place=entry.place))
        if self._options and any(isinstance(rule, Conditional) for rule in rules):
            raise entry.lines[0].error(f"a rule with a probability takes no {min(self._options)}")
        if self._options and entry.is_default:
            raise entry.lines[0].error(f"a default takes no {min(self._options)}: it comes last")
        if self._options.pop("fixed", False):
            rules = [evolve(r, fixed=True) if isinstance(r, Inference) else r for r in rules]
        return [evolve(rule, **self._options) for rule in rules] if self._options else rules

    def _parse(self, entry: RuleEntry) -> Any:
        if not entry.has_then:
            hint = f"a rule reads: IF ... THEN ...; if this is a fact, {USE_BRACKETS}"
            raise entry.lines[0].error("the rule has no THEN", hint)
        self._lexemes = lex_rule(entry.lines, self._settings.declared)
        try:
            return structure(tuple(map(_KIND, self._lexemes)), "rule")
        except Misplaced as misplaced:
            raise syntax_error(self._lexemes, misplaced.position) from None

    def _condition(self, node: Any, depth: int) -> Condition:
        if depth > MAX_NESTING:
            cause = f"the premise is nested more than {MAX_NESTING} levels deep"
            raise self._lexemes[0].span.error(cause, "give its inner parts rules of their own")
        first, *notes = node.children
        match node.data:
            case "simple" if not notes:
                span = self._lexemes[first.value].span
                if (condition := self._conditions.get(span[:2])) is None:
                    condition = self._conditions[span[:2]] = self._simple_condition(span, notes)
                return condition
            case "any" | "all":
                parts = tuple([self._condition(part, depth) for part in node.children])
                return Or(parts) if node.data == "any" else And(parts)
            case "negation":
                return Not(self._condition(first, depth + 1))
            case "group":
                self._premise_note(notes, (), "a group")
                return self._condition(first, depth + 1)
            case "unknown":
                self._premise_note(notes, (), "UNKNOWN")
                if (span := self._span(first)).text in self._declared:
                    return Not(Computed(Apply("known", (Name(span.text),))))
                if self._is_expression(span):
                    cause = f"UNKNOWN takes a sentence, and {span} is a comparison"
                    raise span.error(cause, USE_BRACKETS)
                return Unknown(self._condition_sentence(span).pattern)
        return self._simple_condition(self._span(first), notes)

    def _simple_condition(self, span: Span, notes: list[Any]) -> Condition:
        if self._is_expression(span):
            self._premise_note(notes, (), "a comparison")
            return read_condition(span, self._declared, self._settings.is_strict)
        pattern, denied = self._condition_sentence(span)
        note = self._premise_note(notes, (CF_VARIABLE,), "a condition") if notes else {}
        if certainty := note.get(CF_VARIABLE):
            if denied:
                hint = 'leave out the "not", and test for a negative certainty'
                raise span.error(f"{span} cannot name its certainty", hint)
            return evolve(pattern, certainty=certainty)
        return Not(pattern) if denied else pattern

    def _is_expression(self, span: Span) -> bool:
        declared = self._settings.declared
        return is_comparison(span) if declared is None else is_expression(span, declared)

    def _condition_sentence(self, span: Span) -> Sentence:
        if "(" in span.bare and _CF_IN_PARENTHESES.search(span.bare):
            hint = f"tell the certainty with the fact, or {USE_BRACKETS}"
            raise span.error(f"a condition takes no cf, but {span} has one", hint)
        if self._settings.is_strict:
            check_condition(span)
            if self._declared:
                check_beside_data(span, self._declared)
        return self._sentence(span)

    def _outcomes(
        self, node: Any, name: str, premise: Condition, entry: RuleEntry
    ) -> list[AnyRule | Effect]:
        first, *notes = node.children
        span, kind = self._span(first), node.data
        if kind == "assignment":
            return [self._assignment(span, notes, name, premise, entry)]
        if self._settings.is_strict and kind != "call" and span[:2] not in self._checked_outcomes:
            check_outcome(span, name)
            if self._declared:
                check_beside_data(span, self._declared, is_outcome=True)
            self._checked_outcomes.add(span[:2])
        match kind:
            case "halt":
                self._note(notes, _OPTIONS, "HALT")
                return [Halt()]
            case "call":
                self._note(notes, _OPTIONS, "CALL")
                return [_read_call(span, self._declared)]
            case "retraction":
                note = self._note(notes, ("source", *_OPTIONS), "RETRACT")
                return [Retract(self._sentence(span).pattern, note.get("source"))]
        note = self._note(notes, _OF_A_CONCLUSION, "a conclusion")
        if kind == "assertion" and "reason" in note:
            raise span.error("ASSERT takes no reason", "a reason follows a conclusion or a LET")
        pattern, denied = self._sentence(span)
        if "probability" in note:
            if kind == "assertion":
                raise span.error("ASSERT takes no probability")
            said = Not(pattern) if denied else pattern
            return [Conditional(name, premise, said, note["probability"], entry.place)]
        cfs, source = certainties(note, self._settings), note.get("source")
        if denied:
            cfs = tuple([-cf or 0.0 for cf in cfs])
        if kind == "assertion":
            return [Assert(pattern, sum(cfs), source)]
        place, reason = entry.place, note.get("reason")
        return [Inference(name, premise, pattern, cf, source, 0, None, place, reason) for cf in cfs]

    def _assignment(
        self, span: Span, notes: list[Any], name: str, premise: Condition, entry: RuleEntry
    ) -> Assignment:
        opening = _LET.match(span.bare)
        assert opening is not None
        check_name(output := opening["output"], span.place)
        expression = read_expression(formula := span.cut(opening.end()), self._declared)
        if self._settings.is_strict:
            check_expression(formula, [])
        reason = self._note(notes, ("reason", *_OPTIONS), "LET").get("reason")
        name = name or default_name(output)
        return Assignment(name, premise, output, expression, place=entry.place, reason=reason)

    def _premise_note(self, notes: list[Any], keys: tuple[str, ...], owner: str) -> Note:
        ends_premise = bool(notes) and self._lexemes[notes[-1].value + 1].kind == "THEN"
        return self._note(notes, keys + _OPTIONS if ends_premise else keys, owner)

    def _note(self, notes: list[Any], keys: tuple[str, ...], owner: str) -> Note:
        """What the notes say. Whatever is meant for the whole rule is kept for that."""
        if not notes:
            return {}
        written: tuple[Any, ...] = (keys,)
        for token in notes:
            written += self._lexemes[token.value].span[:2]
        if (note := self._notes.get(written)) is None:
            spans = [*map(self._span, notes)]
            note = self._notes[written] = read_notes(spans, self._settings, keys, owner)
        for key in _OPTIONS:
            if key in note and self._options.setdefault(key, note[key]) != note[key]:
                cause = f"a rule has one {key}, but this has {self._options[key]} and {note[key]}"
                raise self._span(notes[0]).error(cause, "split it into two rules")
        return note

    def _sentence(self, span: Span) -> Sentence:
        sentence = self._sentences.get(span.text)
        if sentence is None:
            sentence = self._sentences[span.text] = read_sentence(span)
        return sentence

    def _span(self, token: Any) -> Span:
        return self._lexemes[token.value].span  # type: ignore[no-any-return]


def default_name(output: str) -> str:
    return f"LET {output}"


def read_condition(span: Span, declared: Declared, is_strict: bool = True) -> Condition:
    """A condition that is an expression."""
    condition = as_condition(read_expression(span, declared, is_condition=True), declared)
    if is_strict:
        check_expression(span, comparisons_in(condition))
    return condition


def _read_call(span: Span, declared: Declared) -> Call:
    call = _CALL.fullmatch(trim(span.bare))
    if call is None:
        raise span.error(f"{span} is not a call", "write it like this: CALL notify(?who, urgent)")
    arguments, start = [], call.start(2)
    for part in call[2].split(",") if call[2] and call[2].strip() else ():
        argument = span.cut(start, start + len(part))
        is_name = argument.text in declared
        arguments.append(Name(argument.text) if is_name else _read_argument(argument, span))
        start += len(part) + 1
    return Call(call[1], tuple(arguments))


def _read_argument(argument: Span, call: Span) -> Any:
    is_sentence = trim(argument.text) and "(" not in argument.bare
    terms = read_sentence(argument).pattern.terms if is_sentence else ()
    if len(terms) != 1:
        cause = f"an argument is one word, number or variable, and {argument} is not"
        raise call.error(cause, "separate arguments with commas, and put several words in quotes")
    return terms[0]
