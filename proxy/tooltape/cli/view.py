from pathlib import Path
from typing import Annotated

import typer

from tooltape.cli.options import Config, Port
from tooltape.errors import bad_file
from tooltape.layout import nearest_config
from tooltape.text import say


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
    from tooltape.project import load_project
    from tooltape.transports.listening import listen, url_of
    from tooltape.web.serving import serve_until_stopped
    from tooltape.web.viewer.app import NOT_VIEWABLE, make_app
    from tooltape.web.viewer.kinds import kind_of

    if path and not (path.is_dir() or path.is_file()):
        raise bad_file(path, "there is no such file or folder; check the path")
    if path and not kind_of(path):
        raise bad_file(path, f"{NOT_VIEWABLE}; check the path")
    project = load_project(config or (path and nearest_config(path)))
    app = make_app(path or project.root, project.catalog())
    with listen(port) as listener:
        say([f"listening on {url_of(listener.getsockname()[1])}; open it, and stop with Ctrl-C"])
        serve_until_stopped(app, listener)
