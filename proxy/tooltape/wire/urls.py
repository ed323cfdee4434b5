"""Origins, and the `a=1&b=2` syntax that queries and forms share."""

import re
import string
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl, quote, quote_plus, unquote_plus, urlsplit

DEFAULT_PORTS = {"http": 80, "https": 443}
_URL = re.compile(r"([^/]*//[^/?#]*)([^?#]*)(\?[^#]+)?")
FORM_MEDIA_TYPE = "application/x-www-form-urlencoded"
XML_NAMESPACE = r"""(?:xmlns(?::[\w.-]+)?|[nN]amespace)=["'][^\s"'<>]*"""
"""It looks like a link, but is the name by which a client finds its elements."""


def origin_of(scheme: str, host: str, port: int | None) -> str:
    """The one spelling of an origin: lower case, ASCII, and no default port."""
    host = (host if host.isascii() else host.encode("idna").decode()).lower()
    if ":" in host:
        host = f"[{host}]"
    return f"{scheme}://{host}" + ("" if port in (None, DEFAULT_PORTS[scheme]) else f":{port}")


def split_url(url: str) -> tuple[str, str]:
    """The origin and target of an absolute URL. Raises ValueError for anything else."""
    parts = _URL.match(url)
    origin = _origin_in(parts[1] if parts else "")
    return origin, (parts[2] or "/") + (parts[3] or "") if parts else ""


@lru_cache(maxsize=1024)
def _origin_in(start: str) -> str:
    parts = urlsplit(start)
    if parts.scheme not in DEFAULT_PORTS or not parts.hostname:
        raise ValueError("expected a URL that starts with http:// or https:// and a host")
    return origin_of(parts.scheme, parts.hostname, parts.port)


def escape_target(raw: bytes) -> str:
    """A target as it was sent, but for bytes beyond ASCII, which curl sends unescaped.

    One that is no path, as in `OPTIONS *`, gets a slash, or it would run into its origin.
    """
    raw = raw if raw.startswith(b"/") else b"/" + raw
    return raw.decode() if raw.isascii() else quote(raw, string.punctuation)


def group_fields(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Named values as an object; a repeated name gives a list, in order."""
    groups: dict[str, list[Any]] = {}
    for name, value in pairs:
        groups.setdefault(name, []).append(value)
    return {name: values[0] if len(values) == 1 else values for name, values in groups.items()}


def parse_form(form: str, charset: str = "utf-8") -> dict[str, Any]:
    if not form:
        return {}
    return group_fields(
        parse_qsl(form, keep_blank_values=True, encoding=charset, errors="backslashreplace")
    )


def edit_form(
    form: str,
    edit_name: Callable[[str], str],
    edit_value: Callable[[str, str], str],
    charset: str = "utf-8",
) -> str:
    """Edit decoded names and values. What stays the same keeps its original escaping."""

    def decode(raw: str) -> str:
        return unquote_plus(raw, charset, "surrogateescape")

    def encode(new: str, old: str, raw: str) -> str:
        return raw if new == old else quote_plus(new, "", charset, "surrogateescape")

    fields = []
    for field in form.split("&"):
        raw_name, equals, raw_value = field.partition("=")
        name, value = decode(raw_name), decode(raw_value)
        new_value = encode(edit_value(name, value), value, raw_value) if value else ""
        fields.append(encode(edit_name(name), name, raw_name) + equals + new_value)
    return "&".join(fields)
