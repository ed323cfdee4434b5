from collections.abc import Iterator

from pydantic import PositiveFloat

from tooltape.config_files import Many, Settings
from tooltape.evals.grading.grade import GraderError
from tooltape.evals.grading.grader import CheckResult, Evidence, Grader, broke, fell_short
from tooltape.tools.selection import name_fits


class TestCommand(Settings):
    command: str | list[str]
    """Run in the scratch folder once the agent has ended."""
    junit: str = "junit.xml"
    """Where in that folder it writes its results."""
    must_now_pass: Many[str] = []
    """The tests that the agent's work must fix. With neither list, all must pass."""
    must_still_pass: Many[str] = []
    """The tests that it must not break."""
    timeout: PositiveFloat = 300
    """In seconds."""


class TestResults(Grader):
    tests: TestCommand | None = None
    """A test command, judged by its JUnit results."""

    def check(self, evidence: Evidence) -> Iterator[CheckResult]:
        if self.tests is None:
            return
        run = evidence.conduct.tests
        if run is None:
            raise GraderError("tests: this trial ran no test command; run the eval again")
        if run.problem:
            yield fell_short("tests_not_fixed", run.problem)
            return
        # Sanitized as the ids are, so that the two still agree.
        fixes, guards = evidence.sanitize([self.tests.must_now_pass, self.tests.must_still_pass])
        for pattern in fixes if fixes or guards else ["*"]:
            problem = _problem(pattern, run.passed)
            yield (
                fell_short("tests_not_fixed", problem)
                if problem
                else CheckResult(f"{pattern} passes")
            )
        for pattern in guards:
            problem = _problem(pattern, run.passed)
            yield (
                broke("tests_broken", problem)
                if problem
                else CheckResult(f"{pattern} still passes")
            )


def _problem(pattern: str, passed: dict[str, bool]) -> str | None:
    """A test goes by its name alone, by `class::name` or `class.name`, or by pytest's node id."""
    dotted = pattern.replace(".py::", ".").replace("::", ".").replace("/", ".")
    named = [
        test
        for test in passed
        if name_fits(test.partition("::")[2], [pattern])
        or name_fits(test.replace("::", "."), [dotted])
    ]
    if not named:
        return f"no test {pattern} ran"
    failed = [test for test in named if not passed[test]]
    return f"did not pass: {', '.join(failed[:5])}" if failed else None
