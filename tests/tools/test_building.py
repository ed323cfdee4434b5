import pytest

from tests.support.offline import request, response
from tooltape.tools.building import CannotBuildError, RequestBuilder
from tooltape.tools.catalog import Catalog
from tooltape.tools.settings import ToolSettings

FORM = {"Content-Type": "application/x-www-form-urlencoded"}
QUERY = "query($x: ID!) { order(id: $x) { status } }"


def builder(*requests, catalog=None, **routes):
    tools = {name: {"route": route} for name, route in routes.items()}
    catalog = catalog or Catalog(ToolSettings.model_validate({"tools": tools}))
    return RequestBuilder(catalog, map(catalog.read, requests))


def rpc(method, **params):
    return request("POST /mcp", {"jsonrpc": "2.0", "id": 1, "method": method, "params": params})


@pytest.mark.parametrize(
    ("route", "recorded", "wanted"),
    [
        ("GET /orders/{id}", request("GET /orders/7"), request("GET /orders/a%2Fb")),
        ("GET /o?do=get", request("GET /o?do=get&id=7"), request("GET /o?do=get&id=a%2Fb")),
        ("POST /o", request("POST /o", {"id": "7"}), request("POST /o", {"id": "a/b"})),
        ("POST /o", request("POST /o", b"id=7", FORM), request("POST /o", b"id=a%2Fb", FORM)),
        (
            None,
            rpc("tools/call", name="order", arguments={"id": "7"}),
            rpc("tools/call", name="order", arguments={"id": "a/b"}),
        ),
        (
            None,
            request("POST /graphql", {"query": QUERY, "variables": {"x": "7"}}),
            request("POST /graphql", {"query": QUERY, "variables": {"x": "a/b"}}),
        ),
        (
            None,
            request("POST /graphql", {"query": '{ order(id: "7") { status } }'}),
            request("POST /graphql", {"query": '{ order(id: "a/b") { status } }'}),
        ),
    ],
)
def test_a_recorded_call_is_the_example(route, recorded, wanted):
    routes = {"order": route} if route else {}
    assert builder(recorded, **routes).build("order", {"id": "a/b"}) == wanted


def test_a_tool_that_was_never_called_takes_the_host_and_credentials_of_another():
    other = request("POST /refunds?api_key=k", {"a": 1}, {"X-Shop": "s", "Idempotency-Key": "1"})
    made = builder(other, user="GET /users/{id}").build("user", {"id": 7, "full": True})
    assert made == request("GET /users/7?api_key=k&full=true", headers={"X-Shop": "s"})


def test_a_route_with_a_host_needs_no_recording():
    made = builder(user="POST https://crm.test/user").build("user", {"id": 7})
    assert (made.url, made.json()) == ("https://crm.test/user", {"id": 7})


def test_a_listed_mcp_tool_is_called_at_its_server():
    catalog, listing = Catalog(ToolSettings()), rpc("tools/list")
    listed = response({"jsonrpc": "2.0", "id": 1, "result": {"tools": [{"name": "user"}]}})
    catalog = catalog.after(catalog.read(listing), listed)
    made = builder(listing, catalog=catalog).build("user", {"id": 7})
    assert made == rpc("tools/call", name="user", arguments={"id": 7})


@pytest.mark.parametrize(
    ("route", "problem"),
    [
        ("GET /users/{id}", "which host"),
        ("GET https://crm.test/users/{user_id}", "its path needs user_id"),
        ("GET https://crm.test/users/*", "wildcard"),
    ],
)
def test_what_cannot_be_built_says_why(route, problem):
    with pytest.raises(CannotBuildError, match=problem):
        builder(user=route).build("user", {"id": 7})
