"""The key under which the viewer keeps what it has read from a file."""

from pathlib import Path

Version = tuple[int, int]
"""When the file was written, in nanoseconds, and its size."""


def version_of(path: Path) -> Version:
    try:
        status = path.stat()
    except OSError:  # whoever reads it will say so
        return 0, 0
    return status.st_mtime_ns, status.st_size
