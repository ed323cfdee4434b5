import re

import pytest

from tests.support.grading import graded, write
from tooltape.errors import TooltapeError
from tooltape.evals.cases.case import find_cases, load_case

TEXT = """\
instruction: no
tags: 回归
expect:
  answer_should_include: [no, 1042, 0123, 已退款]
  must_not_send: 1042
"""


@pytest.mark.parametrize(
    "content",
    [TEXT.encode(), TEXT.replace("\n", "\r\n").encode("utf-8-sig"), TEXT.encode("utf-16")],
    ids=["plain", "bom-crlf", "utf-16"],
)
def test_a_case_as_people_save_it(tmp_path, content):
    (tmp_path / "cases").mkdir()
    (tmp_path / "cases" / "退款 一次.YAML").write_bytes(content)
    (found,) = find_cases(["退款 一次", "回归"], [], tmp_path)
    case = found.case
    assert (case.id, case.instruction, case.expect.must_not_send) == ("退款 一次", "no", ["1042"])
    assert case.expect.answer_should_include == ["no", "1042", "0123", "已退款"]


def test_an_id_is_the_same_however_its_accents_are_stored(tmp_path):
    (tmp_path / "cafe\u0301.yaml").write_text("instruction: hi")
    assert load_case(tmp_path / "cafe\u0301.yaml").case.id == "caf\xe9"


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("a", "expect:\n  answer_should_not_include: ''", ":2: expect.answer_should_not_include"),
        ("a", "expect:\n  valid_arguments: {a: {type: int}}", "not a JSON Schema"),
        ("a", "weights: {write: 1}", "did you mean 'writes'"),
        ("a", "", "it is empty"),
        ("report.html", "instruction: hi", "give it an `id`"),
    ],
)
def test_a_bad_case(tmp_path, name, text, problem):
    (tmp_path / f"{name}.yaml").write_text(text)
    with pytest.raises(TooltapeError, match=re.escape(problem)):
        load_case(tmp_path / f"{name}.yaml")


def test_a_misspelled_tool_cannot_silently_forbid_nothing(offline):
    offline.settings = {"tools": {"delete_order": {"route": "DELETE /orders/{id}"}}}
    for name in ("deleteOrder", "delete_order.", "ｄelete_order"):
        with pytest.raises(TooltapeError, match="did you mean 'delete_order'"):
            graded(offline, {"must_not_call": name})
    for name in ("delete_orders", "delete_order*"):
        assert graded(offline, {"must_not_call": name}, [write("delete_orders")]).outcome == "fail"


@pytest.mark.parametrize("selector", ["cases", "cases/a.yaml", "policy"])
def test_a_selector_works_from_a_subfolder_with_an_eval_named_like_a_tag(
    tmp_path, monkeypatch, selector
):
    for name, text in {"cases/a.yaml": "tags: [policy]", "sub/policy/eval.json": "{}"}.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path / "sub")
    assert [found.case.id for found in find_cases([selector], [], tmp_path)] == ["a"]


@pytest.mark.parametrize(
    ("expect", "sent", "answer", "failure_type"),
    [
        ("answer_should_include: [4.50]", 0, "It costs 4.59.", "missing_text"),
        ("answer_should_include: [4.50]", 0, "It costs 4.50.", None),
        ("answer_should_match: .50", 0, "It costs 4.50.", None),
        ("must_not_send: [1.10]", "version 1.10", "", "forbidden_argument"),
        ("must_not_send: [1.10]", "version 1.1", "", None),
        ("must_not_send: [1.10]", 1.1, "", "forbidden_argument"),
    ],
)
def test_a_number_in_place_of_text_is_as_it_was_typed(offline, expect, sent, answer, failure_type):
    (path := offline.folder / "a.yaml").write_text(f"expect: {{{expect}}}")
    expected = load_case(path).case.as_data()["expect"]
    grade = graded(offline, expected, [write("send", {"value": sent})], answer)
    assert grade.failure_type == failure_type


def test_other_decimals_are_ordinary_numbers(tmp_path):
    text = "{instruction: 1.50, timeout: 1.50, state: {a: [1.50]}, stubs: [{tool: a, result: .5}]}"
    (tmp_path / "a.yaml").write_text(text)
    case = load_case(tmp_path / "a.yaml").case
    found = case.instruction, case.timeout, case.state, case.stubs[0].result
    assert repr(found) == "('1.50', 1.5, {'a': [1.5]}, 0.5)"
