"""Lets a command that edits files work on object storage, through a private local copy."""

import hashlib
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, Self

from tooltape.errors import TooltapeError
from tooltape.production.object_store import ObjectStore, is_url


class Mirror:
    """`paths` are the local places of the paths and URLs that it was given."""

    def __init__(self, places: Sequence[str]) -> None:
        self._places = places
        self.paths: list[Path] = []
        self._copies: dict[Path, tuple[str, Any, str, dict[str, bytes]]] = {}

    def __enter__(self) -> Self:
        self._scratch = tempfile.TemporaryDirectory(prefix="tooltape-")
        self.paths = [self._copy(each) if is_url(each) else Path(each) for each in self._places]
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    def _copy(self, given: str) -> Path:
        url = ObjectStore(given).shown  # which has no login
        folder = Path(self._scratch.name, f"{len(self._copies)}.copy")
        folder.mkdir()
        with _reaching(url):
            system, root = import_module("fsspec").core.url_to_fs(given)
            root = root.rstrip("/")
            if not system.isdir(root):
                raise TooltapeError(f"{url}: no such folder; give the URL of a folder of runs")
            for remote in system.find(root):
                local = folder / remote.removeprefix(root).lstrip("/")
                if remote.endswith("/"):
                    continue
                if ".." in local.parts:
                    raise TooltapeError(f"{url}: an object's name leads out of it; rename that")
                local.parent.mkdir(parents=True, exist_ok=True)
                system.get_file(remote, str(local))
        self._copies[folder] = url.rstrip("/"), system, root, _digests(folder)
        return folder

    def shown(self, text: str) -> str:
        for folder, (url, *_) in self._copies.items():
            text = text.replace(str(folder), url)
        return text

    def send_changes(self) -> None:
        for folder, (url, system, root, before) in self._copies.items():
            after = _digests(folder)
            with _reaching(url):
                for name, _ in after.items() - before.items():
                    system.put_file(str(folder / name), f"{root}/{name}")
                for name in before.keys() - after.keys():
                    system.rm_file(f"{root}/{name}")


def _digests(folder: Path) -> dict[str, bytes]:
    files = filter(Path.is_file, folder.rglob("*"))
    return {
        f.relative_to(folder).as_posix(): hashlib.sha256(f.read_bytes()).digest() for f in files
    }


@contextmanager
def _reaching(url: str) -> Iterator[None]:
    try:
        yield
    except TooltapeError:
        raise
    except Exception as error:  # each driver has errors of its own
        problem = f"cannot reach it ({type(error).__name__}); check the URL and the credentials"
        raise TooltapeError(f"{url}: {problem}") from error
