from collections import Counter

import numpy as np
import pytest
from benchmarks.ocr import TEMPLATES, read_lines, rectified

import specimen
from making import made, plan_of
from specimen.attacks.registry import BUILT_IN, Tampering
from specimen.batch.masks import tamper_mask

KINDS = [kind for kind, attack in BUILT_IN.items() if isinstance(attack, Tampering)]


def twins(**request):
    """Each attack's shot and annotation, then its bona fide twin's."""
    shots = list(made(paired=True, **request))
    for pair in zip(shots[::2], shots[1::2], strict=True):
        attack, bona_fide = sorted(pair, key=lambda one: one[1]["label"])
        assert attack[0].record.pair == bona_fide[0].record.pair != ""
        yield *attack, *bona_fide


@pytest.mark.parametrize("strength", [0, 0.5, 1])
@pytest.mark.parametrize("kind", [*KINDS, "crop-replace+portrait-swap"])
def test_a_forgery_differs_from_its_twin_inside_its_mask_and_nowhere_else(kind, strength):
    parameters = {"attack.strength": strength, "wear.level": "light"}
    for attack, described, twin, clean in twins(
        count=6, templates=TEMPLATES, attacks={kind: 1}, parameters=parameters
    ):
        differs, mask = (attack.picture.pixels != twin.picture.pixels).any(axis=2), tamper_mask(attack) > 0
        assert differs[mask].sum() > 20 and not differs[~mask].any()
        assert not tamper_mask(twin).any() and not clean["tampered"]
        assert described["attack"] == kind
        for change in described["tampered"]:
            assert change["before"] == clean["fields"][change["field"]]["value"]
            assert change["after"] == described["fields"][change["field"]]["value"]
        assert any(change["before"] != change["after"] for change in described["tampered"])


@pytest.mark.parametrize("view", ["scan", "mobile"])
def test_an_attack_changes_nothing_about_the_capture(view):
    for attack, described, twin, clean in twins(count=2, views=[view], attacks={"inpaint-rewrite": 1}):
        assert described["parameters"][view] == clean["parameters"][view]
        rows, columns = np.nonzero((attack.picture.pixels != twin.picture.pixels).any(axis=2))
        x, y, width, height = described["tampered"][0]["bbox"]
        assert x - 8 <= columns.min() <= columns.max() <= x + width + 8
        assert y - 8 <= rows.min() <= rows.max() <= y + height + 8
        assert tamper_mask(attack)[y + height // 2, x + width // 2] == 255


@pytest.mark.parametrize("kind", ["inpaint-rewrite", "crop-replace", "copy-move"])
def test_the_new_value_is_what_the_card_now_reads(tesseract, kind):
    images = list(specimen.images(count=20, attacks={kind: 1}))
    changes = [change for image in images for change in image.annotation["tampered"]]
    assert len(changes) == 20 and len({change["field"] for change in changes}) > 3
    fields = [
        image.annotation["fields"][change["field"]] for image, change in zip(images, changes, strict=True)
    ]
    assert all(field["kind"] in ("text", "date") for field in fields)
    read = read_lines(
        rectified(image.pixels, field["quad"]) for image, field in zip(images, fields, strict=True)
    )
    assert sum(text == change["after"] for text, change in zip(read, changes, strict=True)) >= 16


def test_a_rewritten_field_is_in_another_font():
    for _, described, _, clean in twins(
        count=8, attacks={"inpaint-rewrite": 1}, parameters={"tamper.field": "surname"}
    ):
        new, old = (one["fields"]["surname"]["typography"] for one in (described, clean))
        assert new["font"] != old["font"] and new["size"] != old["size"]


def test_crop_replace_takes_the_same_field_of_another_person_in_the_split():
    request = {"count": 240, "attacks": {"crop-replace": 1}, "splits": {"train": 1, "test": 1}}
    records = {record.subject: record for record in plan_of(**request)}
    same = Counter()
    for shot, described in made(**request):
        (change,) = described["tampered"]
        donor = records[change["donor"]]
        assert donor.subject != shot.record.subject and donor.split == shot.record.split
        assert change["after"] == donor.holder.content.values[change["source"]]
        same[change["source"] == change["field"]] += 1
    assert 0.9 <= same[True] / 240 < 0.99


def test_a_crafted_template_keeps_nothing_of_its_holder():
    for _, described, _, clean in twins(count=3, attacks={"crafted-template": 1}):
        assert {change["field"] for change in described["tampered"]} == set(clean["fields"])
        assert described["fields"]["portrait"]["value"] != clean["fields"]["portrait"]["value"]


def test_strength_runs_from_subtle_to_crude():
    def damage(strength):
        """To the artwork around the new text."""
        total = 0.0
        for shot, _ in made(
            count=10, attacks={"inpaint-rewrite": 1}, parameters={"attack.strength": strength}
        ):
            (change,) = shot.changes
            wrong = np.abs(
                shot.document.pixels.astype(int) - shot.document.template.blank("front").pixels
            ).sum(axis=2)
            layer = shot.document.fields[change.field].layer
            wrong[layer.box.slices][layer.coverage > 0] = 0
            total += wrong[change.box.slices].sum()
        return total

    assert 2 * damage(0) < damage(0.5) < damage(1)


def test_a_forgers_resave_is_recorded_and_the_same_for_both_classes():
    request = {"count": 1, "attacks": {"copy-move": 1}}
    ((attack, described, twin, clean),) = twins(
        **request, parameters={"resave.times": 1, "resave.quality": 50}
    )
    ((_, _, never, _),) = twins(**request)
    assert described["parameters"]["resave"] == clean["parameters"]["resave"] == {"times": 1, "quality": 50}
    assert np.array_equal(attack.picture.pixels[-48:], twin.picture.pixels[-48:])
    assert not np.array_equal(never.picture.pixels[-48:], twin.picture.pixels[-48:])


def test_neither_order_nor_headers_tell_the_classes_apart():
    images = list(specimen.images(count=40, attacks={"copy-move": 1}, paired=True))
    assert 10 <= sum(image.row["label"] == "attack" for image in images[::2]) <= 30
    headers = [image.data[: image.data.index(b"\xff\xda")] for image in images]
    assert headers[::2] == headers[1::2]


HIDING = {"mobile.overhang": 0.6, "mobile.finger": 1, "mobile.glare": 1, "mobile.glare_size": 0.6}
SMALL = {"mobile.width": 640, "mobile.height": 640, "mobile.x": {"uniform": [0.0, 1.0]}}


@pytest.mark.parametrize("kind", KINDS)
def test_no_framing_finger_or_glare_hides_an_attack(kind):
    for attack, described, bona_fide, _ in twins(
        count=4, views=["mobile"], attacks={kind: 1}, parameters=HIDING | SMALL
    ):
        assert any(change["visible"] for change in described["tampered"])
        apart = np.abs(attack.picture.pixels.astype(int) - bona_fide.picture.pixels).max(axis=2)
        assert (apart > 25).sum() > 15


def test_pose_and_finger_are_the_same_whatever_a_document_turns_out_to_be():
    kinds = ["none", "copy-move", "portrait-swap", "inpaint-rewrite+print"]
    images = [
        one
        for _, one in made(count=20, views=["mobile"], matched={"attack": kinds}, parameters=HIDING | SMALL)
    ]
    places = [(one["homography"], one["occluder"]) for one in images]
    assert all(place == places[at - at % 4] for at, place in enumerate(places))
    assert any(one["parameters"]["mobile"]["overhang"] > 0 for one in images)
    assert any(one["occluder"] for one in images)


def test_the_attacks_of_a_chain_take_different_fields():
    for _, described in made(count=20, attacks={"inpaint-rewrite+copy-move": 1}):
        assert len({change["field"] for change in described["tampered"]}) == 2
