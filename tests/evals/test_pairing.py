from itertools import permutations

from hypothesis import given
from hypothesis import strategies as st

from tooltape.evals.cases.pairing import Pairing


def most_placed(seekers):
    seatings = permutations(range(5), len(seekers))
    return max(sum(p in options for p, options in zip(s, seekers, strict=True)) for s in seatings)


@given(st.lists(st.lists(st.integers(0, 4), unique=True), max_size=5))
def test_as_many_as_possible_get_a_place_of_their_own(seekers):
    pairing = Pairing()
    for seeker, options in enumerate(seekers):
        expected = len(pairing.owners) + pairing.has_room(options)
        pairing.add(seeker, options)
        assert len(set(pairing.owners.values())) == expected == most_placed(seekers[: seeker + 1])
    assert all(place in seekers[seeker] for place, seeker in pairing.owners.items())
