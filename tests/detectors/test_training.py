from dataclasses import replace

import numpy as np
import pytest

from specimen.core.errors import InputError, SpecimenError
from specimen.core.options import read_settings
from specimen.datasets import read_dataset
from specimen.detectors import Probe, TrainingSettings, probe_of, score_items, train

pytestmark = pytest.mark.usefixtures("torch")
TINY = {"arch": "test_resnet", "pretrained": False, "size": 64}
RECIPE = {**TINY, "backbone": "test_resnet", "batch_size": 8}
REFINED = {**RECIPE, "arch": "feature-refinement", "depth": 1, "heads": 2, "width": 16, "feed_forward": 16}
WAYS = {
    "frozen": TINY,
    "transformer": {**TINY, "arch": "test_vit"},
    "fine-tuned": {**TINY, "fine_tune": True, "epochs": 8, "batch_size": 8, "learning_rate": 0.003},
    "gan-attacks": {**RECIPE, "arch": "gan-attacks", "epochs": 10, "learning_rate": 0.01},
    "feature-refinement": {**REFINED, "epochs": 8, "learning_rate": 0.01},
    "feature-refinement, fine-tuned": {**REFINED, "fine_tune": True, "epochs": 8, "learning_rate": 0.003},
}


class CancelledError(Exception):
    pass


def scores(detector, data):
    return np.array([outcome.score for outcome in score_items(detector, data.items)])


def accuracy(detector, data):
    return np.mean(
        (scores(detector, data) >= detector.threshold) == [i.label == "attack" for i in data.items]
    )


@pytest.mark.parametrize("way", WAYS)
def test_it_learns(cards, library, way):
    seen, unseen = replace(cards, items=cards.items[:24]), replace(cards, items=cards.items[24:])
    steps = []
    detector = train(
        seen, TrainingSettings(**WAYS[way]), "d", library, progress=lambda *step: steps.append(step)
    )
    assert accuracy(detector, unseen) == 1
    assert steps == sorted(steps)
    assert steps[-1][0] == steps[-1][1]
    assert not list((library.home / "training").rglob("*.*"))


@pytest.mark.parametrize("way", ["fine-tuned", "feature-refinement"])
def test_a_resumed_training_ends_as_a_whole_one(cards, library, way):
    settings = TrainingSettings(**WAYS[way] | {"epochs": 3})
    steps = []

    def cancel(done, total):
        steps.append(done)
        if done == total - 5:
            raise CancelledError

    whole = train(cards, settings, "whole", library)
    with pytest.raises(CancelledError):
        train(cards, settings, "resumed", library, progress=cancel)
    stopped = len(steps)
    resumed = train(cards, settings, "resumed", library, progress=cancel)
    assert sum(done > steps[stopped - 1] for done in steps[stopped:]) == 5
    assert len(steps) - stopped <= 6
    assert resumed.reference.split("@")[1] == whole.reference.split("@")[1]


def test_the_best_epoch_is_kept(cards, library):
    # The validation's labels are the wrong way round, so every epoch after the first is worse.
    other = {"attack": "bona_fide", "bona_fide": "attack"}
    held = [replace(item, split="validation", label=other[item.label]) for item in cards.items[24:]]
    data = replace(cards, items=[*cards.items[:24], *held])
    long, short = (
        train(data, TrainingSettings(**WAYS["gan-attacks"] | {"epochs": n}), "d", library) for n in (5, 1)
    )
    assert long.record.training.best_epoch == 1
    assert np.array_equal(scores(long, cards), scores(short, cards))


def test_trainings_share_the_features_in_a_work_folder(cards, library, tmp_path):
    firsts = []
    for changes in ({}, {"epochs": 2}, {"equalise_compression": True}):
        steps = []
        train(
            cards,
            TrainingSettings(**TINY | changes),
            "d",
            library,
            tmp_path,
            lambda done, _, s=steps: s.append(done),
        )
        firsts.append(steps[0])
    assert firsts == [0, 4 * len(cards.items), 0]  # each image has three covered copies


@pytest.mark.parametrize("way", ["frozen", "transformer"])
def test_the_activation_map_lies_on_the_forgery(cards, library, way):
    detector = train(cards, TrainingSettings(**WAYS[way]), "d", library)
    heat = detector.activation_map(probe_of(next(item for item in cards.items if item.label == "attack")))
    assert (heat.shape, heat.dtype, heat.max()) == ((64, 96), np.float32, 1)
    assert heat[4:28, 4:40].mean() > 2 * heat[36:, 56:].mean()
    assert detector.activation_map(Probe(b"")) is None


def test_batches_shrink_when_memory_runs_out(cards, library, torch):
    settings = TrainingSettings(**TINY | {"arch": "test_vit", "fine_tune": True, "epochs": 2, "dropout": 0})
    roomy = scores(train(cards, settings, "roomy", library), cards)
    room, refused = 3, []

    def run_out(module, inputs):
        if isinstance(module, torch.nn.Conv2d) and len(inputs[0]) > room:
            refused.append(len(inputs[0]))
            raise torch.OutOfMemoryError

    with torch.nn.modules.module.register_module_forward_pre_hook(run_out):
        tight = train(cards, settings, "tight", library)
        assert scores(tight, cards) == pytest.approx(roomy, abs=1e-4)
        assert 2 <= len(refused) <= 5  # the size that fits is remembered
        room = 0
        with pytest.raises(SpecimenError, match="one image does not fit"):
            scores(tight, cards)


def test_mixup_blends_each_bona_fide_with_an_attack(torch):
    from specimen.detectors.nets.mixup import blend

    attack = np.array([False, True, False, True, True])
    mixed = blend(attack, np.ones(5), 0.2, np.random.default_rng(0))
    rows = mixed.rows(torch.tensor(attack, dtype=torch.float32)[:, None], slice(None))
    assert rows[:, 0].numpy() == pytest.approx(mixed.target, abs=1e-6)
    assert mixed.first[5:].tolist() == [0, 2]
    assert attack[mixed.second[5:]].all()
    assert mixed.weight[5:] == pytest.approx(mixed.share[5:] / 2)


def test_local_weights_stand_in_for_the_published_ones(cards, library, tmp_path):
    import timm
    from safetensors.torch import load_file, save_file

    state = timm.create_model("test_resnet").state_dict()
    save_file(state, weights := tmp_path / "w.safetensors")
    train(cards, TrainingSettings(arch="test_resnet", size=64), "d", library, weights=weights)
    kept = load_file(library.find("detectors", "d").folder / "weights.safetensors")
    assert kept["backbone.model.conv1.0.weight"].equal(state["conv1.0.weight"])
    with pytest.raises(InputError, match="not those of test_vit"):
        train(cards, TrainingSettings(arch="test_vit"), "d", library, weights=weights)


@pytest.mark.slow
def test_a_failed_download_says_what_it_wanted(cards, library, cli, tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    failed = cli("detector", "train", cards.root, "--arch", "test_resnet", "--name", "d", status=1, **offline)
    assert "timm/test_resnet.r160_in1k" in failed["error"]
    assert "--weights" in failed["error"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"arch": "densnet"}, "did you mean 'densenet'"),
        ({"arch": "resnet18.nothing"}, "no weights called"),
        ({"arch": "hf-hub:someone/model"}, "arch"),
        ({"depth": 2}, "only feature-refinement has depth"),
        ({"arch": "feature-refinement", "heads": 7}, "multiple of the heads"),
    ],
)
def test_bad_settings(cards, library, settings, message):
    with pytest.raises(InputError, match=message):
        train(cards, read_settings(TrainingSettings, settings), "d", library)


@pytest.mark.slow
def test_resnet18_reaches_95_percent_on_sidtd(outside_data, library):
    data = {split: read_dataset(outside_data / "sidtd-svk" / split) for split in ("train", "check")}
    assert (
        accuracy(train(data["train"], TrainingSettings(arch="resnet18"), "d", library), data["check"]) >= 0.95
    )
