"""A threaded web service, whose requests all share one ruleset and one trail.

    python examples/service.py rulesets/car_theft.rules trail.jsonl --port 8000
    curl 127.0.0.1:8000 -d '{"case": "B-7", "facts": {"John left prints on the key": 1}}'

It listens on this machine only. `http.server` keeps the example short, and is not for production.
"""

import argparse
import json
import signal
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import credent

MAX_REQUEST = 2**20


class Service(ThreadingHTTPServer):
    # Closing waits for the requests in hand, so that their sessions end before the trail does.
    daemon_threads = False
    request_queue_size = 128

    def __init__(self, rules, trail, port=0):
        super().__init__(("127.0.0.1", port), Consultation)
        self.rules, self.trail = rules, trail

    def decide(self, case, facts):
        result = credent.consult(self.rules, facts, audit=self.trail, context={"case": case})
        return {
            "case": case,
            "conclusions": dict(result),
            "contradictions": [str(each.statement) for each in result.contradictions],
        }


class Consultation(BaseHTTPRequestHandler):
    timeout = 10

    def do_POST(self):
        try:
            self.reply(HTTPStatus.OK, self.server.decide(*self.read_case()))
        except (ValueError, RecursionError) as error:
            self.reply(HTTPStatus.BAD_REQUEST, {"error": str(error)})
        except credent.CredentError as error:
            if error.place and error.place.file == self.server.trail.path:
                # A decision that could not be recorded is not given, and the fault is ours.
                self.log_error("%s", error)
                self.reply(HTTPStatus.SERVICE_UNAVAILABLE, {"error": "the trail is unavailable"})
            else:
                self.reply(HTTPStatus.BAD_REQUEST, {"error": str(error)})

    def read_case(self):
        length = int(self.headers.get("Content-Length", 0))
        if not 0 < length <= MAX_REQUEST:
            raise ValueError(f"a request has from 1 to {MAX_REQUEST} bytes")
        match json.loads(self.rfile.read(length)):
            case {"case": str(case), "facts": dict(facts)}:
                return case, facts
        raise ValueError('send {"case": "an id", "facts": {"a sentence": 0.9}}')

    def reply(self, status, answer):
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_request(self, *arguments):
        """The trail is the log."""


def main():
    parser = argparse.ArgumentParser(description="Answer consultations over HTTP.")
    parser.add_argument("rules")
    parser.add_argument("trail")
    parser.add_argument("--port", type=int, default=8000, help="0 takes any that is free")
    given = parser.parse_args()
    rules = credent.load(given.rules)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with credent.Trail(given.trail) as trail, Service(rules, trail, given.port) as service:
        print(f"listening on 127.0.0.1:{service.server_port}", flush=True)
        with suppress(KeyboardInterrupt):
            service.serve_forever()


if __name__ == "__main__":
    main()
