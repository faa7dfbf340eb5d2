"""From settings and examples to a trained network and its record."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file

from specimen.compute.device import needing_memory, seeded
from specimen.core.errors import InputError, SpecimenError
from specimen.core.geometry import Array
from specimen.core.progress import Progress
from specimen.core.randomness import stream
from specimen.detectors.examples import Example, with_covered
from specimen.detectors.local import prepared
from specimen.detectors.nets import backbones
from specimen.detectors.nets.cache import FeatureCache
from specimen.detectors.nets.loop import Best, Load, TrainingLoop, labels
from specimen.detectors.nets.network import Backbone, Classifier, Network
from specimen.detectors.nets.ridge_start import MAX_ROWS, standardise, start_from_ridge
from specimen.detectors.nets.runner import Runner
from specimen.detectors.occlusion import covered
from specimen.detectors.record import WEIGHTS_FILE, Part, Record, Training
from specimen.detectors.scorer import probe_of
from specimen.detectors.settings import TrainingSettings
from specimen.detectors.streams import chunks
from specimen.detectors.transforms import decode, seen, transform

_COVERED_COPIES = 240
_WORK_FORMAT = 2  # part of every key, so that another version never meets our checkpoints and features


class Trainer:
    def __init__(
        self,
        settings: TrainingSettings,
        weights: Path | None,
        training: Sequence[Example],
        validation: Sequence[Example],
        data: str,
    ) -> None:
        if weights and settings.pretrained is False:
            raise InputError("a training starts from given weights or from random ones, not both")
        self._settings, self._weights = settings.filled(), weights
        self._parts, self._data = {"train": part_of(training), "validation": part_of(validation)}, data
        copies = _COVERED_COPIES if self._settings.cover else 0
        self._training, self._validation = (
            with_covered(training, copies),
            with_covered(validation, copies // 6),
        )
        self._arch = settings.timm_name
        self._steps = settings.preprocessing(**backbones.own_input(self._arch))
        self._corners: dict[Path, Array] = {}  # found once, for all epochs and covered copies
        self._head = settings.head()
        self._runner = Runner(self._steps)
        self._grid = self._settings.grid or 1
        start = file_hash(weights) if weights else "published" if self._settings.pretrained else settings.seed
        self._features_key = work_key(self._arch, start, self._steps, self._head.stages, self._grid)
        self.key = work_key(self._features_key, self._settings, data)

    def run(self, folder: Path, staged: Path, progress: Progress | None) -> Record:
        """Works in `folder`, and writes the weights into `staged`."""
        with needing_memory("the training", "lower the batch size"), seeded(self._settings.seed):
            network = self._network()
            how = self._fine_tune if self._settings.fine_tune else self._train_head
            best = how(network, folder, progress or (lambda _done, _total: None))
        state = {
            key: value.cpu().clone(memory_format=torch.contiguous_format)
            for key, value in network.state_dict().items()
        }
        save_file(state, staged / WEIGHTS_FILE)
        training = Training(
            settings=self._settings.model_dump(exclude_none=True),
            data=self._data,
            **self._parts,
            best_epoch=best.epoch,
            validation_loss=best.loss,
            validation_accuracy=best.accuracy,
            device=self._runner.device.type,
        )
        return Record(
            kind="trained",
            higher_means="attack",
            threshold=0.5,
            preprocessing=self._steps,
            arch=self._arch,
            head=self._head,
            training=training,
        )

    def forget(self, folder: Path) -> None:
        self._checkpoint(folder).unlink(missing_ok=True)

    def _checkpoint(self, folder: Path) -> Path:
        return folder / f"checkpoint-{self.key}.pt"

    def _network(self) -> Network:
        width, height = size = self._steps.input_size
        if self._settings.pretrained:
            model = backbones.pretrained(self._arch, size, self._weights)
        else:
            model = backbones.empty(self._arch, size)
        backbone = self._runner.place(Backbone(model, self._head))
        try:
            channels = self._runner.infer(backbone, np.zeros((1, height, width, 3), np.uint8)).shape[-1]
        except (RuntimeError, AssertionError) as error:
            raise InputError(
                f"{self._arch} cannot take {width}×{height} pixels; choose another size"
            ) from error
        return Network(backbone, self._runner.place(Classifier(channels, self._head)))

    def _fine_tune(self, network: Network, folder: Path, progress: Progress) -> Best:
        fit = self._fit(network, lambda batches: map(self._runner.inputs, self._pixels(batches)))
        return fit.run(self._checkpoint(folder), lambda step: progress(step, fit.steps))

    def _train_head(self, network: Network, folder: Path, progress: Progress) -> Best:
        examples = [*self._training, *self._validation]
        path = folder / f"features-{self._features_key}.sqlite"
        with closing(FeatureCache(path, self._grid**2)) as cache:
            fit = self._fit(
                network.classifier,
                lambda batches: (
                    torch.from_numpy(cache.read(batch)).to(self._runner.device) for batch in batches
                ),
            )
            # A linear head's steps are many and take no time, so they fill only the end of the bar.
            tail = min(fit.steps, len(examples) if self._head.transformer else len(examples) // 10 + 1)
            advance = _on_change(progress, len(examples) + tail)
            missing = cache.missing(examples)
            done, batches = len(examples) - len(missing), list(chunks(missing, self._runner.batch_size))
            advance(done)
            for batch, pixels in zip(batches, self._pixels(batches), strict=True):
                features = self._runner.infer(network.backbone, pixels)
                if not np.isfinite(features).all():
                    raise SpecimenError(f"{self._arch} gives features that are not finite numbers")
                cache.add(batch, features)
                advance(done := done + len(batch))
            self._start(network.classifier, cache)
            return fit.run(self._checkpoint(folder), lambda step: advance(done + tail * step // fit.steps))

    def _start(self, classifier: Classifier, cache: FeatureCache) -> None:
        standardise(classifier, map(cache.read, chunks(self._training, 256)))
        if self._head.stages == "all":  # the papers' heads start from nothing
            training, validation = (
                _some(part, self._settings.seed) for part in (self._training, self._validation)
            )
            start_from_ridge(
                classifier,
                (cache.read(training), *labels(training)),
                (cache.read(validation), *labels(validation)),
            )

    def _fit(self, model: torch.nn.Module, load: Load) -> TrainingLoop:
        return TrainingLoop(model, load, self._training, self._validation, self._settings, self._runner)

    def _pixels(self, batches: Iterable[list[Example]]) -> Iterator[Array]:
        return map(np.stack, prepared(self._prepare, batches, gpu=self._runner.gpu))

    def _prepare(self, example: Example) -> Array:
        probe = probe_of(example.item)
        if (pixels := decode(probe.data)) is None:
            raise InputError(f"{example.item.file_name} cannot be read as an image; mend or remove it")
        if (corners := self._corners.get(example.item.path)) is None:
            corners = self._corners[example.item.path] = seen(pixels, self._steps)
        if example.covered:
            pixels = covered(pixels, corners, np.random.default_rng(list(example.digest)))
        return transform(pixels, self._steps, corners)


def _some(examples: Sequence[Example], seed: int) -> list[Example]:
    shuffled = [examples[index] for index in stream(seed, "start").permutation(len(examples))]
    classes = ([one for one in shuffled if one.attack == attack] for attack in (False, True))
    return [one for of_class in classes for one in of_class[: MAX_ROWS // 2]]


def _on_change(progress: Progress, total: int) -> Callable[[int], None]:
    last = None

    def advance(done: int) -> None:
        nonlocal last
        if done != last:
            last = done
            progress(done, total)

    return advance


def part_of(examples: Sequence[Example]) -> Part:
    attacks = sum(example.attack for example in examples)
    return Part(bona_fide=len(examples) - attacks, attack=attacks)


def work_key(*parts: object) -> str:
    return hashlib.sha256(repr((_WORK_FORMAT, parts)).encode()).hexdigest()[:16]


def file_hash(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
