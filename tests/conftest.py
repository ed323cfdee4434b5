import pytest
import trustme
from hypothesis import settings

from tests.support.api import Api
from tests.support.browser import browser, tab, viewer  # noqa: F401
from tests.support.cli import Tooltape
from tests.support.offline import Offline

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """Keeps every test away from the developer's own key and certificate authority."""
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOOLTAPE_HOME", str(folder))
        patch.setenv("TOOLTAPE_KEY", "the tests' key")
        yield folder


@pytest.fixture(scope="session")
def api_authority():
    return trustme.CA()


@pytest.fixture(scope="session")
def upstream_ca(api_authority, home):
    api_authority.cert_pem.write_to_path(home / "api-ca.pem")
    return home / "api-ca.pem"


@pytest.fixture
def api(api_authority):
    """An HTTPS API."""
    server = Api(api_authority)
    yield server
    server.stop()


@pytest.fixture
def plain_api():
    server = Api()
    yield server
    server.stop()


@pytest.fixture
def tooltape(tmp_path, home, upstream_ca):
    return Tooltape(tmp_path, home, upstream_ca)


@pytest.fixture
def offline(tmp_path):
    return Offline(tmp_path)
