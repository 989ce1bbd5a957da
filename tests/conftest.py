import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public research sets."""
    folder = os.environ.get("KRONSPACE_DATA")
    if not folder:
        pytest.skip("KRONSPACE_DATA does not name a folder of research data")
    return Path(folder).resolve()
