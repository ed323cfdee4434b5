from typing import Literal

from tooltape.faults.delivery import Delivery
from tooltape.faults.rule import Rule, Scene


class Stale(Rule):
    """A read gets the answer from before the last related write, as from a lagging replica."""

    replaces_answer = True

    fault: Literal["stale"]

    def fires(self, scene: Scene) -> bool:
        return (
            scene.call.effect == "read" and scene.others.before_last_write(scene.call) is not None
        )

    def deliver(self, scene: Scene, true: Delivery) -> Delivery:
        return Delivery(response=scene.others.before_last_write(scene.call))
