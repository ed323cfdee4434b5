"""JSON that survives a round trip: key order, number text and, where it can, layout."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal, InvalidOperation
from typing import Any, Final, Self

import msgspec

NOT_JSON: Final = object()

_INDENT = re.compile(r"\s*[\[{]\r?\n( +)")
_SPACED = re.compile(r'\s*(?:[\[{]*"(?:[^"\\]|\\.)*+"[:,] |\[+[-\w.]+, )')
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
_ESCAPE = re.compile(rb"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(?P<lone>\\u[dD][89a-fA-F]\w\w)|\\.")
_OPENING = re.compile(r"\s*[\[{]")


class Number(float):
    """A float that remembers its spelling, so that `19.90` and `1e1000` come back as they were."""

    __slots__ = ("text",)
    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = str(text)
        return number

    def __repr__(self) -> str:
        return self.text

    def __getnewargs__(self) -> tuple[str]:  # type: ignore[override]
        return (self.text,)


def _as_spelled(number: Number) -> msgspec.Raw:
    return msgspec.Raw(number.text)


def _by_value(number: Number) -> object:
    try:
        exact = Decimal(number.text)
    except InvalidOperation:  # an exponent beyond any arithmetic
        return _as_spelled(number)
    if number.is_integer() and abs(number) < 1e30 and exact == int(exact):
        return int(exact)
    mantissa, _, exponent = f"{exact:e}".partition("e")
    return msgspec.Raw(f"{mantissa.rstrip('0').rstrip('.')}e{exponent}")


_decoder = msgspec.json.Decoder(float_hook=Number)
encoder = msgspec.json.Encoder(enc_hook=_as_spelled)
_canonical_encoder = msgspec.json.Encoder(enc_hook=_by_value, order="sorted")


def parse(text: str | bytes) -> Any:
    """The value of a JSON text, or NOT_JSON."""
    try:
        return _decoder.decode(text)
    except (msgspec.DecodeError, UnicodeError):
        return NOT_JSON


def without_lone_surrogates(body: bytes) -> bytes:
    """Half an emoji, as cut by JavaScript, would hide a whole body's fields from the sanitizer."""
    if not _SURROGATE.search(body) or parse(body) is not NOT_JSON:
        return body
    mended = _ESCAPE.sub(lambda escape: rb"\ufffd" if escape["lone"] else escape[0], body)
    return body if parse(mended) is NOT_JSON else mended


def parse_container(text: str) -> Any:
    """The object or array that a text spells, or None."""
    if not _OPENING.match(text):
        return None
    value = parse(str(text))  # msgspec refuses a subclass, such as the one that `scan` uses
    if value is NOT_JSON and "\\u" in text:
        value = parse(without_lone_surrogates(text.encode(errors="surrogatepass")))
    return None if value is NOT_JSON else value


def repeats_a_key(text: str) -> bool:
    """Of two equal keys, some parsers keep the first and some the last."""
    repeats = []

    def note(pairs: list[tuple[str, Any]]) -> None:
        repeats.append(len(dict(pairs)) < len(pairs))

    try:
        json.loads(text.removeprefix("\ufeff"), object_pairs_hook=note, parse_int=str)
    except ValueError:
        return False
    except RecursionError:  # too deep to tell
        return True
    return any(repeats)


def dump(value: Any) -> str:
    return encoder.encode(value).decode()


def indented(value: Any) -> bytes:
    """As a file or a terminal has it."""
    return msgspec.json.format(encoder.encode(value)) + b"\n"


def canonical(value: Any) -> bytes:
    """Equal for two parsed values exactly when only key order and number spelling differ."""
    return _canonical_encoder.encode(value)


def indent_of(text: str) -> int:
    """The layout of a JSON text in msgspec's terms: -1 compact, 0 spaced, or the indent."""
    if indented := _INDENT.match(text):
        return len(indented[1])
    return 0 if _SPACED.match(text) else -1


def dump_like(value: Any, model: str) -> str:
    """Lay out a value as `model` is, since agents paste an answer's text into their prompts."""
    text = msgspec.json.format(dump(value), indent=indent_of(model))
    if model.isascii() and "\\u" in model:
        text = _NON_ASCII.sub(lambda run: json.dumps(run[0])[1:-1], text)
    return text + model[len(model.rstrip()) :]


def leaves(
    value: Any, path: tuple[str | int, ...] = ()
) -> Iterator[tuple[tuple[str | int, ...], Any]]:
    """Each scalar and empty container in a value, with the keys and indexes that lead to it."""
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from leaves(item, (*path, key))
    elif isinstance(value, list) and value:
        for index, item in enumerate(value):
            yield from leaves(item, (*path, index))
    else:
        yield path, value


def dotted(path: tuple[str | int, ...]) -> str:
    """A path from `leaves` as people write it: `items[0].sku`."""
    return "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in path).removeprefix(".")
