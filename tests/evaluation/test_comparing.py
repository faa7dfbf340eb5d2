import numpy as np
import pytest
from PIL import Image
from scipy import linalg

from specimen import InputError, compare
from specimen.evaluation.statistics.distances import fid, kid


def test_fid_equals_the_textbook_formula():
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(50, 6)), rng.normal(1, 2, (80, 6)) @ rng.random((6, 6))
    a, b = np.cov(first.T), np.cov(second.T)
    shift = np.sum((first.mean(0) - second.mean(0)) ** 2)
    assert fid(first, second) == pytest.approx(shift + np.trace(a + b - 2 * linalg.sqrtm(a @ b).real))


def test_fid_with_fewer_images_than_features():
    features = np.random.default_rng(0).normal(size=(5, 300))
    assert (fid(features, features), fid(features, features + 2)) == pytest.approx((0, 1200), abs=1e-8)


def test_kid_equals_its_definition():
    features = np.random.default_rng(0).normal(size=(1100, 4))
    in_first = np.arange(1100) % 3 == 0
    features[in_first] += 0.5
    x, y = features[in_first], features[~in_first]

    def mean(a, b):
        kernel = (a @ b.T / 4 + 1) ** 3
        return kernel[~np.eye(len(a), dtype=bool)].mean() if a is b else kernel.mean()

    assert kid(features, in_first[:, None]) == pytest.approx([mean(x, x) + mean(y, y) - 2 * mean(x, y)])


def test_unlike_sets_are_far_apart(small_batch, private_cards, tmp_path):
    timm, safetensors = pytest.importorskip("timm"), pytest.importorskip("safetensors.torch")
    safetensors.save_file(timm.create_model("test_resnet").state_dict(), tmp_path / "w")
    settings = {"network": "test_resnet", "weights": tmp_path / "w", "max_images": 8}
    apart = compare(small_batch.root, private_cards, plot=tmp_path / "plot.png", **settings)
    same = compare(small_batch, small_batch, label="attack", **settings)
    assert apart.fid > 100 * same.fid
    assert apart.kid_p < 0.02 < 0.5 < same.kid_p
    assert (apart.network, apart.images, len(apart.tsne[1])) == ("test_resnet with w", (8, 8), 8)
    assert Image.open(tmp_path / "plot.png").width > 600


def test_a_plot_needs_a_pictures_suffix(small_batch):
    with pytest.raises(InputError, match=r"\.png or \.svg"):
        compare(small_batch, small_batch, plot="scores.csv")
