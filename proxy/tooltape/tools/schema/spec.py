"""A spec's operations, by route."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from tooltape.errors import bad_file
from tooltape.tools.routes import Route, literal, name_from_path
from tooltape.tools.schema.document import Document, read_published
from tooltape.tools.schema.operation import Operation
from tooltape.tools.schema.outline import as_dict, as_list
from tooltape.tools.schema.schemas import Converter
from tooltape.tools.schema.servers import base_urls

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")


class Spec:
    """An OpenAPI or Swagger file, as a list of operations."""

    def __init__(self, path: Path, data: Any) -> None:
        self.document = Document(path, data)
        self.bases: set[str] = set()
        """The URLs under which its operations are."""
        self.operations = list(self._read_operations())
        if not self.operations:
            raise bad_file(path, "this spec has no HTTP operations; check its 'paths'")

    def _read_operations(self) -> Iterator[Operation]:
        document, names = self.document, set()
        requests, answers = Converter(document, "readOnly"), Converter(document, "writeOnly")
        for path, given in as_dict(document.root.get("paths")).items():
            item = document.follow(given) if path.startswith("/") else {}
            for method in (key for key in item if key in _METHODS):
                definition = document.follow(item[method])
                first = str(definition.get("operationId") or name_from_path(method, path))
                name, number = first, 1
                while name in names:  # an entry in `tools` must never vouch for two operations
                    name = f"{first}_{(number := number + 1)}"
                names.add(name)
                bases = base_urls(document.root, item, definition)
                self.bases.update(bases)
                yield Operation(
                    name=name,
                    method=method.upper(),
                    path=path,
                    routes=self._routes(method.upper(), bases, path),
                    definition=definition,
                    shared_parameters=as_list(item.get("parameters")),
                    document=document,
                    requests=requests,
                    answers=answers,
                )

    def _routes(self, method: str, bases: list[str], path: str) -> dict[str, Route]:
        # Specs add a fragment to list one path twice.
        texts = [f"{method} {base}{literal(path.partition('#')[0])}" for base in bases]
        try:
            return {text: Route.parse(text) for text in texts}
        except ValueError:
            problem = f"no URL can be made for {path!r} from {bases}; check the servers"
            raise bad_file(self.document.path, problem) from None


def load_spec(path: Path) -> Spec:
    """Every case of an eval asks for the same specs."""
    return _load(path, path.absolute(), path.stat().st_mtime_ns if path.exists() else 0)


@lru_cache(maxsize=16)
def _load(path: Path, _absolute: Path, _modified: int) -> Spec:
    return Spec(path, read_published(path))
