"""Tells the tables of accounts, patients and past results by their names and headings."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from credent.knowledge_tables.databases.names import is_key, kind_of, stem_of, topics_of
from credent.knowledge_tables.headings import Topic, words_of
from credent.knowledge_tables.mapping import KINDS
from credent.tabular.databases.stored import StoredTable

#: These count inside a word too, as in `datapasien`.
_PEOPLE_AND_CASES = re.compile(
    "user|admin|login|account|akun|pengguna|pasien|patient|member|customer|pelanggan|peserta|siswa"
    "|hasil|result|histor|riwayat|konsul|consult|laporan|report|pemeriksaan|rekam|session|kasus"
    "|jawaban|answer|response|responden|password|token|migration|sementara|pengunjung|visit"
)
_OF_CASES = words_of(
    "log tmp temp case auth django client guest tamu pesan message job analisa uji"
)
_OF_ANSWERS = re.compile("(?i)user|pengguna|jawaban|answer|response")
_SECRETS = re.compile("passw|sandi|pwd|token|e?mail|username|telp|telep|phone|alamat|address")
_PERSONAL = words_of("pass gender sex jk kelamin age usia umur birth lahir dob hp nik nim ip")
_TIMES = words_of("date time timestamp datetime tanggal tgl waktu")
_STAMPS = words_of("created updated modified deleted dibuat diubah")
_ACCOUNTS = words_of("user admin pengguna")
#: A table of this name may list diseases, or may record who was found to have them.
_DIAGNOSIS = re.compile("diagnos")


def private_among(tables: Sequence[StoredTable]) -> set[str]:
    """Their names. A table that refers to a patient or a case is one of them too."""
    private = {each.name: stem_of(each.label) for each in tables if _is_private(each)}
    public = {stem_of(each.label) for each in tables if each.name not in private}
    cases = {stem for stem in private.values() if not _is_staff(stem)} - public
    for table in tables:
        if not _is_named_for_rules(table) and not cases.isdisjoint(_referred(table.headings)):
            private[table.name] = stem_of(table.label)
    return set(private)


def could_be_scale(table: StoredTable) -> bool:
    """Its name may speak of users or answers, but nothing else in it of a person or a case."""
    headings = [each for each in table.headings if not is_authorship(each) or _has_secrets([each])]
    unnamed = table._replace(
        label=_OF_ANSWERS.sub("", table.label), headings=[_OF_ANSWERS.sub("", h) for h in headings]
    )
    return not _is_private(unnamed)


def _has_secrets(headings: Iterable[str]) -> bool:
    return any(_SECRETS.search(each.casefold()) for each in headings)


def is_authorship(heading: str) -> bool:
    """Whether a column of a table of knowledge says who entered each row."""
    is_weight = topics_of(heading) & {Topic.CF, Topic.VALUE}
    words = stem_of(heading) & (_ACCOUNTS | {"author", "by", "penginput"})
    return not is_weight and bool(words or _SECRETS.search(heading.casefold()))


def _is_private(table: StoredTable) -> bool:
    label = table.label.casefold()
    if _PEOPLE_AND_CASES.search(label) or words_of(table.label) & _OF_CASES:
        return True
    if _is_named_for_rules(table) or (kind_of(table.label) and not _DIAGNOSIS.search(label)):
        return any("passw" in each.casefold() for each in table.headings)
    headings = [stem_of(each) for each in table.headings]
    topics = {topic for each in table.headings for topic in topics_of(each)}
    if (
        _has_secrets(table.headings)
        or _names_a_person(table)
        or any(each & _PERSONAL for each in headings)
    ):
        return True
    if Topic.MB in topics or any(_names_diseases(each) for each in table.headings):
        return any(_PEOPLE_AND_CASES.search(w) for each in headings for w in each - _ACCOUNTS)
    words = {word for each in headings for word in each} - {"admin"}
    is_dated = any(each & _TIMES and not each & _STAMPS for each in headings)
    return is_dated or any(map(_PEOPLE_AND_CASES.search, words))


def _names_a_person(table: StoredTable) -> bool:
    """A name beside a disease or a symptom, which is not theirs, is that of whoever had it."""
    own, others = stem_of(table.label), {Topic.RULE, Topic.NOTE, Topic.EXPERT, Topic.TERM, *KINDS}
    is_about = any(kind_of(each) and stem_of(each) != own for each in table.headings)
    names = (each for each in table.headings if words_of(each) & {"name", "nama", "nm"})
    is_advised = Topic.NOTE in topics_of(table.label)
    return is_about and not is_advised and any(others.isdisjoint(topics_of(e)) for e in names)


def _is_named_for_rules(table: StoredTable) -> bool:
    return Topic.RULE in topics_of(table.label) or "basi" in words_of(table.label)


def _names_diseases(heading: str) -> bool:
    return Topic.NAME in topics_of(heading) and bool(_DIAGNOSIS.search(heading.casefold()))


def _is_staff(stem: frozenset[str]) -> bool:
    return bool(stem & _ACCOUNTS) or Topic.EXPERT in topics_of(" ".join(stem))


def _referred(headings: Iterable[str]) -> set[frozenset[str]]:
    return {stem_of(each) for each in headings if is_key(each) and stem_of(each)}
