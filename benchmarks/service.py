"""Requests a second of `credent serve` with its trail on, beside a route that does nothing.

    python benchmarks/service.py

It needs `wrk`. Each server runs on 127.0.0.1 under the same uvicorn, with 32 connections. Every
request holds another case.
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

RULESETS = Path(__file__).parent.parent / "rulesets"
SECONDS, ROUNDS, CASES = 3, 3, 500

SCRIPT = """
local requests, at = {}, 0
function init()
  for body in io.lines(%s) do requests[#requests + 1] = wrk.format("POST", nil, nil, body) end
end
function request() at = at %% #requests + 1; return requests[at] end
"""


async def nothing(request):
    return JSONResponse({})


idle = Starlette(routes=[Route("/consult", nothing, methods=["POST"])])


def clinic(rng, folder, diseases, signs):
    rules = [
        f"IF sign {s} THEN disease {d} {{cf {rng.randrange(1, 10) / 10}}}"
        for d in range(diseases)
        for s in {*rng.sample(range(signs), 6), *range(d, signs, diseases)}
    ]
    (path := folder / f"clinic{diseases}.rules").write_text("\n".join(rules))
    ticked = (rng.sample(range(signs), 5) for _ in range(CASES))
    return path, [{"facts": {f"sign {s}": rng.choice([0.4, 0.8, 1]) for s in c}} for c in ticked]


def theft(rng):
    sentences = "left prints on the key", "has an alibi", "is a suspect"
    cases = [{f"p{n} {each}": rng.randrange(10) / 10 for each in sentences} for n in range(CASES)]
    return RULESETS / "car_theft.rules", [{"facts": each} for each in cases]


def claims(rng):
    records = [json.loads((RULESETS / "claim.json").read_text()) for _ in range(CASES)]
    for record in records:
        record["claim"]["amount"] = rng.randrange(100, 30_000)
    return RULESETS / "claims.rules", [{"data": each} for each in records]


@contextmanager
def running(arguments):
    """Gives the address that the server prints."""
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


def rate(url, script):
    command = ["wrk", "-t1", "-c32", f"-d{SECONDS}s", "-s", script, f"{url}consult"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    if "Non-2xx" in report or "Socket errors" in report:
        raise SystemExit(report)
    return float(report.partition("Requests/sec:")[2].split()[0])


def serve_idle():
    """As `credent serve` listens."""
    import uvicorn

    from credent.cli.serve import UVICORN, listening

    with listening("127.0.0.1", 0) as listener:
        print(f"http://127.0.0.1:{listener.getsockname()[1]}/", flush=True)
        uvicorn.Server(uvicorn.Config(idle, **UVICORN)).run([listener])


def main(folder):
    rng = random.Random(7)
    workloads = {
        "10 diseases, 40 signs": clinic(rng, folder, 10, 40),
        "100 diseases, 400 signs": clinic(rng, folder, 100, 400),
        "car theft, with variables": theft(rng),
        "claims, with reasons": claims(rng),
    }
    print(f"{'requests a second':28}{'idle':>8}{'Credent':>9}{'ratio':>7}")
    for name, (rules, cases) in workloads.items():
        (bodies := folder / "bodies").write_text("\n".join(map(json.dumps, cases)))
        (script := folder / "load.lua").write_text(SCRIPT % json.dumps(str(bodies)))
        serve = [
            "-m",
            "credent",
            "serve",
            rules,
            "--port",
            0,
            "--audit",
            folder / f"{rules.stem}.jsonl",
        ]
        with running([__file__, "idle"]) as idle_url, running(serve) as url:
            rates = [(rate(idle_url, script), rate(url, script)) for _ in range(ROUNDS)]
        bare, ours = map(statistics.median, zip(*rates))
        print(f"{name:28}{bare:8,.0f}{ours:9,.0f}{ours / bare:7.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        serve_idle() if sys.argv[1:] == ["idle"] else main(Path(scratch))
