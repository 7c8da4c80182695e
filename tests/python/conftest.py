import mmap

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


@pytest.fixture
def sparse():
    """32 GiB of addresses, of which only the pages that are touched take memory."""
    no_reserve = 0x4000
    return mmap.mmap(-1, 2**35, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | no_reserve)
