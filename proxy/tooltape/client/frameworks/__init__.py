"""Takes the tools that are declared `local` from an agent's framework to their run.

Each framework has a file with one function, `wrap`, which is called once the agent has imported
that framework. A wrapper asks the run what is declared at each call, so it needs no undoing.
"""

from __future__ import annotations

import sys
from importlib import import_module
from typing import TYPE_CHECKING

from tooltape.client.frameworks import declared
from tooltape.client.import_watcher import ImportWatcher

if TYPE_CHECKING:
    from tooltape.client.finding import Run

# The start-up shim watches for the same names.
_FILES = {
    "agents": "openai_agents",
    "langchain_core.tools": "langchain",
    "pydantic_ai": "pydantic_ai",
}
_OF_THE_SDK = {"set_default_openai_key", "OpenAIResponsesModel", "RunContextWrapper"}
"""An agent's own package is often called `agents` too."""
_wrapped: set[str] = set()
_moved: dict[str, str] = {}
_WATCHER = ImportWatcher(_FILES, lambda _: watch_frameworks())


def wrap_frameworks() -> None:
    """From now on, the tools that a run declares `local` are its calls. Call it at start-up."""
    declared.look_beyond_this_process()
    watch_frameworks()


def watch_frameworks(opened: Run | None = None) -> None:
    """As `wrap_frameworks`, but only while this process has a run of its own open."""
    _WATCHER.start()
    for name in _FILES.keys() & sys.modules.keys():
        _wrap(name)
    for problem in _moved.values():
        declared.stop_a_replay(problem, opened)


def _wrap(name: str) -> None:
    is_namesake = name == "agents" and _OF_THE_SDK.isdisjoint(vars(sys.modules[name]))
    if name in _wrapped or is_namesake:
        return
    _wrapped.add(name)
    try:
        import_module(f"{__name__}.{_FILES[name]}").wrap(sys.modules[name])
    except (AttributeError, ImportError) as error:
        _moved[name] = f"this version of {name} runs its tools in another way ({error})"
