"""JSONPath (RFC 9535)."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator

if TYPE_CHECKING:
    from jsonpath_rfc9535 import JSONPathQuery


@cache
def compile_path(path: str) -> "JSONPathQuery":
    """Raises ValueError. The library is slow to import, and most projects have no JSONPath."""
    import jsonpath_rfc9535

    try:
        return jsonpath_rfc9535.compile(path)
    except jsonpath_rfc9535.JSONPathError as error:
        raise ValueError(
            f"'{path}' is not a JSONPath ({error}); write it like $.items[*].name"
        ) from error


def _checked(path: str) -> str:
    compile_path(path)
    return path


JsonPath = Annotated[str, AfterValidator(_checked)]


def find_slots(path: str, document: Any) -> Iterator[tuple[Any, str | int]]:
    """The container and key of each value that a JSONPath selects, the root aside."""
    for node in compile_path(path).find(document):
        if node.location:
            container = document
            for step in node.location[:-1]:
                container = container[step]
            yield container, node.location[-1]
