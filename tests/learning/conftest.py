import pytest

import specimen


@pytest.fixture(scope="session")
def prints(tmp_path_factory):
    pytest.importorskip("torch")
    request = {"count": 4, "views": ["scan"], "attacks": {"print": 1}, "paired": True}
    folder = tmp_path_factory.mktemp("prints") / "prints"
    return specimen.generate(folder, request, parameters={"scan.page": "card"}, workers=1).folder


@pytest.fixture(scope="session")
def vae(tmp_path_factory):
    """Tiny, and untrained."""
    diffusers = pytest.importorskip("diffusers")
    blocks = {"down_block_types": ["DownEncoderBlock2D"] * 4, "up_block_types": ["UpDecoderBlock2D"] * 4}
    folder = tmp_path_factory.mktemp("vae")
    diffusers.AutoencoderKL(block_out_channels=[8] * 4, norm_num_groups=4, **blocks).save_pretrained(folder)
    return folder
