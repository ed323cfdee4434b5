"""The agent's words in a service's response: JSON, plain text, or a stream of either."""

import json
from contextlib import suppress
from typing import Any

from tooltape.errors import TooltapeError
from tooltape.wire import jsontext
from tooltape.wire.events import data_of, split_events
from tooltape.wire.jsonpath import compile_path

_OPENAI_PATHS = ("$.choices[0].message.content", "$.choices[0].delta.content")


class ServiceFailedError(Exception):
    """The agent failed a turn. The message quotes nothing of it; `detail` may."""

    def __init__(self, problem: str, detail: str = "") -> None:
        super().__init__(problem)
        self.detail = detail


def decoded(body: bytes, charset: str | None) -> str:
    try:
        return body.decode(charset or "utf-8", errors="replace")
    except (LookupError, ValueError):  # no such codec, or one that is not for text
        return body.decode(errors="replace")


def answer_in(body: str, content_type: str, path: str | None) -> str:
    """The pieces of a stream are joined as they come."""
    from jsonpath_rfc9535 import JSONPathRecursionError  # slow, and only a service needs it

    read = _events if content_type == "text/event-stream" else _documents
    try:
        return _words_in(read(body.removeprefix("\ufeff")), path)
    except (RecursionError, JSONPathRecursionError):
        raise TooltapeError("the service's answer is nested too deep to read") from None


def _words_in(documents: list[Any], path: str | None) -> str:
    if not any(isinstance(document, dict | list) for document in documents):
        return "".join(map(_as_text, documents))
    queries = [compile_path(each) for each in ([path] if path else _OPENAI_PATHS)]
    found = []
    for document in (each for each in documents if isinstance(each, dict | list)):
        values = [node.value for query in queries for node in query.find(document)]
        if isinstance(document, dict) and document.get("error") and not any(values):
            raise ServiceFailedError("the service answered with an error", jsontext.dump(document))
        if values:
            found.append("\n".join(map(_as_text, values)))
    if found:
        return "".join(found)
    match documents:
        case [dict(only)] if not path and [type(value) for value in only.values()] == [str]:
            return str(*only.values())
    keys = dict.fromkeys(key for each in documents if isinstance(each, dict) for key in each)
    problem = f"{path} selects nothing in" if path else "no text was found in"
    raise TooltapeError(
        f"agent.answer: {problem} the service's answer, whose keys are {list(keys)[:10]}; "
        "give the JSONPath of its words, such as $.reply"
    )


def _events(body: str) -> list[Any]:
    documents = []
    for event in split_events(body):
        data = data_of(event)
        if any(line.replace(" ", "") == "event:error" for line in event.splitlines()):
            raise ServiceFailedError("the service's stream ended in an error", data or "")
        if data is not None and data != "[DONE]":
            value = _parsed(data)
            documents.append(value if isinstance(value, dict | str) else data)
    return documents


def _documents(body: str) -> list[Any]:
    if isinstance(whole := _parsed(body), dict | list | str):
        return [whole]
    lines = []
    for line in filter(str.strip, body.split("\n")):
        if not isinstance(document := _parsed(line), dict):
            return [body]
        lines.append(document)
    return lines


def _parsed(text: str) -> Any:
    """Also with Python's NaN or JavaScript's half an emoji, or all fields would pass for words."""
    if (value := jsontext.parse(text)) is jsontext.NOT_JSON:
        with suppress(ValueError):
            strict = json.dumps(json.loads(text, parse_constant=lambda _: None))
            return jsontext.parse(jsontext.without_lone_surrogates(strict.encode()))
    return value


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else jsontext.dump(value)
