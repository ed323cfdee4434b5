"""Arranges a fresh network namespace so that every name and connection in it comes to tooltape.

The supervisor loads this by path, so it needs the standard library alone, and little of that.

    names        a private resolv.conf leads to a UDP socket on port 53
    addresses    a local route for 0.0.0.0/0 and ::/0 keeps every packet on loopback
    ports        netfilter gives each new connection to one transparent listener, unless it is
                 for a loopback port on which the agent itself listens, or that is declared its own

The accepted socket's own address is the one that was dialled. Where the kernel has no such filter,
there is a listener for each port that was named.
"""

import ctypes
import os
import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    import socket
else:
    import _socket as socket

_CATCHING_PORT = 1
_CLONE_NEWNS = 0x20000
_MS_BIND, _MS_REC, _MS_SLAVE = 0x1000, 0x4000, 0x80000
_IP_TRANSPARENT = 19
_NETLINK_ROUTE, _NETLINK_NETFILTER = 0, 12
_REQUEST, _CREATE_AND_ACKNOWLEDGE = 0x1, 0xC05
_NEW_ROUTE, _TABLE_LOCAL, _SCOPE_HOST, _ROUTE_LOCAL, _ROUTE_DEVICE = 24, 255, 254, 2, 4
_BATCH_BEGIN, _BATCH_END, _NEW_TABLE, _NEW_CHAIN, _NEW_RULE = 16, 17, 0xA00, 0xA03, 0xA06
_NESTED = 0x8000
_EQUAL, _AT_MOST, _AT_LEAST = 0, 3, 5
_libc = ctypes.CDLL(None, use_errno=True)


def _fields(*values: "bytes | int | tuple[bytes, ...] | None") -> bytes:
    """Netlink attributes, whose types count from 1 as in linux/netfilter/nf_tables.h."""
    packed = b""
    for kind, value in enumerate(values, 1):
        if isinstance(value, tuple):
            packed += _attribute(kind | _NESTED, b"".join(value))
        elif value is not None:
            packed += _attribute(
                kind, struct.pack(">i", value) if isinstance(value, int) else value
            )
    return packed


def _attribute(kind: int, value: bytes) -> bytes:
    return struct.pack("HH", 4 + len(value), kind) + value + bytes(-len(value) % 4)


def _expression(name: bytes, *values: "bytes | int | tuple[bytes, ...] | None") -> bytes:
    return _fields((_fields(name + b"\0", (_fields(*values),)),))


def _compare(value: bytes, operator: int = _EQUAL) -> bytes:
    return _expression(b"cmp", 1, operator, (_fields(value),))


def _rules(own: "list[range]") -> "list[bytes]":
    """As nft would write them:

    tcp flags & (syn|ack) == syn  ip daddr 127.0.0.0/16  socket transparent 0  accept
    tcp flags & (syn|ack) == syn  ip6 daddr ::1          socket transparent 0  accept
    the same two, with  tcp dport FIRST-LAST  in place of the socket, for each range in `own`
    tcp flags & (syn|ack) == syn  tproxy to :1
    """
    is_new = _expression(b"meta", 1, 16) + _compare(b"\6") + _expression(b"payload", 1, 2, 13, 1)
    is_new += _expression(b"bitwise", 1, 1, 1, (_fields(b"\x12"),), (_fields(b"\0"),))
    is_new += _compare(b"\2")
    signs_of_own = [_expression(b"socket", 0, 1) + _compare(b"\0")]
    for ports in own:
        is_within = _compare(struct.pack(">H", ports[0]), _AT_LEAST)
        is_within += _compare(struct.pack(">H", ports[-1]), _AT_MOST)
        signs_of_own.append(_expression(b"payload", 1, 2, 2, 2) + is_within)
    accept = _expression(b"immediate", 0, (_fields(None, (_fields(1),)),))
    rules = []
    for family, offset, start in ((b"\2", 16, b"\x7f\0"), (b"\x0a", 24, bytes(15) + b"\1")):
        is_loopback = _expression(b"meta", 1, 15) + _compare(family)
        is_loopback += _expression(b"payload", 1, 1, offset, len(start)) + _compare(start)
        rules += [is_new + is_loopback + is_own + accept for is_own in signs_of_own]
    port = _expression(b"immediate", 1, (_fields(struct.pack(">H", _CATCHING_PORT)),))
    return [*rules, is_new + port + _expression(b"tproxy", 0, None, 1)]


def _message(kind: int, body: bytes, flags: int = _CREATE_AND_ACKNOWLEDGE) -> bytes:
    return struct.pack("IHHII", 16 + len(body), kind, flags, 0, 0) + body


def _tell_kernel(protocol: int, messages: bytes, answers: int) -> None:
    link = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, protocol)
    try:
        link.send(messages)
        for _ in range(answers):  # they are there when `send` returns
            if code := -struct.unpack_from("i", link.recv(8192, socket.MSG_DONTWAIT), 16)[0]:
                raise OSError(code, os.strerror(code))
    finally:
        link.close()


def _route_everything(family: int) -> None:
    route = struct.pack("8BI", family, 0, 0, 0, _TABLE_LOCAL, 3, _SCOPE_HOST, _ROUTE_LOCAL, 0)
    loopback = _attribute(_ROUTE_DEVICE, struct.pack("I", 1))
    _tell_kernel(_NETLINK_ROUTE, _message(_NEW_ROUTE, route + loopback), 1)


def _divert_connections(own: "list[range]") -> None:
    both_families, name, batch = b"\1\0\0\0", b"tooltape\0", b"\0\0\0\x0a"
    prerouting = (_fields(0, -150),)
    chain = _fields(name, None, name, prerouting, None, None, b"filter\0")
    changes = [(_NEW_TABLE, _fields(name)), (_NEW_CHAIN, chain)]
    changes += [(_NEW_RULE, _fields(name, name, None, (rule,))) for rule in _rules(own)]
    messages = [_message(kind, both_families + body) for kind, body in changes]
    begin, end = (_message(kind, batch, _REQUEST) for kind in (_BATCH_BEGIN, _BATCH_END))
    _tell_kernel(_NETLINK_NETFILTER, b"".join([begin, *messages, end]), len(messages))


def _listen(family: int, port: int, *, transparent: bool = False) -> "socket.socket":
    listener = socket.socket(family)
    if family == socket.AF_INET6:
        listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
    if transparent:
        listener.setsockopt(socket.IPPROTO_IP, _IP_TRANSPARENT, 1)
        # What it accepts holds the dialled port, on which the agent may be about to listen.
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    listener.bind((b"", port))
    listener.listen(4096)
    return listener


def _keep_names_inside() -> None:
    """No search domain, and no look-up through a Unix socket to a resolver outside."""

    def mount(source: "str | None", target: str, flags: int) -> None:
        if _libc.mount(source and source.encode(), target.encode(), None, flags, None):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))

    if _libc.unshare(_CLONE_NEWNS):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    mount(None, "/", _MS_REC | _MS_SLAVE)  # so that nothing below shows outside
    texts = {"/etc/resolv.conf": b"nameserver 127.0.0.1\n"}
    if os.path.exists("/etc/nsswitch.conf"):
        with open("/etc/nsswitch.conf", "rb") as file:
            others = b"".join(line for line in file if not line.lstrip().startswith(b"hosts"))
        texts["/etc/nsswitch.conf"] = b"hosts: files dns\n" + others
    for target in filter(os.path.exists, texts):
        with open(target, "rb") as file:
            if file.read() == texts[target]:  # as inside another run
                continue
        draft = f"{os.environ.get('TMPDIR') or '/tmp'}/tooltape-{os.urandom(8).hex()}"
        with open(draft, "xb", buffering=0) as copy:
            try:
                os.chmod(draft, 0o644)
                copy.write(texts[target])
                mount(draft, target, _MS_BIND)
            finally:
                os.unlink(draft)
    for cache in filter(os.path.exists, ["/var/run/nscd/socket"]):
        mount(os.devnull, cache, _MS_BIND)


def capture(ports: "list[int]", own: "list[range]") -> "tuple[list[socket.socket], list[str]]":
    """The sockets at which names and connections arrive, and what this system left uncovered."""
    sockets, gaps, family = [], [], socket.AF_INET
    try:
        _keep_names_inside()
    except OSError as error:
        gaps.append(
            f"it has no private resolv.conf ({error.strerror}), so names may fail to resolve, "
            "or reach the machine's name service"
        )
    try:
        names = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        names.bind((b"", 53))
        sockets.append(names)
        _route_everything(socket.AF_INET)
    except OSError as error:
        gaps.append(f"it has no route or name server ({error.strerror}), so only loopback works")
    try:
        _route_everything(socket.AF_INET6)
        family = socket.AF_INET6
    except OSError:
        pass  # a kernel without IPv6 has no such client either
    try:
        catching = _listen(family, _CATCHING_PORT, transparent=True)
        _divert_connections(own)
        sockets.append(catching)
    except OSError as error:
        gaps.append(
            f"it has no nftables with tproxy ({error.strerror}), so only ports 80, 443 and those "
            "of cassettes and settings are taken, and a connection to another fails unnamed"
        )
        for port in ports:
            if any(port in each for each in own):
                continue
            try:
                sockets.append(_listen(family, port))
            except OSError:
                continue  # the proxy's own
    return sockets, gaps
