"""The `record` command at work."""

import asyncio
import os
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tooltape.cassette.format import PARTIAL_SUFFIX
from tooltape.cassette.recording import IfExists, Recording, Tally
from tooltape.cassette.writer import finish_leftover
from tooltape.cli.foreground import Foreground
from tooltape.errors import TooltapeError, bad_file
from tooltape.launch.environment import proxied
from tooltape.launch.process import check_command
from tooltape.project import load_project
from tooltape.report import summary
from tooltape.report.text import counted, say
from tooltape.sanitize.environment import secret_values
from tooltape.sanitize.key import Key, load_key
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.server import certificates
from tooltape.server.listening import Reverse, url_of
from tooltape.server.recorder import Recorder
from tooltape.server.tap import LATE_ANSWER_WAIT_S, Tap


@dataclass
class RecordJob:
    cassette: Path
    command: list[str]
    if_exists: IfExists
    block_writes: bool
    upstream_ca: Path | None
    port: int
    reverse: str | None
    config: Path | None

    def run(self) -> int:
        project, key = load_project(self.config), load_key()
        reverse = Reverse.parse(self.reverse) if self.reverse is not None else None
        if self.command:
            check_command(self.command)
        if self.upstream_ca:
            certificates.check_certificates(self.upstream_ca)
        if self.cassette.name.endswith(PARTIAL_SUFFIX):
            problem = f"unfinished recordings end in {PARTIAL_SUFFIX}; choose another name"
            raise bad_file(self.cassette, None, problem)
        settings = project.settings.sanitize
        say(_finish_leftovers(self.cassette.parent, key, settings))

        recording = Recording(
            self.cassette, key, settings, secret_values(os.environ), self.if_exists
        )
        recorder = Recorder(
            recording,
            project.catalog(),
            reverse,
            block_writes=self.block_writes,
            upstream_ca=self.upstream_ca,
        )
        try:
            code = asyncio.run(self._serve(recorder))
        except BaseException:
            if not recording.tally.endings:
                recording.discard()
            raise
        saved = recording.finish(failed=bool(code))
        say(self._describe(saved, recording.tally, recorder.tap, code))
        return code or 0

    async def _serve(self, recorder: Recorder) -> int | None:
        foreground = Foreground()
        with tempfile.TemporaryDirectory(prefix="tooltape-") as scratch:
            # Connections that do not use the proxy, to a database say, still need the usual roots.
            trusted = certificates.write_trust_bundle(
                Path(scratch, "trusted.pem"), certificates.authority_certificate()
            )
            async with recorder.serving(self.port) as port:
                code = await foreground.attend(
                    self.command, proxied(os.environ, url_of(port), trusted)
                )
                await _await_late_answers(recorder.tap, foreground.interrupted)
                return code

    def _describe(
        self, saved: Path | None, tally: Tally, tap: Tap, code: int | None
    ) -> Iterator[str]:
        if saved:
            yield f"recorded {counted(tally.endings.total(), 'exchange')} in {saved}"
        yield from summary.describe_recording(tally)
        if saved != self.cassette:
            cause = f"the command exited with {code}" if code else "this recording is incomplete"
            cause = cause if saved else "nothing was recorded"
            yield f"{cause}, so {self.cassette} stays as it was"
        for origin in tap.unverified:
            yield f"the certificate of {origin} failed verification; see --upstream-ca FILE"
        yield from summary.describe_handshakes(
            tap.failed_handshakes, certificates.authority_certificate()
        )
        if not (tally.endings or tally.blocked or tally.dropped or tap.failed_handshakes):
            yield from summary.NO_TRAFFIC


def _finish_leftovers(folder: Path, key: Key, settings: SanitizeSettings) -> Iterator[str]:
    for partial in sorted(folder.glob(f"*{PARTIAL_SUFFIX}")):
        try:
            if finished := finish_leftover(partial, key, settings):
                yield f"finished {finished}, which an earlier recording had left unfinished"
        except (TooltapeError, OSError) as error:
            yield f"left unfinished: {error}"


async def _await_late_answers(tap: Tap, interrupted: asyncio.Event) -> None:
    await asyncio.sleep(0.02)  # a request sent just before the agent's exit has yet to be read
    if not tap.late_writes:
        return
    writes = counted(len(tap.late_writes), "write")
    say([f"waiting up to {LATE_ANSWER_WAIT_S:.0f} s for the answer to {writes}; Ctrl-C skips it"])
    interrupted.clear()
    deadline = asyncio.get_running_loop().time() + LATE_ANSWER_WAIT_S
    while (
        tap.late_writes
        and not interrupted.is_set()
        and asyncio.get_running_loop().time() < deadline
    ):
        await asyncio.sleep(0.02)
