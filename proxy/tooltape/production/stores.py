"""Opens the store of a recording: one cassette, or a folder with one for each run."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tooltape import storage
from tooltape.cassette.format import CUT_OFF
from tooltape.cassette.writer import check_name, finish_leftover
from tooltape.errors import TooltapeError
from tooltape.layout import PARTIAL_SUFFIX
from tooltape.production.flags import write_gap
from tooltape.production.key_warnings import warn_of_key
from tooltape.production.object_store import ObjectStore
from tooltape.production.run_folder import RunFolder
from tooltape.production.settings import RecordSettings
from tooltape.production.uploads import Uploads
from tooltape.sanitize.key import Key, load_key
from tooltape.sanitize.ner import require_model
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.session.record import IfExists, RecordSession
from tooltape.text import say
from tooltape.tools.catalog import Catalog

if TYPE_CHECKING:
    from tooltape.production.prohibitions import Prohibitions


def open_cassette(
    path: Path, sanitize: SanitizeSettings, secrets: list[str], how: IfExists
) -> RecordSession:
    key = _checked_key(path, sanitize)
    say(_finish_leftovers(path.parent, key, sanitize))
    session = RecordSession(path, key, sanitize, secrets, how)
    session.may_stay_partial = True  # the losses must be told, and the agent's exit code kept
    return session


def open_folder(
    path: Path | None,
    sanitize: SanitizeSettings,
    secrets: list[str],
    settings: RecordSettings,
    catalog: Catalog,
    cases: Sequence["Prohibitions"],
    remote: ObjectStore | None,
) -> RunFolder:
    """With no `path`, cassettes wait in a private folder until `remote` has them."""
    if is_spool := path is None:
        assert remote
        path = storage.home() / "spool" / remote.id
    assert path
    key = _checked_key(path, sanitize)
    say(map(str, cases))
    uploads = Uploads(path, remote, is_spool=is_spool) if remote else None
    return RunFolder(
        path, key, sanitize, settings, secrets, catalog=catalog, cases=cases, uploads=uploads
    )


def _checked_key(path: Path, sanitize: SanitizeSettings) -> Key:
    check_name(path)
    require_model(sanitize)
    warn_of_key(path, key := load_key())
    return key


def _finish_leftovers(folder: Path, key: Key, settings: SanitizeSettings) -> Iterator[str]:
    for leftover in sorted(folder.glob(f"*{PARTIAL_SUFFIX}")):
        try:
            if finished := finish_leftover(leftover, key, settings):
                said = f"finished {finished}, which an earlier recording had left unfinished"
                yield f"{said}; it may lack calls, and is flagged as incomplete"
                write_gap(finished, CUT_OFF)
        except (TooltapeError, OSError) as error:
            yield f"left unfinished: {error}"
