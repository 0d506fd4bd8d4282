import shutil

import pytest

from harness.generated import generate_ranks


@pytest.fixture(scope="session")
def four_ranks(tmp_path_factory):
    """Generated. Rank 2 is the straggler."""
    folder = tmp_path_factory.mktemp("ranks")
    generate_ranks(4, 4000, folder)
    return folder


@pytest.fixture
def ranks(four_ranks, tmp_path):
    """A copy that a test may spoil."""
    return shutil.copytree(four_ranks, tmp_path / "ranks")
