"""`credent serve`: a page on which people consult the rules, and the same for programs."""

from __future__ import annotations

import json
import logging
import os
import socket
from functools import partial
from typing import Any

import click

from credent.cli import options
from credent.cli.terminal import safe
from credent.errors import CredentError, Place, missing_extra

#: Each worker is a new process, and finds here what the command was given.
_SETTINGS = "CREDENT_SERVE"

#: The trail is the log of requests.
UVICORN: dict[str, Any] = {
    "log_level": "warning",
    "access_log": False,
    "server_header": False,
    "timeout_graceful_shutdown": 5,
}


@click.command("serve", short_help="Serve the rules as a web page and as POST /consult.")
@options.rules_argument
@click.argument("facts", metavar="[MORE_RULES]...", nargs=-1, type=options.PATH)
@options.encoding_option
@options.threshold_option
@click.option("--audit", metavar="LOG", help="Record each answer in this trail before it is given.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    metavar="N",
    help="Default: 8000. With 0, any that is free.",
)
@click.option(
    "--host",
    default="127.0.0.1",
    metavar="ADDRESS",
    help="The address to listen on. Default: 127.0.0.1, for this machine only.",
)
@click.option(
    "--allow-host",
    "hosts",
    multiple=True,
    metavar="NAME",
    help="A name under which a proxy or another site may reach it.",
)
@click.option(
    "--language", default="en", metavar="CODE", help="That of the page: en (the default) or id."
)
@click.option("--watch", is_flag=True, help="Load the rules again when their files change.")
@click.option(
    "--workers",
    type=click.IntRange(min=1),
    default=1,
    metavar="N",
    help="How many processes answer.",
)
def command(inputs: options.Inputs, host: str, port: int, workers: int, **settings: Any) -> None:
    """Serve RULES: a consultation in the browser at /, POST /consult, and /openapi.json.

    Rules that CALL are refused. Ctrl-C stops it.

    \b
    Examples:
      credent serve rulesets/football.rules
      credent serve clinic.sql --measures difference --language id --audit trail.jsonl
    """
    with missing_extra("web", "credent serve"):
        import starlette  # noqa: F401
        import uvicorn

    if options.STANDARD_INPUT in (inputs.rules, *inputs.facts):
        raise CredentError('a service reads its rules from files, and "-" is none')
    if workers > 1 and os.name == "nt":
        raise CredentError("on Windows, one worker answers", hint="leave out --workers")
    # Faulty rules and a faulty trail are reported here, and not by each worker.
    app = _app(inputs, settings)
    with listening(host, port) as listener:
        name = f"[{host}]" if ":" in host else host
        click.echo(safe(f"Serving {inputs.rules} at http://{name}:{listener.getsockname()[1]}/"))
        if workers == 1:
            uvicorn.Server(uvicorn.Config(app, **UVICORN)).run([listener])
        else:
            os.environ[_SETTINGS] = json.dumps([inputs, settings])
            uvicorn.run(
                f"{__name__}:worker", factory=True, workers=workers, fd=listener.fileno(), **UVICORN
            )


def worker() -> Any:
    inputs, settings = json.loads(os.environ[_SETTINGS])
    return _app(options.Inputs(*inputs), settings)


def _app(inputs: options.Inputs, settings: dict[str, Any]) -> Any:
    from credent.web import app
    from credent.web.served import RuleFiles, log

    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    paths = [inputs.rules, *inputs.facts]
    load = partial(
        options.load_rules, inputs, inputs.facts, inputs.rules_encoding or inputs.encoding
    )
    return app(RuleFiles(paths, load), **settings)


def listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = f"cannot listen here: {str(error.strerror).partition(' (while')[0]}"
        raise CredentError(
            cause, Place(f"{host}:{port}"), "choose another --port or --host"
        ) from None
    # Connections inherit this. Without it, each body would wait for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
