"""The page on which people consult the rules. Its script builds the fields from data."""

from __future__ import annotations

import json
import os
from functools import cache
from typing import Any

from markupsafe import Markup

from credent.compiler.captions import questions_of
from credent.compiler.program import Program, compiled
from credent.errors import CredentError
from credent.interview.form import Questionnaire
from credent.interview.questions import Question
from credent.model.inputs import Input
from credent.model.rules import Ruleset
from credent.pages import as_script, asset, render_page
from credent.values.kinds import TEXT, as_text
from credent.values.terms import TERMS, term_for


@cache
def words_in(language: str) -> dict[str, str]:
    """Each English phrase of the page, in this language."""
    languages: dict[str, dict[str, str]] = {
        "en": {},
        **json.loads(asset(__package__, "words.json")),
    }
    if language not in languages:
        hint = f"there are {', '.join(languages)}, and more can be added to credent/web/words.json"
        raise CredentError(f'the page has no language "{language}"', hint=hint)
    return languages[language]


def page_for(rules: Ruleset, form: Questionnaire, language: str) -> str:
    words = words_in(language)
    data = {
        "words": words,
        "terms": sorted(_scale(rules).items(), key=lambda each: -each[1]),
        "canInterview": bool(form.goals),
        "fields": [field_for(each, compiled(rules)) for each in form.questions.values()],
    }
    return render_page(
        __package__,
        "page",
        ("fields.js", "outcome.js", "visit.js"),
        title=title_of(rules),
        language=language,
        say=lambda english: words.get(english, english),
        data=Markup(as_script(data)),
    )


def _scale(rules: Ruleset) -> dict[str, float]:
    """The ruleset's own terms, if they are a whole scale and not just a word or two more."""
    own = dict(rules.terms)
    if len(own) > 1 and max(own.values()) >= 0.8 and (len(own) > 2 or min(own.values()) <= 0):
        return own
    return {term: cf for term, cf in TERMS.items() if term == term_for(cf)} | own


def title_of(rules: Ruleset) -> str:
    name = os.path.splitext(os.path.basename(os.path.normpath(rules.name)))[0]
    return "Credent" if name == "<rules>" else name.replace("_", " ")


def field_for(question: Question, program: Program) -> dict[str, Any]:
    if question.input is None:
        kind = "values" if question.variables else "sign"
        label = question.text or question.statement
        return {"subject": question.statement, "label": label, "kind": kind}
    name, text_for = question.input.name, questions_of(program).get
    items = [_input_field(each, text_for(f"{name}.{each.name}")) for each in question.fields]
    return _input_field(question.input, question.text) | {"items": items}


def _input_field(wanted: Input, text: str | None) -> dict[str, Any]:
    limits = {"low": wanted.low, "high": wanted.high, "default": wanted.default}
    # A browser's own field for a time has no zone.
    is_zoned = any(getattr(each, "tzinfo", None) for each in limits.values())
    return {
        "subject": wanted.name,
        "label": text or wanted.name.replace("_", " ").replace(".", " "),
        "kind": TEXT if is_zoned else wanted.kind,
        "isList": wanted.is_list,
        "isRequired": wanted.is_required,
        "choices": [*map(as_text, wanted.choices)],
        **{name: as_text(value) for name, value in limits.items() if value not in (None, ())},
    }
