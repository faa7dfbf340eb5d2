"""A detector gets pixels and nothing else, so one that rectifies has to find the card."""

import dataclasses

import numpy as np
import pytest

import specimen
from specimen.core.geometry import frame, overlap
from specimen.core.images import read_rgb
from specimen.datasets import read_dataset
from specimen.detectors import Probe, TrainingSettings, score_items, train
from specimen.scenes.card import find_card
from specimen.scenes.faces import upright


@pytest.fixture(scope="module")
def batch(tmp_path_factory):
    request = {
        "templates": ["utopia-id", "utopia-passport"],
        "views": ["template", "scan", "mobile"],
        "count": 2,
        "seed": 5,
        "parameters": {"scan.dpi": 150},
    }
    specimen.generate(folder := tmp_path_factory.mktemp("views") / "batch", request, workers=1)
    return read_dataset(folder)


def of_view(batch, view):
    items = [item for item in batch.items if item.columns["view"] == view]
    return [(read_rgb(item.path), item.notes().document_quad) for item in items]


def test_a_probe_holds_the_file_alone():
    assert [field.name for field in dataclasses.fields(Probe)] == ["data"]


def test_a_flat_card_is_taken_whole_even_where_it_was_cropped_badly(batch):
    for pixels, _ in of_view(batch, "template"):
        for image in (pixels, pixels[:, :-60]):
            assert np.array_equal(find_card(image), frame(image).quad)


@pytest.mark.parametrize("view", ["scan", "mobile"])
@pytest.mark.parametrize("turns", [0, 1])
def test_the_card_is_found_the_right_way_up(batch, view, turns):
    for pixels, quad in of_view(batch, view):
        for _ in range(turns):
            quad, pixels = np.c_[quad[:, 1], pixels.shape[1] - quad[:, 0]], np.rot90(pixels)
        found = find_card(np.ascontiguousarray(pixels))
        assert overlap(found, quad) > 0.9  # an open passport's outline is its cover's
        assert np.abs(found - quad).max() < 0.03 * np.linalg.norm(quad[0] - quad[2])


def test_most_inverted_cards_are_turned_by_their_portrait_and_no_upright_one(tmp_path):
    specimen.generate(tmp_path / "flat", count=8, seed=1, workers=1)
    cards = of_view(read_dataset(tmp_path / "flat"), "template")
    assert all(np.array_equal(upright(pixels, quad), quad) for pixels, quad in cards)
    assert sum(np.array_equal(upright(pixels, np.roll(quad, 2, axis=0)), quad) for pixels, quad in cards) >= 5


@pytest.mark.parametrize("shape", [(1, 1), (400, 400), (100, 5000), (1300, 97)])
def test_without_a_card_it_is_the_whole_image(shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    for pixels in (noise, np.zeros_like(noise)):
        assert np.array_equal(find_card(pixels), frame(pixels).quad)


def test_a_batch_and_its_blind_pack_get_the_same_scores(batch, cards, library, torch, tmp_path):
    detector = train(cards, TrainingSettings(arch="test_resnet", pretrained=False, size=64), "d", library)
    assert detector.record.preprocessing.rectify
    specimen.export(batch.root, "blind", tmp_path / "pack")

    def scores(data):
        outcomes = score_items(detector, data.items)
        return {item.path.read_bytes(): one.score for item, one in zip(data.items, outcomes, strict=True)}

    ours, blind = scores(batch), scores(read_dataset(tmp_path / "pack" / "images"))
    assert len(set(ours.values())) == len(blind) == 6
    assert [blind[file] for file in ours] == pytest.approx(list(ours.values()), rel=1e-4)
