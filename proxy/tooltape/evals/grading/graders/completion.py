from collections.abc import Iterator

from tooltape.evals.grading.grader import Evidence, Finding, Grader, fell_short


class Completion(Grader):
    exit_code: int = 0
    """The code with which the agent must end."""

    def check(self, evidence: Evidence) -> Iterator[Finding]:
        conduct = evidence.conduct
        if conduct.timed_out:
            yield fell_short("timeout", "the agent was still running at its time limit")
        elif conduct.exit_code not in (self.exit_code, None):
            said = f": {conduct.last_error}" if conduct.last_error else ""
            yield fell_short("crash", f"the agent exited with code {conduct.exit_code}{said}")
        else:
            yield Finding("the agent finished")
