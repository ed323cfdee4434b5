"""URLs, their targets, and forms."""

import re
from urllib.parse import quote, unquote

from msgspec.structs import replace

from tooltape.sanitize.formats import graphql
from tooltape.sanitize.formats.editor import Editor
from tooltape.sanitize.place import NOWHERE, Place, body_of
from tooltape.wire import urls
from tooltape.wire.limits import MAX_DEPTH, TooDeepError

_URL = re.compile(
    r"(?<![A-Za-z0-9+.-])(?P<scheme>[A-Za-z][A-Za-z0-9+.-]{0,30}://)"
    r"(?:(?P<login>[^\s/?#\"<>]{1,512})@)?(?P<host>[A-Za-z0-9_.:\[\]-]*)"
    r"(?P<target>[/?#][!#-&(-;=?-\[\]_a-z~]*(?<![.,;:)\]!]))?"
)
RELATIVE_URL = re.compile(r"/\S*|\?[^\s=]+=\S*")
FORM = re.compile(r"[\w.%\[\]-]+=[^\s&]*(?:&[\w.%\[\]-]+=[^\s&]*)+")
# Paths that are themselves the credential: Slack and Discord webhooks, Telegram bots.
_SECRET_IN_PATH = re.compile(
    r"(/services/T\w+/B\w+/|/api/webhooks/\d+/|/bot(?=\d{6,}:))([\w:-]{20,})"
)
_IN_PATH = Place(in_url=True)


def edit_text_with_urls(editor: Editor, place: Place, text: str) -> str:
    pieces, end = [], 0
    for url in _URL.finditer(text):
        login = _edit_login(editor, url["login"]) + "@" if url["login"] else ""
        pieces += [editor.prose(place, text[end : url.start()]), url["scheme"], login, url["host"]]
        pieces.append(edit_target(editor, url["target"] or ""))
        end = url.end()
    return "".join([*pieces, editor.prose(place, text[end:])])


def _edit_login(editor: Editor, login: str) -> str:
    user, colon, password = login.partition(":")
    # With no password, a long name before the host is a key.
    is_key = not password and len(user) >= 16
    user = edit_segment(editor, user, editor.enter(NOWHERE, "secret" if is_key else "login"))
    return user + colon + edit_segment(editor, password, editor.enter(NOWHERE, "password"))


def edit_target(editor: Editor, target: str) -> str:
    target, hash_sign, fragment = target.partition("#")
    path, question_mark, query = target.partition("?")
    if _SECRET_IN_PATH.search(path):
        path = _SECRET_IN_PATH.sub(lambda m: m[1] + editor.value(Place("secret"), m[2]), path)
    path = "/".join([segment and editor.segment(segment) for segment in path.split("/")])
    if not query and not fragment:
        return path + question_mark + hash_sign
    owner = Place(parent=body_of(path).parent, in_url=True) if query else _IN_PATH
    query, fragment = (
        # In XML and HTML, a link's separators are escaped.
        "&amp;".join(edit_form(editor, owner, piece) for piece in part.split("&amp;"))
        for part in (query, fragment)
    )
    return path + question_mark + query + hash_sign + fragment


def edit_segment(editor: Editor, raw: str, place: Place = _IN_PATH) -> str:
    if not raw:
        return raw
    text = unquote(raw, errors="surrogateescape")
    edited = editor.value(place, text) if text[0] not in "/?" else editor.prose(place, text)
    return raw if edited == text else quote(edited, "@:+=,;", errors="surrogateescape")


def edit_form(editor: Editor, owner: Place, form: str, charset: str = "utf-8") -> str:
    if not form:
        return form
    names = {field.partition("=")[0] for field in form.split("&")}

    def edit(name: str, value: str) -> str:
        place = owner
        steps = re.findall(r"[^\[\]]+", name)  # `card[number]` is the `number` of `card`
        if len(steps) > MAX_DEPTH:
            raise TooDeepError
        for step in steps:
            if not step.isdigit():
                place = editor.enter(place, step, names, owner.in_url)
        if name == "variables" and "query" in names:
            place = replace(place, aliases=graphql.variables_of(urls.parse_form(form).get("query")))
        return editor.value(place, value)

    return urls.edit_form(form, editor.key, edit, charset)
