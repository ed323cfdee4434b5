"""Stands between tooltape and the agent, so that no process outlives the run or leaves it.

A script that needs the standard library alone:

    supervisor.py --run=MODE@URL LIFELINE CHANNEL:PORT[:PORT...]|- COMMAND...

The first is there for a tool below it to read, should that have lost the agent's variables.
LIFELINE is a socket from tooltape. Each byte on it is a signal for the agent, and its end means
that tooltape is gone, even by kill -9. Given CHANNEL:PORT, the supervisor first moves to a new
network namespace, and sends over CHANNEL a socket that listens on PORT in there, or why it cannot.
With it go the sockets of `namespace_network`, which may need the further ports; one written
FIRST-LAST is a range that is left to the agent. Then a byte of 128 plus an address family
asks for a TCP socket in the namespace, which comes back on LIFELINE.
"""

import ctypes
import fcntl
import os
import select
import struct
import sys
import time

# Each run starts a supervisor, and importing enum and collections would double its cost.
TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    import socket
else:
    import _signal as signal
    import _socket as socket

GRACE_S = 2.0
SOCKET_REQUEST = 128
_PR_SET_CHILD_SUBREAPER = 36
_CLONE_NEWUSER, _CLONE_NEWNET = 0x10000000, 0x40000000
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1
_libc = ctypes.CDLL(None, use_errno=True)


class IgnoringOsErrors:
    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        return isinstance(error, OSError)


def _write_proc(pid: int, name: str, text: bytes) -> None:
    with open(f"/proc/{pid}/{name}", "wb", buffering=0) as file:
        file.write(text)


def _keep_ids(pid: int) -> None:
    """Map ids to themselves: all of them for root, whose rights end at a file of an unmapped id."""
    for name, own in (("uid_map", os.geteuid()), ("gid_map", os.getegid())):
        with open(f"/proc/self/{name}", "rb") as file:
            ranges = [line.split() for line in file]
        try:
            _write_proc(pid, name, b"".join(b"%b %b %b\n" % (n, n, size) for n, _, size in ranges))
        except PermissionError:
            if name == "gid_map":
                _write_proc(pid, "setgroups", b"deny")
            _write_proc(pid, name, b"%d %d 1" % (own, own))


def map_ids(pid: int, link: socket.socket) -> None:
    """For a supervisor that asks on `link`. Only one outside may map more ids than its own."""
    with IgnoringOsErrors():
        if link.recv(1):
            _keep_ids(pid)
            link.send(b".")
    link.close()


def _forked_mapper() -> socket.socket:
    supervisor, (ours, theirs) = os.getpid(), socket.socketpair()
    if os.fork() == 0:
        try:
            ours.close()
            map_ids(supervisor, theirs)
        finally:
            os._exit(0)
    theirs.close()
    return ours


def enter_namespaces(mapper: socket.socket) -> OSError | None:
    """What went wrong, if anything. `mapper` leads to `map_ids` in another process."""
    unshare = _libc.unshare
    try:
        if not unshare(_CLONE_NEWUSER | _CLONE_NEWNET):
            with IgnoringOsErrors():
                if mapper.send(b".") and mapper.recv(1):
                    return None
            return OSError(0, "ids cannot be mapped")
        refusal = OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
        return refusal if unshare(_CLONE_NEWNET) else None  # root can do without a user namespace
    finally:
        mapper.close()


def _send(channel: socket.socket, message: bytes, sockets: list[socket.socket]) -> None:
    numbers = struct.pack(f"{len(sockets)}i", *(each.fileno() for each in sockets))
    channel.sendmsg([message], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, numbers)])
    for each in sockets:
        each.close()


def isolate(refusal: OSError | None, descriptor: str, port: str, *further: str) -> bool:
    """After `enter_namespaces`, whose result it is given."""
    named = [int(word) for word in further if "-" not in word]
    ends = (word.split("-") for word in further if "-" in word)
    own = [range(int(first), int(last) + 1) for first, last in ends]
    sys.path.append(os.path.dirname(__file__))
    capture = __import__("namespace_network").capture
    channel = socket.socket(fileno=int(descriptor))
    try:
        if refusal:
            raise refusal
        listener = socket.socket()
        fcntl.ioctl(listener, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
        listener.bind((b"127.0.0.1", int(port)))
        listener.listen(4096)
        sockets, gaps = capture(named, own)
        _send(channel, b"." + "; ".join(gaps).encode(), [listener, *sockets])
    except OSError as error:
        with IgnoringOsErrors():
            channel.send(f"this system refuses a network namespace ({error.strerror})".encode())
        return False
    finally:
        channel.close()
    return True


def _adopted() -> list[int]:
    """This process's children, which on Linux include every orphan among its descendants."""
    found = []
    with IgnoringOsErrors():
        for entry in filter(str.isdigit, os.listdir("/proc")):
            with IgnoringOsErrors(), open(f"/proc/{entry}/stat", "rb") as stat:
                if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                    found.append(int(entry))
    return found


def _signal_group(group: int, number: int) -> bool:
    try:
        os.killpg(group, number)
    except OSError:
        return False
    return True


def reap(codes: dict[int, int]) -> bool:
    """Collect the children that have ended, and say whether any is left."""
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            codes[ended[0]] = os.waitstatus_to_exitcode(ended[1])
    except ChildProcessError:
        return False
    return True


def _end_all(agent: int, codes: dict[int, int], grace_s: float) -> None:
    deadline = time.monotonic() + grace_s
    asked: set[int] = set()
    _signal_group(agent, signal.SIGTERM)
    while (reap(codes) or _signal_group(agent, 0)) and time.monotonic() < deadline + GRACE_S:
        is_overdue = time.monotonic() >= deadline
        if is_overdue:
            _signal_group(agent, signal.SIGKILL)
        for child in _adopted():
            with IgnoringOsErrors():
                if is_overdue or (child not in asked and os.getpgid(child) != agent):
                    os.kill(child, signal.SIGKILL if is_overdue else signal.SIGTERM)
                    asked.add(child)
        time.sleep(0.01)


def _next_byte(lifeline: int) -> bytes:
    """Empty at its end, which shows as a reset if tooltape left an answer unread."""
    with IgnoringOsErrors():
        return os.read(lifeline, 1)
    return b""


def supervise(lifeline: int, command: list[str], environment: dict[bytes, bytes]) -> int:
    # Besides the lifeline, uvloop leaves copies of the standard streams open in its children.
    for descriptor in {lifeline, *map(int, os.listdir("/dev/fd"))} - {0, 1, 2}:
        with IgnoringOsErrors():  # the listing's own
            os.set_inheritable(descriptor, False)
    if sys.platform == "linux":
        _libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    lifeline = os.dup(lifeline)  # select refuses numbers from 1024, which a crowded eval reaches
    woken, waker = os.pipe()
    os.set_blocking(waker, False)
    signal.set_wakeup_fd(waker)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    # A signal meant for "tooltape" by name must not take the supervisor from its post.
    for stopping in (signal.SIGTERM, signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        if signal.getsignal(stopping) != signal.SIG_IGN:
            signal.signal(stopping, lambda *_: None)
    defaults = (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGINT, signal.SIGQUIT)
    try:
        agent = os.posix_spawnp(command[0], command, environment, setpgroup=0, setsigdef=defaults)
    except OSError as error:
        problem = f"cannot start {command[0]}: {error.strerror}; check its '#!' line"
        print(f"tooltape: {problem}", file=sys.stderr, flush=True)
        return 126

    codes: dict[int, int] = {}
    grace_s = GRACE_S
    while reap(codes) and agent not in codes:
        if woken in select.select([lifeline, woken], [], [])[0]:
            os.read(woken, 512)
        elif not (number := _next_byte(lifeline)):
            break
        elif number[0] < SOCKET_REQUEST:
            _signal_group(agent, number[0])
            if number[0] == signal.SIGKILL:  # for those that left its group too
                grace_s = 0.0
        else:
            with IgnoringOsErrors():
                asker = socket.socket(fileno=os.dup(lifeline))
                _send(asker, b".", [socket.socket(number[0] - SOCKET_REQUEST)])
                asker.close()
    _end_all(agent, codes, grace_s)
    code = codes.get(agent, -signal.SIGKILL)
    return code if code >= 0 else 128 - code


def main() -> int:
    lifeline, isolation, command = int(sys.argv[2]), sys.argv[3], sys.argv[4:]
    if isolation != "-":
        refusal = enter_namespaces(_forked_mapper())
        with IgnoringOsErrors():  # where SIGCHLD is ignored
            os.wait()
        if not isolate(refusal, *isolation.split(":")):
            return 126
    return supervise(lifeline, command, dict(os.environb)) if command else 0


if __name__ == "__main__":
    os._exit(main())  # it has nothing to tidy
