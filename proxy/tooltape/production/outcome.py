"""Whether an exchange went wrong, which makes its run worth keeping."""

from tooltape.tools.catalog import Catalog
from tooltape.wire.codings import unwrap
from tooltape.wire.message import Exchange


def is_error(exchange: Exchange, catalog: Catalog) -> bool:
    response = exchange.response
    if response is None:
        return True
    left_a_stream = exchange.ending == "silence" and response.is_event_stream
    if exchange.ending != "complete" and not left_a_stream:
        return True
    try:
        call = catalog.read(unwrap(exchange.request))
        if call.type == "housekeeping":  # an MCP server may well answer 405 to what is optional
            return response.status >= 500 or response.status in (401, 403, 429)
        return not (300 <= response.status < 400 or call.succeeded(unwrap(response)))
    except Exception:  # in doubt, the run is kept
        return True
