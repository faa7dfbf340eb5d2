"""The GPU's paths, with stand-ins for the card and its driver. test_on_gpu.py has the real thing."""

import os

import pytest

from specimen.compute import gpus
from specimen.core.errors import InputError, SpecimenError


@pytest.fixture
def driver(tmp_path, monkeypatch):
    """A machine with two cards, as nvidia-smi tells of it."""
    program = tmp_path / "nvidia-smi"
    program.write_text("#!/bin/sh\ncase $1 in *uuid) echo GPU-a; echo GPU-b;; *) echo 470.82;; esac\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("SPECIMEN_DEVICE", "auto")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


@pytest.fixture
def torch():
    module = pytest.importorskip("torch")
    from specimen.compute.device import _try_gpu

    _try_gpu.cache_clear()
    yield module
    _try_gpu.cache_clear()


def raising(error):
    def fail(*arguments, **options):
        raise error

    return fail


def test_workers_take_the_gpus_in_turn(driver, monkeypatch):
    pytest.importorskip("dbos")
    from specimen.jobs.supervisor import gpus_for, lanes_for

    assert gpus_for(lanes_for("gpu", None)) == ["GPU-a", "GPU-a", "GPU-b", "GPU-b"]
    assert gpus_for(["cpu", *lanes_for("gpu", 3)]) == [None, *["GPU-a"] * 2, *["GPU-b"] * 2, *["GPU-a"] * 2]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3, 1")
    assert gpus_for(lanes_for("gpu", 2)) == ["3", "3", "1", "1"]
    monkeypatch.setenv("SPECIMEN_DEVICE", "cpu")
    assert gpus_for(lanes_for("gpu", None)) == [None, None]
    monkeypatch.setenv("SPECIMEN_DEVICE", "tpu")
    with pytest.raises(InputError, match="auto, cpu or cuda"):
        gpus.visible_gpus()


@pytest.mark.parametrize(
    ("cuda", "starts", "named"),
    [
        ("13.0", False, "driver 470.82"),
        (None, False, "without CUDA"),
        ("13.0", True, r"Tesla P100 \(sm_60\)"),
    ],
)
def test_a_gpu_that_torch_cannot_use_is_named(driver, torch, monkeypatch, cuda, starts, named):
    from specimen.compute.device import best_device, check_device

    monkeypatch.setattr(torch.version, "cuda", cuda)
    with monkeypatch.context() as card:
        card.setattr(torch.cuda, "is_available", lambda: starts)
        card.setattr(torch.cuda, "get_device_name", lambda: "Tesla P100")
        card.setattr(torch.cuda, "get_device_capability", lambda: (6, 0))
        card.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_90"])
        card.setattr(torch, "ones", raising(RuntimeError("CUDA error: no kernel image is available")))
        with pytest.warns(UserWarning, match=named):
            assert best_device().type == "cpu"
    assert check_device().device == "cpu" and "install a build of torch" in check_device().problem
    monkeypatch.setenv("SPECIMEN_DEVICE", "cuda")
    with pytest.raises(SpecimenError, match=named):
        best_device()
    monkeypatch.setenv("SPECIMEN_DEVICE", "cpu")
    assert check_device().problem is None


@pytest.mark.parametrize("message", ["CUDA error: out of memory", "CUBLAS_STATUS_ALLOC_FAILED"])
def test_a_network_that_does_not_fit_is_no_internal_error(torch, prints, library, monkeypatch, message):
    import specimen
    from specimen.detectors import TrainingSettings, train

    monkeypatch.setattr(torch.nn.Module, "to", raising(RuntimeError(message)))
    with pytest.raises(SpecimenError, match="the network does not fit"):
        train(prints, TrainingSettings(arch="test_resnet", pretrained=False), "d", library)
    with pytest.raises(SpecimenError, match="the generator does not fit"):
        specimen.learn("cut", prints, "g", preset="small", steps=1, filters=8, blocks=1, size=128, crop=32)


def test_a_batch_that_shrank_grows_back(torch):
    from specimen.detectors import Preprocessing
    from specimen.detectors.nets.runner import Runner

    runner, room = Runner(Preprocessing(size=(8, 8), mean=(0, 0, 0), std=(1, 1, 1))), 9

    def largest(pieces):
        if (size := max(piece.stop - piece.start for piece in pieces)) > room:
            raise torch.OutOfMemoryError
        return size

    assert {runner.fitting(64, largest) for _ in range(100)} == {8}
    room = 64
    assert sorted({runner.fitting(64, largest) for _ in range(100)})[-3:] == [16, 32, 64]


def test_a_checkpoint_keeps_the_gradient_scaler_and_moves_between_devices(torch, tmp_path):
    from specimen.compute.checkpoints import run_steps

    def resumed(scaler):
        with pytest.raises(KeyboardInterrupt):
            run_steps(lambda _: [1], {"scaler": scaler}, tmp_path / "checkpoint", raising(KeyboardInterrupt))
        return scaler.get_scale()

    assert resumed(torch.amp.GradScaler("cpu", enabled=False)) == 1
    assert resumed(torch.amp.GradScaler("cpu", init_scale=128)) == 128
    assert resumed(torch.amp.GradScaler("cpu")) == 128


def test_onnx_asks_for_the_gpu_where_its_cuda_build_is_installed(driver, monkeypatch):
    runtime = pytest.importorskip("onnxruntime")
    from specimen.detectors.onnx_detector import _providers

    loaded, both = [], ["CUDAExecutionProvider", "CPUExecutionProvider"]
    monkeypatch.setattr(runtime, "get_available_providers", lambda: both)
    monkeypatch.setattr(runtime, "preload_dlls", lambda: loaded.append(True))
    assert _providers()[0][0] == both[0] and loaded
    monkeypatch.setenv("SPECIMEN_DEVICE", "cpu")
    assert _providers() == both[1:]
