"""The index finds just what trying each pattern would."""

import json
from itertools import product

import pytest
from pydantic import TypeAdapter

from tooltape.evals.cases.pattern_index import PatternIndex
from tooltape.evals.cases.patterns import CallPattern
from tooltape.trace.step import Step

PLAIN = [1, 1.0, "1", "1.00", 2, True, "TRUE", "true", None, "none", "a", "A", ""]
VALUES = [
    *PLAIN,
    *(
        [],
        {},
        [1],
        [2, 1],
        [[1]],
        [{"b": 1}, {"b": 2}],
        {"b": "1"},
        {"b": [1, 2]},
        {"b": 1, "c": 2},
    ),
    *({"#text": "1", "@unit": "kg"}, {"$gt": 1}, {"$in": [1, "a"]}, [{"$ne": 1}, 1]),
    *(json.dumps({"b": 1}), json.dumps([2, 1]), "<b>1</b>"),
]
ARGUMENTS = [{}, {"body": "<a><b>1</b></a>"}, {"body": "<a>1</a>"}, *({"a": v} for v in VALUES)]
ARGUMENTS += [{"body": '<a><b k="j">[1,2]</b></a>'}]


def call(tool, arguments):
    usual = {"started_at": "", "duration_ms": 0, "effect": "read", "source": "recorded"}
    return Step(index=0, type="tool_call", tool=tool, arguments=arguments, **usual)


def patterns(pairs):
    return TypeAdapter(list[CallPattern]).validate_python(
        [{"tool": tool, "arguments": arguments} for tool, arguments in pairs]
    )


@pytest.mark.parametrize("in_any_item", [False, True])
def test_it_agrees_with_each_pattern(in_any_item):
    listed = patterns(product(["refund", "re*", "other"], ARGUMENTS))
    index = PatternIndex(listed)
    for given in ARGUMENTS:
        fits = (p.fits_call("refund", given, in_any_item=in_any_item) for p in listed)
        expected = [position for position, fit in enumerate(fits) if fit]
        assert index.groups(call("refund", given), in_any_item=in_any_item) == expected


def test_a_day_in_a_name_counts_for_each_call():
    index = PatternIndex(patterns([("GET a.test/reports/2026-01-02", {})]))
    calls = (call("GET a.test/reports/{id}", {"id": f"2026-01-0{day}"}) for day in "123")
    assert list(map(index.groups, calls)) == [[], [0], []]


def test_equal_patterns_each_need_a_call_and_give_way_to_a_narrower_one():
    index = PatternIndex(patterns([("refund", {}), ("refund", {}), ("refund", {"a": 1})] * 2))
    assert index.unmet([call("refund", {"a": n}) for n in (1, 2, 3)]) == [3, 4, 5]
    assert list(index.positions(call("refund", {"a": 2}))) == [0, 1, 3, 4]
