"""Asks the judge over HTTP."""

import ssl
from collections.abc import Sequence
from http.client import HTTPException
from time import sleep
from typing import Any
from urllib.error import HTTPError
from urllib.request import HTTPRedirectHandler, Request, build_opener

from tooltape.evals.grading.grade import GraderError
from tooltape.evals.grading.judge.prompt import JudgeVerdict, messages, read_verdicts
from tooltape.evals.grading.judge.settings import JudgeSettings
from tooltape.wire import jsontext

_FIRST_WAIT_S, _LONGEST_WAIT_S = 0.5, 60
_REMEDIES = {
    400: "check judge.model, judge.temperature and judge.options",
    401: "check judge.key_env",
    403: "check judge.key_env",
    404: "check judge.base_url and judge.model",
}


class _NoRedirects(HTTPRedirectHandler):
    """The key would go along."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


class _PassingError(Exception):
    def __init__(self, problem: str, retry_after: str = "") -> None:
        super().__init__(problem)
        self.wait_s = float(retry_after) if retry_after.isdecimal() else 0


def ask(
    settings: JudgeSettings, criteria: Sequence[str], record: dict[str, Any]
) -> list[JudgeVerdict]:
    """`record` must be sanitized. No error quotes the API, whose messages can hold the key."""
    body = {
        **({} if settings.temperature is None else {"temperature": settings.temperature}),
        **settings.options,
        "model": settings.model,
        "messages": messages(criteria, record),
    }
    headers = {"Content-Type": "application/json", "User-Agent": "tooltape"}
    if key := settings.key():
        headers["Authorization"] = f"Bearer {key}"
    request = Request(settings.url, jsontext.dump(body).encode(), headers)
    tries = 0
    while True:
        try:
            if verdicts := read_verdicts(_complete(request, settings.timeout), len(criteria)):
                return verdicts
            raise _PassingError("gave no readable verdict on each criterion; try another model")
        except _PassingError as error:
            if tries == settings.retries:
                raise GraderError(f"the judge {error}") from error
            sleep(min(max(error.wait_s, _FIRST_WAIT_S * 2**tries), _LONGEST_WAIT_S))
            tries += 1


def _complete(request: Request, timeout: float) -> str:
    try:
        with build_opener(_NoRedirects).open(request, timeout=timeout) as response:
            completion = jsontext.parse(response.read())
    except HTTPError as error:
        error.close()
        problem = f"answered HTTP {error.code}"
        if error.code in (408, 429) or error.code >= 500:
            wait = error.headers.get("Retry-After", "")
            raise _PassingError(f"{problem}; run 'tooltape grade' later", wait) from None
        remedy = _REMEDIES.get(error.code, "check judge.base_url")
        raise GraderError(f"the judge {problem}; {remedy}") from None
    except (OSError, HTTPException, ValueError) as error:
        if isinstance(getattr(error, "reason", None), ssl.SSLCertVerificationError):
            raise GraderError("the judge's certificate is not trusted; set SSL_CERT_FILE") from None
        raise _PassingError("did not answer; check judge.base_url and judge.timeout") from None
    match completion:
        case {"choices": [{"message": {"content": str(content)}}, *_]}:
            return content
    raise _PassingError("sent no chat completion; check judge.base_url")
