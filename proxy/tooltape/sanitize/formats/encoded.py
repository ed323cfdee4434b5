"""Text in base64, as mail and file APIs send it."""

import base64
import re

from tooltape.sanitize.formats.editor import Editor
from tooltape.sanitize.place import NOWHERE

_BASE64 = re.compile(r"(data:[\w/+.=;-]+;base64,)?([A-Za-z0-9+/_\n-]{16,}={0,2})\n?")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0e-\x1f]")


def decode_text(encoded: str) -> str | None:
    """None unless it is base64, in either alphabet, of readable text."""
    try:
        text = base64.urlsafe_b64decode(encoded + "==").decode()
    except ValueError:
        return None
    return None if _CONTROL.search(text) else text


def edit_base64(editor: Editor, value: str) -> str | None:
    """None if the value is no such text, or if nothing in it changes."""
    found = _BASE64.fullmatch(value)
    text = decode_text(found[2]) if found else None
    if not found or not text or (edited := editor.value(NOWHERE, text)) == text:
        return None
    alphabet = b"-_" if "-" in found[2] or "_" in found[2] else None
    return (found[1] or "") + base64.b64encode(edited.encode(), alphabet).decode()
