"""tooltape.yaml as a whole, and the folder that it governs."""

from dataclasses import dataclass
from pathlib import Path

from tooltape.handwritten import read_settings
from tooltape.launch.settings import AgentSettings
from tooltape.replay.settings import ReplaySettings
from tooltape.sanitize.settings import SanitizeSettings
from tooltape.server.record_settings import RecordSettings
from tooltape.tools.catalog import Catalog
from tooltape.tools.settings import ToolSettings

FILE_NAME = "tooltape.yaml"
FILE_NAMES = (FILE_NAME, "tooltape.yml")


class ProjectSettings(ToolSettings, ReplaySettings):
    agent: AgentSettings = AgentSettings()
    """How the agent is started."""
    record: RecordSettings = RecordSettings()
    """What `record` keeps, and for how long."""
    sanitize: SanitizeSettings = SanitizeSettings()
    """What the sanitizer should know beyond its defaults."""


@dataclass(frozen=True)
class Project:
    root: Path
    settings: ProjectSettings

    def catalog(self) -> Catalog:
        return Catalog(self.settings, self.root)


def load_project(config: Path | None = None) -> Project:
    """From the given file, else the nearest tooltape.yaml from here upward, else the defaults."""
    here = Path.cwd()
    if config is None:
        nearest = (folder / name for folder in (here, *here.parents) for name in FILE_NAMES)
        config = next((path for path in nearest if path.is_file()), None)
    if config is None:
        return Project(here, ProjectSettings())
    return Project(config.absolute().parent, read_settings(config, ProjectSettings))
