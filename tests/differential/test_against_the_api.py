import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.differential.apis import APIS
from tests.differential.check import compare, sequences

quick = settings(suppress_health_check=list(HealthCheck))


@pytest.mark.parametrize("api", APIS)
@quick
@given(data=st.data())
def test_what_is_marked_recorded_is_what_the_api_does(api, tmp_path_factory, data):
    compare(api, *data.draw(sequences(api)), tmp_path_factory.mktemp("run"))


@pytest.mark.parametrize("api", APIS)
@settings(quick, max_examples=20)
@given(data=st.data())
def test_the_same_calls_again_are_all_recorded(api, tmp_path_factory, data):
    recorded, _ = data.draw(sequences(api))
    counts = compare(api, recorded, recorded, tmp_path_factory.mktemp("run"))
    assert counts["recorded"] == len(recorded)
