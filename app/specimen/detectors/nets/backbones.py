"""Makes timm models, with published weights, a user's, or none."""

from pathlib import Path
from typing import Any

import timm
import torch
from huggingface_hub import try_to_load_from_cache
from safetensors import SafetensorError
from safetensors.torch import load_file

from specimen.core.errors import InputError, SpecimenError, hint
from specimen.detectors.settings import RECIPES, SHORT_NAMES

State = dict[str, torch.Tensor]
_WRAPPERS = ("module.", "_orig_mod.", "model.")  # DataParallel, torch.compile, Lightning


def own_input(name: str) -> dict[str, Any]:
    """The size, mean and spread that a model was published with, as keys of `Preprocessing`."""
    config = _config(name)
    _, height, width = config.input_size
    return {"size": (width, height), "mean": config.mean, "std": config.std}


def read_weights(path: Path) -> State:
    try:
        state = load_file(path)
    except (OSError, SafetensorError) as error:
        raise InputError(
            f"{path.name} cannot be read as safetensors. A .pt or .pth file can run code, so it is not "
            "opened: save the model with safetensors.torch.save_model"
        ) from error
    for prefix in _WRAPPERS:
        if all(key.startswith(prefix) for key in state):
            state = {key.removeprefix(prefix): value for key, value in state.items()}
    return state


def empty(name: str, size: tuple[int, int], classes: int = 0) -> torch.nn.Module:
    """With random weights."""
    return _create(name, size, num_classes=classes)


def pretrained(name: str, size: tuple[int, int], weights: Path | None) -> torch.nn.Module:
    """Without its classifier. Weights that are on this machine load with no request to the hub."""
    config = _config(name)
    if weights:
        state = read_weights(weights)
        # timm would pass over what is missing, and leave it random.
        _need(set(empty(name, size).state_dict()), state, name)
        try:
            return _create(
                name, size, num_classes=0, pretrained=True, pretrained_cfg_overlay={"state_dict": state}
            )
        except RuntimeError as error:
            raise InputError(f"the weights have other shapes than {name}") from error
    if not config.has_weights:
        raise InputError(f"timm has no published weights for {name}; give --weights, or --no-pretrained")
    cached = config.hf_hub_id and try_to_load_from_cache(config.hf_hub_id, "model.safetensors")
    overlay = {"file": cached, "custom_load": False} if isinstance(cached, str) else None
    try:
        return _create(name, size, num_classes=0, pretrained=True, pretrained_cfg_overlay=overlay)
    except InputError:
        raise
    except Exception as error:  # the hub's client, its HTTP library and timm each have their own
        wanted = (
            f"model.safetensors of {config.hf_hub_id} on the Hugging Face hub"
            if config.hf_hub_id
            else config.url
        )
        raise SpecimenError(
            f"the weights of {name} could not be fetched ({type(error).__name__}): wanted {wanted}. "
            "Download that file elsewhere, and name it with --weights"
        ) from error


def with_classifier(name: str, size: tuple[int, int], state: State) -> torch.nn.Module:
    """A whole model, with as many outputs as its weights have."""
    named = _config(name).classifier
    key = f"{named if isinstance(named, str) else named[0]}.weight"
    _need({key}, state, name)
    model = empty(name, size, len(state[key]))
    _need(set(model.state_dict()), state, name)
    try:
        unused = model.load_state_dict(state, strict=False).unexpected_keys
    except RuntimeError as error:
        raise InputError(
            f"the weights have other shapes than {name} at {size[0]}×{size[1]} pixels"
        ) from error
    if unused := [
        key for key in unused if not key.startswith("AuxLogits.")
    ]:  # Inception's, for training only
        raise InputError(f"the weights are not those of {name}, which has no {unused[0][:80]}")
    return model


def _config(name: str) -> Any:
    if not timm.is_model(name):
        known = [*SHORT_NAMES, *RECIPES, *timm.list_models()]
        raise InputError(f"'{name[:100]}' is not an architecture; {hint(name, known)}")
    try:
        return timm.get_pretrained_cfg(name) or timm.models.PretrainedCfg()
    except RuntimeError as error:
        tagged = timm.list_pretrained(f"{name.partition('.')[0]}.*")
        raise InputError(f"timm has no weights called '{name}'; {hint(name, tagged)}") from error


def _create(name: str, size: tuple[int, int], **options: Any) -> torch.nn.Module:
    config, (width, height) = _config(name), size
    if config.fixed_input_size and (height, width) != tuple(config.input_size[1:]):
        options["img_size"] = width if width == height else (height, width)
    try:
        return timm.create_model(name, **options)
    except (AssertionError, TypeError) as error:
        raise InputError(
            f"{name} cannot be built for {width}×{height} pixels; choose another size"
        ) from error


def _need(keys: set[str], state: State, name: str) -> None:
    if missing := sorted(key for key in keys - set(state) if not key.endswith("num_batches_tracked")):
        raise InputError(f"the weights are not those of {name}: they lack {missing[0]}")
