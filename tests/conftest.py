import pytest
from hypothesis import HealthCheck, settings
from threadpoolctl import threadpool_limits

from stan_models.runtime.fit_process import FitProcess
from tests.browser import browser  # noqa: F401

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def one_blas_thread():
    """More only spin against the chains."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def sampler():
    with FitProcess() as process, process.job(deadline_seconds=7200) as running:
        yield running
