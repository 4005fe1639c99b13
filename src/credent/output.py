"""Files that are written whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from credent.errors import CredentError, Place

Path = str | os.PathLike[str]


@contextmanager
def written_whole(path: Path, inputs: Iterable[Path] = ()) -> Iterator[str]:
    """A scratch path to write to, which takes the place of `path` only if all goes well.

    `path` is refused if it is one of `inputs`, under any name.
    """
    name = os.fspath(path)
    is_stream = os.path.exists(name) and not os.path.isfile(name)
    if not is_stream and any(_is_same_file(name, each) for each in inputs):
        raise CredentError("this is an input, and would be overwritten", Place(name), "change -o")
    target = os.path.realpath(name)
    scratch = name if is_stream else f"{target}.{os.urandom(4).hex()}.part"
    try:
        yield scratch
        if not is_stream:
            os.replace(scratch, target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CredentError(f"cannot be written: {error.strerror or error}", Place(name)) from None
    finally:
        if not is_stream:
            with suppress(OSError):
                os.remove(scratch)


def _is_same_file(one: Path, other: Path) -> bool:
    if os.path.exists(one) and os.path.exists(other):
        return os.path.samefile(one, other)
    return os.path.realpath(one) == os.path.realpath(other)
