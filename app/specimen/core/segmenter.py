"""Segment Anything, which outlines the thing that a box and some points suggest. It needs the `ml` extra."""

import threading
from importlib.util import find_spec
from typing import Any

import cv2
import numpy as np

from specimen.core.errors import InputError, SpecimenError
from specimen.core.geometry import Array, frame

SAM = "facebook/sam-vit-base"
_SIDE, _PATCH = 448, 16
"""Two of the model's attention windows across. At its own 1024 pixels it is nine times slower."""
_MEAN, _SPREAD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)


def installed() -> bool:
    return all(find_spec(package) for package in ("torch", "torchvision", "transformers"))


class Segmenter:
    def __init__(self, name: str = SAM) -> None:
        """`name` is a model on the Hugging Face hub, or a folder."""
        self._model = model = load_model("Segment Anything", "sam", "SamModel", name)
        import torch

        encoder, prompts, cells = model.vision_encoder, model.prompt_encoder, _SIDE // _PATCH
        places = torch.nn.functional.interpolate(
            encoder.pos_embed.data.permute(0, 3, 1, 2), (cells, cells), mode="bicubic", antialias=True
        )
        encoder.pos_embed.data, encoder.patch_embed.image_size = places.permute(0, 2, 3, 1), (_SIDE, _SIDE)
        prompts.input_image_size, prompts.image_embedding_size = _SIDE, (cells, cells)
        model.config.prompt_encoder_config.image_embedding_size = cells
        if hasattr(torch.cpu, "get_capabilities") and torch.cpu.get_capabilities().get("avx512_bf16"):
            encoder.to(torch.bfloat16)

    def embed(self, pixels: Array) -> Any:
        """The slow part, which any number of prompts can share."""
        import torch

        square = (
            cv2.resize(pixels, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA) - np.array(_MEAN)
        ) / _SPREAD
        encoder = self._model.vision_encoder
        with torch.inference_mode():
            return encoder(torch.from_numpy(square).permute(2, 0, 1)[None].to(encoder.pos_embed.dtype))[
                0
            ].float()

    def masks(
        self, pixels: Array, box: Array, inside: Array | tuple[()] = (), embedding: Any = None
    ) -> list[Array]:
        """Three maps of log odds over the picture, the likeliest first. The box is two opposite corners."""
        import torch

        size = frame(pixels).size
        corners, points = (torch.tensor(np.reshape(p, (-1, 2)) * _SIDE / size).float() for p in (box, inside))
        with torch.inference_mode():
            output = self._model(
                image_embeddings=self.embed(pixels) if embedding is None else embedding,
                input_boxes=corners.reshape(1, 1, 4),
                input_points=points[None, None] if len(points) else None,
            )
        masks = output.pred_masks[0, 0, output.iou_scores[0, 0].argsort(descending=True)].numpy()
        return [cv2.resize(mask, size, interpolation=cv2.INTER_CUBIC) for mask in masks]


class OnDemand:
    """The default model is loaded when first needed, and work goes on without it. A named one must load."""

    def __init__(self, name: str | None = None) -> None:
        self._model = Segmenter(name) if name else None
        self._lock = threading.Lock()
        self.failure: str | None = None

    def get(self) -> Segmenter | None:
        with self._lock:
            if self._model is None and self.failure is None:
                try:
                    self._model = Segmenter()
                except SpecimenError as error:
                    self.failure = str(error)
            return self._model


def load_model(title: str, model_type: str, model_class: str, name: str) -> Any:
    if not installed():
        raise SpecimenError(f"{title} needs the ml extra: in Specimen's folder, pip install '.[ml]'")
    import transformers

    transformers.logging.disable_progress_bar()
    try:
        config = transformers.AutoConfig.from_pretrained(name)
        if config.model_type != model_type:
            raise InputError(f"'{name}' is a model of the type '{config.model_type}', not {title}")
        return getattr(transformers, model_class).from_pretrained(name, config=config).eval()
    except InputError:
        raise
    except Exception as error:  # the hub's clients and the weights' parsers share no base class
        reason = str(error).strip().partition("\n")[0][:200]
        raise SpecimenError(
            f"cannot load the {title} model '{name}' from a folder or from the Hugging Face hub; check the "
            f"name and the network ({reason})"
        ) from error
