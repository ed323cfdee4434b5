"""Record and replay the tool calls of AI agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tooltape.client.frameworks import wrap_frameworks as wrap_frameworks
    from tooltape.client.functions import tool as tool
    from tooltape.client.raised import ToolCallError as ToolCallError
    from tooltape.embed.api import Replay as Replay
    from tooltape.embed.vcrpy.persister import VcrPersister as VcrPersister
    from tooltape.errors import TooltapeError as TooltapeError
    from tooltape.evals.grading.grade import Grade as Grade
    from tooltape.evals.grading.grader import Evidence as Evidence
    from tooltape.handlers.world import Refused as Refused
    from tooltape.trace.reader import Trace as Trace
    from tooltape.trace.reader import read_trace as read_trace
    from tooltape.trace.step import LedgerEntry as LedgerEntry
    from tooltape.trace.step import Step as Step

__version__ = "0.1.0"

# Each is imported at first use, so that the command line and the pytest plugin start quickly.
_HOMES = {
    "Evidence": "evals.grading.grader",
    "Grade": "evals.grading.grade",
    "LedgerEntry": "trace.step",
    "Refused": "handlers.world",
    "Replay": "embed.api",
    "Step": "trace.step",
    "ToolCallError": "client.raised",
    "TooltapeError": "errors",
    "Trace": "trace.reader",
    "VcrPersister": "embed.vcrpy.persister",
    "read_trace": "trace.reader",
    "tool": "client.functions",
    "wrap_frameworks": "client.frameworks",
}

if not TYPE_CHECKING:
    __all__ = [*_HOMES, "__version__"]  # noqa: PLE0604

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'tooltape' has no attribute '{name}'")
        return getattr(import_module(f"tooltape.{_HOMES[name]}"), name)
