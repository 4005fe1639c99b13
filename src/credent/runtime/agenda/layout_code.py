"""Code that declares, retracts or modifies a fact of one layout, in a single function.

It does what `WorkingMemory` and `Matcher` do in steps, with their loops unrolled. As there, all
that can fail comes first, then `record(new, old)` if it is given, and only then the change.
"""

from __future__ import annotations

from typing import Any, Protocol

from credent.compiler.emit.patterns import row_from_values
from credent.compiler.source import Function, Source, key_of, row_of
from credent.experta_compat.bases import watchers
from credent.experta_compat.facts import ATOMIC, check_fact, freeze_values
from credent.model.statements import in_field_order
from credent.runtime.agenda.fact_layout import FactLayout, blame_predicate


class Memory(Protocol):
    facts: Any
    admitted: dict[int, Any]
    layout_of: dict[int, FactLayout]

    def tell(self, fact: Any, cf: float | None) -> None: ...


def declare(memory: Memory, layout: FactLayout) -> Function:
    """`declare(new, record)` gives the fact, or None if an equal one is present."""
    writer = _LayoutWriter(memory, layout, "declare", "new, record")
    line = writer.source.line
    line(f"{row_of(map(writer.value, layout.given))} = new.values()")
    writer.check()
    line("if (is_known := content in counts) and not facts.duplication:\n    return None")
    writer.match()
    line("if record:\n    record(new, None)")
    writer.insert(has_id="__factid__" in layout.given)
    return writer.source.function()


def retract(memory: Memory, layout: FactLayout) -> Function:
    """`retract(old, old_id, record)`."""
    writer = _LayoutWriter(memory, layout, "retract", "old, old_id, record")
    writer.source.line("if record:\n    record(None, old)\nid = facts.last_index")
    writer.remove()
    return writer.source.function()


def modify(memory: Memory, layout: FactLayout) -> Function | None:
    """`modify(old, old_id, changes, record)` gives the copy.

    It gives None, and has changed nothing, if the copy has other fields or equals another fact.
    """
    names = layout.form.names
    if not layout.form.is_ordinary or layout.given not in (names, (*names, "__factid__")):
        return None
    writer = _LayoutWriter(memory, layout, "modify", "old, old_id, changes, record")
    source = writer.source
    source.given(kind=layout.kind, blank=dict.__new__, last=dict.popitem)
    source.line("new = blank(kind)\nnew |= old\nnew |= changes")
    for at in (name for name in names if type(name) is int):
        source.given(take=dict.pop)
        name, place = source.constant("name", f"_{at}"), source.constant("field", at, (at,))
        source.line(f"if {name} in changes:\n    put(new, {place}, take(new, {name}))")
    # The id was put in last, so a field that is new would follow it.
    source.line(f"if last(new)[0] != '__factid__' or len(new) != {len(names)}:\n    return None")
    source.line(f"{row_of(map(writer.value, names))} = new.values()")
    writer.check(freezing=True)
    source.line("if (is_known := content in counts) and content != contents[old_id]:")
    source.line("    return None")
    writer.match()
    source.line("if record:\n    record(new, old)")
    writer.remove()
    writer.insert(has_id=False)
    return source.function()


class _LayoutWriter:
    def __init__(self, memory: Memory, layout: FactLayout, name: str, parameters: str) -> None:
        self.source, self._layout = Source(name, parameters), layout
        self._memories = {alpha: layout.matcher.memories[alpha] for alpha in layout.alphas or ()}
        self._is_unrolled = layout.alphas is not None and not any(
            each.arrivals or each.departures for each in self._memories.values()
        )
        self.source.given(
            facts=memory.facts,
            admitted=memory.admitted,
            layouts=memory.layout_of,
            tell=memory.tell,
            layout=layout,
            counts=layout.counts,
            contents=layout.contents,
            matcher=layout.matcher,
            watcher=watchers.FACTS,
            put=dict.__setitem__,
        )

    def value(self, field: Any) -> str:
        return self.source.name("v", field)

    def check(self, freezing: bool = False) -> None:
        """Only a value of an unusual type, or a field with a rule, needs a closer look."""
        source, form = self.source, self._layout.form
        types = dict(form.types or ())
        source.given(check=check_fact, atomic=ATOMIC)
        unusual = " or ".join(
            f"type({self.value(name)}) is not {source.constant('type', types[name])}"
            if name in types
            else f"type({self.value(name)}) not in atomic"
            for name in form.names
        )
        is_always = form.is_validated and form.types is None
        with source.block(f"if {is_always or unusual or False}"):
            if freezing:
                source.given(freeze_values=freeze_values)
                source.line(f"{row_of(map(self.value, form.names))} = freeze_values(new)")
            source.line("check(new)")
        source.line(f"content = {key_of(map(self.value, in_field_order(form.names)))}")

    def match(self) -> None:
        source = self.source
        source.line("id = facts.last_index")
        if not self._is_unrolled:
            source.line("rows = layout.rows(new, id)")
            return
        source.given(blame=blame_predicate)
        values = {name: self.value(name) for name in self._layout.form.names}
        for alpha in self._memories:
            with source.block("try"):
                source.line(
                    f"{source.name('row', alpha)} = {row_from_values(source, alpha, values)}"
                )
            with source.block("except Exception as error"):
                source.line(f"blame(error, {source.constant('alpha', alpha)}, new)\nraise")

    def insert(self, has_id: bool) -> None:
        source = self.source
        # The second takes half the time of the first.
        source.given(number=dict.__setitem__ if has_id else dict.setdefault)
        source.line("number(new, '__factid__', id)\nfacts.last_index = id + 1")
        source.line("facts[id] = admitted[id] = new\nlayouts[id] = layout\ncontents[id] = content")
        source.line("counts[content] = counts.get(content, 0) + 1 if is_known else 1")
        if not self._is_unrolled:
            source.line("layout.enter(rows, id)")
        elif self._memories:
            self._enter()
        if self._layout.inferred:
            source.line("tell(new, 1.0)")
        source.line("if watcher.level:\n    watcher.info(' ==> %s: %r', new, new)\nreturn new")

    def remove(self) -> None:
        source = self.source
        source.line("del admitted[old_id], layouts[old_id]")
        source.line("try:\n    del facts[old_id]\nexcept KeyError:\n    pass")
        source.line("if (copies := counts.pop(gone := contents.pop(old_id))) > 1:")
        source.line("    counts[gone] = copies - 1")
        if self._layout.inferred:
            source.line("tell(old, None)")
        if not self._is_unrolled:
            source.line("layout.leave(old_id, id)")
        elif self._memories:
            self._leave()
        source.line("if watcher.level:\n    watcher.info(' <== %s: %r', old, old)")

    def _enter(self) -> None:
        source = self.source
        source.line("if id >= matcher.tidy_at:\n    matcher.tidy(id)")
        source.line("prompt = matcher.prompt = matcher.prompt - 1")
        for alpha, memory in self._memories.items():
            row = source.name("row", alpha)
            with source.block(f"if {row}"):
                source.line(f"{source.constant('rows', memory.rows)}[id] = {row}")
                with source.block(
                    f"for key_of, index in {source.constant('indexes', memory.indexes)}"
                ):
                    source.line(f"if (key := key_of({row})) in index:\n    index[key][id] = {row}")
                    source.line(f"else:\n    index[key] = {{id: {row}}}")
        for alpha, memory in self._memories.items():
            row = source.name("row", alpha)
            for seed in memory.prompt_seeds:
                source.line(f"if {row}:\n    {source.constant('seed', seed)}.start({row})")
            if memory.seeds:
                source.given(backlog=self._layout.matcher.backlog)
                with source.block(f"if {row} and prompt >= 0"):
                    for seed in memory.seeds:
                        source.line(f"{source.constant('seed', seed)}.start({row})")
                with source.block(f"elif {row}"):
                    source.line(f"backlog.setdefault({source.constant('memory', memory)}, id)")

    def _leave(self) -> None:
        source = self.source
        for alpha, memory in self._memories.items():
            row, rows = source.name("gone", alpha), source.constant("rows", memory.rows)
            with (
                source.block(f"if {row} := {rows}.pop(old_id, None)"),
                source.block(f"for key_of, index in {source.constant('indexes', memory.indexes)}"),
            ):
                source.line(f"bucket = index[key := key_of({row})]\ndel bucket[old_id]")
                source.line("if not bucket:\n    del index[key]")
        for alpha, memory in self._memories.items():
            row = source.name("gone", alpha)
            for search in memory.releases:
                source.line(f"if {row}:\n    {source.constant('search', search)}.release({row})")
        source.line("matcher.intact_from = id")
        source.line("if matcher.departed is not None:\n    matcher.departed.append(old_id)")
