"""A fault profile drafted from recorded runs."""

import json
from collections import Counter

import pytest

from tests.support.offline import Offline, exchange, request, response
from tooltape.client.protocol import FUNCTIONS
from tooltape.config_files import read_document
from tooltape.errors import TooltapeError
from tooltape.production.run_folder import RunFolder
from tooltape.production.settings import FolderSettings
from tooltape.project.profile_draft import write_profile
from tooltape.sanitize.key import load_key

ORDER, REFUND = "GET /orders/7", request("POST /refunds", {"order_id": 7})
PAGE = b"<html>\n<h1>Bad: gateway # {x}</h1>\n</html>"


def drafted(offline, *sources, sample=None):
    path, _ = write_profile(offline.project, list(sources) or [offline.folder], None, sample)
    return read_document(path)["rules"], " ".join(path.read_text().replace("# ", "").split())


def test_replay_gives_the_recorded_shares_bodies_and_delays(offline):
    answers = [response({"error": "busy", "id": f"r{n}"}, 503) for n in range(30)]
    answers += [response({"error": "slow down"}, 429, {"Retry-After": "7"})] * 20
    answers += [response(PAGE, 502, {"Content-Type": "text/html"})] * 20
    answers += [response({"error": "no such order"}, 404)] * 10 + [response({"id": 7})] * 20
    offline.record(*(exchange(ORDER, answer, duration_ms=200.0) for answer in answers))
    rules, text = drafted(offline)
    assert "30 of 100 (30.00%)" in text
    assert "Left out: 10 HTTP 404" in text

    offline.record(exchange(ORDER, {"id": 7}), name="good.jsonl")
    run, statuses, seen = offline.replay("good.jsonl", rules=rules), Counter(), {}
    for _ in range(1500):
        statuses[status := run.call(ORDER).status] += 1
        seen[status] = run.delivery
    shares = {status: number / 1500 for status, number in statuses.items()}
    assert shares == pytest.approx({503: 0.3, 429: 0.2, 502: 0.2, 200: 0.3}, abs=0.035)
    assert seen[503].response.json() == {"error": "busy", "id": "r0"}
    assert seen[429].response.header("retry-after") == "7"
    assert (seen[502].response.body, seen[502].response.media_type) == (PAGE, "text/html")
    assert seen[200].delay_s == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("answer", "ending", "fault", "commit", "words"),
    [
        (response({"id": 1}), "late", "timeout", True, "shows that the write took effect"),
        (response({}, 422), "late", "timeout", False, "took no effect"),
        (None, "silence", "timeout", True, "Nothing shows whether"),
        (None, "reset", "reset", True, "Nothing shows whether"),
        (None, "unreachable", "reset", False, "took no effect"),
        (response({}, 504), "complete", "status", True, "Nothing shows whether"),
        (response({}, 503), "complete", "status", False, "took no effect"),
        (response(b"{"), "reset", "truncate", True, "broke off"),
    ],
)
def test_a_lost_answer_says_what_is_known_of_its_write(
    offline, answer, ending, fault, commit, words
):
    offline.record(exchange(REFUND, answer, ending=ending))
    [rule], text = drafted(offline)
    assert (rule["fault"], rule["commit"], rule["rate"]) == (fault, commit, 1)
    assert words in text


def test_an_mcp_error_is_a_fault_only_if_a_retry_worked(offline):
    def called(number, order):
        params = {"name": "find", "arguments": {"order": order}}
        message = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}
        return request("POST /mcp", message)

    def result(number, text, *, failed):
        outcome = {"content": [{"type": "text", "text": text}], "isError": failed}
        return {"jsonrpc": "2.0", "id": number, "result": outcome}

    offline.record(
        exchange(called(1, 8), result(1, "No such order", failed=True)),
        exchange(called(2, 7), result(2, "The index is busy", failed=True)),
        exchange(called(3, 7), result(3, "Paid", failed=False)),
    )
    [rule], text = drafted(offline)
    assert rule["rate"] == 0.3333
    assert "Left out: 1 with the tool's own error" in text
    run = offline.replay(rules=[rule | {"rate": 1}])
    assert run.call(called(55, 7)).error == "tool_error"
    assert run.answer.json() == result(55, "The index is busy", failed=True)


def test_rare_bodies_are_counted_with_the_commonest(offline):
    words = ["busy", "busy", "full", "down", "asleep", "away"]
    offline.record(*(exchange(ORDER, response({"error": word}, 503)) for word in words))
    rules, text = drafted(offline)
    assert [rule["rate"] for rule in rules] == [0.6667, 0.5, 1]
    assert "2 of them had a rarer body" in text


def test_a_functions_timeout_is_a_fault_and_its_key_error_is_not(offline):
    def raised(order, name):
        error = response({"error": {"exception": f"builtins.{name}", "message": "7"}}, 500)
        return exchange(request(f"POST {FUNCTIONS}/find", {"order": order}), error)

    offline.record(raised(1, "KeyError"), raised(2, "TimeoutError"))
    [rule], _ = drafted(offline)
    assert (rule["rate"], rule["body"]["error"]["exception"]) == (0.5, "builtins.TimeoutError")


def test_sampling_does_not_inflate_a_rate(offline):
    project, folder = offline.project, offline.folder / "runs"
    runs = RunFolder(folder, load_key(), project.settings.sanitize, FolderSettings())
    runs.add(exchange(ORDER, response({}, 503)), project.catalog(), "failed")
    runs.add(exchange(ORDER, {"id": 7}), project.catalog(), "fine")
    runs.finish()
    [rule], text = drafted(offline, folder, sample=0.25)
    assert rule["rate"] == 0.2
    assert "counts 4 times" in text


def test_nothing_to_draft_from_is_an_error_and_no_failure_is_no_rule(offline):
    with pytest.raises(TooltapeError, match="no recorded tool call"):
        drafted(offline)
    with pytest.raises(TooltapeError, match="no such folder"):
        drafted(offline, offline.folder / "absent")
    offline.record(exchange(ORDER, {"id": 7}))
    assert drafted(offline)[0] == []


def test_the_command_skips_damage_sanitizes_and_overwrites_nothing(tooltape):
    secret, address = "ghp_" + "a1B2" * 9, "dana.whitfield@fastmail.com"
    Offline(tooltape.folder).record(
        exchange(ORDER, response({"error": "PLANTED"}, 500)), exchange(ORDER, {"id": 7})
    )
    whole = tooltape.read().replace("PLANTED", f"no mail to {address} with {secret}")
    tooltape.write("runs/a.jsonl", whole + "not json\n")
    tooltape.write("runs/b.jsonl", whole)
    tooltape.write("runs/b.jsonl.partial", whole + '{"type": "exch')
    tooltape.write("runs/c.jsonl", json.dumps({"other": 1}))
    mine = tooltape.write("fault_profiles/production.yaml", "mine")

    done = tooltape.run("faults", "new", "runs")
    assert done.stdout == "fault_profiles/production-2.yaml\n", done.stderr
    for words in ("4 calls in 2 cassettes (1 unfinished)", "1 file that", "2 damaged lines"):
        assert words in done.stderr
    text = tooltape.read(done.stdout.strip())
    assert "no mail to" in text
    assert secret not in text + done.stderr
    assert address not in text + done.stderr
    assert tooltape.run("faults", "new", "runs", "-o", mine).returncode == 2
    assert mine.read_text() == "mine"
