"""Each probe finds the leak that is planted for it."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

from specimen.evaluation.audit import audit

SECRET = "Zarabella Quimby"


def leaks(folder):
    return {leak.probe: leak for leak in audit(folder).leaks}


def framed(card, colour):
    card.image = ImageOps.expand(card.image, 40, colour)


PLANTED = {
    "format": lambda card: card.options.update(format="PNG", compress_level=1),
    "headers": lambda card: card.options.update(comment=SECRET),
    "jpeg-tables": lambda card: card.options.update(quality=88),
    "pixel-size": lambda card: setattr(card, "image", card.image.crop((0, 0, 504, card.image.height))),
    "compression-history": lambda card: setattr(card, "image", card.saved(quality=70)),
    "file-size": lambda card: setattr(card, "image", card.image.filter(ImageFilter.GaussianBlur(1))),
    "names": lambda card: card.row.update(file_name=f"{SECRET} {card.row['file_name']}"),
    "view": lambda card: card.row.update(view="scan"),
    "template": lambda card: card.row.update(template="another"),
    "casting": lambda card: card.row.update(scene=SECRET),
}


@pytest.mark.parametrize("probe", PLANTED)
def test_a_leak_planted_in_the_attacks(cards, written, probe):
    for card in cards:
        if card.attack:
            PLANTED[probe](card)
    found = audit(written(cards))
    leak = next(leak for leak in found.leaks if leak.probe == probe)
    assert leak.interval[0] <= leak.auc <= leak.interval[1] and leak.auc > 0.9
    assert not {"order", "duplicates", "splits"} & {leak.probe for leak in found.leaks}
    assert SECRET not in found.model_dump_json()


def test_a_leak_in_one_rare_kind_is_put_down_to_it(cards, written):
    for card in [card for card in cards if card.attack][:8]:
        card.row["attack"], card.options["subsampling"] = "copy-move", "4:4:4"
    leak = leaks(written(cards))["jpeg-tables"]
    assert (leak.attack, leak.auc) == ("copy-move", 1)
    assert "JPEG 90 4:4:4 in 100% of the attacks" in leak.text


def test_twenty_images_are_enough_for_a_plain_leak(cards, written):
    chosen = [card for card in cards if card.attack][:10] + [card for card in cards if not card.attack][:10]
    for card in chosen[:10]:
        card.options["quality"] = 75
    assert "jpeg-tables" in leaks(written(chosen))


@pytest.mark.parametrize("run", [30, 10, 1])
def test_rows_in_order_of_class(cards, written, run):
    classes = [[card for card in cards if card.attack == attack] for attack in (False, True)]
    ordered = [card for start in range(0, 30, run) for each in classes for card in each[start : start + run]]
    assert list(leaks(written(ordered))) == ["order"]


@pytest.mark.parametrize("kind", ["crop-replace", "print"])
def test_attacks_on_a_background_of_their_own(cards, written, kind):
    for card in cards:
        framed(card, "firebrick" if card.attack else "grey")
        card.row["attack"] = kind if card.attack else "none"
    assert "background" in leaks(written(cards))


def test_copies_however_they_were_saved(cards, written):
    turned = Image.Exif()
    turned[0x0112] = 6
    changes = [
        {},
        {"options": {"quality": 60}},
        {"image": cards[2].image.resize((380, 240), Image.Resampling.LANCZOS)},
        {"image": ImageEnhance.Brightness(cards[3].image).enhance(0.92)},
        {"options": {"format": "PNG"}},
        {"image": cards[5].image.rotate(90, expand=True), "options": {"exif": turned}},
    ]
    copies = [
        replace(card, row=card.row | {"file_name": f"copy{number}.jpg", "subject": number}, **change)
        for number, (card, change) in enumerate(zip(cards, changes, strict=False))
    ]
    leak = leaks(written(cards + copies))["duplicates"]
    assert leak.examples == [(f"{number:03}.jpg", f"copy{number}.jpg") for number in range(6)]
    assert leak.count == 6 and "1 byte for byte" in leak.text


@pytest.mark.parametrize("column", ["subject", "portrait", "scene"])
def test_what_two_splits_share(cards, written, column):
    for number, card in enumerate(cards):
        card.row["split"] = "train" if number < 30 else "test"
    cards[3].row[column] = cards[40].row[column] = SECRET
    found = audit(written(cards))
    assert [(leak.probe, leak.count, leak.examples) for leak in found.leaks] == [
        ("splits", 1, [("003.jpg", "040.jpg")])
    ]
    assert SECRET not in found.model_dump_json()


def test_a_copy_in_another_split_is_found_with_no_subject_column(cards, written):
    copy = replace(cards[0], row=cards[0].row | {"file_name": "060.jpg"}, options={"quality": 85})
    for card in (*cards, copy):
        card.row["split"] = "test" if card is copy else "train"
    assert "1 in another split" in leaks(written([*cards, copy], ["subject"]))["duplicates"].text


def test_a_copy_is_found_among_many(cards, written):
    rng = np.random.default_rng(0)
    noise = [Image.fromarray(rng.integers(0, 256, (8, 8, 3), np.uint8)).resize((64, 64)) for _ in range(400)]
    many = [
        replace(
            cards[0],
            image=noise[number % 400],
            row={"file_name": f"{number}.jpg", "label": "attack"},
            options={"quality": 90 if number < 400 else 80},
        )
        for number in range(440)
    ]
    assert leaks(written(many))["duplicates"].count == 40


@pytest.mark.parametrize("split", ["train", "tune", "check"])
def test_the_compression_leak_of_sidtd(outside_data, split):
    found = leaks(outside_data / "sidtd-svk" / split)
    assert found["jpeg-tables"].auc == found["file-size"].auc == 1
    assert "JPEG 75 4:2:0 in 100% of the attacks" in found["jpeg-tables"].text
    assert "duplicates" not in found
