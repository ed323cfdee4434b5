"""The values in a trace: JSON, JSON inside strings, or Python reprs, whole or not."""

import ast
import datetime
import json
import re
import warnings
from contextlib import suppress
from enum import Enum
from typing import Any

from pydantic_core import from_json


class _Absent(Enum):
    ABSENT = "absent"


ABSENT: Any = _Absent.ABSENT
"""What the trace does not hold. `None` is a value that a tool can return."""

_REPR = re.compile(r"[{\[(]|[A-Z]\w*\(\w+=")
_MESSAGE_TEXT = re.compile(r"content=(.*?)(?: name=('[^']*'))?(?: id='[^']*')? tool_call_id=", re.S)
_OPENS_DATA = re.compile(r"""\s*"?(\[\s*)*(\{\s*\\*["']|\[\s*(\\*["']|-?[\d.]+,))""")
_OPENS_OBJECT = re.compile(r"\s*(\[\s*)*[A-Z]\w*\(\w+=")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*+(?:'|\\?\Z)|"(?:[^"\\]|\\.)*+(?:"|\\?\Z)""", re.S)
_MEMBER = re.compile(rf"({_QUOTED.pattern})|<\w+\.\w+: (-?\d+|'[^'\\]*')>", re.S)
"""An enum's member, such as `<Status.PAID: 'paid'>`, outside any string."""
_CUT = re.compile(
    r"[\[<(](\.\.\. ?)?(\w+ ){0,2}truncated\b[^\n]{0,80}[\]>)]|(\.\.\.|…) ?truncated"
    r"|\[\d+ more (char|byte)|\btruncated(\.\.\.|…)",
    re.IGNORECASE,
)
_HIDDEN = re.compile(
    r"__REDACTED__|[\[<](redacted|masked|filtered|hidden)\b[^\n]{0,40}[\]>]|\[Scrubbed due to"
    r"|<not serializable|<non-serializable|@@@langfuseMedia:|^(redacted|\*{3,})$",
    re.IGNORECASE,
)


def first(fields: dict[str, Any], *names: str, default: Any = ABSENT) -> Any:
    """The first of these fields that holds something."""
    return next((fields[name] for name in names if fields.get(name) is not None), default)


def label(fields: dict[str, Any], *names: str) -> str:
    """The first of these fields that holds a name or an id."""
    return next((str(v) for n in names if (v := fields.get(n)) and isinstance(v, str | int)), "")


def mapping(value: Any) -> dict[str, Any]:
    value = decode(value)
    return value if isinstance(value, dict) else {}


def decode(value: Any) -> Any:
    """The object or list that a text spells. Other text stays text: `714` may be either."""
    while isinstance(value, str):
        text = value.strip()
        if text.startswith(("{", "[", '"')):
            with suppress(ValueError, RecursionError):
                value = json.loads(text, strict=False, parse_constant=str)
                continue
        if text.startswith("content=") and (message := _MESSAGE_TEXT.match(text)):
            status = "error" if text.endswith("status='error'") else "success"
            text = f"dict(type='tool', tool_call_id='', status='{status}', content={message[1]})"
        elif not _REPR.match(text):
            break
        with suppress(ValueError, SyntaxError, RecursionError, MemoryError):
            with warnings.catch_warnings(action="ignore"):  # a warning would quote the text
                parsed = _literal(ast.parse(_MEMBER.sub(r"\1\2", text), mode="eval").body)
            if isinstance(parsed, dict | list):
                return parsed
        break
    return value


def _literal(node: ast.expr | None) -> Any:
    """Nothing is run: `Order(id=7)` is read as its fields, and `Decimal('1.5')` as its text."""
    match node:
        case ast.Constant(value=str() | int() | float() | None as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_literal(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            return {str(_literal(k)): _literal(v) for k, v in zip(keys, values, strict=True)}
        case ast.Call(func=ast.Name(), args=[], keywords=[_, *_] as fields):
            return {str(field.arg): _literal(field.value) for field in fields}
        case ast.Call(func=ast.Name(id="Decimal" | "UUID"), args=[only], keywords=[]):
            return _literal(only)
        case ast.Call(func=ast.Attribute(value=ast.Name(id="datetime"), attr=kind)):
            return _moment(kind, node) or ast.unparse(node)
    raise ValueError


def _moment(kind: str, call: ast.Call) -> str | None:
    """In ISO 8601, as JSON would have it, if it is in UTC or in no zone."""
    zone = ", ".join(map(ast.unparse, call.keywords))
    is_utc = re.fullmatch(r"tzinfo=(datetime\.timezone\.utc|TzInfo\((UTC|0)\)|tzutc\(\))", zone)
    if kind in ("datetime", "date", "time") and (is_utc or not zone):
        with suppress(ValueError, TypeError, OverflowError):
            moment = getattr(datetime, kind)(*map(_literal, call.args))
            return f"{moment.isoformat()}{'+00:00' if is_utc else ''}"
    return None


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def flaw_of(value: Any) -> str:
    """Why a decoded value is not whole, or nothing."""
    if value is ABSENT:
        return "left out"
    return "cut short" if is_cut_data(value) else _marked(value)


def is_cut_data(value: Any) -> bool:
    """Whether a decoded value is the start of an object or a list."""
    if isinstance(value, str) and _OPENS_OBJECT.match(value):
        bare = _QUOTED.sub("", value)
        return sum(map(bare.count, "([{")) > sum(map(bare.count, ")]}"))
    if not (isinstance(value, str) and _OPENS_DATA.match(value)):
        return False
    opened, closed = (sum(map(value.count, brackets)) for brackets in ("{[", "}]"))
    return opened > closed


def whole_part(value: Any, *, at_limit: bool = False) -> Any:
    """Of data that was cut, the fields before the cut. Half an address would pass the sanitizer."""
    if not is_cut_data(value):
        return None if value is ABSENT else without_cut_words(value, at_limit=at_limit)
    try:
        return from_json(value, allow_partial=True)
    except (ValueError, TypeError):
        return None


def without_cut_words(value: Any, *, at_limit: bool = False) -> Any:
    """Less the word on each side of a truncation mark, and the last one of text `at_limit`."""
    if isinstance(value, dict):
        return {name: without_cut_words(item) for name, item in value.items()}
    if isinstance(value, list):
        return [without_cut_words(item) for item in value]
    if not isinstance(value, str):
        return value
    pieces = _CUT.sub("\0", value).split("\0") if _CUT.search(value) else [value]
    for number in range(1, len(pieces)):
        pieces[number - 1] = _less_first_word(pieces[number - 1][::-1])[::-1]
        pieces[number] = _less_first_word(pieces[number])
    text = "[truncated]".join(pieces)
    is_in_word = at_limit and not (text[-1:].isspace() and text[-2:-1].isalpha())
    return _less_first_word(text[::-1])[::-1] if is_in_word else text


def _less_first_word(text: str) -> str:
    """A card or a telephone number is one word, though it has spaces."""
    return re.sub(r"\A[\s.…]*\S*(?:(?<=[\d()])(?: [\d()+.-]+)+)?", "", text)


def _marked(value: Any) -> str:
    if isinstance(value, str):
        return "cut short" if _CUT.search(value) else "redacted" if _HIDDEN.search(value) else ""
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return next(filter(None, map(_marked, items)), "")
