"""Field names, compared without regard to spelling style."""

import re
from functools import lru_cache

PLACEHOLDER = "REDACTED"
"""Stands where the agent's own credential stood, and never counts in a match."""

_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|[\W_]+")


@lru_cache(maxsize=8192)
def snake(name: str) -> str:
    """`X-Api-Key`, `xApiKey` and `x[api][key]` all give `x_api_key`."""
    return "_".join(filter(None, _WORD_BREAK.split(name))).lower()


def is_wording(value: str) -> bool:
    """As opposed to base64, whose `+` a form may have turned into a space."""
    return " " in value and not value.endswith("=")
