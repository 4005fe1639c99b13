"""HTML as plain text, for cells that were filled in through a web page's editor."""

from __future__ import annotations

import re
from html import unescape
from html.parser import HTMLParser

_BLOCKS = "p div br li ul ol tr table h1 h2 h3 h4 h5 h6 blockquote pre hr"
_TAG = re.compile(r"</[a-zA-Z][\w:]*>|<(?:br|p|li|img|hr|script)\b[^<>]*>", re.IGNORECASE)
_NO_TAG = re.compile(r"<(?=!\[|(?!!--)[^<>]*(?:<|\Z))")


def plain_text(cell: str) -> str:
    """A line for each paragraph or item. Without a tag, `<` is a sign like any other."""
    if not _TAG.search(cell):
        # PHP programs often escape a text before they store it.
        cell = unescape(cell) if re.search(r"&#?\w+;", cell) else cell
    if _TAG.search(cell):
        reader = _TextReader()
        reader.feed(_NO_TAG.sub("&lt;", cell))
        reader.close()
        cell = "".join(reader.parts)
    lines = (" ".join(line.split()) for line in cell.splitlines())
    return re.sub(r"(?m)^(-|\d+\.)\n", r"\1 ", "\n".join(filter(None, lines)))


class _TextReader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        #: For each open list, the number of its last item, or None if it has bullets.
        self._lists: list[int | None] = [None]

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._separate(tag)
        if tag in ("ol", "ul"):
            self._lists.append(0 if tag == "ol" else None)
        elif tag == "li" and (last := self._lists[-1]) is not None:
            self._lists[-1] = last + 1
            self.parts.append(f"{last + 1}. ")
        elif tag == "li":
            self.parts.append("- ")

    def handle_endtag(self, tag: str) -> None:
        self._separate(tag)
        if tag in ("ol", "ul") and len(self._lists) > 1:
            self._lists.pop()

    def handle_data(self, data: str) -> None:
        if self.cdata_elem not in ("script", "style"):
            self.parts.append(data)

    def _separate(self, tag: str) -> None:
        self.parts.append("\n" if tag in _BLOCKS.split() else " " if tag in ("td", "th") else "")
