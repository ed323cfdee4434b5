"""A vcrpy cassette: in YAML, with no tag but `!!binary`, or in JSON."""

import base64
import json
from collections import Counter
from collections.abc import Callable, Sequence
from http.client import responses
from typing import Any

import msgspec
import yaml

from tooltape.cassette.reader import Cassette
from tooltape.client.protocol import is_local
from tooltape.convert.extension import FIELD, Extension, Prolonged, extended, header_of
from tooltape.wire.message import Exchange, Message, Response

_Dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def export(
    cassette: Cassette,
    prolong: Callable[[Sequence[Exchange]], list[Prolonged]] | None = None,
    *,
    as_json: bool = False,
) -> tuple[bytes, list[str]]:
    """`prolong` moves the expiries of credentials, which vcrpy would play as they stand."""
    interactions: list[dict[str, Any]] = []
    failures: list[dict[str, Any]] = []
    reasons: Counter[str] = Counter()
    entries = extended(cassette)
    exchanges = [exchange for exchange, _ in entries]
    prolonged = prolong(exchanges) if prolong else [(exchange, {}) for exchange in exchanges]
    for (_, extension), (exchange, expiries) in zip(entries, prolonged, strict=True):
        extension.expiries = expiries
        reason = why_unplayable(exchange)
        if as_json and not reason and _has_binary(exchange):
            reason = "calls with a body that is not UTF-8, which vcrpy plays only from YAML"
        reasons.update([reason] if reason else [])
        (failures if reason else interactions).append(_interaction(exchange, extension, as_json))
    document = {
        "version": 1,
        "interactions": interactions,
        FIELD: {**header_of(cassette), "failures": failures},
    }
    notes = [f"{reason}, stand only under {FIELD}: {count:,}" for reason, count in reasons.items()]
    # ASCII, since vcrpy opens a cassette in the locale's encoding.
    if as_json:
        return json.dumps(document, indent=2).encode() + b"\n", notes
    text = yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=False)
    return text.encode(), notes


def why_unplayable(exchange: Exchange) -> str | None:
    if is_local(exchange.request.origin):
        return "calls that did not travel over HTTP, which vcrpy never sees"
    response = exchange.response
    # vcrpy would play a broken answer as a whole one. A client may leave a stream when it likes.
    is_cut = response and exchange.ending == "silence" and not response.is_event_stream
    if not response or is_cut or exchange.ending == "reset":
        return "failed calls, which vcrpy cannot play"
    return None


def response_fields(response: Response) -> dict[str, Any]:
    """As vcrpy holds an answer. A cassette keeps no Content-Length, and clients read it."""
    if response.body and not response.is_event_stream:
        response = response.with_header("Content-Length", str(len(response.body)))
    return {
        "status": {"code": response.status, "message": responses.get(response.status, "")},
        "headers": _grouped_headers(response),
        "body": {"string": response.body},
    }


def _interaction(exchange: Exchange, extension: Extension, as_json: bool) -> dict[str, Any]:
    request, response = exchange.request, exchange.response
    extension.request_headers = _lost_order(request)
    sent = {"method": request.method, "uri": request.url, "headers": _grouped_headers(request)}
    body = _body(request, as_json)
    interaction: dict[str, Any] = {"request": sent | {"body": body or None}}
    if response:
        extension.response_headers = _lost_order(response)
        body = _body(response, as_json)
        stored = body if isinstance(body, dict) else {"string": body}
        interaction["response"] = response_fields(response) | {"body": stored}
    return {**interaction, FIELD: msgspec.to_builtins(extension)}


def _grouped_headers(message: Message) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name, value in message.headers:
        groups.setdefault(name, []).append(value)
    return groups


def _lost_order(message: Message) -> tuple[str, ...]:
    """The order of the headers' names, if grouping loses it."""
    names = tuple(name for name, _ in message.headers)
    grouped = tuple(name for name, values in _grouped_headers(message).items() for _ in values)
    return () if names == grouped else names


def _has_binary(exchange: Exchange) -> bool:
    messages = (exchange.request, exchange.response)
    return any(isinstance(_body(message, False), bytes) for message in messages if message)


def _body(message: Message, as_json: bool) -> str | bytes | dict[str, str]:
    try:
        return message.body.decode()
    except UnicodeDecodeError:
        if as_json:
            return {"base64_string": base64.b64encode(message.body).decode()}
        return message.body
