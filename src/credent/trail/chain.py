"""The lines of a trail, and the hash that ties each to the one before."""

from __future__ import annotations

import hashlib
import os
import re
from binascii import hexlify
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, timezone
from functools import lru_cache
from itertools import accumulate, islice
from operator import itemgetter
from time import time_ns
from typing import Any

import orjson

from credent.errors import CredentError, Place

FORMAT = 1

#: Takes the place of the previous hash for a file's first record.
GENESIS = b"0" * 64

#: The most bytes that one record may have.
LINE_LIMIT = 256 * 2**20

#: A line is its body, and then this.
SEAL = b',"hash":"%b"}'
SEAL_LENGTH = len(SEAL % GENESIS)
_BEFORE_HASH, _AFTER_HASH = (SEAL + b"\n").split(b"%b")

_STAMP = b'"timestamp":"%b.%06dZ","session":"%b"'

#: The bytes in a block of SHA-256.
_BLOCK = 64

_OPENING = b'{"event":"'

_PAST_ITS_HASH = re.compile(rb'Z","session":"\w+","hash":"\w{64}".')

_unclosed = itemgetter(slice(-1))
_body, _seal = itemgetter(slice(-SEAL_LENGTH - 1)), itemgetter(slice(-SEAL_LENGTH - 1, None))

Record = dict[str, Any]
TrailKey = bytes | str

#: What reading a record raises when its fields are missing, or have the wrong types.
MALFORMED = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
BAD_RECORD = (CredentError, *MALFORMED)

# JSON allows these without an escape, but they can break a line or control a terminal.
_CONTROLS = re.compile("[\x80-\x9f\u2028-\u202e\u2066-\u2069]")


def read_key(key: TrailKey | None) -> bytes | None:
    """A key without the byte-order mark and line end that an editor adds to a key file."""
    if key is None:
        return None
    given = key.encode(errors="surrogatepass") if isinstance(key, str) else key
    if not isinstance(given, bytes) or not (bare := given.removeprefix(BOM_UTF8).rstrip(b"\r\n")):
        raise CredentError("a trail's key is bytes or text, and is not empty")
    return bare


def header(is_keyed: bool) -> Record:
    """The fields that say how a file is written."""
    return {"format": FORMAT, "chain": "hmac-sha256" if is_keyed else "sha256"}


def hasher(key: bytes | None) -> Callable[[bytes, bytes], bytes]:
    """The function that computes a line's hash from the previous hash and the line's body."""
    sha256 = hashlib.sha256
    if key is None:
        return lambda previous, body: hexlify(sha256(previous + body).digest())
    # HMAC as in RFC 2104. The `hmac` module takes nearly twice as long over a short line.
    block = (sha256(key).digest() if len(key) > _BLOCK else key).ljust(_BLOCK, b"\0")
    inner, outer = (sha256(bytes(each ^ pad for each in block)).copy for pad in (0x36, 0x5C))

    def sign(previous: bytes, body: bytes) -> bytes:
        first, second = inner(), outer()
        first.update(previous + body)
        second.update(first.digest())
        return hexlify(second.digest())

    return sign


def are_chained(
    lines: Sequence[bytes], previous: bytes, hash_of: Callable[[bytes, bytes], bytes]
) -> bool:
    """Whether each line ends with the hash that follows from the one before, and a line feed."""
    heads = islice(accumulate(map(_body, lines), hash_of, initial=previous), 1, None)
    seals = _BEFORE_HASH + (_AFTER_HASH + _BEFORE_HASH).join(heads) + _AFTER_HASH
    return seals == b"".join(map(_seal, lines))


def hash_on(line: bytes) -> bytes:
    return _seal(line).removeprefix(_BEFORE_HASH)[: len(GENESIS)]  # type: ignore[no-any-return]


def new_session_id() -> str:
    return os.urandom(8).hex()


def render(record: Mapping[str, Any]) -> bytes:
    """A record as one line of JSON."""
    try:
        line = orjson.dumps(record)
    except orjson.JSONEncodeError:
        line = orjson.dumps(_without_surrogates(record))
    if line.isascii():
        return line
    return _CONTROLS.sub(lambda sign: f"\\u{ord(sign[0]):04x}", line.decode()).encode()


def render_open(records: Sequence[Mapping[str, Any]]) -> list[bytes]:
    """Many records without their closing braces, for `seal` to finish."""
    try:
        lines = list(map(_unclosed, map(orjson.dumps, records)))
        if all(map(bytes.isascii, lines)):
            return lines
    except orjson.JSONEncodeError:
        pass
    return list(map(_unclosed, map(render, records)))


def timestamp(moment: datetime) -> str:
    """A time in UTC, as text that sorts in the order of time."""
    utc = moment.astimezone(timezone.utc).replace(tzinfo=None)
    return utc.isoformat(timespec="microseconds") + "Z"


@lru_cache(maxsize=1)
def _whole_second(second: int) -> bytes:
    return timestamp(datetime.fromtimestamp(second, timezone.utc)).partition(".")[0].encode()


class Chain:
    """The end of a chain: the last record's number and hash."""

    def __init__(self, key: bytes | None, seq: int = 0, head: bytes = GENESIS) -> None:
        self._hash, self.seq, self.head = hasher(key), seq, head

    def seal(self, rendered: Sequence[bytes], session: str) -> bytes:
        """Finish these lines with their numbers and hashes, and move the end of the chain."""
        second, part = divmod(time_ns() // 1000, 1_000_000)
        stamp = _STAMP % (_whole_second(second), part, session.encode())
        hash_of, seq, head = self._hash, self.seq, self.head
        parts: list[bytes] = []
        for line in rendered:
            seq += 1
            body = b'%b,"seq":%d,%b' % (line, seq, stamp)
            head = hash_of(head, body)
            parts += body, _BEFORE_HASH, head, _AFTER_HASH
        self.seq, self.head = seq, head
        return b"".join(parts)


def parse(line: bytes) -> Record | None:
    """The record on a line, whether or not its hash is right. None if it holds no record."""
    try:
        record = orjson.loads(line)
        well_formed = (
            type(record["seq"]) is int
            and type(record["event"]) is type(record["session"]) is str
            and type(record["timestamp"]) is type(record["hash"]) is str
        )
    except (orjson.JSONDecodeError, KeyError, TypeError):
        return None
    return record if well_formed else None


def is_torn(line: bytes) -> bool:
    """Whether a write that was cut short could have left this line. A power cut leaves zeros."""
    try:
        orjson.loads(line)
    except orjson.JSONDecodeError:
        return line[:1] in b"{\0" and (b"\0" in line or not _PAST_ITS_HASH.search(line))
    return False


def could_open_a_trail(line: bytes) -> bool:
    """Whether this may be what is left of a file's first record."""
    return is_torn(line) and _OPENING.startswith(line[: len(_OPENING)])


def key_mismatch(first: Record, key: bytes | None) -> str | None:
    """For a first record with the wrong hash: a message, if the key may be the cause."""
    if first.get("chain") == "hmac-sha256":
        if key is None:
            return "this trail is chained with a key, and none was given"
        return "this trail is chained with another key, or its first record has been changed"
    return None if key is None else "this trail is not chained with a key, yet one was given"


def describe_torn(lines: Iterable[bytes]) -> Record:
    """What a `trail.recovered` record says of the torn lines before it."""
    torn = b"\n".join(lines)
    return {"torn_bytes": len(torn), "torn_sha256": hashlib.sha256(torn).hexdigest()}


def start_of(first: Record) -> bytes:
    """The hash that a file's first record is tied to."""
    return str(first.get("previous")).encode() if first["event"] == "trail.continued" else GENESIS


def check_format(record: Record, place: Place) -> None:
    given = record.get("format")
    if type(given) is int and given > FORMAT:
        cause = f"this trail has the newer format {given}, and this release knows format {FORMAT}"
        raise CredentError(cause, place, "upgrade credent")


def not_a_trail(path: str) -> CredentError:
    hint = "a trail is the JSON Lines file that --audit or audit= writes, byte for byte"
    return CredentError("this file is not a trail", Place(path), hint)


def _without_surrogates(part: Any) -> Any:
    if isinstance(part, str):
        return part.encode(errors="backslashreplace").decode()
    if isinstance(part, Mapping):
        return {_without_surrogates(name): _without_surrogates(v) for name, v in part.items()}
    return [_without_surrogates(each) for each in part] if isinstance(part, (list, tuple)) else part
