"""Widening over the network: the gateway, behind a call that blocks."""

import asyncio
import os
from pathlib import Path

from tooltape.replay.guard import Permit
from tooltape.text import say
from tooltape.transports.gateway import Fetch, Gateway
from tooltape.widen.runner import Widener, Widening
from tooltape.wire.limits import MAX_BODY_BYTES
from tooltape.wire.message import Response

_LONGEST_READ_S = 60


def widen_through_gateway(
    widener: Widener, budget: int, upstream_ca: Path | None, proxy: str | None
) -> Widening:
    gateway = Gateway(upstream_ca, proxy)
    told = {0}

    def fetch(permit: Permit) -> Response | None:
        sent = widener.outcome.sent
        if (sent == 1 or sent % 10 == 0) and sent not in told and os.isatty(2):
            told.add(sent)
            say([f"widening: read {sent} of at most {budget}"])
        return loop.run(_whole_answer(gateway, permit))

    with asyncio.Runner() as loop:
        try:
            outcome = widener.run(fetch, budget, lambda delay: say([f"widening: {delay}"]))
        finally:
            loop.run(gateway.close())
    outcome.problems += gateway.failures
    return outcome


async def _whole_answer(gateway: Gateway, permit: Permit) -> Response | None:
    fetch, size = Fetch(), 0
    try:
        async with asyncio.timeout(_LONGEST_READ_S), gateway.fetching(permit, fetch):
            async for chunk in fetch.chunks():
                if (size := size + len(chunk)) > MAX_BODY_BYTES:
                    return None
    except TimeoutError:
        return None
    response = fetch.response
    is_whole = fetch.ending == "complete" and response and (response.body or not size)
    return response if is_whole else None
