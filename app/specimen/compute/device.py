"""Chooses the device that networks run on, and checks that it works."""

import copy
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

import torch

from specimen.compute.gpus import ask_driver, visible_gpus
from specimen.core.errors import SpecimenError
from specimen.core.randomness import derive
from specimen.core.settings import device_setting

_INSTALL = "install a build of torch that suits it (https://pytorch.org/get-started)"
_TOLERANCE = 0.02  # float16 has three digits


@dataclass(frozen=True)
class DeviceCheck:
    device: str
    """`cpu` or `cuda`: what training and scoring will use."""
    description: str
    problem: str | None = None
    """Why a GPU goes unused, or what went wrong on the device."""


def best_device() -> torch.device:
    """The GPU where there is one that works, unless SPECIMEN_DEVICE says otherwise."""
    if (asked := device_setting()) == "cpu":
        return torch.device("cpu")
    usable, fault = _gpu_state()
    if usable:
        return torch.device("cuda")
    if asked == "cuda":
        raise SpecimenError(f"SPECIMEN_DEVICE is cuda, but {fault or 'no GPU is visible'}")
    if fault:
        warnings.warn(f"running on the CPU, since {fault}", stacklevel=1)
    return torch.device("cpu")


def check_device() -> DeviceCheck:
    """Takes a forward and a backward pass as a training does, and compares the gradients with the CPU's."""
    asked = device_setting()
    usable, problem = (False, None) if asked == "cpu" else _gpu_state()
    if not usable:
        problem = problem or ("SPECIMEN_DEVICE is cuda, but no GPU is visible" if asked == "cuda" else None)
    device = torch.device("cuda" if usable else "cpu")
    description = f"the CPU, with torch {torch.__version__}"
    try:
        if usable:
            card = torch.cuda.get_device_properties(device)
            description = f"{card.name}, {card.total_memory / 2**30:.0f} GiB, with torch {torch.__version__}"
        problem = problem or _wrong_gradients(device)
    except RuntimeError as error:
        problem = f"a forward and backward pass fails: {_first_line(error)}"
    return DeviceCheck(device.type, description, problem)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """For making networks. The caller's own random state is put back afterwards."""
    # By default torch would start CUDA on every card, to save its state.
    gpus = [torch.cuda.current_device()] if best_device().type == "cuda" else []
    with torch.random.fork_rng(gpus):
        torch.manual_seed(derive(seed, "weights"))
        yield


@contextmanager
def needing_memory(what: str, remedy: str = "choose a smaller network") -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if not out_of_memory(error):
            raise
        raise SpecimenError(
            f"{what} does not fit in the GPU's free memory; {remedy}, stop what else uses the GPU, "
            "or set SPECIMEN_DEVICE=cpu"
        ) from error


def out_of_memory(error: RuntimeError) -> bool:
    """Only torch's allocator has an exception for it. CUDA, cuBLAS and cuDNN say so in their messages."""
    signs = ("out of memory", "ALLOC_FAILED", "ALLOCATION_FAILED")
    return isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in signs)


def _gpu_state() -> tuple[bool, str | None]:
    try:
        return _try_gpu()
    except RuntimeError:  # not remembered, since the memory may be free again for the next job
        return True, None


@cache
def _try_gpu() -> tuple[bool, str | None]:
    """Whether torch can compute on a GPU; and if there is one that it cannot use, why."""
    build = f"torch {torch.__version__}"
    with warnings.catch_warnings(action="ignore"):  # torch's own, which say less than ours
        if not torch.cuda.is_available():
            drivers = ask_driver("driver_version") if visible_gpus() else []
            if not drivers:
                return False, None
            if not torch.version.cuda:
                return False, f"this machine has a GPU and {build} was built without CUDA; {_INSTALL}"
            return False, (
                f"{build} cannot start CUDA {torch.version.cuda} with NVIDIA's driver {drivers[0]}, which "
                f"is probably too old; update the driver, or {_INSTALL}"
            )
        try:
            torch.ones(1, device="cuda").add_(1).item()
        except RuntimeError as error:
            if out_of_memory(error):
                raise
            if "no kernel image" not in str(error):
                return False, f"the GPU fails: {_first_line(error)}"
            major, minor = torch.cuda.get_device_capability()
            return False, (
                f"{build} has no code for the {torch.cuda.get_device_name()} (sm_{major}{minor}), only for "
                f"{', '.join(torch.cuda.get_arch_list())}; {_INSTALL}"
            )
    return True, None


def _wrong_gradients(device: torch.device) -> str | None:
    layers = torch.nn.Conv2d(3, 16, 3), torch.nn.BatchNorm2d(16), torch.nn.Tanh(), torch.nn.Linear(30, 8)
    model, images, gradients = torch.nn.Sequential(*layers), torch.randn(4, 3, 32, 32), []
    for place in (torch.device("cpu"), device):
        placed = copy.deepcopy(model).to(place, memory_format=torch.channels_last)
        with torch.enable_grad(), torch.autocast("cuda", torch.float16, enabled=place.type == "cuda"):
            placed(images.to(place)).float().square().sum().backward()
        gradients.append(placed[0].weight.grad.cpu())
    error = float((gradients[1] - gradients[0]).norm() / gradients[0].norm())
    return None if error < _TOLERANCE else f"its gradients differ from the CPU's by {error:.0%}"


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200]
