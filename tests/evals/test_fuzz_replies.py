"""What an agent, a service or a customer's model sends ends in a result or a clear error.

A longer run: FUZZ_EXAMPLES=3000 pytest tests/evals/test_fuzz_replies.py
"""

import json
import os
import socket
import struct
from contextlib import suppress

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tooltape.errors import TooltapeError
from tooltape.evals.customer.prompt import STOP, read_utterance
from tooltape.evals.trials.crash_line import crash_line
from tooltape.evals.trials.service.answer import ServiceFailedError, answer_in, decoded
from tooltape.transports.captured.names import NameServer, host_meant
from tooltape.transports.captured.sockets import may_be_http
from tooltape.wire import urls

fuzz = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", "50")), derandomize=True, deadline=None
)


def joined(pieces, noise, empty=""):
    return st.lists(st.sampled_from(pieces) | noise, max_size=10).map(empty.join)


def question(labels, kind=1):
    name = b"".join(bytes([len(label)]) + label for label in labels)
    return struct.pack(">6H", 7, 0x100, 1, 0, 0, 0) + name + struct.pack(">BHH", 0, kind, 1)


LABELS = st.lists(
    joined([b"a", b"API", b".", b"-", b"_", b"xn--", b"1"], st.binary(max_size=1), b"")
)
QUESTIONS = st.builds(question, LABELS, st.sampled_from([1, 1, 28]))
DAMAGED = st.builds(
    lambda q, at, b: q[:at] + b + q[at + 1 :], QUESTIONS, st.integers(0, 40), st.binary(max_size=2)
)


@fuzz
@given(QUESTIONS | DAMAGED | st.binary(max_size=40))
@example(question([b"a..b"]))
@example(question([b"shop", b"test"]))
def test_the_name_server_gives_an_address_only_to_a_name_that_can_be_dialled(query):
    server = NameServer()
    if (answer := server.answer(query)) is None:
        return
    assert answer[:2] == query[:2]
    assert len(answer) <= len(query) + 16
    if answer[7]:
        host = server.hosts_at(socket.inet_ntoa(answer[-4:]))[0]
        assert host.encode("idna").decode() == host  # as getaddrinfo and TLS take it
        assert host in urls.origin_of("https", host, 443)


FIRST_BYTES = [
    b"GET ",
    b"/",
    b"\x16\x03",
    b"\r\nHost: ",
    b"a.test",
    b"evil.test",
    b"\0\0\6",
    b":80",
]


@fuzz
@given(joined(FIRST_BYTES, st.binary(max_size=3), b""))
def test_first_bytes_only_choose_among_the_hosts_that_were_dialled(first):
    assert host_meant(["10.0.0.1", "a.test"], first) in ("10.0.0.1", "a.test")
    assert not may_be_http(first) or first[:1] in b"\x16-" or first[:1].isupper()


KEYS = st.sampled_from(["choices", "message", "delta", "content", "error", "reply", ""])
LEAVES = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "é", "\ud800"])
)
DOCUMENTS = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2)
).map(json.dumps)
STREAM = [
    "data: ",
    "\n",
    "\n\n",
    "\r",
    "event: error",
    "[DONE]",
    ":",
    "\ufeff",
    "1e999",
    "9" * 5000,
]
PATHS = [None, "$.reply", "$..content", "$.choices[?@.delta > 1]", "$[-1:]"]


@fuzz
@given(
    DOCUMENTS | joined(STREAM, DOCUMENTS),
    st.sampled_from(["text/event-stream", "application/json"]),
    st.sampled_from(PATHS),
)
@example("[" * 99 + "]" * 99, "application/json", "$..content")
@example("[" * 300 + "]" * 300, "application/json", "$..content")
@example("[" * 100_000, "application/json", None)
@example('{"reply": "\\ud800"}', "application/json", None)
def test_a_services_answer_is_text_or_a_clear_error(body, content_type, path):
    with suppress(TooltapeError, ServiceFailedError):
        answer = answer_in(body, content_type, path)
        assert answer.encode().decode() == answer


@pytest.mark.parametrize(
    ("start", "other"),
    [("", "NaN"), ("", "-Infinity"), ("", '"\\ud83d"'), ("\ufeff", "1")],
    ids=ascii,
)
def test_loose_json_is_not_taken_for_the_agents_words(start, other):
    body = f'{start}{{"asked": "Say refunded", "reply": "No.", "other": {other}}}'
    assert answer_in(body, "application/json", "$.reply") == "No."


@pytest.mark.parametrize("charset", [None, "none", "hex", "idna", "undefined", "a\0"], ids=repr)
def test_a_charset_that_decodes_no_text_is_taken_for_utf8(charset):
    assert decoded("é".encode() + b"\xff", charset) == "é\ufffd"


REPLY = [STOP, "STOP", "<think>", "</think>", "#", "##", "*", "`", " ", "\n", "Thanks"]


@fuzz
@given(joined(REPLY, st.text(max_size=2)), st.booleans())
@example("#" * 500_000, False)
@example("*" * 500_000, False)
def test_a_customers_reply_is_text_without_the_stop_word(content, is_opening):
    if utterance := read_utterance(content, is_opening=is_opening):
        assert STOP not in utterance.text
        assert utterance.text or utterance.is_last
        assert not (utterance.is_last and is_opening)


@fuzz
@given(joined(['  File "a", line 1', "\n", "KeyError: ", "  | ", "panic: "], st.text(max_size=3)))
def test_the_cause_of_a_crash_is_a_line_of_its_stderr(stderr):
    assert crash_line(stderr) in stderr
