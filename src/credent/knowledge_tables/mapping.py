"""Guesses the mapping of one table: which columns hold which part of a rule."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from credent.errors import CredentError
from credent.knowledge_tables.columns import WEIGHT_TOPICS, Column, is_prose, read_columns
from credent.knowledge_tables.headings import Heading, Topic, read_heading
from credent.knowledge_tables.options import TableOptions, option
from credent.tabular.cells import is_in_range, is_number, is_rule_code, is_value, key_of
from credent.tabular.grid import Grid, column_letters

#: The kinds of statement, each of which is evidence for the next.
KINDS = (Topic.QUESTION, Topic.SYMPTOM, Topic.DISEASE)
#: A whole rule in one cell.
IF_THEN = re.compile(
    r"(?:IF|JIKA)\s(?P<premise>.+?)\s(?:THEN|MAKA)\s(?P<conclusion>.+)", re.I | re.S
)
_LIST_OF_CONDITIONS = re.compile(r";|\b(?:AND|OR|DAN|ATAU)\b|\d\s*[,&+|]\s*\w*\d")
_NAMES_A_SCALE = {Topic.TERM, Topic.ANSWER, Topic.CONDITION, Topic.CF}
_IN_A_SCALE = {*_NAMES_A_SCALE, Topic.VALUE, Topic.NAME, Topic.DESCRIPTION}

#: Of several columns that could hold the cf, the tests for the right one, strongest first.
_PREFERENCES: Sequence[Callable[[Column], object]] = (
    lambda column: column.cells,
    lambda column: not column.says_code,
    lambda column: column.topic is Topic.CF,
    lambda column: column.mostly(is_value),
    lambda column: column.mostly(is_number),
    lambda column: Topic.THEN not in column.heading.topics,
    lambda column: Topic.EXPERT in column.heading.topics,
    lambda column: not column.heading.numbered,
)


class Content(Enum):
    #: Premises and conclusions.
    RULES = auto()
    #: A rule's code with its premise, its conclusion or its weights.
    RULE_PARTS = auto()
    #: Statements of one kind, perhaps with weights or as the rows of a matrix.
    LIST = auto()
    EXPERTS = auto()
    #: Words for certainties.
    SCALE = auto()
    #: Cases or facts.
    RECORDS = auto()
    OTHER = auto()


class Side(NamedTuple):
    """The columns that name a statement: one side of a rule, or the items of a list."""

    kind: Topic
    code: Column | None
    name: Column | None

    @property
    def columns(self) -> list[Column]:
        return [column for column in (self.code, self.name) if column]

    @property
    def key(self) -> Column:
        return self.columns[0]


class WeightColumns(NamedTuple):
    #: One column, or one for each expert.
    cfs: list[Column]
    mb: Column | None
    md: Column | None
    #: Says who gave each weight.
    expert: Column | None

    @property
    def numbers(self) -> list[Column]:
        return [*self.cfs, *filter(None, (self.mb, self.md))]

    @property
    def columns(self) -> list[Column]:
        return [*self.numbers, self.expert] if self.numbers and self.expert else self.numbers


class Gloss(NamedTuple):
    """Plainer words for a table's name and some of its headings, where keys show what they mean."""

    label: str
    #: By position. None leaves a column out.
    headings: Mapping[int, str | None]


class Table:
    """A grid with its mapping: what the table holds, and in which columns."""

    def __init__(self, grid: Grid, options: TableOptions, gloss: Gloss | None = None) -> None:
        self.grid, self.options = grid, options
        self.columns = read_columns(grid, options, gloss.headings if gloss else {})
        #: The topics of the words in the name of its file or sheet.
        self.label = read_heading((gloss or grid).label).topics
        self.topic = _find_topic(self)
        self.premises, self.conclusion = _find_sides(self)
        self.sides = [*self.premises, self.conclusion] if self.conclusion else self.premises
        naming = {column for side in self.sides for column in side.columns}
        #: The columns that name no statement.
        self.spare = [column for column in self.columns if column not in naming]
        #: The columns that say whether a row is in use.
        self.switches = [
            column for column in self.having(Topic.ACTIVE) if not column.heading.foreign
        ]
        self.rule_code = self._find_rule_code()
        self.content = self._find_content()
        #: Filled by the readers: the columns that were used, and the rows that gave nothing.
        self.taken: set[Column] = set()
        self.skipped: set[int] = set()

    def having(self, *topics: Topic) -> list[Column]:
        """The columns of the first of these topics that has any, the best known heading first."""
        named = [column for column in self.columns if column.named and column.topic in topics]
        found = ([column for column in self.columns if column.topic is topic] for topic in topics)
        return named or sorted(next(filter(None, found), []), key=lambda c: c.heading.foreign)

    @property
    def has_weights(self) -> bool:
        """An empty column counts too, because missing weights must not become 1."""
        return any(column.topic in WEIGHT_TOPICS for column in self.columns)

    def go_together(self, first: Column, second: Column) -> bool:
        """Whether the cells of two columns match one to one."""
        return self.follows(first, second) and self.follows(second, first)

    def follows(self, column: Column, key: Column) -> bool:
        """Whether the rows that agree in the key also agree in this column."""
        rows = self.grid.rows
        pairs = {(key_of(row.cells[key.index]), key_of(row.cells[column.index])) for row in rows}
        return len(pairs) == len(dict(pairs))

    def error(self, cause: str, hint: str | None = None) -> CredentError:
        return CredentError(cause, self.grid.place(self.grid.header), hint)

    def unused_column_error(self, column: Column, cause: str, remedy: str) -> CredentError:
        title = self.grid.headings[column.index] or column_letters(column.index)
        hint = f"{remedy}. To pass it over: {option('ignore_column', repr(title))}"
        return self.error(f"{self.grid.column_name(column.index)} {cause}", hint)

    def unknown_layout_error(self, advice: str = "") -> CredentError:
        titles = ", ".join(f'"{column.title}"' for column in self.columns[:8])
        return self.error(
            f"the headings {titles} do not say where the conditions and the conclusions are",
            f"name them with {option('if_column')} and {option('then_column')}. "
            f"Linked tables are loaded together, as a folder or a workbook{advice}",
        )

    def _find_rule_code(self) -> Column | None:
        spare = set(self.spare)
        own = [column for column in self.having(Topic.RULE) if column in spare]
        own = [column for column in own if not column.mostly(_is_sentence)]
        if own:
            return max(own, key=lambda column: (column.says_code, not column.mostly(is_number)))
        plain = [column for column in self.having(Topic.CODE, Topic.NUMBER) if column in spare]
        for column in plain:
            is_id = column.topic is Topic.CODE and len(self.sides) > 1
            numbers_rules = is_id or (Topic.RULE in self.label and bool(self.sides))
            if column.mostly(is_rule_code) or (numbers_rules and column.is_unique):
                return column
        return None

    def _find_content(self) -> Content:
        chosen = any(column.named for column in self.columns)
        about_cases = any(not column.heading.foreign for column in self.having(Topic.CASE))
        if about_cases and not chosen:
            return Content.RECORDS
        if self.premises and self.conclusion:
            return Content.RULES
        if self.label & {Topic.FACT, Topic.CASE} and not self.topic and not chosen:
            return Content.RECORDS
        keyed = self.rule_code and self.rule_code.topic is not Topic.NUMBER
        if self.rule_code and self.rule_code.topic is Topic.CODE:
            # An `id` also numbers the rows of a matrix.
            keyed = keyed and sum(c.mostly(is_in_range) for c in self.value_columns()) < 2
        if keyed and (self.sides or self.has_weights):
            return Content.RULE_PARTS
        if self.sides:
            return Content.LIST
        if self.having(Topic.EXPERT) or (Topic.EXPERT in self.label and self.having(Topic.NAME)):
            return Content.EXPERTS
        if self.having(Topic.FACT):
            return Content.RECORDS
        return Content.SCALE if self.scale_columns() else Content.OTHER

    def scale_columns(self) -> tuple[Column, Column] | None:
        """The words and their certainties, if this is a scale such as `sangat yakin, 1`."""
        columns = [
            c for c in self.columns if c.cells and not c.says_code and c.topic in _IN_A_SCALE
        ]
        numbers = [column for column in columns if column.mostly(is_number)]
        words = [c for c in columns if c not in numbers and not c.holds_codes and c.is_unique]
        named = self.label | {column.topic for column in words}
        if len(numbers) == 1 and words and named & _NAMES_A_SCALE:
            return words[0], numbers[0]
        return None

    def value_columns(self) -> list[Column]:
        """The columns that could be those of a matrix, with a statement for a heading."""
        return [
            column
            for column in self.spare
            if Topic.CODE not in column.heading.topics
            and (
                column.topic is Topic.OTHER or (column.topic in WEIGHT_TOPICS and _is_name(column))
            )
            and (column.mostly(is_value) or not column.cells)
        ]


def _is_sentence(cell: str) -> bool:
    return cell.count(" ") > 2


def _is_name(column: Column) -> bool:
    """`weight loss` may be a symptom, but `weight` and `cf_awal` are weights."""
    technical = re.search(r"(?<![a-z])(?:cf|bobot|nilai)", column.title, re.IGNORECASE)
    return bool(column.heading.foreign) and not technical and not column.named


def only_one(table: Table, columns: Sequence[Column], what: str, name: str) -> Column | None:
    """The column for something that a rule has one of."""
    if len(columns) > 1:
        titles = " and ".join(f'"{column.title}"' for column in columns[:2])
        raise table.error(f"both {titles} could hold {what}", f"choose with {option(name)}")
    return columns[0] if columns else None


def _find_topic(table: Table) -> Topic | None:
    """The kind of statement that a table is named after.

    A matrix has none: `symptoms.csv` may have its symptoms down the side or across the top.
    """
    kinds = [kind for kind in KINDS if kind in table.label]
    is_matrix = sum(column.mostly(is_in_range) for column in table.having(Topic.OTHER)) > 1
    return kinds[0] if len(kinds) == 1 and Topic.RULE not in table.label and not is_matrix else None


def _find_sides(table: Table) -> tuple[list[Side], Side | None]:
    """The premise's parts and the conclusion. A list of names has only one or the other."""
    questions, symptoms = _about(table, Topic.QUESTION), _about(table, Topic.SYMPTOM)
    ifs, conditions = table.having(Topic.IF), table.having(Topic.CONDITION)
    ends = _about(table, Topic.DISEASE, Topic.THEN)
    whole = next((column for column in table.columns if column.mostly(IF_THEN.fullmatch)), None)
    if whole and not ((ifs or symptoms) and ends and table.has_weights):
        return [Side(Topic.SYMPTOM, None, whole)], Side(Topic.DISEASE, None, whole)
    if ends:
        symptoms = ifs or symptoms or conditions
    elif symptoms and (asked := ifs or _first_tier(table, questions, symptoms)):
        return _series(table, Topic.QUESTION, asked), _side(table, Topic.SYMPTOM, symptoms)
    elif conditions and (symptoms or Topic.CONDITION in table.label or conditions[0].says_code):
        ends = conditions
    else:
        symptoms = ifs or symptoms
    premises = _series(table, Topic.SYMPTOM, symptoms) or _series(table, Topic.QUESTION, questions)
    return premises, _side(table, Topic.DISEASE, ends) if ends else None


def _about(table: Table, kind: Topic, *others: Topic) -> list[Column]:
    """The columns of a kind. `id` and `name` are among them in the table named after it."""
    own = table.having(kind, *others)
    if table.topic is not kind or any(column.named for column in own):
        return own
    code = [] if any(column.says_code for column in own) else table.having(Topic.CODE)[:1]
    names = sorted(table.having(Topic.NAME), key=is_prose)
    name = [] if any(not column.says_code for column in own) else names[:1]
    if code and _counts_rules(table, code[0], kind, [*own, *name]):
        code = []
    return [*own, *code, *name]


def _counts_rules(table: Table, code: Column, kind: Topic, names: list[Column]) -> bool:
    """Whether the `id` in a table of rules called `diagnosis` is the row's, not a disease's."""
    others = (Topic.SYMPTOM, Topic.IF) if kind is Topic.DISEASE else (Topic.DISEASE, Topic.THEN)
    names = names or table.having(Topic.CONDITION)
    is_serial = code.is_unique and (code.mostly(is_number) or code.mostly(is_rule_code))
    return bool(is_serial and table.having(*others) and names and not names[0].is_unique)


def _first_tier(table: Table, questions: list[Column], symptoms: list[Column]) -> list[Column]:
    """The questions that are evidence for symptoms, and not just the way to ask about them."""
    conditions = table.having(Topic.CONDITION)
    if conditions and any(map(_LIST_OF_CONDITIONS.search, conditions[0].cells)):
        return conditions
    weighted = table.has_weights and len(symptoms) == 1 and table.topic is not Topic.SYMPTOM
    coded = any(column.says_code or column.holds_codes for column in questions)
    return questions if coded or weighted or not symptoms[0].is_unique else []


def _series(table: Table, kind: Topic, columns: list[Column]) -> list[Side]:
    """One side, or one for each of `symptom 1`, `symptom 2` or the columns of an option."""
    if len(columns) > 1 and columns[0].named:
        return [_side(table, kind, [column]) for column in columns]
    if len(columns) > 1 and all(column.heading.numbered for column in columns[1:]):
        codes = [Side(kind, column, None) for column in columns if column.says_code]
        return codes or [Side(kind, None, column) for column in columns]
    return [_side(table, kind, columns)] if columns else []


def _side(table: Table, kind: Topic, columns: list[Column]) -> Side:
    codes = dict.fromkeys(column for column in columns if column.says_code) or dict.fromkeys(
        column
        for column in columns
        if column.holds_codes and Topic.NAME not in column.heading.topics
    )
    name = next((column for column in columns if column not in codes), None)
    code = min(codes, key=lambda column: column.mostly(is_number), default=None)
    if code is None and name is not None:
        code = _code_beside(table, name)
    elif code is not None and code.named:
        names = (
            column for column in table.having(Topic.OTHER) if Topic.NAME in column.heading.topics
        )
        name = next((column for column in names if table.go_together(code, column)), None)
    return Side(kind, code, name)


def _code_beside(table: Table, name: Column) -> Column | None:
    """A column headed only `code`, if it stands next to these names and matches them."""
    if any(map(_LIST_OF_CONDITIONS.search, name.cells)):
        return None
    for column in table.having(Topic.CODE):
        counts_rows = column.is_unique and column.mostly(is_number)
        is_for_rules = counts_rows or column.mostly(is_rule_code)
        is_next = abs(column.index - name.index) == 1
        if is_next and not is_for_rules and table.go_together(column, name):
            return column
    return None


def find_weight_columns(table: Table) -> WeightColumns:
    """Refuses a choice that is unclear, so it is called only if the table's weights are needed."""
    mb = only_one(table, table.having(Topic.MB), "the MB", "mb_column")
    md = only_one(table, table.having(Topic.MD), "the MD", "md_column")
    has_measures = any(column.cells for column in (mb, md) if column)
    is_named = any(column.named for column in table.having(Topic.CF))
    trusts_measures = table.options.measures and has_measures and not is_named
    cfs = [] if trusts_measures else _cf_columns(table, has_measures)
    if is_named:
        mb = md = None
    expert = max(table.having(Topic.EXPERT), key=lambda column: column.says_code, default=None)
    return WeightColumns(cfs, mb, md, expert)


def _cf_columns(table: Table, has_measures: bool) -> list[Column]:
    """The one column of certainty factors, or one for each expert."""
    columns = [column for column in table.spare if column.topic in (Topic.CF, Topic.VALUE)]
    if named := [column for column in columns if column.named]:
        columns = named
    elif has_measures:
        columns = [c for c in columns if c.topic is Topic.CF and not c.says_code]
    for preferred in _PREFERENCES:
        columns = list(filter(preferred, columns)) or columns
    if all(Topic.EXPERT in c.heading.topics and _names_one_expert(c.heading) for c in columns):
        return columns
    column = only_one(table, columns, "the cf", "cf_column")
    return [column] if column else []


def _names_one_expert(heading: Heading) -> bool:
    """`pakar 2` and `expert Ann` do, but `cf_pakar_baru` may be a revision."""
    return heading.numbered or (bool(heading.foreign) and heading.topics == {Topic.EXPERT})
