"""A store whose writes change what they do not name: a cancelled order refills a gift card."""

import re
from copy import deepcopy
from random import Random
from types import SimpleNamespace
from urllib.parse import parse_qsl, quote, unquote, urlencode

from tests.differential import store_rules
from tests.support.offline import request, response
from tooltape import Refused

READS = {
    "find_user_id_by_email": ("GET /user-by-email", ["email"]),
    "find_user_id_by_name_zip": ("GET /user-by-name", ["first_name", "last_name", "zip"]),
    "get_user_details": ("GET /users/{user_id}", ["user_id"]),
    "get_order_details": ("GET /orders/{order_id}", ["order_id"]),
    "get_product_details": ("GET /products/{product_id}", ["product_id"]),
    "list_all_product_types": ("GET /product-types", []),
}
WRITES = {
    "cancel_pending_order": "POST /orders/{order_id}/cancel",
    "modify_pending_order_items": "PATCH /orders/{order_id}/items",
    "modify_pending_order_address": "PUT /orders/{order_id}/address",
    "exchange_delivered_order_items": "POST /exchanges",
    "return_delivered_order_items": "POST /returns",
    "modify_user_address": "PUT /users/{user_id}/address",
}
ROUTES = {name: route for name, (route, _) in READS.items()} | WRITES
PEOPLE = [("Marisol", "Okafor", "19122"), ("Tobias", "Lindqvist", "80279")]
ADDRESSES = [("417 Juniper Street", "19122"), ("88 Harbor Avenue", "60601")]


def _data(random):
    def number(digits):
        return str(random.randrange(2 * 10 ** (digits - 1), 10**digits))

    products, users, orders = {}, {}, {}
    for name in ("Kettle", "Lamp", "Tent", "Clock"):
        variants = {
            item: {"item_id": item, "available": bool(place), "price": random.randint(20, 90)}
            for place, item in enumerate(number(10) for _ in range(3))
        }
        product = number(10)
        products[product] = {"name": name, "product_id": product, "variants": variants}
    for first, last, code in PEOPLE:
        user, gift, card = f"user_{number(4)}", f"gift_card_{number(7)}", f"paypal_{number(7)}"
        address = {"address1": f"{number(3)} Maple Drive", "zip": code}
        own = [f"#W{number(7)}" for _ in range(4)]
        users[user] = {
            "name": {"first_name": first, "last_name": last},
            "address": address,
            "email": f"{first}.{last}@".lower() + "gmail.com",
            "payment_methods": {gift: {"id": gift, "balance": 30}, card: {"id": card}},
            "orders": own,
        }
        for place, order in enumerate(own):
            items = [
                {key: each[key] for key in ("name", "product_id")}
                | {"item_id": random.choice(list(each["variants"])), "price": 50}
                for each in random.sample(list(products.values()), 2)
            ]
            orders[order] = {
                "order_id": order,
                "user_id": user,
                "address": address,
                "items": items,
                "status": ("pending", "delivered")[place % 2],
                "payments": [{"payment_method_id": random.choice([gift, card]), "amount": 100}],
            }
    return {"user": users, "order": orders, "product": products}


class Store:
    """Its `style` is "rest", "rpc" (a POST for each tool), or "mcp"."""

    def __init__(self, style, seed):
        self.style, self.data, self._puts = style, _data(Random(seed)), []

    def tools(self, *, handlers):
        """Their settings."""
        tools = {name: {"effect": "read", "takes": takes} for name, (_, takes) in READS.items()}
        for name in WRITES:
            tools[name] = {"handler": f"{store_rules.__file__}:{name}"} if handlers else {}
        routes = {"rest": ROUTES, "rpc": {name: f"POST /tools/{name}" for name in ROUTES}}
        for name, route in routes.get(self.style, {}).items():
            tools[name]["route"] = route
        return tools

    def request(self, tool, arguments):
        if self.style == "rpc":
            return request(f"POST /tools/{tool}", arguments)
        if self.style == "mcp":
            message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
            return request(
                "POST /mcp", message | {"params": {"name": tool, "arguments": arguments}}
            )
        rest = dict(arguments)
        line = re.sub(r"\{(\w+)\}", lambda hole: quote(rest.pop(hole[1])), ROUTES[tool])
        if tool in WRITES:
            return request(line, rest)
        return request(f"{line}?{urlencode(rest)}" if rest else line)

    def _parse(self, sent):
        if self.style == "rpc":
            return sent.path.rpartition("/")[2], sent.json()
        if self.style == "mcp":
            return sent.json()["params"]["name"], sent.json()["params"]["arguments"]
        for tool, route in ROUTES.items():
            pattern = re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", route)
            if found := re.fullmatch(pattern, f"{sent.method} {sent.path}"):
                in_path = {name: unquote(value) for name, value in found.groupdict().items()}
                return tool, in_path | dict(parse_qsl(sent.query)) | (
                    (sent.body and sent.json()) or {}
                )
        raise AssertionError(sent)

    def __call__(self, sent):
        tool, arguments = self._parse(sent)
        status, self._puts = 200, []
        try:
            if tool in READS:
                result = self.read(tool, **arguments)
            else:
                result = getattr(store_rules, tool)(SimpleNamespace(arguments=arguments), self)
        except Refused as refusal:
            status, result, self._puts = refusal.status, refusal.body, []
        for table, key, value in self._puts:
            self.data[table][key] = value
        if self.style != "mcp":
            return response(result, status)
        text = response(result).text()
        result = {"content": [{"type": "text", "text": text}], "isError": status != 200}
        return response({"jsonrpc": "2.0", "id": sent.json()["id"], "result": result})

    def put(self, tool, value, **arguments):
        self._puts.append((tool.split("_")[1], *arguments.values(), value))

    def read(self, tool, **arguments):
        if tool == "list_all_product_types":
            return {each["name"]: key for key, each in self.data["product"].items()}
        if tool.startswith("find"):
            users = self.data["user"].items()
            known = {k: {**u["name"], **u["address"], "email": u["email"]} for k, u in users}
            found = [key for key, user in known.items() if arguments.items() <= user.items()]
        else:
            place = tool.split("_")[1], *arguments.values()
            found = [value for *put, value in self._puts if tuple(put) == place]
            found = found or [*filter(None, [self.data[place[0]].get(place[1])])]
        if not found:
            raise Refused(404, {"error": "not found"})
        return deepcopy(found[-1])

    def calls(self, random, count):
        """What an agent might do for the first user, as tools and arguments."""
        user_id, user = next(iter(self.data["user"].items()))
        yield random.choice(
            [
                ("find_user_id_by_email", {"email": user["email"]}),
                ("find_user_id_by_name_zip", user["name"] | {"zip": user["address"]["zip"]}),
            ]
        )
        for _ in range(count):
            order = self.data["order"][random.choice(user["orders"])]
            named, item = {"order_id": order["order_id"]}, random.choice(order["items"])
            variant = random.choice(list(self.data["product"][item["product_id"]]["variants"]))
            swap = named | {"item_ids": [item["item_id"]], "new_item_ids": [variant]}
            swap["payment_method_id"] = random.choice(list(user["payment_methods"]))
            address = dict(zip(("address1", "zip"), random.choice(ADDRESSES), strict=True))
            reads = [
                ("get_user_details", {"user_id": user_id}),
                ("get_order_details", named),
                ("get_product_details", {"product_id": item["product_id"]}),
            ]
            others = [
                ("list_all_product_types", {}),
                ("cancel_pending_order", named | {"reason": "no longer needed"}),
                ("modify_pending_order_items", swap),
                ("modify_pending_order_address", named | address),
                ("exchange_delivered_order_items", swap),
                ("return_delivered_order_items", named | {"item_ids": [item["item_id"]]}),
                ("modify_user_address", {"user_id": user_id} | address),
            ]
            yield random.choice(reads * 2 + others)
