"""Reads the labelled samples.

A file is a YAML list. A sample has `about`, and either `text` or `json`, the latter with the `path`
that gave it. Labels stand inline:

    text: "Hi, it's ⟦name:Ana Reyes⟧. My ⟦keep:Morgan Stanley⟧ card, password ⟦secret:pw%8⟧"
    json: {"owner": "⟦name:Ana Reyes⟧", "lat": "#⟦coordinates:48.8584⟧", "plan": "Team"}

`keep` marks harmless text that looks personal. In a payload, each text value with no label is
harmless too. `either` marks what counts for neither side. `%8` in a secret becomes eight random
characters, so no file holds a credential. A leading `#` makes the value a number.
"""

import json
import re
import string
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import yaml

_LABEL = re.compile(r"⟦(\w+):([^⟦⟧]+)⟧")
_RANDOM = re.compile(r"%(\d+)")
KEEP, EITHER, UNLABELLED = "keep", "either", "unlabelled"


@dataclass(frozen=True)
class Leaf:
    """One value of a sample, without its markup."""

    value: Any
    labels: list[tuple[str, str]]
    between: list[str]
    """The text around the labels."""


@dataclass(frozen=True)
class Sample:
    about: str
    is_prose: bool
    path: str
    body: Any
    leaves: list[Leaf]


def leaves_of(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from leaves_of(member)
    else:
        yield value


def read_samples(folder: Path) -> Iterator[Sample]:
    for file in sorted(folder.glob("*.yaml")):
        for entry in yaml.safe_load(file.read_bytes()):
            leaves: list[Leaf] = []
            marked = {"text": entry["text"]} if "text" in entry else entry["json"]
            marked = json.loads(json.dumps(marked, default=str))  # YAML reads dates
            body = _unmarked(marked, leaves, Random(entry["about"]))
            about = f"{file.name}: {entry['about']}"
            yield Sample(about, "text" in entry, entry.get("path", "/v1/items/1"), body, leaves)


def _unmarked(value: Any, leaves: list[Leaf], random: Random) -> Any:
    if isinstance(value, dict):
        return {key: _unmarked(member, leaves, random) for key, member in value.items()}
    if isinstance(value, list):
        return [_unmarked(member, leaves, random) for member in value]
    leaves.append(_leaf(value, random) if isinstance(value, str) else Leaf(value, [], []))
    return leaves[-1].value


def _leaf(marked: str, random: Random) -> Leaf:
    labels = []

    def drawn(length: re.Match[str]) -> str:
        return "".join(random.choices(string.ascii_letters + string.digits, k=int(length[1])))

    def take(label: re.Match[str]) -> str:
        kind, text = label.groups()
        labels.append((kind, _RANDOM.sub(drawn, text) if kind == "secret" else text))
        return labels[-1][1]

    text = _LABEL.sub(take, marked)
    if marked.startswith("#⟦") and _LABEL.fullmatch(marked, 1):
        return Leaf(json.loads(text[1:]), labels, [])
    return Leaf(text, labels, _LABEL.split(marked)[::3])
