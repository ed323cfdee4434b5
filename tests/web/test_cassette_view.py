"""The page on which a cassette is reviewed."""

import base64
import html
import json
import re
import shlex
from urllib.parse import quote

import httpx
import pytest

from tests.support.browser import check_page
from tests.support.cli import REPOSITORY
from tests.support.offline import exchange, request, response
from tooltape.production.flags import Flag, write_flags
from tooltape.sanitize.pairs import Pair
from tooltape.web.viewer.review import tape
from tooltape.web.viewer.review.marking import StandInMarker

MARKUP = '"><i class="planted">x</i>'
EMAIL = "dana.reyes@mail.test"


def get(url, **words):
    answer = httpx.get(url, params=words, trust_env=False, timeout=60)
    assert answer.status_code == 200, answer.text[-900:]
    return answer.text.partition("<main>")[2].partition("</main>")[0]


def steps(page):
    return [int(order) for order in re.findall(r'id="step=(\d+)"', page)]


@pytest.fixture
def recorded(offline):
    packed = base64.b64encode(f"write to {EMAIL} about the walrus".encode()).decode()
    refund = request("POST /refunds", {"order_id": 1, MARKUP: MARKUP}, {"X-Note": MARKUP})
    login = {"Authorization": "Bearer " + "k3" * 12}
    offline.record(
        exchange(request(f"GET /users?email={quote(EMAIL)}", None, login), {"email": EMAIL}),
        exchange(refund, {"note": "left at the side door"}, ending="late"),
        exchange(refund, None, ending="reset"),
        exchange("GET /mail", {"data": packed}),
        exchange("GET /photo", response(b"\xff\xd8\xff\0", headers={"Content-Type": "image/jpeg"})),
        exchange("GET /long", {"log": "ab " * 9000 + "needle"}, widened=True),
    )
    path = offline.folder / "tape.jsonl"
    write_flags(path, [Flag(check="duplicate_write", case=MARKUP, message=MARKUP, orders=(1, 2))])
    return path


def test_it_tells_the_story_of_the_writes(viewer, recorded):
    page = get(viewer(recorded))
    for text in ("?step=2", "write · committed", "write · perhaps committed", "late:", "reset"):
        assert text in page
    assert "2 writes, 1 committed, 1 perhaps" in page
    assert steps(page.partition("Widened reads")[2]) == [5]
    assert "<i class" not in page


def test_what_was_replaced_is_marked_counted_and_filtered(viewer, recorded):
    url = viewer(recorded)
    page = get(url)
    for text in ("email <b>3</b>", "REDACTED<small>secret", "1 binary body", "Nothing, by the"):
        assert text in page
    assert "<p>left at the side door</p>" in page
    assert steps(get(url, kind="email")) == [0, 3]
    assert steps(get(url, kind="uninspected")) == [4]


def test_each_kind_is_marked_also_across_the_pieces_of_a_stream(viewer, offline):
    person = {"first_name": "Dana", "phone": "+1 415 555 0132", "dob": "1984-03-09"}
    person |= {"street": "12 Oak St", "lat": 48.137154, "ip": "10.4.2.19", "ssn": "536-22-1847"}
    person |= {"card_number": "4242 4242 4242 4242", "access_token": "q7" * 14}
    deltas = ({"choices": [{"delta": {"content": piece}}]} for piece in ("dana.re", EMAIL[7:]))
    stream = "".join(f"data: {json.dumps(delta)}\n\n" for delta in deltas).encode()
    answer = response(stream, headers={"Content-Type": "text/event-stream"})
    offline.record(exchange("GET /me", person), exchange("GET /chat", answer))
    kinds = set(re.findall(r"<small>(\w+)</small>", get(viewer(offline.folder / "tape.jsonl"))))
    assert kinds >= {"name", "phone", "dob", "address", "coordinates", "ip", "national_id"}
    assert kinds >= {"card", "token", "email"}


def test_a_search_reads_what_is_wrapped_or_past_the_cut(viewer, recorded):
    url = viewer(recorded)
    assert "needle" not in get(url)
    assert "needle" in get(url, step=5)
    for word, order in (("walrus", 3), ("needle", 5)):
        page = get(url, find=word.upper())
        assert steps(page) == [order]
        assert f"<mark>{word}</mark>" in page


@pytest.mark.parametrize(
    "spelling", ["ZOË LI", "Zo%C3%AB+Li", "Zo%25C3%25AB%2520Li", r"Zo\u00eb Li", "Zo&#235; Li"]
)
def test_a_stand_in_is_found_in_any_case_or_escaping(spelling):
    text = f"a\\n{spelling}, Zoë Lind"
    spans = StandInMarker([Pair("", "Zoë Li", "name")]).spans(text)
    assert [(text[start:end], kind) for start, end, kind in spans] == [(spelling, "name")]


def test_a_leak_damage_and_an_unfinished_file_are_said(viewer, recorded):
    lines = recorded.read_text().replace("side door", f"door of {EMAIL}").splitlines(True)
    lines[1], lines[3] = "{torn\n", '{"order": 2}\n'
    (partial := recorded.with_name("open.jsonl.partial")).write_text("".join(lines))
    page = get(viewer(partial))
    for text in ("not yet fit to share", "Line 2 is damaged", "Line 4 is", "! unreplaced email"):
        assert text in page
    assert steps(page) == [1, 3, 4, 5]
    assert "case new" not in page


def test_a_long_cassette_is_decoded_by_page(viewer, recorded, monkeypatch):
    header, first, *_ = recorded.read_text().splitlines()
    lines = (json.dumps(json.loads(first) | {"order": order}) for order in range(10_000))
    recorded.write_text("\n".join([header, *lines, ""]))
    decoded, decode = set(), tape.decode_exchange
    monkeypatch.setattr(tape, "decode_exchange", lambda line: decoded.add(line) or decode(line))
    assert steps(get(viewer(recorded), step=7777)) == list(range(7750, 7800))
    assert len(decoded) == 50


@pytest.mark.parametrize("name", ["v1/cassette", "mcp/mcp1", "mcp/mcp2"])
def test_released_cassettes_open(viewer, name):
    path = REPOSITORY / f"tests/samples/{name}.jsonl"
    page = get(viewer(path))
    assert len(steps(page)) == len(path.read_bytes().splitlines()) - 1
    assert "unreplaced" not in page


def test_the_copied_command_makes_a_case(viewer, recorded, tooltape, monkeypatch):
    path = recorded.rename(tooltape.folder / "-it's $a run.jsonl")
    monkeypatch.chdir(tooltape.folder)
    command = html.unescape(re.search(r"<code>(tooltape case new.*?)</code>", get(viewer(path)))[1])
    done = tooltape.run(*shlex.split(command)[1:])
    assert done.returncode == 0, done.stderr
    assert (tooltape.folder / done.stdout.strip()).is_file()


@pytest.mark.slow
def test_a_flag_leads_to_its_call_in_a_browser(viewer, recorded, tab):
    tab.goto(viewer(recorded))
    tab.locator(".verdict a").last.click()
    assert tab.locator(".addressed").get_attribute("id") == "step=2"
    tab.locator(".free > summary").click()
    tab.wait_for_url("**text=1")
    tab.reload()
    assert tab.get_by_text("left at the side door").first.is_visible()
    tab.locator("[id='step=0'] > summary").click()
    check_page(tab)


def test_still_found_is_what_scan_finds_by_the_projects_settings(viewer, offline):
    offline.record(*[exchange("GET /a", {})] * 55, exchange("GET /b", {"badge": "QZX-77120"}))
    write_flags(offline.folder / "tape.jsonl", [Flag(check="x", message=f"wrote to {EMAIL}")])
    (offline.folder / "tooltape.yaml").write_text("sanitize: {personal: {badge: other}}")
    found = get(viewer(offline.folder) + "/at/tape.jsonl").partition("Still found")[2]
    found = found.partition("</dl>")[0]
    assert [
        each for each in ("#55", "badge", "Line 1", "email", "--config") if each not in found
    ] == []
