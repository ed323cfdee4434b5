"""A file of labels: answers whose right verdict is known."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, RootModel, ValidationError

from tooltape import jsonlines
from tooltape.config_files import Many, Settings, read_document, read_settings
from tooltape.errors import bad_file
from tooltape.wire import jsontext

_SPELLINGS = dict.fromkeys(("true", "yes", "1"), "pass")
_SPELLINGS |= dict.fromkeys(("false", "no", "0"), "fail")


def _spelled(label: Any) -> str:
    word = str(label).lower()
    return _SPELLINGS.get(word, word)


class Label(Settings):
    """An answer whose right verdict on one criterion is known."""

    id: str = ""
    """By default its place in the file, from 1."""
    criterion: str
    """As it would stand in a rubric."""
    answer: str
    """The agent's."""
    label: Annotated[Literal["pass", "fail"], BeforeValidator(_spelled)]
    """The right verdict."""
    instruction: Many[str] = []
    """What the agent was told."""
    context: dict[str, Any] = {}
    """As in a case."""
    calls: list[dict[str, Any]] = []
    """Each with a `tool`, its `arguments` and its `result`."""


def read_labels(path: Path) -> list[Label]:
    if path.suffix.lower() == ".jsonl":
        labels = [_from_line(path, *line) for line in jsonlines.numbered_lines(path)]
    else:
        labels = read_settings(path, RootModel[list[Label]]).root if read_document(path) else []
    if not labels:
        raise bad_file(path, "it is empty; list labels with a criterion, answer and label")
    return [
        label.model_copy(update={"id": label.id or str(place)})
        for place, label in enumerate(labels, 1)
    ]


def _from_line(path: Path, number: int, line: bytes) -> Label:
    if not isinstance(fields := jsontext.parse(line), dict):
        raise bad_file(path, "not a JSON object; give each label one line", number)
    try:
        return Label.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        problem = ": ".join([*map(str, first["loc"]), first["msg"]])
        raise bad_file(path, problem, number) from None
