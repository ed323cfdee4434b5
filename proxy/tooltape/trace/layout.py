"""Which fields of a step may repeat those of an earlier one."""

from typing import Final

import msgspec

from tooltape.jsonlines.folding import Layout, Sent


class _Heading(msgspec.Struct):
    index: int


_heading_decoder = msgspec.json.Decoder(_Heading)


def _sent(line: bytes) -> Sent | None:
    if line.find(b"[", 0, line.find(b',"result":')) < 0 and b'"messages":[' not in line:
        return None
    return Sent(_heading_decoder.decode(line).index, "")


LAYOUT: Final = Layout((("arguments",), ("messages",)), _sent)
