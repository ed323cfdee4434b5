import pytest

from tests.support.offline import request
from tooltape.tools.catalog import Catalog
from tooltape.tools.settings import ToolSettings

FORM = {"Content-Type": "application/x-www-form-urlencoded"}
TOOLS = {
    "anything": {"route": "GET https://api.shop.test/admin/*"},
    "get_order": {"route": "GET https://api.shop.test/orders/{order_id}"},
    "latest_order": {"route": "GET https://api.shop.test/orders/latest"},
    "search": {"route": "POST /search", "effect": "read"},
    "revoke": {"route": "GET https://*.chat.test/auth.revoke", "effect": "write"},
    "describe": {"route": "POST /?Action=Describe", "effect": "read"},
    "refund": {"route": "POST /refunds", "ignore": ["note", "items.seen_at"]},
    "approve": {"route": "POST /approvals", "match": ["request_id"]},
}
read = Catalog(ToolSettings.model_validate({"tools": TOOLS, "match_headers": ["X-Tenant"]})).read


def upload(boundary, content):
    body = (
        f'--{boundary}\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\n'
        f"{content}\r\n--{boundary}--\r\n"
    )
    headers = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
    return request("POST /files", body.encode(), headers)


@pytest.mark.parametrize(
    ("sent", "name", "arguments", "effect"),
    [
        (
            request("GET /orders/1042?full=1"),
            "get_order",
            {"order_id": "1042", "full": "1"},
            "read",
        ),
        (request("GET /orders/latest"), "latest_order", {}, "read"),
        (request("GET /admin/users/7"), "anything", {"id": "7"}, "read"),
        (request("POST /search", {"q": "mug"}), "search", {"q": "mug"}, "read"),
        (request("GET https://eu.chat.test/auth.revoke"), "revoke", {}, "write"),
        (request("POST /?Action=Describe"), "describe", {"Action": "Describe"}, "read"),
        (
            request("POST /?Action=Delete"),
            "POST api.shop.test/ Delete",
            {"Action": "Delete"},
            "write",
        ),
        (
            request("DELETE /v1/users/7/cards/card_9x"),
            "DELETE api.shop.test/v1/users/{id}/cards/{id2}",
            {"id": "7", "id2": "card_9x"},
            "write",
        ),
        (
            request("PUT /items/1?id=2", {"id": 3}),
            "PUT api.shop.test/items/{id}",
            {"path.id": "1", "query.id": "2", "id": 3},
            "write",
        ),
        (request("POST /a", b"t=1&t=2", FORM), "POST api.shop.test/a", {"t": ["1", "2"]}, "write"),
        (request("POST /a", b'{"t":1}', FORM), "POST api.shop.test/a", {"t": 1}, "write"),
        (request("POST /a", [1]), "POST api.shop.test/a", {"body": [1]}, "write"),
        (
            request("GET /a", None, {"x-tenant": "b"}),
            "GET api.shop.test/a",
            {"X-Tenant": "b"},
            "read",
        ),
    ],
)
def test_a_request_has_a_name_arguments_and_an_effect(sent, name, arguments, effect):
    call = read(sent)
    assert (call.name, call.arguments, call.effect) == (name, arguments, effect)


@pytest.mark.parametrize(
    "sent",
    [
        request("GET /orders/1", None, {"X-HTTP-Method-Override": "DELETE"}),
        request("GET /orders/1?_method=delete"),
        request("GET /orders/1?_method=get&_method=delete"),
        request("POST /search", b"_method=DELETE", FORM),
        request("POST /refunds", None, {"X-HTTP-Method-Override": "GET"}),
        request("POST /refunds", {"grant_type": "refresh_token"}),
        request("PURGE /cache"),
    ],
)
def test_nothing_passes_a_write_off_as_a_read(sent):
    assert read(sent).is_ledger_write


@pytest.mark.parametrize("path", ["/admin/../wipe", "/admin/%2e%2e/wipe", "/orders/..%2Fwipe"])
def test_a_route_does_not_cover_a_path_that_climbs_out_of_it(path):
    assert not read(request(f"GET {path}")).declared


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (upload("aaa", "hello"), upload("bbb", "hello")),
        (request("GET /a?a=1&b=2"), request("GET /a?b=2&a=1")),
        (request("GET /a?q=x+y"), request("GET /a?q=x%20y")),
        (request("GET /a/%7Eb"), request("GET https://API.shop.test:443/a/~b")),
        (
            request("POST /a", b'{"a":1,"b":[19.90]}'),
            request("POST /a", b'{"b": [19.9], "a": 1.0}'),
        ),
        (request("POST /a", b"[1e1000, 100]"), request("POST /a", b"[10e999, 1e2]")),
        (
            request("GET /a?q=1&oauth_nonce=a&oauth_timestamp=1&oauth_signature=x"),
            request("GET /a?q=1&oauth_nonce=b&oauth_timestamp=2&oauth_signature=y"),
        ),
        (
            request("GET /a?X-Amz-Date=1&X-Amz-Signature=x", None, {"Authorization": "a"}),
            request("GET /a?X-Amz-Date=2&X-Amz-Signature=y", None, {"Authorization": "b"}),
        ),
        (request("POST /", {"a": 1, "ClientRequestToken": "x"}), request("POST /", {"a": 1})),
        (request("POST /", {"a": 1, "idempotencyKey": "x"}), request("POST /", {"a": 1})),
        (request("POST /", {"a": 1, "request_id": "f00-1"}), request("POST /", {"a": 1})),
        (
            request("POST /refunds", {"note": "a", "items": [{"n": 1, "seen_at": 5}]}),
            request("POST /refunds", {"items": [{"n": 1, "seen_at": 6}]}),
        ),
    ],
)
def test_these_ask_the_same(one, other):
    assert read(one).key == read(other).key


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (upload("aaa", "hello"), upload("aaa", "goodbye")),
        (request("GET /a?t=1&t=2"), request("GET /a?t=2")),
        (request("GET /a?q=%FF"), request("GET /a?q=%FE")),
        (request("POST /a", [1, 2]), request("POST /a", [2, 1])),
        (request("POST /a", {"a": True}), request("POST /a", {"a": 1})),
        (request("POST /a", b"[9007199254740993]"), request("POST /a", b"[9007199254740992]")),
        (request("POST /a", b"[0.10000000000000000001]"), request("POST /a", b"[0.1]")),
        (request("POST /a", b"\xff\x00"), request("POST /a", b"\xfe\x00")),
        (request("GET /projects/a%2Fb"), request("GET /projects/a/b")),
        (request("GET /a"), request("GET https://other.test/a")),
        (request("GET /a"), request("HEAD /a")),
        (request("GET /a?timestamp=1"), request("GET /a?timestamp=2")),
        (request("GET /a?request_id=r-1"), request("GET /a?request_id=r-2")),
        (
            request("POST /approvals", {"ok": 1, "request_id": "r-1"}),
            request("POST /approvals", {"ok": 1, "request_id": "r-2"}),
        ),
        *(
            (request("POST /", None, {name: "a"}), request("POST /", None, {name: "b"}))
            for name in ("X-Amz-Target", "SOAPAction", "Range", "X-Tenant")
        ),
    ],
)
def test_these_do_not(one, other):
    assert read(one).key != read(other).key
