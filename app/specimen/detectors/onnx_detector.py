"""A user's ONNX model as a detector."""

from collections.abc import Generator, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import onnxruntime
from scipy.special import expit

from specimen.compute.gpus import visible_gpus
from specimen.core.errors import InputError, SpecimenError
from specimen.core.geometry import Array
from specimen.core.library import Asset
from specimen.core.settings import device_setting
from specimen.detectors.interface import UNREADABLE, Outcome, Probe
from specimen.detectors.local import LocalDetector
from specimen.detectors.record import ONNX_FILE, Record
from specimen.detectors.transforms import decode, over_image, seen, transform

_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
}
_CUDA, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
# By default it would time every algorithm for each new batch size, and double its memory at each growth.
_CUDA_OPTIONS = {"cudnn_conv_algo_search": "HEURISTIC", "arena_extend_strategy": "kSameAsRequested"}
_FATAL_ONLY = 4


def _providers() -> list[Any]:
    if _CUDA not in onnxruntime.get_available_providers() or not visible_gpus():
        return [_CPU]
    onnxruntime.preload_dlls()  # CUDA's libraries lie in torch's wheels, where the system does not look
    return [(_CUDA, _CUDA_OPTIONS), _CPU]


class OnnxModel:
    """A model of one input, a batch of images with the channels first or last."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = _FATAL_ONLY  # what it would print is in the exception too
        # Spinning threads would hold the cores while the next batch is decoded.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        providers = _providers()
        try:
            self._session = onnxruntime.InferenceSession(path, options, providers)
        except Exception as error:  # its errors share no base class
            reason = str(error).replace(str(path), "it")[:1000]
            raise InputError(f"ONNX Runtime cannot load the model: {reason}") from error
        self.gpu = _CUDA in self._session.get_providers()
        if not self.gpu and device_setting() == "cuda":
            raise SpecimenError(
                "SPECIMEN_DEVICE is cuda, but ONNX Runtime cannot use a GPU; it needs one that is visible, "
                "and the cuda extra in place of ml"
            )
        inputs = self._session.get_inputs()
        if len(inputs) != 1 or len(inputs[0].shape) not in (3, 4) or inputs[0].type not in _TYPES:
            raise InputError(f"the model must take one batch of images, and takes {_listed(inputs)}")
        self._name, self._batched = inputs[0].name, len(inputs[0].shape) == 4
        shape: list[Any] = [1, *inputs[0].shape]
        batch, first, middle, last = shape[-4:]
        self._batch, self._channels_first = _fixed(batch), _channels_come_first(first, last)
        channels, height, width = (first, middle, last) if self._channels_first else (last, first, middle)
        if _fixed(channels) not in (None, 1, 3):
            raise InputError(f"the model must take colour or grey images, and takes {_listed(inputs)}")
        self.grey = channels == 1
        self.dtype: Any = _TYPES[inputs[0].type]
        self.size = (width, height) if _fixed(width) and _fixed(height) else None

    def output_name(self, asked: str | None) -> str:
        """The output that holds the score: the one asked for, the only one, or the logits."""
        outputs = self._session.get_outputs()
        if asked is not None:
            choices = [[one for one in outputs if one.name == asked]]
        else:
            floats = [one for one in outputs if "float" in one.type or "double" in one.type]
            small = [one for one in floats if all(side in (1, 2) for side in one.shape[1:])]
            choices = [outputs, [one for one in floats if one.name.lower() in ("logits", "logit")], small]
        for found in choices:
            if len(found) == 1:
                return found[0].name
        raise InputError(f"the model gives {_listed(outputs)}; name the one with the score by --output-name")

    def run(self, values: Array, output: str | None) -> Array:
        """By default the first output. A model exported for one batch size gets batches of just that size."""
        return self.unflattened(values, output).reshape(len(values), -1)

    def unflattened(self, values: Array, output: str | None) -> Array:
        values = values.transpose(0, 3, 1, 2) if self._channels_first else values
        size, rows = self._batch or len(values), []
        for start in range(0, len(values), size):
            part = values[start : start + size]
            filled = np.resize(part, (size, *part.shape[1:])).astype(self.dtype, copy=False)
            fed = {self._name: filled if self._batched else filled[0]}
            outputs = self._session.run([output] if output else None, fed)[0]
            by_image = np.shape(outputs)[:1] == (size,)
            rows.append(np.reshape(outputs, (size, *np.shape(outputs)[by_image:]))[: len(part)])
        return np.concatenate(rows)


def _fixed(side: Any) -> int | None:
    """A free axis has a name, or none."""
    return side if isinstance(side, int) and side > 0 else None


def _channels_come_first(first: Any, last: Any) -> bool:
    """By the axes' lengths, or else by their names. Where neither tells, they come first, as in torch."""
    if first in (1, 3) or last in (1, 3):
        return first in (1, 3)
    named_last = str(last).lower() == "c" or "chan" in str(last).lower()
    return not (named_last or _fixed(first))


def _listed(tensors: list[Any]) -> str:
    return ", ".join(f"{one.name} {one.shape} of {one.type}" for one in tensors) or "nothing"


class OnnxDetector(LocalDetector):
    def __init__(self, asset: Asset, record: Record, model: OnnxModel | None = None) -> None:
        self._model = model or OnnxModel(asset.folder / ONNX_FILE)
        super().__init__(asset, record, gpu=self._model.gpu)

    @property
    def has_heat(self) -> bool:
        return bool(self.output.heat)

    def stream_with_heat(self, probes: Iterable[Probe]) -> Generator[Outcome, None, None]:
        for probe in probes:
            if (pixels := decode(probe.data)) is None:
                yield UNREADABLE
                continue
            corners = seen(pixels, self.steps)
            prepared = np.ascontiguousarray(transform(pixels, self.steps, corners))[None]
            heat = self.heat_output(prepared)
            heat = expit(heat) if self.output.heat_kind == "logits" else heat
            laid = over_image(np.nan_to_num(heat), pixels, corners, self.steps, max(pixels.shape))
            yield replace(self._outcome(float(self._scores(prepared)[0])), heat=laid)

    def heat_output(self, pixels: Array) -> Array:
        """Of one prepared image. Of two planes, the second is for tampered."""
        planes = np.squeeze(self._model.unflattened(self._fed(pixels), self.output.heat)).astype(np.float32)
        if planes.ndim == 3 and 2 in (len(planes), planes.shape[2]):
            genuine, tampered = planes if len(planes) == 2 else np.moveaxis(planes, 2, 0)
            planes = tampered if np.allclose(genuine + tampered, 1, atol=1e-3) else tampered - genuine
        if planes.ndim != 2:
            raise InputError(f"the output {self.output.heat} is not a map of one plane or two")
        return planes

    def forward(self, pixels: Array) -> Array:
        return self._model.run(self._fed(pixels), self.output.name)

    def _fed(self, pixels: Array) -> Array:
        if self._model.grey:
            code = cv2.COLOR_BGR2GRAY if self.steps.channels == "bgr" else cv2.COLOR_RGB2GRAY
            pixels = np.stack([cv2.cvtColor(image, code) for image in pixels])[..., None]
        if self._model.dtype != np.uint8:
            spreads = (self.steps.mean, self.steps.std)
            mean, std = (np.asarray(values[: pixels.shape[-1]], np.float32) * 255 for values in spreads)
            pixels = (pixels - mean) / std
        return pixels
