"""A case's `user`, and the model that plays it."""

from typing import Any

from pydantic import NonNegativeFloat, PositiveInt, field_validator

from tooltape.config_files import Settings
from tooltape.errors import TooltapeError
from tooltape.evals.grading.judge.settings import JudgeSettings


class CustomerModel(JudgeSettings):
    """The `user` part of tooltape.yaml: the model that plays customers."""

    section = "user"


class Customer(Settings):
    """What a simulated customer wants and knows."""

    goal: str
    """What it wants, and how it behaves."""
    facts: dict[str, Any] = {}
    """What it knows, and tells when it is needed."""
    max_turns: PositiveInt = 12
    """The most messages to the agent, scripted ones included."""
    model: str | None = None
    """In place of the project's, on the same API."""
    temperature: NonNegativeFloat | None = None
    """In place of the project's."""

    @field_validator("goal")
    @classmethod
    def _says_something(cls, goal: str) -> str:
        if not goal.strip():
            raise ValueError("it is empty; say what the customer wants")
        return goal

    def played_by(self, own: CustomerModel | None, judge: JudgeSettings | None) -> JudgeSettings:
        """The project's `user`, or else its `judge`, with what this case overrides."""
        if (settings := own or judge) is None:
            raise TooltapeError(
                "`user` needs a model to play it; set user.base_url and user.model in tooltape.yaml"
            )
        settings.key()
        changes = self.model_dump(include={"model", "temperature"}, exclude_none=True)
        if own is None:  # a judge may be held to JSON, which no customer speaks
            kept = {k: v for k, v in settings.options.items() if k != "response_format"}
            changes["options"] = kept
        return settings.model_copy(update=changes)
