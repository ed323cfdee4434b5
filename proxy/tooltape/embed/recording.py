import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Self

from tooltape.cassette.reader import Cassette, partial_path
from tooltape.cassette.writer import name_beside
from tooltape.client.frameworks import watch_frameworks
from tooltape.embed.proxy import Proxy
from tooltape.errors import TooltapeError
from tooltape.launch.environment import patched_environment
from tooltape.production.flags import gap_of
from tooltape.project import load_project
from tooltape.replay.options import RunOptions
from tooltape.session.clock import Stopwatch
from tooltape.session.replay import ReplaySession
from tooltape.trace.reader import Trace, read_trace
from tooltape.transports.recorder.handover import BACKLOG_PATH


class Record(Proxy):
    """A recorder for one `with` block, in a child process, since mitmproxy's state is global."""

    _mode = "record"

    def __init__(
        self,
        cassette: Path,
        *,
        append: bool,
        protect: bool,
        reverse: str | None = None,
        config: Path | None = None,
    ) -> None:
        """With `protect`, the cassette stays as it was unless `passed` is set inside the block."""
        self.passed = False
        self.saved: Path | None = None
        self._cassette, self._protects = cassette, protect
        self._current = cassette.with_name(f".recording-{os.getpid()}.jsonl")
        self._earlier = len(Cassette(cassette).exchanges()) if append else 0
        self._config = config
        self._address: str | None = None
        """The recorder's host and port, while it runs."""
        self._options = [
            "--append" if self._earlier else "--overwrite",
            *(["--reverse", reverse] if reverse else []),
            *(["--config", str(config)] if config else []),
        ]

    def __enter__(self) -> Self:
        command = [sys.executable, "-m", "tooltape", "record", str(self._current), *self._options]
        if self._earlier:
            shutil.copy(self._cassette, self._current)
        with ExitStack() as stack:
            process = stack.enter_context(
                subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
            )
            stack.callback(self._stop, process)
            said = ""
            for line in process.stderr or ():
                said += line
                if address := re.search(r"listening on (\S+);", line):
                    self._open_at(address[1], Path(), stack)
                    self._address = address[1].removeprefix("http://")
                    break
            else:
                raise TooltapeError(said.removeprefix("tooltape: ").strip())
            watch_frameworks(self._run)
            stack.enter_context(patched_environment(self.env))
            self._running = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def _stop(self, process: subprocess.Popen[str]) -> None:
        was_running, self._address = self._address is not None, None
        process.terminate()
        said = process.communicate()[1]
        gap = gap_of(self._current)
        if self._current.exists():
            keeps_old = self._protects and (not self.passed or gap)
            destination = name_beside(self._cassette, "failed") if keeps_old else self._cassette
            said = said.replace(str(self._current), str(destination))
            self.saved = self._current = self._current.replace(destination)
        print(said, end="", file=sys.stderr)
        if was_running and (process.returncode or not self.saved):
            raise TooltapeError(f"the recorder failed, so {self._cassette} lacks this recording")
        if gap:
            raise TooltapeError(f"{self.saved} is incomplete: {gap}")

    def _await_storing(self) -> None:
        """A call may return before its exchange is on disk."""
        while self._address:
            with closing(HTTPConnection(self._address)) as recorder:
                recorder.request("GET", BACKLOG_PATH)
                if not json.load(recorder.getresponse())["waiting_exchanges"]:
                    return
            time.sleep(0.01)

    @property
    def trace(self) -> Trace:
        """What a replay of the calls so far would show, so a test asserts the same either way."""
        self._await_storing()
        unfinished = partial_path(self._current)
        cassette = unfinished if unfinished.exists() else self._current
        cassette_set = load_project(self._config).cassette_set([cassette])
        with tempfile.TemporaryDirectory(prefix="tooltape-") as scratch:
            path = Path(scratch, "trace.jsonl")
            session = ReplaySession(cassette_set, RunOptions(trace=path))
            for exchange in Cassette(cassette).exchanges()[self._earlier :]:
                stopwatch = Stopwatch(exchange.started_at or "", 0.0, exchange.duration_ms)
                with session.answer(exchange.request, stopwatch) as pending:
                    pending.agent_waited = exchange.ending != "late"
                    if pending.permit:
                        session.settle(pending, exchange.response, exchange.ending)
            session.close()
            return read_trace(path)
