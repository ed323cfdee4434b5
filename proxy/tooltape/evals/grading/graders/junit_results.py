from collections.abc import Iterator

from pydantic import PositiveFloat

from tooltape.config_files import Many, Settings
from tooltape.evals.grading.grade import GraderError
from tooltape.evals.grading.grader import CheckResult, Evidence, Grader, broke, fell_short
from tooltape.evals.trials.record import TestRun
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
        fixes, guards = self.tests.must_now_pass, self.tests.must_still_pass
        for pattern in fixes if fixes or guards else ["*"]:
            problem = _problem(pattern, run)
            yield (
                fell_short("tests_not_fixed", problem)
                if problem
                else CheckResult(f"{pattern} passes")
            )
        for pattern in guards:
            problem = _problem(pattern, run)
            yield (
                broke("tests_broken", problem)
                if problem
                else CheckResult(f"{pattern} still passes")
            )


def is_named(test: str, pattern: str) -> bool:
    """A test goes by its name alone, by `class::name` or `class.name`, or by pytest's node id."""
    dotted = pattern.replace(".py::", ".").replace("::", ".").replace("/", ".")
    name, whole = test.partition("::")[2], test.replace("::", ".")
    return name_fits(name, [pattern]) or name_fits(whole, [dotted])


def _problem(pattern: str, run: TestRun) -> str | None:
    named = run.by_pattern.get(pattern) or {
        t: p for t, p in run.passed.items() if is_named(t, pattern)
    }
    if not named:
        return f"no test {pattern} ran"
    failed = [test for test, has_passed in named.items() if not has_passed]
    return f"did not pass: {', '.join(failed[:5])}" if failed else None
