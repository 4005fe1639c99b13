"""Files that are written whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from credent.errors import CredentError, Place


@contextmanager
def written_whole(path: str | os.PathLike[str]) -> Iterator[str]:
    """A scratch path to write to, which takes the place of `path` only if all goes well."""
    name = os.fspath(path)
    is_stream = os.path.exists(name) and not os.path.isfile(name)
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
