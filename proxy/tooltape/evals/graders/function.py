import importlib
import importlib.util
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import StringConstraints

from tooltape.evals.grade import GraderError
from tooltape.evals.graders.grader import Evidence, Finding, Grader, fell_short
from tooltape.handwritten import Many


class Function(Grader):
    python: Many[Annotated[str, StringConstraints(pattern=r"^.+:\w+$")]] = []
    """`graders.py:function` or `module:function`, called with the trial's evidence.

    It passes by returning True or None, and fails with False, a reason or a failed `assert`.
    """

    def check(self, evidence: Evidence) -> Iterator[Finding]:
        for name in self.python:
            try:
                verdict = load_function(evidence.root, name)(evidence)
            except AssertionError as error:
                verdict = str(error) or False
            except (Exception, SystemExit) as error:
                raise GraderError(f"{name} raised {type(error).__name__}: {error}") from None
            passed, reason = verdict if isinstance(verdict, tuple) else (verdict, verdict)
            reason = reason if isinstance(reason, str) else "failed"
            if passed is None or (passed and not isinstance(passed, str)):
                yield Finding(f"{name} passed")
            else:
                yield fell_short("custom", f"{name}: {reason}")


@cache
def load_function(root: Path, name: str) -> Callable[[Evidence], Any]:
    source, _, function = name.rpartition(":")
    if str(root) not in sys.path:
        sys.path.append(str(root))
    spec = importlib.util.spec_from_file_location(source, root / source)
    if spec and spec.loader:  # only a path to a Python file has one
        module = sys.modules[source] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    else:
        module = importlib.import_module(source)
    found: Callable[[Evidence], Any] = getattr(module, function)
    return found
