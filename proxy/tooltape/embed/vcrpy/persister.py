"""The persister that vcrpy is given."""

import os
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from tooltape import jsonlines
from tooltape.cassette.format import Header
from tooltape.cassette.reader import Cassette
from tooltape.client.protocol import LOCAL_SUFFIX
from tooltape.convert.exporters.vcr import why_unplayable
from tooltape.convert.extension import FIELD
from tooltape.convert.importers import vcr as importer
from tooltape.convert.importers.entries import SkipError
from tooltape.convert.importers.source import Source
from tooltape.embed.vcrpy import saving, vcr_internals
from tooltape.embed.vcrpy.interactions import Answer, exchange_of
from tooltape.embed.vcrpy.playback import Playback
from tooltape.errors import TooltapeError, bad_file
from tooltape.project import load_project
from tooltape.session import clock
from tooltape.wire.limits import BodyTooLargeError
from tooltape.wire.message import Exchange, Request, json_response

FilePath = str | os.PathLike[str]

_ORIGIN = "tooltape_origin"
"""A key of each loaded answer, which vcrpy hands back on saving: its file, and its order there."""
_METADATA = Request(method="GET", origin=f"http://vcrpy{LOCAL_SUFFIX}", target="/metadata")
"""vcrpy's metadata is stored as the answer to this, and so is sanitized like any other."""


class VcrPersister:
    """A persister for vcrpy that writes sanitized tooltape cassettes, and plays them.

    vcr.register_persister(tooltape.VcrPersister())
    """

    def __init__(
        self,
        replaces: object = None,
        *,
        config: FilePath | None = None,
        match_by_place: bool = False,
    ) -> None:
        """`replaces` is pytest-recording's own persister, which knows a marker's further files.

        `match_by_place` plays a cassette of another key, whose personal values cannot be checked.
        """
        try:
            import vcr  # noqa: F401
        except ImportError as error:
            problem = "VcrPersister needs vcrpy; install tooltape with its [vcr] extra"
            raise TooltapeError(problem) from error
        self._further = [Path(path) for path in getattr(replaces, "extra_paths", ())]
        self._config = Path(config) if config else None
        self._by_place = match_by_place

    def load_cassette(self, cassette_path: FilePath, serializer: Any) -> tuple[Any, ...]:
        from vcr.persisters.filesystem import CassetteNotFoundError, FilesystemPersister

        path = Path(cassette_path)
        files = [file for file in dict.fromkeys([path, *self._further]) if _has_content(file)]
        if not files:
            raise CassetteNotFoundError
        ours = {file: Cassette(file).exchanges() for file in files if _is_cassette(file)}
        playback = self._playback(ours) if ours else None
        requests, answers = [], []
        metadata: dict[str, Any] = {}
        for file in files:
            if playback and file in ours:
                for exchange in ours[file]:
                    if exchange.request.url == _METADATA.url and exchange.response:
                        metadata |= exchange.response.json()
                    elif not why_unplayable(exchange):
                        request, answer = playback.interaction(exchange)
                        requests.append(request)
                        answers.append(answer | {_ORIGIN: [str(file), exchange.order]})
            else:
                sent, got, *more = FilesystemPersister.load_cassette(file, serializer)
                requests += sent
                answers += [answer | {_ORIGIN: [str(file), None]} for answer in got]
                metadata |= more[0] if more else {}
        return (requests, answers, metadata) if metadata else (requests, answers)

    def _playback(self, cassettes: dict[Path, list[Exchange]]) -> Playback:
        played = [e for some in cassettes.values() for e in some if not why_unplayable(e)]
        playback = Playback(
            load_project(self._config), list(cassettes), played, by_place=self._by_place
        )

        def restored(request: Any, answer: Answer) -> Answer:
            is_ours = answer.get(_ORIGIN, [None, None])[1] is not None
            return playback.restored(request, answer) if is_ours else answer

        if (cassette := vcr_internals.loading_cassette()) is not None:
            vcr_internals.wrap_matchers(cassette, playback.matcher)
            vcr_internals.edit_answers(cassette, restored)
        return playback

    def save_cassette(
        self, cassette_path: FilePath, cassette_dict: dict[str, Any], serializer: Any = None
    ) -> None:
        path = Path(cassette_path)
        old = Cassette(path).exchanges() if _is_cassette(path) else []
        orders = {e.order for e in old if why_unplayable(e) and e.request.url != _METADATA.url}
        new, has_older, now = [], False, clock.now()
        try:
            held = zip(cassette_dict["requests"], cassette_dict["responses"], strict=True)
            for request, answer in held:
                file, order = answer.get(_ORIGIN, [None, None])
                if file and Path(file) in self._further and Path(file) != path:
                    continue
                if file and Path(file) == path and order is not None and old:
                    orders.add(order)
                    continue
                has_older |= bool(file)
                new.append(replace(exchange_of(request, answer), started_at=None if file else now))
            if metadata := cassette_dict.get("metadata"):
                new.append(Exchange(request=_METADATA, response=json_response(200, metadata)))
        except (SkipError, BodyTooLargeError) as error:
            raise bad_file(path, f"a call cannot be stored: {error}") from error
        except (TypeError, ValueError) as error:
            problem = "a call cannot be stored: its body or vcrpy's metadata is not bytes or JSON"
            raise bad_file(path, problem) from error
        kept = [exchange for exchange in old if exchange.order in orders]
        source = Cassette(path).header if kept else _export_header(path) if has_older else None
        saving.save(path, load_project(self._config).settings.sanitize, kept, new, source)


def _has_content(path: Path) -> bool:
    return path.is_file() and next(jsonlines.numbered_lines(path), None) is not None


def _is_cassette(path: Path) -> bool:
    return path.is_file() and jsonlines.first_record(path).get("type") == "cassette"


def _export_header(path: Path) -> Header | None:
    """Of a file that `tooltape export` wrote, whose values are stand-ins already."""
    is_export = path.is_file() and FIELD.encode() in path.read_bytes()
    imported = importer.read(Source(path)) if is_export else None
    return imported.header if imported else None
