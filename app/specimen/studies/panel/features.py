"""What the panel's members see of an image file. It is computed once, and they share it."""

import zlib
from collections.abc import Sequence
from typing import Any, TypeAlias

import cv2
import numpy as np

from specimen.capture.image_file import FileParameters, encode
from specimen.capture.noise import grain
from specimen.capture.subject import Picture
from specimen.core.alignment import rectify
from specimen.core.errors import InputError
from specimen.core.extra import require
from specimen.core.geometry import Array, Box, between, rotation, translation
from specimen.core.images import decode, encode_jpeg
from specimen.core.pixels import blur, grey, resized, three
from specimen.core.randomness import stream
from specimen.detectors import transforms
from specimen.detectors.occlusion import covered
from specimen.scenes.card import find_card
from specimen.template.spec import Side
from specimen.template.template import Template
from specimen.tuning.artwork import artwork_of
from specimen.tuning.fits.compression import compression_of

Features: TypeAlias = dict[str, Array]
"""By family: a row for each field, or one row for the whole card."""

NETWORK = "resnet18.a1_in1k"
_CARD_WIDTH, _TALLEST_CROP = 800, 128
_WHOLE = (224, 144)
_MEAN, _STD = np.array([[123.7, 116.3, 103.5], [58.4, 57.1, 57.4]], np.float32)
_NEIGHBOURS = ((0, 1), (1, 2), (2, 1), (1, 0))


class Observer:
    """Finds the card in a file, given no annotation. It knows the template's layout, as its owner would.

    Every file is first saved as `compression` says, unless it already was, and then jittered as by a scanner.
    So neither compression nor a pixel's exact place tells the classes apart.
    """

    def __init__(
        self, template: Template, side: Side, fields: Sequence[str], compression: FileParameters
    ) -> None:
        require("the panel of detectors")
        import torch

        from specimen.detectors.nets.backbones import pretrained

        self._artwork, self._compression = artwork_of(template, side), compression
        self._card = Box(0, 0, *template.size)
        self._boxes = [template.spec.fields[name].box.intersection(self._card) for name in fields]
        self._network: Any = pretrained(NETWORK, _WHOLE, None).eval()
        self._network.to(memory_format=torch.channels_last)

    def observe(self, file: bytes, *, cover: bool = False) -> Features:
        """With `cover`, the whole card's families are also given for a covered copy, as `covered NAME`."""
        rng = stream(zlib.crc32(file), "panel")
        card = self._scanned(file, rng)
        rows = [self._of_field(card[box.slices]) for box in self._boxes]
        features = {family: np.array([row[family] for row in rows], np.float32) for family in rows[0]}
        features |= self._of_card(card)
        if cover:
            features |= {
                f"covered {k}": v for k, v in self._of_card(covered(card, self._card.quad, rng)).items()
            }
        return features

    def equalised(self, file: bytes) -> bytes:
        if self._compression.format != "jpeg" or compression_of(file) == self._compression:
            return file
        return encode(Picture(_pixels(file), np.eye(3)), self._compression, np.inf)[0]

    def _scanned(self, file: bytes, rng: np.random.Generator) -> Array:
        pixels = _pixels(self.equalised(file))
        quad = find_card(pixels)
        homography = self._artwork.locate(pixels, quad)
        if homography is None:
            homography = between(self._card.quad, quad)
        jitter = translation(*rng.uniform(-1.5, 1.5, 2)) @ rotation(rng.uniform(-0.1, 0.1))
        card = blur(rectify(pixels, homography @ jitter, self._card), rng.uniform(0, 0.7))
        card = cv2.transform(card, np.diag(rng.uniform(0.96, 1.04) * rng.uniform(0.99, 1.01, 3)))
        noise = grain(rng, self._card.size, rng.uniform(0.5, 2.5)).view(np.uint8) ^ 128
        return cv2.addWeighted(card, 1, three(noise), 1, -128)

    def _of_field(self, crop: Array) -> Features:
        scale = min(_CARD_WIDTH / self._card.width, _TALLEST_CROP / len(crop))
        small = resized(crop, (max(8, round(crop.shape[1] * scale)), max(8, round(len(crop) * scale))))
        stages = self._stages(small, 2)
        learned = {
            name: np.concatenate([maps.mean(axis=(1, 2)), maps.max(axis=(1, 2))])
            for name, maps in zip(("stem", "layer1", "layer2"), stages, strict=True)
        }
        return learned | _by_hand(crop)

    def _of_card(self, card: Array) -> Features:
        small = resized(card, _WHOLE)
        _, first, second, third, fourth = self._stages(small, 4)
        families = {
            "card layer1": first.max(axis=(1, 2)),
            "card layer2": second.reshape(len(second), 3, 6, 4, 7).mean(axis=(2, 4)),
            "card layer3": third.mean(axis=(1, 2)),
            "card layer4": fourth.mean(axis=(1, 2)),
            "card tones": np.log1p(np.bincount(grey(card).ravel() // 8, minlength=32)),
            "card pixels": resized(grey(small), (56, 36)),
        }
        return {name: values.reshape(1, -1).astype(np.float32) for name, values in families.items()}

    def _stages(self, pixels: Array, layers: int) -> list[Array]:
        """The network's maps after its stem, and after each of its first layers."""
        import torch

        net = self._network
        with torch.inference_mode():
            batch = torch.from_numpy((pixels - _MEAN) / _STD)[None].permute(0, 3, 1, 2)
            maps = [net.maxpool(net.act1(net.bn1(net.conv1(batch))))]
            for layer in (net.layer1, net.layer2, net.layer3, net.layer4)[:layers]:
                maps.append(layer(maps[-1]))
        return [one[0].numpy() for one in maps]


def _pixels(file: bytes) -> Array:
    if (pixels := transforms.decode(file)) is None:
        raise InputError("an image of the study cannot be read; `specimen audit` names such files")
    return pixels


def _by_hand(crop: Array) -> Features:
    """The classic cues of document forensics."""
    levels = grey(crop)
    smooth = levels.astype(np.float32)
    *darkest, low, paper = _percentiles(levels, (0.1, 0.5, 2, 1, 50)) + 1
    dark = (smooth < 0.55 * paper).astype(np.float32)
    length, angle = cv2.cartToPolar(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1))
    directions = np.bincount(
        (angle / np.pi * 12 + 0.5).astype(int).ravel() % 12, np.square(length).ravel(), 12
    )
    rows, columns = levels.shape[0] - 2, levels.shape[1] - 2
    codes = sum(
        (smooth[y : y + rows, x : x + columns] > smooth[1:-1, 1:-1] + 3) << bit
        for bit, (y, x) in enumerate(_NEIGHBOURS)
    )
    again = cv2.absdiff(levels, grey(decode(encode_jpeg(crop, 60))))
    residual = cv2.absdiff(levels, cv2.medianBlur(levels, 3)).astype(np.float32)
    ink = crop[smooth < low].mean(axis=0)
    return {
        "darkness": np.divide(darkest, paper),
        "directions": directions / (directions.sum() + 1),
        "patterns": np.sqrt(np.bincount(np.ravel(codes), minlength=16) / (rows * columns)),
        "error level": np.array([again.mean(), again.std(), *_percentiles(again, (90, 99.5))]),
        "noise": np.array([residual.mean(), residual.std(), residual.max(), length.max() / paper]),
        "colour": np.concatenate([ink - ink.mean(), crop.mean(axis=(0, 1)) / paper]),
        "profile": np.sqrt(cv2.resize(dark, (1, 16), interpolation=cv2.INTER_AREA).ravel()),
    }


def _percentiles(levels: Array, percents: Sequence[float]) -> Array:
    """By counting, which is many times quicker than sorting."""
    return np.searchsorted(np.bincount(levels.ravel()).cumsum(), np.multiply(percents, levels.size / 100))
