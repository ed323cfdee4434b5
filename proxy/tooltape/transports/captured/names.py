"""The name server of an agent's namespace. It asks nobody, and gives each name its own address."""

import re
import socket
import struct
from contextlib import suppress
from ipaddress import IPv4Address
from pathlib import Path

_FIRST_ADDRESS = IPv4Address("127.200.0.1")  # on loopback, so it leads nowhere if it is passed on
_NAME = re.compile(r"(?!.*\.\.)[a-z0-9_][a-z0-9_.-]{0,252}")
_HOST_HEADER = re.compile(rb"\nhost:[ \t]*([\w.-]+)")
_ADDRESS_QUESTION = b"\0\1\0\1"
_ANSWERED, _NO_SUCH_NAME = 0x8580, 0x8583
LOOPBACK_HOSTS = ("127.0.0.1", "::1", "localhost")


class NameServer:
    """Answers DNS questions, and knows afterwards which name an address stands for."""

    def __init__(self) -> None:
        self._addresses: dict[str, str] = {}
        self._names: dict[str, str] = {}

    def answer(self, query: bytes) -> bytes | None:
        """None for what is no question. Any type but A has no records."""
        labels, at = [], 12
        while at < len(query) and 0 < query[at] < 64:
            labels.append(query[at + 1 : at + 1 + query[at]])
            at += 1 + query[at]
        if len(query) < at + 5 or query[at] or query[2] & 0xF8:
            return None
        name, record = b".".join(labels).decode("latin-1").lower(), b""
        is_name = _NAME.fullmatch(name) and not name.endswith(".arpa")
        if is_name and query[at + 1 : at + 5] == _ADDRESS_QUESTION:
            address = socket.inet_aton(self._address_of(name))
            record = b"\xc0\x0c" + _ADDRESS_QUESTION + struct.pack(">IH", 60, 4) + address
        head = struct.pack(">5H", _ANSWERED if is_name else _NO_SUCH_NAME, 1, bool(record), 0, 0)
        return query[:2] + head + query[12 : at + 5] + record

    def _address_of(self, name: str) -> str:
        if name in ("localhost", socket.gethostname().lower()):
            return "127.0.0.1"
        if name not in self._addresses:
            address = self._addresses[name] = str(_FIRST_ADDRESS + len(self._addresses))
            self._names[address] = name
        return self._addresses[name]

    def hosts_at(self, address: str) -> list[str]:
        """What the agent may have dialled: a name that it asked for, or one from /etc/hosts."""
        if address in self._names:
            return [self._names[address]]
        hosts = [address, *(["localhost"] if address in LOOPBACK_HOSTS else [])]
        with suppress(OSError):
            for line in Path("/etc/hosts").read_text(errors="replace").lower().splitlines():
                words = line.partition("#")[0].split()
                hosts += words[1:] if words[:1] == [address] else []
        return hosts


def host_meant(hosts: list[str], first: bytes) -> str:
    """A Host header or a TLS server name only chooses among the hosts at the dialled address."""
    first = first.lower()
    header = _HOST_HEADER.search(first)
    for host in hosts:
        name = host.encode()
        if header[1] == name if header else struct.pack(">BH", 0, len(name)) + name in first:
            return host
    return hosts[0]
