import pytest

import specimen
from specimen.datasets import read_dataset


@pytest.fixture(scope="session")
def prints(tmp_path_factory):
    request = {"count": 6, "views": ["scan"], "attacks": {"print": 1}, "paired": True}
    folder = tmp_path_factory.mktemp("prints") / "prints"
    return read_dataset(
        specimen.generate(folder, request, parameters={"scan.page": "card"}, workers=1).folder
    )
