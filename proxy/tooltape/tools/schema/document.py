"""Reads an API description and the files beside it that it refers to. Nothing is fetched."""

import json
import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import yaml

from tooltape.config_files import Loader, read_document
from tooltape.errors import bad_file
from tooltape.tools.schema.outline import as_dict, at_pointer
from tooltape.wire.yaml_limits import Limited, YamlLimitError

_LOCAL_FILE = re.compile(r"(?!//)[^:]+\.(json|ya?ml)", re.IGNORECASE)


class _FastLoader(Limited, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Specs run to megabytes, which take the loader of handwritten files many seconds."""

    yaml_implicit_resolvers = Loader.yaml_implicit_resolvers

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[str, Any]:
        """Keys stay text, as in `200:`."""
        self.flatten_mapping(node)
        return {key.value: self.construct_object(value, deep) for key, value in node.value}


def read_published(path: Path) -> Any:
    """The data of a JSON or YAML file that a program may have written, however large."""
    try:
        content = path.read_bytes()
        try:
            return json.loads(content)
        except json.JSONDecodeError as error:
            if path.suffix.lower() == ".json":
                problem = f"not valid JSON: {error.msg}; mend it, or get the file again"
                raise bad_file(path, problem, error.lineno) from None
        return yaml.load(content, _FastLoader)
    except YamlLimitError as error:
        raise bad_file(path, str(error), error.line) from error
    except (OSError, yaml.YAMLError, ValueError, TypeError, LookupError, RecursionError):
        return read_document(path)  # slow, but it explains what is wrong


def is_spec(data: Any) -> bool:
    """tooltape.yaml has an `openapi` key too, but no version under it."""
    version = as_dict(data).get("openapi") or as_dict(data).get("swagger")
    return re.fullmatch(r"[23](\.[\w.-]+)?", str(version)) is not None


class Document:
    """A spec's data, with each `$ref` tied to its file."""

    def __init__(self, path: Path, data: Any) -> None:
        if not is_spec(data):
            problem = (
                "not an OpenAPI 3 or Swagger 2 spec; it needs 'openapi: 3.x' or 'swagger: 2.0'"
            )
            raise bad_file(path, problem)
        self.path = path
        self.root: dict[str, Any] = data
        self._files: dict[str, Any] = {}
        self._link(Path(os.path.abspath(path)), data)

    def _link(self, path: Path, data: Any) -> None:
        """Make each `$ref` name its file in full, and read those files."""
        self._files[str(path)] = data
        waiting: list[Any] = [[data]]
        references = {}
        while waiting:
            node = waiting.pop()
            if isinstance(node, dict) and isinstance(node.get("$ref"), str):
                references[id(node)] = node
            values = node.values() if isinstance(node, dict) else node
            waiting += [value for value in values if isinstance(value, dict | list)]
        for node in references.values():
            name, _, pointer = node["$ref"].partition("#")
            if name and not _LOCAL_FILE.fullmatch(name):
                continue
            target = os.path.normpath(path.parent / unquote(name)) if name else str(path)
            if target not in self._files:
                if not os.path.isfile(target):
                    raise bad_file(path, f"a $ref names '{name}', which is missing; add it")
                self._link(Path(target), read_published(Path(target)))
            node["$ref"] = f"{target}#{pointer}"

    def target(self, reference: str) -> Any:
        """None for what is missing or remote."""
        file, _, pointer = reference.rpartition("#")
        return at_pointer(self._files.get(file), pointer)

    def follow(self, node: Any) -> dict[str, Any]:
        """The object itself, where a `$ref` stands for it."""
        seen = set()
        while isinstance(reference := as_dict(node).get("$ref"), str) and reference not in seen:
            seen.add(reference)
            node = self.target(reference)
        return as_dict(node)
