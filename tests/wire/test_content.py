import pytest
from hypothesis import given
from hypothesis import strategies as st

from tooltape.wire import events, jsontext, multipart, urls
from tooltape.wire.content import content_of
from tooltape.wire.message import Message


def typed(content_type, body):
    return Message(headers=(("Content-Type", content_type),), body=body)


def upload(boundary):
    body = (
        '--B\r\nContent-Disposition: form-data; name="title"\r\n\r\nGrüße\r\n'
        '--B\r\nContent-Disposition: form-data; name="f"; filename="a.txt"\r\n\r\nhi\r\n--B--\r\n'
    )
    return typed(f"multipart/form-data; boundary={boundary}", body.replace("B", boundary).encode())


@pytest.mark.parametrize(
    ("content_type", "body", "content"),
    [
        ("text/plain", b'{"a": 1}', {"a": 1}),
        ("application/json", b'\xef\xbb\xbf{"a": 1}', {"a": 1}),
        ("application/json; charset=utf-16", '{"a": "é"}'.encode("utf-16"), {"a": "é"}),
        ("text/plain; charset=GBK", "你好".encode("gbk"), "你好"),
        ("text/plain; charset=nonsense", b"hi", "hi"),
        ("text/plain; charset=hex", b"hi", "hi"),
        (urls.FORM_MEDIA_TYPE, b"t=1&t=2&e=&s=a+b", {"t": ["1", "2"], "e": "", "s": "a b"}),
        ("text/event-stream", b": hi\n\ndata: [1,\r\ndata: 2]\r\n\r\ndata:end", [[1, 2], "end"]),
        ("multipart/form-data; boundary=x", b"not parts", "not parts"),
    ],
)
def test_what_a_body_says(content_type, body, content):
    assert content_of(typed(content_type, body)) == content


def test_multipart_ignores_its_boundary_and_survives_a_round_trip():
    fields = {"title": "Grüße", "f": {"filename": "a.txt", "content": "hi"}}
    assert content_of(upload("one")) == content_of(upload("two")) == fields
    message = upload("one")
    assert multipart.join_parts(message, multipart.split_parts(message)) == message.body


@given(
    content_type=st.sampled_from(
        [
            "",
            "application/json",
            urls.FORM_MEDIA_TYPE,
            "text/event-stream",
            "multipart/a; boundary=a",
        ]
    ),
    body=st.binary() | st.text('{}[]":,1e.-a\\u=&%\r\n').map(str.encode),
)
def test_any_body_has_content_that_can_be_compared(content_type, body):
    assert jsontext.canonical(content_of(typed(content_type, body)))


@pytest.mark.parametrize(
    "text",
    [
        "[9007199254740993,19.90,1e1000,123456789012345678901234567890]",
        '{"b": 1, "a": "\\u00e9"}',
        '{\n  "a": [\n    "é"\n  ]\n}\n',
    ],
)
def test_json_comes_back_as_it_was_written(text):
    assert jsontext.dump_like(jsontext.parse(text), text) == text


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ('{"a":1,"b":2}', '{"b":2,"a":1.0}', True),
        ("19.90", "1.99e1", True),
        ("[1,2]", "[2,1]", False),
        ("true", "1", False),
        ("0.1", "0.10000000000000000001", False),
        ("9007199254740993.0", "9007199254740992", False),
        ("1e1000", "1e1001", False),
        ("1e99999999999999999999", "1e-99999999999999999999", False),
    ],
)
def test_canonical_json(one, other, same):
    forms = {jsontext.canonical(jsontext.parse(text)) for text in (one, other)}
    assert (len(forms) == 1) == same


@given(st.lists(st.sampled_from(["data: 1", "data:{}", "id: 2", ":", "\n", "\r", "\r\n"])))
def test_a_stream_survives_splitting_and_an_edit_that_changes_nothing(pieces):
    stream = "".join(pieces)
    split = events.split_events(stream)
    assert "".join(events.edit_event(event, str) for event in split) == stream
    assert len(events.event_ends(stream.encode())) == len(split)


def test_editing_a_form_leaves_the_rest_as_it_was_escaped():
    edited = urls.edit_form("a=%7e+x&key=s&flag", str, lambda n, v: "n/a" if n == "key" else v)
    assert edited == "a=%7e+x&key=n%2Fa&flag"


@pytest.mark.parametrize(
    ("url", "parts"),
    [
        ("HTTPS://API.shop.test:443", ("https://api.shop.test", "/")),
        ("http://[::1]:81/a%2Fb?q=1", ("http://[::1]:81", "/a%2Fb?q=1")),
        ("https://user@bücher.test/", ("https://xn--bcher-kva.test", "/")),
    ],
)
def test_an_origin_has_one_spelling(url, parts):
    assert urls.split_url(url) == parts
