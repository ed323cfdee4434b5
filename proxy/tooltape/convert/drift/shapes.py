"""Compares the shape of recorded values with newer values or with a schema.

Only evidence counts: a null, an empty list or a field that comes and goes says nothing.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from tooltape.tools.schema.outline import Outline, outline
from tooltape.wire.fields import PLACEHOLDER, snake

Object = dict[str, Any]

# Ids, dates, addresses and paths, but not `line2` or `sha256`.
_DATA_KEY = re.compile(r"(?!(sha|md|crc|iso|base|utf|x)_?\d+)(\d|.*(\d{3}|\d[A-Z]|\w@|/|-\d))")
_CODE = re.compile(r"[A-Z]{3}|[a-z]{2}[-_][A-Z]{2}|.*\d.*")
_FREE_FORM = re.compile(r"(\w+_)?(metadata|labels|tags|headers|custom_fields|by_\w+)")
_TAGS = ("type", "kind", "object", "source", "__typename")


class ApiChange(NamedTuple):
    """One way in which a tool is no longer as recorded."""

    kind: str
    field: str = ""
    detail: str = ""


def _type_of(value: Any) -> str:
    for kind, name in ((bool, "boolean"), (str, "string"), (list, "array"), (dict, "object")):
        if isinstance(value, kind):
            return name
    return "number"


def _telling(values: Iterable[Any]) -> list[Any]:
    return [value for value in values if value not in (None, PLACEHOLDER, [], {})]


def _objects(values: list[Any]) -> list[Object]:
    return [value for value in values if isinstance(value, dict)]


def _items(values: list[Any]) -> list[Any]:
    return [item for value in values if isinstance(value, list) for item in value]


def _columns(objects: list[Object]) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {}
    for record in objects:
        for name, value in record.items():
            columns.setdefault(name, []).append(value)
    return columns


def _retyped(path: str, old: set[str], new: Iterable[str]) -> ApiChange:
    return ApiChange("retyped", path, f"{' or '.join(sorted(old))} -> {' or '.join(sorted(new))}")


def against_values(old: list[Any], new: list[Any], path: str = "result") -> Iterator[ApiChange]:
    is_whole_result = path == "result"
    old, new = _telling(old), _telling(new) or ([{}] if is_whole_result and {} in new else [])
    if not old or not new:
        return
    old_types, new_types = set(map(_type_of, old)), set(map(_type_of, new))
    if not old_types & new_types:
        yield _retyped(path, old_types, new_types)
    if _items(old):
        yield from against_values(_items(old), _items(new), f"{path}[]")
    if _objects(old) and _objects(new):
        for before, after in _by_variant(_objects(old), _objects(new), path):
            yield from _compare_objects(before, after, path)


def _by_variant(
    old: list[Object], new: list[Object], path: str
) -> list[tuple[list[Object], list[Object]]]:
    """Where a tag tells kinds of object apart, a kind is compared with its own."""
    for tag in filter(_is_tag, old[0]):
        if all(isinstance(record.get(tag), str) for record in old + new):
            if shared := {record[tag] for record in old} & {record[tag] for record in new}:
                return [
                    ([r for r in old if r[tag] == kind], [r for r in new if r[tag] == kind])
                    for kind in sorted(shared)
                ]
            if path.endswith(("[]", ".*")):  # members of other kinds; only what they share counts
                common = _columns(old).keys() & _columns(new).keys()
                old, new = ([{k: r[k] for k in r if k in common} for r in rs] for rs in (old, new))
                break
    return [(old, new)]


def _is_tag(name: str) -> bool:
    return name in _TAGS or snake(name).endswith(("_type", "_kind"))


def _compare_objects(old: list[Object], new: list[Object], path: str) -> Iterator[ApiChange]:
    before, after = _columns(old), _columns(new)
    if _FREE_FORM.fullmatch(snake(path.rpartition(".")[2])) or _is_map(before, after):
        data_keys = before.keys() | after.keys()
    else:
        data_keys = {name for name in before.keys() | after.keys() if _DATA_KEY.match(name)}
    yield from against_values(
        [value for name in data_keys for value in _objects(before.get(name, []))],
        [value for name in data_keys for value in _objects(after.get(name, []))],
        f"{path}.*",
    )
    for name in before | after:
        if name in before and name in after:
            if name not in data_keys:
                yield from against_values(before[name], after[name], f"{path}.{name}")
            elif not _objects(before[name]) or not _objects(after[name]):
                yield from against_values(before[name], after[name], f"{path}.*")
        elif name not in data_keys and _always_has(old if name in before else new, name):
            yield ApiChange("removed" if name in before else "added", f"{path}.{name}")


def _always_has(objects: list[Object], name: str) -> bool:
    """In `{"type": "card", "card": {...}}`, the field comes and goes with the tag."""
    is_always_there = all(name in r and name not in map(r.get, _TAGS) for r in objects)
    return is_always_there and bool(_telling(record[name] for record in objects))


def _is_map(before: dict[str, list[Any]], after: dict[str, list[Any]]) -> bool:
    """Whether the keys are data: all codes, or differing names over records that are alike."""
    if before and after and all(map(_CODE.fullmatch, before | after)):
        return True
    values = [value for side in (before, after) for column in side.values() for value in column]
    if before.keys() == after.keys() or max(len(before), len(after)) < 2:
        return False
    if len(_objects(values)) < len(values):
        return False
    return all(
        len({frozenset(value) for column in side.values() for value in column}) == 1
        for side in (before, after)
    )


def against_schema(
    old: list[Any], schema: Any, root: Any, path: str = "result"
) -> Iterator[ApiChange]:
    if not (old := _telling(old)):
        return
    level = outline(schema, root)
    allowed = {"number" if kind == "integer" else kind for kind in level.types or ()} - {"null"}
    if allowed and (refused := set(map(_type_of, old)) - allowed):
        yield _retyped(path, refused, allowed)
    yield from against_schema(_items(old), level.items, root, f"{path}[]")
    if _objects(old) and level.allows("object"):
        yield from _compare_with_properties(_columns(_objects(old)), level, root, path)


def _compare_with_properties(
    columns: dict[str, list[Any]], level: Outline, root: Any, path: str
) -> Iterator[ApiChange]:
    for name, values in columns.items():
        if name in level.properties:
            yield from against_schema(values, level.properties[name], root, f"{path}.{name}")
        elif level.others is not None:
            yield from against_schema(values, level.others, root, f"{path}.*")
        elif level.properties and _telling(values) and not _DATA_KEY.match(name):
            yield ApiChange("removed", f"{path}.{name}")
    for name in sorted(level.required - columns.keys()):
        yield ApiChange("added", f"{path}.{name}")
