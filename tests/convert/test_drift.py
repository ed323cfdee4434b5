import json

import pytest

from tests.support.cli import refusal
from tests.support.offline import exchange, request, response
from tests.support.specs import (
    INTEGER,
    TEXT,
    graphql,
    mcp_call,
    mcp_listing,
    mcp_tool,
    openapi,
    operation,
    record_of,
    save,
)
from tooltape.cassette.reader import Cassette
from tooltape.convert.drift.references import read_reference
from tooltape.convert.drift.shapes import against_schema, against_values
from tooltape.convert.drift.survey import survey
from tooltape.convert.recorded_calls import RecordedCalls


def worded(changes):
    return sorted({f"{change.kind} {change.field}".strip() for change in changes})


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ([{"a": 1, "b": 2}], [{"a": "1", "c": 2}], ["added .c", "removed .b", "retyped .a"]),
        ([{"a": [{"b": 0}]}], [{"a": [{"b": False}]}], ["retyped .a[].b"]),
        ([{"a": 1, "line2": "x"}], [{"a": 1}], ["removed .line2"]),
        ([{"data": {"a": 1}}], [{"body": {"a": 1}}], ["added .body", "removed .data"]),
        ([{"u1": {"a": 1, "b": 1}}], [{"u2": {"a": 1}}], ["removed .*.b"]),
        ([[1]], [{"items": [1]}], ["retyped"]),
        ([{"a": 1, "b": "x"}], [{"a": 2.5, "b": "y"}], []),
        ([{"a": None, "b": {"c": 1}, "d": None}], [{"a": 1, "b": None, "e": None}], []),
        ([{"a": [{"b": 1}], "c": []}], [{"a": [], "c": [1]}], []),
        ([{"a": 1, "b": 1}, {"a": 1}], [{"a": 1, "c": 1}, {"a": 1}], []),
        ([{"n": 1, "2024-05-01": 3, "HAT001": 1}], [{"n": 1, "2024-06-01": 3}], []),
        ([{"rates": {"USD": 1}}], [{"rates": {"EUR": 1}}], []),
        ([{"ann": {"a": 1}, "bo": {"a": 1}}], [{"cy": {"a": 1}}], []),
        ([{"metadata": {"gift": "y"}}], [{"metadata": {"rush": "y"}}], []),
        ([[{"source": "card", "brand": "x"}]], [[{"source": "gift", "amount": 1}]], []),
        ([[{"type": "a", "n": 1}]], [[{"type": "b", "n": "1"}]], ["retyped [].n"]),
        ([{"type": "card", "card": 1}], [{"type": "bank", "bank": 1}], []),
        ([{"type": "a", "x": 1}], [{"type": "a", "x": 1}, {"type": "b", "x": "1"}], []),
    ],
)
def test_values_against_newer_values(old, new, expected):
    changes = worded(against_values(old, new))
    assert [change.replace("result", "").strip() for change in changes] == expected


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        (record_of("a", a=INTEGER, b=TEXT, optional=TEXT), []),
        ({"type": "object"}, []),
        (record_of(a=INTEGER) | {"additionalProperties": True}, []),
        ({"oneOf": [record_of("z", z=TEXT), record_of("a", a=INTEGER, b=TEXT)]}, []),
        ({"allOf": [record_of(a=INTEGER), record_of(b=TEXT), {"$ref": "#"}]}, []),
        (record_of("c", a=TEXT), ["added result.c", "removed result.b", "retyped result.a"]),
    ],
)
def test_values_against_a_schema(schema, expected):
    assert worded(against_schema([{"a": 1, "b": "x", "n": None}], schema, schema)) == expected


@pytest.fixture
def drift(offline):
    """Each reference is a list of exchanges, or the data of a JSON file."""

    def run(old, *against):
        offline.record(*old)
        references = []
        for number, given in enumerate(against):
            path = offline.folder / f"{number}.json{'l' if isinstance(given, list) else ''}"
            offline.record(*given, name=path.name) if isinstance(given, list) else save(path, given)
            references.append(read_reference(path, offline.project.catalog()))
        recorded = RecordedCalls(Cassette(offline.folder / "tape.jsonl"), offline.project.catalog())
        found = survey([recorded], references)
        return {tool: worded(found.changes.get(tool, ())) for tool in found.compared}

    return run


def test_a_newer_cassette(drift, offline):
    offline.settings = {"tools": {name: {"route": f"* /{name}"} for name in "abcde"}}
    changes = drift(
        [exchange(f"GET /{name}", {"x": 1}) for name in "abcde"]
        + [graphql("{ cart { id } }", {"cart": {"id": 1}})],
        [
            exchange("GET /a", response({"error": "down"}, 500)),
            exchange("GET /a", {"ok": False}),
            exchange("GET /b", response({}, 410)),
            exchange("GET /c", response({}, 422)),
            exchange("GET /c?region=eu", {"x": 2}),
            exchange("GET /d?fields=y", {"y": 1}),
            exchange("GET https://staging.test/e", {"x": "1"}),
            graphql("{ cart { total } }", {"cart": {"total": 1}}),
        ],
    )
    assert changes == {
        "a": [],
        "b": ["gone"],
        "c": ["required arguments.region"],
        "e": ["retyped result.x"],
    }


def test_specs(drift, offline):
    offline.settings = {"tools": {n: {"route": f"* /{n}"} for n in ("pay", "find", "old", "more")}}
    first = {
        "/pay": {"post": operation("pay", body=record_of("why", n=TEXT, why=TEXT, note=TEXT))},
        "/find": {"post": operation("find")},
    }
    changes = drift(
        [
            exchange(request("POST /pay", {"n": 1}), {}),
            *(exchange(f"GET /{name}", {}) for name in ("find", "old", "more")),
            exchange("GET /typo", response({}, 404)),
            exchange("GET https://other.test/thing", {}),
        ],
        openapi(first),
        openapi({"/more": {"get": {}}}, servers=[]),
    )
    assert changes == {
        "pay": ["required arguments.why", "retyped arguments.n"],
        "find": ["effect", "gone"],
        "old": ["gone"],
        "more": [],
    }


@pytest.mark.parametrize("as_cassette", [False, True])
def test_a_tool_list(drift, as_cassette):
    names = ("same", "flips", "needs", "dropped", "gives")
    old = [mcp_listing(*(mcp_tool(name, reads=True) for name in names))]
    old += [mcp_call(name, {"id": 1}, {"total": 1}) for name in names]
    tools = [
        mcp_tool("same", reads=True, takes=record_of("id", id=INTEGER, optional=TEXT)),
        mcp_tool("flips"),
        mcp_tool("needs", reads=True, takes=record_of("why")),
        mcp_tool("gives", reads=True, outputSchema=record_of(total=TEXT)),
        mcp_tool("new"),
    ]
    assert drift(old, [mcp_listing(*tools)] if as_cassette else {"tools": tools}) == {
        "same": [],
        "flips": ["effect"],
        "needs": ["required arguments.why"],
        "dropped": ["gone"],
        "gives": ["retyped result.total"],
    }


def test_one_page_of_a_list_shows_no_tool_gone(drift):
    page = {"tools": [mcp_tool("a")], "nextCursor": "2"}
    assert drift([mcp_call(name, {}, {}) for name in "ab"], page) == {"a": []}


def test_the_command_names_the_outdated_cassettes(offline, tooltape):
    offline.record(exchange("GET /orders/1", {"total": 1}), name="old.jsonl")
    offline.record(exchange("GET /orders/2", {"total": "1"}), name="new.jsonl")
    assert "give --against" in refusal(tooltape.run("drift", "old.jsonl"))
    paths = {"/orders/{id}": {"get": operation("get_order", record_of(total=TEXT))}}
    save(offline.folder / "spec.json", openapi(paths))
    tooltape.write("tooltape.yaml", "openapi: [spec.json]")

    result = tooltape.run("drift", "old.jsonl", "new.jsonl", "--json")
    assert (result.returncode, json.loads(result.stdout)["outdated"]) == (1, ["old.jsonl"])
    result = tooltape.run("drift", "old.jsonl", "--against", "new.jsonl")
    assert result.stdout.splitlines()[:3] == [
        "get_order",
        "  retyped  result.total: number -> string",
        "    outdates old.jsonl",
    ]
    assert tooltape.run("drift", "new.jsonl").returncode == 0

    save(offline.folder / "far.json", openapi(paths, servers=[{"url": "https://other.test"}]))
    assert "no tool" in refusal(tooltape.run("drift", "old.jsonl", "--against", "far.json"))
