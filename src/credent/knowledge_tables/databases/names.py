"""What the name of a database's table or column says."""

from __future__ import annotations

import re

from credent.knowledge_tables.headings import Topic, read_heading, words_of
from credent.knowledge_tables.mapping import KINDS

_KEY_WORDS = words_of("id code kode kd key fk no")
_PREFIXES = words_of("t m tb tbl tab table tabel data master mst ms ref app list daftar info")
_JOINED_KEY = re.compile(r"^(?:id|kode|kd)(?=\w{4})|(?<=\w{4})(?:id|code)$")
_JOINED_PREFIX = re.compile(r"^(?:data|tabel|tbl|tb)(?=\w{4})")


def stem_of(name: str) -> frozenset[str]:
    """What it is about: `gejala` for `tb_gejala`, `idgejala` and `kode_gejala`."""
    words = words_of(name) - _KEY_WORDS
    words = words - _PREFIXES or words
    return frozenset(_JOINED_PREFIX.sub("", _JOINED_KEY.sub("", word)) for word in words)


def is_key(heading: str) -> bool:
    words = words_of(heading)
    return bool(words & _KEY_WORDS) or any(map(_JOINED_KEY.search, words))


def topics_of(name: str) -> frozenset[Topic]:
    return read_heading(" ".join(stem_of(name))).topics | read_heading(name).topics


def kind_of(name: str) -> Topic | None:
    """The kind of statement that a list holds. `gejala_hama` lists the symptoms of pests."""
    topics = topics_of(name)
    return next((kind for kind in KINDS if kind in topics), None)
