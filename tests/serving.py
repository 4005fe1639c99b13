"""Runs `credent serve` on the loopback address, for as long as a test needs it."""

import json
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection


@contextmanager
def serving(*arguments, stderr=None):
    """Gives its port."""
    command = [sys.executable, "-m", "credent", "serve", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr, text=True) as server:
        try:
            address = server.stdout.readline().split()[-1]
            assert address.startswith("http://127.0.0.1:")
            yield int(address.rstrip("/").rpartition(":")[2])
        finally:
            server.terminate()


def post(port, case, headers=()):
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("POST", "/consult", json.dumps(case), dict(headers))
        response = connection.getresponse()
        return response.status, json.load(response)
