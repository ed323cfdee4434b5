import hashlib
import json
import subprocess
import sys
from urllib.parse import urlencode

import pytest

from tests.support.offline import exchange, request, response
from tooltape.tools.catalog import Catalog
from tooltape.tools.settings import ToolSettings

ORDER = "{ order(id: 1042) { id status } }"
REFUND = "mutation { refund(orderId: 1042, amount: 42.0) { id } }"
BOTH = f"query Look {ORDER} mutation Pay {{ refund {{ id }} }}"
EVERY_GET = {"reads": {"route": "GET /*"}}


def post(query, path="/graphql", **fields):
    return request(f"POST {path}", {"query": query, **fields})


def get(query, path="/graphql", body=None, **fields):
    return request(f"GET {path}?{urlencode({'query': query, **fields})}", body)


def read(sent, **tools):
    return Catalog(ToolSettings(tools=tools)).read(sent)


def persisted(text):
    digest = hashlib.sha256(text.encode()).hexdigest()
    return {"persistedQuery": {"version": 1, "sha256Hash": digest}}


@pytest.mark.parametrize(
    "sent",
    [
        post("query Any {\n  order(id: 1042) {\n    status, id # both\n  }\n}"),
        post(
            "query($n: ID!, $x: ID) { order(id: $n, shop: $x) {id status} }", variables={"n": 1042}
        ),
        post("query($n: ID = 1042) { order(id: $n) {id status} }", operationName=None),
        post(BOTH, operationName="Look"),
        post(ORDER, extensions=persisted(ORDER)),
        get("query($n: ID) { order(id: $n) {id status} }", variables=json.dumps({"n": 1042})),
        request("POST /graphql", ORDER.encode(), {"Content-Type": "application/graphql"}),
    ],
)
def test_one_query_in_any_spelling(sent):
    call = read(sent)
    assert (call.protocol, call.name, call.arguments) == ("graphql", "order", {"id": 1042})
    assert (call.effect, call.declared, call.key) == ("read", True, read(post(ORDER)).key)


def test_whatever_changes_the_answer_changes_the_key():
    queries = [
        ORDER,
        "{ order(id: 1043) { id status } }",
        "{ order(id: 1042) { id } }",
        "{ o: order(id: 1042) { id status } }",
        "{ order(id: 1042) { id status @skip(if: true) } }",
        "{ order(id: 1042) { id status(in: EN) } }",
        "{ order(id: 1042) { ... on A { x(n: 1) } ... on B { x(n: 2) } } }",
        "{ order(id: 1042) { ... on A { x(n: 1) } ... on B { x(n: 3) } } }",
        f"mutation {ORDER}",
    ]
    assert len({read(post(query)).key for query in queries}) == len(queries)


def test_names_and_arguments_reach_through_fragments():
    call = read(post("{ ...F __typename } fragment F on Query { me { orders(first: 2) { id } } }"))
    assert (call.name, call.arguments) == ("me", {"orders.first": 2})
    call = read(post("{ b(id: 1) x: a(id: 2) }"))
    assert (call.name, call.arguments) == ("a+b", {"b.id": 1, "x.id": 2})


def test_settings_apply_by_field():
    assert read(post(REFUND), refund={"effect": "read"}).effect == "write"
    harmless = {"mutation.refund": {"effect": "read"}}
    assert read(post(REFUND), **harmless).effect == "read"
    assert read(post("{ a order }"), order={"effect": "write"}).effect == "write"
    assert read(post("mutation { a refund }"), **harmless).effect == "write"
    assert read(post(REFUND), refund={"ignore": "amount"}).counted == {"orderId": 1042}


DOUBLING = "{ ...F0 } fragment F40 on Q { a }" + "".join(
    f" fragment F{n} on Q {{ ...F{n + 1} ...F{n + 1} }}" for n in range(40)
)
TWO_QUERIES = json.dumps({"query": REFUND})[:-1].encode() + b', "query": "{a}"}'
DISGUISES = {
    "a mutation by GET": get(REFUND),
    "the same, to an unusual path": get(REFUND, "/v2"),
    "the same, with a further field": get(REFUND, pretty=1),
    "two queries in the URL": request("GET /graphql?query={a}&query=mutation{b}"),
    "a GET whose body differs": get(ORDER, body={"query": REFUND}),
    "a POST whose URL differs": post(ORDER, "/graphql?query=mutation{b}"),
    "a mutation picked by name": post(BOTH, operationName="Pay"),
    "no name to pick by": post(BOTH),
    "one name twice": post("query A {a} mutation A {b}", operationName="A"),
    "a subscription": post("subscription { orders { id } }"),
    "a persisted query": request("POST /graphql", {"extensions": persisted(ORDER)}),
    "the same, by GET": request("GET /graphql?documentId=abc&operationName=Look"),
    "another text's hash": post(ORDER, extensions=persisted(REFUND)),
    "a text and an id": post(ORDER, id="abc"),
    "a batch with a mutation": request("POST /graphql", [{"query": ORDER}, {"query": REFUND}]),
    "a batch with a stranger": request("POST /graphql", [{"query": ORDER}, {"cancel": 1}]),
    "a REST path": post("{a}", "/orders/1/cancel"),
    "a path that only ends in graphql": post("{a}", "/queues/graphql"),
    "a further field": post(ORDER, cancel=True),
    "an override": request("POST /graphql", {"query": ORDER}, {"X-HTTP-Method": "DELETE"}),
    "a repeated key": request("POST /graphql", TWO_QUERIES, {"Content-Type": "application/json"}),
    "bad syntax": get("{ order("),
    "a missing fragment": post("{ ...F }"),
    "a circle of fragments": post("{ ...F } fragment F on Q { ...F }"),
    "fragments that double": post(DOUBLING),
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_no_write_passes_in_disguise(disguise):
    assert read(DISGUISES[disguise], **EVERY_GET).is_ledger_write


def test_a_route_wins_unless_it_names_an_endpoint():
    assert read(post(ORDER), mine={"route": "POST /graphql"}).name == "mine"
    assert read(get(REFUND), mine={"route": "GET /graphql"}).effect == "write"
    assert read(post(ORDER, "/v2"), board_graphql={"route": "* /v2"}).effect == "read"
    assert read(get("mutation testing", "/search"), **EVERY_GET).effect == "read"


@pytest.mark.parametrize(
    "url", ["/api/graphql", "/admin/api/2026-01/graphql.json", "https://graphql.shop.test/"]
)
def test_customary_endpoints(url):
    assert read(post(ORDER, url)).effect == "read"


def test_state_follows_mutations_and_errors_commit_nothing(offline):
    refused = "mutation { refund(orderId: 1042, amount: 99) { id } }"
    errors = {"data": None, "errors": [{"message": "too much"}]}
    offline.record(
        exchange(post(ORDER), {"data": {"order": {"status": "paid"}}}),
        exchange(post(refused), errors),
        exchange(post(REFUND), {"data": {"refund": {"id": "re_1"}}}),
        exchange(post(ORDER), {"data": {"order": {"status": "refunded"}}}),
    )
    run = offline.replay()
    step = run.call(post(refused))
    assert (step.committed, step.error, step.result) == (False, "tool_error", errors)
    assert [run.call(get(ORDER)).result for _ in "12"] == [{"order": {"status": "paid"}}] * 2
    assert run.call(post(REFUND.replace("42.0", "42"))).committed is True
    assert run.call(post(ORDER)).result == {"order": {"status": "refunded"}}
    assert run.call(post("{ other }")).status == 501
    assert run.answer.json()["errors"][0]["message"].startswith("tooltape: ")


def test_a_batch_commits_if_any_of_its_writes_does():
    call = read(request("POST /graphql", [{"query": ORDER}, {"query": REFUND}]))
    good, bad = {"data": {"a": [1]}}, {"errors": [{"message": "no"}]}
    assert call.name == "order+refund"
    assert call.committed(response([bad, good]), "complete") is True
    assert call.committed(response([good, bad]), "complete") is False
    assert call.edit_result(response([good, bad]), lambda _: {}).json() == [{"data": {}}, bad]
    assert call.result(call.answer_with([1, {"refund": 2}])) == [{"order": 1}, {"refund": 2}]


def test_the_parser_is_loaded_only_when_needed():
    code = "import sys, tooltape.tools.catalog; print('graphql' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_block_writes_records_queries_and_holds_mutations(tooltape, api):
    api.routes["*"] = {"data": {"order": {"status": "paid"}}}
    with tooltape.record("--block-writes") as proxy:
        statuses = [
            proxy.http.post(f"{api.url}/graphql", json={"query": ORDER}).status_code,
            proxy.http.post(f"{api.url}/graphql", json={"query": REFUND}).status_code,
            proxy.http.get(f"{api.url}/graphql", params={"query": REFUND}).status_code,
            proxy.http.post(f"{api.url}/orders/1/cancel", json={"query": ORDER}).status_code,
        ]
    assert statuses == [200, 501, 501, 501]
    assert [seen.json for seen in api.seen] == [{"query": ORDER}]
