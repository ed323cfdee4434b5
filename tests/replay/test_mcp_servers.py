"""Which recorded MCP server answers, across stdio and HTTP."""

import pytest
import yaml

from tests.support.offline import exchange, request
from tooltape.trace.caveats import caveats_of, settings_line

CRM, BILLING = (f"http://{name}.mcp.tooltape.invalid" for name in ("crm", "billing"))
WEB, OTHER_WEB = "https://crm.test", "https://billing.test"


def copy_of_crm(detail):
    return CRM.replace("//", f"//{detail}.")


def sent(origin, method="tools/call", path="/mcp"):
    params = {"name": "find", "arguments": {}} if method == "tools/call" else {}
    body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return request(f"POST {origin}{path}", body)


def server(origin, path="/mcp"):
    tools = [{"name": "find", "annotations": {"readOnlyHint": True}}]
    found = {"content": [{"type": "text", "text": origin.partition("//")[2]}]}
    return [
        exchange(sent(origin, method, path), {"jsonrpc": "2.0", "id": 1, "result": result})
        for method, result in (("tools/list", {"tools": tools}), ("tools/call", found))
    ]


def answerer(run, origin):
    step = run.call(sent(origin))
    return None if step.miss else f"{'https' if '.test' in step.result else 'http'}://{step.result}"


def test_the_one_server_on_stdio_answers_one_on_http(offline):
    offline.record(*server(CRM), exchange(f"GET {WEB}/health", {"up": True}))
    run = offline.replay()
    assert [answerer(run, origin) for origin in (WEB, OTHER_WEB, WEB)] == [CRM, None, CRM]
    assert run.call(f"GET {WEB}/health").result == {"up": True}


def test_the_one_server_on_http_answers_one_on_stdio(offline):
    offline.record(*server(WEB, "/api/mcp"))
    run = offline.replay()
    assert [answerer(run, origin) for origin in (CRM, BILLING)] == [WEB, None]


def test_another_program_gets_no_answer(offline):
    offline.record(*server(CRM))
    assert answerer(offline.replay(), BILLING) is None


def test_a_guess_ends_when_the_server_is_called_by_its_own_name(offline):
    offline.record(*server(CRM))
    run = offline.replay()
    assert [answerer(run, origin) for origin in (WEB, CRM, WEB)] == [CRM, CRM, None]


def test_one_copy_replays_with_other_paths_and_two_stay_apart(offline):
    a, b, c = map(copy_of_crm, "abc")
    offline.record(*server(a))
    assert answerer(offline.replay(), c) == a
    offline.record(*server(b), name="second.jsonl")
    run = offline.replay()
    assert [answerer(run, origin) for origin in (c, b, a)] == [None, b, a]


def test_among_several_an_alias_decides(offline):
    offline.record(*server(CRM), *server(BILLING), *server(OTHER_WEB))
    assert f'aliases: {{"{WEB}"' in offline.replay().call(sent(WEB)).miss.reason
    offline.settings = {"aliases": {WEB: CRM, BILLING: OTHER_WEB}}
    run = offline.replay()
    assert [answerer(run, origin) for origin in (WEB, BILLING)] == [CRM, OTHER_WEB]


@pytest.mark.parametrize(
    ("recorded", "today"), [(CRM, WEB), (WEB, CRM), (copy_of_crm("a"), copy_of_crm("b"))]
)
def test_a_guess_is_an_assumption_that_its_alias_settles(offline, recorded, today):
    offline.record(*server(recorded))
    assert caveats_of([offline.replay().call(sent(recorded))]) == []
    caveats = caveats_of([offline.replay().call(sent(today))])
    assert [caveat.kind for caveat in caveats] == ["assumption"]
    offline.settings = yaml.safe_load(settings_line(caveats))
    step = offline.replay().call(sent(today))
    assert (step.source, caveats_of([step])) == ("recorded", [])
