"""A recorded shop, and handlers for it."""

from tests.support.offline import exchange, request, response

CANCEL = """
import tooltape

def cancel_order(call, world):
    order = world.read("get_order", order_id=call.arguments["order_id"])
    if order["status"] != "pending":
        raise tooltape.Refused(409, {"error": "not pending"})
    order["status"] = "cancelled"
    world.put("get_order", order, order_id=order["order_id"])
    return order
"""


def order(number, status="pending"):
    return {"order_id": number, "status": status}


def read(number, status="pending"):
    return exchange(f"GET /orders/{number}", order(number, status))


def cancel(number):
    return request("POST /cancellations", {"order_id": number})


def cancelled(number):
    return exchange(cancel(number), response(order(number, "cancelled"), 201))


def set_up(offline, code=CANCEL, **tools):
    (offline.folder / "handlers.py").write_text(code)
    offline.settings["tools"] = {
        "get_order": {"route": "GET /orders/{order_id}"},
        "get_wallet": {"route": "GET /wallets/{wallet_id}"},
        "cancel_order": {"route": "POST /cancellations", "handler": "handlers.py:cancel_order"},
        **tools,
    }


def handler(*lines):
    return "import tooltape\ndef cancel_order(call, world):\n" + "".join(f" {s}\n" for s in lines)
