"""What the `record` part of tooltape.yaml says about a folder of runs."""

from pydantic import Field

from tooltape.config_files import Settings


class FolderSettings(Settings):
    idle_seconds: float = Field(default=300, gt=0)
    """A run that is silent for so long is finished."""
    max_open_runs: int = Field(default=256, ge=1)
    """Beyond this, the run that has been silent longest is finished early."""
    sample: float = Field(default=1, ge=0, le=1)
    """The share of runs to keep. A run with an error is always kept."""
    max_age_days: float | None = Field(default=None, gt=0)
    """Cassettes whose run ended longer ago are deleted."""
    max_size_mb: float | None = Field(default=None, gt=0)
    """The oldest cassettes are deleted while together they are larger."""
