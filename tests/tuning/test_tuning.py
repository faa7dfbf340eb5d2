import json
import math
from dataclasses import replace

import numpy as np
import pytest

import specimen
from making import plan_of
from specimen.plan.profile import open_profile
from specimen.tuning.holdout import divide
from specimen.tuning.optimisers import OPTIMISERS


def guide(function, name="guide"):
    return specimen.from_callable(function, name=name, higher_means="attack")


def smooth_colour(pixels):
    """Tells the samples' classes apart by their chroma subsampling."""
    return float(np.abs(np.diff(pixels[..., 2].astype(int) - pixels[..., 1])).mean() < 1.6)


@pytest.fixture(scope="module")
def tuned(samples, tmp_path_factory):
    """It is cancelled during the search, and resumed."""
    folder, scored = tmp_path_factory.mktemp("tuned"), []
    counting = guide(lambda pixels: scored.append(pixels.tobytes()) or smooth_colour(pixels))
    asked = {
        "template": "utopia-id",
        "name": "ours",
        "guides": [counting],
        "trials": 4,
        "work": folder / "work",
    }

    def cancel(done, total):
        if done > 45:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        specimen.tune(samples, progress=cancel, **asked)
    assert "ours" not in specimen.Library().names("profiles")
    result = specimen.tune(samples, report=folder / "report.html", **asked)
    assert len(set(scored)) == len(scored)
    return result, folder


def test_twins_get_their_samples_verdicts_only_with_their_artifacts(tuned, samples):
    result = tuned[0]
    assert result.after.field_ssim > result.before.field_ssim
    assert (result.after_matched.consistency, result.after.consistency) == ({"guide": 1}, {"guide": 0.5})
    again = specimen.consistency(
        samples, profile="ours", detectors=[guide(smooth_colour)], match_artifacts=True
    )
    assert (again.consistency, again.accuracy, again.other.consistency) == (
        {"guide": 1},
        {"guide": 1},
        {"guide": 0.5},
    )


def test_a_batch_equalises_compression_unless_told(tuned):
    def qualities(**keys):
        plan = plan_of(profile="ours", count=4, attacks={"inpaint-rewrite": 0.5}, **keys)
        return {(bool(record.attack), record.settings["file.template"].quality) for record in plan}

    assert qualities() == {(False, 92), (True, 92)}
    assert qualities(match_artifacts=True) == {(False, 92), (True, 70)}


def test_only_the_private_report_shows_the_samples(tuned, samples, cli, tmp_path):
    result, folder = tuned
    cli("profile", "export", "ours", "--out", tmp_path / "ours.json")
    kept = [tmp_path / "ours.json", *(folder / "work").iterdir()]
    text = result.model_dump_json() + "".join(path.read_text("utf-8") for path in kept)
    for item in specimen.read_dataset(samples).items:
        for name in ("surname", "document_number", "birth_date"):
            assert item.notes().fields[name].value.lower() not in text.lower()
    assert "data:image" in (folder / "report.html").read_text("utf-8") and "data:image" not in text
    assert (folder / "report.html").stat().st_mode & 0o077 == 0
    assert json.loads((tmp_path / "ours.json").read_text())["guides"] == result.guides != []
    cli("profile", "add", tmp_path / "ours.json", "--name", "copy")
    assert (
        open_profile("copy", specimen.Library()).profile == open_profile("ours", specimen.Library()).profile
    )


@pytest.mark.parametrize(
    ("function", "told"),
    [
        (lambda pixels: 0.0, "calls every sample bona fide"),
        (lambda pixels: 1.0, "calls every sample an attack"),
        (lambda pixels: 1 - smooth_colour(pixels), "lets every forged sample pass"),
    ],
)
def test_a_guide_must_give_both_verdicts(samples, function, told):
    with pytest.raises(specimen.InputError, match=told):
        specimen.tune(samples, template="utopia-id", name="no", guides=[guide(function)])


@pytest.mark.parametrize("label", ["bona_fide", "attack"])
def test_a_guide_needs_both_classes(samples, label):
    data = specimen.read_dataset(samples)
    one = replace(data, items=[item for item in data.items if item.label == label])
    with pytest.raises(specimen.InputError, match="both bona fide documents and attacks"):
        specimen.tune(one, template="utopia-id", name="no", guides=[guide(smooth_colour)])


def test_a_remote_guide_has_a_budget(samples):
    far = guide(lambda pixels: pytest.fail("no image may be sent"))
    far.remote = True
    with pytest.raises(specimen.InputError, match="raise max_calls"):
        specimen.tune(samples, template="utopia-id", name="no", guides=[far], max_calls=10)


def test_samples_of_another_template_are_refused(samples):
    with pytest.raises(specimen.InputError, match="do not show herland-permit"):
        specimen.tune(samples, template="herland-permit", name="no")


def test_no_person_is_both_tuned_on_and_held_out(tmp_path):
    batch = specimen.generate(tmp_path / "b", count=16, attacks={"crop-replace": 0.5}, paired=True, workers=1)
    items = specimen.read_dataset(batch.folder).items
    tuned, held = ({items[at].columns["subject"] for at in part} for part in divide(items, 40, 0.25, 0))
    assert tuned and held and not tuned & held


@pytest.mark.parametrize("name", OPTIMISERS)
def test_a_search_improves_and_outlasts_failed_trials(name):
    worths = []

    def evaluate(point, share):
        worths.append(math.nan if len(worths) % 4 == 3 else -float(((point - 0.7) ** 2).sum()))
        return worths[-1]

    OPTIMISERS[name](evaluate, np.zeros(2), 20, 36, np.random.default_rng(0))
    assert np.nanmax(worths) > -0.05  # the start is worth -0.98


def test_a_search_goes_on_where_every_point_is_alike():
    tried = []
    OPTIMISERS["bayes"](
        lambda point, _: tried.append(point[0]) or 1.0, np.zeros(1), 10, 2, np.random.default_rng(0)
    )
    assert len(set(tried)) == 11
