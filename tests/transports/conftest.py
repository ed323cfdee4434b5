"""Both servers on a thread of the test process: real sockets, without the CLI's start-up time."""

import asyncio
import socket
import ssl
import subprocess
import threading
import urllib.request
from concurrent.futures import Future
from contextlib import asynccontextmanager, contextmanager
from urllib.parse import urlsplit

import httpx
import pytest
import requests
import uvloop

from tests.support.cli import read_lines
from tooltape.production.recording import open_recorder
from tooltape.production.store_process import on_a_thread
from tooltape.production.store_worker import StoreWorker
from tooltape.sanitize.key import load_key
from tooltape.session.record import RecordSession
from tooltape.transports import certificates
from tooltape.transports.listening import Reverse, listen, url_of
from tooltape.transports.recorder.handover import Finish
from tooltape.transports.recorder.server import RecorderOptions
from tooltape.transports.replayer.server import Replayer


class Proxy:
    """A running server, and the clients that reach it."""

    def __init__(self, port):
        self.port, self.url = port, url_of(port)
        self.authority = str(certificates.authority_certificate())
        self.trust = ssl.create_default_context(cafile=self.authority)
        self.trust.verify_flags |= ssl.VERIFY_X509_STRICT
        self.http = httpx.Client(proxy=self.url, verify=self.trust, trust_env=False, timeout=20)

    def curl(self, *arguments, proxied=True):
        route = ["--proxy", self.url if proxied else "", "--cacert", self.authority]
        command = ["curl", "-q", "-sS", "--noproxy", "", *route, *arguments]
        return subprocess.run(command, capture_output=True, check=False)

    def fetch(self, client, url, data=None):
        """The body of a GET, or of a POST if there is data. Any failure is an OSError."""
        method, proxies = "POST" if data else "GET", {"http": self.url, "https": self.url}
        if client == "curl":
            done = self.curl(url, *(["--data-binary", data] if data else []))
            if done.returncode:
                raise OSError(done.stderr)
            return done.stdout
        if client == "requests":
            with requests.Session() as session:
                session.trust_env = False
                options = {"data": data, "proxies": proxies, "verify": self.authority}
                return session.request(method, url, **options).content
        if client == "urllib":
            request = urllib.request.Request(url, data)
            request.set_proxy(f"127.0.0.1:{self.port}", "http")
            handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(0, self.trust)
            with urllib.request.build_opener(*handlers).open(request) as answer:
                return answer.read()
        try:
            return self.http.request(method, url, content=data).content
        except httpx.TransportError as error:
            raise OSError(error) from error

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=20)

    def tunnel(self, url, tls=True):
        """A socket that leads to an origin through CONNECT."""
        origin, line = urlsplit(url), self.connect()
        line.sendall(f"CONNECT {origin.netloc} HTTP/1.1\r\nHost: {origin.netloc}\r\n\r\n".encode())
        assert b" 200 " in line.recv(4096)
        if tls and origin.scheme == "https":
            return self.trust.wrap_socket(line, server_hostname=origin.hostname)
        return line


@contextmanager
def _on_a_thread(serving, run):
    started, failures = Future(), []

    async def main():
        stop, loop = asyncio.Event(), asyncio.get_running_loop()
        async with serving as port:
            started.set_result((port, lambda: loop.call_soon_threadsafe(stop.set)))
            await stop.wait()

    def work():
        try:
            run(main())
        except Exception as error:
            failures.append(error)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    port, stop = started.result(30)
    proxy = Proxy(port)
    try:
        yield proxy
    finally:
        proxy.http.close()
        stop()
        thread.join(30)
    assert not thread.is_alive()
    assert not failures


def storing_into(store, catalog):
    return on_a_thread(lambda line: StoreWorker(lambda _: store, catalog, line).serve())


class Rig:
    def __init__(self, offline, upstream_ca):
        self.offline, self.upstream_ca = offline, upstream_ca
        self.cassette = offline.folder / "tape.jsonl"
        self.trace = offline.folder / "trace.jsonl"
        self.planted_bugs = 0
        """Whatever a client does, the servers must meet no others."""

    @property
    def exchanges(self):
        return sorted(read_lines(self.cassette)[1:], key=lambda line: line["order"])

    @property
    def endings(self):
        return [line.get("ending", "complete") for line in self.exchanges]

    @property
    def tally(self):
        return self.writer.tally

    def steps(self, field):
        return [step[field] for step in read_lines(self.trace)[1:-1]]

    @contextmanager
    def record(self, reverse=None, **options):
        project = self.offline.project
        recording = RecordSession(self.cassette, load_key(), project.settings.sanitize)
        options = {"upstream_ca": self.upstream_ca, "reverse": Reverse.parse(reverse), **options}
        with storing_into(recording, project.catalog()) as self.writer:
            recorder = open_recorder(self.writer, project.catalog(), RecorderOptions(**options))
            self.capture_addon = recorder.capture_addon
            with _on_a_thread(recorder.serving(0), asyncio.run) as proxy:
                yield proxy
            self.writer.ask(Finish(failed=False))
        assert len(self.tally.internal_errors) == self.planted_bugs

    @contextmanager
    def replay(self, *rules, reverse=None, loop=uvloop):
        self.session = self.offline.replay(
            self.cassette.name, rules=rules, trace=self.trace
        ).session
        self.replayer = Replayer(self.session, Reverse.parse(reverse), self.upstream_ca)

        @asynccontextmanager
        async def serving():
            with listen(0) as listener:
                port = listener.getsockname()[1]
                async with self.replayer.serving(listener):
                    yield port

        with _on_a_thread(serving(), loop.run) as proxy:
            yield proxy
        self.session.close()
        assert len(self.session.internal_errors) == self.planted_bugs

    def both(self, api, ask, **options):
        """What `ask` saw while recording and in replay, during which the API got no connection."""
        with self.record(**options) as proxy:
            live = ask(proxy)
        connections = api.connections
        with self.replay(**options) as proxy:
            replayed = ask(proxy)
        assert api.connections == connections
        return live, replayed


@pytest.fixture
def rig(offline, upstream_ca):
    return Rig(offline, upstream_ca)


@pytest.fixture(params=["api", "plain_api"], ids=["https", "http"])
def any_api(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["httpx", "requests", "urllib", "curl"])
def client(request):
    return request.param


@pytest.fixture
def release():
    """An event that a route can hang on; it is set when the test ends."""
    event = threading.Event()
    yield event
    event.set()
