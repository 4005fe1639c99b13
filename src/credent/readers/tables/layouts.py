"""What one table holds: rules, parts of rules, a list of names, a scale, or something else."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from credent.errors import CredentError
from credent.readers.tables.cells import is_in_range, is_number, is_value, key_of
from credent.readers.tables.columns import WEIGHT_ROLES, Column, read_columns
from credent.readers.tables.grid import Grid
from credent.readers.tables.headings import Role, read_heading
from credent.readers.tables.options import TableOptions, option

#: The kinds of statement, each of which is evidence for the next.
KINDS = (Role.QUESTION, Role.SYMPTOM, Role.DISEASE)

#: A whole rule in one cell.
IF_THEN = re.compile(r"(?:IF|JIKA)\s(.+?)\s(?:THEN|MAKA)\s(.+)", re.IGNORECASE | re.DOTALL)

_RULE_CODE = re.compile(r"(?:r|rule|aturan)[-_. ]?\d+", re.IGNORECASE)
_LIST_OF_CONDITIONS = re.compile(r";|\b(?:AND|OR|DAN|ATAU)\b|\d\s*[,&+|]\s*\w*\d")


class Layout(Enum):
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


class Subject(NamedTuple):
    """The columns in which a row names a statement."""

    kind: Role
    code: Column | None
    name: Column | None

    @property
    def columns(self) -> list[Column]:
        return [column for column in (self.code, self.name) if column]

    @property
    def key(self) -> Column:
        return self.columns[0]


class Table:
    """A grid, with what its columns mean."""

    def __init__(self, grid: Grid, options: TableOptions) -> None:
        self.grid = grid
        self.columns = read_columns(grid, options)
        self.label = read_heading(grid.label).roles
        #: The kind of statement that the table is named after.
        self.topic = _topic(self.label, self.columns)
        self.premises: list[Subject] = []
        self.conclusion: Subject | None = None
        self._find_subjects()
        taken = {column for subject in self.subjects for column in subject.columns}
        #: The columns that name no statement.
        self.spare = [column for column in self.columns if column not in taken]
        self.rule_code = self._find_rule_code()
        self.layout = self._find_layout()

    def having(self, *roles: Role) -> list[Column]:
        """The columns of the first of these roles that has any, with the plainest heading first."""
        named = [column for column in self.columns if column.named and column.role in roles]
        found = ([column for column in self.columns if column.role is role] for role in roles)
        return named or sorted(next(filter(None, found), []), key=lambda c: c.heading.foreign)

    @property
    def subjects(self) -> list[Subject]:
        return [*self.premises, self.conclusion] if self.conclusion else self.premises

    @property
    def has_weights(self) -> bool:
        """Even an empty column counts, since weights that were lost must not become 1."""
        return any(column.role in WEIGHT_ROLES for column in self.columns)

    def go_together(self, first: Column, second: Column) -> bool:
        """Whether two columns name the same things in two ways."""
        rows = self.grid.rows
        pairs = {(key_of(row.cells[first.index]), key_of(row.cells[second.index])) for row in rows}
        return len(pairs) == len(dict(pairs)) == len({other for _, other in pairs})

    def error(self, cause: str, hint: str | None = None) -> CredentError:
        return CredentError(cause, self.grid.place(self.grid.header), hint)

    def _find_subjects(self) -> None:
        questions, symptoms = self._about(Role.QUESTION), self._about(Role.SYMPTOM)
        ifs, conditions = self.having(Role.IF), self.having(Role.CONDITION)
        ends = self._about(Role.DISEASE, Role.THEN)
        whole = [column for column in self.columns if column.mostly(IF_THEN.fullmatch)]
        if whole and not ((ifs or symptoms) and ends and self.has_weights):
            self._set(
                [Subject(Role.SYMPTOM, None, whole[0])], Subject(Role.DISEASE, None, whole[0])
            )
        elif ends:
            kind = Role.SYMPTOM if ifs or symptoms or conditions else Role.QUESTION
            premise = ifs or symptoms or conditions or questions
            self._set(self._series(kind, premise), self._subject(Role.DISEASE, ends))
        elif symptoms and (asked := ifs or self._first_tier(questions, conditions, symptoms)):
            self._set(self._series(Role.QUESTION, asked), self._subject(Role.SYMPTOM, symptoms))
        elif conditions and (symptoms or Role.CONDITION in self.label or conditions[0].says_code):
            self._set(self._series(Role.SYMPTOM, symptoms), self._subject(Role.DISEASE, conditions))
        else:
            kind = Role.SYMPTOM if ifs or symptoms else Role.QUESTION
            self._set(self._series(kind, ifs or symptoms or questions), None)

    def _set(self, premises: list[Subject], conclusion: Subject | None) -> None:
        self.premises, self.conclusion = premises, conclusion

    def _about(self, kind: Role, *others: Role) -> list[Column]:
        """The columns of a kind. `id` and `name` are among them in the table named after it."""
        own = self.having(kind, *others)
        if self.topic is not kind or any(column.named for column in own):
            return own
        code = [] if any(c.says_code for c in own) else self.having(Role.CODE)[:1]
        name = [] if any(not c.says_code for c in own) else self.having(Role.NAME)[:1]
        return [*own, *code, *name]

    def _first_tier(
        self, questions: list[Column], conditions: list[Column], symptoms: list[Column]
    ) -> list[Column]:
        """The questions that are evidence for symptoms, and not just the way to ask about them."""
        if conditions and any(map(_LIST_OF_CONDITIONS.search, conditions[0].cells)):
            return conditions
        weighted = self.has_weights and len(symptoms) == 1 and self.topic is not Role.SYMPTOM
        coded = any(column.says_code or column.holds_codes for column in questions)
        return questions if coded or weighted or not symptoms[0].is_unique else []

    def _series(self, kind: Role, columns: list[Column]) -> list[Subject]:
        """One subject, or one for each of `symptom 1`, `symptom 2` and so on."""
        if len(columns) > 1 and all(column.heading.numbered for column in columns[1:]):
            codes = [column for column in columns if column.says_code]
            return [self._subject(kind, [column], alone=False) for column in codes or columns]
        return [self._subject(kind, columns)] if columns else []

    def _subject(self, kind: Role, columns: list[Column], alone: bool = True) -> Subject:
        codes = [column for column in columns if column.says_code]
        if not codes:
            codes = [c for c in columns if c.holds_codes and Role.NAME not in c.heading.roles]
        coded = set(codes)
        name = next((column for column in columns if column not in coded), None)
        code = min(codes, key=lambda column: column.mostly(is_number), default=None)
        if code is None and name is not None and alone:
            code = self._code_beside(name)
        elif code is not None and code.named:
            names = (c for c in self.having(Role.OTHER) if Role.NAME in c.heading.roles)
            name = next((column for column in names if self.go_together(code, column)), None)
        return Subject(kind, code, name)

    def _code_beside(self, name: Column) -> Column | None:
        """A column headed only `code`, if it stands next to these names and matches them."""
        if any(map(_LIST_OF_CONDITIONS.search, name.cells)):
            return None
        for column in self.having(Role.CODE):
            counts_rows = column.is_unique and column.mostly(is_number)
            is_for_rules = counts_rows or column.mostly(_RULE_CODE.fullmatch)
            is_next = abs(column.index - name.index) == 1
            if is_next and not is_for_rules and self.go_together(column, name):
                return column
        return None

    def _find_rule_code(self) -> Column | None:
        spare = set(self.spare)
        own = [column for column in self.having(Role.RULE) if column in spare]
        own = [column for column in own if not column.mostly(IF_THEN.search)]
        if own:
            return max(own, key=lambda column: (column.says_code, not column.mostly(is_number)))
        plain = [column for column in self.having(Role.CODE, Role.NUMBER) if column in spare]
        for column in plain:
            is_id = column.role is Role.CODE and len(self.subjects) > 1
            numbers_rules = is_id or (Role.RULE in self.label and bool(self.subjects))
            if column.mostly(_RULE_CODE.fullmatch) or (numbers_rules and column.is_unique):
                return column
        return None

    def _find_layout(self) -> Layout:
        chosen = any(column.named for column in self.columns)
        about_cases = any(not column.heading.foreign for column in self.having(Role.CASE))
        if about_cases and not chosen:
            return Layout.RECORDS
        if self.premises and self.conclusion:
            return Layout.RULES
        if self.label & {Role.FACT, Role.CASE} and not self.topic and not chosen:
            return Layout.RECORDS
        keyed = self.rule_code and self.rule_code.role is not Role.NUMBER
        if keyed and (self.subjects or self.has_weights):
            return Layout.RULE_PARTS
        if self.subjects:
            return Layout.LIST
        if self.having(Role.EXPERT) or (Role.EXPERT in self.label and self.having(Role.NAME)):
            return Layout.EXPERTS
        if self.having(Role.FACT):
            return Layout.RECORDS
        return Layout.SCALE if self.scale_columns() else Layout.OTHER

    def scale_columns(self) -> tuple[Column, Column] | None:
        """The words and their certainties, if this is a scale such as `sangat yakin, 1`."""
        columns = [c for c in self.columns if c.cells and not c.says_code and c.role in _IN_A_SCALE]
        numbers = [column for column in columns if column.mostly(is_number)]
        words = [c for c in columns if c not in numbers and not c.holds_codes and c.is_unique]
        named = self.label | {column.role for column in words}
        if len(numbers) == 1 and words and named & _NAMES_A_SCALE:
            return words[0], numbers[0]
        return None

    def value_columns(self) -> list[Column]:
        """The columns that could be those of a matrix, with a statement for a heading."""
        return [
            column
            for column in self.spare
            if Role.CODE not in column.heading.roles
            and (column.role is Role.OTHER or (column.role in WEIGHT_ROLES and _is_name(column)))
            and (column.mostly(is_value) or not column.cells)
        ]


_NAMES_A_SCALE = {Role.TERM, Role.ANSWER, Role.CONDITION, Role.CF}
_IN_A_SCALE = {*_NAMES_A_SCALE, Role.VALUE, Role.NAME, Role.DESCRIPTION}


def _is_name(column: Column) -> bool:
    """`weight loss` may be a symptom, but `weight` and `cf_awal` are weights."""
    technical = re.search(r"(?<![a-z])(?:cf|bobot|nilai)", column.title, re.IGNORECASE)
    return bool(column.heading.foreign) and not technical and not column.named


def _topic(label: frozenset[Role], columns: Sequence[Column]) -> Role | None:
    """A matrix has none: `symptoms.csv` may have its symptoms down the side or across the top."""
    kinds = [kind for kind in KINDS if kind in label]
    is_matrix = sum(c.role is Role.OTHER and c.mostly(is_in_range) for c in columns) > 1
    return kinds[0] if len(kinds) == 1 and Role.RULE not in label and not is_matrix else None


def only_one(table: Table, columns: Sequence[Column], what: str, name: str) -> Column | None:
    """The column for something that a rule has one of."""
    if len(columns) > 1:
        titles = " and ".join(f'"{column.title}"' for column in columns[:2])
        raise table.error(f"both {titles} could hold {what}", f"choose with {option(name)}")
    return columns[0] if columns else None
