"""What the detectors that run a network on this machine share."""

from abc import abstractmethod
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import numpy as np

from specimen.core.geometry import Array
from specimen.core.library import Asset
from specimen.core.process import cores
from specimen.detectors.interface import UNREADABLE, Outcome, Probe, StreamingDetector
from specimen.detectors.record import Output, Record
from specimen.detectors.streams import ahead, chunks
from specimen.detectors.transforms import decode, over_image, prepare, seen, transform

CPU_BATCH, GPU_BATCH = 8, 64
_SURE = 20.0
_COVERS = 6
T = TypeVar("T")
R = TypeVar("R")


def prepared(
    function: Callable[[T], R], batches: Iterable[list[T]], *, gpu: bool
) -> Generator[list[R], None, None]:
    """Each batch on every core. Working ahead pays only where the network leaves the cores free."""
    with ThreadPoolExecutor(cores()) as pool:
        yield from ahead(lambda batch: list(pool.map(function, batch)), batches, 1, 2 if gpu else 0)


class LocalDetector(StreamingDetector):
    def __init__(self, asset: Asset, record: Record, *, gpu: bool) -> None:
        super().__init__(asset.name, asset.reference, record)
        assert record.preprocessing
        self.steps = record.preprocessing
        self.output = record.output or Output()
        self.gpu = gpu
        self.device = "cuda" if gpu else "cpu"
        self.batch_size = GPU_BATCH if gpu else CPU_BATCH

    @abstractmethod
    def forward(self, pixels: Array) -> Array:
        """The network's outputs, a row for each prepared image."""

    def stream(self, probes: Iterable[Probe]) -> Generator[Outcome, None, None]:
        batches = chunks(probes, self.batch_size)
        for batch in prepared(partial(prepare, steps=self.steps), batches, gpu=self.gpu):
            readable = [pixels for pixels in batch if pixels is not None]
            scores = iter(self._scores(np.stack(readable)).tolist() if readable else ())
            for pixels in batch:
                yield UNREADABLE if pixels is None else self._outcome(next(scores))

    def activation_map(self, probe: Probe) -> Array | None:
        pixels = decode(probe.data)
        if pixels is None:
            return None
        corners = seen(pixels, self.steps)
        heat = self._heat(np.ascontiguousarray(transform(pixels, self.steps, corners)))
        heat = np.nan_to_num(heat if self.record.higher_means == "attack" else -heat).clip(0)
        laid = over_image(heat / (heat.max() or 1), pixels, corners, self.steps)
        return laid / (laid.max() or 1)

    def _heat(self, pixels: Array) -> Array:
        """How far the detector's own score falls when each cell of a grid is covered."""
        covered = np.repeat(pixels[None], 1 + _COVERS**2, axis=0)
        rows, columns = (np.linspace(0, side, _COVERS + 1).astype(int) for side in pixels.shape[:2])
        for image, (y, x) in zip(covered[1:], np.ndindex(_COVERS, _COVERS), strict=True):
            cell = image[rows[y] : rows[y + 1], columns[x] : columns[x + 1]]
            cell[:] = pixels.mean(axis=(0, 1))
        starts = range(0, len(covered), self.batch_size)
        values = np.concatenate([self._evidence(covered[at : at + self.batch_size]) for at in starts])
        return (values[0] - values[1:]).reshape(_COVERS, _COVERS)

    def _evidence(self, pixels: Array) -> Array:
        """The chosen output; of logits, its log odds against all the others."""
        outputs = self.forward(pixels).astype(np.float64).reshape(len(pixels), -1)
        chosen = outputs[:, self.output.index]
        if self.output.kind == "score" or outputs.shape[1] == 1:
            return chosen
        return chosen - np.logaddexp.reduce(np.delete(outputs, self.output.index, axis=1), axis=1)

    def _scores(self, pixels: Array) -> Array:
        values = self._evidence(pixels)
        return values if self.output.kind == "score" else probability(values)


def probability(log_odds: Array) -> Array:
    # Far from the training data log odds run into the hundreds, and would all round to a score of 1.
    beyond = (np.abs(log_odds) - _SURE).clip(0)
    return 1 / (1 + np.exp(-log_odds.clip(-_SURE, _SURE) - np.sign(log_odds) * np.log1p(beyond)))
