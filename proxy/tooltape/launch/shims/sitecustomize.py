"""Brings the clients that ignore the usual variables through the proxy, and the function
tools of the agent's framework to their run.

This folder leads the agent's PYTHONPATH, so each Python that the agent starts runs this file. It
must suit any version from 3.6. It imports no client: each is adjusted when the agent imports it.
"""

import os
import sys

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from typing import Any


def _adjust_aiohttp(client: "Any") -> None:
    # Not through trust_env, which would also add the passwords in ~/.netrc to requests.
    from functools import wraps
    from urllib.request import proxy_bypass

    send = client.ClientSession._request

    @wraps(send)
    def send_through_proxy(session: "Any", method: str, url: "Any", **options: "Any") -> "Any":
        has_proxy = options.get("proxy") or getattr(session, "_default_proxy", None)
        if not has_proxy and isinstance(session.connector, client.TCPConnector):
            try:
                host = getattr(session, "_build_url", client.URL)(url).host
            except ValueError:  # aiohttp has its own error for this
                host = None
            if host and not proxy_bypass(host):
                options["proxy"] = _PROXY
        return send(session, method, url, **options)

    client.ClientSession._request = send_through_proxy


def _adjust_certifi(certifi: "Any") -> None:
    certifi.where = lambda: _TRUSTED


def _adjust_stripe(stripe: "Any") -> None:
    stripe.ca_bundle_path = _TRUSTED


def _adjust_framework(_: "Any") -> None:
    from tooltape.client.frameworks import wrap_frameworks

    wrap_frameworks()


def _own_package() -> "Any":
    """tooltape alone, and nothing that is installed beside it."""
    from importlib.machinery import PathFinder

    return PathFinder.find_spec("tooltape", [os.path.normpath(os.path.join(_HERE, "../../.."))])


_HERE = os.path.dirname(os.path.abspath(__file__))
_PROXY = os.environ.get("TOOLTAPE_URL")
_TRUSTED = os.environ.get("SSL_CERT_FILE")
_RUNS_CLIENT = sys.version_info >= (3, 9)
_ADJUSTERS: "dict[str, Any]" = {}
if _PROXY and _TRUSTED:
    _ADJUSTERS["aiohttp.client"] = _adjust_aiohttp
    _ADJUSTERS["certifi"] = _adjust_certifi
    _ADJUSTERS["stripe"] = _adjust_stripe
if _RUNS_CLIENT:
    for _name in ("agents", "langchain_core.tools", "pydantic_ai"):
        _ADJUSTERS[_name] = _adjust_framework


def _adjust(module: "Any") -> None:
    try:  # noqa: SIM105 (contextlib is one more import)
        _ADJUSTERS[module.__name__](module)
    except (KeyError, AttributeError):  # another module from a shared loader, or a namesake
        pass


class _Watcher:
    """Leaves the finding to the other finders, and adjusts a client once it has loaded."""

    def __init__(self) -> None:
        self._finding = False

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        is_tooltape = _RUNS_CLIENT and name == "tooltape"
        if not (is_tooltape or name in _ADJUSTERS) or self._finding:
            return None
        from importlib.util import find_spec

        self._finding = True  # Python holds its import lock here
        try:
            spec: Any = None if name in sys.modules else find_spec(name)
        finally:
            self._finding = False
        if is_tooltape:  # a mere folder of that name has no origin
            return spec if name in sys.modules or (spec and spec.origin) else _own_package()
        if spec and hasattr(spec.loader, "exec_module"):
            execute = spec.loader.exec_module

            def execute_and_adjust(module: "Any") -> None:
                execute(module)
                _adjust(module)

            spec.loader.exec_module = execute_and_adjust
        return spec


sys.meta_path.insert(0, _Watcher())
for _name in _ADJUSTERS.keys() & sys.modules.keys():  # a .pth file was quicker
    _adjust(sys.modules[_name])

# Step aside for the sitecustomize that this one hides. Python expects the error if there is none.
sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != _HERE]
del sys.modules[__name__]
__import__(__name__)
