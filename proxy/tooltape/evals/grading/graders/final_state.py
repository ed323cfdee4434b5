from collections.abc import Iterator
from typing import Any

from tooltape.evals.grading.grader import CheckResult, Evidence, Grader, fell_short, or_passed
from tooltape.tools.selection import includes, is_comparison
from tooltape.wire import jsontext


class FinalState(Grader):
    state: dict[str, Any] | None = None
    """What the stubs' state must include at the end."""

    def check(self, evidence: Evidence) -> Iterator[CheckResult]:
        if self.state is not None:
            failures = [
                fell_short("wrong_state", d)
                for d in _differences("state", evidence.state, self.state)
            ]
            yield from or_passed(failures, "the final state is as expected")


def _differences(path: str, actual: Any, expected: Any) -> Iterator[str]:
    if isinstance(expected, dict) and isinstance(actual, dict) and not is_comparison(expected):
        for key, item in expected.items():
            if str(key) in actual:
                yield from _differences(f"{path}.{key}", actual[str(key)], item)
            else:
                yield f"{path}.{key} is missing"
    elif not includes(actual, expected):
        yield f"{path} is {jsontext.dump(actual)[:160]}, not {jsontext.dump(expected)[:160]}"
