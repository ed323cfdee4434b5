"""Asks an OpenAI-compatible API over HTTP, for the judge and for the simulated customer."""

import ssl
from collections.abc import Callable, Sequence
from http.client import HTTPException
from time import sleep
from typing import Any, NamedTuple, TypeVar
from urllib.error import HTTPError
from urllib.request import HTTPRedirectHandler, Request, build_opener

from tooltape.evals.grading.grade import GraderError
from tooltape.evals.grading.judge.prompt import JudgeVerdict, messages, read_verdicts
from tooltape.evals.grading.judge.settings import JudgeSettings
from tooltape.tools.models.openai_chat import usage_in
from tooltape.tools.prices import Usage
from tooltape.wire import jsontext

T = TypeVar("T")
_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.5, 60
_REMEDIES = {
    400: "check {0}.model, {0}.temperature and {0}.options",
    401: "check {0}.key_env",
    403: "check {0}.key_env",
    404: "check {0}.base_url and {0}.model",
}


class _NoRedirects(HTTPRedirectHandler):
    """The key would go along."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class _PassingError(Exception):
    def __init__(self, problem: str, retry_after: str = "") -> None:
        super().__init__(problem)
        self.wait_s = float(retry_after) if retry_after.isdecimal() else 0


class Role(NamedTuple):
    """The words for a model's part in its errors."""

    name: str
    unreadable: str
    remedy_if_busy: str


_JUDGE = Role(
    "the judge", "gave no readable verdict on each criterion", "run 'tooltape grade' later"
)


def ask(
    settings: JudgeSettings, criteria: Sequence[str], record: dict[str, Any]
) -> list[JudgeVerdict]:
    """`record` must be sanitized."""
    told = messages(criteria, record)
    return chat(settings, _JUDGE, told, lambda content: read_verdicts(content, len(criteria)))


def chat(
    settings: JudgeSettings,
    role: Role,
    told: list[dict[str, str]],
    read: Callable[[str], T | None],
    count: Callable[[Usage], None] = lambda _: None,
) -> T:
    """Asks until `read` makes something of the reply. `count` gets the tokens of every try.

    No error quotes the API, whose messages can hold the key.
    """
    body = {
        **({} if settings.temperature is None else {"temperature": settings.temperature}),
        **settings.options,
        "model": settings.model,
        "messages": told,
    }
    headers = {"Content-Type": "application/json", "User-Agent": "tooltape"}
    if key := settings.key():
        headers["Authorization"] = f"Bearer {key}"
    request = Request(settings.url, jsontext.dump(body).encode(), headers)
    tries = 0
    while True:
        try:
            completion = _complete(request, settings, role)
            if isinstance(completion, dict) and (usage := usage_in([completion])):
                count(usage)
            if (found := read(_content(completion, settings.section))) is not None:
                return found
            raise _PassingError(f"{role.unreadable}; try another model")
        except _PassingError as error:
            if tries == settings.retries:
                raise GraderError(f"{role.name} {error}") from error
            sleep(min(max(error.wait_s, _FIRST_WAIT_S * 2**tries), _LONGEST_WAIT_S))
            tries += 1


def _complete(request: Request, settings: JudgeSettings, role: Role) -> Any:
    section = settings.section
    try:
        with build_opener(_NoRedirects).open(request, timeout=settings.timeout) as response:
            return jsontext.parse(response.read())
    except HTTPError as error:
        error.close()
        problem = f"answered HTTP {error.code}"
        if error.code in (408, 429) or error.code >= 500:
            wait = error.headers.get("Retry-After", "")
            raise _PassingError(f"{problem}; {role.remedy_if_busy}", wait) from None
        remedy = _REMEDIES.get(error.code, "check {0}.base_url").format(section)
        raise GraderError(f"{role.name} {problem}; {remedy}") from None
    except (OSError, HTTPException, ValueError) as error:
        if isinstance(getattr(error, "reason", None), ssl.SSLCertVerificationError):
            problem = f"{role.name}'s certificate is not trusted; set SSL_CERT_FILE"
            raise GraderError(problem) from None
        remedy = f"check {section}.base_url and {section}.timeout"
        raise _PassingError(f"did not answer; {remedy}") from None


def _content(completion: Any, section: str) -> str:
    match completion:
        case {"choices": [{"message": {"content": str(content)}}, *_]}:
            return content
        case {"choices": [{"message": dict()}, *_]}:  # a refusal, or only reasoning
            return ""
    raise _PassingError(f"sent no chat completion; check {section}.base_url")
