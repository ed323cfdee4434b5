"""Text with its percent, backslash and entity escapes undone, and the way back."""

import html
import json
import re
from bisect import bisect_right
from urllib.parse import quote, unquote

STYLES = (
    re.compile(r"%[0-7][0-9A-Fa-f]|%[C-Fc-f][0-9A-Fa-f](?:%[89ABab][0-9A-Fa-f]){1,3}"),
    re.compile(r'\\u(?![Dd][89A-Fa-f])[0-9A-Fa-f]{4}|\\[nrt/"\\]'),
    re.compile(r"&(?:#[0-9]{1,6}|#[Xx][0-9A-Fa-f]{1,5}|amp|lt|gt|quot|apos|nbsp);"),
)
ANY_STYLE = re.compile("|".join(style.pattern for style in STYLES))


def _undo(escape: str) -> str:
    if escape[0] == "%":
        return unquote(escape)
    return html.unescape(escape) if escape[0] == "&" else str(json.loads(f'"{escape}"'))


class Unescaped:
    def __init__(self, raw: str, style: re.Pattern[str]) -> None:
        pieces, length, end = [], 0, 0
        self._offsets, self._raw_offsets = [0], [0]
        for escape in style.finditer(raw):
            pieces.append(raw[end : escape.start()] + _undo(escape[0]))
            length, end = length + len(pieces[-1]), escape.end()
            self._offsets.append(length)
            self._raw_offsets.append(end)
        self.text = "".join(pieces) + raw[end:]

    def raw_offset(self, offset: int) -> int:
        after = bisect_right(self._offsets, offset) - 1
        return self._raw_offsets[after] + offset - self._offsets[after]


def escaped_like(text: str, raw: str) -> str:
    if "\\" in raw:
        return json.dumps(text, ensure_ascii="\\u" in raw)[1:-1]
    return quote(text, "", errors="surrogateescape") if "%" in raw else text
