import re
from typing import Annotated, Any

from pydantic import AfterValidator

from tooltape.config_files import Many, Settings
from tooltape.replay.stubs import Stub
from tooltape.wire import urls


def _check_origin(text: str) -> str:
    origin, target = urls.split_url(text)
    if target != "/" or "*" in origin or "@" in text:
        raise ValueError("give one whole origin and no path, as in https://api.openai.com")
    return origin


def _check_sandbox(text: str) -> str:
    if not text.lower().startswith("tcp:"):
        return _check_origin(text)
    address = re.fullmatch(r"tcp://([a-z0-9_.-]+|\[[0-9a-f:]+\]):([1-9][0-9]{0,4})/?", text.lower())
    if not address or int(address[2]) >= 2**16:
        raise ValueError("give one host and its port, as in tcp://127.0.0.1:5432")
    return address[0].removesuffix("/")


def _check_proxy(url: str) -> str:
    if "@" in url:
        raise ValueError("keep credentials out of this file; use a proxy that needs no login")
    if not url.startswith(("http://", "https://")):
        raise ValueError("give the proxy's URL, as in http://proxy.corp.test:3128")
    return _check_origin(url)


Origin = Annotated[str, AfterValidator(_check_origin)]


class ReplaySettings(Settings):
    """The parts of tooltape.yaml that say where answers come from."""

    live: Many[Origin] = []
    """Origins to which model calls and declared reads go out. Writes never do."""
    sandbox: Many[Annotated[str, AfterValidator(_check_sandbox)]] = []
    """Origins to which everything goes out, writes too; `tcp://HOST:PORT` for what is not HTTP."""
    aliases: dict[Origin, Origin] = {}
    """For an origin that the agent calls today, the recorded one. It lets nothing out."""
    gateway_proxy: Annotated[str, AfterValidator(_check_proxy)] | None = None
    """A corporate proxy through which live and sandbox origins are reached."""
    stubs: list[Stub] = []
    """Answers that come before all others."""
    state: dict[str, Any] = {}
    """The JSON that stubs read and change, as each run starts."""
