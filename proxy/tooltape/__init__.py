"""Record and replay the tool calls of AI agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tooltape.embed.api import Replay
    from tooltape.errors import TooltapeError
    from tooltape.evals.grading.grade import Grade
    from tooltape.evals.grading.grader import Evidence
    from tooltape.trace.reader import Trace, read_trace
    from tooltape.trace.step import LedgerEntry, Step

__version__ = "0.1.0"

__all__ = [
    "Evidence",
    "Grade",
    "LedgerEntry",
    "Replay",
    "Step",
    "TooltapeError",
    "Trace",
    "__version__",
    "read_trace",
]

# Each is imported at first use, so that the command line and the pytest plugin start quickly.
_HOMES = {
    "Evidence": "evals.grading.grader",
    "Grade": "evals.grading.grade",
    "LedgerEntry": "trace.step",
    "Replay": "embed.api",
    "Step": "trace.step",
    "TooltapeError": "errors",
    "Trace": "trace.reader",
    "read_trace": "trace.reader",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'tooltape' has no attribute '{name}'")
        return getattr(import_module(f"tooltape.{_HOMES[name]}"), name)
