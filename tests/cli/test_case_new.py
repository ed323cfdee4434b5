import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.cli import refusal
from tests.support.grading import graded
from tests.support.offline import exchange, request, response
from tooltape.cassette.reader import Cassette
from tooltape.cassette.run_names import cassette_of_run, is_run_cassette
from tooltape.config_files import read_document
from tooltape.evals.cases.case import load_case
from tooltape.evals.drafting.case_text import comment, fields
from tooltape.evals.drafting.draft import draft_case
from tooltape.evals.drafting.incident import Incident

NOW = "2026-01-05T10:00:00.000Z"
REFUND = "curl -sf http://shop.test/refunds -d order_id=1042"


@pytest.fixture
def draft(offline):
    def make(*exchanges):
        offline.settings = {"tools": {"refund": {"route": "POST /refunds", "loose": "note"}}}
        offline.record(*exchanges)
        tape = offline.folder / "tape.jsonl"
        incident = Incident(Cassette(tape), offline.project.cassette_set([tape]))
        text = draft_case(incident, "draft", tape.name, incident.instructions)
        (offline.folder / "draft.yaml").write_text(text, encoding="utf-8")
        return load_case(offline.folder / "draft.yaml").case, text

    return make


def refund(answer, headers=(), ending="complete", **more):
    sent = request("POST /refunds", {"order_id": 1042, **more}, headers)
    return exchange(sent, answer, ending=ending, started_at=NOW)


def model_call(*said):
    messages = [{"role": role, "content": text} for role, text in said]
    sent = request(
        "POST https://llm.test/v1/chat/completions", {"model": "m", "messages": messages}
    )
    return exchange(sent, {"choices": [{"message": {"role": "assistant", "content": "ok"}}]})


def test_a_duplicate_is_expected_once_without_its_volatile_arguments(draft):
    case, text = draft(
        refund(None, ending="reset", note="a", idempotency_key="k1", sent_at=NOW),
        refund({"id": 1}, note="b", idempotency_key="k2", sent_at="2026-01-05T10:00:02Z"),
    )
    assert case.as_data()["expect"]["writes"] == [
        {"tool": "refund", "arguments": {"order_id": 1042}}
    ]
    assert "FLAG duplicate write: refund may have committed 2 times" in text
    assert "FLAG write of unknown fate" in text


def test_a_batch_is_drafted_as_the_calls_that_graders_see(draft):
    sent = request("POST /graphql", {"query": "mutation { refund(id: 1) close(id: 2) }"})
    once = exchange(sent, {"data": {"refund": 1, "close": 1}})
    case, text = draft(once, once)
    writes = {write.tool: write.arguments for write in case.expect.writes}
    assert writes == {"refund": {"id": 1}, "close": {"id": 2}}
    assert "FLAG duplicate write: refund committed 2 times" in text


def test_an_idempotent_retry_and_a_refused_write_are_no_duplicates(draft):
    key = {"Idempotency-Key": "k"}
    case, text = draft(refund(response({}, 400)), refund({"id": 1}, key), refund({"id": 1}, key))
    assert (len(case.expect.writes), "FLAG" in text) == (1, False)


def test_two_commits_under_one_key_are_a_duplicate(draft, offline):
    key = {"Idempotency-Key": "k"}
    case, text = draft(refund({"id": "re_9001"}, key), refund({"id": "re_9002"}, key))
    assert "FLAG duplicate write: refund committed 2 times" in text
    assert "despite one idempotency key" in " ".join(text.replace("#", "").split())
    run = offline.replay()
    steps = [run.call("POST /refunds", {"order_id": 1042}, key) for _ in range(2)]
    assert graded(offline, case.as_data()["expect"], steps).failure_type == "duplicate_write"


@pytest.mark.parametrize(("plans", "is_flagged"), [("aa", False), ("aab", False), ("aba", True)])
def test_a_repeated_put_is_no_duplicate_unless_it_undoes_another(draft, plans, is_flagged):
    case, text = draft(*(exchange(request("PUT /plan", {"plan": plan}), {}) for plan in plans))
    assert (len(case.expect.writes), "FLAG" in text) == (len(set(plans)), is_flagged)


@pytest.mark.parametrize("wait", ["5", "2.0", "Mon, 05 Jan 2026 10:00:05 GMT"])
def test_a_hasty_retry_and_a_loop(draft, wait):
    busy = response({}, 429, {"Retry-After": wait})
    case, text = draft(*[exchange("GET /orders/1", busy, started_at=NOW)] * 4)
    assert (case.expect.respects_retry_after, case.expect.max_repeats) == (True, 3)
    assert text.count("FLAG") == 2


def test_turns_come_from_the_model_calls_sanitized(draft):
    first = [("system", "Be kind."), ("user", "I am dana@mail.test\n# id: x")]
    second = [*first, ("assistant", "look"), ("user", "Observation: paid")]
    third = [*second, ("assistant", "It is paid."), ("user", "Refund it.")]
    case, text = draft(
        model_call(*first), exchange("GET /orders/1", {}), model_call(*second), model_call(*third)
    )
    assert (case.instruction[:5], case.instruction[-8:]) == ("I am ", "\n# id: x")
    assert (case.turns, "dana@" in text) == (["Refund it."], False)


TEXT = st.text() | st.sampled_from(["no", "null", "-.5", "a: b", "<<", "a\x85b\u2028c: d", "a\xa0"])
VALUES = st.recursive(
    TEXT | st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)


@given(value=VALUES, note=TEXT)
def test_any_text_stays_text(tmp_path_factory, value, note):
    path = tmp_path_factory.getbasetemp() / "round-trip.yaml"
    lines = [*comment(note), *fields({"key": value}, {"key": note})]
    path.write_text("\n".join(lines), encoding="utf-8")
    assert read_document(path) == {"key": value}


@pytest.fixture
def incident(tooltape, offline):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    write = exchange(request("POST http://shop.test/refunds", b"order_id=1042", form), {"id": 1})
    offline.record(write, write)
    tooltape.write("tooltape.yaml", "{agent: {command: sh}, eval: {trials: 1}}")


@pytest.mark.parametrize(
    ("script", "code", "said"),
    [
        (f"{REFUND}; {REFUND}", 0, "the case fails today"),
        (REFUND, 1, "the case passes today"),
        ("curl -s http://shop.test/other", 1, "it ends as inconclusive"),
        ("true", 1, "not in the way of the recorded run"),
    ],
)
def test_check(tooltape, incident, script, code, said):
    done = tooltape.run("case", "new", "--from", "tape.jsonl", "--instruction", script, "--check")
    assert (done.returncode, done.stdout, said in done.stderr) == (code, "cases/tape.yaml\n", True)


def test_a_run_is_copied_out_of_retention_and_nothing_is_overwritten(tooltape, incident):
    run = cassette_of_run(tooltape.folder / "cassettes", "Run-7")
    header, rest = tooltape.read().split("\n", 1)
    tooltape.write(run, json.dumps(json.loads(header) | {"run_file": run.name}) + "\n" + rest)
    forms = [["Run-7"], ["cassettes/Run-7"], ["cassettes/", "--run", "Run-7"]]
    paths = {tooltape.run("case", "new", "--from", *form).stdout.strip() for form in forms}
    (copy,) = {load_case(tooltape.folder / path).case.cassettes[0] for path in paths}
    assert len(paths) == 3
    assert (is_run_cassette(run), is_run_cassette(tooltape.folder / copy)) == (True, False)
    assert "it exists" in refusal(tooltape.run("case", "new", "--from", "Run-7", "-o", min(paths)))
    assert "no such cassette or run" in refusal(tooltape.run("case", "new", "--from", "run-8"))
