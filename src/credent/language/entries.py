"""Which lines belong to a rule, and which are facts."""

from __future__ import annotations

import re
from collections.abc import Iterator

from attrs import define

from credent.errors import Place
from credent.language.declarations import LET, Declared
from credent.language.expression_lexer import open_parentheses, unclosed
from credent.language.facts import FactReader
from credent.language.lexer import ACTIONS
from credent.language.lines import HIDDEN, Span, joined, keyword, read_line
from credent.language.notes import PARENTHESES
from credent.language.settings import read_name
from credent.model.probabilities import Prior
from credent.model.rules import Told
from credent.values.regexes import regex

_IF = keyword("(?ai:if)")
_NUMBERED = r"(?:[^\W\d]+(?:\s*:\s*|\s+|[-.#])?)?\d[\w.]*"
_OPENING = regex(
    rf"(?={_IF})"
    rf"|(?P<numbered>{_NUMBERED})(?:\s*[-–—:)])?\s*(?={_IF})"
    rf"|(?P<named>[^:;{{}}]+):\s*(?={_IF})"
    rf"|(?P<word>[\w{HIDDEN}-]+)\s+(?={keyword('IF')})"
)
_LABEL_ALONE = regex(r"(?P<numbered>(?ai:r|rule)[\s:]*\d[\w.]*):?|(?P<named>[^:;{}]+):")
_DEFAULT = regex(rf"(?:(?P<named>[^:;{{}}=]+):\s*)?(?={LET.replace('?P<output>', '?:')})")
THEN = regex(f"(?=[tT]){keyword('(?ai:then)')}")
_GOES_ON = regex(rf"{keyword('(?ai:and|or|then)')}|[{{;]|{PARENTHESES}")
_UNFINISHED = regex(rf"(?:;|{keyword('(?ai:then|and|or)|ASSERT|RETRACT|CALL')}:?)$")
_ACTION = regex(keyword("|".join(ACTIONS)))

_new = tuple.__new__


@define
class RuleEntry:
    label: str | None
    #: From IF onwards or, for a default, from LET.
    lines: list[Span]
    place: Place
    indent: int
    has_then: bool = False
    is_default: bool = False

    def add(self, line: Span) -> None:
        self.lines.append(line)
        self.has_then = self.has_then or THEN.search(line.bare) is not None

    def goes_on_with(self, line: Span) -> bool:
        return bool(
            not self.has_then
            or _GOES_ON.match(line.bare)
            or _UNFINISHED.search(self.lines[-1].bare[-10:])
        )


def read_entries(
    lines: list[str], name: str, reader: FactReader, declared: Declared | None
) -> tuple[list[Told], list[Prior], list[RuleEntry]]:
    """The facts, the priors and the rules of a file, each in order."""
    facts, priors, rules = [], [], []
    rule: RuleEntry | None = None
    after_blank = False
    numbered = enumerate(lines, 1)
    for number, text in numbered:
        if not (stripped := text.lstrip()) or stripped[0] == "#":
            after_blank = after_blank or not stripped
            continue
        place = _new(Place, (name, number))
        if rule is None and (fact := reader.read_plain(text, place)):
            facts.append(fact)
            continue
        line = read_line(text, place)
        indent = len(text[: -len(stripped)].expandtabs())
        default = _DEFAULT.match(line.bare) if "LET" in text and declared else None
        if rule is not None and not rule.lines:
            rule.add(line)
        elif not default and (opened := _open_rule(line, indent, lines, number)):
            rules.append(rule := opened)
        elif rule is not None and rule.goes_on_with(line):
            _check_semicolon(rule, line, after_blank and indent <= rule.indent)
            rule.add(line)
        elif default:
            if rule and not after_blank and indent > rule.indent:
                hint = 'end the line above with ";", or else move this default to the margin'
                raise line.error(f'{line} stands under a rule, but no ";" joins it to that', hint)
            own = [line.cut(default.end())]
            rules.append(rule := RuleEntry(_label(line, default), own, place, indent, True, True))
        else:
            if rule and ((not after_blank and indent > rule.indent) or _ACTION.match(line.bare)):
                hint = 'end the line above with ";", or else move this fact to the margin'
                raise line.error(f'{line} stands under a rule, but no ";" joins it to that', hint)
            rule = None
            if prior := reader.read_prior(line):
                priors.append(prior)
            else:
                facts.append(reader.read(line))
        if "(" in line.bare and rule is not None and rule.lines and declared is not None:
            _close_parentheses(rule, numbered, declared)
        after_blank = False
    return facts, priors, rules


def _close_parentheses(
    rule: RuleEntry, later: Iterator[tuple[int, str]], declared: Declared
) -> None:
    """An expression goes on over as many lines as it has a parenthesis open."""
    last = rule.lines[-1]
    if depth := open_parentheses(last, declared, opens_rule=len(rule.lines) == 1):
        parts = [rule.lines.pop()]
        while depth > 0:
            number, text = next(later, (0, ""))
            if not number:
                raise last.error('a "(" is never closed')
            parts.append(read_line(text, last.place._replace(line=number)))
            depth += unclosed(parts[-1].bare)
        rule.add(joined([part for part in parts if part.text]))


def _open_rule(line: Span, indent: int, lines: list[str], number: int) -> RuleEntry | None:
    if opening := _OPENING.match(line.bare):
        rest = line.cut(opening.end())
        has_then = THEN.search(rest.bare) is not None
        return RuleEntry(_label(line, opening), [rest], line.place, indent, has_then)
    if (label := _LABEL_ALONE.fullmatch(line.bare)) and _if_follows(line.place, lines, number):
        return RuleEntry(_label(line, label), [], line.place, indent)
    return None


def _label(line: Span, found: re.Match[str]) -> str | None:
    if found.lastgroup is None:
        return None
    start, end = found.span(found.lastgroup)
    if (text := line.text[start:end].strip()).isalnum():
        return text
    return read_name(text.replace(":", " ").rstrip(".") if found.lastgroup == "numbered" else text)


def _if_follows(label: Place, lines: list[str], number: int) -> bool:
    later = (read_line(lines[at], Place(label.file, at + 1)) for at in range(number, len(lines)))
    return re.match(_IF, next((line.bare for line in later if line.text), "")) is not None


def _check_semicolon(rule: RuleEntry, line: Span, set_apart: bool) -> None:
    if set_apart and rule.has_then and rule.lines[-1].bare.endswith(";"):
        cause = (
            f'{line} looks like a fact, but the ";" at {rule.lines[-1].place} joins it to a rule'
        )
        raise line.error(cause, 'remove the ";" if it is a fact, or else indent it')
