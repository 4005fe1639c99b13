"""What the pages share: a frame, styles, scripts and the drawing of proofs."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from credent.trail.chain import Record, render


def asset(package: str, name: str) -> str:
    return files(package).joinpath(name).read_text(encoding="utf-8")


def render_page(package: str, name: str, scripts: Sequence[str], /, **values: Any) -> str:
    """The template `name`.html, with `name`.css and these scripts after the shared ones.

    It extends `frame`, which has the `style` and a `policy` that lets only the `script` run.
    """
    from jinja2 import Environment, StrictUndefined
    from markupsafe import Markup

    style = asset(__name__, "shared.css") + asset(package, f"{name}.css")
    shared = (asset(__name__, each) for each in ("elements.js", "proofs.js"))
    script = "\n".join([*shared, *(asset(package, each) for each in scripts)])
    policy = (
        f"default-src 'none'; img-src data:; style-src {_hash(style)}; script-src {_hash(script)}"
    )
    jinja = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    frame = jinja.from_string(asset(__name__, "frame.html"))
    parts = {"style": Markup(style), "script": Markup(script), "policy": Markup(policy)}
    return jinja.from_string(asset(package, f"{name}.html")).render(values | parts, frame=frame)


def as_script(data: Record) -> str:
    """JSON that cannot end its element, or open a comment in it."""
    return render(data).decode().replace("<", "\\u003c")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
