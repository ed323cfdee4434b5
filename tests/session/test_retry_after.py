import pytest

from tests.support.offline import response
from tooltape.session.retry_after import seconds_asked

START = "2026-01-05T10:00:00.000Z"


@pytest.mark.parametrize(
    ("headers", "start", "seconds"),
    [
        ({"Retry-After": "1", "Retry-After-Ms": "250"}, START, 0.25),
        ({"Retry-After": "1", "Retry-After-Ms": "soon"}, START, 1),
        ({"Retry-After": "Mon, 05 Jan 2026 10:00:30 GMT"}, START, 30),
        ({"Retry-After": "Mon Jan  5 10:00:30 2026", "Date": "today"}, START, 30),
        ({"Retry-After": "Mon, 05 Jan 2026 09:00:00 GMT"}, START, 0),
        ({"Retry-After": "Mon, 05 Jan 2026 10:00:30 GMT"}, None, None),
        *(({"Retry-After": text}, START, None) for text in ("", "nan", "inf", "-1", "9" * 400)),
    ],
)
def test_the_wait_that_an_answer_asks_for(headers, start, seconds):
    assert seconds_asked(response({}, 429, headers), start) == seconds
