"""Drives the real command line, in a scratch project with a scratch home."""

import json
import os
import re
import signal
import ssl
import subprocess
import sys
import textwrap
from contextlib import contextmanager
from pathlib import Path

import httpx

from tooltape.jsonlines.unfolding import linked, whole

TOOLTAPE = (sys.executable, "-m", "tooltape")

REPOSITORY = Path(__file__).parents[2]


def read_lines(path):
    return [json.loads(whole(line)) for line in linked(Path(path).read_bytes().splitlines())]


class Serving:
    """A `record` or `replay` that serves its port. `stderr` and `code` are set once it stops."""

    def __init__(self, process, authority):
        self.process = process
        self.authority = authority
        self.stderr, self.code = "", None
        while not (address := re.search(r"listening on (\S+);", self.stderr)):
            line = process.stderr.readline()
            assert line, f"tooltape did not start:\n{self.stderr}"
            self.stderr += line
        self.url = address[1]
        self.port = int(self.url.rpartition(":")[2])
        self.http = self.client()

    def client(self, **options):
        """An httpx client that goes through the proxy."""
        trust = ssl.create_default_context(cafile=self.authority)
        return httpx.Client(**{"proxy": self.url, "verify": trust, "trust_env": False, **options})

    def stop(self, number=signal.SIGTERM):
        if self.code is None:
            self.http.close()
            self.process.send_signal(number)
            self.stderr += self.process.stderr.read()
            self.code = self.process.wait()


class Tooltape:
    def __init__(self, folder, home, upstream_ca):
        self.folder = folder
        self.upstream_ca = upstream_ca
        self.authority = home / "ca" / "mitmproxy-ca-cert.pem"
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        # Nothing of the developer's own environment, so no real credential or proxy.
        self.env = {
            "PATH": path,
            "HOME": str(home),
            "TOOLTAPE_HOME": str(home),
            "LANG": "C.UTF-8",
            "TOOLTAPE_KEY": os.environ["TOOLTAPE_KEY"],
        }

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def read(self, name="tape.jsonl"):
        return (self.folder / name).read_text(encoding="utf-8")

    def exchanges(self, name="tape.jsonl"):
        return sorted(read_lines(self.folder / name)[1:], key=lambda line: line["order"])

    def steps(self, name="trace.jsonl"):
        return read_lines(self.folder / name)[1:-1]

    def summary(self, name="trace.jsonl"):
        return read_lines(self.folder / name)[-1]

    def _options(self, env):
        return {"cwd": self.folder, "env": self.env | (env or {}), "encoding": "utf-8"}

    def run(self, *arguments, env=None, stdin=""):
        command = [*TOOLTAPE, *map(str, arguments)]
        return subprocess.run(
            command, input=stdin, capture_output=True, check=False, **self._options(env)
        )

    def start(self, *arguments, env=None, **options):
        command = [*TOOLTAPE, *map(str, arguments)]
        return subprocess.Popen(command, stderr=subprocess.PIPE, **self._options(env), **options)

    @contextmanager
    def serving(self, *arguments, env=None):
        with self.start(*arguments, env=env) as process:
            try:
                server = Serving(process, self.authority)
                yield server
                server.stop()
            finally:
                process.kill()
        assert "Traceback" not in server.stderr, server.stderr

    def record(self, *options, cassette="tape.jsonl", env=None):
        return self.serving(
            "record", cassette, "--upstream-ca", self.upstream_ca, *options, env=env
        )

    def replay(self, *options, cassette="tape.jsonl", env=None):
        return self.serving("replay", cassette, "--trace", "trace.jsonl", *options, env=env)


def refusal(result):
    """The one line with which a finished command turned bad input away."""
    assert (result.returncode, result.stdout) == (2, ""), result.stderr
    (line,) = result.stderr.splitlines()
    return line.removeprefix("tooltape: ")
