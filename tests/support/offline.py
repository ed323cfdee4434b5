"""Cassettes and runs without a server, for tests of what is decided rather than how it travels."""

import json

from msgspec.structs import replace

from tooltape.faults.profile import Profile
from tooltape.project import Project, ProjectSettings
from tooltape.replay.options import RunOptions
from tooltape.sanitize.key import load_key
from tooltape.session.clock import Stopwatch
from tooltape.session.record import RecordSession
from tooltape.session.replay import ReplaySession
from tooltape.wire import urls
from tooltape.wire.message import Exchange, Request, Response

ORIGIN = "https://api.shop.test"


def _parts(body, headers):
    headers = tuple(headers.items() if isinstance(headers, dict) else headers)
    if body is None or isinstance(body, bytes):
        return {"headers": headers, "body": body or b""}
    if not any(name.lower() == "content-type" for name, _ in headers):
        headers = (("Content-Type", "application/json"), *headers)
    return {"headers": headers, "body": json.dumps(body, ensure_ascii=False).encode()}


def request(line, body=None, headers=()):
    """`line` is "GET /orders/1" or "GET https://other.test/"; a body is bytes or a JSON value."""
    method, url = line.split()
    origin, target = urls.split_url(ORIGIN + url if url.startswith("/") else url)
    return Request(method=method, origin=origin, target=target, **_parts(body, headers))


def response(body=None, status=200, headers=()):
    return Response(status=status, **_parts(body, headers))


def exchange(sent, answer=None, **fields):
    """`sent` is a request or its line; `answer` a response, a JSON value or None."""
    return Exchange(
        request=request(sent) if isinstance(sent, str) else sent,
        response=answer if answer is None or isinstance(answer, Response) else response(answer),
        **fields,
    )


class Offline:
    def __init__(self, folder):
        self.folder = folder
        self.recorded = []
        self.settings = {}
        """The content of tooltape.yaml."""

    @property
    def project(self):
        return Project(self.folder, ProjectSettings.model_validate(self.settings))

    def record(self, *exchanges, name="tape.jsonl", secrets=()):
        recording = RecordSession(
            self.folder / name, load_key(), self.project.settings.sanitize, secrets
        )
        for order, item in enumerate(exchanges):
            recording.add(replace(item, order=order))
        assert not recording.tally.dropped
        self.recorded = list(dict.fromkeys([*self.recorded, name]))
        return recording.finish()

    def replay(self, *names, rules=(), seed=0, **options):
        cassette_set = self.project.cassette_set(
            [self.folder / name for name in names or self.recorded]
        )
        profile = Profile.model_validate({"rules": list(rules)})
        options = RunOptions(rules=profile.rules, seed=seed, **options)
        return Replay(ReplaySession(cassette_set, options))

    def beside(self, run):
        """Another run over the very same loaded cassettes, as the trials of an eval are."""
        return Replay(ReplaySession(run.session.cassette_set, RunOptions()))


class Replay:
    def __init__(self, session):
        self.session = session
        self.now = ""
        """The time at which its calls arrive."""

    def call(self, sent, body=None, headers=(), at=0.0, live=None, now=""):
        """The call's step. Its delivery is left in `delivery`, the agent's view in `answer`.

        `live` is what the API answers, should the call go out.
        """
        sent = request(sent, body, headers) if isinstance(sent, str) else sent
        with self.session.answer(sent, Stopwatch(now or self.now, at, 0.0)) as pending:
            self.permit = pending.permit
            if pending.permit and live:
                self.session.settle(pending, live, "complete")
        self.delivery, self.answer = pending.answer.delivery, pending.delivery.response
        self.clean_step = pending.step
        return pending.step.value
