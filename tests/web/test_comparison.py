import html
import re
import shutil
import uuid

import httpx
import pytest

from tests.support.browser import check_page
from tests.support.pages import failed, refund, step, write_eval
from tooltape.evals.gate.settings import GateSettings
from tooltape.evals.results.reporting import build_report
from tooltape.report.html.diff import diff_steps
from tooltape.report.html.differences import marked
from tooltape.wire import jsontext

ONCE = {"steps": [step(0), refund(1)]}
TWICE = {"steps": [step(0), refund(1), refund(2)], "checks": [failed()], "answer": "Done twice."}
A, B, C = (str(uuid.UUID(int=n * 0xABCDEF123)) for n in (1, 2, 3))


def changes(before, after):
    return [
        (
            row.before and row.before.index,
            row.after and row.after.index,
            *(f.name for f in row.fields),
        )
        for row in diff_steps(before, after).changes
    ]


def keyed(*keys):
    return [refund(n, request_headers={"idempotency-key": key}) for n, key in enumerate(keys)]


def text_at(url):
    page = httpx.get(url, trust_env=False).text.partition("<body")[2].partition("<script")[0]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def test_the_retry_is_the_extra_write_even_after_another_change():
    before = [step(0, "search"), refund(1), step(2)]
    after = [refund(0, error="timeout"), refund(1), step(2)]
    assert changes(before, after) == [(0, None), (1, 0, "error"), (None, 1)]


def test_a_retried_read_does_not_shift_the_rest():
    before, after = [step(0), refund(1), step(2)], [step(0), step(1), refund(2), step(3)]
    assert changes(before, after) == [(None, 1)]


def test_answers_and_waits_differ_where_the_calls_do_not():
    before = [step(0, result={"paid": True, "id": 1}), step(1)]
    after = [step(0, result={"paid": 1, "id": 1}), step(1, at_ms=2000)]
    assert changes(before, after) == [(0, 0, "result.paid"), (1, 1, "wait before it")]
    assert diff_steps(before, after).has_same_calls


def test_small_timing_key_order_and_model_calls_are_overlooked():
    after = [step(0, "chat", type="model_call"), step(1, arguments={"b": 2, "a": 1}, duration_ms=9)]
    assert changes([step(0, arguments={"a": 1, "b": 2})], after) == []


def test_a_fresh_key_is_folded_but_one_that_is_no_longer_reused_is_not():
    diff = diff_steps(keyed(A), keyed(B))
    assert (diff.changes, diff.fresh[0].fields[0].after) == ([], B)
    assert changes(keyed(A, A), keyed(B, C)) == [(1, 1, "request header.idempotency-key")]


def test_against_a_trace_without_headers_only_a_key_header_stands_out():
    after = [refund(0, request_headers={"idempotency-key": A}, response_headers={"etag": "1"})]
    assert changes([refund(0)], after) == [(0, 0, "request header.idempotency-key")]


def test_another_id_from_the_same_answer_is_not_fresh():
    before, after = ([step(0, result=[A, B]), refund(1, arguments={"id": x})] for x in (A, B))
    assert changes(before, after) == [(1, 1, "arguments.id")]


def test_only_the_differing_characters_are_marked():
    sides = marked("x" * 500 + "1 left", "x" * 500 + "2 left")
    assert [[piece.text for piece in side if piece.is_marked] for side in sides] == [["1"], ["2"]]


@pytest.fixture
def url(tmp_path, viewer):
    marked_up = {"steps": [step(0, result={"<img>": "<img>"})], "answer": "<img>"}
    write_eval(tmp_path / "old", {"a": [ONCE], "gone": [ONCE], "b": [ONCE]}, agent_version="v1")
    write_eval(tmp_path / "new", {"a": [TWICE], "c": [ONCE], "b": [marked_up]}, agent_version="v2")
    return viewer(tmp_path).rstrip("/") + "/at/new?against=old"


def test_two_evals_side_by_side(url):
    text = text_at(url)
    for told in ("1 case worse, 0 better", "agent version v1 v2", "c – new", "gone – removed"):
        assert told in text
    assert "gone" not in text_at(f"{url}&q=duplicate&move=")
    assert "✕ worse" in text_at(f"{url}&q=duplicate&move=")
    assert "+2 refund order_id=1042 committed only here repeats #1" in text_at(f"{url}&case=a")
    assert "<img>" not in httpx.get(f"{url}&case=b", trust_env=False).text
    for words in ("case=z", "case=a&trial=7", "against=old/a"):
        assert httpx.get(f"{url}&{words}", trust_env=False).status_code == 404


def test_what_is_damaged_missing_or_unfinished_is_said(url, tmp_path):
    (tmp_path / "old/a/0/trace.jsonl").write_text("{")
    assert "Cannot be shown: the calls of the baseline" in text_at(f"{url}&case=a&trial=0")
    shutil.rmtree(tmp_path / "new/c")
    assert "new lacks 1 trial" in text_at(url)
    (tmp_path / "bare").mkdir()
    report = build_report(write_eval(tmp_path / "whole", {"a": [ONCE]}), None, GateSettings())
    (tmp_path / "bare/report.json").write_text(jsontext.dump(report))
    text = text_at(f"{url}&against=bare/report.json&case=a")
    assert "has only its report.json" in text
    assert "refund was committed twice" in text


@pytest.mark.slow
def test_the_pages_are_accessible(url, tab):
    for words in ("", "&case=a"):
        tab.goto(url + words)
        check_page(tab)


def test_the_time_between_turns_is_no_wait():
    assert changes([step(0), step(1, turn=1)], [step(0), step(1, turn=1, at_ms=3000)]) == []


def test_a_request_id_that_a_retried_write_no_longer_reuses_is_a_change():
    def sent(*ids):
        return [refund(n, request_headers={"shop-request-id": id_}) for n, id_ in enumerate(ids)]

    assert changes(sent("a", "b"), sent("c", "d")) == []
    assert changes(sent("a", "a"), sent("c", "d")) == [(1, 1, "request header.shop-request-id")]


@pytest.mark.parametrize("has_report", [True, False])
@pytest.mark.parametrize("address", ["one?against=whole", "whole?against=one"])
def test_one_repeated_trial_is_no_side(tmp_path, viewer, address, has_report):
    write_eval(tmp_path / "whole", {"a": [ONCE]})
    report = build_report(
        write_eval(tmp_path / "one", {"a": [TWICE]}, only_trial=0), None, GateSettings()
    )
    if has_report:
        (tmp_path / "one" / "report.json").write_text(jsontext.dump(report))
    assert "is one trial, run with --trial" in text_at(f"{viewer(tmp_path)}/at/{address}")
