"""The viewer's server: who may ask, and which page answers."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path, PurePosixPath
from urllib.parse import parse_qsl, unquote

from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse, PlainTextResponse, Response
from starlette.convertors import PathConvertor, register_url_convertor

from tooltape.diagnostics import InternalErrors
from tooltape.errors import TooltapeError
from tooltape.report.html.rendering import SERVED_POLICY
from tooltape.tools.catalog import Catalog
from tooltape.web.viewer.confinement import confined
from tooltape.web.viewer.kinds import kind_of
from tooltape.web.viewer.review.scan_rules import ScanRules
from tooltape.web.viewer.view import NotFoundError, View, locate

_OWN_HOSTS = ("127.0.0.1", "localhost", "[::1]")
_HEADERS = {
    "Content-Security-Policy": SERVED_POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
NOT_VIEWABLE = "it is no cassette, trace, eval, sweep or folder"


class _AnyPath(PathConvertor):
    regex = "(?s:.*)"  # a file's name may hold a line break


register_url_convertor("any_path", _AnyPath())


def _is_own(request: Request) -> bool:
    """Any port will do, as through a tunnel; another name may be a page that rebinds its DNS."""
    host = request.headers.get("host", "").lower()
    name, _, port = host.rpartition(":")
    is_loopback = host in _OWN_HOSTS or (name in _OWN_HOSTS and port.isdigit())
    return is_loopback and request.headers.get("origin") in (None, f"http://{host}")


def _page(view: View) -> str:
    """Each kind has a module of its name here, with a function `page`."""
    if not (kind := kind_of(view.path)):
        raise NotFoundError(f"{view.path.name}: {NOT_VIEWABLE}.")
    name = "comparison" if kind == "eval" and "against" in view.words else kind
    page: Callable[[View], str] = import_module(f"{__package__}.{name}_view").page
    return page(view)


def make_app(root: Path, catalog: Catalog, scan_rules: ScanRules | None = None) -> FastAPI:
    """`root` is a folder or one file."""
    app, bugs = FastAPI(openapi_url=None), InternalErrors()
    root, rules = root.resolve(), scan_rules or ScanRules()
    _ = rules.settings.formats.marks  # read now, as the specs may lie outside the root

    def answer(relative: str, query: str) -> tuple[str, int]:
        words = dict(parse_qsl(query, errors="surrogateescape"))
        view = View(root, PurePosixPath(), words, catalog)
        try:
            with confined(root):
                inside = locate(root, relative).relative_to(root)
                view = View(root, PurePosixPath(inside), words, catalog, rules)
                return _page(view), 200
        except NotFoundError as error:
            title, message, status = "Not found", str(error), 404
        except TooltapeError as error:
            title, message, status = "This cannot be shown", str(error), 200
        except OSError as error:
            title, message, status = "This cannot be read", str(error.strerror), 200
        except Exception as error:
            title, message, status = "tooltape failed", bugs.note(error), 500
        message = message.replace(f"{root if root.is_dir() else root.parent}/", "", 1)
        return view.render("message.html", title=title, message=message), status

    @app.api_route("/{_:any_path}", methods=["GET", "HEAD"])
    def show(request: Request) -> Response:
        if not _is_own(request):
            return PlainTextResponse("Open it as 127.0.0.1 or localhost.", 403, _HEADERS)
        path = unquote(request.scope["raw_path"], errors="surrogateescape")
        if path not in ("/", "/at") and not path.startswith("/at/"):
            return PlainTextResponse("No such page.", 404, _HEADERS)
        html, status = answer(path[len("/at/") :], request.scope["query_string"].decode("latin-1"))
        return HTMLResponse(html.encode(errors="replace"), status, _HEADERS)

    return app
