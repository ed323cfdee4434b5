"""The `record` part of tooltape.yaml."""

from typing import Self

from pydantic import Field, ValidationError

from tooltape.config_files import Many, Settings
from tooltape.errors import TooltapeError
from tooltape.transports.recorder.settings import HostSettings


class FolderSettings(Settings):
    """Which runs a folder keeps, and for how long."""

    idle_seconds: float = Field(default=300, gt=0)
    """A run that is silent for so long is finished."""
    max_open_runs: int = Field(default=256, ge=1)
    """Beyond this, the run that has been silent longest is finished early."""
    sample: float = Field(default=1, ge=0, le=1)
    """The share of runs to keep. A run with an error or a flag is always kept."""
    max_age_days: float | None = Field(default=None, gt=0)
    """Cassettes whose run ended longer ago are deleted."""
    max_size_mb: float | None = Field(default=None, gt=0)
    """The oldest cassettes are deleted while together they are larger. Flagged ones go last."""
    checks: Many[str] = []
    """Cases whose prohibitions are checked on each run."""
    upload_to: str | None = None
    """An fsspec URL, such as s3://bucket/rec/, that gets a copy of each cassette that is kept."""


class RecordSettings(HostSettings, FolderSettings):
    def with_flags(self, flags: dict[str, object]) -> Self:
        try:
            return self.model_validate(self.model_dump() | flags)
        except ValidationError as error:
            first = error.errors()[0]
            flag = str(first["loc"][0]).replace("_", "-").replace("hosts", "host")
            text = first["msg"].removeprefix("Value error, ").replace("Input should", "it should")
            raise TooltapeError(f"--{flag}: {text}") from None
