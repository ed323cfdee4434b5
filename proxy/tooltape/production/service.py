"""What a recorder needs to run as a service: a probe, metrics, and a stop that cuts no call."""

import asyncio
import time

from tooltape.text import counted, say
from tooltape.transports.recorder.handover import BACKLOG_PATH
from tooltape.transports.recorder.server import Recorder
from tooltape.transports.recorder.status_addon import (
    HEALTH_PATH,
    METRICS_PATH,
    STORING_PATH,
    StatusPage,
)
from tooltape.wire.message import Response, json_response

BEHIND_S = 2.0


def add_status_pages(recorder: Recorder) -> None:
    def metrics() -> Response:
        from tooltape.production.metrics import metrics_page

        return metrics_page(recorder)

    def backlog() -> Response:
        return json_response(200, {"waiting_exchanges": recorder.writer.waiting_exchanges})

    def storing() -> Response:
        """For a probe that is to restart a recorder whose worker has died."""
        is_storing = not recorder.writer.has_died
        return json_response(200 if is_storing else 503, {"storing": is_storing})

    recorder.status.pages = {
        HEALTH_PATH: StatusPage(lambda: _health(recorder), needs_token=False),
        STORING_PATH: StatusPage(storing, needs_token=False),
        BACKLOG_PATH: StatusPage(backlog, needs_token=False),
        METRICS_PATH: StatusPage(metrics),
    }


def _health(recorder: Recorder) -> Response:
    """Trouble with storing is no failure: a restart would cut the agent's calls."""
    if recorder.is_draining:
        return json_response(503, {"status": "stopping"})
    writer = recorder.writer
    status = "not_storing" if writer.has_died else "behind" if writer.delay_s > BEHIND_S else "ok"
    dropped = writer.tally.dropped.total()
    return json_response(200, {"status": status, "dropped_exchanges": dropped})


async def drain(recorder: Recorder, interrupted: asyncio.Event) -> None:
    """Let the calls in flight finish, unless that takes too long or another signal comes."""
    interrupted.clear()
    seconds = recorder.options.hosts.drain_seconds
    await recorder.wind_down()
    await asyncio.sleep(0.02)  # a request sent just before has yet to be read
    if waiting := max(recorder.in_flight, len(recorder.capture_addon.late_writes)):
        calls = counted(waiting, "call")
        say([f"waiting up to {seconds:g} s for {calls} in flight; another signal skips it"])
    deadline = time.monotonic() + seconds
    while not (recorder.is_drained or interrupted.is_set()) and time.monotonic() < deadline:
        await recorder.wind_down()
        await asyncio.sleep(0.02)
