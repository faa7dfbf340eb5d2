"""Runs a patch detector with OpenCV, so that it needs no extra."""

import threading
from collections.abc import Generator, Iterable
from dataclasses import replace

import cv2
import numpy as np

from specimen.core import stored
from specimen.core.geometry import Array, between, bounds, frame, warp
from specimen.core.library import Asset
from specimen.core.pixels import zoomed
from specimen.core.process import cores
from specimen.detectors.interface import UNREADABLE, Outcome, Probe, StreamingDetector
from specimen.detectors.local import probability
from specimen.detectors.patches.evidence import CELL, MEAN, STD, card_of, evidence, log_odds, network_input
from specimen.detectors.record import ONNX_FILE, Record
from specimen.detectors.streams import ahead
from specimen.detectors.transforms import MAP_SIDE, decode


class PatchDetector(StreamingDetector):
    device = "cpu"

    def __init__(self, asset: Asset, record: Record) -> None:
        super().__init__(asset.name, asset.reference, record)
        assert record.preprocessing and record.calibration
        self._steps, self._calibration = record.preprocessing, record.calibration
        self._own = threading.local()  # a network of OpenCV's serves one thread at a time
        try:
            self._model = np.fromfile(asset.folder / ONNX_FILE, np.uint8)
            self._network()
        except (OSError, cv2.error) as error:
            raise stored.damaged(asset, ONNX_FILE) from error

    def stream(self, probes: Iterable[Probe]) -> Generator[Outcome, None, None]:
        yield from ahead(self._score, probes, cores(), 2 * cores())

    @property
    def has_heat(self) -> bool:
        return True

    def stream_with_heat(self, probes: Iterable[Probe]) -> Generator[Outcome, None, None]:
        yield from ahead(self._score_with_heat, probes, cores(), 2 * cores())

    def _score_with_heat(self, probe: Probe) -> Outcome:
        if (pixels := decode(probe.data)) is None:
            return UNREADABLE
        card, corners = card_of(pixels, self._steps)
        maps = self._maps(card)
        return replace(
            self._verdict(maps), heat=_over_image(self._chances(maps)[..., 0], card, corners, pixels)
        )

    def activation_map(self, probe: Probe) -> Array | None:
        if (pixels := decode(probe.data)) is None:
            return None
        card, corners = card_of(pixels, self._steps)
        maps = self._maps(card)
        cause = log_odds(evidence(maps), self._calibration).argmax()
        laid = _over_image(self._chances(maps)[..., cause], card, corners, pixels)
        small = zoomed(laid, min(1, MAP_SIDE / max(laid.shape))).clip(0)
        return small / (small.max() or 1)

    def _score(self, probe: Probe) -> Outcome:
        pixels = decode(probe.data)
        return UNREADABLE if pixels is None else self._verdict(self._maps(card_of(pixels, self._steps)[0]))

    def _verdict(self, maps: Array) -> Outcome:
        return self._outcome(float(probability(np.logaddexp(*log_odds(evidence(maps), self._calibration)))))

    def _chances(self, maps: Array) -> Array:
        return probability(log_odds(np.moveaxis(maps, 0, -1), self._calibration)).astype(np.float32)

    def _maps(self, card: Array) -> Array:
        network = self._network()
        levels = np.ascontiguousarray(network_input(card).transpose(2, 0, 1)[None], np.float32)
        levels -= 255 * MEAN
        levels *= 1 / (255 * STD)
        network.setInput(levels)
        return network.forward()[0].astype(np.float64)

    def _network(self) -> cv2.dnn.Net:
        if not hasattr(self._own, "network"):
            self._own.network = cv2.dnn.readNetFromONNX(self._model)
        return self._own.network


def _over_image(cells: Array, card: Array, corners: Array, pixels: Array) -> Array:
    """At the image's own size, and 0 outside the card."""
    on_card = cv2.resize(cells, None, fx=CELL, fy=CELL)[frame(card).slices]
    heat, region = np.zeros(pixels.shape[:2], np.float32), bounds(corners).intersection(frame(pixels))
    heat[region.slices] = warp(on_card, between(frame(card).quad, corners), region)
    return heat.clip(0, 1)
