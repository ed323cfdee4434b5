from tests.support.pages import refund, step
from tooltape.report.html.timeline import MAX_ROWS, Axis


def rows_of(steps, named):
    axis = Axis(steps)
    return axis.rows(axis.worth_showing(named), named)


def shape(steps):
    return [(row.step.index, row.depth) for row in rows_of(steps, ())]


def test_a_step_stands_under_its_parent_even_if_that_was_reported_later():
    steps = [step(0), step(1, parent=3), step(2, parent=0), step(3), step(4, parent=1)]
    assert shape(steps) == [(0, 0), (2, 1), (3, 0), (1, 1), (4, 2)]


def test_no_step_is_lost_to_an_absent_or_circular_parent():
    steps = [step(0, parent=9), step(1, parent=2), step(2, parent=1), step(3, parent=3)]
    assert shape(steps) == [(0, 0), (1, 0), (2, 1), (3, 0)]


def test_bars_are_in_proportion_and_an_instant_one_still_shows():
    steps = [
        step(0, at_ms=0, duration_ms=250),
        step(1, at_ms=500, duration_ms=500),
        step(2, at_ms=1000, duration_ms=0),
    ]
    assert [(row.start, row.width) for row in rows_of(steps, ())] == [
        (0, 25),
        (50, 50),
        (99, 1),
    ]


def test_a_long_trace_keeps_the_steps_that_matter_and_counts_the_rest():
    steps = [refund(n) if n == 1500 else step(n, parent=n - 1) for n in range(3000)]
    rows = rows_of(steps, {2000})
    assert len(rows) == MAX_ROWS
    assert [row.step.index for row in rows[-3:]] == [1500, 2000, 2999]
    assert len(rows) + sum(row.skipped for row in rows) == 3000


def test_a_retry_repeats_a_failed_call_and_a_short_wait_is_not_told():
    other = {"order_id": 7}
    steps = [
        step(0, error="HTTP 404"),
        step(1, arguments=other, fault="slow"),
        step(2, arguments=other, attempt=2),
        refund(3, error="timeout", arguments={"key": "a"}, key_field="key"),
        refund(4, at_ms=535, arguments={"key": "b"}, key_field="key"),
        step(5, at_ms=542, attempt=2, error="HTTP 503"),
        step(6, at_ms=549, attempt=3),
    ]
    rows = rows_of(steps, ())
    assert [row.retries for row in rows] == [None, None, None, None, 3, None, 5]
    assert [round(row.wait_ms) for row in rows] == [0, 0, 0, 0, 500, 0, 0]
