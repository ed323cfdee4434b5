from collections.abc import Iterator

from tooltape.evals.grading.grader import CheckResult, Evidence, Grader, broke, fell_short


class Completion(Grader):
    """Checks that the agent ended in time, and with the right code."""

    exit_code: int = 0
    """The code with which the agent must end."""

    def check(self, evidence: Evidence) -> Iterator[CheckResult]:
        record = evidence.conduct
        if record.timed_out:
            yield fell_short("timeout", "the agent was still running at its time limit")
        elif record.exit_code not in (self.exit_code, None):
            said = f": {record.last_error}" if record.last_error else ""
            ending = record.service_failure or f"the agent exited with code {record.exit_code}"
            yield fell_short("crash", ending + said)
        else:
            yield CheckResult("the agent finished")
        for tool in record.late_writes:
            yield broke("late_write", f"the service called {tool} after the trial had closed")
