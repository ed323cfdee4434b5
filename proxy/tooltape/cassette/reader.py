"""Opens cassettes, finished or partial."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from tooltape import jsonlines
from tooltape.cassette.format import (
    CUT_OFF,
    INCOMPLETE,
    VERSION,
    Header,
    decode_exchange,
    decode_pairs,
)
from tooltape.errors import bad_file
from tooltape.jsonlines.unfolding import BrokenRepeatError
from tooltape.layout import PARTIAL_SUFFIX
from tooltape.sanitize.pairs import Pair
from tooltape.wire.message import Exchange

T = TypeVar("T")


def partial_path(path: Path) -> Path:
    return path.with_name(path.name + PARTIAL_SUFFIX)


def is_meant_as_cassette(path: Path) -> bool:
    """Where a file may also be a spec. `Cassette` then says what is wrong with a bad one."""
    is_named_so = path.suffix in (".jsonl", PARTIAL_SUFFIX)
    return is_named_so or bool(jsonlines.first_record(path).get("type"))


class Cassette:
    """A cassette on disk. It is read a line at a time, so its size does not matter."""

    def __init__(self, path: Path) -> None:
        if not path.exists() and partial_path(path).exists():
            path = partial_path(path)
        if not path.exists():
            raise bad_file(
                path, "no such cassette; check the path, or make it with 'tooltape record'"
            )
        if not path.is_file():
            kind = "a folder" if path.is_dir() else "a pipe or a device"
            raise bad_file(path, f"this is {kind}; name a cassette file")
        self.path = path
        self.is_partial = path.name.endswith(PARTIAL_SUFFIX)
        self.header = _read_header(path)

    @staticmethod
    def decode(line: bytes) -> tuple[Exchange, list[Pair]]:
        return decode_exchange(line)

    def entries(self) -> Iterator[tuple[bytes, Exchange, list[Pair]]]:
        """Each line as it is stored, its exchange, and the pairs that it adds to the header's."""
        return ((line, *decoded) for line, decoded in self._decoded(decode_exchange))

    def _decoded(self, decode: Callable[[bytes], T]) -> Iterator[tuple[bytes, T]]:
        lines = jsonlines.numbered_lines(self.path)
        next(lines)
        for number, line in lines:
            try:
                decoded = decode(line)
            except BrokenRepeatError as error:
                remedy = "restore the file from git, or delete this line and those that repeat it"
                raise bad_file(self.path, f"{error}; {remedy}", number) from None
            except (ValueError, msgspec.DecodeError, RecursionError) as error:
                if self.is_partial and not line.endswith(b"\n"):
                    return  # the recorder died in the middle of this line
                cause = error if line.endswith(b"\n") else f"the file may be cut short: {error}"
                remedy = "restore the file from git, or delete this line"
                raise bad_file(self.path, f"corrupt exchange ({cause}); {remedy}", number) from None
            yield line, decoded

    def exchanges(self) -> list[Exchange]:
        """All of them, in the order in which their requests arrived."""
        return sorted((exchange for _, exchange, _ in self.entries()), key=lambda e: e.order)

    def pairs(self) -> list[Pair]:
        later = self._decoded(decode_pairs) if self.is_partial else ()
        return [*self.header.stand_ins, *(pair for _, some in later for pair in some)]

    def header_for_a_copy(self) -> Header:
        """With all its stand-ins, and what it lacks."""
        cut_off = [{"check": INCOMPLETE, "message": CUT_OFF}] if self.is_partial else []
        gaps = self.header.gaps or cut_off
        return Header(version=VERSION, key=self.header.key, stand_ins=self.pairs(), flags=gaps)


def _read_header(path: Path) -> Header:
    record = jsonlines.first_record(path)
    if record.get("type") != "cassette":
        found = "a trace" if record.get("type") == "run" else "no cassette header"
        remedy = "give a file that 'tooltape record' wrote, or restore this one from git"
        raise bad_file(path, f"not a cassette (found {found}); {remedy}", 1)
    jsonlines.check_version(path, record, VERSION)
    try:
        return msgspec.convert(record, Header)
    except msgspec.ValidationError as error:
        raise bad_file(path, f"corrupt header ({error}); restore the file from git", 1) from None
