"""`credent examples`: the shipped rulesets, for a user who has no checkout."""

from __future__ import annotations

import os
import shlex
from pathlib import Path

import click

from credent.cli.terminal import print_lines, safe
from credent.errors import CredentError, Place
from credent.output import written_whole

_PACKAGE = Path(__file__).resolve().parents[1]

#: A wheel carries them inside the package. An editable install finds them in its checkout.
_HOMES = (_PACKAGE / "rulesets", _PACKAGE.parents[1] / "rulesets")


@click.command("examples", short_help="Write out the shipped rulesets, facts and cases.")
@click.argument("folder", metavar="DIR", type=click.Path(readable=False, path_type=Path))
def command(folder: Path) -> None:
    """Write the shipped rulesets, with their facts and cases, into DIR.

    A file that is there already is never overwritten. Delete it to get the original again.

    \b
    Example:
      credent examples rulesets
    """
    home = next((each for each in _HOMES if each.is_dir()), None)
    if home is None:
        raise CredentError("this installation has lost its rulesets", hint="install credent again")
    for shipped in sorted(path for path in home.rglob("*") if path.is_file()):
        target = folder / shipped.relative_to(home)
        print_lines([safe(_deliver(shipped.read_bytes(), target))])
    first = shlex.join(str(folder / f"courtroom.{kind}") for kind in ("rules", "facts"))
    print_lines(["", safe(f"Try: credent run {first} --trace")])


def _deliver(content: bytes, target: Path) -> str:
    """Write it unless something is there, and say which happened."""
    if os.path.lexists(target):
        same = target.is_file() and target.read_bytes() == content
        return f"kept   {target}" + ("" if same else ", which differs from the shipped one")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise CredentError(f"cannot be made a folder: {cause}", Place(str(target.parent))) from None
    with written_whole(target) as scratch:
        Path(scratch).write_bytes(content)
    return f"wrote  {target}"
