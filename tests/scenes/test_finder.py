import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenes.composites import photo, save
from specimen.core import segmenter
from specimen.core.errors import InputError, SpecimenError
from specimen.core.geometry import Box, overlap, project, rotation, translation
from specimen.core.images import read_rgb
from specimen.scenes import open_scenes, segment_anything
from specimen.scenes.finder import best_guess
from specimen.scenes.intake import add_scenes
from specimen.scenes.quads import ordered
from specimen.scenes.sources import read_sources
from specimen.scenes.textures import STYLES


def sure(finding):
    return finding is not None and not finding.doubt


@pytest.mark.slow
def test_on_every_surface_a_document_is_found_or_doubted_but_never_misplaced():
    found = 0
    for seed, style in enumerate(STYLES):
        pixels, quad = photo(seed, style)
        if sure(finding := best_guess(pixels)):
            assert overlap(finding.quad, quad) >= 0.9, style
            assert np.abs(finding.quad - quad).max() < 20, "the corners are out of order"
            found += 1
    assert found >= 20


@pytest.mark.parametrize("style", ["oak", "squared", "laptop", "newspaper", "paving", "gingham"])
def test_a_bare_surface_has_no_document(style):
    assert not sure(best_guess(photo(1, style, document=False)[0]))


@pytest.mark.slow
def test_real_photos_with_their_corners_withheld(outside_data):
    folder = outside_data / "dlc-photos"
    right = 0
    for source in read_sources(folder, {}):
        if sure(finding := best_guess(read_rgb(folder / source.file))):
            assert overlap(finding.quad, source.corners()) >= 0.9, source.file
            right += 1
    assert right >= 27


@given(st.floats(-80, 80), st.integers(0, 3), st.booleans())
def test_corners_come_clockwise_from_the_top_left_however_they_were_listed(angle, start, backwards):
    quad = project(translation(500, 900) @ rotation(angle), Box(-300, -190, 600, 380).quad)
    listed = np.roll(quad[::-1] if backwards else quad, start, axis=0)
    assert np.allclose(ordered(listed, (1080, 1920)), quad)


def test_a_mask_gives_corners_only_if_it_has_four():
    quad, blank = np.array([[40, 60], [250, 50], [260, 190], [45, 200]]), np.zeros((300, 300), np.uint8)
    assert overlap(segment_anything.quad_of(cv2.fillConvexPoly(blank.copy(), quad, 1)), quad) > 0.97
    assert segment_anything.quad_of(cv2.circle(blank.copy(), (150, 150), 90, 1, -1)) is None
    assert segment_anything.quad_of(blank) is None


def test_an_outline_from_a_model_cannot_overrule_the_edges():
    pixels, quad = photo(0, "walnut")
    assert overlap(best_guess(pixels, quad + np.array([0, 300]), recognised=True).quad, quad) > 0.95


def test_refining_without_the_extra_says_what_to_install(tmp_path, library, monkeypatch):
    monkeypatch.setattr(segmenter, "find_spec", lambda _: None)
    save(tmp_path / "in/a.jpg", photo(0, "walnut")[0])
    with pytest.raises(SpecimenError, match=r"\.\[ml\]"):
        add_scenes(tmp_path / "in", "mine", library, refine=True)
    assert add_scenes(tmp_path / "in", "mine", library).added == 1


def test_models_load_from_folders_and_untrained_ones_do_not_spoil_a_plain_finding(tmp_path, library):
    transformers = pytest.importorskip("transformers")
    pytest.importorskip("torch").manual_seed(0)
    vision = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1, "global_attn_indexes": []}
    transformers.SamModel(transformers.SamConfig(vision_config=vision)).save_pretrained(tmp_path / "sam")
    pixels, quad = photo(0, "walnut")
    save(tmp_path / "in/a.jpg", pixels)
    add_scenes(tmp_path / "in", "mine", library, refine=True, sam=str(tmp_path / "sam"))
    assert overlap(open_scenes("mine", library).backdrop("a").slot.quad, quad) > 0.95
    with pytest.raises(InputError, match="not Grounding DINO"):
        add_scenes(tmp_path / "in", "mine", library, dino=str(tmp_path / "sam"))
