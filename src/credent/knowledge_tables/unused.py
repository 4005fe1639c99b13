"""What no rule uses. It is reported, or refused if it could change a rule."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from credent.errors import Place
from credent.knowledge_tables.assembly import TableRule
from credent.knowledge_tables.columns import WEIGHT_TOPICS, Column, is_remark
from credent.knowledge_tables.headings import Topic
from credent.knowledge_tables.mapping import Content, Side, Table, only_one
from credent.knowledge_tables.options import option
from credent.knowledge_tables.table_detection import rows_set_aside, tidied
from credent.language.writing import short_name
from credent.tabular.cells import DENIALS, is_mark, is_number, is_value, key_of
from credent.tabular.grid import Grid

_OR = frozenset({"or", "atau"})
_OPERATORS = _OR | {"and", "dan"}


def check_spare_columns(table: Table, read: Collection[Column]) -> None:
    """For a table whose rows are rules, or parts of rules."""
    for side in table.premises[:1]:
        _check_only_one(table, side, "if_column")
    if table.conclusion:
        _check_only_one(table, table.conclusion, "then_column")
    for column in filter(_qualifies_conditions, table.spare):
        remedy = "write each rule's conditions in one cell, with AND, OR and NOT"
        raise table.unused_column_error(column, "changes what the conditions mean", remedy)
    for column in _unexplained(table, read):
        is_weight = column.holds_degrees and not table.has_weights
        if is_weight or column.mostly(lambda cell: is_number(cell.lstrip("<>=≤≥ "))):
            naming = f"pass {option('cf_column', repr(column.title))}"
            remedy = f"if they are the weights, {naming if column.title else 'head them cf'}"
            raise table.unused_column_error(column, "holds numbers that no rule would use", remedy)


def check_rules_are_told_apart(rules: Sequence[TableRule], table: Table, read: set[Column]) -> None:
    """A column in which rules with the same conditions differ may be one more condition."""
    for column in _unexplained(table, read):
        # A matrix has checked its own values, and a name there is the name of the row.
        is_checked = table.content is Content.LIST and (
            column.mostly(is_value) or Topic.NAME in column.heading.topics
        )
        if not is_checked and not _only_describes(table, column, read):
            _check_agrees(rules, table, column)


def _check_agrees(rules: Sequence[TableRule], table: Table, column: Column) -> None:
    seen: dict[object, tuple[set[str], int]] = {}
    for rule in rules:
        if rows := [row for source, row in rule.sources if source is table]:
            values = {key_of(row.cells[column.index]) for row in rows} - {""}
            others, first = seen.setdefault(frozenset(rule.conditions), (values, rows[0].number))
            if values != others:
                titles = [side.key.title for side in table.premises]
                both = option("if_column", repr(",".join([column.title, *titles])))
                remedy = (
                    f"if it is a condition, pass {both}; if it says who gave each weight, "
                    f"{option('expert_column', repr(column.title))}"
                )
                raise table.unused_column_error(
                    column,
                    f"tells apart rules with the same conditions (rows {first} and "
                    f"{rows[0].number}), but is not read",
                    remedy if titles and table.conclusion else "if it is a condition, make it one",
                )


def _unexplained(table: Table, read: Collection[Column]) -> Iterator[Column]:
    """The columns that are not read, although nothing says that they may be left out."""
    # An option that names a column leaves out the others with the same topic.
    chosen = {column.heading.topic for column in table.columns if column.named} - {Topic.OTHER}
    if table.options.measures or any(column.named and column.topic is Topic.CF for column in read):
        chosen.update(WEIGHT_TOPICS if table.options.cf_column else [Topic.CF])
    for column in table.columns if table.sides else ():
        is_left = column.cells and column not in read and column.heading.topic not in chosen
        if is_left and not (is_remark(column) or _is_other_certainty(table, column)):
            yield column


def _is_other_certainty(table: Table, column: Column) -> bool:
    """A user's own certainty, or the vote of one of several experts beside their joint cf."""
    if column.topic is Topic.ANSWER:
        return bool(column.heading.topics & {Topic.CF, Topic.VALUE})
    experts = [c for c in table.columns if Topic.EXPERT in c.heading.topics and not c.says_code]
    votes = [each for each in experts if each.heading.numbered]
    has_joint_cf = any(each.topic is Topic.CF and each not in votes for each in experts)
    return has_joint_cf and len(votes) > 1 and column in votes


def _only_describes(table: Table, column: Column, read: Collection[Column]) -> bool:
    """Whether it only describes the conclusion, or gives a term for the weight."""
    if column.topic in (Topic.TERM, *WEIGHT_TOPICS):
        return any(table.follows(column, each) for each in read if each.topic in WEIGHT_TOPICS)
    end = table.conclusion
    if end is None:
        return False
    return end.kind in column.heading.topics and table.follows(column, end.key)


def _check_only_one(table: Table, side: Side, name: str) -> None:
    key = side.key
    for column in () if key.named else table.spare:
        is_alike = column.cells and (column.topic, column.says_code) == (key.topic, key.says_code)
        if is_alike and (column.title == key.title or not table.go_together(column, key)):
            only_one(table, [key, column], f"the {side.kind.value}", name)


def _qualifies_conditions(column: Column) -> bool:
    """A column of AND and OR, or of the answer that a rule expects."""
    words = set(map(key_of, column.cells))
    if column.topic in (Topic.ANSWER, Topic.CONDITION) and column.mostly(is_mark):
        return not words.isdisjoint(DENIALS)
    return words <= _OPERATORS and not words.isdisjoint(_OR)


def describe_unread(place: Place, part: str) -> str:
    named = filter(None, (short_name(place.file), " ".join(part.split())))
    return f"Nothing was taken from {', '.join(named)}"


def unread_parts(grid: Grid, tables: Sequence[Table]) -> Iterator[tuple[Place, str]]:
    """The columns and rows that the grid's tables did not use, or "" for the whole grid."""
    place = Place(grid.name)
    taken = {column.index for table in tables for column in table.taken}
    if not taken:
        yield place, ""
        return
    tidy = tidied(grid)
    for index in range(len(tidy.headings)):
        if index not in taken and any(row.cells[index] for row in tidy.rows):
            yield place, tidy.column_name(index)
    rows = rows_set_aside(grid, tidy).union(*(table.skipped for table in tables if table.taken))
    if rows:
        yield place, f"row{'s' if len(rows) > 1 else ''} {', '.join(_ranges(rows))}"


def _ranges(numbers: Collection[int]) -> Iterator[str]:
    firsts = sorted(number for number in numbers if number - 1 not in numbers)
    lasts = sorted(number for number in numbers if number + 1 not in numbers)
    return (f"{first}-{last}" if first < last else str(first) for first, last in zip(firsts, lasts))
