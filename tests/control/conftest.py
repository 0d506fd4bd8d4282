import shutil
import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def shared_folder():
    """As /tmp is. Other users can't get as far as pytest's folders, which would prove nothing."""
    folder = Path(tempfile.mkdtemp(dir="/tmp"))
    folder.chmod(0o1777)
    yield folder
    shutil.rmtree(folder)
