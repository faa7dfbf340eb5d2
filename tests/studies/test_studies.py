"""Each study, at its smallest."""

import numpy as np
import pytest

import specimen
from specimen.datasets import Item
from specimen.plan.profile import Profile, store_profile
from specimen.studies.augmentation import augmentation
from specimen.studies.training_sets import Patches
from specimen.studies.utility import utility
from specimen.studies.validity import validity

pytest.importorskip("torch")


def batch(folder, **request):
    return specimen.read_dataset(specimen.generate(folder, request, workers=1).folder)


@pytest.mark.slow
def test_consistency(library, tmp_path):
    rows = [
        {"attack": "none", "flat.brightness": 1},
        {"attack": "crop-replace", "flat.brightness": 1, "file.quality": 30},
    ]
    samples, check = (batch(tmp_path / str(seed), rows=rows, seed=seed) for seed in (1, 2))

    def blocky(pixels):
        steps = np.abs(np.diff(pixels[..., 1].astype(int))).mean(axis=0)
        return float(steps[7::8].mean() / steps.mean() > 1.15)

    guide = specimen.from_callable(blocky, name="blocky", higher_means="attack")
    asked = {"sizes": [2], "weights": [5], "seeds": 1, "trials": 2, "cyclegan_steps": 2}
    study = specimen.study_consistency(
        samples=samples, check=check, template="utopia-id", guide=guide, **asked
    )
    found = {row["method"]: row["consistency blocky"] for row in study.rows}
    assert len(found) == 7 and (found["untuned"], found["JPEG tables only"], found["guided"]) == (0.5, 1, 1)
    with pytest.raises(specimen.InputError, match="in the check set too"):
        specimen.study_consistency(samples=samples, check=samples, template="utopia-id", guide=guide)


@pytest.mark.slow
def test_utility(library, tmp_path):
    artifacts = {"attack": {"file.template.quality": 20}, "bona_fide": {"file.template.quality": 95}}
    store_profile(Profile(template="utopia-id", artifacts=artifacts), "ours", library)
    target = batch(
        tmp_path / "target",
        count=12,
        seed=9,
        profile="ours",
        match_artifacts=True,
        attacks={"crop-replace": 0.5},
    )
    study = utility(target, "ours", ["test_resnet"], count=20, pretrained=False)
    assert [(row["compression"], row["documents"]) for row in study.rows] == [
        (compression, documents)
        for compression in ("as published", "equalised")
        for documents in ("untuned", "tuned")
    ]
    assert study.rows[1]["auc"] > max(0.7, study.rows[0]["auc"]) and "0.500" in study.markdown()


@pytest.mark.slow
def test_augmentation(library, tmp_path):
    grey = {"scan.page": "card", "scan.dpi": 150, "print.colour_mode": "grey"}
    data = batch(
        tmp_path / "data", count=8, views=["scan"], attacks={"print": 1}, paired=True, parameters=grey
    )
    study = augmentation(
        data,
        ["print", "cut"],
        learning={"preset": "small", "steps": 2, "filters": 8},
        detector={"arch": "resnet18", "size": 64, "cover": False},
        network="resnet18",
        report=tmp_path / "report.html",
    )
    rows = {row["trained on"]: row for row in study.rows}
    assert [row["images"] for row in rows.values()] == [4, 8, 8, 8]
    assert rows["all of it"]["eer"] == 0 and rows["all of it"]["fid"] < rows["half, and cut"]["fid"]
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "simulated attacks" in page and "image/svg" in page and "image/jpeg" not in page


@pytest.mark.slow
def test_validity(library, tmp_path):
    forger = {"tamper.ink": "#3030b0", "tamper.font": "Noto Serif", "tamper.weight": 700}
    for name, own in (("right", forger), ("subtle", {"attack.strength": 0})):
        profile = Profile(template="utopia-id", forgers={"inpaint-rewrite": own}, guides=["guide@callable"])
        store_profile(profile, name, library)
    real, samples = (
        batch(
            tmp_path / str(count), count=count, seed=count, profile="right", attacks={"inpaint-rewrite": 0.5}
        )
        for count in (22, 20)
    )
    guide = specimen.from_callable(lambda _: pytest.fail("it guided"), name="guide", higher_means="attack")
    study = validity(real, ["right", "subtle"], samples, [guide], count=20, seeds=1, untuned=False)
    floor, right, subtle = study.rows
    assert floor["tested on"] == "other real images" and "24 detectors" in study.markdown()
    assert subtle["apcer_bias"] > right["apcer_bias"] + 0.15 and subtle["auc_error"] > right["auc_error"]
    assert right["forecast_given"] > 0 and "guide is left out" in study.remarks[1]
    with pytest.raises(specimen.InputError, match="at least 10 people"):
        validity(real, ["right"], real)


def test_a_share_of_patches_is_one_of_clips_and_the_test_split_is_kept(tmp_path):
    items = [
        Item(tmp_path, f"{label}{clip}-{n}", label, "none", split, {"clip": f"{split}{label}{clip}"})
        for split in ("train", "test")
        for label in ("bona_fide", "attack")
        for clip in range(20)
        for n in range(3)
    ]
    parts = Patches.of(items, 0.1, 0, tmp_path, None).parts
    assert [sum(i.label == label for i in parts.first) for label in ("bona_fide", "attack")] == [6, 6]
    assert not {i.columns["clip"] for i in parts.first} & {i.columns["clip"] for i in parts.second}
    assert parts.test == [item for item in items if item.split == "test"]
