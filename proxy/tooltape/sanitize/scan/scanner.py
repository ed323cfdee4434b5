from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tooltape import jsonlines
from tooltape.layout import PARTIAL_SUFFIX
from tooltape.sanitize.pairs import Pair, Pairs
from tooltape.sanitize.scan import located
from tooltape.sanitize.scan.file_scan import TOO_DEEP, FileScan, Leak
from tooltape.sanitize.scan.sources import CassetteFile, files_under, named_cassettes, own_stand_ins
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.wire.yaml_limits import YamlLimitError

UNFINISHED = "unfinished"


class Scanner:
    """Finds leaks in several files together, since one may list the stand-ins of another."""

    def __init__(
        self,
        paths: Sequence[Path],
        settings: SanitizeSettings,
        root: Path,
        cassette: type[CassetteFile],
    ) -> None:
        """`root` is where the paths in a case start."""
        self.files = list(dict.fromkeys(files_under(paths)))
        self._settings, self._root, self._cassette = settings, root, cassette
        self._stand_ins: dict[Path, list[Pair]] = {}
        self._pool = Pairs()
        for path in self.files:
            self._take_stand_ins(path)

    def findings(self) -> Iterator[Leak]:
        for path in self.files:
            if path.name.endswith(PARTIAL_SUFFIX):
                yield Leak(path, None, "", UNFINISHED)
            yield from sorted(self._scan(path), key=lambda finding: finding.line or 0)

    def _take_stand_ins(self, path: Path) -> None:
        if path not in self._stand_ins:
            self._stand_ins[path] = []
            with suppress(RecursionError):  # its own scan will say so
                self._stand_ins[path] = own_stand_ins(path, self._cassette)
            for pair in self._stand_ins[path]:
                self._pool.add(pair)

    def _follow(self, document: Any, path: Path) -> None:
        for cassette in named_cassettes(document, path, self._root):
            self._take_stand_ins(cassette)

    def _scan(self, path: Path) -> list[Leak]:
        header = jsonlines.first_record(path)
        kind = str(header.get("type"))
        is_ours = kind in ("cassette", "run")
        accepted = Pairs(self._stand_ins[path]) if kind == "cassette" else self._pool
        scan = FileScan(path, self._settings, accepted, is_handwritten=not is_ours)
        if is_ours or path.suffix in (".jsonl", ".ndjson"):
            self._follow(header, path)
            scan.lines(kind, self._cassette)
        elif "\0" in (text := (content := path.read_bytes()).decode("utf-8-sig", "replace")):
            scan.file(content)
        else:
            try:
                documents = self._documents(path, text)
            except YamlLimitError as error:
                return [Leak(path, error.line, "", TOO_DEEP)]
            for document in documents:
                self._follow(document, path)
                scan.document(document)
        return list(scan.findings)

    def _documents(self, path: Path, text: str) -> list[Any]:
        suffix = path.suffix.lower()
        if suffix in (".json", ".har"):
            parsed = located.parse(text.replace("\t", " "))  # YAML forbids tabs as layout
        else:
            parsed = located.parse(text) if suffix in (".yaml", ".yml") else None
        if parsed is None:
            return [located.Located(text, 1)]
        documents, comments = parsed
        if path.stem == "tooltape" and documents and isinstance(documents[0], dict):
            documents[0].pop("sanitize", None)  # `secret: [pin]` names a field
        return [*documents, *comments]
