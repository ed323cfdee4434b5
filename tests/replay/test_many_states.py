from unittest.mock import patch

from tests.support.offline import exchange, request
from tooltape.replay import chooser


def test_a_total_off_the_recording_is_found_without_weighing_every_state(offline):
    payouts = [request("POST /payouts", {"account_id": f"A{n}"}) for n in range(200)]
    pairs = ((exchange(p, {}), exchange("GET /balance", n + 1)) for n, p in enumerate(payouts))
    offline.record(*(each for pair in pairs for each in pair))
    run = offline.replay()
    for payout in payouts[1:101]:
        run.call(payout)
    with patch.object(chooser, "distance", wraps=chooser.distance) as distance:
        step = run.call("GET /balance")
    assert (step.source, step.result) == ("approximate", 100)
    assert distance.call_count < 100
