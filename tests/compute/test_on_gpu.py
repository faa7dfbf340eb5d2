"""These need a real GPU, and no download: `pytest tests/compute`."""

import os
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest

import specimen
from specimen.compute.gpus import release_memory, visible_gpus
from specimen.core.errors import SpecimenError
from specimen.detectors import TrainingSettings, probe_of, score_items, train
from specimen.detectors.catalogue import _open, open_detector

pytestmark = pytest.mark.usefixtures("gpu")
RESNET = {"arch": "resnet18", "pretrained": False}
FINE_TUNED = RESNET | {"fine_tune": True, "epochs": 30, "learning_rate": 1e-3}
REFINED = {"arch": "feature-refinement", "pretrained": False, "fine_tune": True, "epochs": 2}


def scores(detector, data):
    return np.array([outcome.score for outcome in score_items(detector, data.items)])


def python(script, folder, **environment):
    (folder / "script.py").write_text(script)
    command = [sys.executable, folder / "script.py", folder]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@contextmanager
def room_for(gpu, megabytes):
    release_memory()
    gpu.set_per_process_memory_fraction((gpu.memory_reserved() + megabytes * 2**20) / gpu.mem_get_info()[1])
    try:
        yield
    finally:
        gpu.set_per_process_memory_fraction(1.0)


def test_the_check_passes_and_names_the_card(gpu):
    from specimen.compute.device import check_device

    check = check_device()
    assert (check.device, check.problem) == ("cuda", None) and gpu.get_device_name() in check.description


@pytest.mark.parametrize("way", [RESNET, FINE_TUNED, REFINED], ids=["frozen", "fine-tuned", "refined"])
def test_a_detector_trained_on_the_gpu_scores_alike_on_the_cpu(prints, library, monkeypatch, way):
    detector = train(prints, TrainingSettings(**way), "d", library)
    assert detector.device == detector.record.training.device == "cuda"
    assert detector.activation_map(probe_of(prints.items[0])).max() <= 1
    assert way is REFINED or detector.record.training.validation_accuracy == 1
    on_gpu = scores(detector, prints)
    monkeypatch.setenv("SPECIMEN_DEVICE", "cpu")
    _open.cache_clear()
    detector = open_detector("d", library)
    assert detector.device == "cpu"
    assert scores(detector, prints) == pytest.approx(on_gpu, abs=0.02)


@pytest.mark.parametrize("devices", [("cuda", "cuda"), ("cpu", "cuda"), ("cuda", "cpu")], ids="-".join)
def test_a_training_goes_on_from_its_checkpoint(prints, library, monkeypatch, devices):
    settings, steps = TrainingSettings(**FINE_TUNED | {"epochs": 6, "size": 64}), []

    def cancel(done, total):
        steps.append(done)
        if done == 3:
            raise KeyboardInterrupt

    monkeypatch.setenv("SPECIMEN_DEVICE", devices[0])
    with pytest.raises(KeyboardInterrupt):
        train(prints, settings, "d", library, progress=cancel)
    monkeypatch.setenv("SPECIMEN_DEVICE", devices[1])
    assert train(prints, settings, "d", library, progress=cancel).record.training.device == devices[1]
    assert steps == [1, 2, 3, 4, 5, 6]


def test_a_patch_detector_trains_on_the_gpu(prints, library):
    how = train(prints, TrainingSettings(), "d", library).record.training
    assert (how.device, how.validation_accuracy) == ("cuda", 1)


def test_memory_that_runs_out_shrinks_the_batch_and_is_given_back(gpu, prints, library):
    detector = train(prints, TrainingSettings(**RESNET, size=1024, cover=False), "d", library)
    roomy, held = scores(detector, prints), gpu.memory_reserved()
    with room_for(gpu, 300):
        assert gpu.memory_reserved() < held / 2
        assert scores(detector, prints) == pytest.approx(roomy, abs=0.02)
        assert detector.runner.limit < len(prints.items)
    with room_for(gpu, 1), pytest.raises(SpecimenError, match="the network does not fit"):
        train(prints, TrainingSettings(arch="vit_base_patch16_224", pretrained=False), "d", library)


@pytest.mark.parametrize("kind", ["pix2pix", "pix2pixhd", "cyclegan", "cut", "diffusion"])
def test_a_generator_learned_on_the_gpu_makes_attacks(prints, library, tmp_path, kind):
    settings = {"perceptual": False} if kind == "pix2pixhd" else {}
    if kind == "diffusion":
        blocks = {"down_block_types": ["DownEncoderBlock2D"] * 4, "up_block_types": ["UpDecoderBlock2D"] * 4}
        vae = pytest.importorskip("diffusers").AutoencoderKL(block_out_channels=[32] * 4, **blocks)
        vae.save_pretrained(tmp_path / "vae")
        settings = {"vae": tmp_path / "vae", "preset": "small"}

    def cancel(done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        specimen.learn(kind, prints, "ours", steps=4, progress=cancel, **settings)
    learned = specimen.learn(kind, prints, "ours", steps=4, sheet=tmp_path / "sheet.jpg", **settings)
    assert learned.index.device == "cuda"
    attack, twin = specimen.images(count=1, attacks={"ours": 1}, paired=True)
    assert attack.data != twin.data


def test_workers_blend_deeply_after_a_training_in_a_script_with_no_main_guard(tmp_path):
    import timm
    from safetensors.torch import save_file

    hub = tmp_path / "models--timm--vgg16.tv_in1k"  # with random weights
    for folder in ("refs", "snapshots/0"):
        (hub / folder).mkdir(parents=True)
    (hub / "refs/main").write_text("0")
    state = timm.create_model("vgg16").features.state_dict(prefix="features.")
    save_file(state, hub / "snapshots/0/model.safetensors")
    script = """
import sys, torch, specimen
torch.ones(1, device="cuda", requires_grad=True).sum().backward()
request = {"count": 18, "views": ["mobile"], "parameters": {"mobile.blend": "deep"}}
print(len(list(specimen.generate(sys.argv[1] + "/batch", request, workers=2).rows())))
"""
    assert python(script, tmp_path, HF_HUB_CACHE=str(tmp_path)) == ["18"]


def test_a_process_sees_only_the_gpu_that_it_is_given(tmp_path):
    script = (
        "import torch; from specimen.compute.gpus import *; use_gpu({!r}); print(torch.cuda.is_available())"
    )
    assert [python(script.format(gpu), tmp_path) for gpu in (visible_gpus()[-1], None)] == [
        ["True"],
        ["False"],
    ]


def test_the_cpu_can_be_forced(prints, tmp_path):
    script = f"""
import torch
from specimen.core.library import Library
from specimen.datasets import read_dataset
from specimen.detectors import TrainingSettings, train
settings = TrainingSettings(arch="test_resnet", pretrained=False, fine_tune=True, epochs=1)
detector = train(read_dataset({str(prints.root)!r}), settings, "d", Library())
print(detector.device, torch.cuda.memory_reserved())
"""
    assert python(script, tmp_path, SPECIMEN_DEVICE="cpu") == ["cpu", "0"]
