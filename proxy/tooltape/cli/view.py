from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tooltape.cli.options import Config, Port
from tooltape.errors import TooltapeError, bad_file
from tooltape.layout import nearest_config
from tooltape.text import say

if TYPE_CHECKING:
    from fastapi import FastAPI


def view(
    path: Annotated[
        Path | None,
        typer.Argument(
            metavar="[PATH]",
            help="A project, a recorder's folder, an eval, a sweep, a cassette or a trace. "
            "Default: this project.",
        ),
    ] = None,
    port: Port = 0,
    config: Config = None,
) -> None:
    """Look at evals, sweeps and recordings in a browser. It changes nothing."""
    from tooltape.evals.results import store
    from tooltape.transports.listening import listen, url_of
    from tooltape.web.serving import serve_until_stopped
    from tooltape.web.viewer.app import NOT_VIEWABLE
    from tooltape.web.viewer.kinds import kind_of

    if path and not (path.is_dir() or path.is_file()):
        raise bad_file(path, "there is no such file or folder; check the path")
    if path and not kind_of(path):
        raise bad_file(path, f"{NOT_VIEWABLE}; check the path")
    if path and path.is_file() and path.name in (store.MANIFEST, store.GRADE):
        raise bad_file(path, "it is shown with the files beside it; give its folder")
    if config and not config.is_file():
        raise bad_file(config, "there is no such file; check --config")
    config = config or (path and nearest_config(path)) or nearest_config(Path.cwd())
    app = _app(path or (config.absolute().parent if config else Path.cwd()), config)
    with listen(port) as listener:
        say([f"listening on {url_of(listener.getsockname()[1])}; open it, and stop with Ctrl-C"])
        serve_until_stopped(app, listener)


def _app(root: Path, config: Path | None) -> "FastAPI":
    """Results need no settings, so settings that cannot be loaded cost only a warning."""
    from tooltape.project import ProjectSettings, load_project
    from tooltape.tools.catalog import Catalog
    from tooltape.web.viewer.app import make_app
    from tooltape.web.viewer.review.scan_rules import ScanRules

    try:
        project = load_project(config)
        return make_app(root, project.catalog(), ScanRules(project.settings.sanitize, config))
    except (TooltapeError, OSError) as error:
        say([f"warning: {error}", "cassettes are shown by the default tool names and rules"])
        return make_app(root, Catalog(ProjectSettings()))
