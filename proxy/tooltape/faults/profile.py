"""Fault profiles: the table of kinds, and where a profile is found by name."""

from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, Field

from tooltape.config_files import Settings, read_settings, suggest
from tooltape.errors import TooltapeError
from tooltape.faults.crash import Crash
from tooltape.faults.drip import Drip
from tooltape.faults.empty import Empty
from tooltape.faults.inject import Inject
from tooltape.faults.latency import Latency
from tooltape.faults.malformed import Malformed
from tooltape.faults.mutate import Mutate
from tooltape.faults.oversize import Oversize
from tooltape.faults.rate_limit import RateLimit
from tooltape.faults.reset import Reset
from tooltape.faults.stale import Stale
from tooltape.faults.stall import Stall
from tooltape.faults.status import Status
from tooltape.faults.timeout import Timeout
from tooltape.faults.tool_error import ToolError
from tooltape.faults.truncate import Truncate
from tooltape.layout import SUFFIXES

Kinds = (
    Status
    | Timeout
    | Reset
    | Latency
    | Drip
    | Stall
    | Truncate
    | Malformed
    | RateLimit
    | ToolError
    | Empty
    | Mutate
    | Stale
    | Oversize
    | Inject
    | Crash
)
KIND_NAMES = [get_args(kind.model_fields["fault"].annotation)[0] for kind in get_args(Kinds)]

FOLDER = "fault_profiles"
_READY = Path(__file__).with_name("ready")


def _names_a_kind(rule: Any) -> Any:
    if isinstance(rule, dict) and rule.get("fault") not in KIND_NAMES:
        given = f"unknown fault '{rule['fault']}'" if "fault" in rule else "no 'fault' is given"
        raise ValueError(f"{given}; {suggest(str(rule.get('fault')), KIND_NAMES)}")
    return rule


AnyRule = Annotated[Kinds, Field(discriminator="fault"), BeforeValidator(_names_a_kind)]


class Profile(Settings):
    """A named list of fault rules."""

    description: str = ""
    """What the profile stands for."""
    rules: list[AnyRule]
    """The first rule that fires wins."""


def load_profile(name: str, root: Path) -> Profile:
    return read_settings(find_profile(name, root), Profile)


def is_ready_profile(path: Path) -> bool:
    return path.parent == _READY


def find_profile(name: str, root: Path) -> Path:
    """By path, or by name: the project's own profiles come before the ready ones."""
    folders = (root / FOLDER, _READY)
    named = [folder / f"{name}{suffix}" for folder in folders for suffix in ("", *SUFFIXES)]
    for path in (Path(name), root / name, *named):
        if path.is_file():
            return path
    known = sorted({p.stem for folder in folders for p in folder.glob("*") if p.suffix in SUFFIXES})
    raise TooltapeError(f"{name}: no such fault profile or file; {suggest(name, known)}")
