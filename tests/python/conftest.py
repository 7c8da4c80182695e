import mmap
import sys

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("reference")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if sys.platform == "win32" and (marker := item.get_closest_marker("posix")):
        pytest.skip(f"Windows has no {marker.args[0]}")


@pytest.fixture
def sparse():
    """32 GiB of addresses, of which only the pages that are touched take memory."""
    if sys.platform != "linux":
        pytest.skip("it needs Linux's MAP_NORESERVE")
    no_reserve = 0x4000
    return mmap.mmap(-1, 2**35, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | no_reserve)
