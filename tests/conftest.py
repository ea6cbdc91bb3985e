from pathlib import Path

import dask
import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# Test processes fill the cores already, and more threads would only fight over them.
dask.config.set(num_workers=1)


@pytest.fixture(autouse=True)
def threads_where_the_engine_is_tested(request):
    engine = request.path.parent.name in ("crossfitting", "execution", "storage")
    with dask.config.set(num_workers=2 if engine else 1):
        yield


@pytest.fixture(scope="session")
def reference_data():
    """Outside data sets, which are not ours to distribute."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the outside reference data are not beside this checkout")
    return folder
