"""Whatever a cassette's answers and an agent's calls hold, each call ends in a step."""

import base64
import json

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.offline import exchange, request, response
from tests.test_fuzz import CATALOG, fuzz, spelled_with
from tooltape.replay.made import forms
from tooltape.replay.made.zones import where_written
from tooltape.replay.needles import Needles
from tooltape.replay.stated import states_no_more
from tooltape.session.expiries.lasting import prolong
from tooltape.session.expiries.shifter import ExpiryShifter
from tooltape.session.retry_after import seconds_asked

THEN, NOW = "2026-03-09T12:00:05.123Z", "2027-01-31T23:59:59.000Z"
MOMENTS = st.sampled_from(
    [
        *(THEN, "2026-03-09", "2026-03-09 13:00", "20260309T130000Z", "20260309120005", "12:00 PM"),
        *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2026-13-45T25:61:61+99:99"),
        *("1773057605", "1773057605000", "1773057605.5", "4999999999", "٢٠٢٦-٠٣-٠٩", "1٧٧٣٠٥٧٦٠٥"),
        *("Mon, 09 Mar 2026 13:00:00 GMT", "Monday, 09-Mar-26 13:00:00", "31 Feb 0000 99:00:00"),
        *("Fri, 31 Dec 9999 23:59:59 -2359", "9" * 5000, "1e999", "-1", ""),
    ]
)
AROUND = (
    '{|}|[|]|"|\\"|,|:|"expires_at":|"expires_in":|"access_token":"t",|"created_at":|<a |>|</a>|/>'
    "|<Expiration>|expires=|; Expires=|&|?sig=a&se=|?Signature=a&Expires=|&X-Amz-Expires=|today "
)
DATED = st.lists(st.sampled_from(AROUND.split("|")) | MOMENTS, max_size=8).map("".join)
POLICIES = MOMENTS.map(
    lambda at: "?Signature=a&Policy=" + base64.b64encode(f'"EpochTime":{at}'.encode()).decode()
)
LOGINS = MOMENTS.map(lambda at: json.dumps({"access_token": "t", "expires_at": at}))
STATED = "$|€|#|order |1|,000|.50|٣|²|twenty |hundred |million |and |dollars|ORD-|@|_|http://a"
COUNTS = st.sampled_from([0, 1, 2, 3, "2", "", -1, 10**12, None, True, "a", "/items?page=2"])
ITEMS = st.lists(st.sampled_from([1, "a", None, {}, {"id": 1}, {"id": "a"}]), max_size=3)
SAID = "total count next next_page next_cursor previous has_more pages page offset limit last_id"
PAGES = st.builds(
    lambda items, said: {"data": items} | said,
    ITEMS,
    st.dictionaries(st.sampled_from(SAID.split()), COUNTS, max_size=3),
)
QUERIES = st.dictionaries(
    st.sampled_from(["limit", "offset", "page", "cursor"]), st.sampled_from("0123a"), max_size=2
).map(lambda asked: "GET /items?" + "&".join(map("=".join, asked.items())))


@fuzz
@given(DATED | LOGINS | POLICIES, DATED, MOMENTS)
def test_expiries_move_in_any_text(body, header, then):
    headers = {"Set-Cookie": header, "Location": header, "Date": then}
    answer, login = response(body.encode(), 200, headers), request("POST /login")
    shifter = ExpiryShifter(lambda _: False)
    moved = shifter.shifted(answer, CATALOG.read(login), then, NOW)
    assert [name for name, _ in moved.headers] == list(headers)
    assert isinstance(shifter.in_text(moved.text()), str)
    assert len(prolong([exchange(login, answer, started_at=then)], CATALOG)) == 1


@fuzz
@given(MOMENTS, MOMENTS, MOMENTS)
def test_a_wait_is_never_negative(wait, date, started_at):
    answer = response(status=429, headers={"Retry-After": wait, "Date": date})
    assert (seconds_asked(answer, started_at) or 0) >= 0


@fuzz
@given(DATED, MOMENTS)
def test_the_quick_look_for_the_present_misses_nothing(text, started_at):
    now_s = forms.seconds_of(started_at) or forms.seconds_of(THEN)
    present = where_written(forms.Present(now_s, now_s), text, tells_the_time=True)
    is_there = any(present.times_in(text)) or present.days_in(text)
    assert present.may_be_in(text) or not is_there


@fuzz
@given(spelled_with(STATED), spelled_with(STATED))
def test_a_text_states_no_more_than_itself(text, value):
    assert states_no_more(text, text, [("order_id", value), ("amount", value)])


@fuzz
@given(st.lists(st.text("ab", max_size=6)), st.text("ab", max_size=12), st.booleans())
def test_needles_miss_nothing(texts, haystack, by_its_start):
    needles = Needles(4)
    for text in [*texts, *map(str, range(100))]:
        needles.add(text, by_its_start=by_its_start)
    assert {t for t in texts if t in haystack} <= set(needles.maybe_in(lambda: haystack))


@settings(fuzz, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(QUERIES, PAGES, min_size=1, max_size=2), st.lists(QUERIES, max_size=6))
def test_any_page_is_answered_or_missed(offline, recorded, asked):
    (offline.folder / "tape.jsonl").unlink(missing_ok=True)
    offline.record(*(exchange(line, page) for line, page in recorded.items()))
    run = offline.replay(tolerant=True)
    for line in asked:
        step = run.call(line)
        assert step.source != "recorded" or step.result in recorded.values()
    assert not run.session.refused
    assert not run.session.internal_errors
