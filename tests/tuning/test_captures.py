import csv
import json

import numpy as np
import pytest

import specimen
from making import plan_of, refusal
from specimen.capture.image_file import FileParameters
from specimen.core.images import encode_png
from specimen.core.library import Library
from specimen.detectors import from_callable
from specimen.plan.profile import Profile, open_profile, read_profile, store_profile
from specimen.plan.resolve import resolved
from specimen.plan.stages import STAGES
from specimen.tuning.captures.samples import Capture, Form, our_captures
from specimen.tuning.captures.search import CaptureSearch, observe
from specimen.tuning.captures.space import capture_spaces
from specimen.tuning.captures.traits import TRAITS, traits_of
from specimen.tuning.ledger import Ledger
from specimen.tuning.objective import Objective

SMALL = {"mobile.width": 640, "mobile.height": 480}
KNOWN = SMALL | {f"mobile.{name}": 0 for name in ("denoise", "compression")}
KNOWN |= {"mobile.defocus": 0.3, "mobile.sharpening": 0.8, "mobile.exposure": 0.9, "mobile.saturation": 1.1}
KNOWN |= {f"screen.{name}": 1 for name in ("softness", "brightness", "saturation")} | {"screen.period": 4}


@pytest.fixture(scope="module")
def patches(tmp_path_factory):
    """Stand-ins for real patches, from a phone that is far noisier than the defaults."""
    folder = tmp_path_factory.mktemp("captures")
    own = KNOWN | {"mobile.noise": 7, "screen.grid": 0.9}
    form = Form((64, 64), FileParameters("jpeg", 95, "4:2:0", "standard"))
    rows = [("file_name", "label", "attack")]
    for kind in ("", "screen"):
        for n, one in enumerate(
            our_captures(kind, 5, own, form, "illustrated", 9, Library(folder / ".home"))
        ):
            (folder / f"{kind}{n}.jpg").write_bytes(one.file)
            rows.append((f"{kind}{n}.jpg", "attack" if kind else "bona_fide", kind or "none"))
    with (folder / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return folder


def test_patches_alone_give_a_profile_for_any_template(patches, library, tmp_path):
    report = tmp_path / "report.html"
    asked = {"fix": KNOWN, "trials": 8, "max_samples": 4, "built_in_guides": False}
    result = specimen.tune(samples=patches, name="phones", report=report, **asked)
    assert result.template is None and result.held_out
    assert result.captures["after"].likeness > result.captures["before"].likeness
    assert "Private" in report.read_text("utf-8") and report.stat().st_mode & 0o077 == 0
    request = {"templates": ["herland-permit"], "views": ["mobile"], "count": 60}
    usual, tuned = (
        np.array([record.settings["mobile"].noise for record in plan_of(**request, **keys)])
        for keys in ({}, {"profile": "phones"})
    )
    assert tuned.mean() > 1.3 * usual.mean() and tuned.std() > usual.std()
    assert open_profile("phones", library).profile.attacks == {"screen": 1}


def test_with_no_guide_named_one_is_fitted_to_the_samples(patches, library):
    result = specimen.tune(samples=patches, name="phones", fix=SMALL, trials=0, max_samples=3, hold_out=0)
    flagged = result.captures["real"].flagged["built-in traits"]
    assert flagged["screen"] > 0.7 > 0.3 > flagged["none"]


def test_a_guide_that_passes_every_attack_cannot_guide(patches, library):
    lenient = from_callable(lambda _: 0.0, name="lenient", higher_means="attack", threshold=0.5)
    with pytest.raises(specimen.InputError, match="cannot guide"):
        specimen.tune(samples=patches, name="phones", guides=[lenient])


def test_tampered_samples_need_their_template(library, tmp_path):
    specimen.generate(tmp_path / "flat", count=6, attacks={"copy-move": 0.5}, workers=1)
    with pytest.raises(specimen.InputError, match="name the template"):
        specimen.tune(samples=tmp_path / "flat", name="phones")


def test_no_trial_wins_by_attacks_that_are_harder_to_detect_than_the_real_ones():
    """Likeness alone pulls towards attacks that the guide misses, since the real ones are dark."""
    guide = from_callable(
        lambda pixels: pixels[0, 0, 0] / 255, name="red", higher_means="attack", threshold=0.3
    )

    def made(kind, red, level):
        for step in range(6):
            pixels = np.full((32, 32, 3), level + step, np.uint8)
            pixels[0, 0, 0] = red + 8 * step
            yield Capture(encode_png(pixels), kind)

    usual = STAGES["screen"].parameters["softness"].default

    def make(kind, changes, _):
        deep = 0.75 * changes.get("screen.softness", usual).draw(0.5) / usual.draw(0.5)
        return (
            made(kind, round(np.clip(200 * deep - 60, 0, 200)), round(150 * deep))
            if kind
            else made("", 40, 40)
        )

    ledger = Ledger()
    real = {kind: observe(made(kind, red, 40), [guide], ledger) for kind, red in (("", 40), ("screen", 120))}
    search = CaptureSearch(real, make, Objective([guide], 100, [1]), ledger, lambda _: None)
    others = [f"screen.{name}" for name in ("grid", "period", "brightness", "saturation")]
    search.search({"screen": capture_spaces(["screen"], (), others)["screen"]}, "hyperband", 12, 4, 0)
    assert any(trial.refused and trial.objective > search.best.objective for trial in search.trials)
    ours = search.ours(search.best.changes, real)
    assert ours["screen"].scores["red"].min() > ours[""].scores["red"].max()


@pytest.mark.parametrize("size", [(96, 96), (40, 70), (600, 900)])
def test_a_grids_period_is_measured_in_a_patch_or_a_photo(size):
    stripes = np.uint8(150 + 20 * np.cos(np.arange(size[1]) * np.pi / 2))
    traits = dict(zip(TRAITS, traits_of(np.tile(stripes[:, None], (size[0], 1, 3))), strict=True))
    assert traits["period"] == pytest.approx(0.25, abs=0.02)
    assert np.exp(traits["pattern"]) == pytest.approx(20, rel=0.15)


def test_a_request_takes_a_templates_profile_beside_one_of_captures(library):
    own = {"text.size": 25, "mobile.noise": 1, "mobile.defocus": 0.2}
    store_profile(Profile(template="utopia-licence", parameters=own, guides=["a@1"]), "card", library)
    store_profile(Profile(parameters={"mobile.noise": 5}, guides=["b@1"]), "phones", library)
    plan = plan_of(profile=["card", "phones"], views=["mobile"], count=1)
    (record,) = plan
    assert record.template.startswith("utopia-licence") and plan.assets.profile.profile.guides == [
        "a@1",
        "b@1",
    ]
    assert (record.settings["mobile"].noise, record.settings["mobile"].defocus) == (5, 0.2)
    assert resolved(plan_of(**resolved(plan)))["profile"] == plan.assets.profile.references
    assert isinstance(resolved(plan_of(profile="card"))["profile"], str)
    store_profile(Profile(template="utopia-id"), "other", library)
    assert "two of the profiles" in refusal(profile=["card", "other"])


def test_a_phone_that_the_first_release_fitted_is_not_denoised():
    fitted = {"format_version": 1, "parameters": {"mobile.noise": 4}, "tuning": {"samples": 3}}
    assert read_profile(json.dumps(fitted).encode(), "old").parameters["mobile.denoise"] == 0
