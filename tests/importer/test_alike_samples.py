"""However alike the samples are, a blank holds no face and no signature."""

import json
from functools import cache

import cv2
import pytest
from PIL import Image

import specimen
from specimen.core.geometry import Box
from specimen.core.images import read_rgb
from specimen.importer import import_template
from specimen.importer.faces import faceless_side
from specimen.importer.samples import Card
from specimen.template.catalogue import open_template

SCALE = 0.55
TEXT, PICTURES = ("text", "date"), ("portrait", "ghost", "signature")
ANN = {"surname": "Lindqvist", "given_names": "Ann", "birth_date": "1980-05-06", "sex": "F"}
PHOTO = {"portrait": "f-30-light-brown-0000000001"}


@cache
def card(seed=2, **row):
    image = next(specimen.images(count=1, seed=seed, rows=[row | {"flat.brightness": 1}]))
    return image.pixels, image.annotation["fields"]


def small(pixels):
    return cv2.resize(pixels, None, fx=SCALE, fy=SCALE, interpolation=cv2.INTER_AREA)


def scaled(box):
    return Box(*(round(SCALE * length) for length in box))


@pytest.fixture
def imported(library, tmp_path):
    """From cards with boxes of these kinds. `typed` changes what the annotator wrote."""

    def run(cards, kinds=TEXT, typed=lambda number, name, value: value):
        (folder := tmp_path / "samples").mkdir(exist_ok=True)
        via, remarks = {}, []
        for number, (pixels, fields) in enumerate(cards):
            Image.fromarray(small(pixels)).save(folder / f"{number}.jpg", quality=90 + number)
            regions = [
                {
                    "shape_attributes": {"name": "rect", **scaled(field["bbox"])._asdict()},
                    "region_attributes": {
                        "field_name": name,
                        "value": typed(number, name, field["value"]) if field["kind"] in TEXT else "",
                    },
                }
                for name, field in fields.items()
                if field["kind"] in kinds
            ]
            via[number] = {"filename": f"{number}.jpg", "regions": regions}
        (folder / "via.json").write_text(json.dumps(via))
        data = specimen.read_dataset(folder)
        return import_template(data, "ours", library, remark=remarks.append), remarks

    return run


def left_of(sample, template):
    """The largest share of a picture's dark pixels that the blank has too."""
    true = small(open_template("utopia-id", specimen.Library()).blank("front").pixels).astype(float)
    blank, own = read_rgb(template.asset.folder / "front.png"), small(sample[0])
    shares = []
    for name in PICTURES:
        box = scaled(sample[1][name]["bbox"])
        place = box._replace(height=round(0.8 * box.height)).slices  # above the short legend
        ink, kept = ((true - one).mean(axis=2)[place] for one in (own, blank))
        shares.append((kept > 0.6 * ink)[ink > 0.6 * ink.max()].mean())
    return max(shares)


@pytest.mark.parametrize("kinds", [TEXT, TEXT + PICTURES])
@pytest.mark.parametrize(
    "typed",
    [
        lambda number, name, value: value + "E" * (number == 1 and name == "birth_place"),
        lambda number, name, value: value[::-1] if number else value,
    ],
    ids=["one slip", "all wrong"],
)
def test_one_card_twice_is_refused(imported, library, kinds, typed):
    with pytest.raises(specimen.InputError, match="not two documents"):
        imported([card(), card()], kinds, typed)
    assert not library.history("templates")


def test_a_renewed_document_is_the_same_holders(imported):
    with pytest.raises(specimen.InputError, match="not two documents") as refusal:
        imported([card(1, **ANN), card(2, **ANN)])
    assert "lindqvist" not in str(refusal.value).lower()


def test_a_holder_who_is_most_of_the_samples_counts_once(imported):
    template, remarks = imported(
        [card(), card(), card(), card(3)],
        typed=lambda number, name, value: value + "X" * number * (name == "birth_place"),
    )
    assert template.spec.imported.samples == 2 and "second time: 2" in " ".join(remarks)
    assert max(left_of(one, template) for one in (card(), card(3))) < 0.02


def test_one_photo_on_different_documents_needs_boxes(imported):
    cards = [card(seed, **PHOTO) for seed in (4, 5)]
    with pytest.raises(specimen.InputError, match="the same face"):
        imported(cards)
    with pytest.raises(specimen.InputError, match="share their photo"):
        imported(cards, (*TEXT, "portrait"))
    template, _ = imported(cards, (*TEXT, "portrait", "signature"))
    assert max(left_of(one, template) for one in cards) < 0.02


def test_a_face_that_all_backs_share_is_erased(library):
    pixels, place = open_template("utopia-id", library).blank("back").pixels.copy(), Box(700, 90, 243, 270)
    pixels[place.slices] = cv2.resize(card(4, **PHOTO)[0][160:460, 50:320], place.size)
    side = faceless_side([Card(small(pixels), {}, {}, True)] * 2, [], front=False)
    assert side.inpainted[scaled(place.padded(-60)).slices].all() and side.inpainted.mean() < 0.2
    assert len(side.unknown) == 1 and not side.slots
