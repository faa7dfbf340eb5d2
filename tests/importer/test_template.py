"""A template from samples. Those of a bundled template tell what the blank should be."""

import re
import tomllib

import numpy as np
import pytest
from benchmarks.ocr import read_lines, readings, rectified

import specimen
from making import made
from specimen.core.images import read_rgb
from specimen.template.catalogue import open_template
from specimen.template.legend import short_box

TEXTS = ("surname", "given_names", "birth_date", "birth_place", "document_number")


@pytest.fixture(scope="module", params=[(2, "via"), (8, "coco")])
def imported(request, tmp_path_factory):
    count, format = request.param
    folder = tmp_path_factory.mktemp("imported")
    specimen.generate(folder / "batch", count=count, seed=11, parameters={"flat.brightness": 1}, workers=1)
    data = specimen.read_dataset(specimen.export(folder / "batch", format, folder / format).out)
    return specimen.import_template(data, f"from-{format}", specimen.Library()), data


def test_fields_get_their_kinds_and_formats(imported):
    fields = imported[0].spec.fields
    kinds = {"surname": "text", "birth_date": "date", "portrait": "portrait", "signature": "signature"}
    assert {name: fields[name].kind for name in kinds} == kinds
    for _, notes in made(templates=[imported[0].name], count=5):
        assert re.fullmatch(r"\d\d\.\d\d\.\d{4}", notes["fields"]["birth_date"]["value"])
        assert re.fullmatch(r"[A-Z]{2}\d{7}", notes["fields"]["document_number"]["value"])
        assert notes["fields"]["surname"]["value"].isupper() and len(notes["legends"]) == 2


def test_the_blank_keeps_no_trace_of_a_sample(imported):
    template, data = imported
    blank = read_rgb(template.asset.folder / "front.png").astype(np.float32)
    true = open_template("utopia-id", specimen.Library()).blank("front").pixels.astype(np.float32)
    plate = short_box(template.size, template.spec.fields["portrait"].box).slices
    blank[plate] = true[plate]
    for item in data.items:
        ink = (true - read_rgb(item.path)).mean(axis=2)
        for name, region in item.notes().fields.items():
            (left, top), (right, bottom) = region.quad[[0, 2]].astype(int)
            own, left_over = (x[top:bottom, left:right] for x in (ink, (true - blank).mean(axis=2)))
            inked = own > 0.6 * own.max()
            assert left_over[inked].mean() < 0.05 * own[inked].mean(), name
    assert 0 < read_rgb(template.asset.folder / "front-inpainted.png").mean() < 128


def test_the_stored_blank_bears_both_legends_and_new_cards_can_be_read(imported, tesseract):
    template = imported[0]
    line = rectified(read_rgb(template.asset.folder / "front.png"), template.legend_box("front").quad)
    assert "NOT A VALID DOCUMENT" in read_lines([line])[0]
    foot = short_box(template.size, template.spec.fields["portrait"].box)
    line = rectified(read_rgb(template.asset.folder / "front.png"), foot.quad)
    assert "SYNTHETIC SPECIMEN" in read_lines([line])[0]
    pairs = readings(specimen.images(templates=[template.name], count=4))
    assert np.mean([value == read for value, read in pairs]) > 0.8


def test_no_value_is_stored_nor_its_length(imported):
    template, data = imported
    spec = (template.asset.folder / "template.toml").read_text("utf-8").lower()
    seen = {name: {item.notes().fields[name].value for item in data.items} for name in TEXTS}
    assert not [value for values in seen.values() for value in values if value.lower() in spec]
    assert set(tomllib.loads(spec)["imported"]) == {"samples", "identifying", "shapes"}
    for shape in template.spec.imported.shapes.values():
        assert shape.length[0] in (1, 8) and shape.length[1] % 8 == 7


def test_samples_without_boxes_are_refused(tmp_path):
    for number, image in enumerate(specimen.images(count=2)):
        (tmp_path / f"{number}.jpg").write_bytes(image.data)
    with pytest.raises(specimen.InputError, match="VIA or COCO"):
        specimen.import_template(specimen.read_dataset(tmp_path), "none", specimen.Library())


@pytest.mark.slow
def test_sidtd_from_two_samples(outside_data, cli, library):
    data = outside_data / "sidtd-svk"
    assert cli("template", "import", data / "tune", "--name", "svk")["samples"] == 20
    asked = ("--template", "svk", "--samples", data / "tune", "--name", "svk", "--no-report")
    tuned = cli("tune", *asked, "--max-samples", 2, "--trials", 0, "--hold-out", 0)
    assert tuned["after"]["field_ssim"] > tuned["before"]["field_ssim"] and tuned["after_matched"]
