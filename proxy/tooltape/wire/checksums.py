"""An answer's checksums of its own body. Only their names are kept; each delivery makes them anew.

    Content-MD5: Q2hl...          ->   x-tooltape-checksums: content-md5,digest:sha-256
    Digest: sha-256=X48E...

A stored value would betray the original body, and go stale with each later edit of it.
"""

import base64
import hashlib
import zlib
from collections.abc import Callable, Iterator
from functools import cache, partial

from tooltape.wire.message import Response

_NOTE = "x-tooltape-checksums"
_LONGEST_SLOW_CONTENT = 2**20


def hashed(name: str, content: bytes) -> bytes:
    return hashlib.new(name, content, usedforsecurity=False).digest()


@cache
def _crc_table(polynomial: int) -> list[int]:
    table = list(range(256))
    for _ in range(8):
        table = [entry >> 1 ^ (polynomial if entry & 1 else 0) for entry in table]
    return table


def _crc(polynomial: int, size: int, content: bytes) -> bytes:
    """For those that the standard library lacks. Empty if it would take too long."""
    if len(content) > _LONGEST_SLOW_CONTENT:
        return b""
    table, ones = _crc_table(polynomial), (1 << 8 * size) - 1
    crc = ones
    for byte in content:
        crc = table[(crc ^ byte) & 0xFF] ^ crc >> 8
    return (crc ^ ones).to_bytes(size)


ALGORITHMS: dict[str, Callable[[bytes], bytes]] = {
    **{name: partial(hashed, name) for name in ("md5", "sha1", "sha256", "sha384", "sha512")},
    "crc32": lambda content: zlib.crc32(content).to_bytes(4),
    "crc32c": partial(_crc, 0x82F63B78, 4),
    "crc64nvme": partial(_crc, 0x9A6C9329AC4BC9B5, 8),
}
_OF_ONE = {"content-md5": "md5", "x-amz-crc32": "crc32"} | {
    f"x-amz-checksum-{name}": name for name in ALGORITHMS
}
_OF_SEVERAL = {"digest": "{}", "x-goog-hash": "{}", "content-digest": ":{}:", "repr-digest": ":{}:"}
HEADERS = frozenset({*_OF_ONE, *_OF_SEVERAL})


def _algorithm(label: str) -> Callable[[bytes], bytes] | None:
    return ALGORITHMS.get("sha1" if label.lower() == "sha" else label.lower().replace("-", ""))


def _names(response: Response) -> Iterator[str]:
    for spelled, value in response.headers:
        if (name := spelled.lower()) in _OF_SEVERAL:
            labels = (each.partition("=")[0].strip() for each in value.split(","))
            yield from (f"{name}:{label}" for label in labels if _algorithm(label))
        elif name in _OF_ONE and "-" not in value:  # "...-3" is S3's checksum of three checksums
            yield f"{name}:hex" if name == "content-md5" and len(value) == 32 else name


def noted(response: Response) -> Response:
    names = ",".join(dict.fromkeys(_names(response)))
    return response.without_headers(HEADERS).with_header(_NOTE, names) if names else response


def renewed(response: Response) -> Response:
    """A range gets none, as most of them speak of the whole file."""
    if (note := response.header(_NOTE)) is None:
        return response
    values: dict[str, list[str]] = {}
    for entry in dict.fromkeys(note.split(",")) if response.status != 206 else ():
        name, _, label = entry.partition(":")
        algorithm = _algorithm(_OF_ONE.get(name, label)) if name in HEADERS else None
        if not (algorithm and (digest := algorithm(response.body))):
            continue
        text = digest.hex() if label == "hex" else base64.b64encode(digest).decode()
        if name in _OF_SEVERAL:
            text = f"{label}={_OF_SEVERAL[name].format(text)}"
        values.setdefault(name, []).append(
            str(int.from_bytes(digest)) if name == "x-amz-crc32" else text
        )
    made = ((name, ", ".join(each)) for name, each in values.items())
    return response.with_headers((*response.without_headers({_NOTE}).headers, *made))
