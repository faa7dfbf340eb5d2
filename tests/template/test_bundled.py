"""The ten document types, and the request that makes the IDSpace paper's set from them."""

import json
from collections import Counter
from itertools import combinations, product
from pathlib import Path

import cv2
import numpy as np
import pytest
from benchmarks.templates import exact_by_script

from making import made, people, plan_of
from specimen.attacks.registry import BUILT_IN, Tampering
from specimen.core.library import Library
from specimen.people.attributes import EYE_COLOURS
from specimen.people.names import script_of
from specimen.template.catalogue import bundled_names, open_template
from specimen.template.spec import LineField

PAPER_SET = Path(__file__).parents[2] / "examples" / "paper-set.json"
SCRIPTS = {"meropis-id": "GREEK", "zurbagan-passport": "CYRILLIC", "waqwaq-passport": "ARABIC"}
BEYOND_UTOPIA = [name for name in bundled_names() if not name.startswith("utopia")]
TAMPERING = [kind for kind, attack in BUILT_IN.items() if isinstance(attack, Tampering)]


def opened(name):
    return open_template(name, Library())


def printed(name, **request):
    plan = plan_of(templates=[name], sides=list(opened(name).spec.sides), **request)
    return [record.holder.content.values for record in plan]


def test_the_ten_span_the_kinds_of_document():
    specs = [opened(name).spec for name in bundled_names()]
    kinds = Counter(spec.name.partition("-")[2] for spec in specs)
    assert kinds == {"id": 3, "passport": 3, "licence": 3, "permit": 1}
    zones = {spec.fields["mrz"].format for spec in specs if "mrz" in spec.fields}
    assert zones == {"TD1", "TD2", "TD3"}
    assert any(spec.size_mm[0] < spec.size_mm[1] for spec in specs)
    issuers = {spec.issuer for spec in specs}
    assert len({issuer.code for issuer in issuers}) == len(issuers) == 8


def test_no_two_look_alike():
    templates = [opened(name) for name in bundled_names()]
    thumbnails = [
        cv2.resize(t.blank("front").pixels, (16, 16), interpolation=cv2.INTER_AREA) for t in templates
    ]
    assert min(cv2.absdiff(*pair).mean() for pair in combinations(thumbnails, 2)) > 20
    assert len({template.spec.parameters["text.font"] for template in templates}) == len(templates)


@pytest.mark.parametrize("name", bundled_names())
def test_a_template_is_light(name):
    assert sum(path.stat().st_size for path in opened(name).asset.folder.iterdir()) < 2**20


@pytest.mark.parametrize("name", bundled_names())
def test_the_overlay_crosses_the_portrait_and_text(name):
    template = opened(name)
    overlay = cv2.imread(
        str(template.asset.folder / template.spec.sides["front"].overlay), cv2.IMREAD_UNCHANGED
    )
    crossed = {
        field.kind for field in template.fields_on("front").values() if overlay[field.box.slices].any()
    }
    assert {"portrait", "text"} <= crossed


@pytest.mark.parametrize("name", BEYOND_UTOPIA)
def test_people_are_born_in_invented_places(name):
    drawn = {person["birth_place"] for person in people(templates=[name], count=300)}
    assert drawn == set(opened(name).spec.holder.places)


@pytest.mark.parametrize(("name", "script"), SCRIPTS.items())
def test_values_are_in_the_issuers_script(name, script):
    fields = opened(name).spec.fields
    worded = [key for key, field in fields.items() if isinstance(field, LineField) and "number" not in key]
    levels = {"sex": ["F", "M", "X"], "eye_colour": list(EYE_COLOURS)}
    for values in printed(name, count=60, balance=levels):
        assert {script_of(letter) for key in worded for letter in values[key]} - {""} == {script}
        assert script_of(values["birth_date"]) == script


@pytest.mark.parametrize(
    ("name", "surname", "given_names", "born", "zone"),
    [
        ("meropis-id", "Χατζηευθυμίου", "Αγγελική", "07 ΜΑΡ 1984", "CHATZIEFTHYMIOU<<ANGELIKI<"),
        ("meropis-id", "Μπακογιάννης", "Σταύρος", "07 ΜΑΡ 1984", "BAKOGIANNIS<<STAVROS<"),
        ("meropis-id", "Λαμπράκη", "Αΐντα Ψυχή", "07 ΜΑΡ 1984", "LAMPRAKI<<AINTA<PSYCHI<"),
        ("zurbagan-passport", "Хрущёва", "Наталья", "7 марта 1984", "P<QZZKHRUSHCHEVA<<NATALIA<"),
        ("zurbagan-passport", "Подъячев", "Юрий", "7 марта 1984", "P<QZZPODIEIACHEV<<IURII<"),
        ("waqwaq-passport", "الخطيب", "فاطمة", "7 مارس 1984", "P<QZWALXKHXTTYB<<FAXTTMXAH<"),
        ("waqwaq-passport", "أبو بكر", "عبّاس", "7 مارس 1984", "P<QZWXAEBW<BKR<<EBBAS<"),
    ],
)
def test_the_zone_transliterates_the_printed_name(name, surname, given_names, born, zone):
    row = {"surname": surname, "given_names": given_names, "birth_date": "1984-03-07"}
    (values,) = printed(name, rows=[row])
    assert values["birth_date"] == born
    assert any(line.startswith(zone) for line in values["mrz"].split("\n"))


def test_arabic_values_end_at_the_right_of_their_boxes():
    ((shot, _),) = made(templates=["waqwaq-passport"], count=1)
    for name, field in shot.document.template.spec.fields.items():
        if isinstance(field, LineField):
            assert abs(shot.document.fields[name].layer.box.right - field.box.right) <= 3


@pytest.mark.parametrize("name", BEYOND_UTOPIA)
def test_every_attack_works_in_every_view(name):
    request = {"templates": [name], "count": 1}
    ((clean, _),) = made(**request)
    for kind in TAMPERING:
        ((shot, described),) = made(**request, attacks={kind: 1})
        assert described["tampered"]
        assert not np.array_equal(shot.picture.pixels, clean.picture.pixels)
    for kind, view in (("print", "scan"), ("screen", "mobile")):
        ((_, described),) = made(**request, attacks={kind: 1}, views=[view])
        assert any(legend["visible"] for legend in described["legends"])


def test_tesseract_reads_the_latin_fields(tesseract):
    latin = [name for name in BEYOND_UTOPIA if name not in SCRIPTS]
    exact = [read for name in latin for read in exact_by_script(name, "template", 6, 0)["LATIN"]]
    assert np.mean(exact) >= 0.98


@pytest.mark.parametrize("each", [1, 7])
def test_the_paper_set_is_balanced_at_any_scale(each):
    plan = plan_of(**json.loads(PAPER_SET.read_text("utf-8")) | {"count": 30 * each})
    counts = Counter((record.template.partition("@")[0], record.attack) for record in plan)
    attacks = [(), ("inpaint-rewrite",), ("crop-replace",)]
    assert counts == dict.fromkeys(product(bundled_names(), attacks), each)


def test_the_paper_set_has_each_document_flat_and_scanned(cli, tmp_path):
    cli("generate", "--request", PAPER_SET, "--count", 30, "--workers", 1, "--out", tmp_path / "set")
    rows = map(json.loads, (tmp_path / "set/test/metadata.jsonl").read_text("utf-8").splitlines())
    cells = product(bundled_names(), ("none", "inpaint-rewrite", "crop-replace"), ("template", "scan"))
    assert sorted((row["template"], row["attack"], row["view"]) for row in rows) == sorted(cells)
