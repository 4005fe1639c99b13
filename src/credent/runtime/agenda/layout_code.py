"""Code that declares, retracts or modifies a fact of one layout, in a single function.

It does what `WorkingMemory` and `Matcher` do in steps, with their loops unrolled. As there, all
that can fail comes first, then `record(new, old)` if it is given, and only then the change.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any, NamedTuple

from credent.compiler.emit.patterns import doubt, row_from_values
from credent.compiler.rule_plans import Alpha
from credent.compiler.source import Function, Source, Template, key_of, row_of
from credent.experta_compat.bases import watchers
from credent.experta_compat.facts import field_named, freeze
from credent.model.statements import in_field_order
from credent.runtime.agenda.fact_layout import FactLayout, blame_predicate


class _Own(NamedTuple):
    """A constant that each session fills in, from its "memory", "layout" or memory of an alpha."""

    owner: str | Alpha
    part: Callable[[Any], Any] = lambda owner: owner


def code_for(change: str, layout: FactLayout, memory: object) -> Function | None:
    """None if this change to such a fact must be made in steps."""
    code = layout.plan.code
    if change not in code:
        code[change] = getattr(_LayoutWriter(layout, change), change)()
    if (template := code[change]) is None:
        return None
    owners: dict[Any, Any] = {"memory": memory, "layout": layout}
    owners |= {alpha: layout.matcher.memories[alpha] for alpha in layout.plan.alphas or ()}
    filled = [c.part(owners[c.owner]) if type(c) is _Own else c for c in template.constants]
    return template.make(*filled)


_PARAMETERS = {
    "declare": "new, record",
    "retract": "old, old_id, record",
    "modify": "old, old_id, changes, record",
}


class _LayoutWriter:
    def __init__(self, layout: FactLayout, change: str) -> None:
        self._plan, self._source = layout.plan, Source(change, _PARAMETERS[change])
        self._line, self._block = self._source.line, self._source.block
        self._values = {name: self._source.name("v", name) for name in layout.form.names}
        self._memories = {a: layout.matcher.memories[a] for a in layout.plan.alphas or ()}
        self._source.given(
            **{
                name: _Own("memory", attrgetter(name))
                for name in ("facts", "admitted", "layout_of")
            },
            **{
                name: _Own("layout", attrgetter(name)) for name in ("counts", "contents", "matcher")
            },
            layout=_Own("layout"),
            watcher=watchers.FACTS,
        )

    def declare(self) -> Template:
        """It gives the fact, or None if an equal one is present."""
        self._line(f"{row_of(self._values.get(n, '_') for n in self._plan.given)} = new.values()")
        self._check()
        self._line("if is_known and not facts.duplication:\n    return None")
        self._match()
        self._line("if record:\n    record(new, None)")
        self._insert(has_id="__factid__" in self._plan.given)
        return self._source.template()

    def retract(self) -> Template:
        self._line("if record:\n    record(None, old)\nid = facts.last_index")
        self._remove()
        return self._source.template()

    def modify(self) -> Template | None:
        """It gives the copy, or None and no change if that has other fields or equals another."""
        plan, source, names = self._plan, self._source, self._plan.form.names
        if not plan.form.is_ordinary or plan.given not in (names, (*names, "__factid__")):
            return None
        if any(type(name) is str and field_named(name) != name for name in names):
            return None
        source.given(kind=plan.kind, blank=dict.__new__, put=dict.__setitem__, freeze=freeze)
        fields = {name: source.constant("field", name, (name,)) for name in names}
        spelled = fields | {n: source.constant("name", f"_{n}") for n in names if type(n) is int}
        self._line("new = blank(kind)\nnew |= old\nnew |= changes")
        for at in (name for name in names if type(name) is int):
            self._line(f"if {spelled[at]} in changes:")
            self._line(f"    put(new, {fields[at]}, new.pop({spelled[at]}))")
        # The id was put in last, so a field that is new would follow it.
        self._line(f"if new.popitem()[0] != '__factid__' or len(new) != {len(names)}:")
        self._line(f"    return None\n{row_of(self._values.values())} = new.values()")
        for name, value in self._values.items():
            self._line(f"if {spelled[name]} in changes and type({value}) not in atomic:")
            self._line(f"    put(new, {fields[name]}, {value} := freeze({value}))")
        self._check()
        self._line("if is_known and content != contents[old_id]:\n    return None")
        self._match()
        self._line("if record:\n    record(new, old)")
        self._remove()
        self._insert(has_id=False)
        return source.template()

    def _check(self) -> None:
        self._line(f"if {doubt(self._source, self._plan.form, self._values)}:\n    check(new)")
        self._line(
            f"content = {key_of(map(self._values.__getitem__, in_field_order(self._values)))}"
        )
        self._line("is_known = content in counts")

    def _match(self) -> None:
        source = self._source
        self._line("id = facts.last_index")
        if self._plan.alphas is None:
            self._line("rows = layout.rows(new, id)")
        for alpha, row in self._rows("row"):
            source.given(blame=blame_predicate)
            self._line(f"try:\n    {row} = {row_from_values(source, alpha, self._values)}")
            with self._block("except Exception as error"):
                self._line(f"blame(error, {source.constant('alpha', alpha)}, new)\nraise")

    def _insert(self, has_id: bool) -> None:
        # The second takes half the time of the first.
        self._source.given(number=dict.__setitem__ if has_id else dict.setdefault)
        self._line("number(new, '__factid__', id)\nfacts.last_index = id + 1")
        self._line("facts[id] = admitted[id] = new\nlayout_of[id] = layout\ncontents[id] = content")
        self._line("counts[content] = counts.get(content, 0) + 1 if is_known else 1")
        if self._plan.alphas is None:
            self._line("layout.enter(rows, id)")
        elif self._memories:
            self._enter()
        self._tell("new, 1.0")
        self._line("if watcher.level:\n    watcher.info(' ==> %s: %r', new, new)\nreturn new")

    def _remove(self) -> None:
        self._line("del admitted[old_id], layout_of[old_id]")
        self._line("try:\n    del facts[old_id]\nexcept KeyError:\n    pass")
        self._line("if (copies := counts.pop(old_content := contents.pop(old_id))) > 1:")
        self._line("    counts[old_content] = copies - 1")
        self._tell("old, None")
        if self._plan.alphas is None:
            self._line("layout.leave(old_id, id)")
        elif self._memories:
            self._leave()
        self._line("if watcher.level:\n    watcher.info(' <== %s: %r', old, old)")

    def _tell(self, arguments: str) -> None:
        if self._plan.inferred:
            self._source.given(tell=_Own("memory", attrgetter("tell")))
            self._line(f"tell({arguments})")

    def _enter(self) -> None:
        self._line("if id >= matcher.tidy_at:\n    matcher.tidy(id)")
        self._line("prompt = matcher.prompt = matcher.prompt - 1")
        waking = self._find_blocked("row", "arrivals")
        for alpha, row in self._rows("row"):
            with self._block(f"if {row}"):
                self._line(f"{self._part(alpha, 'rows')}[id] = {row}")
                with self._block(f"for key_of, index in {self._part(alpha, 'indexes')}"):
                    self._line(f"if (key := key_of({row})) in index:\n    index[key][id] = {row}")
                    self._line(f"else:\n    index[key] = {{id: {row}}}")
        for alpha, row in self._rows("row"):
            for seed in self._joins(alpha, "prompt_seeds"):
                self._line(f"if {row}:\n    {seed}.start({row})")
            if seeds := self._joins(alpha, "seeds"):
                memory = self._source.constant("memory", _Own(alpha), alpha)
                self._line(f"if {row} and prompt >= 0:")
                self._line("\n".join(f"    {seed}.start({row})" for seed in seeds))
                self._line(f"elif {row}:\n    matcher.backlog.setdefault({memory}, id)")
        if waking:
            self._line("if blocked:\n    matcher.wake(blocked)")

    def _leave(self) -> None:
        for alpha, row in self._rows("gone"):
            self._line(f"{row} = {self._part(alpha, 'rows')}.get(old_id)")
        waking = self._find_blocked("gone", "departures")
        for alpha, row in self._rows("gone"):
            with self._block(f"if {row}"):
                self._line(f"del {self._part(alpha, 'rows')}[old_id]")
                with self._block(f"for key_of, index in {self._part(alpha, 'indexes')}"):
                    self._line(f"bucket = index[key := key_of({row})]\ndel bucket[old_id]")
                    self._line("if not bucket:\n    del index[key]")
        for alpha, row in self._rows("gone"):
            for search in self._joins(alpha, "releases"):
                self._line(f"if {row}:\n    {search}.release({row})")
        if waking:
            self._line("if blocked:\n    matcher.wake(blocked)")
        self._line("matcher.intact_from = id")
        self._line("if matcher.departed is not None:\n    matcher.departed.append(old_id)")

    def _find_blocked(self, stem: str, role: str) -> bool:
        searches = [(s, row) for alpha, row in self._rows(stem) for s in self._joins(alpha, role)]
        if searches:
            self._line("blocked = []")
        for search, row in searches:
            self._line(f"if {row} and all({search}.partners):")
            self._line(f"    blocked += {search}.matches({row})")
        return bool(searches)

    def _rows(self, stem: str) -> Iterator[tuple[Alpha, str]]:
        return ((alpha, self._source.name(stem, alpha)) for alpha in self._memories)

    def _part(self, alpha: Alpha, name: str) -> str:
        return self._source.constant(name, _Own(alpha, attrgetter(name)), alpha)

    def _joins(self, alpha: Alpha, role: str) -> list[str]:
        def name(at: int) -> str:
            own = _Own(alpha, lambda memory: getattr(memory, role)[at])
            return self._source.constant("join", own, (alpha, role, at))

        return [*map(name, range(len(getattr(self._memories[alpha], role))))]
