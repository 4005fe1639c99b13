"""The page on which people consult the rules. Its script builds the fields from data."""

from __future__ import annotations

import json
import os
from functools import cache
from typing import Any

from markupsafe import Markup

from credent.errors import CredentError
from credent.interview.form import Questionnaire
from credent.interview.questions import Question
from credent.model.inputs import Input
from credent.model.rules import Ruleset
from credent.pages import as_script, asset, render_page
from credent.values.kinds import as_text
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
        "fields": [*map(field_for, form.questions.values())],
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


def field_for(question: Question) -> dict[str, Any]:
    if question.input is None:
        kind = "values" if question.variables else "sign"
        label = question.text or question.statement
        return {"subject": question.statement, "label": label, "kind": kind}
    return _input_field(question.input, question.text) | {
        "items": [_input_field(each, None) for each in question.fields]
    }


def _input_field(wanted: Input, text: str | None) -> dict[str, Any]:
    limits = {"low": wanted.low, "high": wanted.high, "default": wanted.default}
    return {
        "subject": wanted.name,
        "label": text or wanted.name.replace("_", " ").replace(".", " "),
        "kind": wanted.kind,
        "isList": wanted.is_list,
        "isRequired": wanted.is_required,
        "choices": [*map(as_text, wanted.choices)],
        **{name: as_text(value) for name, value in limits.items() if value not in (None, ())},
    }
