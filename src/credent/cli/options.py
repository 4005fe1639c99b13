"""The arguments and options that commands share, and the loading of what they name."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import click

from credent.cli.table_options import given_table_options, table_options
from credent.errors import CredentError, Place
from credent.model.rules import Ruleset, Told
from credent.values.terms import read_certainty, read_threshold

Command = TypeVar("Command", bound=Callable[..., Any])

STANDARD_INPUT = "-"
_STANDARD_INPUT_NAME = "<stdin>"
_RULES_ENCODING = "credent.rules_encoding"


def _threshold(context: click.Context, option: click.Parameter, given: str | None) -> float | None:
    try:
        return None if given is None else read_threshold(given)
    except CredentError as error:
        raise error.at(Place("--threshold")) from None


# The readers check the paths themselves, because they can name the file that was probably meant.
_rules_argument = click.argument("rules", type=click.Path(readable=False, allow_dash=True))
facts_argument = click.argument("facts", nargs=-1, type=click.Path(readable=False, allow_dash=True))
fact_option = click.option(
    "--fact",
    "told",
    multiple=True,
    metavar="SENTENCE=CF",
    help='Tell a fact, over what the files say: "it rains=0.9" or "it rains=probably".',
)
encoding_option = click.option(
    "--encoding", metavar="NAME", help="The encoding of the files, if it is not UTF-8."
)
_rules_encoding_option = click.option(
    "--rules-encoding",
    metavar="NAME",
    expose_value=False,
    callback=lambda context, option, given: context.meta.update({_RULES_ENCODING: given}),
    help="The encoding of the rules. With facts or cases in CSV, --encoding is only for those.",
)
threshold_option = click.option(
    "--threshold",
    metavar="T",
    callback=_threshold,
    help="What a premise must exceed to fire a rule. Default: the file's THRESHOLD, or 0.",
)
strict_option = click.option(
    "--strict/--no-strict", default=True, help="Refuse facts that no rule mentions, or let them in."
)
audit_option = click.option("--audit", metavar="LOG", help="Append every step to this trail.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")


def rules_argument(command: Command) -> Command:
    """RULES, with the options for reading it. `load_inputs` applies those."""
    return _rules_argument(_rules_encoding_option(table_options(command)))


def input_options(command: Command) -> Command:
    """RULES, FACTS..., --fact and --encoding, as `rules`, `facts`, `told` and `encoding`."""
    return rules_argument(facts_argument(fact_option(encoding_option(command))))


class Inputs(NamedTuple):
    ruleset: Ruleset
    #: The facts of the files and then of --fact. The ruleset's own are not among them.
    facts: list[Told]


def load_inputs(
    rules: str,
    facts: Sequence[str] = (),
    told: Sequence[str] = (),
    encoding: str | None = None,
    *,
    beside_csv: bool = False,
) -> Inputs:
    """Loads what `input_options` name. A further `.rules` file among the facts joins the rules.

    `beside_csv` says that the command goes on to read cases in CSV.
    """
    from credent.files import WrongEncoding

    if [rules, *facts].count(STANDARD_INPUT) > 1:
        raise CredentError('standard input can be read only once, and "-" is given twice')
    more_rules = [path for path in facts if is_rule_file(path)]
    context = click.get_current_context(silent=True)
    own = context.meta.get(_RULES_ENCODING) if context else None
    # A spreadsheet saves CSV in the system's code page, which says nothing about the rules.
    has_own = bool(own) or beside_csv or any(map(is_csv, facts))
    try:
        ruleset = _load_rules(rules, more_rules, own if has_own else encoding)
    except WrongEncoding as error:
        option = "--rules-encoding" if has_own else "--encoding"
        hint = error.hint and error.hint.replace("--encoding", option)
        raise CredentError(error.cause, error.place, hint) from None
    gathered: list[Told] = []
    for path in facts:
        if path not in more_rules:
            gathered += _load_facts(path, ruleset, encoding)
    return Inputs(ruleset, gathered + [read_fact(fact, ruleset) for fact in told])


def is_rule_file(path: str) -> bool:
    return path.lower().endswith(".rules")


def is_csv(path: str) -> bool:
    """Whether facts or cases are read as CSV: a file of that kind, or a folder of tables."""
    if path.endswith((".rules", ".facts", ".cases")):
        return False
    from credent.tabular.files import is_table, is_workbook

    return is_table(path) and not is_workbook(path)


def _load_rules(rules: str, more: Sequence[str], encoding: str | None) -> Ruleset:
    from credent.loading import load, parse

    if rules != STANDARD_INPUT:
        return load(rules, *more, encoding=encoding, **given_table_options())
    if more:
        raise CredentError("rules on standard input cannot be joined with other rule files")
    return parse(_standard_input(encoding), _STANDARD_INPUT_NAME)


def read_fact(given: str, ruleset: Ruleset, option: str = "--fact") -> Told:
    """`it rains=0.9`, `it rains {cf 0.9, source Ann}`, or just `it rains`. Errors quote it."""
    place = Place(f'{option} "{given}"')
    try:
        return _read_fact(given.strip(), ruleset)._replace(place=place)
    except CredentError as error:
        raise CredentError(error.cause, place, error.hint) from None


def _read_fact(given: str, ruleset: Ruleset) -> Told:
    from credent.language.facts import FactReader
    from credent.language.lines import read_line
    from credent.language.settings import Settings

    settings = Settings(dict(ruleset.terms), dict(ruleset.sources), ruleset.measures)
    line = read_line(given, Place(given))
    if line.text != given:
        raise CredentError("a # would start a comment", hint="put its word in quotes")
    sentence, equals, _ = line.bare.rpartition("=")
    if not equals or line.bare.endswith(("}", ")")) or sentence.endswith(("<", ">")):
        return FactReader(settings).read(line)
    cf = read_certainty(line.cut(len(sentence) + 1).text, settings.scale)
    return FactReader(settings).read(read_line(f"{given[: len(sentence)]} {{cf {cf}}}", line.place))


def _load_facts(path: str, ruleset: Ruleset, encoding: str | None) -> Sequence[Told]:
    from credent.loading import load_facts, parse_facts

    if path == STANDARD_INPUT:
        return parse_facts(_standard_input(encoding), ruleset, _STANDARD_INPUT_NAME)
    return load_facts(path, ruleset, encoding=encoding)


def _standard_input(encoding: str | None) -> str:
    from credent.files import read_stream

    if sys.stdin is None:
        raise CredentError("standard input is closed")
    return read_stream(sys.stdin.buffer, _STANDARD_INPUT_NAME, encoding)
