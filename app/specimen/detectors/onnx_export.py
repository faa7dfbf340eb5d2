"""What an exported ONNX model says of itself, in its graph and in the files beside it."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError, Message
from onnx.external_data_helper import ExternalDataInfo, load_external_data_for_tensor, uses_external_data

from specimen.core.errors import InputError, TooLargeError
from specimen.core.files import read_limited
from specimen.core.options import Direction
from specimen.datasets.labels import class_named

MAX_BYTES = 2**31 - 2**20  # what one protobuf message holds
RAW_PIXELS = {"mean": (0, 0, 0), "std": (1 / 255,) * 3}
_PROCESSOR, _CLASSES = "preprocessor_config.json", "config.json"
_MAX_CONFIG_BYTES = 2**22
_PASSES_ON = ("Identity", "Cast", "Transpose", "Squeeze", "Flatten", "Reshape")
_BICUBIC = 3  # Pillow's number for it


class Export:
    def __init__(self, path: Path) -> None:
        """Reads the model, and the weights that lie beside it."""
        self._folder = path.parent.resolve()
        try:
            self._model = onnx.load_model_from_string(read_limited(path, min(path.stat().st_size, MAX_BYTES)))
        except DecodeError:
            self._model = onnx.ModelProto()
        if not self._model.graph.node:
            raise InputError(f"{path.name} is not an ONNX model, or is cut short")
        self._graph, size = self._model.graph, path.stat().st_size
        for tensor in filter(uses_external_data, _tensors(self._model)):
            if (size := size + self._take_in(tensor)) > MAX_BYTES:
                raise TooLargeError("the model and its weights come to more than 2 GB; export a smaller one")

    def save(self, path: Path) -> None:
        """As one file, which needs no other: it holds the weights, and the JSON files as metadata."""
        own = {entry.key: entry.value for entry in self._model.metadata_props}
        beside = {
            name: json.dumps(config) for name in (_PROCESSOR, _CLASSES) if (config := self._config(name))
        }
        onnx.helper.set_model_props(self._model, own | beside)
        path.write_bytes(self._model.SerializeToString())

    @property
    def from_tensorflow(self) -> bool:
        return self._model.producer_name in ("tf2onnx", "keras2onnx")

    def preprocessing(self) -> dict[str, Any]:
        """Keys of `Preprocessing`, as far as the model or Hugging Face's image processor gives them."""
        try:
            steps = _processor_steps(self._config(_PROCESSOR))
        except (TypeError, ValueError, LookupError, ZeroDivisionError):
            raise InputError(
                "preprocessor_config.json beside the model is not an image processor's"
            ) from None
        return steps | (RAW_PIXELS if self._scales_its_input() else {})

    def column_of(self, higher_means: Direction | None) -> int | None:
        """The class that a higher score stands for, if Hugging Face's config.json names it."""
        labels = self._config(_CLASSES).get("id2label")
        named = labels.items() if isinstance(labels, dict) else ()
        wanted = "attack" if higher_means == "attack" else "bona_fide"
        found = [place for place, name in named if place.isdecimal() and class_named(str(name)) == wanted]
        return int(found[0]) if len(found) == 1 else None

    def gives_probabilities(self, output: str) -> bool:
        makers = {name: node for node in self._graph.node for name in node.output}
        while (node := makers.pop(output, None)) and node.op_type in _PASSES_ON:
            output = node.input[0]
        return node is not None and node.op_type in ("Softmax", "Sigmoid")

    def _scales_its_input(self) -> bool:
        """As Keras's Rescaling layer does: such a model takes pixels from 0 to 255."""
        constants = {tensor.name: tensor for tensor in self._graph.initializer}
        pixels = {one.name for one in self._graph.input} - constants.keys()
        for node in self._graph.node:
            if node.op_type == "Constant" and node.attribute and node.attribute[0].HasField("t"):
                constants[node.output[0]] = node.attribute[0].t
            elif pixels.intersection(node.input) and node.op_type in _PASSES_ON:
                pixels.update(node.output)
            elif pixels.intersection(node.input) and node.op_type in ("Mul", "Div"):
                factors = (onnx.numpy_helper.to_array(constants[n]) for n in node.input if n in constants)
                steps = np.array([255, 127.5]) ** (1 if node.op_type == "Div" else -1)
                return any(np.allclose(factor, step, rtol=1e-2) for factor in factors for step in steps)
        return False

    def _take_in(self, tensor: onnx.TensorProto) -> int:
        try:
            self._beside(ExternalDataInfo(tensor).location, needed=True)
            load_external_data_for_tensor(tensor, str(self._folder))
        except (onnx.checker.ValidationError, ValueError, OSError) as error:
            reason = str(error).replace(str(self._folder), ".")
            raise InputError(f"the weights beside the model cannot be read: {reason}") from None
        return len(tensor.raw_data)

    def _config(self, name: str) -> dict[str, Any]:
        path = self._beside(name, needed=False)
        inside = next((entry.value for entry in self._model.metadata_props if entry.key == name), "{}")
        try:
            return dict(json.loads(read_limited(path, _MAX_CONFIG_BYTES) if path.is_file() else inside))
        except (ValueError, TypeError, RecursionError):
            raise InputError(f"{name} beside the model is not a JSON object; mend or remove it") from None

    def _beside(self, name: str, *, needed: bool) -> Path:
        if not (path := (self._folder / name).resolve()).is_relative_to(self._folder):
            raise InputError(
                f"the model's file {name[:200]} is, or links to, a file outside the model's folder; "
                "copy the model and its files into one folder"
            )
        if needed and not path.is_file():
            raise InputError(
                f"the model keeps its weights in {name[:200]}, which is not beside it; "
                "put it there, or export the model as one file (external_data=False in torch)"
            )
        return path


def _tensors(message: Message) -> Iterator[onnx.TensorProto]:
    """Every one: onnx's own walk leaves out sparse tensors, which can name a file too."""
    if isinstance(message, onnx.TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if isinstance(value, Message) else value:
                yield from _tensors(part)


def _processor_steps(config: dict[str, Any]) -> dict[str, Any]:
    if not config:
        return {}
    scale = 255 * config.get("rescale_factor", 1 / 255) if config.get("do_rescale", True) else 255
    mean, std = (config["image_mean"], config["image_std"]) if config.get("do_normalize", True) else (0, 1)
    steps: dict[str, Any] = {
        "mean": tuple((np.broadcast_to(mean, 3) / scale).tolist()),
        "std": tuple((np.broadcast_to(std, 3) / scale).tolist()),
        "interpolation": "pillow-bicubic" if config.get("resample") == _BICUBIC else "pillow-bilinear",
    }
    if size := config.get("size"):
        steps["size"] = side, _ = _sides(size)
        steps["keep_aspect"] = isinstance(size, dict) and "shortest_edge" in size
        if share := config.get("crop_pct"):  # ConvNeXt's, which ResNet uses too; from 384 on it stretches
            cropped = {"size": (int(side / share),) * 2, "crop": (side, side), "keep_aspect": True}
            steps |= cropped if side < 384 else {"keep_aspect": False}
        elif config.get("do_center_crop") and config.get("crop_size"):
            steps["crop"] = _sides(config["crop_size"])
    return steps


def _sides(size: Any) -> tuple[int, int]:
    if isinstance(size, dict) and "width" in size:
        return size["width"], size["height"]
    side = int(size["shortest_edge"] if isinstance(size, dict) else size)
    return side, side
