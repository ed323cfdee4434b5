"""XML, NDJSON, forms and multipart match by field."""

import base64
import json
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText
from urllib.parse import urlencode

import pytest

from tests.support.offline import exchange, request
from tooltape.evals.cases.patterns import identity
from tooltape.evals.drafting.stable_arguments import stable_arguments
from tooltape.tools.catalog import Catalog
from tooltape.tools.selection import includes
from tooltape.tools.settings import Tool, ToolSettings
from tooltape.wire import jsontext

XSI = 'xmlns:i="http://www.w3.org/2001/XMLSchema-instance"'
SOAP = (
    '<s:Envelope xmlns:s="urn:soap"><s:Header><MessageID xmlns="urn:wsa">{id}</MessageID>'
    '</s:Header><s:Body><Refund xmlns="urn:shop"><orderId kind="web">7</orderId>'
    "<amount>{amount}</amount></Refund></s:Body></s:Envelope>"
)


def post(text, label="text/xml"):
    return request("POST /soap", text.encode(), {"Content-Type": label})


def soap(message="a", amount=5):
    return post(SOAP.format(id=message, amount=amount))


def read(sent, **tool):
    return Catalog(ToolSettings(tools={"t": Tool(route="POST /soap", **tool)})).read(sent)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ('<a x="1" y="2"/>', "<?xml version='1.0'?>\n<a y='2' x='1'>\n</a>"),
        ('<p:a xmlns:p="u"><p:b>1</p:b></p:a>', '<a xmlns="u" xmlns:q="v">\n <b>1</b>\n</a>'),
        ("<a>x &amp; y</a>", "<a><!-- hi --><![CDATA[x & y]]></a>"),
        (f'<a {XSI} xmlns:p="u" i:type="p:T"/>', f'<a {XSI} xmlns:q="u" i:type="q:T"/>'),
        ('<a>{"x": 1, "y": 2}</a>', '<a>{"y":2,"x":1.0}</a>'),
        ('{"a": 1, "b": 2}\n{"c": 3}\n', '{"b":2,"a":1}\r\n{"c":3}'),
    ],
)
def test_how_a_document_is_written_does_not_count(one, other):
    assert read(post(one)).key == read(post(other)).key


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("<a><b/><c/></a>", "<a><c/><b/></a>"),
        ("<a><b/><c/><b/></a>", "<a><b/><b/><c/></a>"),
        ('<a xmlns="u"/>', '<a xmlns="v"/>'),
        ('<a xmlns="u"><b/></a>', '<a xmlns="u"><b xmlns=""/></a>'),
        ('<a xmlns:p="u" p:x="1"/>', '<a x="1"/>'),
        ("<a>1</a>", "<a> 1</a>"),
        ("<a> </a>", "<a/>"),
        ("<p><b>no</b> <i>table</i></p>", "<p><b>no</b><i>table</i></p>"),
        ("<a>x<b/></a>", "<a><b/>x</a>"),
        ('<a xml:space="preserve"> <b/></a>', '<a xml:space="preserve"><b/></a>'),
        (f'<a {XSI} xmlns:p="u" i:type="p:T"/>', f'<a {XSI} xmlns:p="v" i:type="p:T"/>'),
        ('<!DOCTYPE a SYSTEM "d"><a x="&e;"/>', '<!DOCTYPE a SYSTEM "d"><a x="&f;"/>'),
        ('{"a": 1}\n{"b": 2}', '{"b": 2}\n{"a": 1}'),
        (json.dumps({"content": '{"a": 1}'}), json.dumps({"content": '{"a":1}'})),
    ],
)
def test_what_a_document_says_counts(one, other):
    assert read(post(one)).key != read(post(other)).key


@pytest.mark.parametrize(
    "text",
    ['<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', "<a>" * 5000 + "</a>" * 5000, "<a><b></a>"],
    ids=["entity", "deep", "broken"],
)
def test_unsafe_or_broken_xml_is_compared_as_text(text):
    assert read(post(text)).counted == {"body": text}


def test_json_in_a_form_field_matches_as_json():
    def form(payload):
        return read(post(urlencode({"payload": payload}), "application/x-www-form-urlencoded"))

    assert form('{"b": 1, "a": 2}').counted == {"payload": {"a": 2, "b": 1}}


def mail(boundary, text):
    inner = MIMEMultipart("alternative", boundary + "in", [MIMEText(text)])
    return MIMEMultipart("mixed", boundary, [inner]).as_string()


def in_json(boundary, text):
    return request(
        "POST /soap", {"raw": base64.urlsafe_b64encode(mail(boundary, text).encode()).decode()}
    )


def in_form(boundary, text):
    fields = {"RawMessage.Data": base64.b64encode(mail(boundary, text).encode())}
    return post(urlencode(fields), "application/x-www-form-urlencoded")


def batch(boundary, text, end="\r\n"):
    upload = f"--{boundary}in\nContent-Type: text/plain\n\n{text}\n--{boundary}in--\n"
    inner = f"POST /f HTTP/1.1\nContent-Type: multipart/related; boundary={boundary}in\n"
    inner += f"Content-Length: {len(upload)}\n\n{upload}"
    body = f"--{boundary}\nContent-Type: application/http\n\n{inner}\n--{boundary}--\n"
    return post(body.replace("\n", end), f"multipart/mixed; boundary={boundary}")


@pytest.mark.parametrize("send", [in_json, in_form, batch, lambda *given: batch(*given, "\n")])
def test_boundaries_count_at_no_depth(offline, send):
    text = "Write to dana.reyes@gmail.com"
    offline.record(exchange(send("===1234567890123456789==", text), {"ok": True}))
    assert offline.replay().call(send("===987654321098765432==", text)).source == "recorded"
    assert offline.replay().call(send("===1234567890123456789==", "Stop")).source == "miss"


def test_an_xml_field_is_ignored_named_in_a_miss_and_is_an_id(offline):
    tool = {"route": "POST /soap", "ignore": ["Envelope.Header.MessageID"]}
    offline.settings = {"tools": {"refund": tool}}
    offline.record(exchange(soap(), {"ok": True}))
    assert offline.replay().call(soap("b")).source == "recorded"
    [difference] = offline.replay().call(soap("b", 6)).miss.nearest[0].differences
    assert difference.field == "Envelope.Body.Refund.amount"
    assert read(soap()).ids == ("7", "a")


def test_a_case_names_a_field_or_the_whole_text(offline):
    offline.record(exchange(soap(), {"ok": True}))
    run, text = offline.replay(), SOAP.format(id="a", amount=5)
    step, again = run.call(soap()), run.call(post(text.replace("><", ">\n<")))
    assert identity(step) == identity(again) != identity(run.call(soap(amount=6)))
    assert includes(step.arguments, {"body": text})
    assert includes(again.arguments, stable_arguments(step.arguments, Tool(), None))
    for amount, fits in [(5, True), (6, False), ({"$gt": 4}, True)]:
        fields = {"Envelope": {"Body": {"Refund": {"orderId": 7, "amount": amount}}}}
        assert includes(step.arguments, fields) is fits


def test_a_body_that_is_ignored_whole_stays_ignored():
    assert read(soap(), ignore=["body"]).counted == {}


def test_an_ignored_element_may_be_absent():
    one, other = post("<a><b/><n>1</n><c/></a>"), post("<a><b/><c/></a>")
    assert read(one, ignore=["a.n"]).key == read(other, ignore=["a.n"]).key


@pytest.mark.parametrize(
    ("path", "left"),
    [
        ("body[0].why", ["body[0].id", "body[1].id", "body[1].why"]),
        ("body[1].why", ["body[0].id", "body[0].why", "body[1].id"]),
        ("body[*].why", ["body[0].id", "body[1].id"]),
        ("body.why", ["body[0].id", "body[1].id"]),
        ("body[0]", ["body[0]", "body[1].id", "body[1].why"]),
        ("body[1]", ["body[0].id", "body[0].why"]),
    ],
)
def test_ignore_takes_a_path_as_a_miss_prints_it(path, left):
    call = read(
        request("POST /soap", [{"id": 1, "why": "a"}, {"id": 2, "why": "b"}]), ignore=[path]
    )
    assert [jsontext.dotted(path) for path, _ in jsontext.leaves(call.counted)] == left
    assert includes(call.arguments, stable_arguments(call.arguments, call.tool, None))


def test_ignore_reaches_the_bracketed_names_of_a_form():
    sent = post("items[0][note]=a&items[1][note]=b&x[y]=1", "application/x-www-form-urlencoded")
    assert read(sent, ignore=["items[*][note]"]).counted == {"x[y]": "1"}
    assert list(read(sent, ignore=["items[1][note]", "x[y]"]).counted) == ["items[0][note]"]


@pytest.mark.parametrize(
    ("path", "source"), [("[0]", "approximate"), ("[*]", "approximate"), ("[1]", "miss")]
)
def test_loose_takes_a_path_as_a_miss_prints_it(offline, path, source):
    offline.settings = {"tools": {"t": {"route": "POST /soap", "loose": [f"body{path}.why"]}}}
    offline.record(exchange(request("POST /soap", [{"id": 1, "why": "the mug broke"}]), {}))
    assert offline.replay().call("POST /soap", [{"id": 1, "why": "mug broke"}]).source == source
