import json
from base64 import b64decode, b64encode

import pytest
from botocore.eventstream import EventStreamBuffer

from tests.support import providers
from tests.support.offline import request, response
from tests.support.providers import EMAIL, TEXT
from tooltape.wire import aws_frames
from tooltape.wire.aws_frames import STRING, Frame, FrameHeader


def as_boto_reads(stream):
    """It checks both checksums of each frame."""
    buffer = EventStreamBuffer()
    buffer.add_data(stream)
    return list(buffer)


@pytest.fixture
def sanitizer(offline):
    offline.record()
    return offline.replay().session.sanitizer


def sanitized(sanitizer, stream):
    answer = response(stream, headers={"Content-Type": aws_frames.MEDIA_TYPE})
    return as_boto_reads(sanitizer.response(answer, request("POST /model/m")).value.body)


def test_every_type_of_header_comes_back():
    sizes = [0, 0, 1, 2, 4, 8, 3, 5, 8, 16]
    headers = tuple(
        FrameHeader(b"h%d" % kind, kind, b"a" * size) for kind, size in enumerate(sizes)
    )
    stream = aws_frames.join_frames([Frame(headers, b"\xff")] * 2)
    assert aws_frames.split_frames(stream) == [Frame(headers, b"\xff")] * 2
    read = as_boto_reads(stream)[1]
    assert (read.headers["h0"], read.headers["h7"], read.payload) == (True, "aaaaa", b"\xff")


def test_reading_stops_at_a_frame_that_is_cut_or_damaged():
    frame = providers.aws_stream(("messageStart", {"role": "assistant"}))
    for at in range(len(frame)):
        damaged = frame[:at] + bytes([frame[at] ^ 1]) + frame[at + 1 :]
        assert len(aws_frames.split_frames(frame + damaged + frame)) == 1
        assert len(aws_frames.split_frames(frame + frame[:at])) == 1


def test_an_address_in_pieces_goes_from_a_stream_that_was_cut(sanitizer):
    frames = sanitized(sanitizer, providers.bedrock(stream=True)[1][:-5])
    text = "".join(json.loads(f.payload).get("delta", {}).get("text", "") for f in frames)
    assert text.startswith("I will write to ")
    assert text.endswith(" about it.")
    assert "lindqvist" not in text
    assert sanitizer.uninspected == 0


def test_it_goes_from_events_that_are_wrapped_in_base64(sanitizer):
    events = [json.dumps({"delta": {"text": piece}}) for piece in providers.pieces(TEXT)]
    chunks = [("chunk", {"bytes": b64encode(event.encode()).decode()}) for event in events]
    frames = sanitized(sanitizer, providers.aws_stream(*chunks))
    inner = [json.loads(b64decode(json.loads(frame.payload)["bytes"])) for frame in frames]
    text = "".join(event["delta"]["text"] for event in inner)
    assert ("@" in text, "lindqvist" in text) == (True, False)


def test_it_goes_from_a_header(sanitizer):
    header = FrameHeader(b":error-message", STRING, f"no access for {EMAIL}".encode())
    [frame] = sanitized(sanitizer, aws_frames.join_frames([Frame((header,), b"")]))
    assert frame.headers[":error-message"].startswith("no access for ")
    assert EMAIL not in frame.headers[":error-message"]


def test_binary_payloads_count_as_not_inspected(sanitizer):
    [frame] = sanitized(sanitizer, aws_frames.join_frames([Frame((), b"\xff\xd8")]))
    assert (frame.payload, sanitizer.uninspected) == (b"\xff\xd8", 1)
