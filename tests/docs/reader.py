"""Types a page's commands into a scratch copy of the examples."""

import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack

import yaml

from tests.support.cli import REPOSITORY

INSTRUCTION = "Refund order 1042.\n"
# A few cases stand for all; tests/examples runs the whole set.
CASES = ("refund-once", "refund-paid-order", "viewer-refunds")
COPIED = (
    "tooltape.yaml",
    "examples/**/*.py",
    "cassettes/*.jsonl",
    "fault_profiles/*.yaml",
    *(f"cases/*/{name}.yaml" for name in CASES),
)
# Each is swapped for a free one, so that pages run side by side and meet only their own servers.
_PORTS = ("8080", "8443", "8444", "8700")
_PORT = re.compile(rf"(localhost:|127\.0\.0\.1:|--port |PORT = )({'|'.join(_PORTS)})\b")
_READY = re.compile(r"listening on|open at|answers at")


class Reader(ExitStack):
    def __init__(self, tooltape):
        super().__init__()
        self.folder, self.env = tooltape.folder, dict(tooltape.env)
        self._write = tooltape.write
        with ExitStack() as held:
            self._ports = {
                port: held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
                for port in _PORTS
            }
        for pattern in COPIED:
            for path in REPOSITORY.glob(pattern):
                self.write(path.relative_to(REPOSITORY), path.read_text(encoding="utf-8"))

    def _localize(self, text):
        return _PORT.sub(lambda found: f"{found[1]}{self._ports[found[2]]}", text)

    def write(self, name, text):
        self._write(name, self._localize(text))

    def add_tools(self, text):
        settings = yaml.safe_load((self.folder / "tooltape.yaml").read_text(encoding="utf-8"))
        settings["tools"] |= yaml.safe_load(text)["tools"]
        self._write("tooltape.yaml", yaml.safe_dump(settings))

    def _start(self, command, stdin):
        process = subprocess.Popen(
            [shutil.which("bash"), "-o", "pipefail", "-c", self._localize(command)],
            cwd=self.folder,
            env=self.env,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            start_new_session=True,
        )
        self.enter_context(process)
        self.callback(lambda: process.poll() is None and os.killpg(process.pid, signal.SIGTERM))
        return process

    def run(self, command, code=0):
        process = self._start(command, subprocess.PIPE)
        output, _ = process.communicate(INSTRUCTION)
        assert process.returncode == code, f"{command}\n{output}"
        assert "Traceback" not in output, f"{command}\n{output}"
        return output

    def serve(self, command):
        """Until the page ends, as in another terminal."""
        process, output = self._start(command, subprocess.DEVNULL), ""
        while not _READY.search(output):
            line = process.stdout.readline()
            assert line, f"{command}\n{output}"
            output += line

    def bring_own_agent(self):
        """`agent.py` is the buggy example, at a running shop whose first refund is late."""
        self.write("agent.py", BUGGY_AGENT)
        self.env["SHOP_TOKEN"] = "any-long-text"
        self.serve("python -m examples.shop --late-refund 4")
        self.env["SSL_CERT_FILE"] = str(self.folder / "runs/shop-ca.pem")

    def as_agent(self, command):
        """Runs it where an agent would, and gives the trace."""
        self.run(
            "tooltape replay cassettes/double-refund.jsonl --trace as-agent.jsonl "
            f"-- sh -c {shlex.quote(command)}"
        )
        return (self.folder / "as-agent.jsonl").read_text(encoding="utf-8")


BUGGY_AGENT = """\
import os, sys
os.execv(sys.executable, [sys.executable, "examples/agent.py", "buggy"])
"""
