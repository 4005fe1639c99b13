"""A file that is replaced is open to the same people as before."""

import os
import struct
import sys
from pathlib import Path

import pytest

from credent.output import written_whole

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it has no POSIX permissions")


@pytest.fixture
def path(tmp_path):
    before = os.umask(0o022)
    yield tmp_path / "scores.csv"
    os.umask(before)


def mode_of(path):
    return os.stat(path).st_mode & 0o777


def replace(path):
    with written_whole(path) as scratch:
        Path(scratch).write_text("new")
        return mode_of(scratch)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664, 0o444])
def test_a_replaced_file_keeps_its_mode_and_is_private_meanwhile(path, mode):
    path.touch()
    path.chmod(mode)
    assert (replace(path), mode_of(path), path.read_text()) == (0o600, mode, "new")


def test_a_link_leads_to_the_mode_that_is_kept(path):
    path.touch(0o600)
    (link := path.with_name("latest.csv")).symlink_to(path)
    replace(link)
    assert (mode_of(path), link.is_symlink()) == (0o600, True)


def test_a_new_file_follows_the_umask(path):
    replace(path)
    assert mode_of(path) == 0o644


def test_a_group_that_cannot_be_kept_passes_its_rights_to_no_other(path, monkeypatch):
    path.touch(0o640)
    try:
        os.chown(path, -1, group := os.getgid() + 1)
    except OSError:
        pytest.skip("this user cannot give a file to another group")
    replace(path)
    assert (path.stat().st_gid, mode_of(path)) == (group, 0o640)
    monkeypatch.delattr(os, "chown")
    replace(path)
    assert mode_of(path) == 0o600


def test_a_replaced_file_keeps_its_access_list(path):
    # The owner, one named user, the group, the mask and others, as in linux/posix_acl_xattr.h.
    entries = [(1, 6, -1), (2, 4, 12345), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    allowed = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *each) for each in entries)
    path.touch()
    try:
        os.setxattr(path, "system.posix_acl_access", allowed)
    except (AttributeError, OSError):
        pytest.skip("this file system has no access lists")
    replace(path)
    assert os.getxattr(path, "system.posix_acl_access") == allowed
