"""Shares a machine's GPUs among processes. Nothing here imports torch or starts CUDA."""

import gc
import os
import subprocess
import sys

from specimen.core.settings import device_setting

_VISIBLE = "CUDA_VISIBLE_DEVICES"


def visible_gpus() -> list[str]:
    """The GPUs that this process may use, as CUDA_VISIBLE_DEVICES names them."""
    if device_setting() == "cpu":
        return []
    if (named := os.environ.get(_VISIBLE)) is not None:
        return [name for name in named.replace(",", " ").split() if name != "-1"]
    # By UUID, since CUDA and the driver number cards in different orders.
    return ask_driver("uuid")


def ask_driver(field: str) -> list[str]:
    """An answer for each card; none where there is no NVIDIA driver."""
    command = ("nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader")
    try:
        answer = subprocess.run(command, capture_output=True, text=True, check=True, timeout=30)
    except (OSError, subprocess.SubprocessError):
        return []
    return answer.stdout.strip().splitlines()


def use_gpu(gpu: str | None) -> None:
    """Hides every other GPU from this process. It must come before CUDA starts."""
    os.environ[_VISIBLE] = gpu or ""


def release_memory() -> None:
    """Gives back what torch keeps for later, so that another process on the same GPU can have it."""
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        gc.collect()  # a finished training is held by reference cycles
        torch.cuda.empty_cache()
