import re
from fnmatch import fnmatchcase
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from tooltape.config_files import Many, Settings
from tooltape.wire.urls import DEFAULT_PORTS

UPSTREAM_VARIABLE = "TOOLTAPE_UPSTREAM_PROXY"
_HOST_PATTERN = re.compile(r"[\w*.-]+(:\d+)?")


def _host_pattern(text: str) -> str:
    if not _HOST_PATTERN.fullmatch(text):
        raise ValueError("expected a host such as api.shop.test, *.shop.test or localhost:8080")
    return text.lower() if text.isascii() else text.encode("idna").decode()


def _without_login(url: str) -> str:
    if "@" in url:
        raise ValueError("keep credentials out of this file; set TOOLTAPE_UPSTREAM_PROXY")
    return url


def _host(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+", text):
        raise ValueError("expected one host with no port, such as api.shop.test")
    return _host_pattern(text)


HostPattern = Annotated[str, AfterValidator(_host_pattern)]


class HostSettings(Settings):
    """The part of `record` in tooltape.yaml that says which hosts are recorded, and how."""

    only_hosts: Many[HostPattern] = []
    """If given, no other host is recorded. `*` is a wildcard, and a port may follow."""
    exclude_hosts: Many[HostPattern] = []
    """Hosts that pass unrecorded."""
    upstream_proxy: Annotated[str, AfterValidator(_without_login)] | None = None
    """The URL of a proxy through which the APIs are reached."""
    client_certificates: dict[Annotated[str, AfterValidator(_host)], str] = {}
    """For each host that wants one, a PEM file with a client certificate and its key."""
    drain_seconds: float = Field(default=25, ge=0)
    """After SIGTERM, how long the calls in flight may take to finish."""

    def records_origin(self, origin: str) -> bool:
        parts = urlsplit(origin)
        return self.records(parts.hostname or "", parts.port or DEFAULT_PORTS[parts.scheme])

    def records(self, host: str, port: int) -> bool:
        if not (self.only_hosts or self.exclude_hosts):
            return True
        host = (host if host.isascii() else host.encode("idna").decode()).lower().rstrip(".")

        def is_among(patterns: list[str]) -> bool:
            return any(fnmatchcase(f"{host}:{port}" if ":" in p else host, p) for p in patterns)

        return not is_among(self.exclude_hosts) and is_among(self.only_hosts or ["*"])
