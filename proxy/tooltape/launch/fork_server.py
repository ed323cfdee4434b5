"""Forks a supervisor for each trial, which costs a fraction of starting an interpreter for it.

A script for Linux that needs the standard library alone. Its standard input is a socket from
tooltape, on which it says a full stop if it can work here. Each message that comes is a request:

    descriptors   STATUS, stdin, stdout, stderr, LIFELINE and perhaps CHANNEL
    on STATUS     tooltape writes the arguments, variables and folder, and then shuts its side;
                  the child answers with its id, and at its end with its exit code

The child takes on all that a supervisor started by itself would have, down to the command line in
which tools look for their run. It starts nothing before it has told its id, so tooltape can start
a supervisor anew if none comes. The server holds nothing of a run, so its death harms none.
"""

import ctypes
import gc
import marshal
import os
import struct
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    import socket

    from tooltape.launch import supervisor

    _Memory = ctypes.Array[ctypes.c_char]
else:
    import _signal as signal
    import _socket as socket

    sys.path.append(os.path.dirname(__file__))
    import supervisor

    __import__("namespace_network")  # once, and not in each child


def _command_line() -> "_Memory | None":
    """The memory that /proc shows as this process's arguments."""
    with open("/proc/self/stat", "rb") as stat:
        start, end = map(int, stat.read().rpartition(b")")[2].split()[45:47] or (0, 0))
    return (ctypes.c_char * (end - start)).from_address(start) if 0 < start < end else None


def _rename(line: "_Memory", words: list[bytes]) -> None:
    """Raises ValueError if they do not fit."""
    line.raw = (b"\0".join(words) + b"\0").ljust(len(line), b"\0")


def _can_rename(line: "_Memory") -> bool:
    _rename(line, [b"tooltape", b"fork_server.py"])
    with open("/proc/self/cmdline", "rb") as shown:
        return shown.read().startswith(b"tooltape\0fork_server.py\0")


def _become_supervisor(line: "_Memory", descriptors: list[int], mapper: socket.socket) -> int:
    status, stdin, stdout, stderr, lifeline, *channel = descriptors
    refusal = supervisor.enter_namespaces(mapper) if channel else None  # first: the server waits
    mapper.close()
    os.setsid()
    for number, stream in enumerate((stdin, stdout, stderr)):  # 0 was the server's socket
        os.dup2(stream, number)
        os.close(stream)
    request = b"".join(iter(lambda: os.read(status, 2**16), b""))
    run, ports, command, environment, folder = marshal.loads(request)
    _rename(line, [b"tooltape", b"supervisor.py", os.fsencode(run)])
    for name in (b"PATH", b"TMPDIR"):  # those that the supervisor itself goes by
        if name in environment:
            os.environb[name] = environment[name]
        else:
            os.environb.pop(name, None)
    os.chdir(folder)
    os.write(status, struct.pack("i", os.getpid()))
    if channel and not supervisor.isolate(refusal, str(channel[0]), *ports):
        return 126
    return supervisor.supervise(lifeline, list(map(os.fsdecode, command)), environment)


def _fork(line: "_Memory", descriptors: list[int]) -> None:
    ours, theirs = socket.socketpair()
    if child := os.fork():
        theirs.close()
        supervisor.map_ids(child, ours)
        return
    code = 126
    try:
        ours.close()
        code = _become_supervisor(line, descriptors, theirs)
        os.write(descriptors[0], struct.pack("i", code))
    except (BrokenPipeError, EOFError):
        pass  # tooltape has gone
    except Exception as error:
        print(f"tooltape: the agent's supervisor failed: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(code)


def main() -> None:
    if not (line := _command_line()) or not _can_rename(line):
        return
    for number in signal.valid_signals() - {signal.SIGPIPE}:  # as uvloop starts a supervisor
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    gc.freeze()  # so that no child copies a page only to look for garbage in it
    requests = socket.socket(fileno=0)
    requests.send(b".")
    while ancillary := requests.recvmsg(1, socket.CMSG_SPACE(6 * 4))[1]:
        descriptors = list(memoryview(ancillary[0][2]).cast("i"))
        with supervisor.IgnoringOsErrors():  # tooltape sees STATUS end
            _fork(line, descriptors)
        for each in descriptors:
            os.close(each)
        supervisor.reap({})
    with supervisor.IgnoringOsErrors():
        while True:
            os.wait()


if __name__ == "__main__":
    with supervisor.IgnoringOsErrors():
        main()
    os._exit(0)
