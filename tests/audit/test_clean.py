"""What must not be called a leak."""

import io
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageOps

from specimen import InputError, generate
from specimen.evaluation.audit import audit

TAMPERING = (
    "inpaint-rewrite",
    "crop-replace",
    "copy-move",
    "portrait-swap",
    "portrait-morph",
    "crafted-template",
)
BATCHES = {
    "every tampering": {
        "count": 240,
        "attacks": dict.fromkeys(TAMPERING, 0.1),
        "splits": {"train": 2, "test": 1},
    },
    "twins and both sides": {
        "count": 36,
        "attacks": {"inpaint-rewrite": 0.5, "crop-replace": 0.5},
        "paired": True,
        "sides": ["front", "back"],
        "templates": ["utopia-id", "utopia-passport", "utopia-licence"],
    },
    "several views": {"count": 10, "attacks": {"copy-move": 0.5}, "views": ["template", "scan", "mobile"]},
    "prints and screens": {"count": 40, "attacks": {"print": 0.25, "screen": 0.25}, "views": ["mobile"]},
    "saved again alike": {"count": 40, "attacks": {"crop-replace": 0.5}, "parameters": {"resave.times": 1}},
}


@pytest.mark.parametrize("name", BATCHES)
def test_a_generated_batch_is_clean(tmp_path, name):
    found = audit(generate(tmp_path / "out", BATCHES[name], workers=1).folder)
    assert found.leaks == []
    assert found.people == BATCHES[name]["count"]


def test_twins_are_no_duplicates_even_where_no_column_pairs_them(cards, written):
    for source, forged in zip(cards[::2], cards[1::2], strict=True):
        forged.image = source.image.copy()
        forged.image.putpixel((200, 200), (0, 0, 0))
        source.row |= {"label": "bona_fide", "attack": "none"}
        forged.row |= {"label": "attack", "attack": "copy-move"}
    found = audit(written(cards, ["subject", "pair"]))
    assert "duplicates" not in {leak.probe for leak in found.leaks}


def test_people_who_share_a_template_and_a_portrait_are_no_duplicates(cards, written):
    for card in cards:
        card.image.paste(cards[0].image.crop((0, 0, 175, 319)))
    assert audit(written(cards, ["subject"])).leaks == []


def test_a_prints_texture_and_sheet_are_evidence(cards, written):
    rng = np.random.default_rng(0)
    for card in cards:
        if card.attack:
            grain = rng.normal(0, 12, (card.image.height, card.image.width, 1))
            card.image = Image.fromarray((np.asarray(card.image) + grain).clip(0, 255).astype(np.uint8))
            card.row["attack"] = "print"
        card.image = ImageOps.expand(card.image, 40, "ivory" if card.attack else "saddlebrown")
    found = audit(written(cards))
    assert found.leaks == []
    physical = {probe.probe: probe.auc for probe in found.probes if probe.verdict == "physical"}
    assert physical == {"file-size": 1, "background": 1}


def test_many_images_of_a_few_people_prove_nothing(cards, written):
    for number, card in enumerate(cards):
        card.row["subject"] = f"{card.attack} {number % 2}"
        card.options["quality"] = 75 if card.attack else 92
    found = audit(written(cards))
    assert (found.leaks, found.people) == ([], 4)
    assert "too few people" in found.verdict


@pytest.mark.parametrize("count", [1, 2, 3, 5, 8])
def test_tiny_sets(cards, written, count):
    assert audit(written(cards[:count])).leaks == []


def test_odd_images_are_read(cards, written):
    modes = [("L", "JPEG"), ("CMYK", "JPEG"), ("RGBA", "PNG"), ("P", "PNG"), ("I;16", "PNG"), ("1", "BMP")]
    for card, (mode, format) in zip(cards, [*modes, ("RGB", "WEBP"), ("LA", "TIFF")], strict=False):
        card.image.convert("L").convert(mode).save(file := io.BytesIO(), format)
        card.data = file.getvalue()
    cards[8].image, cards[9].image = cards[8].image.resize((1, 1)), cards[9].image.resize((3000, 3))
    cards[10].options["exif"] = b"Exif\0\0II*\0\x08\0\0\0\xff\xff broken"
    cards[11].options["exif"] = b"Exif\0\0broken"
    found = audit(written(cards))
    assert (found.images, found.leaks) == (60, [])


def test_a_damaged_image_is_named_and_left_out(cards, written):
    cards[7].data = b"no image"
    folder = written(cards)
    (folder / "009.jpg").write_bytes((folder / "009.jpg").read_bytes()[:3000])
    found = audit(folder)
    assert found.images == 58 and "007.jpg, 009.jpg" in found.remarks[0]
    with pytest.raises(InputError, match="cannot be read"):
        audit(written(cards[7:8]))


@pytest.mark.slow
def test_the_command(cards, written, cli):
    assert cli("audit", written(cards))["leaks"] == []
    for card in cards:
        card.options["quality"] = 75 if card.attack else 92
    command = [sys.executable, "-m", "specimen", "audit", written(cards)]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "LEAK" in text and "JPEG 75 4:2:0 in 100% of the attacks" in text
    assert "no labels" in cli("audit", written(cards, ["label", "attack"]), status=2)["error"]
