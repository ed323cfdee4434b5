"""The parts of tooltape.yaml that an eval reads."""

from pydantic import PositiveFloat, PositiveInt

from tooltape.config_files import Settings
from tooltape.evals.customer.settings import CustomerModel
from tooltape.evals.gate.settings import GateSettings
from tooltape.evals.grading.judge.settings import JudgeSettings
from tooltape.session.settings import SessionSettings


class EvalSettings(Settings):
    trials: PositiveInt = 3
    """For each case."""
    jobs: PositiveInt | None = None
    """Trials at once; by default twice the number of processors."""
    timeout: PositiveFloat = 120
    """Seconds for a trial whose case sets none."""


class EvalContextSettings(SessionSettings):
    """All of tooltape.yaml that an eval needs."""

    eval: EvalSettings = EvalSettings()
    """How trials are run and judged."""
    judge: JudgeSettings | None = None
    """The model that grades rubrics."""
    user: CustomerModel | None = None
    """The model that plays a case's `user`; by default the judge's."""
    gate: GateSettings = GateSettings()
    """What blocks an eval."""

    def own_key_variables(self) -> list[str]:
        return [model.key_env for model in (self.judge, self.user) if model and model.key_env]
