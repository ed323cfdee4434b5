"""The `eval` part of tooltape.yaml."""

from pydantic import PositiveFloat, PositiveInt

from tooltape.handwritten import Settings


class EvalSettings(Settings):
    trials: PositiveInt = 3
    """For each case."""
    jobs: PositiveInt | None = None
    """Trials at once; by default twice the number of processors."""
    timeout: PositiveFloat = 120
    """Seconds for a trial whose case sets none."""
