"""GraphQL, where a document says what its literals, its variables and its answer's fields are."""

import re
from typing import TYPE_CHECKING, Any

from tooltape.sanitize.formats.editor import Editor
from tooltape.sanitize.place import NO_ALIASES, NOWHERE, Aliases, Place, body_of
from tooltape.wire import jsontext, urls
from tooltape.wire.message import Request

if TYPE_CHECKING:
    from tooltape.tools.protocols.graphql.naming import Naming

MEDIA_TYPE = "application/graphql"
_OPENING = re.compile(r'\s*+(\{\s*+[^\s"]|#|(query|mutation|subscription|fragment)\b[^{]*+\{)')


def _naming(text: Any) -> "Naming | None":
    if not isinstance(text, str) or not _OPENING.match(text):
        return None
    from tooltape.tools.protocols.graphql.naming import read_naming  # graphql-core is slow to load

    return read_naming(text)


def variables_of(text: Any) -> Aliases:
    naming = _naming(text)
    return naming.variables if naming else NO_ALIASES


def answer_to(request: Request) -> Place:
    """The place of an answer's body, with the aliases that its request chose."""
    texts: list[Any] = []
    if request.media_type == MEDIA_TYPE:
        texts = [request.text()]
    elif b'"query"' in request.body:
        body = request.json()
        members = body if isinstance(body, list) else [body]
        texts = [member.get("query") for member in members if isinstance(member, dict)]
    elif "query=" in request.target:
        texts = [urls.parse_form(request.query).get("query")]
    place, aliases = body_of(request.path), dict(NO_ALIASES)
    for naming in filter(None, map(_naming, texts)):
        aliases |= {key: [*aliases.get(key, ()), *uses] for key, uses in naming.aliases.items()}
    return Place(parent=place.parent, aliases=aliases) if aliases else place


def edit_document(editor: Editor, text: str) -> str | None:
    """None if it is no GraphQL. Only its data is edited, so it still parses."""
    if (naming := _naming(text)) is None:
        return None
    pieces, done = [], 0
    for start, end, kind, value, uses in naming.data:
        if kind in ("alias", "comment"):
            new = editor.key(value) if kind == "alias" else editor.value(NOWHERE, value)
        else:
            place = editor.most_telling(NOWHERE, uses, value)
            new = editor.value(place, value) if kind != "enum" or place.rule else value
            stays_number = kind == "number" and new.isdecimal() and new[0] != "0"
            if new != value and not stays_number:
                new = jsontext.dump(new)
        if new != value:
            pieces += [text[done:start], new]
            done = end
    return "".join([*pieces, text[done:]])
