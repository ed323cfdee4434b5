import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from tests.support.offline import ORIGIN, request
from tests.support.specs import INTEGER, TEXT, openapi, operation, record_of, save
from tooltape.errors import TooltapeError
from tooltape.tools.routes import Route, RouteTable

FORM = {"Content-Type": "application/x-www-form-urlencoded"}
ORDER = {"$ref": "#/components/schemas/Order"}
SHOP = openapi(
    {
        "/orders/{id}": {
            "parameters": [{"name": "id", "in": "path", "required": True, "schema": INTEGER}],
            "get": operation(
                "get_order",
                ORDER,
                parameters=[
                    {"name": "full", "in": "query", "schema": {"type": "boolean"}},
                    {"name": "n", "in": "query", "schema": {"type": "array", "items": INTEGER}},
                ],
            ),
            "put": operation("put_order", body={"allOf": [ORDER, record_of("note", note=TEXT)]}),
        },
        "/orders/latest": {"get": operation("latest")},
        "/oauth.v2.access": {"get": {}},
        "/search": {"post": operation("search", body={"type": "array", "items": TEXT})},
    },
    {
        "Order": record_of(
            "id",
            id=INTEGER | {"readOnly": True},
            parent=ORDER | {"nullable": True},
            total=INTEGER | {"minimum": 0, "exclusiveMinimum": True},
            far={"$ref": "https://schemas.invalid/far.json"},
        )
    },
)
SWAGGER = """
swagger: 2.0
host: api.shop.test
basePath: /v1/
paths:
  /refunds:
    post:
      operationId: refund
      parameters:
        - {name: amount, in: formData, type: integer, required: true}
        - {name: notify, in: formData, type: string, enum: [yes, no]}
      responses:
        201: {schema: {$ref: "parts/refund.yaml"}}
"""


@pytest.fixture
def reader(offline):
    def make(spec=SHOP, **tools):
        save(offline.folder / "spec.json", spec)
        offline.settings = {"openapi": ["spec.json"], "tools": tools}
        catalog = offline.project.catalog()
        return lambda *parts: catalog.read(request(*parts))

    return make


def fits(value, schema):
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema).is_valid(value)


def test_operations_name_calls_but_declare_nothing(reader):
    read = reader()
    call = read("GET /orders/7")
    assert (call.name, call.arguments, call.declared) == ("get_order", {"id": "7"}, False)
    assert read("GET /orders/latest").name == "latest"
    unnamed = read("GET /oauth.v2.access")
    assert (unnamed.name, unnamed.arguments) == ("get_oauth_v2_access", {})
    assert read("GET https://other.test/orders/7").input_schema is None


def test_tools_win_and_reach_an_operation_by_its_name(reader):
    read = reader(
        search={"effect": "read", "ignore": "n"},
        fetch={"route": "GET /orders/{number}"},
        put_order={"route": "GET /elsewhere", "effect": "read"},
    )
    search = read("POST /search?n=1", ["a"])
    assert (search.effect, search.declared, search.counted) == ("read", True, {"body": ["a"]})
    fetch = read("GET /orders/7")
    assert (fetch.name, fetch.input_schema["required"]) == ("fetch", ["number"])
    put = read("PUT /orders/7", {})
    assert (put.effect, put.declared) == ("write", False)


@pytest.mark.parametrize(
    ("line", "body", "valid"),
    [
        ("GET /orders/7?full=true&n=1&n=2", None, True),
        ("GET /orders/7?n=1,2", None, True),
        ("GET /orders/seven", None, False),
        ("GET /orders/7?full=maybe", None, False),
        ("PUT /orders/7", {"note": "x"}, True),
        ("PUT /orders/7", {"note": "x", "id": 7, "parent": {"parent": None}, "far": 1}, True),
        ("PUT /orders/7", {"note": "x", "id": "7"}, False),
        ("PUT /orders/7", {"note": "x", "parent": {"total": 0}}, False),
        ("PUT /orders/7", {}, False),
        ("POST /search", ["a"], True),
        ("POST /search", [1], False),
    ],
)
def test_the_input_schema_describes_the_arguments(reader, line, body, valid):
    call = reader()(line, body)
    assert fits(call.arguments, call.input_schema) is valid


def test_the_output_schema_stands_alone(reader):
    schema = reader()("GET /orders/7").output_schema
    assert fits({"id": 1, "parent": {"id": 2, "parent": None}}, schema)
    assert not fits({"id": 1, "parent": {}}, schema)


def test_swagger_with_forms_and_a_second_file(offline, tooltape):
    tooltape.write("spec.yaml", SWAGGER)
    tooltape.write("parts/refund.yaml", "{required: [id], properties: {of: {$ref: '#'}}}")
    offline.settings = {"openapi": "spec.yaml"}
    read = offline.project.catalog().read
    for form, valid in {
        b"amount=5&notify=no": True,
        b"amount=x": False,
        b"notify=no": False,
    }.items():
        call = read(request("POST /v1/refunds", form, FORM))
        assert (call.name, fits(call.arguments, call.input_schema)) == ("refund", valid)
    assert fits({"id": 1, "of": {"id": 2}}, call.output_schema)
    assert not fits({"id": 1, "of": {}}, call.output_schema)


VARIABLES = {"tenant": {"default": "demo"}, "v": {"default": "v1", "enum": ["v1", "v2"]}}


@pytest.mark.parametrize(
    ("server", "base", "named"),
    [
        ("https://{tenant}.shop.test/{v}/", "https://acme.shop.test/v2", True),
        ("https://{tenant}.shop.test/{v}/", "https://acme.shop.test/v3", False),
        ("https://{tenant}.shop.test/{v}/", "https://shop.test.other.test/v1", False),
        ("/api", "http://localhost:81/api", True),
        ("/api", ORIGIN, False),
        ("//api.shop.test", "http://api.shop.test", True),
        ("HTTPS://API.shop.test:443", ORIGIN, True),
    ],
)
def test_servers(reader, server, base, named):
    read = reader(SHOP | {"servers": [{"url": server, "variables": VARIABLES}]})
    assert (read(f"GET {base}/orders/7").name == "get_order") is named


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("a.json", '{"openapi":\n', "a.json:2: not valid JSON"),
        ("a.yaml", "openapi: 3.1.0\n\tpaths:", "a.yaml:2: not valid YAML"),
        ("a.yaml", "tools: {}", "not an OpenAPI 3 or Swagger 2 spec"),
        ("a.yaml", "openapi: 3.1.0\npaths: []", "no HTTP operations"),
        ("a.yaml", "openapi: 3.1.0\npaths: &a [*a]", "aliases expand"),
        ("a.yaml", yaml.dump(openapi({"/a": {"$ref": "b.yaml"}})), "'b.yaml', which is missing"),
        ("b.yaml", "", "a.yaml: cannot read it"),
    ],
)
def test_a_bad_spec_is_explained(offline, tooltape, name, text, problem):
    tooltape.write(name, text)
    offline.settings = {"openapi": name.replace("b.", "a.")}
    with pytest.raises(TooltapeError, match=problem):
        offline.project.catalog()


def paths_of(*segments):
    return st.lists(st.sampled_from(segments), min_size=1, max_size=3).map(
        lambda parts: "/" + "/".join(parts)
    )


@given(
    st.lists(paths_of("a", "b", "", "{x}", "{x}.a", "*", "a*"), min_size=5, max_size=30),
    st.lists(paths_of("a", "b", "", "b.a", "{}"), min_size=5, max_size=20),
)
def test_the_table_finds_what_a_scan_would(patterns, paths):
    routes = sorted((Route.parse(f"GET {p}") for p in patterns), key=lambda r: r.precedence)
    table = RouteTable((route, route) for route in routes)
    for path in paths:
        found = table.find("GET", ORIGIN, path, {})
        first = next((route for route in routes if route.match("GET", ORIGIN, path, {})), None)
        assert (found and found[0]) is first
