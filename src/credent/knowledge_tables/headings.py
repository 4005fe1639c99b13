"""What a heading says that its column holds, in English or Indonesian."""

from __future__ import annotations

import re
from enum import Enum
from functools import lru_cache
from typing import NamedTuple


class Topic(Enum):
    """What a column or a table is about. If a heading names several, the first here counts."""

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
    #: It may mean a premise or a disease.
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
    Topic.NOTE: """note comment remark solution treatment advice prevention recommendation image url
        category group count total sum average priority order date created updated deleted slug
        catatan solusi saran penanganan pengobatan pencegahan pengendalian rekomendasi obat gambar
        foto kategori kelompok jumlah rata prioritas urutan tanggal tahun referensi reference""",
    Topic.DESCRIPTION: """description desc detail deskripsi keterangan ket uraian
        penjelasan definisi""",
    Topic.ACTIVE: "active enabled status aktif",
    Topic.MB: "mb belief",
    Topic.MD: "md disbelief ketidakpercayaan ketidakyakinan",
    Topic.CF: """cf certainty confidence weight strength bobot kepastian keyakinan kepercayaan""",
    Topic.THEN: """then conclusion consequent result outcome
        maka kesimpulan konklusi konsekuen hasil""",
    Topic.QUESTION: "question pertanyaan soal",
    Topic.SYMPTOM: """symptom sign finding evidence observation indicator indication
        gejala ciri tanda keluhan indikator indikasi bukti""",
    Topic.IF: "if premise antecedent jika premis anteseden syarat",
    Topic.DISEASE: """disease diagnosis diagnoses illness disorder hypothesis hypotheses fault pest
        problem damage prognosis sickness sicknesses penyakit diagnosa hipotesis hipotesa gangguan
        kerusakan hama masalah""",
    Topic.CONDITION: "condition kondisi",
    Topic.VALUE: "value score rating probability nilai skor probabilitas",
    Topic.RULE: "rule aturan kaidah relasi relation pengetahuan knowledge",
    Topic.EXPERT: "expert rater doctor source pakar ahli dokter sumber",
    Topic.TERM: "term scale uncertain istilah frasa skala interpretasi",
    Topic.ANSWER: "answer response user cfu jawaban pengguna",
    Topic.FACT: "fact statement sentence fakta pernyataan",
    Topic.CASE: "case patient history kasus pasien riwayat konsultasi",
    Topic.CODE: "id code key kode kd",
    Topic.NUMBER: "no nr num number index unnamed nomor nomer",
    Topic.NAME: "name label text title nama nm teks judul",
    Topic.OTHER: """of the is at for factor measure level list table data related expected
        faktor tingkat daftar tabel tb tbl basis master terkait jenis""",
}
_TOPIC_OF = {word: topic for topic, words in _WORDS.items() for word in words.split()}
_RANK = {topic: rank for rank, topic in enumerate(Topic)}
_WORD = re.compile(r"[^\W\d_]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LONGEST_COMPOUND = 30


class Heading(NamedTuple):
    #: The topics of its known words.
    topics: frozenset[Topic]
    #: How many of its words are not known, such as `artikel` in `nama_penyakit_artikel`.
    foreign: int
    #: It ends in a number, as one of a series does.
    numbered: bool

    @property
    def is_qualified(self) -> bool:
        """Whether it has an unknown word or a number."""
        return bool(self.foreign) or self.numbered

    @property
    def topic(self) -> Topic:
        if Topic.MB in self.topics and Topic.MD in self.topics:
            return Topic.CF
        if Topic.CF in self.topics or Topic.VALUE in self.topics:
            return self._weight_topic()
        topic = min(self.topics, key=_RANK.__getitem__, default=Topic.OTHER)
        # `kode_obat` and `no appetite` are not the code and the number of the row.
        unrelated = self.foreign and topic in (Topic.CODE, Topic.NUMBER, Topic.NAME)
        return Topic.OTHER if unrelated else topic

    def _weight_topic(self) -> Topic:
        if self.topics & {Topic.ANSWER, Topic.CASE}:
            return Topic.ANSWER
        order = (Topic.DESCRIPTION, Topic.MB, Topic.MD, Topic.CF)
        return next((topic for topic in order if topic in self.topics), Topic.VALUE)


@lru_cache(maxsize=1024)
def read_heading(text: str) -> Heading:
    found = [_topics_of(word) for word in _WORD.findall(text.casefold())]
    if not all(found):
        humped = [_topics_of(word.casefold()) for word in _WORD.findall(_HUMP.sub(" ", text))]
        found = humped if any(humped) else found
    topics = {topic for each in found for topic in each}
    if text == "#":
        topics = {Topic.NUMBER}
    if {Topic.SYMPTOM, Topic.DISEASE} <= topics and re.search(r"[/\\]", text):
        # The corner cell of a matrix, `symptom / disease`, is written in either order.
        topics = set()
    return Heading(frozenset(topics), found.count(()), text.rstrip(" )")[-1:].isdigit())


def words_of(text: str) -> frozenset[str]:
    """The words of a heading or a name, in lower case and without the s of a plural."""
    words = _WORD.findall(_HUMP.sub(" ", text).casefold())
    return frozenset(word.removesuffix("s") for word in words)


def _topics_of(word: str) -> tuple[Topic, ...]:
    """The topics of a word, also in the plural or joined to another: `namagejala`."""
    if topic := _TOPIC_OF.get(word) or (len(word) > 3 and _TOPIC_OF.get(word.removesuffix("s"))):
        return (topic,)
    for at in range(2, min(len(word), _LONGEST_COMPOUND) - 1):
        if word[:at] in _TOPIC_OF and word[at:] in _TOPIC_OF:
            return _TOPIC_OF[word[:at]], _TOPIC_OF[word[at:]]
    return ()
