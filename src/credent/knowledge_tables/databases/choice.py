"""Chooses the tables of a database that hold its rules, with the lists that those refer to."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from credent.errors import CredentError, Place
from credent.knowledge_tables.captions import is_advice
from credent.knowledge_tables.databases.joins import JoinedTables
from credent.knowledge_tables.databases.names import kind_of, stem_of, topics_of, without_app_name
from credent.knowledge_tables.databases.privacy import private_among
from credent.knowledge_tables.databases.scales import as_scale
from credent.knowledge_tables.headings import Topic
from credent.knowledge_tables.mapping import KINDS, Content, Table
from credent.knowledge_tables.options import TableOptions, option
from credent.knowledge_tables.selection import table_keys
from credent.tabular.cells import key_of
from credent.tabular.databases.stored import StoredTable
from credent.tabular.grid import Grid

PRIVATE_TABLES = "the tables of accounts, people and past results"

_OF_RULES = {Topic.RULE, Topic.MB, Topic.CF, Topic.IF, *KINDS}


def choose_tables(
    stored: Sequence[StoredTable], options: TableOptions
) -> tuple[list[Table], list[tuple[Place, str]]]:
    """The tables to read, and the places of the others. A private one is not even named."""
    keys = table_keys(options.rule_table or "", {key_of(each.label) for each in stored})
    named = {each.name for each in stored if key_of(each.label) in keys}
    bare = without_app_name([each.label for each in stored])
    stored = [
        each._replace(label=bare[each.label], prefix=each.label.removesuffix(bare[each.label]))
        if each.label in bare and each.name not in named
        else each
        for each in stored
    ]
    private = private_among(stored) - named
    scales = {each.name: found for each in stored if (found := as_scale(each))}
    public = [each for each in stored if each.name not in private and each.name not in scales]
    grids = [grid for grid in _grids(public) if grid.rows]
    tables = _choose(JoinedTables(grids, [*scales.values()], options), named)
    if not tables:
        hint = f"{PRIVATE_TABLES} are passed over, unless {option('rule_table')} names one"
        raise CredentError(
            "no table in it has rows that link conditions to conclusions",
            Place(stored[0].file),
            hint,
        )
    # Two scales may give one word two values, and the expert's is not the one to answer in.
    answers = sorted(scales.values(), key=lambda each: Topic.EXPERT in topics_of(each.grid.label))
    tables += [Table(each.grid, options, each.gloss) for each in answers[:1]]
    used = {table.grid.name for table in tables}
    unread = [(Place(each.name), "") for each in stored if each.name not in used | private]
    files = dict.fromkeys(each.file for each in stored if each.name in private - used)
    return tables, [*unread, *((Place(file), PRIVATE_TABLES) for file in files)]


def _grids(tables: Sequence[StoredTable]) -> Iterator[Grid]:
    """A table that cannot be read is an error only if it could hold knowledge."""
    for table in tables:
        try:
            yield table.grid()
        except CredentError:
            if any(topics_of(each) & _OF_RULES for each in (table.label, *table.headings)):
                raise


def _choose(joins: JoinedTables, named: set[str]) -> list[Table]:
    tables = joins.tables(joins.references)
    if not any(each.content is Content.RULES for each in tables):
        joins.name_other_sides()
        tables = joins.tables(joins.references)
    rules = named & joins.references.keys() if named else _rules(tables, joins)
    if not rules:
        # The reader may yet find a matrix or rules in several parts, or else say what it lacks.
        return [*filter(_could_take_part, tables)] if any(map(_could_link, tables)) else []

    def referred(names: Collection[str]) -> set[str]:
        return {each.target.name for name in names for each in joins.references.get(name, ())}

    others = {each.grid.name: each for each in tables if each.grid.name not in joins.lists}
    # Rules without weights may have those, or their other side, in a table under their codes.
    is_whole = all(
        e.has_weights and e.content is Content.RULES for e in tables if e.grid.name in rules
    )
    beside = (Content.EXPERTS,) if is_whole else (Content.EXPERTS, Content.RULE_PARTS)
    linked = referred(rules) | {name for name in others if rules & referred([name])}
    rules |= {name for name, table in others.items() if table.content in beside and name in linked}
    lists = (rules | referred(rules)) & joins.lists.keys()
    lacking = set(KINDS) - {joins.lists[name].kind for name in lists}
    worded = {name for name, table in others.items() if _gives_words(table, joins, lists)}
    # A cell that lists several symptoms is no key, and the reader looks those up itself.
    unlinked = {
        each.grid.name
        for each in tables
        if each.content is Content.LIST
        and each.topic in lacking
        and not joins.links(each.grid.name)
    }
    chosen = rules | lists | worded | unlinked
    advice = {
        name
        for name in referred(chosen) & joins.lists.keys()
        if joins.lists[name].kind is Topic.NOTE
    }
    tables = joins.tables(chosen | advice)
    for table in (each for each in tables if each.grid.name in advice):
        table.taken.update(table.columns)
    return tables


def _could_link(table: Table) -> bool:
    has_values = table.has_weights or any(c.holds_degrees for c in table.columns)
    is_matrix = bool(table.sides) and len(table.value_columns()) > 1
    return has_values or is_matrix or table.content in (Content.RULES, Content.RULE_PARTS)


def _could_take_part(table: Table) -> bool:
    return bool(table.sides) or _could_link(table)


def _rules(tables: Sequence[Table], joins: JoinedTables) -> set[str]:
    """Tables that conclude from different lists all count. Of any others, one is preferred."""
    found = [each for each in tables if each.content is Content.RULES]
    found = [each for each in found if not _could_be_cases(each)] or found
    found = [each for each in found if each.has_weights] or found
    links = {each: joins.links(each.grid.name) for each in found}
    by_list: dict[str | None, list[Table]] = {}
    for table in found:
        ends = (
            e.target.name for e in links[table] if joins.lists[e.target.name].kind is Topic.DISEASE
        )
        by_list.setdefault(next(ends, None), []).append(table)
    unlinked = by_list.pop(None, []) if len(by_list) > 1 else []
    chosen = set[str]()
    for rivals in ([*own, *unlinked] for own in by_list.values()):
        rivals = [each for each in rivals if Topic.RULE in topics_of(each.grid.label)] or rivals
        are_named = Topic.RULE in topics_of(rivals[0].grid.label)
        # Rules in two tiers may stand in two tables, which then refer to other lists or to none.
        sides = [frozenset(e.target.name for e in links[each]) for each in rivals if links[each]]
        if len(rivals) > 1 and (not are_named or len(set(sides)) < len(sides)):
            labels = " and ".join(each.grid.label for each in rivals)
            hint = f"name the one to read, or all, with {option('rule_table')}"
            raise rivals[0].error(f"{labels} could each hold the rules", hint)
        chosen.update(each.grid.name for each in rivals)
    return chosen


def _could_be_cases(table: Table) -> bool:
    is_named_so = all("diagnos" in word for word in stem_of(table.grid.label))
    return is_named_so and "diagnos" in table.grid.label.casefold() and not table.having(Topic.MB)


def _gives_words(table: Table, joins: JoinedTables, lists: Collection[str]) -> bool:
    """Whether it holds questions or advice for the rows of one of these lists."""
    titles = (table.grid.label, *table.grid.headings)
    linked = [each.target.name for each in joins.links(table.grid.name)]
    is_worded = any(map(is_advice, titles)) or kind_of(table.grid.label) is Topic.QUESTION
    is_plain = len(table.sides) == 1 and not (table.has_weights or _could_be_cases(table))
    return is_worded and is_plain and any(name in lists for name in linked)
