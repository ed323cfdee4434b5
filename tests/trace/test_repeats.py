from itertools import permutations

from tooltape.trace.repeats import Duplicates
from tooltape.trace.step import Step


def refund(index, order, committed=True):
    return Step(
        index=index,
        started_at="2026-01-01T00:00:00.000Z",
        duration_ms=0,
        type="tool_call",
        tool="refund",
        arguments={"order": order},
        effect="write",
        source="recorded",
        committed=committed,
    )


def test_duplicates_are_the_same_in_whatever_order_the_steps_end():
    steps = [refund(0, 7, False), refund(1, 7), refund(2, 8), refund(3, 7), refund(4, 7)]
    found = (Duplicates(order) for order in permutations([*steps, refund(5, 8)]))
    assert {(each.count, each.earliest, each.is_sure) for each in found} == {(3, (3, 1), True)}


def test_a_retry_of_a_write_of_unknown_fate_is_a_possible_duplicate():
    for order in permutations([refund(0, 7, None), refund(1, 7)]):
        assert (Duplicates(order).count, Duplicates(order).is_sure) == (1, False)
    assert Duplicates([refund(0, 7, None), refund(1, 8), refund(2, 8)]).is_sure
