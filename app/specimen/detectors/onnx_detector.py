"""A user's ONNX model as a detector."""

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from specimen.compute.gpus import visible_gpus
from specimen.core.errors import InputError, SpecimenError
from specimen.core.geometry import Array
from specimen.core.library import Asset
from specimen.core.settings import device_setting
from specimen.detectors.local import LocalDetector
from specimen.detectors.record import ONNX_FILE, Record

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
            raise InputError(
                f"the file is not an ONNX model with its weights inside it: {str(error)[-200:]}"
            ) from error
        self.gpu = _CUDA in self._session.get_providers()
        if not self.gpu and device_setting() == "cuda":
            raise SpecimenError(
                "SPECIMEN_DEVICE is cuda, but ONNX Runtime cannot use a GPU; it needs one that is visible, "
                "and the cuda extra in place of ml"
            )
        inputs = self._session.get_inputs()
        shape = (
            [side if isinstance(side, int) and side > 0 else None for side in inputs[0].shape]
            if inputs
            else []
        )
        if (
            len(inputs) != 1
            or len(shape) != 4
            or 3 not in (shape[1], shape[3])
            or inputs[0].type not in _TYPES
        ):
            found = ", ".join(f"{one.type} {one.shape}" for one in inputs) or "nothing"
            raise InputError(f"the model must take one batch of colour images, and takes {found}")
        self._name, self._batch, self._channels_first = inputs[0].name, shape[0], shape[1] == 3
        self.dtype: Any = _TYPES[inputs[0].type]
        height, width = shape[2:] if self._channels_first else shape[1:3]
        self.size = (width, height) if width and height else None

    def run(self, values: Array) -> Array:
        """The first output. A model exported for one batch size gets batches of just that size."""
        values = values.transpose(0, 3, 1, 2) if self._channels_first else values
        size, rows = self._batch or len(values), []
        for start in range(0, len(values), size):
            part = values[start : start + size]
            filled = np.resize(part, (size, *part.shape[1:])).astype(self.dtype, copy=False)
            outputs = self._session.run(None, {self._name: filled})[0]
            rows.append(np.reshape(outputs, (size, -1))[: len(part)])
        return np.concatenate(rows)


class OnnxDetector(LocalDetector):
    def __init__(self, asset: Asset, record: Record, model: OnnxModel | None = None) -> None:
        self._model = model or OnnxModel(asset.folder / ONNX_FILE)
        super().__init__(asset, record, gpu=self._model.gpu)

    def forward(self, pixels: Array) -> Array:
        if self._model.dtype == np.uint8:
            return self._model.run(pixels)
        mean, std = (np.asarray(values, np.float32) * 255 for values in (self.steps.mean, self.steps.std))
        return self._model.run((pixels - mean) / std)
