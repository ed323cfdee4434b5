"""YAML as plain data. A tag never names a class here: a tagged node is just what it holds."""

from typing import Any

import yaml

from tooltape.wire.yaml_limits import Limited

_YAML = "tag:yaml.org,2002:"


class _Loader(Limited, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    pass


def _untagged(loader: Any, tag: str, node: yaml.Node) -> Any:
    if isinstance(node, yaml.ScalarNode):
        is_binary = tag.endswith(("!binary", "python/bytes"))
        return loader.construct_yaml_binary(node) if is_binary else node.value
    is_call = "python/object/" in tag
    if isinstance(node, yaml.SequenceNode):
        items = loader.construct_sequence(node, deep=True)
        if tag.endswith(".bytearray") and items[1:] == ["latin-1"]:
            return str(items[0]).encode("latin-1")
        return items[0] if is_call and len(items) == 1 else items
    fields = loader.construct_mapping(node, deep=True)
    if is_call:  # a pickled container, such as BytesIO, an iterator or a kind of dict
        content = fields.get("dictitems") or fields.get("args") or fields.get("state")
        return content[0] if isinstance(content, list) else content
    return fields


_Loader.add_multi_constructor("", _untagged)
for _name in ("timestamp", "value"):  # JSON has no dates, and `=` is text
    _Loader.add_constructor(_YAML + _name, yaml.SafeLoader.construct_yaml_str)


def load(data: bytes) -> Any:
    return yaml.load(data, _Loader)
