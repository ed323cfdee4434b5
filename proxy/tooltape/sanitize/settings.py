"""The `sanitize` part of tooltape.yaml."""

from pydantic import field_validator

from tooltape.handwritten import Many, Settings, suggest
from tooltape.sanitize.kinds import PERSONAL
from tooltape.wire.fields import snake


class SanitizeSettings(Settings):
    keep: Many[str] = []
    """Fields that stay as they are."""
    secret: Many[str] = []
    """Further fields that hold secrets."""
    personal: dict[str, str] = {}
    """Further fields that hold personal data, each with its kind."""

    @field_validator("personal")
    @classmethod
    def _kinds_exist(cls, personal: dict[str, str]) -> dict[str, str]:
        for kind in personal.values():
            if kind not in PERSONAL:
                raise ValueError(f"unknown kind '{kind}'; {suggest(kind, list(PERSONAL))}")
        return personal

    def rules(self) -> dict[str, str]:
        """The rule for each snake-case field name."""
        rules = (
            dict.fromkeys(self.keep, "keep") | self.personal | dict.fromkeys(self.secret, "secret")
        )
        return {snake(field): rule for field, rule in rules.items()}
