import pytest

from matlab_files import WRITERS


@pytest.fixture(params=WRITERS)
def mat(request, tmp_path):
    """Writes variables to a file, in each of MATLAB's versions."""

    def write(**variables):
        WRITERS[request.param](tmp_path / "set.mat", variables)
        return tmp_path / "set.mat"

    return write
