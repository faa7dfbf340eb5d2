"""From a data set to a stored generator."""

import hashlib
import io
import shutil
import tempfile
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np
from filelock import FileLock, Timeout

from specimen.attacks.registry import check_new_name
from specimen.core import stored
from specimen.core.errors import InputError, SpecimenError, hint
from specimen.core.extra import require
from specimen.core.files import PathLike
from specimen.core.geometry import Array, frame
from specimen.core.images import encode_jpeg
from specimen.core.library import Library
from specimen.core.options import read_settings
from specimen.core.permissions import FOLDER, write_private
from specimen.core.pixels import resized
from specimen.core.progress import Progress
from specimen.core.randomness import stream
from specimen.datasets import Dataset, Item, as_dataset
from specimen.generators.settings import PAIRED, VAE, LearningSettings
from specimen.generators.stored import (
    FORMAT_VERSION,
    WEIGHTS_FILE,
    Generator,
    Index,
    needs,
    read_generator,
    working_size,
)
from specimen.learning.cards import aligned, card_of, partners, with_legends

if TYPE_CHECKING:
    from specimen.generators.learner import Card, Learner

_SHEETS, _LEAST_CARDS = 5, 3


def learn(
    kind: str,
    data: PathLike | Dataset,
    name: str,
    *,
    library: Library | None = None,
    sheet: PathLike | None = None,
    work: PathLike | None = None,
    vae: PathLike | None = None,
    source: str | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Generator:
    """Stores the attack kind `name`. The same call goes on where one stopped; `progress` cancels by raising.

    `settings` are keys of LearningSettings. `sheet` is a JPEG of samples, rewritten as the training gets on;
    it is as private as the data. `vae` is a folder in place of the published VAE. The checkpoint of a private
    model can reproduce the samples too, so there is one only in a `work` folder that the caller looks after.
    """
    library, asked, dataset = (
        library or Library(),
        read_settings(LearningSettings, {"kind": kind.lower(), **settings}).filled(),
        as_dataset(data),
    )
    check_new_name(name, "generators", library)
    if vae and asked.kind != "diffusion":
        raise InputError("only diffusion has a VAE")
    require("learning a generator", needs(asked.kind))
    from specimen.generators.learner import save_weights, steps_of, train

    report = progress or (lambda _done, _total: None)
    with tempfile.TemporaryFile() as scratch:  # it has no name, so that not even a kill leaves samples behind
        cards = _Cards(scratch, asked, lambda: report(0, 0))
        learner, facts = (
            cards.diffusion(dataset, str(vae or VAE)) if asked.kind == "diffusion" else cards.gan(dataset)
        )
        steps, key = steps_of(learner, asked), cards.digest.hexdigest()[:16]
        folder = Path(work) if work else library.home / "training" / library.owner / key
        folder.mkdir(FOLDER, parents=True, exist_ok=True)
        checkpoint = folder / f"checkpoint-{key}.pt"

        def on_step(done: int) -> None:
            if sheet and done * _SHEETS // steps > (done - 1) * _SHEETS // steps:
                _write_sheet(Path(sheet), learner.samples())
            report(done, steps)

        try:
            with FileLock(folder / "lock", timeout=0):
                train(learner, asked, checkpoint if work or not facts.get("private") else None, on_step)
        except Timeout as error:
            raise SpecimenError("the same training is running already; wait for it, or stop it") from error
    index = Index(settings=asked, steps=steps, examples=learner.examples, device=learner.device.type, **facts)
    index.source = source if index.private else None
    with library.staging() as staged:
        save_weights(learner, staged / WEIGHTS_FILE)
        stored.write_index(staged, FORMAT_VERSION, index.model_dump(mode="json"))
        asset = library.add("generators", name, staged)
    checkpoint.unlink(missing_ok=True)
    if not work:
        shutil.rmtree(folder, ignore_errors=True)
    origin, _, upload = (index.source or "").partition("/")
    if origin == "datasets" and not library.owns("datasets", upload):
        library.remove_version("generators", asset)
        raise SpecimenError("the samples were deleted during the training, so its model is deleted too")
    return read_generator(asset)


def attacks_of(items: Sequence[Item], kind: str | None) -> list[Item]:
    kinds = sorted({item.attack for item in items if item.label == "attack"})
    if kind is None and len(kinds) > 1:
        raise InputError(f"the data holds {', '.join(kinds[:10])}; name the one to learn with --attack")
    if kind is not None and kind not in kinds:
        raise InputError(f"the data holds no attack '{kind[:80]}'; {hint(kind, kinds)}")
    return [item for item in items if item.label == "attack" and kind in (None, item.attack)]


class _Cards:
    """Keeps the cards on disk, at the size that they are learned at."""

    def __init__(self, file: IO[bytes], settings: Any, tick: Callable[[], None]) -> None:
        self._file, self._settings, self._tick = file, settings, tick
        self.digest = hashlib.sha256(settings.model_dump_json().encode())

    def gan(self, dataset: Dataset) -> tuple["Learner", dict[str, Any]]:
        from specimen.generators.gan_step import GanLearner
        from specimen.generators.learner import started

        settings, items, dropped = self._settings, dataset.labelled().for_training(), 0
        bona_fide, attacks = [i for i in items if i.label == "bona_fide"], attacks_of(items, settings.attack)
        if not (bona_fide and attacks):
            raise InputError(f"{settings.kind} learns from both bona fide images and attacks")
        if settings.kind not in PAIRED:
            sources, targets = ([self._kept(self._read(i)) for i in part] for part in (bona_fide, attacks))
        else:
            sources, targets = [], []
            for pair in partners(bona_fide, attacks, stream(settings.seed, "pairs")):
                source, target = map(self._read, pair)
                if (laid := aligned(target, source)) is None:
                    dropped += 1
                else:
                    sources.append(self._kept(source))
                    targets.append(self._kept(laid))
            if not sources:
                why = (
                    f"none of the {dropped} pairs can be aligned"
                    if dropped
                    else "no subject is in both classes"
                )
                raise InputError(f"{why}; cyclegan and cut need no pairs")
        return started(lambda: GanLearner(settings, sources, targets), settings.seed), {"dropped": dropped}

    def diffusion(self, dataset: Dataset, vae_name: str) -> tuple["Learner", dict[str, Any]]:
        from specimen.generators.diffusion import DiffusionLearner, load_vae
        from specimen.generators.learner import started

        items = [item for item in dataset.for_training() if item.label != "attack"]
        if len(items) < _LEAST_CARDS:
            raise InputError(f"diffusion needs at least {_LEAST_CARDS} images that are not attacks")
        private = dataset.layout != "batch"
        designs = {(item.columns.get("template"), item.columns.get("side")) for item in items}
        if not private and len(designs) > 1:
            raise InputError("a model draws one design; give a batch of one template and one side")
        size = frame(self._read(items[0])).size
        cards, vae = [self._kept(resized(card_of(item), size)) for item in items], load_vae(vae_name)
        self.digest.update(vae_name.encode())
        config = {key: value for key, value in vae.config.items() if not key.startswith("_")}
        learner = started(
            lambda: DiffusionLearner(self._settings, cards, vae, self._tick), self._settings.seed
        )
        return learner, {"private": private, "design": None if private else designs.pop(), "vae": config}

    def _read(self, item: Item) -> Array:
        card = card_of(item)
        size = working_size(frame(card).size, self._settings)
        if min(size) < (self._settings.crop or 0):
            raise InputError(f"a card of {size[0]}×{size[1]} pixels is smaller than the crop; raise the size")
        return resized(card, size)

    def _kept(self, card: Array) -> "Card":
        offset = self._file.seek(0, io.SEEK_END)
        self._file.write(data := card.tobytes())
        self._file.flush()
        self.digest.update(data)
        self._tick()
        return partial(np.memmap, self._file, np.uint8, "r", offset, card.shape)


def _write_sheet(path: Path, rows: Iterable[Sequence[Array]]) -> None:
    if shown := [row for row in rows if row]:
        size = frame(shown[0][0]).size
        pixels = np.vstack([np.hstack([with_legends(card, size) for card in row]) for row in shown])
        path.parent.mkdir(parents=True, exist_ok=True)
        write_private(path, encode_jpeg(pixels, 92, "4:4:4"))
