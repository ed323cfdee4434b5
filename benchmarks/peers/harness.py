"""Starts servers on loopback, and loads them with wrk."""

import http.client
import re
import socket
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.peers.workload import FIRST

CONNECTIONS = 16
START_LIMIT_S = 300
SCRIPT = """
request = function()
  return wrk.format("GET", "%s/orders/" .. (%d + math.random(0, %d)), {Host = "%s"})
end
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@dataclass
class Server:
    process: subprocess.Popen
    port: int
    origin: str
    """Of the API that it proxies; empty if it is called directly."""
    scratch: Path
    start_s: float = 0.0

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=START_LIMIT_S)

    def status(self, number, connection=None):
        own = connection or self.connect()
        own.request("GET", f"{self.origin}/orders/{number}")
        with own.getresponse() as answer:
            answer.read()
        if own is not connection:
            own.close()
        return answer.status

    def peak_bytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024

    def rate(self, count, seconds):
        """Requests a second, drawn evenly from `count` orders. Every answer must be a 200."""
        script = self.scratch / "orders.lua"
        host = self.origin.removeprefix("http://") or "127.0.0.1"
        script.write_text(SCRIPT % (self.origin, FIRST, count - 1, host))
        command = [
            "wrk",
            "-t1",
            f"-c{CONNECTIONS}",
            f"-d{seconds}s",
            "--timeout",
            "30s",
            "-s",
            script,
        ]
        output = subprocess.check_output([*command, f"http://127.0.0.1:{self.port}"], text=True)
        if "Non-2xx" in output or "Socket errors" in output:
            raise SystemExit(f"{self.process.args[:3]} gave wrong answers:\n{output}")
        return float(re.search(r"Requests/sec:\s+([\d.]+)", output)[1])


@contextmanager
def serving(command, scratch, origin="", port=None):
    """`{port}` in the command stands for its port. It is up once it has given a true answer."""
    port, started = port or free_port(), time.monotonic()
    arguments = [str(word).replace("{port}", str(port)) for word in command]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(arguments, **quiet) as process:
        server = Server(process, port, origin, scratch)
        try:
            while not _answers(server):
                if process.poll() is not None or time.monotonic() - started > START_LIMIT_S:
                    raise SystemExit(f"this did not start: {' '.join(arguments)}")
                time.sleep(0.01)
            server.start_s = time.monotonic() - started
            yield server
        finally:
            process.terminate()


def _answers(server):
    try:
        return server.status(FIRST) == 200
    except OSError:
        return False
