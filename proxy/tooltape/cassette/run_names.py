"""Which cassette of a folder belongs to which run. A run id is untrusted text."""

import hashlib
import re
from pathlib import Path

from tooltape import jsonlines
from tooltape.cassette.reader import partial_path
from tooltape.errors import TooltapeError
from tooltape.sanitize.key import Key, load_key
from tooltape.sanitize.sanitizer import Sanitizer
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.sanitize.stand_ins import StandIns, Traffic

SUFFIX = ".jsonl"
# No dot, so that an id can never spell one of the names that are made up here.
_PLAIN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}")


def cassette_of_run(folder: Path, run_id: str, key: Key | None = None) -> Path:
    """Where `record DIR/` keeps this run. The file need not exist, or may still be partial.

    An id that is unfit for a file name is hashed, and only the recorder's key finds it again.
    """
    key = key or load_key()
    opaque = opaque_cassette(folder, run_id, key)
    if not _PLAIN_ID.fullmatch(run_id) or opaque.exists() or partial_path(opaque).exists():
        return opaque
    sanitizer = Sanitizer(SanitizeSettings(), StandIns(key, Traffic.PRODUCTION))
    if sanitizer.data(run_id).value != run_id:  # a card number or an API key, say
        return opaque
    if run_id != run_id.lower():  # some file systems take A.jsonl for a.jsonl
        return folder / f"{run_id}.{hashlib.sha256(run_id.encode()).hexdigest()[:12]}{SUFFIX}"
    return folder / f"{run_id}{SUFFIX}"


def opaque_cassette(folder: Path, run_id: str, key: Key) -> Path:
    return folder / f"run.{key.hash('run', run_id)}{SUFFIX}"


def is_run_cassette(path: Path, key: Key | None = None) -> bool:
    """Whether `record DIR/` wrote this file under this name, and under the key if one is given."""
    if path.is_symlink() or not path.is_file():
        return False
    try:
        header = jsonlines.first_record(path)
    except (TooltapeError, OSError):
        return False
    return header.get("run_file") == path.name and (not key or header.get("key") == key.fingerprint)
