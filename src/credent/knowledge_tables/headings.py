"""What a heading says that its column holds, in English or Indonesian."""

from __future__ import annotations

import re
from enum import Enum
from functools import lru_cache
from typing import NamedTuple


class Role(Enum):
    """What a column holds. Where a heading has words for several, the first here counts."""

    NOTE = "note"
    DESCRIPTION = "description"
    ACTIVE = "active"
    MB = "MB"
    MD = "MD"
    CF = "cf"
    THEN = "conclusion"
    QUESTION = "question"
    SYMPTOM = "symptom"
    IF = "premise"
    DISEASE = "disease"
    #: A premise to a logician, and a disease to a doctor.
    CONDITION = "condition"
    VALUE = "value"
    RULE = "rule"
    EXPERT = "expert"
    TERM = "term"
    ANSWER = "answer"
    FACT = "fact"
    CASE = "case"
    CODE = "code"
    NUMBER = "number"
    NAME = "name"
    OTHER = "other"


_WORDS = {
    Role.NOTE: """note comment remark solution treatment advice prevention recommendation image url
        category group count total sum average priority order date created updated deleted slug
        catatan solusi saran penanganan pengobatan pencegahan pengendalian rekomendasi obat gambar
        foto kategori kelompok jumlah rata prioritas urutan tanggal tahun referensi reference""",
    Role.DESCRIPTION: "description desc detail deskripsi keterangan ket uraian penjelasan definisi",
    Role.ACTIVE: "active enabled status aktif",
    Role.MB: "mb belief",
    Role.MD: "md disbelief ketidakpercayaan ketidakyakinan",
    Role.CF: """cf certainty confidence weight strength bobot kepastian keyakinan kepercayaan""",
    Role.THEN: "then conclusion consequent result outcome maka kesimpulan konklusi konsekuen hasil",
    Role.QUESTION: "question pertanyaan soal",
    Role.SYMPTOM: """symptom sign finding evidence observation indicator
        gejala ciri tanda keluhan indikator indikasi bukti""",
    Role.IF: "if premise antecedent jika premis anteseden syarat",
    Role.DISEASE: """disease diagnosis diagnoses illness disorder hypothesis hypotheses fault pest
        problem damage prognosis penyakit diagnosa hipotesis hipotesa gangguan kerusakan hama
        masalah""",
    Role.CONDITION: "condition kondisi",
    Role.VALUE: "value score rating probability nilai skor probabilitas",
    Role.RULE: "rule aturan kaidah relasi relation pengetahuan knowledge",
    Role.EXPERT: "expert rater doctor source pakar ahli dokter sumber",
    Role.TERM: "term scale uncertain istilah skala interpretasi",
    Role.ANSWER: "answer response user cfu jawaban pengguna",
    Role.FACT: "fact statement sentence fakta pernyataan",
    Role.CASE: "case patient history kasus pasien riwayat konsultasi",
    Role.CODE: "id code key kode kd",
    Role.NUMBER: "no nr num number index unnamed nomor nomer",
    Role.NAME: "name label text title nama nm teks judul",
    Role.OTHER: """of the is at for factor measure level list table data related expected
        faktor tingkat daftar tabel tb tbl basis master terkait jenis""",
}
_ROLE_OF = {word: role for role, words in _WORDS.items() for word in words.split()}
_RANK = {role: rank for rank, role in enumerate(Role)}
_WORD = re.compile(r"[^\W\d_]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LONGEST_COMPOUND = 30


class Heading(NamedTuple):
    #: What its known words point to.
    roles: frozenset[Role]
    #: How many of its words are not known, such as `artikel` in `nama_penyakit_artikel`.
    foreign: int
    #: It ends in a number, as one of a series does.
    numbered: bool

    @property
    def is_qualified(self) -> bool:
        """Whether it says more than its known words do."""
        return bool(self.foreign) or self.numbered

    @property
    def role(self) -> Role:
        if Role.MB in self.roles and Role.MD in self.roles:
            return Role.CF
        if Role.CF in self.roles or Role.VALUE in self.roles:
            return self._weight_role()
        role = min(self.roles, key=_RANK.__getitem__, default=Role.OTHER)
        # `kode_obat` and `no appetite` are not the code and the number of the row.
        unrelated = self.foreign and role in (Role.CODE, Role.NUMBER, Role.NAME)
        return Role.OTHER if unrelated else role

    def _weight_role(self) -> Role:
        if self.roles & {Role.ANSWER, Role.CASE}:
            return Role.ANSWER
        order = (Role.DESCRIPTION, Role.MB, Role.MD, Role.CF)
        return next((role for role in order if role in self.roles), Role.VALUE)


@lru_cache(maxsize=1024)
def read_heading(text: str) -> Heading:
    found = [_roles_of(word) for word in _WORD.findall(text.casefold())]
    if not all(found):
        humped = [_roles_of(word.casefold()) for word in _WORD.findall(_HUMP.sub(" ", text))]
        found = humped if any(humped) else found
    roles = {role for each in found for role in each}
    if text == "#":
        roles = {Role.NUMBER}
    if {Role.SYMPTOM, Role.DISEASE} <= roles and re.search(r"[/\\]", text):
        # The corner of a matrix, `symptom / disease`, is written in either order.
        roles = set()
    return Heading(frozenset(roles), found.count(()), text.rstrip(" )")[-1:].isdigit())


def words_of(text: str) -> frozenset[str]:
    """The words of a heading or a name, in lower case and without the s of a plural."""
    words = _WORD.findall(_HUMP.sub(" ", text).casefold())
    return frozenset(word.removesuffix("s") for word in words)


def _roles_of(word: str) -> tuple[Role, ...]:
    """What a word points to, also in the plural or run together with another: `namagejala`."""
    if role := _ROLE_OF.get(word) or (len(word) > 3 and _ROLE_OF.get(word.removesuffix("s"))):
        return (role,)
    for at in range(2, min(len(word), _LONGEST_COMPOUND) - 1):
        if word[:at] in _ROLE_OF and word[at:] in _ROLE_OF:
            return _ROLE_OF[word[:at]], _ROLE_OF[word[at:]]
    return ()
