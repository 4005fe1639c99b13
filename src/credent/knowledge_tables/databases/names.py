"""What the name of a database's table or column says."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from credent.knowledge_tables.headings import Topic, read_heading, words_of
from credent.knowledge_tables.mapping import KINDS

_KEY_WORDS = words_of("id code kode kd key fk no")
_PREFIXES = words_of("t m tb tbl tab table tabel data master mst ms ref app list daftar info")
_JOINED_KEY = re.compile(r"^(?:id|kode|kd)(?=\w{4})|(?<=\w{4})(?:id|code)$")
_JOINED_PREFIX = re.compile(r"^(?:data|tabel|tbl|tb)(?=\w{4})")


@lru_cache(maxsize=4096)
def stem_of(name: str) -> frozenset[str]:
    """What it is about: `gejala` for `tb_gejala`, `tgejala`, `idgejala` and `kode_gejala`."""
    words = words_of(name) - _KEY_WORDS
    bare = (_JOINED_PREFIX.sub("", _JOINED_KEY.sub("", w)) for w in words - _PREFIXES or words)
    return frozenset(map(_without_initial, bare))


def _without_initial(word: str) -> str:
    """`tgejala` is the table of `gejala`. But in `gpenyakit`, the g is itself for `gejala`."""
    is_known = len(word) > 5 and read_heading(word[1:]).topics and not read_heading(word).topics
    return word[1:] if is_known and word[0] not in "gp" else word


@lru_cache(maxsize=4096)
def is_key(heading: str) -> bool:
    words = words_of(heading)
    return bool(words & _KEY_WORDS) or any(map(_JOINED_KEY.search, words))


def topics_of(name: str) -> frozenset[Topic]:
    return read_heading(" ".join(stem_of(name))).topics | read_heading(name).topics


def kind_of(name: str) -> Topic | None:
    """The kind of statement that a list holds. `gejala_hama` lists the symptoms of pests."""
    topics = topics_of(name)
    return next((kind for kind in KINDS if kind in topics), None)


def without_app_name(labels: Sequence[str]) -> dict[str, str]:
    """Django puts its app's name before each table's, and the app may be called `konsultasi`."""
    apps = {each.partition("_")[0] for each in labels if kind_of(each) is Topic.SYMPTOM}
    app = f"{apps.pop()}_" if len(apps) == 1 else None
    own = [each for each in labels if app and each.startswith(app) and not kind_of(app)]
    kinds = {kind_of(each) for each in own}
    return {each: each.removeprefix(app or "") for each in own if Topic.DISEASE in kinds}
