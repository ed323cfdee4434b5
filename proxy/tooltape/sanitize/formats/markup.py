"""XML and HTML, read as tags and text. No entity is resolved, and broken markup is no obstacle."""

import html
import re

from msgspec.structs import replace

from tooltape.sanitize.formats.editor import Editor
from tooltape.sanitize.place import Place
from tooltape.wire.limits import MAX_DEPTH

_TOKEN = re.compile(
    r"<!\[CDATA\[(?P<cdata>.*?)(?P<cdata_end>\]\]>|\Z)"
    r"|<(?P<closes>/)?(?P<tag>[^\W\d][\w:.-]*+)(?P<attributes>(?:[\s/][^<>]*+)?)>"
    r"|(?P<text>[^<]+)|<",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""(?<![\w:.-])([\w:.-]++)(\s*=\s*)(?:"([^"]*)"|'([^']*)')""")
_NEVER_CLOSED = frozenset({"br", "hr", "img", "input", "link", "meta"})


def is_markup(text: str) -> bool:
    return text.lstrip()[:1] == "<" and ("</" in text or "/>" in text)


def edit_markup(editor: Editor, root: Place, markup: str) -> str:
    places = [root]
    pieces = []
    for token in _TOKEN.finditer(markup):
        piece = token[0]
        if token["text"] is not None:
            piece = _edit_escaped(editor, places[-1], piece)
        elif token["cdata"] is not None:
            piece = f"<![CDATA[{editor.value(places[-1], token['cdata'])}{token['cdata_end']}"
        elif token["closes"]:
            if len(places) > 1:
                places.pop()
        elif tag := token["tag"]:
            place = editor.enter(places[-1], tag.rpartition(":")[2])
            piece = f"<{tag}{_edit_attributes(editor, place, token['attributes'])}>"
            if not piece.endswith("/>") and tag not in _NEVER_CLOSED:
                # HTML leaves tags open, so no depth is refused. Far ancestors are forgotten.
                if len(places) % MAX_DEPTH == 0:
                    place = replace(place, parent=replace(places[-1], parent=None))
                places.append(place)
        pieces.append(piece)
    return "".join(pieces)


def _edit_escaped(editor: Editor, place: Place, raw: str, *, in_quotes: bool = False) -> str:
    text = html.unescape(raw) if ";" in raw else raw
    if not (core := text.strip()):
        return raw
    edited = editor.value(place, core)
    return raw if edited == core else html.escape(text.replace(core, edited, 1), in_quotes)


def _edit_attributes(editor: Editor, element: Place, attributes: str) -> str:
    values = {m[1]: m[3] or m[4] or "" for m in _ATTRIBUTE.finditer(attributes)}

    def edit(attribute: re.Match[str]) -> str:
        name, quote = attribute[1], attribute[0][-1]
        if name.startswith("xmlns"):
            return attribute[0]
        # <input name="password" value="...">
        field = (
            values.get("name", name) if name in ("value", "content") else name.rpartition(":")[2]
        )
        siblings = () if "value" in values else values
        raw = attribute[3] or attribute[4] or ""
        edited = _edit_escaped(editor, editor.enter(element, field, siblings), raw, in_quotes=True)
        return f"{name}{attribute[2]}{quote}{edited}{quote}"

    return _ATTRIBUTE.sub(edit, attributes)
