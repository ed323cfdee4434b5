import os
from typing import Annotated

from tooltape.cli.options import Config, Port, option
from tooltape.errors import TooltapeError
from tooltape.text import say


def serve(
    port: Port = 0,
    idle: Annotated[
        float,
        option("SECONDS", "Close a replay that is unused for this long.", min=0.1),
    ] = 600,
    config: Config = None,
) -> None:
    """Open and grade replays over HTTP, for a test harness in any language.

    Requests need the token in TOOLTAPE_TOKEN. If that is unset, one is made and printed.
    """
    import secrets

    from tooltape.project import load_project
    from tooltape.transports.listening import listen, own_origins, url_of
    from tooltape.web.serving import serve_until_stopped

    try:
        from tooltape.web.control import make_app
    except ImportError as error:
        raise TooltapeError(
            "serve needs fastapi-offline; install tooltape with its [serve] extra"
        ) from error

    config = config.absolute() if config else None
    project = load_project(config)
    os.chdir(project.root)
    given = os.environ.get("TOOLTAPE_TOKEN", "").strip()
    token = given or secrets.token_urlsafe(24)
    with listen(port) as listener:
        port = listener.getsockname()[1]
        if own_origins(port).intersection([*project.settings.live, *project.settings.sandbox]):
            raise TooltapeError(
                f"port {port} is a live or sandbox origin, which agents can reach; choose another"
            )
        app = make_app(project.root, config, token, idle)
        say([f"listening on {url_of(port)}; its page is /docs; stop with Ctrl-C"])
        say([] if given else [f"token: {token}"])
        serve_until_stopped(app, listener)
