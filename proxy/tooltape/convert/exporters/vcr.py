"""A vcrpy cassette in YAML, with no tag but `!!binary`."""

from http.client import responses
from typing import Any

import msgspec
import yaml

from tooltape.cassette.reader import Cassette
from tooltape.convert.extension import FIELD, Extension, extended, header_of
from tooltape.wire.message import Exchange, Message

_Dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def export(cassette: Cassette) -> tuple[bytes, list[str]]:
    interactions: list[dict[str, Any]] = []
    failures: list[dict[str, Any]] = []
    for exchange, extension in extended(cassette):
        # vcrpy would play a broken answer as a whole one.
        failed = not exchange.response or exchange.ending == "reset"
        (failures if failed else interactions).append(_interaction(exchange, extension))
    document = {
        "version": 1,
        "interactions": interactions,
        FIELD: {**header_of(cassette), "failures": failures},
    }
    note = f"failed calls, which vcrpy cannot play, stand only under {FIELD}: {len(failures):,}"
    # ASCII, since vcrpy opens a cassette in the locale's encoding.
    text = yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=False)
    return text.encode(), [note] if failures else []


def _interaction(exchange: Exchange, extension: Extension) -> dict[str, Any]:
    request, response = exchange.request, exchange.response
    headers, extension.request_headers = _grouped_headers(request)
    sent = {"method": request.method, "uri": request.url, "headers": headers}
    interaction: dict[str, Any] = {"request": sent | {"body": _body(request) or None}}
    if response:
        headers, extension.response_headers = _grouped_headers(response)
        interaction["response"] = {
            "status": {"code": response.status, "message": responses.get(response.status, "")},
            "headers": headers,
            "body": {"string": _body(response)},
        }
    return {**interaction, FIELD: msgspec.to_builtins(extension)}


def _grouped_headers(message: Message) -> tuple[dict[str, list[str]], tuple[str, ...]]:
    """The values by name, and the order of the names if grouping loses it."""
    groups: dict[str, list[str]] = {}
    for name, value in message.headers:
        groups.setdefault(name, []).append(value)
    names = tuple(name for name, _ in message.headers)
    is_kept = names == tuple(name for name, values in groups.items() for _ in values)
    return groups, () if is_kept else names


def _body(message: Message) -> str | bytes:
    try:
        return message.body.decode()
    except UnicodeDecodeError:
        return message.body
