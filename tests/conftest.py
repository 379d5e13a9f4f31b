import signal
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from oddrows.cli import app
from oddrows.detectors.cell_rdos.detector import CellRdos
from oddrows.neighbors.index import Index
from oddrows.runtime.jit import expect_seconds
from oddrows.runtime.plugins import OUTSIDE_CHECKS, OUTSIDE_FORMATS

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
expect_seconds(float("inf"))  # or the order of the tests would decide what runs compiled

ROOT = Path(__file__).parent.parent
SLOW_FIXTURES = {"browser", "client", "public_data"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def client():
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    # Even without a dashboard, a scheduler would take port 8787 for its HTTP routes.
    free_port = {"dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, scheduler_kwargs=free_port, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def plugins_are_forgotten():
    yield
    OUTSIDE_CHECKS.registered.clear()
    OUTSIDE_FORMATS.registered.clear()


@pytest.fixture
def public_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return folder


@pytest.fixture(params=["tree", "twigs", "products"], scope="module")
def search_path(request):
    """Force each of the engine's three paths in turn."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Index, "_products_pay", lambda *_: request.param == "products")
        patch.setattr(Index, "_twigs_pay", lambda one, _: one.squared and request.param == "twigs")
        yield request.param


@pytest.fixture
def always_a_grid(monkeypatch):
    """Cell-RDOS works on its cells even where scoring every row would be quicker."""
    monkeypatch.setattr(CellRdos, "pays", lambda *_: True)


@pytest.fixture
def ctrl_c_is_heard():
    """A process that a script starts in the background inherits an order to ignore it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def weather():
    return ROOT / "examples" / "weather.csv"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run the command in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, stdin=None):
        return CliRunner().invoke(app, list(map(str, arguments)), stdin, catch_exceptions=False)

    return invoke
