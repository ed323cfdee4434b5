"""Where a spec says that its API is, as the beginnings of routes."""

import re
from itertools import islice, product
from typing import Any

from tooltape.tools.schema.outline import as_dict, as_list

_VARIABLE = re.compile(r"\{([^{}]+)\}")
_IN_AUTHORITY = re.compile(r"[^/]*//[^/]*")
_MOST_SPELLINGS = 64


def base_urls(root: dict[str, Any], item: dict[str, Any], operation: dict[str, Any]) -> list[str]:
    """Without a closing slash. One without an origin fits every origin."""
    if "swagger" in root:
        host = f"//{root['host']}" if root.get("host") else ""
        found = [f"{host}/{str(root.get('basePath') or '').lstrip('/')}"]
        schemes = as_list(operation.get("schemes") or root.get("schemes"))
    else:
        servers = as_list(operation.get("servers") or item.get("servers") or root.get("servers"))
        found = [url for server in servers for url in _spellings(as_dict(server))] or [""]
        schemes = []
    bases = (base for url in found for base in _in_full(url, schemes or ["https", "http"]))
    return list(dict.fromkeys(base.rstrip("/") for base in bases))


def _in_full(url: str, schemes: list[Any]) -> list[str]:
    if url.startswith("//"):
        return [f"{scheme}:{url}" for scheme in schemes if scheme in ("http", "https")]
    scheme, separator, rest = url.partition("://")
    if separator:
        return _in_full(f"//{rest}", [scheme.lower()])
    return ["/" + url.lstrip("./")]


def _spellings(server: dict[str, Any]) -> list[str]:
    url = str(server.get("url") or "").strip()
    choices, end = [], 0
    for variable in _VARIABLE.finditer(url):
        declared = as_dict(as_dict(server.get("variables")).get(variable[1]))
        values = [declared["default"]] if "default" in declared else []
        values += as_list(declared.get("enum"))
        if not declared.get("enum") and _IN_AUTHORITY.fullmatch(url[: variable.start()]):
            values.append("*")  # a tenant's own subdomain, say
        choices += [[url[end : variable.start()]], [*dict.fromkeys(map(str, values))] or ["*"]]
        end = variable.end()
    return ["".join(parts) + url[end:] for parts in islice(product(*choices), _MOST_SPELLINGS)]
