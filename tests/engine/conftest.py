import pytest
from distributed import Client, LocalCluster


@pytest.fixture(scope="session")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    # Even without a dashboard, a scheduler would take port 8787 for its HTTP routes.
    free_port = {"dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, scheduler_kwargs=free_port, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
