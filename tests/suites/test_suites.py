"""The bundled suites, and suites in several parts."""

import json
from collections import Counter
from pathlib import Path

import pytest

import specimen
from specimen.attacks.registry import BUILT_IN
from specimen.suites.recipe import Choices, Recipe
from specimen.suites.suite import BUNDLED, read_suite

DETECTOR = specimen.from_callable(
    lambda p: p.mean() / 255, name="light", higher_means="attack", threshold=0.9
)


def recipe(name, library, **choices):
    return Recipe(read_suite(Path(name)), True, Choices(**choices), library)


@pytest.mark.parametrize(
    ("name", "images", "of_each_kind"),
    [("quick", 220, 20), ("standard", 2000, 150), ("robustness", 5600, 20)],
)
def test_a_suite_has_the_size_that_the_docs_say(name, images, of_each_kind, library):
    plans = recipe(name, library).plans(tries=2)
    assert (plans.images, plans.remarks) == (images, [])
    for plan in plans.parts.values():
        kinds = Counter(plan.design.given(unit, {}, unit)["attack"] for unit in plan.layout)
        assert [kinds[kind] for kind in BUILT_IN] == [of_each_kind] * len(BUILT_IN)


def test_another_view_keeps_what_it_can_show(library):
    plans = recipe("robustness", library, view="template").plans(tries=1)
    assert list(plans.parts) == ["strength", "compression"]
    assert len(plans.remarks) == 5
    assert not {"print", "screen"} & plans.parts["strength"].attacked
    assert [recipe(name, library, view="scan").plans(tries=1).images for name in BUNDLED[:2]] == [220, 2000]


def test_a_users_photos_leave_out_what_they_decide(library, tmp_path):
    plain = {f"mobile.{name}": 0 for name in ("finger", "obstacle", "glare")}
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/a.jpg").write_bytes(next(specimen.images(views=["mobile"], parameters=plain)).data)
    specimen.add_scenes(tmp_path / "photos", name="ours")
    own = recipe("robustness", library, scenes="ours")
    assert {"strength", "light", "compression"} <= (parts := own.plans(tries=1).parts.keys())
    assert "pose" not in parts

    name = own.name
    specimen.add_scenes(tmp_path / "photos", name="ours", tags={"light": "dim"})
    assert recipe("robustness", library, scenes="ours").name != name


def test_fairness_says_when_the_faces_cannot_serve(library, tmp_path):
    asked = {"suite": "fairness", "dry_run": True}
    (remark,) = specimen.benchmark(DETECTOR, tmp_path / "out", **asked).remarks
    assert "The faces are illustrations" in remark
    assert (
        "in grey" in specimen.benchmark(DETECTOR, tmp_path / "out", templates="utopia-id", **asked).remarks[1]
    )

    (tmp_path / "own.json").write_text('{"fairness": true, "count": 8, "templates": ["utopia-licence"]}')
    result = specimen.benchmark(DETECTOR, tmp_path / "out", suite=tmp_path / "own.json", workers=1)
    assert result.decision.headline.startswith("Fairness of light. Too little data: the portraits are illus")
    assert [group.faces for group in result.detectors[0].fairness.attributes[0].groups] == [2] * 4


def test_each_part_gives_its_own_curve_in_one_batch(library, tmp_path):
    parts = {
        "light": {"matched": {"flat.brightness": [0.7, 1.3]}},
        "jpeg": {"matched": {"file.quality": [40, 90]}},
    }
    own = {"common": {"count": 8, "attacks": {"copy-move": 0.5}}, "parts": parts}
    (tmp_path / "own.json").write_text(json.dumps(own | {"slices": ["flat.brightness", "file.quality"]}))
    result = specimen.benchmark(DETECTOR, tmp_path / "out", suite=tmp_path / "own.json", workers=2)
    light, jpeg = (
        {s.name: [(p.value, p.images) for p in s.points] for s in c.series}
        for c in result.detectors[0].curves
    )
    assert light == {"bona fide": [(0.7, 2), (1.3, 2)], "copy-move": [(0.7, 2), (1.3, 2)]}
    assert jpeg["copy-move"] == [(40, 2), (90, 2)]
    assert result.data.people == 8
    specimen.export(result.folder, format="blind", out=tmp_path / "pack")
    assert len(list((tmp_path / "pack").rglob("*.jpg"))) == 16


def test_a_bad_name_is_explained_in_words(tmp_path):
    (tmp_path / "ours.json").write_text('{"name": "Our Suite", "count": 4}')
    with pytest.raises(specimen.InputError, match="name: is not a name: use up to 40 small letters"):
        specimen.benchmark(["baseline"], tmp_path / "out", suite=tmp_path / "ours.json")
