"""The `judge` part of tooltape.yaml."""

import os
from typing import Any, ClassVar
from urllib.parse import urlsplit

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, field_validator

from tooltape.config_files import Settings
from tooltape.errors import TooltapeError


class JudgeSettings(Settings):
    keys_that_take_null = frozenset({"temperature"})
    section: ClassVar[str] = "judge"

    base_url: str
    """Of an OpenAI-compatible API: what stands before `/chat/completions`."""
    model: str
    """As that API names it."""
    key_env: str | None = None
    """The environment variable that holds its key. Without one, no key is sent."""
    temperature: NonNegativeFloat | None = 0
    """Null leaves it out, for models that refuse it."""
    options: dict[str, Any] = {}
    """Further fields of each request, such as `seed`."""
    retries: NonNegativeInt = 2
    """After a failure that may pass, or an answer that cannot be read."""
    timeout: PositiveFloat = 60
    """Seconds of silence that end one request."""

    @field_validator("base_url")
    @classmethod
    def _is_plain_url(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc:
            raise ValueError("give a URL with no login, such as https://api.openai.com/v1")
        return url

    @field_validator("key_env")
    @classmethod
    def _is_no_key(cls, name: str) -> str:
        if not (name.isidentifier() and name.isupper()):
            raise ValueError("give the name of a variable, such as OPENAI_API_KEY, and not the key")
        return name

    @property
    def url(self) -> str:
        parts = urlsplit(self.base_url)
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        return parts._replace(path=f"{path}/chat/completions").geturl()

    def key(self) -> str | None:
        if self.key_env is None:
            return None
        key = os.environ.get(self.key_env, "").strip()
        if not (key and key.isascii() and key.isprintable()):
            raise TooltapeError(f"{self.section}.key_env: {self.key_env} holds no key; export it")
        return key


def require_judge(settings: JudgeSettings | None) -> JudgeSettings:
    if settings is None:
        raise TooltapeError(
            "a rubric needs a judge; set judge.base_url and judge.model in tooltape.yaml"
        )
    settings.key()
    return settings
