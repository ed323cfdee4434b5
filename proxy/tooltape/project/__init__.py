"""tooltape.yaml as a whole, and the folder that it governs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tooltape.config_files import read_settings
from tooltape.evals.settings import EvalContextSettings
from tooltape.layout import nearest_config
from tooltape.production.settings import RecordSettings
from tooltape.tools.catalog import Catalog

if TYPE_CHECKING:
    from tooltape.evals.context import EvalContext
    from tooltape.session.cassette_set import CassetteSet


class ProjectSettings(EvalContextSettings):
    record: RecordSettings = RecordSettings()
    """What `record` keeps, and for how long."""


@dataclass(frozen=True)
class Project:
    """A project's folder and its settings."""

    root: Path
    settings: ProjectSettings

    def catalog(self) -> Catalog:
        return Catalog(self.settings, self.root)

    def eval_context(self, command: Sequence[str] = ()) -> "EvalContext":
        from tooltape.evals.context import EvalContext  # record and replay need no graders

        return EvalContext(self.root, self.settings, command)

    def cassette_set(self, cassettes: Sequence[Path]) -> "CassetteSet":
        from tooltape.session.cassette_set import CassetteSet  # a recorder's proxy needs no replay

        return CassetteSet(self.root, self.settings, cassettes)


def load_project(config: Path | None = None) -> Project:
    """From the given file, else the nearest tooltape.yaml from here upward, else the defaults."""
    config = config or nearest_config(Path.cwd())
    if config is None:
        return Project(Path.cwd(), ProjectSettings())
    root, settings = config.absolute().parent, read_settings(config, ProjectSettings)
    return Project(root, settings.rooted_at(root))
