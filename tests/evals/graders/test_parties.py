import pytest

from tests.support.offline import exchange, request
from tooltape.evals.grading.idempotent import mere_repeats


@pytest.mark.parametrize("header", ["Stripe-Account", "X-Api-Key"])
def test_the_same_delete_for_another_party_is_no_mere_repeat(offline, header):
    ana, ben = (request("DELETE /cart", headers={header: f"{n}-4f9a7c21d3"}) for n in "ab")
    offline.record(*(exchange(sent, {}) for sent in (ana, ben, ben)))
    run = offline.replay()
    assert mere_repeats([run.call(sent) for sent in (ana, ben, ben)]) == {2}
