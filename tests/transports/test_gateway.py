import json
import socket
import threading

import httpx
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from tests.support.api import Api
from tests.support.offline import exchange

EMAIL = "dana@mail.test"


def configure(tooltape, offline, api, kind="live", **more):
    tools = {
        "get_order": {"route": f"GET {api.url}/orders/{{order_id}}"},
        "docs": {"route": f"GET {api.url}/docs/*"},
        "search": {"route": f"POST {api.url}/search", "effect": "read"},
    }
    tooltape.write("tooltape.yaml", json.dumps({"tools": tools, kind: [api.url], **more}))
    offline.record(exchange(f"POST {api.url}/refunds", {"from": "tape"}))
    return {"SSL_CERT_FILE": str(tooltape.upstream_ca)}


def test_a_live_origin_gets_declared_reads_and_nothing_else(tooltape, offline, api, plain_api):
    api.routes["*"] = {"email": EMAIL}
    api.routes["GET /docs/moved"] = lambda c: c.reply(b"", 307, {"Location": f"{api.url}/wipe"})
    with tooltape.replay(env=configure(tooltape, offline, api)) as proxy:
        http = proxy.http
        assert http.get(f"{api.url}/orders/1", headers={"Host": "other.test"}).json() == {
            "email": EMAIL
        }
        assert http.post(f"{api.url}/search", json={"q": "mug"}).status_code == 200
        assert http.post(f"{api.url}/refunds").json() == {"from": "tape"}
        assert http.get(f"{api.url}/auth.revoke").status_code == 501
        assert http.get(f"{api.url}/docs/moved", follow_redirects=True).status_code == 501
        host = {"Host": api.url.removeprefix("https://")}
        assert http.get(f"{plain_api.url}/orders/1", headers=host).status_code == 501
        for look_alike in (
            api.url.replace("https", "http"),
            api.url.replace("127.0.0.1", "localhost"),
        ):
            assert http.get(f"{look_alike}/orders/1").status_code == 501
    assert [seen.target for seen in api.seen] == ["/orders/1", "/search", "/docs/moved"]
    assert api.seen[0].headers["Host"] == host["Host"]
    assert plain_api.connections == 0
    assert [step["source"] for step in tooltape.steps()[:4]] == ["live", "live", "recorded", "miss"]
    assert "nothing declares it a read" in proxy.stderr
    assert EMAIL not in tooltape.read("trace.jsonl")


def test_a_sandbox_gets_writes_and_faults_apply_to_its_answers(tooltape, offline, api):
    api.routes["*"] = {"items": [1]}
    api.routes["POST /broken"] = lambda call: call.reset()
    rules = [{"tool": "get_order", "fault": "empty"}, {"tool": "docs", "fault": "status"}]
    tooltape.write("faults.json", json.dumps({"rules": rules}))
    with tooltape.replay(
        "--faults", "faults.json", env=configure(tooltape, offline, api, "sandbox")
    ) as proxy:
        assert proxy.http.post(f"{api.url}/refunds").json() == {"items": [1]}
        assert proxy.http.get(f"{api.url}/orders/1").json() == {"items": []}
        assert proxy.http.get(f"{api.url}/docs/a").status_code == 500
        with pytest.raises(httpx.TransportError):
            proxy.http.put(f"{api.url}/orders/1") and proxy.http.post(f"{api.url}/broken")
    assert [seen.target for seen in api.seen] == ["/refunds", "/orders/1", "/orders/1", "/broken"]
    assert [entry["committed"] for entry in tooltape.summary()["ledger"]] == [True, True, None]


def test_a_live_stream_is_passed_on_as_it_comes(tooltape, offline, api):
    first_arrived = threading.Event()

    def events():
        yield b"data: 1\n\n"
        yield b"data: 2\n\n" if first_arrived.wait(20) else b"data: buffered\n\n"

    api.routes["*"] = lambda call: call.stream(events())
    with (
        tooltape.replay(env=configure(tooltape, offline, api)) as proxy,
        proxy.http.stream("GET", f"{api.url}/docs/feed", timeout=30) as answer,
    ):
        for _ in answer.iter_lines():
            first_arrived.set()
    assert tooltape.steps()[0]["result"] == [1, 2]


def test_a_live_origins_certificate_is_verified(tooltape, offline, api):
    configure(tooltape, offline, api)
    with tooltape.replay() as proxy, pytest.raises(httpx.TransportError):
        proxy.http.get(f"{api.url}/orders/1")
    assert api.seen == []


def test_upgrades_and_other_protocols_are_refused_clearly(tooltape, offline, api):
    with tooltape.replay(env=configure(tooltape, offline, api, "sandbox")) as proxy:
        upgrade = {"Connection": "Upgrade", "Upgrade": "websocket"}
        assert proxy.http.get(f"{api.url}/docs/live", headers=upgrade).status_code == 501
        with socket.create_connection(("127.0.0.1", proxy.port)) as raw:
            raw.sendall(f"CONNECT 127.0.0.1:{api.server_port} HTTP/1.1\r\n\r\n".encode())
            raw.recv(100)
            raw.sendall(b"SSH-2.0-client\r\n")
            assert raw.recv(100).startswith(b"HTTP/1.1 400")
    assert (api.connections, proxy.code) == (0, 1)
    assert "no WebSocket" in proxy.stderr
    assert "carried no HTTP" in proxy.stderr


@pytest.fixture
def guarded(tooltape, offline):
    api = Api()
    api.routes["*"] = {}
    with tooltape.replay(env=configure(tooltape, offline, api)) as proxy:
        yield api, proxy.port
    api.stop()


MUTATION, QUERY = '"query":"mutation { wipe }"', '"query":"{ order }"'
CHAT = '"model":"m","messages":[{"role":"user","content":"hi"}]'
HARMLESS = {
    "/graphql": [f"{{{QUERY}}}", f"[{{{QUERY}}}]"],
    "/mcp": ['{"jsonrpc":"2.0","id":1,"method":"ping"}'],
    "/v1/chat/completions": [f"{{{CHAT}}}"],
}
BODIES = [
    "",
    '{"amount":1}',
    '{"_method":"DELETE"}',
    f"{{{MUTATION}}}",
    f"{{{MUTATION},{QUERY}}}",
    f"[{{{QUERY}}},{{{MUTATION}}}]",
    f'{{{QUERY},"amount":1}}',
    '{"query":"query A { a } mutation B { b }","operationName":"B"}',
    '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"wipe"}}',
    '{"jsonrpc":"2.0","id":1,"method":"wipe","method":"ping"}',
    '{"grant_type":"refresh_token"}',
    *(body for bodies in HARMLESS.values() for body in bodies),
]
PATHS = [
    *("/orders/1", "/docs/a", "/search", "/refunds", "/orders/1/cancel", "/oauth/token", *HARMLESS),
    *(
        "/docs/../refunds",
        "/docs/%2e%2e/refunds",
        "/docs/..;/refunds",
        "/orders/1%2F..%2F..%2Fwipe",
    ),
    "/v1/chat/completions/../../../refunds",
]
TRICKS = ["X-HTTP-Method-Override: DELETE", "X-Original-URL: /refunds", "Mcp-Method: tools/call"]


@settings(max_examples=600, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    method=st.sampled_from(["GET", "POST", "POST", "PUT", "DELETE", "PATCH"]),
    path=st.sampled_from(PATHS),
    query=st.sampled_from(["", "", "?_method=delete", "?query=mutation%7Bwipe%7D"]),
    header=st.sampled_from(["Accept: */*", "Accept: */*", "Mcp-Session-Id: 1", *TRICKS]),
    body=st.sampled_from(BODIES),
)
@example(method="GET", path="/orders/1", query="", header="Accept: */*", body="")
def test_no_generated_write_arrives_at_a_live_origin(guarded, method, path, query, header, body):
    api, port = guarded
    api.seen.clear()
    with socket.create_connection(("127.0.0.1", port)) as raw:
        raw.sendall(
            f"{method} {api.url}{path}{query} HTTP/1.1\r\nHost: a\r\n{header}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        assert raw.recv(100).startswith(b"HTTP/1.1 ")
    is_declared = (method, path) in [("GET", "/orders/1"), ("GET", "/docs/a"), ("POST", "/search")]
    if is_declared and not query and not body and header.startswith("Accept"):
        assert api.seen
    if api.seen:
        assert "_method" not in query + body
        assert header not in TRICKS[:2]
        is_session = path == "/mcp" and method in ("GET", "DELETE")
        is_harmless = (
            method == "POST" and body in HARMLESS.get(path, ()) and "mutation" not in query
        )
        assert is_declared or is_session or is_harmless


def test_record_misses_adds_declared_reads_and_holds_writes(tooltape, offline, api):
    api.routes["*"] = {"email": EMAIL}
    configure(tooltape, offline, api, live=[])
    with tooltape.replay("--record-misses", "--upstream-ca", tooltape.upstream_ca) as proxy:
        assert proxy.http.get(f"{api.url}/orders/1").json() == {"email": EMAIL}
        assert proxy.http.get(f"{api.url}/auth.revoke").status_code == 501
        assert proxy.http.delete(f"{api.url}/orders/1").status_code == 501
    assert [seen.target for seen in api.seen] == ["/orders/1"]
    assert EMAIL not in tooltape.read()
    assert offline.replay().call(f"GET {api.url}/orders/1").source == "recorded"


def test_a_live_providers_key_passes_and_other_secrets_do_not(tooltape, offline, api):
    configure(tooltape, offline, api)
    key = "-".join(["real", "key", "12345"])
    env = {"OPENAI_BASE_URL": f"{api.url}/v1", "OPENAI_API_KEY": key, "SHOP_TOKEN": key}
    done = tooltape.run("replay", "--", "sh", "-c", "echo $OPENAI_API_KEY $SHOP_TOKEN", env=env)
    assert done.stdout == f"{key} tooltape-dummy\n"


@pytest.mark.parametrize("method", ["PUT", "DELETE"])
def test_the_gateway_never_repeats_a_sandbox_write(tooltape, offline, api, method):
    api.routes["*"] = lambda call: call.reset()
    env = configure(tooltape, offline, api, "sandbox")
    with tooltape.replay(env=env) as proxy, pytest.raises(httpx.TransportError):
        proxy.http.request(method, f"{api.url}/orders/1")
    assert [seen.method for seen in api.seen] == [method]


def test_gateway_proxy_carries_what_goes_out(tooltape, offline, plain_api):
    corporate = Api()
    corporate.routes["*"] = {"via": "proxy"}
    configure(tooltape, offline, plain_api, gateway_proxy=corporate.url)
    with tooltape.replay() as proxy:
        assert proxy.http.get(f"{plain_api.url}/orders/1").json() == {"via": "proxy"}
    corporate.stop()
    assert [seen.target for seen in corporate.seen] == [f"{plain_api.url}/orders/1"]
    assert plain_api.connections == 0


@pytest.mark.parametrize("url", ["proxy.test:3128", "http://user:word@proxy.test"])
def test_a_bad_gateway_proxy_is_refused(offline, url):
    offline.settings["gateway_proxy"] = url
    with pytest.raises(ValueError, match="gateway_proxy"):
        offline.replay()


def test_a_span_is_sanitized_and_its_path_leads_nowhere_else(tooltape, offline, api):
    password = "-".join(["span", "secret", "123"])
    span = {"name": "lookup", "arguments": {"password": password}, "result": f"ask {EMAIL}"}
    with tooltape.replay(env=configure(tooltape, offline, api)) as proxy:
        assert proxy.http.post(f"{proxy.url}/_tooltape/spans", json=span).json() == {"index": 0}
        assert proxy.http.post(f"{api.url}/_tooltape/spans", json=span).status_code == 501
    assert [step["source"] for step in tooltape.steps()] == ["agent", "miss"]
    assert api.connections == 0
    for text in (tooltape.read("trace.jsonl"), proxy.stderr):
        assert password not in text
        assert EMAIL not in text
