"""The variables that keep their real value when a model provider's origin is live."""

import os
from collections.abc import Iterable, Mapping
from urllib.parse import urlsplit

from tooltape.session.settings import SessionSettings
from tooltape.tools.selection import name_fits

_BY_HOST = {
    "api.openai.com": ("OPENAI_API_KEY",),
    "*.openai.azure.com": ("AZURE_OPENAI_API_KEY",),
    "api.anthropic.com": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    "generativelanguage.googleapis.com": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    # An AWS key pair opens far more than Bedrock, so only `pass_env` lets it through.
    "bedrock-runtime.*.amazonaws.com": ("AWS_BEARER_TOKEN_BEDROCK",),
    "api.mistral.ai": ("MISTRAL_API_KEY",),
    "api.groq.com": ("GROQ_API_KEY",),
    "api.deepseek.com": ("DEEPSEEK_API_KEY",),
    "api.x.ai": ("XAI_API_KEY",),
    "api.together.xyz": ("TOGETHER_API_KEY",),
    "openrouter.ai": ("OPENROUTER_API_KEY",),
    "dashscope*.aliyuncs.com": ("DASHSCOPE_API_KEY",),
}
_BY_BASE_URL = {
    "OPENAI_BASE_URL": "api.openai.com",
    "OPENAI_API_BASE": "api.openai.com",
    "ANTHROPIC_BASE_URL": "api.anthropic.com",
}


def passed_variables(settings: SessionSettings) -> list[str]:
    """The secret-looking variables that keep their real value; `*` is a wildcard."""
    live = [*settings.live, *settings.sandbox]
    return [*settings.agent.pass_env, *provider_keys(live, os.environ)]


def provider_keys(live: Iterable[str], environment: Mapping[str, str]) -> list[str]:
    """A compatible server counts as the provider whose base URL variable points at it."""
    hosts = []
    for origin in live:
        hosts.append(urlsplit(origin).hostname or "")
        for variable, provider in _BY_BASE_URL.items():
            if f"{environment.get(variable, '').lower()}/".startswith(f"{origin}/"):
                hosts.append(provider)
    patterns = (p for p in _BY_HOST if any(name_fits(host, [p]) for host in hosts))
    return [name for pattern in patterns for name in _BY_HOST[pattern]]
