"""How a cassette or a trace stores a conversation's repeated beginning once.

Each call to a model resends the earlier messages. A *folded* line has a *repeat* in their place:

    {"order":0, ... "messages":[A,B]}
    {"order":2, ... "messages":[{"$repeats":0,"items":[0,2], ...},C,D],"folded":1}
    {"order":4, ... "messages":[{"$repeats":2,"items":[0,4], ...},E,F],"folded":1}

A repeat names an earlier line, its *base*, and a list or a text in it. Putting those bytes in its
place and dropping `folded` gives the *whole* line, just as version 1 wrote it. Without `folded`,
whatever looks like a repeat is data.

Its `check` covers what the base itself spells out there, but not the checks of the base's own
repeats. So every link of a chain is checked, and yet a change to C touches two lines and not all.
"""

import hashlib
import re
from typing import Annotated, Final

import msgspec
from msgspec import Meta, Raw, Struct

from tooltape.wire import jsontext

MOST_EXPANSION: Final = 1000
"""Up to any line, a file's repeats stand for at most this many times its own bytes."""
DEEPEST: Final = 8

Keys = tuple[str | int, ...]
"""The keys and indexes that lead to a value."""
_Position = Annotated[int, Meta(ge=0)]

SIGN: Final = b'"$repeats"'
REPEAT: Final = re.compile(rb'\{\s*+"\$repeats"\s*+:(?:[^"{}]|"(?:[^"\\]|\\.)*+")*+\}')
"""Only for valid JSON, where it cannot match inside a text."""
_CHECK = re.compile(rb',\s*+"check"\s*+:\s*+"\w*+"')
UNREADABLE: Final = (msgspec.DecodeError, UnicodeError, RecursionError)


class Repeat(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """What stands for some items of an earlier line's list, or for one of its texts."""

    base: int = msgspec.field(name="$repeats")
    """That line's `order` or `index`."""
    at: Annotated[Keys, Meta(max_length=DEEPEST)]
    items: tuple[_Position, _Position] | None = None
    """From and up to, in the whole list."""
    check: str | None = None
    """Someone who has edited the base deletes this, to let the edit hold for later lines too."""


fields_of = msgspec.json.Decoder(dict[str, Raw]).decode
_items_decoder = msgspec.json.Decoder(list[Raw])


def items_of(value: bytes) -> list[bytes]:
    return list(map(bytes, _items_decoder.decode(value)))


def check_of(stored: bytes) -> str:
    """The same after a tool has laid the line out anew."""
    if SIGN in stored:
        stored = REPEAT.sub(lambda repeat: _CHECK.sub(b"", repeat[0]), stored)
    value = jsontext.parse(stored)
    spelled = stored if value is jsontext.NOT_JSON else jsontext.canonical(value)
    return hashlib.sha256(spelled).hexdigest()[:12]


def marked_folded(line: bytes, repeats: int) -> bytes:
    """Takes a line that ends in `}` and a line end."""
    return b'%b,"folded":%d}\n' % (line[:-2], repeats) if repeats else line
