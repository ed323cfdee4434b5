"""Small stateful APIs of different habits, each with the calls that can be made to it.

Each counts its own commits. None is described to tooltape.
"""

import json
from urllib.parse import parse_qsl

from hypothesis import strategies as st

from tests.support.offline import request, response

of = st.sampled_from
NO_BODY, NO_HEADERS = st.none(), st.just(())


def calls(line, body=NO_BODY, headers=NO_HEADERS):
    return st.builds(request, of([line] if isinstance(line, str) else line), body, headers)


def fields(**choices):
    return st.fixed_dictionaries({name: of(values) for name, values in choices.items()})


class Api:
    commits = 0
    opening = ()
    """Calls with which every recording begins."""

    def __call__(self, sent):
        arguments = dict(parse_qsl(sent.query)) | json.loads(sent.body or "{}")
        return self.answer(f"{sent.method} {sent.path}", arguments, sent.header)


class Bank(Api):
    """A total and a list, ids from a counter, and a 500 that may follow a commit. Ignores keys."""

    calls = st.one_of(
        calls(["GET /balance", "GET /payouts", "GET /fees"]),
        calls("POST /deposits", fields(amount=[100])),
        calls(
            "POST /payouts",
            fields(amount=[300, 600, 13, 14]),
            of([{}, {"Idempotency-Key": "first"}, {"Idempotency-Key": "second"}]),
        ),
    )

    def __init__(self):
        self.balance, self.payouts = 1000, []

    def answer(self, line, arguments, header):
        reads = {"GET /balance": self.balance, "GET /payouts": self.payouts, "GET /fees": 2}
        if line in reads:
            return response({"value": reads[line]})
        if line == "POST /payouts":
            return self.pay(arguments["amount"], header("idempotency-key"))
        self.balance += arguments["amount"]
        self.commits += 1
        return response({"balance": self.balance})

    def pay(self, amount, key):
        if amount > self.balance or amount == 14:
            return response({"error": "no"}, 500 if amount == 14 else 402)
        self.balance -= amount
        self.payouts.append(amount)
        self.commits += 1
        return self.receipt(amount)

    def receipt(self, amount):
        made = {"id": f"po_{9000 + len(self.payouts)}", "amount": amount}
        return response({"error": "no"}, 500) if amount == 13 else response(made, 201)


class TerseBank(Bank):
    """Its answers never show that it ignores keys."""

    def receipt(self, amount):
        return response({"ok": True})


class KeyedBank(Bank):
    """Honours the key of a payout that it has made, and refuses it with another amount."""

    def __init__(self):
        super().__init__()
        self.by_key = {}

    def pay(self, amount, key):
        if key in self.by_key:
            first_amount, first = self.by_key[key]
            return first if amount == first_amount else response({"error": "key in use"}, 422)
        before, answer = self.commits, super().pay(amount, key)
        if key and self.commits > before:
            self.by_key[key] = amount, answer
        return answer


class Shop(Api):
    """REST with ids, a count over all orders, and a write that names nothing."""

    calls = st.one_of(
        calls(["GET /orders/1", "GET /orders/2", "GET /orders", "GET /stats"]),
        calls("POST /refunds", fields(order_id=[1, 2])),
        calls(["PUT /orders/1/note", "PUT /orders/2/note"], fields(note=["a", "b"])),
        calls(["DELETE /orders/1", "POST /ship-all"]),
    )

    def __init__(self):
        self.orders = {n: {"id": n, "status": "paid"} for n in (1, 2)}

    def answer(self, line, arguments, header):
        orders = list(self.orders.values())
        if line in ("GET /orders", "GET /stats"):
            paid = sum(order["status"] == "paid" for order in orders)
            return response(orders if line == "GET /orders" else {"paid": paid})
        if line == "POST /ship-all":
            self.commits += 1
            for order in orders:
                order["status"] = order["status"].replace("paid", "shipped")
            return response({})
        number = arguments.get("order_id") or int(line.split("/")[2])
        if number not in self.orders:
            return response({"error": "no such order"}, 404)
        return self.on_order(line.split()[0], self.orders[number], arguments, header)

    def on_order(self, method, order, arguments, header):
        if method == "POST" and order["status"] != "paid":
            return response({"error": "not paid"}, 409)
        self.commits += method != "GET"
        if method == "DELETE":
            del self.orders[order["id"]]
        order |= {"POST": {"status": "refunded"}, "PUT": arguments}.get(method, {})
        return response(order)


class Workspace(Api):
    """Verbs in the path, no field called an id, and failures inside a 200."""

    PATHS = ["/docs", "/docs/a.txt", "/b.txt"]
    calls = st.one_of(
        calls("POST /chat.post", fields(channel=["C1", "C2", "general"], text=["hi", ""])),
        calls([f"GET /chat.history?channel={name}" for name in ("C1", "C2", "general")]),
        calls(["POST /files.put", "POST /files.delete"], fields(path=PATHS)),
        calls([*(f"GET /files.info?path={path}" for path in PATHS), "GET /files.usage"]),
    )

    def __init__(self):
        self.posts, self.files = [], set(self.PATHS)

    def answer(self, line, arguments, header):
        channel, path = arguments.get("channel"), arguments.get("path")
        match line.partition("/")[2]:
            case "chat.history":
                return response({"ok": True, "count": self.posts.count(channel)})
            case "files.info":
                return response({"ok": path in self.files})
            case "files.usage":
                return response({"ok": True, "files": len(self.files)})
            case "chat.post" if not arguments["text"]:
                return response({"errcode": 40008, "errmsg": "empty"})
            case "chat.post":
                self.posts.append(channel)
            case "files.put":
                self.files.add(path)
            case "files.delete" if path not in self.files:
                return response({"success": False})
            case "files.delete":
                self.files = {file for file in self.files if not file.startswith(path)}
        self.commits += 1
        return response({"ok": True})


class CachingShop(Shop):
    """Orders have an ETag, heed preconditions, and come in the language that is asked for."""

    VERSIONS = ['"paid"', '"refunded"']
    calls = st.one_of(
        calls("GET /orders/1", headers=of([{}, *({"If-None-Match": tag} for tag in VERSIONS)])),
        calls("GET /orders/1", headers=fields(**{"Accept-Language": ["en", "de"]})),
        calls("DELETE /orders/1", headers=of([{}, *({"If-Match": tag} for tag in VERSIONS)])),
        calls("POST /refunds", fields(order_id=[1, 2])),
    )

    def on_order(self, method, order, arguments, header):
        tag = f'"{order["status"]}"'
        if header("if-match") not in (None, tag):
            return response({"error": "stale"}, 412)
        if method != "GET":
            return super().on_order(method, order, arguments, header)
        headers = {"ETag": tag}
        if header("if-none-match") == tag:
            return response(None, 304, headers)
        return response(order | {"language": header("accept-language")}, 200, headers)

    def answer(self, line, arguments, header):
        return super().answer(line, arguments, header).with_header("Vary", "Accept-Language")


class Wallets(Api):
    """A bank for each of several callers, who may choose the same key."""

    CALLERS = [{"Authorization": "Bearer " + name * 6} for name in ("ana1", "ben2")]
    opening = [request("GET /fees", None, caller) for caller in CALLERS]
    calls = st.builds(
        lambda sent, caller: sent.with_headers((*sent.headers, *caller.items())),
        calls("GET /balance")
        | calls("POST /payouts", fields(amount=[300, 600]), of([{}, {"Idempotency-Key": "first"}])),
        of(CALLERS),
    )

    def __init__(self):
        self.banks = {caller["Authorization"]: KeyedBank() for caller in self.CALLERS}
        next(iter(self.banks.values())).balance = 700

    @property
    def commits(self):
        return sum(bank.commits for bank in self.banks.values())

    def answer(self, line, arguments, header):
        return self.banks[header("authorization")].answer(line, arguments, header)


APIS = [Bank, TerseBank, KeyedBank, Shop, Workspace, CachingShop, Wallets]
