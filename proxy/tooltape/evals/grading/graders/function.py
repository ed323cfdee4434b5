import hashlib
import json
import traceback
from collections.abc import Iterator
from dataclasses import is_dataclass
from typing import Annotated, Any

from msgspec import UNSET
from pydantic import BaseModel, StringConstraints

from tooltape.config_files import Many
from tooltape.evals.grading.function_source import source_of
from tooltape.evals.grading.grade import GraderError
from tooltape.evals.grading.grader import CheckResult, Evidence, Grader, fell_short
from tooltape.user_code import FUNCTION_NAME, load_function
from tooltape.wire import jsontext

_AS_STORED = " (as stored, since the scratch folder was not kept whole)"


class Function(Grader):
    """Runs the user's own Python functions as checks."""

    python: Many[Annotated[str, StringConstraints(pattern=FUNCTION_NAME)]] = []
    """`graders.py:function` or `module:function`, called with the trial's evidence.

    It passes by returning True or None, and fails with False, a reason or a failed `assert`.
    """

    def check(self, evidence: Evidence) -> Iterator[CheckResult]:
        stored = {
            c.stands_for: c for c in evidence.stored_checks if c.stands_for and c.turn is UNSET
        }
        for name in self.python:
            digest = _digest(name, evidence) if stored or not evidence.is_copy_exact else None
            if digest and (earlier := stored.get(digest)):
                reason = earlier.reason.removesuffix(_AS_STORED) + _AS_STORED
                yield CheckResult(reason, earlier.failure_type, stands_for=digest)
            else:
                stands_for = None if evidence.is_copy_exact else digest
                yield _run(name, evidence)._replace(stands_for=stands_for)


def _digest(name: str, evidence: Evidence) -> str | None:
    """Of all that can differ between two gradings of one trial, but for the scratch folder."""
    if (source := source_of(load_function(evidence.root, name))) is None:
        return None
    parts = [name, source, list(evidence.instructions), evidence.context]
    return hashlib.sha256(jsontext.canonical(parts)).hexdigest()[:12]


def _run(name: str, evidence: Evidence) -> CheckResult:
    try:
        verdict = load_function(evidence.root, name)(evidence)
    except AssertionError as error:
        line = traceback.extract_tb(error.__traceback__)[-1].lineno
        passed, reason = False, _quote(evidence, *error.args) or f"the assert in line {line} failed"
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # sys.exit and pytest.fail raise no Exception
        said = _quote(evidence, *error.args)
        raise GraderError(f"{name} raised {type(error).__name__}: {said}") from None
    else:
        passed, reason = _as_pair(name, verdict, evidence)
    return CheckResult(f"{name} passed") if passed else fell_short("custom", f"{name}: {reason}")


def _as_pair(name: str, verdict: Any, evidence: Evidence) -> tuple[bool, str]:
    match verdict:
        case None | True:
            return True, ""
        case False:
            return False, "failed"
        case str(reason):
            return False, _quote(evidence, reason) or "failed"
        case tuple((bool(passed), reason)):
            return passed, _quote(evidence, reason)
    # A list of problems, or a coroutine, is truthy, and must not pass for that.
    kind = type(verdict).__name__
    raise GraderError(f"{name} returned a {kind}; return True, False or a reason")


def _quote(evidence: Evidence, *values: Any) -> str:
    """Data is sanitized before it becomes text, while its fields still say what they hold."""
    plain = jsontext.parse(json.dumps(values, default=_as_data, skipkeys=True))
    clean = evidence.sanitize(plain if isinstance(plain, list) else list(map(str, values)))
    return ", ".join(value if isinstance(value, str) else jsontext.dump(value) for value in clean)


def _as_data(value: Any) -> Any:
    is_record = is_dataclass(value) or isinstance(value, BaseModel)
    return getattr(value, "__dict__", None) if is_record else str(value)
