"""The REST form of the airline's tools."""

import re
from typing import Any
from urllib.parse import quote, urlencode

from benchmarks.tau.runs import Call

READS = {
    "get_user_details": "GET /users/{user_id}",
    "get_reservation_details": "GET /reservations/{reservation_id}",
    "list_all_airports": "GET /airports",
    "search_direct_flight": "GET /flights/direct",
    "search_onestop_flight": "GET /flights/onestop",
}
WRITES = {
    "book_reservation": "POST /reservations",
    "cancel_reservation": "POST /reservations/{reservation_id}/cancel",
    "update_reservation_baggages": "PUT /reservations/{reservation_id}/baggages",
    "update_reservation_flights": "PUT /reservations/{reservation_id}/flights",
    "update_reservation_passengers": "PUT /reservations/{reservation_id}/passengers",
    "send_certificate": "POST /users/{user_id}/certificates",
}
LOCAL = {
    "calculate": "POST /calculate",
    "think": "POST /think",
    "transfer_to_human_agents": "POST /transfer",
}
"""In tau-bench these reach no API and change nothing, so here they are reads."""
ROUTES = READS | WRITES | LOCAL


def settings() -> dict[str, Any]:
    """The content of tooltape.yaml."""
    return {
        "tools": {
            tool: {"route": route, "effect": "write" if tool in WRITES else "read"}
            for tool, route in ROUTES.items()
        }
    }


def request_for(call: Call, origin: str = "") -> dict[str, Any]:
    """The call as arguments for httpx's `request`."""
    method, template = ROUTES[call.tool].split()
    rest = dict(call.arguments)
    url = origin + re.sub(r"\{(\w+)\}", lambda name: quote(rest.pop(name[1]), safe=""), template)
    if method == "GET":
        return {"method": method, "url": f"{url}?{urlencode(rest)}" if rest else url}
    return {"method": method, "url": url, "json": rest or None}
