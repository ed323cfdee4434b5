"""The agent's words in a service's response: JSON, plain text, or a stream of either."""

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


def answer_in(body: str, content_type: str, path: str | None) -> str:
    """The pieces of a stream are joined as they come."""
    is_events = content_type == "text/event-stream"
    documents = _events(body) if is_events else _documents(body)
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
            value = jsontext.parse(data)
            documents.append(value if isinstance(value, dict | str) else data)
    return documents


def _documents(body: str) -> list[Any]:
    if isinstance(whole := jsontext.parse(body), dict | list | str):
        return [whole]
    lines = [jsontext.parse(line) for line in body.split("\n") if line.strip()]
    return lines if all(isinstance(line, dict) for line in lines) else [body]


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else jsontext.dump(value)
