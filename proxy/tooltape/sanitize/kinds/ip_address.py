import ipaddress
import re
from collections.abc import Iterator
from random import Random

from tooltape.sanitize.kinds.kind import Kind, Span

# Reserved for benchmarks and for documentation: no customer has an address there.
_FIRST_V4, _FIRST_V6 = ipaddress.ip_address("198.18.0.0"), ipaddress.ip_address("2001:db8::")
_REACH = 48
_VERSION_BEFORE = re.compile(
    r"(?i)(?:\b(?:v|ver|versi[oó]n\w*|vers[aã]o|(?:up|down)grad\w+|updat\w+|patch\w*|release\w*"
    r"|build|firmware|driver|install\w*|roll\w* ?back|fixed|sdk|oracle|chrome|edge|firefox"
    r"|windows|section|clause)\b|版本|升级|[=<>~]=)"
    r"(?P<between>[^\n,;]{0,32})$"
)
_TO_VERSION = re.compile(r" (?:to|->|→) v?\d+\.\d+(?:\.\d+)?(?!\.?\d)")
_NETWORK = re.compile(r"(?i)\b(?:ip|ipv4|addr\w*|host|server|client|dns|gateway|on|at|by)\b|地址")


def _is_version(text: str, start: int, end: int) -> bool:
    """As in "upgrade to 10.2.0.4". Only the last part of a version tends to have three digits."""
    if text.endswith(".0.0.0", start, end) or _TO_VERSION.match(text, end):
        return True  # no host has the former
    cue = _VERSION_BEFORE.search(text, max(0, start - _REACH), start)
    if not cue or _NETWORK.search(cue["between"]) or ":" in text[start:end]:
        return False
    return len(cue["between"]) <= 2 or all(len(part) < 3 for part in text[start:end].split(".")[:3])


class IpAddress(Kind):
    name = "ip"
    shape = re.compile(
        r"(?<![0-9A-Za-z_.])(?<![A-Za-z]/)(?<!ersion )"
        r"(?:[0-9]{1,3}\.){3}[0-9]{1,3}(?![0-9A-Za-z_]|\.[0-9])"
        r"|(?<![0-9A-Za-z_:])[23fF][0-9A-Fa-f]{3}(?::[0-9A-Fa-f]{0,4}){2,7}(?![0-9A-Za-z_:])"
    )
    resembles_ids = True

    def find(self, text: str) -> Iterator[Span]:
        return (span for span in super().find(text) if not _is_version(text, *span))

    def confirms(self, candidate: str) -> bool:
        try:
            address = ipaddress.ip_address(candidate)
        except ValueError:
            return False
        return not (address.is_loopback or address.is_unspecified or candidate.startswith("255."))

    def invent(self, value: str, random: Random) -> str:
        if ":" in value:
            return str(_FIRST_V6 + random.getrandbits(64))
        return str(_FIRST_V4 + random.getrandbits(17))

    def is_reserved(self, value: str) -> bool:
        return value.startswith(("192.0.2.", "198.51.100.", "203.0.113.", "2001:db8:"))
