"""From settings and examples to a trained patch detector and its record."""

import math
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from specimen.compute.checkpoints import run_steps
from specimen.compute.device import best_device, needing_memory, seeded
from specimen.core.errors import InputError, SpecimenError
from specimen.core.geometry import Array
from specimen.core.library import baseline
from specimen.core.process import cores
from specimen.core.progress import Progress
from specimen.core.randomness import stream
from specimen.detectors.examples import Example
from specimen.detectors.local import prepared
from specimen.detectors.nets.loop import labels
from specimen.detectors.nets.trainer import file_hash, part_of, work_key
from specimen.detectors.patches.calibration import calibrate
from specimen.detectors.patches.cards import Card, keep_card
from specimen.detectors.patches.crops import Patches, cut_patches, forged_places, joined, patch_count
from specimen.detectors.patches.evidence import MEAN, STD, evidence, log_odds, network_input
from specimen.detectors.patches.network import patch_network, read_onnx, write_onnx
from specimen.detectors.patches.optimiser import Optimiser
from specimen.detectors.record import ONNX_FILE, Preprocessing, Record, Training
from specimen.detectors.settings import EQUAL_QUALITY, PATCHES, TrainingSettings
from specimen.detectors.streams import ahead

_LARGEST = 2048  # pixels along a card: 600 dpi
_PATCHES, _EPOCHS = 64_000, (2, 60)  # by default it sees about that many, within these epochs
_BATCHES_SHUFFLED = 16
_SEARCHES = 8
_WARM_UP = 0.03


class PatchTrainer:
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
        self._start = weights or (baseline().folder / ONNX_FILE if settings.pretrained else None)
        self._settings, self._data = settings.filled(), data
        self._training, self._validation = training, validation
        self._steps = Preprocessing(
            resave_quality=EQUAL_QUALITY if settings.equalise_compression else None,
            rectify=settings.rectify,
            size=(settings.size or _LARGEST,) * 2,
            mean=(MEAN,) * 3,
            std=(STD,) * 3,
        )
        self._device = best_device()
        self.key = work_key(self._start and file_hash(self._start), self._settings, data)

    def run(self, folder: Path, staged: Path, progress: Progress | None) -> Record:
        """Works in `folder`, and writes the model into `staged`."""
        report, settings = progress or (lambda _done, _total: None), self._settings
        with seeded(settings.seed):
            network = patch_network()
        if self._start:
            read_onnx(network, self._start)
        with (
            tempfile.TemporaryDirectory(dir=staged.parent) as scratch,
            needing_memory("the training", "lower the batch size"),
        ):
            cards, held = (
                self._cards(part, Path(scratch, name), lambda: report(0, 0))
                for name, part in (("train", self._training), ("validation", self._validation))
            )
            loop = _Loop(
                network.to(self._device, memory_format=torch.channels_last),
                cards,
                labels(self._training)[0],
                settings,
            )
            run_steps(loop.steps_from, loop.parts, self._checkpoint(folder), lambda n: report(n, loop.steps))
            found = np.array([evidence(maps) for maps in loop.maps(held)])
        write_onnx(network, staged / ONNX_FILE)
        attack, weight = labels(self._validation)
        taught = any(card.tampered for card in cards), any(card.recaptured for card in cards)
        calibration = calibrate(found, attack, weight, taught)
        odds = np.logaddexp.reduce(log_odds(found, calibration), axis=1)
        side = max(8, *(max(card.size) for card in cards))
        return Record(
            kind="patches",
            higher_means="attack",
            threshold=0.5,
            preprocessing=self._steps.model_copy(update={"size": (side, side)}),
            arch=PATCHES,
            calibration=calibration,
            training=Training(
                settings=settings.model_dump(exclude_none=True) | {"epochs": loop.epochs},
                data=self._data,
                train=part_of(self._training),
                validation=part_of(self._validation),
                best_epoch=loop.epochs,
                validation_loss=np.average(np.logaddexp(0, np.where(attack, -odds, odds)), weights=weight),
                validation_accuracy=((odds >= 0) == attack).mean(),
                device=self._device.type,
            ),
        )

    def forget(self, folder: Path) -> None:
        self._checkpoint(folder).unlink(missing_ok=True)

    def _checkpoint(self, folder: Path) -> Path:
        return folder / f"checkpoint-{self.key}.pt"

    def _cards(self, examples: Sequence[Example], folder: Path, tick: Callable[[], None]) -> list[Card]:
        folder.mkdir()
        classes = [[one.item for one in examples if one.attack == attack] for attack in (False, True)]

        def keep(number: int) -> Card:
            others = classes[not examples[number].attack]
            other = others[stream(self._settings.seed, "other", number).integers(len(others))]
            return keep_card(examples[number].item, other, self._steps, folder / f"{number}.jpg")

        cards = []
        with closing(ahead(keep, range(len(examples)), cores(), 2 * cores())) as kept:
            for card in kept:
                cards.append(card)
                tick()
        return cards


class _Loop:
    """A step cuts patches from a few dozen cards, shuffles them, and learns from them batch by batch."""

    def __init__(self, network: Any, cards: list[Card], attack: Array, settings: Any) -> None:
        self._network, self._cards, self._attack = network, cards, attack
        self._settings, self._device = settings, next(network.parameters()).device
        patches = sum(map(patch_count, cards))
        self.epochs: int = settings.epochs or int(np.clip(round(_PATCHES / patches), *_EPOCHS))
        self._per_epoch = min(len(cards), math.ceil(patches / (_BATCHES_SHUFFLED * settings.batch_size)))
        self.steps = self.epochs * self._per_epoch
        rng = stream(settings.seed, "places")
        self._usual = np.vstack([np.zeros((0, 2)), *(forged_places(c, 4, rng) for c in cards if c.located)])
        # Where nothing says where a card was forged, the network's own worst doubt stands in for that.
        self._searching = any(card.tampered and not card.located for card in cards)
        self._suspects = torch.nn.Module()
        self._suspects.register_buffer("places", torch.zeros(len(cards), 2))
        self._optimiser = Optimiser(network)
        self.parts = {"network": network, "suspects": self._suspects, **self._optimiser.parts}

    def steps_from(self, first: int) -> Iterator[None]:
        stretch = math.ceil(self.steps / _SEARCHES) if self._searching else self.steps
        for start in range(first - first % stretch, self.steps, stretch):
            if self._searching and start >= first:
                self._search()
            numbers = range(max(start, first), min(start + stretch, self.steps))
            with closing(
                prepared(self._cut, map(self._chosen, numbers), gpu=self._device.type == "cuda")
            ) as cut:
                for step, parts in zip(numbers, cut, strict=True):
                    self._learn(joined(parts, stream(self._settings.seed, "shuffle", step)), step)
                    yield

    def maps(self, cards: Sequence[Card]) -> Iterator[Array]:
        self._network.eval()
        for pixels in ahead(lambda card: network_input(card.pixels()), cards, cores(), cores()):
            with torch.no_grad():
                maps = self._network(self._inputs(pixels[None]))
            yield maps[0].cpu().numpy()

    def _inputs(self, levels: Array) -> torch.Tensor:
        batch = torch.from_numpy(levels).to(self._device).permute(0, 3, 1, 2)
        return batch.float().sub_(255 * MEAN).div_(255 * STD)

    def _search(self) -> None:
        numbers = [number for number, card in enumerate(self._cards) if not card.located]
        for number, maps in zip(numbers, self.maps([self._cards[n] for n in numbers]), strict=True):
            row, column = np.unravel_index(maps[0].argmax(), maps[0].shape)
            self._suspects.places[number] = torch.tensor(
                [(column + 0.5) / maps.shape[2], (row + 0.5) / maps.shape[1]]
            )

    def _chosen(self, step: int) -> list[tuple[int, int, int]]:
        """The step, a place in it and a card. Each epoch has as many attacks as bona fide cards."""
        epoch, part = divmod(step, self._per_epoch)
        rng, half = stream(self._settings.seed, "order", epoch), math.ceil(len(self._cards) / 2)
        classes = [np.resize(rng.permutation(np.flatnonzero(self._attack == one)), half) for one in (0, 1)]
        order = np.array_split(np.column_stack(classes).ravel(), self._per_epoch)[part]
        return [(step, place, int(number)) for place, number in enumerate(order)]

    def _cut(self, chosen: tuple[int, int, int]) -> Patches:
        step, place, number = chosen
        suspect = self._suspects.places[number].numpy() if self._searching else None
        rng = stream(self._settings.seed, "patches", step, place)
        return cut_patches(self._cards[number], self._usual, suspect, rng)

    def _learn(self, patches: Patches, step: int) -> None:
        count, total = math.ceil(len(patches.pixels) / self._settings.batch_size), 0
        self._network.train()
        labelled = [torch.from_numpy(one).to(self._device).tensor_split(count) for one in patches[1:]]
        for number, (pixels, *truth) in enumerate(
            zip(np.array_split(patches.pixels, count), *labelled, strict=True)
        ):
            along = (step + (number + 0.5) / count) / self.steps
            rate = min(1, along / _WARM_UP) * (1 + math.cos(math.pi * along)) / 2
            loss = _loss(self._network(self._inputs(pixels)), *truth)
            self._optimiser.step(loss, self._settings.learning_rate * rate)
            total += loss.detach()
        if not math.isfinite(total):
            raise SpecimenError(f"the training diverged at step {step}; lower the learning rate")


def _loss(maps: Any, tampered: Any, weights: Any, recaptured: Any) -> Any:
    """Each cell against the mask; and, since a card is judged by its worst cells, each patch's worst cell."""
    local, tampered, weights = maps[:, 0].flatten(1), tampered.flatten(1), weights.flatten(1)
    cells = functional.binary_cross_entropy_with_logits(local, tampered, weights)
    forged, untouched = tampered.amax(1) > 0.9, (tampered.amax(1) == 0) & (weights.amin(1) > 0)
    missed = functional.softplus(-local.masked_fill(tampered < 0.3, -100).amax(1))
    worst = (missed * forged + functional.softplus(local.amax(1)) * untouched).mean()
    whole = functional.binary_cross_entropy_with_logits(maps[:, 1].mean((1, 2)), recaptured)
    return cells + 0.3 * worst + 0.5 * whole
