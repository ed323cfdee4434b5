"""Which runs are worth keeping, before any check."""

import hashlib

from tooltape.tools.catalog import Catalog
from tooltape.wire.codings import unwrap
from tooltape.wire.message import Exchange

UNKEYED_PREFIX = "unkeyed."
"""Of the cassettes of traffic that names no run."""


def is_sampled(run_id: str, share: float) -> bool:
    """By the id alone, so that every recorder and every restart keeps the same runs."""
    digest = hashlib.sha256(run_id.encode(errors="surrogatepass")).digest()
    return int.from_bytes(digest[:6]) < share * 2**48


def is_error(exchange: Exchange, catalog: Catalog) -> bool:
    """Whether an exchange went wrong, which makes its run worth keeping."""
    response = exchange.response
    if response is None:
        return True
    left_a_stream = exchange.ending == "silence" and response.is_event_stream
    if exchange.ending != "complete" and not left_a_stream:
        return True
    call = catalog.read(unwrap(exchange.request))
    if call.type == "housekeeping":  # an MCP server may well answer 405 to what is optional
        return response.status >= 500 or response.status in (401, 403, 429)
    return not (300 <= response.status < 400 or call.succeeded(unwrap(response)))
