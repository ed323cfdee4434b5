"""The store worker: it owns a recording's store, and does the jobs that the proxy hands over.

One thread takes jobs off the line as they come, however long the present one lasts. So what the
proxy has handed over is in this process's memory, and is stored even if the proxy is killed.
"""

import os
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread, current_thread, main_thread
from typing import TYPE_CHECKING

from tooltape import garbage_collection
from tooltape.errors import TooltapeError
from tooltape.production.flags import write_gap
from tooltape.session.dispatcher import RecordDispatcher
from tooltape.session.record import RecordSession
from tooltape.session.record_counts import UNKEYED
from tooltape.tools.catalog import Catalog
from tooltape.transports.recorder import handover
from tooltape.transports.recorder.handover import FolderReport, Job, StoreReport

if TYPE_CHECKING:
    from tooltape.production.run_folder import RunFolder

    Opener = Callable[[list[str]], RecordSession | RunFolder]

_NICENESS = 5
_REPORT_EVERY_S = 0.1  # a folder's figures also change between jobs


class StoreWorker:
    """Serves one line. `open_store` gets the secrets of `Open`."""

    _store: "RecordSession | RunFolder"

    def __init__(self, open_store: "Opener", catalog: Catalog, line: socket.socket) -> None:
        self._open_store, self._catalog, self._line = open_store, catalog, line
        self._jobs: SimpleQueue[tuple[Job, bytes, bytes] | None] = SimpleQueue()
        self._done, self._told = 0, StoreReport()

    def serve(self) -> None:
        """Until the last job, or until the line ends."""
        reader = Thread(target=self._read, name="tooltape-handover", daemon=True)
        reader.start()
        try:
            self._work()
        except (TooltapeError, OSError) as error:
            self._tell(StoreReport(done=self._done + 1, error=error))
        finally:
            with suppress(OSError):
                self._line.shutdown(socket.SHUT_RDWR)
            reader.join()

    def _read(self) -> None:
        try:
            with suppress(OSError), open(self._line.fileno(), "rb", 2**20, closefd=False) as stream:
                for frame in handover.frames_in(stream):
                    self._jobs.put(frame)
        finally:
            self._jobs.put(None)

    def _work(self) -> None:
        if not (frame := self._jobs.get()) or not isinstance(opening := frame[0], handover.Open):
            return
        if current_thread() is main_thread():  # the imports, which the agent waited for, are over
            with suppress(OSError):
                os.nice(_NICENESS)
        self._store = store = self._open_store(opening.secrets)
        garbage_collection.settle()
        self._runs = RecordDispatcher(self._catalog, has_runs=store.has_runs)
        self._done += 1
        while frame := self._next():
            if isinstance(job := frame[0], handover.Finish | handover.Abandon):
                self._tell(self._close(job))
                return
            with store.tally.internal_errors.caught():
                self._do(*frame)
            self._done += 1
        store.set_aside()

    def _next(self) -> tuple[Job, bytes, bytes] | None:
        while True:
            self._tell(self._report())
            with suppress(Empty):
                return self._jobs.get(timeout=_REPORT_EVERY_S if self._store.has_runs else None)

    def _do(self, job: Job, sent: bytes, answered: bytes) -> None:
        store, runs = self._store, self._runs
        if isinstance(job, handover.Store):
            try:
                exchange = job.exchange(sent, answered)
            except Exception as error:
                reason = f"it could not be read ({type(error).__name__})"
                store.tally.dropped[reason] += 1
                store.mark_gap(reason, job.run_id)
                raise
            store.add(exchange, runs.catalog_of(job.run_id), job.run_id)
        elif isinstance(job, handover.MarkGap):
            store.mark_gap(job.reason, job.run_id)
        elif isinstance(job, handover.Learn):
            runs.learn(runs.read(job.request, job.run_id), job.response, job.run_id)
        elif isinstance(job, handover.CountBlocked):
            name = "unnamed"
            with store.tally.internal_errors.caught():  # one that cannot be sanitized is not told
                name = runs.catalog_of(UNKEYED).read(store.sanitized(job.request)).name
            store.tally.blocked[name] += 1
        elif isinstance(job, handover.Tidy) and not isinstance(store, RecordSession):
            store.tidy(job.busy)

    def _close(self, job: handover.Finish | handover.Abandon) -> StoreReport:
        store = self._store
        if isinstance(job, handover.Finish):
            store.finish(failed=job.failed)
        elif not isinstance(store, RecordSession):
            store.finish(failed=True)
        elif store.tally.endings:
            store.set_aside()
        else:
            store.discard()
        report = self._report()
        report.done += 1
        if isinstance(store, RecordSession):
            report.saved, report.originals = store.saved, store.originals
            report.is_unfinished = store.unfinished is not None
            report.closing_lines = [str(store.unfinished)] if store.unfinished else []
            if store.saved and store.gap and not store.unfinished:
                report.closing_lines += _flag_gap(store.saved, store.gap)
        else:
            report.closing_lines = list(store.describe_outcomes())
        return report

    def _report(self) -> StoreReport:
        store = self._store
        folder = None if isinstance(store, RecordSession) else _of_folder(store)
        figures = store.tally.figures()
        return StoreReport(done=self._done, path=str(store.path), figures=figures, folder=folder)

    def _tell(self, report: StoreReport) -> None:
        if report != self._told:
            self._told = report
            with suppress(OSError):  # the proxy was killed
                self._line.sendall(b"".join(handover.framed(report)))


def _flag_gap(cassette: Path, gap: str) -> list[str]:
    try:
        write_gap(cassette, gap)
    except (TooltapeError, OSError):
        return [f"{cassette} is incomplete, and that could not be written into it"]
    return [f"{cassette} is flagged as incomplete"]


def _of_folder(folder: "RunFolder") -> FolderReport:
    uploads = folder.uploads
    return FolderReport(
        runs=dict(folder.runs),
        flagged=dict(folder.flagged),
        flagged_at=dict(folder.flagged_at),
        open_runs=folder.open_runs,
        finishing=folder.finishing,
        uploads=uploads.done if uploads else 0,
        upload_failures=uploads.failures if uploads else 0,
        uploads_waiting=uploads.waiting if uploads else 0,
    )
