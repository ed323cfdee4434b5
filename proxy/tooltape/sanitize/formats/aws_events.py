"""AWS's binary event streams, in which Bedrock sends a model's text."""

from base64 import b64decode, b64encode

from tooltape.sanitize.formats.editor import Editor
from tooltape.sanitize.formats.streams import edit_records
from tooltape.sanitize.place import NOWHERE
from tooltape.wire import aws_frames, jsontext
from tooltape.wire.aws_frames import Frame, FrameHeader
from tooltape.wire.message import Message


def edit_aws_events(editor: Editor, message: Message) -> bytes | None:
    """None unless the body is such a stream, of text. A cut frame cannot be read, so it goes."""
    if message.media_type != aws_frames.MEDIA_TYPE:
        return None
    frames = aws_frames.split_frames(message.body)
    try:
        texts = [_text_of(frame) for frame in frames]
    except ValueError:  # audio, say
        return None
    edited = [
        Frame(tuple(_edit_header(editor, h) for h in frame.headers), _payload(frame, text))
        for frame, text in zip(frames, edit_records(editor, texts), strict=True)
    ]
    return aws_frames.join_frames(edited) or None


def _envelope(frame: Frame) -> dict[str, str] | None:
    """InvokeModelWithResponseStream wraps each of the model's own events in base64."""
    value = jsontext.parse(frame.payload) if frame.kind == "chunk" else None
    return value if isinstance(value, dict) and isinstance(value.get("bytes"), str) else None


def _text_of(frame: Frame) -> str:
    envelope = _envelope(frame)
    return (b64decode(envelope["bytes"]) if envelope else frame.payload).decode()


def _payload(frame: Frame, text: str) -> bytes:
    if envelope := _envelope(frame):
        text = jsontext.dump(envelope | {"bytes": b64encode(text.encode()).decode()})
    return text.encode()


def _edit_header(editor: Editor, header: FrameHeader) -> FrameHeader:
    if header.type != aws_frames.STRING or header.name.endswith(b"-type"):
        return header
    place = editor.enter(NOWHERE, header.name.decode(errors="replace"))
    text = editor.value(place, header.value.decode(errors="replace"))
    return header._replace(value=text.encode())
