"""A model's answer as a list of JSON objects, whether it came whole or as a stream."""

from collections.abc import Callable
from typing import Any

from tooltape.tools.models.chat import Json, objects
from tooltape.wire import aws_frames, events, jsontext
from tooltape.wire.message import Response

JSON_LINES = "application/x-ndjson"


def records_of(response: Response) -> list[Json]:
    """An AWS event stands under its type, as boto3 shows it."""
    if response.media_type == aws_frames.MEDIA_TYPE:
        return [_record(frame) for frame in aws_frames.split_frames(response.body)]
    if response.is_event_stream:
        return objects(events.event_values(response.text() or ""))
    if response.media_type == JSON_LINES:
        return objects([jsontext.parse(line) for line in (response.text() or "").split("\n")])
    return objects(response.json())


def edit_each(response: Response, edit: Callable[[Json], None]) -> Response:
    """The answer after `edit` has changed each of its records in place."""

    def edited(value: Any) -> Any:
        for record in objects(value):
            edit(record)
        return value

    if response.media_type == aws_frames.MEDIA_TYPE:
        frames = [
            frame._replace(payload=jsontext.dump(edited(_record(frame))[frame.kind]).encode())
            for frame in aws_frames.split_frames(response.body)
        ]
        return response.with_body(aws_frames.join_frames(frames))
    if response.is_event_stream:
        return response.with_text(events.edit_json_events(response.text() or "", edited))
    if response.media_type == JSON_LINES:
        lines = (jsontext.dump(edited(record)) + "\n" for record in records_of(response))
        return response.with_text("".join(lines))
    return response.with_json(edited(response.json()))


def _record(frame: aws_frames.Frame) -> Json:
    value = jsontext.parse(frame.payload)
    return {frame.kind: value if isinstance(value, dict) else {"message": ""}}
