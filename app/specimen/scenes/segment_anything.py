"""A second opinion on where the document is, from Segment Anything. It needs the `ml` extra."""

import cv2
import numpy as np

from specimen.core.geometry import Array, bounds, frame
from specimen.core.pixels import zoomed
from specimen.core.segmenter import Segmenter, load_model
from specimen.scenes.finder import Detection, best_guess

_LONGEST = 896
_PROMPT = "an identity card. a passport."
_LEAST_CONFIDENCE = 0.3


class SecondOpinion:
    """`dino` is a name on the Hugging Face hub, or a folder."""

    def __init__(self, segmenter: Segmenter, dino: str | None = None) -> None:
        self._segmenter, self._dino = segmenter, None
        if dino:
            from transformers import AutoProcessor

            model = load_model("Grounding DINO", "grounding-dino", "GroundingDinoForObjectDetection", dino)
            self._dino = AutoProcessor.from_pretrained(dino), model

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
        # The model sees few pixels, so it is shown only the box and its surroundings.
        near = bounds(box.reshape(2, 2))
        near = near.padded(max(near.size) // 4).intersection(frame(pixels))
        part = zoomed(pixels[near.slices], min(1, _LONGEST / max(near.size)))
        zoom, corner = np.divide(frame(part).size, near.size), np.array([near.x, near.y])
        quads = (
            quad_of(odds > 0) for odds in self._segmenter.masks(part, (box.reshape(2, 2) - corner) * zoom)
        )
        return next((quad / zoom + corner for quad in quads if quad is not None), None)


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
