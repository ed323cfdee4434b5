"""Secrets in environment variables, and the dummies that replace them in replay."""

import re
from collections.abc import Mapping

from tooltape.sanitize.kinds import jwt
from tooltape.wire.fields import snake

_SECRET_NAME = re.compile(
    r"(^|_)([a-z]*(key|token|secret|password|passwd)s?|pass|passphrase|credentials?|auth|pat|dsn"
    r"|cookie|jwt|webhook(_url)?)(_|$)|._pwd$"
)
_SETTING_NAME = re.compile(
    r"_(file|path|dir|sock|host|port|endpoint|region|type|mode|method|name|header|ttl|limit|enabled"
    r"|user|username|domain|timeout|scopes?)$|(^|_)(max|min|num)_|^git_config_|^tooltape_"
)
_URL_PASSWORD = re.compile(r"[a-z][a-z0-9+.-]*://[^\s/:@]*:([^\s/]+)@", re.IGNORECASE)
_PROVIDER_PREFIX = re.compile(r"[a-z]{2,6}[-_]((live|test|proj|ant)[-_])?")
_MIN_LENGTH_IN_TEXT = 8


def _secret_in(name: str, value: str) -> str | None:
    if login := _URL_PASSWORD.match(value):
        return login[1]
    field = snake(name)
    if not _SECRET_NAME.search(field) or _SETTING_NAME.search(field):
        return None
    is_plain_url = value.startswith(("http://", "https://")) and not re.search("webhook|dsn", field)
    is_switch = value.lower() in ("", "0", "1", "true", "false")
    return None if is_plain_url or is_switch else value


def secret_values(environment: Mapping[str, str]) -> list[str]:
    """The secrets that are long enough to be looked for in any text, longest first."""
    secrets = {_secret_in(name, value) or "" for name, value in environment.items()}
    return sorted(
        (_path_of(s) for s in secrets if len(_path_of(s)) >= _MIN_LENGTH_IN_TEXT),
        key=lambda secret: (-len(secret), secret),
    )


def _path_of(secret: str) -> str:
    """A webhook's secret is its path; its origin is needed to replay it."""
    return re.sub(r"^https?://[^/]+/", "", secret)


def dummies(environment: Mapping[str, str]) -> dict[str, str]:
    """New values for the variables that hold secrets. Prefixes stay, since SDKs check them."""
    replaced = {}
    for name, value in environment.items():
        if secret := _path_of(_secret_in(name, value) or ""):
            prefix = _PROVIDER_PREFIX.match(secret) if len(secret) >= 20 else None
            dummy = f"{prefix[0] if prefix else ''}tooltape-dummy"
            if jwt.claims_of(secret) is not None:
                dummy = jwt.forge({"exp": jwt.FAR_FUTURE}, dummy)
            start = (
                login.start(1) if (login := _URL_PASSWORD.match(value)) else value.rindex(secret)
            )
            replaced[name] = value[:start] + dummy + value[start + len(secret) :]
    return replaced
