"""Files that are written whole or not at all."""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from credent.errors import CredentError, Place
from credent.files import FilePath

#: Where Linux keeps what `setfacl` allows. A new file may inherit one from its folder.
_ACCESS_LIST = "system.posix_acl_access"
_UNSUPPORTED = (errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOTTY, errno.EINVAL)


@contextmanager
def written_whole(path: FilePath, inputs: Iterable[FilePath] = ()) -> Iterator[str]:
    """A scratch path to write to, which takes the place of `path` only if all goes well.

    `path` is refused if it is one of `inputs`, under any name. A file that is replaced keeps its
    permissions, and only its writer can read the scratch file.
    """
    name = os.fspath(path)
    is_stream = os.path.exists(name) and not os.path.isfile(name)
    if not is_stream and any(_is_same_file(name, each) for each in inputs):
        raise CredentError("this is an input, and would be overwritten", Place(name), "change -o")
    target = os.path.realpath(name)
    scratch = name if is_stream else f"{target}.{os.urandom(4).hex()}.part"
    try:
        if not is_stream:
            mode = 0o600 if os.path.exists(target) else 0o666
            os.close(os.open(scratch, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode))
        yield scratch
        if not is_stream:
            # A new file has no permissions to keep, and some file systems have none at all.
            with suppress(OSError):
                _copy_permissions(target, scratch)
            os.replace(scratch, target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CredentError(f"cannot be written: {error.strerror or error}", Place(name)) from None
    finally:
        if not is_stream:
            with suppress(OSError):
                os.remove(scratch)


def sync(descriptor: int) -> None:
    """On macOS, `fsync` leaves the data in the drive's own cache."""
    if sys.platform != "win32":
        import fcntl

        if hasattr(fcntl, "F_FULLFSYNC"):
            try:
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
                return
            except OSError as error:
                if error.errno not in _UNSUPPORTED:  # As on a network drive.
                    raise
    os.fsync(descriptor)


def _copy_permissions(source: str, copy: str) -> None:
    status = os.stat(source)
    mode = status.st_mode & 0o777
    if hasattr(os, "chown"):
        for owners in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(copy, *owners)
    if os.stat(copy).st_gid != status.st_gid:
        # Another group must not inherit what the old one was allowed.
        mode &= ~0o070
    elif _has_access_list(source):
        os.setxattr(copy, _ACCESS_LIST, os.getxattr(source, _ACCESS_LIST))
    elif _has_access_list(copy):
        os.removexattr(copy, _ACCESS_LIST)
    os.chmod(copy, mode)


def _has_access_list(path: str) -> bool:
    with suppress(OSError):
        return hasattr(os, "listxattr") and _ACCESS_LIST in os.listxattr(path)
    return False


def _is_same_file(one: FilePath, other: FilePath) -> bool:
    if os.path.exists(one) and os.path.exists(other):
        return os.path.samefile(one, other)
    return os.path.realpath(one) == os.path.realpath(other)
