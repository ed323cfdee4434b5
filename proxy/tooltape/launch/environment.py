"""The variables that send real clients through the proxy and make them trust it."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Literal

from tooltape.client.protocol import MODE_VARIABLE, URL_VARIABLE
from tooltape.sanitize.environment import dummies
from tooltape.tools.selection import name_fits
from tooltape.transports.certificates import java_trust_store

Mode = Literal["replay", "record"]

_SHIMS = str(Path(__file__).with_name("shims"))
PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy")
_TRUST_VARIABLES = """SSL_CERT_FILE REQUESTS_CA_BUNDLE CURL_CA_BUNDLE AWS_CA_BUNDLE
NODE_EXTRA_CA_CERTS DENO_CERT GIT_SSL_CAINFO HTTPLIB2_CA_CERTS GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"""


def proxy_variables(url: str, trusted: Path, mode: Mode = "replay") -> dict[str, str]:
    return {
        # curl reads only the lower-case names, and some clients only the upper-case ones.
        **{spelling: url for name in PROXY_VARIABLES for spelling in (name, name.upper())},
        **dict.fromkeys(_TRUST_VARIABLES.split(), str(trusted)),
        "NODE_USE_ENV_PROXY": "1",
        URL_VARIABLE: url,
        MODE_VARIABLE: mode,
    }


def proxied(
    environment: Mapping[str, str], url: str, trusted: Path, mode: Mode = "replay"
) -> dict[str, str]:
    """Without `no_proxy`, which sends clients around the proxy, and without tooltape's key."""
    kept = {
        name: value
        for name, value in environment.items()
        if name.lower()
        not in ("no_proxy", "npm_config_noproxy", "npm_config_no_proxy", "tooltape_key")
        and not (name.lower().startswith("npm_config_") and name.lower().endswith("proxy"))
    }
    python_path = os.pathsep.join(filter(None, [_SHIMS, environment.get("PYTHONPATH")]))
    return kept | proxy_variables(url, trusted, mode) | {"PYTHONPATH": python_path}


def with_java_trust(environment: Mapping[str, str], trusted: Path) -> dict[str, str]:
    """For an isolated agent, whose TLS ends at tooltape. The user's own options stay in front."""
    store = str(java_trust_store(trusted))
    quote = "'" if '"' in store else '"'
    own = {"": f"{quote}{store}{quote}", "Type": "JKS", "Password": ""}
    options = [f"-Djavax.net.ssl.trustStore{name}={value}" for name, value in own.items()]
    joined = " ".join([environment.get("JAVA_TOOL_OPTIONS", ""), *options]).strip()
    return {**environment, "JAVA_TOOL_OPTIONS": joined}


def disarmed(environment: Mapping[str, str], pass_env: Sequence[str]) -> dict[str, str]:
    """With dummies for its secrets, so that a client that slips past the proxy is turned away."""
    return dict(_disarmed(tuple(environment.items()), tuple(pass_env)))


@lru_cache(maxsize=1)  # each trial of an eval asks the same
def _disarmed(variables: tuple[tuple[str, str], ...], pass_env: tuple[str, ...]) -> dict[str, str]:
    guarded = {name: value for name, value in variables if not name_fits(name, pass_env)}
    return dict(variables) | dummies(guarded)


@contextmanager
def patched_environment(environment: Mapping[str, str]) -> Iterator[None]:
    """Only what differs is set, and only that is put back. tooltape's own key stays."""
    names = {*os.environ, *environment} - {"TOOLTAPE_KEY"}
    before = {n: os.environ.get(n) for n in names if os.environ.get(n) != environment.get(n)}

    def apply(values: Mapping[str, str | None]) -> None:
        for name in before:
            if (value := values.get(name)) is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value

    apply(environment)
    try:
        yield
    finally:
        apply(before)
