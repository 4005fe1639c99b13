"""The arguments and options that commands share, and the loading of what they name."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple

import click

import credent
from credent.compiler.inputs import Given
from credent.compiler.program import compiled
from credent.errors import CredentError, Place
from credent.files import (
    DATABASE_SUFFIXES,
    WrongEncoding,
    is_table_name,
    parse_json,
    read_stream,
    read_text,
    suffix_of,
)
from credent.language.facts import FactReader
from credent.language.lines import read_line
from credent.language.settings import Settings
from credent.model.rules import Ruleset, Told
from credent.values.terms import read_certainty, read_threshold

Command = Callable[..., None]

STANDARD_INPUT = "-"
_STANDARD_INPUT_NAME = "<stdin>"

# The readers check the paths themselves, because they can name the file that was probably meant.
PATH = click.Path(readable=False)
PATH_OR_DASH = click.Path(readable=False, allow_dash=True)

# The reader checks the values, and is not imported until there is a table to read.
_TABLE_OPTIONS = {
    "--if-column": ("NAME", "the column of conditions (symptoms), or several."),
    "--then-column": ("NAME", "the column of conclusions (diseases)."),
    "--cf-column": ("NAME", "the column of certainty factors."),
    "--mb-column": ("NAME", "the column of MBs."),
    "--md-column": ("NAME", "the column of MDs."),
    "--rule-column": ("NAME", "the column of the rules' codes."),
    "--expert-column": ("NAME", "the column of who gave each weight."),
    "--ignore-column": ("NAME,...", "the columns to pass over."),
    "--rule-table": ("NAME,...", "the sheets, files or tables to take rules from."),
    "--rows": ("KIND", "a matrix's rows are conditions, or conclusions."),
    "--conditions": ("HOW", "listed conditions count together, or separate."),
    "--measures": ("HOW", "MB and MD combine by textbook, difference or apart."),
    "--default-cf": ("CF", "the cf of a rule that has no weight."),
}


class TableOption(click.Option):
    """An option that --help lists last, because most users never need it."""


@contextmanager
def errors_at(option: str) -> Iterator[None]:
    """Names the option as the place of an error that has none."""
    try:
        yield
    except CredentError as error:
        raise error.at(Place(option)) from None


def _threshold(context: click.Context, option: click.Parameter, given: str | None) -> float | None:
    with errors_at("--threshold"):
        return None if given is None else read_threshold(given)


def read_context(
    context: click.Context, option: click.Parameter, given: Sequence[str]
) -> dict[str, str]:
    found: dict[str, str] = {}
    for each in given:
        name, sign, value = (part.strip() for part in each.partition("="))
        if not (name and sign):
            raise CredentError(f'--context takes NAME=VALUE, and not "{each}"')
        if found.setdefault(name, value) != value:
            raise CredentError(f"--context gives {name} twice, with two values")
    return found


facts_argument = click.argument("facts", nargs=-1, type=PATH_OR_DASH)
_fact_option = click.option(
    "--fact",
    "told",
    multiple=True,
    metavar="SENTENCE=CF",
    help='Tell a fact, over what the files say: "it rains=0.9" or "it rains=probably".',
)
_data_option = click.option(
    "--data", type=PATH_OR_DASH, metavar="FILE", help="A record in JSON that gives the INPUTs."
)
_set_option = click.option(
    "--set",
    "assigned",
    multiple=True,
    metavar="NAME=VALUE",
    help="Give an INPUT, over what the files say: claim.amount=7000.",
)
encoding_option = click.option(
    "--encoding", metavar="NAME", help="The encoding of the files, if it is not UTF-8."
)
_rules_encoding_option = click.option(
    "--rules-encoding",
    metavar="NAME",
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
sheet_option = click.option(
    "--sheet", metavar="NAME", help="The sheet of CASES, if it has several."
)
audit_option = click.option("--audit", metavar="LOG", help="Append every step to this trail.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")


class Inputs(NamedTuple):
    """What the command line says about the rules and facts to load."""

    rules: str
    facts: Sequence[str] = ()
    told: Sequence[str] = ()
    encoding: str | None = None
    rules_encoding: str | None = None
    table_options: Mapping[str, Any] = {}
    data: str | None = None
    assigned: Sequence[str] = ()


def table_options(command: Command) -> Command:
    """The options for reading a table of knowledge. The command gets them as keywords of `load`."""

    def none_if_empty(context: click.Context, option: click.Parameter, given: object) -> object:
        return None if given == () else given

    for flag, (metavar, text) in reversed(_TABLE_OPTIONS.items()):
        described: dict[str, Any] = {"metavar": metavar, "help": f"Tables: {text}"}
        described["multiple"] = flag == "--ignore-column"
        command = click.option(flag, cls=TableOption, callback=none_if_empty, **described)(command)
    return command


def rules_argument(command: Command) -> Command:
    """RULES, with the options for reading it. The command gets `Inputs` as its first parameter."""

    @click.argument("rules", type=PATH_OR_DASH)
    @_rules_encoding_option
    @table_options
    @wraps(command)
    def with_inputs(**given: Any) -> None:
        names = [name for name in given if f"--{name.replace('_', '-')}" in _TABLE_OPTIONS]
        given["table_options"] = {name: given.pop(name) for name in names}
        inputs = Inputs(**{name: given.pop(name) for name in Inputs._fields if name in given})
        command(inputs, **given)

    return with_inputs


def input_options(command: Command) -> Command:
    """RULES, FACTS..., --fact, --data, --set and --encoding, as `Inputs`."""
    for option in (encoding_option, _set_option, _data_option, _fact_option, facts_argument):
        command = option(command)
    return rules_argument(command)


def load_inputs(inputs: Inputs, *, beside_csv: bool = False) -> tuple[Ruleset, list[Told]]:
    """The rules, and the facts of the files and of --fact. The ruleset keeps its own facts.

    A `.rules` file or a decision table among the facts joins the rules. `beside_csv` says that the
    command goes on to read cases in CSV.
    """
    if [inputs.rules, *inputs.facts, inputs.data].count(STANDARD_INPUT) > 1:
        raise CredentError('standard input can be read only once, and "-" is given twice')
    more = [path for path in inputs.facts if is_rule_file(path)]
    files = [path for path in inputs.facts if path not in more]
    # A spreadsheet saves CSV in the system's code page, which says nothing about the rules.
    has_own = inputs.rules_encoding or beside_csv or any(map(is_csv, files))
    try:
        ruleset = load_rules(inputs, more, inputs.rules_encoding if has_own else inputs.encoding)
    except WrongEncoding as error:
        option = "--rules-encoding" if has_own else "--encoding"
        hint = error.hint and error.hint.replace("--encoding", option)
        raise CredentError(error.cause, error.place, hint) from None
    facts = [fact for path in files for fact in _load_facts(path, ruleset, inputs.encoding)]
    return ruleset, facts + [read_fact(fact, ruleset) for fact in inputs.told]


def files_read(inputs: Inputs, cases: str) -> list[str]:
    """Those that a command's output must not replace. Rules and cases may be folders."""
    inside = [*Path(inputs.rules).glob("*"), *Path(cases).rglob("*")]
    return [inputs.rules, cases, *map(str, inside)]


def load_data(
    inputs: Inputs, ruleset: Ruleset, facts: Sequence[Told], *, whole: bool = True
) -> Given | None:
    """The checked inputs of --data and --set, for `data=`. None if there is neither.

    Unless the case need not be `whole`, the file is blamed for a required input that nothing gives.
    """
    assigned = read_assigned(inputs.assigned, ruleset)
    if inputs.data is None:
        return assigned or None
    schema, is_piped = compiled(ruleset).inputs, inputs.data == STANDARD_INPUT
    name = _STANDARD_INPUT_NAME if is_piped else inputs.data
    earlier = schema.own | schema.among(facts)
    with errors_at(name):
        text = _standard_input(inputs.encoding) if is_piped else read_text(name, inputs.encoding)
        record = parse_json(text, name)
        if not isinstance(record, dict):
            hint = "for a list of records, use `credent score`"
            raise CredentError('the data is one object, such as {"age": 18}', hint=hint)
        record = _without(record, assigned) | assigned
        from credent.batch.input_names import refuse_slips

        refuse_slips(record, schema)
        if whole:
            # Whether a fact tells a choice is seen when the case is run.
            schema.read_case(record, earlier, lambda _: bool(facts or ruleset.facts))
        return schema.read(record)


def read_assigned(pairs: Sequence[str], ruleset: Ruleset, option: str = "--set") -> Given:
    """The checked inputs of arguments such as `claim.amount=7000`. The last for a name counts."""
    given: Given = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        with errors_at(f"{option} {name.strip()}"):
            if not equals:
                raise CredentError("it has no value", hint=f"write {option} NAME=VALUE")
            given |= compiled(ruleset).inputs.read_typed({name.strip(): text})
    return given


def _without(record: dict[str, Any], names: Given) -> dict[str, Any]:
    """What --set replaces is not checked, so it can stand in for a wrong value."""
    for name in names:
        *outer, last = name.split(".")
        level: Any = record
        for key in outer:
            level = level.get(key) if isinstance(level, dict) else None
        if isinstance(level, dict):
            level.pop(last, None)
    return record


def is_rule_file(path: str) -> bool:
    """Whether a file that is named after RULES holds more rules, and not facts or cases."""
    if suffix_of(path) in DATABASE_SUFFIXES:
        return suffix_of(path) != ".json"
    if not (is_table_name(path) or os.path.isdir(path)):
        return path.lower().endswith(".rules")
    from credent.table_files import holds_decision_table

    return holds_decision_table(path)


def is_csv(path: str) -> bool:
    """Whether facts or cases are read as CSV: a file of that kind, or a folder of tables."""
    if path.endswith((".rules", ".facts", ".cases")):
        return False
    from credent.tabular.files import is_table, is_workbook

    return is_table(path) and not is_workbook(path)


def load_rules(inputs: Inputs, more: Sequence[str], encoding: str | None) -> Ruleset:
    if inputs.rules != STANDARD_INPUT:
        return credent.load(inputs.rules, *more, encoding=encoding, **inputs.table_options)
    if more:
        raise CredentError("rules on standard input cannot be joined with other rule files")
    return credent.parse(_standard_input(encoding), _STANDARD_INPUT_NAME)


def read_fact(given: str, ruleset: Ruleset, option: str = "--fact") -> Told:
    """`it rains=0.9`, `it rains {cf 0.9, source Ann}`, or just `it rains`. Errors quote it."""
    place = Place(f'{option} "{given}"')
    try:
        return _read_fact(given.strip(), ruleset)._replace(place=place)
    except CredentError as error:
        raise CredentError(error.cause, place, error.hint) from None


def _read_fact(given: str, ruleset: Ruleset) -> Told:
    settings = Settings.of(ruleset)
    line = read_line(given, Place(given))
    if line.text != given:
        raise CredentError("a # would start a comment", hint="put its word in quotes")
    if any(each.name == given.partition("=")[0].strip() for each in ruleset.inputs):
        return FactReader(settings).read(line)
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
    if sys.stdin is None:
        raise CredentError("standard input is closed")
    return read_stream(sys.stdin.buffer, _STANDARD_INPUT_NAME, encoding)
