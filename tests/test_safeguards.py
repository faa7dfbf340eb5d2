"""Safeguards 1 to 5. See also test_parameters.py, and tests/tuning for 6 and 7."""

import io

import cv2
import numpy as np
import pycountry
import pytest
import zxingcpp
from PIL import Image

import specimen
from making import edited_template, made, refusal
from specimen.attacks.registry import BUILT_IN, Tampering
from specimen.core.geometry import Box
from specimen.people import mrz
from specimen.template.catalogue import bundled_names, open_template, read_template

SOURCE_TYPE = b"http://cv.iptc.org/newscodes/digitalsourcetype/compositeSynthetic"
ICAO_ONLY = (
    "EUE GBD GBN GBO GBP GBS RKS UNA UNK UNO XBA XCC XCE XCO XDC XEC XES XIM XMP XOM XPO XXA XXB XXC XXX"
)
TAMPERING = [kind for kind, attack in BUILT_IN.items() if isinstance(attack, Tampering)]


@pytest.mark.parametrize("name", bundled_names())
def test_issuers_are_invented(library, name):
    issuer = open_template(name, library).spec.issuer
    real = [*pycountry.countries, *pycountry.historic_countries]
    assert issuer.code not in {*(state.alpha_3 for state in real), *ICAO_ONLY.split()}
    assert not any(state.name.lower() in issuer.name.lower() for state in real)


@pytest.mark.parametrize("name", bundled_names())
def test_every_side_bears_the_legends_inside_the_card(library, name):
    for shot, described in made(
        templates=[name], count=1, sides=list(open_template(name, library).spec.sides)
    ):
        card = Box(0, 0, *shot.document.template.size)
        long, *short = shot.document.legends
        assert long.text == "SYNTHETIC SPECIMEN – NOT A VALID DOCUMENT"
        for legend in shot.document.legends:
            assert card.intersection(legend.box) == legend.box
            dark = (shot.picture.pixels[legend.box.slices][..., 1] < 128).any(axis=1)
            assert dark.sum() >= 0.02 * card.height
        for field in described["fields"].values():
            if field["kind"] == "portrait":
                face = Box(*field["bbox"])
                assert any(
                    (one.text, one.box.x, one.box.width, one.box.bottom)
                    == ("SYNTHETIC SPECIMEN", face.x, face.width, face.bottom)
                    for one in short
                )


@pytest.mark.parametrize("kind", TAMPERING)
def test_tampering_and_wear_leave_the_legends_as_they_are(kind):
    ((clean, _),) = made(count=1)
    worst = {"attack.strength": 1, "wear.level": "heavy", "tamper.position_error": 12}
    for shot, _ in made(count=3, attacks={kind: 1}, parameters=worst):
        for legend, usual in zip(shot.document.legends, clean.document.legends, strict=True):
            assert np.array_equal(
                shot.document.pixels[legend.box.slices], clean.document.pixels[usual.box.slices]
            )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("legend = [249, 585]", "legend = [900, 585]", "inside the card"),
        ("legend = [249, 585]", "legend = [249, 630]", "inside the card"),
        ("legend = [249, 585]", "legend = false", "legend"),
        ("[36, 142, 294, 378]", "[36, 142, 120, 378]", "to bear its legend"),
        ('kind = "portrait"', 'kind = "ghost"', "a ghost needs a portrait"),
        ('code = "UTO"', 'code = "FRA"', "no real state"),
        ('code = "UTO"', 'code = "D"', "no real state"),
    ],
)
def test_a_spec_cannot_lose_a_legend_or_name_a_state(tmp_path, old, new, message):
    with pytest.raises(specimen.InputError, match=message):
        read_template(edited_template(tmp_path / "own", (old, new)))


@pytest.mark.parametrize(("box", "legends"), [("112, 144", 2), ("112, 172", 3), ("140, 180", 3)])
def test_a_ghost_that_could_serve_as_the_portrait_bears_the_short_legend(tmp_path, library, box, legends):
    folder = edited_template(tmp_path / "own", ("[856, 322, 112, 144]", f"[856, 322, {box}]"))
    (image,) = specimen.images(templates=[folder], count=1)
    assert len(image.annotation["legends"]) == legends
    for legend in image.annotation["legends"]:
        assert (image.pixels[Box(*legend["bbox"]).slices][..., 1] < 128).any(axis=1).sum() >= 0.02 * 638


def test_an_opaque_overlay_lies_under_the_legends(tmp_path, library):
    folder = edited_template(tmp_path / "own")
    cv2.imwrite(str(folder / "front-overlay.png"), np.full((638, 1012, 4), 255, np.uint8))
    (image,) = specimen.images(templates=[folder], count=1)
    assert all(image.pixels[Box(*legend["bbox"]).slices].min() < 60 for legend in image.annotation["legends"])


@pytest.mark.parametrize("format_", ["jpeg", "png"])
def test_every_image_file_says_that_it_is_synthetic(tmp_path, format_):
    parameters = {"file.format": format_, "scan.page": "card", "scan.colour_mode": "grey"}
    parameters |= {"mobile.width": 480, "mobile.height": 640}
    views = ["template", "scan", "mobile"]
    specimen.generate(
        tmp_path, count=2, views=views, attacks={"copy-move": 0.5}, masks=True, parameters=parameters
    )
    files = [path for path in tmp_path.rglob("*") if path.suffix in (".jpg", ".png")]
    (packet,) = {Image.open(io.BytesIO(path.read_bytes())).info["xmp"] for path in files}
    assert len(files) == 19
    assert b"<Iptc4xmpExt:DigitalSourceType>" + SOURCE_TYPE in packet


def test_no_row_puts_a_real_state_in_a_zone():
    (image,) = specimen.images(templates="utopia-passport", rows=[{"surname": "A", "nationality": "FRA"}])
    first, second = image.annotation["fields"]["mrz"]["value"].split()
    assert first[2:5] == second[10:13] == "UTO"
    assert "machine-readable" in refusal(rows=[{"birth_place": "P<FRADUPONT<<JEAN"}])


@pytest.mark.parametrize(
    "line",
    [
        "IDZZZD231458907123456789012345",
        "IDZZZ D23145890 7",
        "PPZZZWOLFESCHLEGELSTEINHAUSENBERGERDORFFHUBE",
        "L898902C36ZZZ7408122X1204159ZE184226B1234510",
    ],
)
def test_no_text_field_prints_a_line_of_a_zone_that_needs_no_filler(line):
    assert "machine-readable" in refusal(rows=[{"birth_place": line}])


def test_ordinary_capitals_are_no_zone():
    texts = ("ANNA MARIA CONCETTA DE LOS SANTOS Y FERNANDEZ", "CSSMRA85T10A562S", "PARKE657054SM9IJ")
    assert not any(map(mrz.resembles, texts))


@pytest.mark.parametrize("module", [2, 3, 8])
def test_no_reader_decodes_a_barcode(library, module):
    seen = 0
    for name in bundled_names():
        sides = {f.side for f in open_template(name, library).spec.fields.values() if f.kind == "barcode"}
        request = {
            "templates": [name],
            "count": 12,
            "sides": list(sides),
            "parameters": {"barcode.module": module},
        }
        for shot, described in made(**request) if sides else ():
            for field in described["fields"].values():
                if field["kind"] == "barcode":
                    seen += 1
                    assert not zxingcpp.read_barcodes(
                        shot.picture.pixels[Box(*field["bbox"]).padded(12).slices].copy()
                    )
    control = zxingcpp.write_barcode_to_image(zxingcpp.create_barcode("1234", zxingcpp.Code128), scale=module)
    assert seen and zxingcpp.read_barcodes(np.array(control))


@pytest.mark.parametrize(
    "face", ["/tmp/face.jpg", "https://localhost/face.jpg", "data:image/png;base64,AAAA"]
)
def test_a_request_cannot_bring_a_face(face):
    assert "not an illustrated portrait" in refusal(rows=[{"portrait": face}])
    assert "not among the portraits" in refusal(portraits=face)
