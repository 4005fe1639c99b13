"""How `credent ask` words a question about an input, and what a reply to one means."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from attrs import evolve

from credent.model.expressions import spell_value
from credent.model.inputs import ONE_OF, Input
from credent.values.kinds import DATE, TEXT, TIME, as_text
from credent.values.numbers import as_number
from credent.values.terms import fold_term

if TYPE_CHECKING:
    from credent.interview.questions import Question

_SKIPS = ("", "skip", "unknown")
_FORMS = {DATE: "date as 2026-01-31", TIME: "time as 2026-01-31T09:30"}


def menu(wanted: Input) -> list[str]:
    """Numbered choices. Where a choice is itself a number, the prompt lists them instead."""
    if wanted.is_list or any(as_number(each) is not None for each in wanted.choices):
        return []
    return [f"  {number}. {choice}" for number, choice in enumerate(wanted.choices, 1)]


def prompt(question: Question, wanted: Input) -> str:
    notes = [f"1 to {len(wanted.choices)}, or the choice" if menu(wanted) else _form(wanted)]
    if wanted.is_list:
        fields = ", ".join(each.name for each in question.fields)
        form = f"each item's {fields}, with semicolons" if fields else f"{wanted.type}, with commas"
        notes = [f"{form} between, or none"]
    if not wanted.is_required:
        default = "" if wanted.default is None else f" for {spell_value(wanted.unless_given)}"
        notes.append(f"Enter{default or ' to skip'}")
    form = f"({'; '.join(notes)})"
    return f"{question.text} {form}" if question.text else f"{wanted.name} {form}?"


def help_for(question: Question, wanted: Input) -> list[str]:
    if not wanted.is_list:
        return ["Give its value. Put it in quotes if it is a word such as help or skip."]
    if not question.fields:
        return ['Give the items with commas between them, and quotes as in "a, b". Or say none.']
    return [
        "Give the items with semicolons between them, or a list in JSON. Or say none.",
        "An item has these fields, with commas between them, in this order or as name=value:",
        *(
            f"  {each.name} ({_form(each)}{'; optional' * (not each.is_required)})"
            for each in question.fields
        ),
    ]


def is_choice(wanted: Input | None, reply: str) -> bool:
    return wanted is not None and fold_term(reply) in map(fold_term, map(str, wanted.choices))


def meant(wanted: Input, reply: str) -> Any:
    """What to give `Interview.answer`."""
    if is_choice(wanted, reply):
        return reply
    if fold_term(reply) in _SKIPS:
        return None
    if wanted.is_list:
        return reply
    numbered = {str(number): each for number, each in enumerate(wanted.choices, 1)}
    if menu(wanted) and reply in numbered:
        return numbered[reply]
    # Only the quotes are taken off here, and `null` is a word like any other.
    return evolve(wanted, kind=TEXT).written(reply) or reply


def _form(wanted: Input) -> str:
    ends = zip(("from", "to"), (wanted.low, wanted.high))
    limits = (f"{word} {as_text(end)}" for word, end in ends if end is not None)
    kind = wanted.type if wanted.is_list or wanted.kind == ONE_OF else wanted.kind
    return " ".join([_FORMS.get(kind, kind), *limits])
