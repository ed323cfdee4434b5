"""Does in a scratch folder what a page tells its reader to do."""

import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack

from tests.docs.pages import TUTORIAL, blocks_of, first_unprinted, read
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
_PORT = re.compile(rf"(localhost:|127\.0\.0\.1(?::|\", )|--port |PORT = )({'|'.join(_PORTS)})\b")
_SERVES = re.compile(r"&$|--port \d+|-m examples\.(shop|scripted_model)")
_READY = re.compile(r"listening on|open at|answers at")


def free_ports():
    with ExitStack() as held:
        return {
            port: held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
            for port in _PORTS
        }


class Reader(ExitStack):
    def __init__(self, tooltape, ports=None):
        super().__init__()
        self.folder, self.env = tooltape.folder, dict(tooltape.env)
        self.ports = ports or free_ports()
        # Where a page names a real provider, the reader gets this in its place.
        self.model_origin = f"http://127.0.0.1:{self.ports['8444']}"
        self._write = tooltape.write
        self._servers = []

    def copy_examples(self):
        for pattern in COPIED:
            for path in REPOSITORY.glob(pattern):
                self.write(path.relative_to(REPOSITORY), path.read_text(encoding="utf-8"))

    def _localize(self, text):
        text = _PORT.sub(lambda found: f"{found[1]}{self.ports[found[2]]}", text)
        return text.replace("https://api.openai.com", self.model_origin)

    def write(self, name, text):
        self._write(name, self._localize(text))

    def edit(self, name, diff):
        """Applies a diff of one hunk, whose first line names the file."""
        lines = self._localize(diff).splitlines(keepends=True)[1:]
        old, new = ("".join(x[1:] or x for x in lines if x[0] != other) for other in "+-")
        text = (self.folder / name).read_text(encoding="utf-8")
        assert text.count(old) == 1, f"{name} does not have this once:\n{old}"
        self._write(name, text.replace(old, new))

    def type(self, command, shown=()):
        """Runs a page's command, which must exit and print as the page says."""
        if command == "kill $!":
            output = self._stop_last_server()
        elif _SERVES.search(command):
            output = self.serve(command.removesuffix("&"))
        else:
            output = self.run(command, 1 if "# exits 1" in command else 0)
        missing = first_unprinted(map(self._localize, shown), output)
        assert missing is None, f"{command}\ndid not print\n{missing}\nbut\n{output}"
        return output

    def follow(self, page):
        """A page that shows its files: saves them, makes its edits, and types its commands."""
        borrowed = re.findall(r"\[(\S+)\]\(\.\./tutorial\.md\)", read(page))
        for block in blocks_of(TUTORIAL):
            if block.file_name in borrowed and block.language != "diff":
                self.write(block.file_name, block.text)
        for block in blocks_of(page):
            if block.language == "diff":
                self.edit(block.file_name, block.text)
            elif block.language not in ("sh", "console"):
                assert block.file_name, f"{block} names no file"
                self.write(block.file_name, block.text)
            for command, shown in block.session:
                self.type(command, shown)

    def _stop_last_server(self):
        process = self._servers.pop()
        os.killpg(process.pid, signal.SIGTERM)
        return process.stdout.read()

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
        self._servers.append(process)
        return output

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
