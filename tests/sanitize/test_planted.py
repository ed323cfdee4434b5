"""Plants each kind of value in each place and encoding, and looks for it in all that is written."""

import base64
import gzip
import html
import json
import string
from urllib.parse import quote, unquote_plus, urlencode

import pytest
from faker import Faker
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from tests.support.offline import exchange, request, response
from tooltape.cassette.reader import Cassette
from tooltape.report.summary import describe_misses
from tooltape.sanitize.key import load_key
from tooltape.sanitize.pairs import Pairs
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.sanitize.scan.scanner import Scanner
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns, Traffic
from tooltape.wire import events
from tooltape.wire.codings import unwrap

english, chinese = Faker("en_US"), Faker("zh_CN")


def letters(count):
    return "7" + english.lexify("?" * count, string.ascii_letters + string.digits)


def chinese_name():
    return chinese.last_name() + english.random_element(["晓燕", "子轩", "嘉怡", "浩然"])


BY_SHAPE = {
    "email": english.free_email,
    "phone": lambda: english.numerify("+1 415-2##-####"),
    "手机号": lambda: english.numerify("139########"),
    "card_number": lambda: english.credit_card_number("visa16"),
    "iban": english.iban,
    "ssn": english.ssn,
    "身份证号": chinese.ssn,
    "ip": english.ipv4_public,
    "client_ip": lambda: f"2a02:810d:{english.hexify('1^^^:1^^^')}::7",
    "street": lambda: f"{english.numerify('%##')} {english.last_name()} Avenue",
    "model_key": lambda: "sk" + "-proj-" + letters(40),
    "repository": lambda: "gh" + "p_" + letters(35),
    "aws": lambda: "AK" + "IA" + english.lexify("?" * 16, string.ascii_uppercase),
}
BY_FIELD = {
    "full_name": lambda: f"{english.first_name()} {english.last_name()}",
    "姓名": chinese_name,
    "地址": lambda: f"幸福小区{english.numerify('%#')}栋{english.numerify('%0#')}室",
    "dob": lambda: english.date(end_datetime=1_000_000_000),
    "passport_number": lambda: english.bothify("E%#######"),
    "password": lambda: letters(6) + '/+&"%41' + letters(4),
    "refresh_token": lambda: letters(24),
}
VALUES = BY_SHAPE | BY_FIELD


def typed(media_type, text, charset="utf-8"):
    return {
        "body": text.encode(charset),
        "headers": {"Content-Type": f"{media_type}; charset={charset}"},
    }


def multipart(field, value):
    part = f'--b\r\nContent-Disposition: form-data; name="{field}"\r\n\r\n{value}\r\n--b--\r\n'
    return typed("multipart/form-data; boundary=b", part)


def deltas(text):
    chunks = [
        {"choices": [{"delta": {"content": text[i : i + 3]}}]} for i in range(0, len(text), 3)
    ]
    return typed("text/event-stream", "".join(f"data: {json.dumps(c)}\n\n" for c in chunks))


def csv_cell(value):
    return '"' + value.replace('"', '""') + '"'


FIELDED = {
    "json": lambda f, v: {"body": {"a": [{f: v}]}},
    "json in a string": lambda f, v: {"body": {"a": json.dumps({f: v})}},
    "gzip": lambda f, v: {
        "body": gzip.compress(json.dumps({f: v}).encode()),
        "headers": {"Content-Encoding": "gzip"},
    },
    "gbk": lambda f, v: typed("application/json", json.dumps({f: v}, ensure_ascii=False), "gbk"),
    "form": lambda f, v: typed("application/x-www-form-urlencoded", urlencode({f"a[{f}]": v})),
    "multipart": multipart,
    "xml": lambda f, v: typed("text/xml", f"<a><n:{f}>{html.escape(v)}</n:{f}></a>"),
    "xml attribute": lambda f, v: typed("text/xml", f'<a {f}="{html.escape(v)}"/>'),
    "csv": lambda f, v: typed("text/csv", f"row,{f}\r\n1,{csv_cell(v)}\r\n"),
    "lines": lambda f, v: typed("application/x-ndjson", (json.dumps({f: v}) + "\n") * 2),
    "event": lambda f, v: typed("text/event-stream", f"data: {json.dumps({f: v})}\n\n"),
    "split arguments": lambda f, v: deltas(json.dumps({f: v})),
    "link": lambda f, v: {"body": {"a": f"See https://x.test/?{urlencode({f: v})} now"}},
    "base64": lambda f, v: {"body": {"a": base64.b64encode(json.dumps({f: v}).encode()).decode()}},
    "label and value": lambda f, v: {"body": [{"name": f, "value": v}]},
}
FREE = {
    "text": lambda v: typed("text/plain", f"About {v}, thanks."),
    "chinese text": lambda v: {"body": {"a": f"请核对{v}然后回复"}},
    "key": lambda v: {"body": {v: 1}},
    "header": lambda v: {"headers": {"X-Note": v}},
    "percent": lambda v: {"body": {"a": f"got q%3D{quote(v, '')} there"}},
    "escaped": lambda v: typed(
        "text/plain", "log: " + json.dumps(f"line\n{v}").replace("/", "\\/")
    ),
    "html": lambda v: typed("text/html", f"<p>Hi <b>{html.escape(v)}</b></p>"),
    "split text": lambda v: deltas(f"It is {v}, I think."),
}


def readings(path):
    """The file, and each of its messages undone in every way that a reader could."""
    texts = [path.read_text()]
    for item in Cassette(path).exchanges():
        for message in (item.request, item.response):
            text = message.text() or ""
            if message.media_type == "text/event-stream":
                chunks = [c["choices"][0] for c in events.event_values(text) if "choices" in c]
                text += "".join(chunk["delta"]["content"] for chunk in chunks)
            if isinstance(body := message.json(), dict) and str(body.get("a")).startswith("ey"):
                text += base64.b64decode(str(body["a"]).encode() + b"==").decode(errors="ignore")
            texts += [text, item.request.url]
    return undone("\n".join(texts))


def undone(whole):
    unescaped = (
        whole.encode("ascii", "backslashreplace").replace(b"\\\\", b"\\").replace(b"\\/", b"/")
    )
    return [
        whole,
        unquote_plus(whole),
        html.unescape(whole),
        unescaped.decode("unicode_escape", "ignore"),
    ]


def carrying(parts, from_agent):
    if from_agent:
        return exchange(request("POST /a", **parts), {})
    return exchange("GET /a", response(**parts))


def scan(offline, path):
    return list(Scanner([path], SanitizeSettings(), offline.folder, Cassette).findings())


def check_replay(offline, value, exchanges):
    """The agent sends the originals: first as recorded, then to a path that misses."""
    replay = offline.replay(trace=offline.folder / "trace.jsonl")
    trace = replay.session.trace
    sent = [unwrap(item.request) for item in exchanges]
    for call in [*sent, *(replace(call, target="/other" + call.target) for call in sent)]:
        replay.call(call)
    replay.session.close(0)
    stderr = "\n".join(describe_misses(trace.misses, len(trace.misses)))
    assert "other" in stderr
    for text in undone(trace.path.read_text() + stderr):
        assert value not in text
    assert scan(offline, trace.path) == []


def check(offline, value, *exchanges):
    (offline.folder / "tape.jsonl").unlink(missing_ok=True)
    path = offline.record(*exchanges)
    for text in readings(path):
        assert value not in text
    assert scan(offline, path) == []
    check_replay(offline, value, exchanges)
    cassette = Cassette(path)
    stand_ins = StandIns(load_key(), Traffic.SANITIZED, Pairs(cassette.pairs()))
    again = Sanitizer(SanitizeSettings(), stand_ins)
    for stored in cassette.exchanges():
        assert again.exchange(stored).value == stored, "sanitizing twice changed something"


quick = settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
seeds = st.integers(0, 2**32)
pytestmark = pytest.mark.filterwarnings("ignore:invalid escape sequence")


@pytest.mark.parametrize("place", FIELDED)
@quick
@given(seed=seeds, field=st.sampled_from(list(VALUES)), from_agent=st.booleans())
def test_a_value_goes_from_its_field(offline, place, seed, field, from_agent):
    Faker.seed(seed)
    value = VALUES[field]()
    check(offline, value, carrying(FIELDED[place](field, value), from_agent))


@pytest.mark.parametrize("place", [*FREE, "path", "query"])
@quick
@given(seed=seeds, field=st.sampled_from(list(VALUES)), from_agent=st.booleans())
def test_a_value_goes_from_free_text_even_if_its_field_comes_later(
    offline, place, seed, field, from_agent
):
    Faker.seed(seed)
    value = VALUES[field]()
    if place in FREE:
        first = carrying(FREE[place](value), from_agent)
    else:
        first = exchange(f"GET /a{'/' if place == 'path' else '?q='}{quote(value, '')}", {})
    later = [exchange("GET /b", {field: value})] if field in BY_FIELD else []
    check(offline, value, first, *later)
