"""A test's own credentials, of which a cassette keeps only the placeholder."""

from contextlib import suppress
from urllib.parse import unquote

from msgspec.structs import replace

from tooltape.sanitize.kinds.secret import CREDENTIAL, TOKEN
from tooltape.sanitize.stand_ins import StandIns
from tooltape.wire.fields import PLACEHOLDER
from tooltape.wire.message import Request
from tooltape.wire.urls import FORM_MEDIA_TYPE


def without_credentials(request: Request, recorded: Request) -> Request:
    """Less the fields that held one in the recording: a test with no key may leave them out."""
    query = _without_fields(request.query, recorded.query)
    request = replace(request, target=request.path + (query and f"?{query}"))
    if request.media_type == FORM_MEDIA_TYPE:
        return request.with_text(_without_fields(request.text() or "", recorded.text() or ""))
    with suppress(AttributeError):  # one of them is no JSON object
        names = {name for name, value in recorded.json().items() if value == PLACEHOLDER}
        if names:
            return request.with_json({n: v for n, v in request.json().items() if n not in names})
    return request


def _without_fields(form: str, recorded: str) -> str:
    fields = (field.partition("=") for field in recorded.split("&"))
    names = {name for name, _, value in fields if value == PLACEHOLDER}
    return "&".join(field for field in form.split("&") if field.partition("=")[0] not in names)


def echoed_credentials(request: Request, stand_ins: StandIns) -> dict[str, str]:
    """The request's credentials, by what an answer that repeats them was stored with."""
    values = [value for _, value in request.headers]
    # An echo of "Bearer KEY" is taken for a token of the API's.
    known = ((stand_ins.known(value), value) for value in values)
    echoes = {pair.stand_in: value for pair, value in known if pair and pair.kind == TOKEN.name}
    text = "\n".join([unquote(request.target), *values, request.text() or ""])
    spans = stand_ins.recall(text)
    found = {text[start:end] for start, end, pair in spans if pair.kind == CREDENTIAL.name}
    return echoes | ({PLACEHOLDER: found.pop()} if len(found) == 1 else {})
