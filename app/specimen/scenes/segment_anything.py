"""A second opinion on where the document is, from Segment Anything. It needs the `ml` extra."""

from importlib.util import find_spec
from typing import Any

import cv2
import numpy as np

from specimen.core.errors import InputError, SpecimenError
from specimen.core.geometry import Array
from specimen.scenes.finder import Detection, best_guess

SAM = "facebook/sam-vit-base"
_PROMPT = "an identity card. a passport."
_LEAST_CONFIDENCE = 0.3


def installed() -> bool:
    return all(find_spec(package) for package in ("torch", "torchvision", "transformers"))


class Segmenter:
    """Loads its models once; each is a name on the Hugging Face hub, or a folder."""

    def __init__(self, sam: str = SAM, dino: str | None = None) -> None:
        if not installed():
            raise SpecimenError(
                "Segment Anything needs the ml extra: pip install '.[ml]', or pass --no-refine"
            )
        self._dino = (
            _load("Grounding DINO", "grounding-dino", "GroundingDinoForObjectDetection", dino)
            if dino
            else None
        )
        self._sam = _load("Segment Anything", "sam", "SamModel", sam)

    def refine(self, pixels: Array, guess: Detection | None) -> Detection | None:
        """The finding, judged again with the outline that the models see; they cannot overrule the edges."""
        box = self.detect(pixels)
        recognised = box is not None
        if box is None and guess is not None:
            box = np.r_[guess.quad.min(axis=0), guess.quad.max(axis=0)]
        segment = None if box is None else self.outline(pixels, box)
        return guess if segment is None else best_guess(pixels, segment, recognised=recognised)

    def detect(self, pixels: Array) -> Array | None:
        """Grounding DINO's likeliest box, as left, top, right and bottom."""
        import torch

        if self._dino is None:
            return None
        processor, model = self._dino
        with torch.inference_mode():
            output = model(**processor(images=pixels, text=_PROMPT, return_tensors="pt"))
        confidence = output.logits[0].sigmoid().amax(dim=-1)
        if confidence.max() < _LEAST_CONFIDENCE:
            return None
        centre, size = output.pred_boxes[0, confidence.argmax()].numpy().reshape(2, 2)
        return (np.array([centre - size / 2, centre + size / 2]).clip(0, 1) * pixels.shape[1::-1]).ravel()

    def outline(self, pixels: Array, box: Array) -> Array | None:
        """The quad of the likeliest four-cornered object in the box."""
        import torch

        processor, model = self._sam
        inputs = processor(images=pixels, input_boxes=[[box.tolist()]], return_tensors="pt")
        with torch.inference_mode():
            output = model(pixel_values=inputs["pixel_values"], input_boxes=inputs["input_boxes"].float())
        # The masks stay at the model's own size: at 12 megapixels they would be no more exact.
        seen = inputs["reshaped_input_sizes"]
        masks = processor.post_process_masks(output.pred_masks, seen, seen)[0][0].numpy()
        for index in output.iou_scores[0, 0].argsort(descending=True).tolist():
            if (quad := quad_of(masks[index])) is not None:
                return quad * pixels.shape[1::-1] / masks.shape[:0:-1]
        return None


def quad_of(mask: Array) -> Array | None:
    """The corners of a mask's largest part, sharp where they were round; None unless it has four sides."""
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    contour = max(contours, key=cv2.contourArea, default=None)
    if contour is None or cv2.contourArea(contour) < 0.005 * mask.size or len(cv2.convexHull(contour)) < 4:
        return None
    quad = cv2.approxPolyN(cv2.convexHull(contour).astype(np.float32), 4).reshape(-1, 2)
    if len(quad) != 4 or cv2.contourArea(contour) < 0.9 * cv2.contourArea(quad):
        return None
    return quad.astype(float) + 0.5


def _load(title: str, model_type: str, model_class: str, name: str) -> tuple[Any, Any]:
    """A processor and its model."""
    import transformers

    try:
        config = transformers.AutoConfig.from_pretrained(name)
        if config.model_type != model_type:
            raise InputError(f"'{name}' is a model of the type '{config.model_type}', not {title}")
        model = getattr(transformers, model_class).from_pretrained(name, config=config)
        return transformers.AutoProcessor.from_pretrained(name), model.eval()
    except InputError:
        raise
    except Exception as error:  # the hub's clients and the weights' parsers share no base class
        reason = str(error).strip().partition("\n")[0][:200]
        raise SpecimenError(
            f"cannot load the {title} model '{name}' from a folder or from the Hugging Face hub; check the "
            f"name and the network, or pass --no-refine ({reason})"
        ) from error
