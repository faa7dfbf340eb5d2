"""A suite's images. They are an asset: made once, audited, and kept in the library."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel

from specimen.batch.folder import Batch
from specimen.batch.local_run import run
from specimen.batch.shards import shards_of
from specimen.core.errors import InputError, SpecimenError
from specimen.core.library import Asset, Library
from specimen.core.stored import read_index, write_index
from specimen.datasets import Dataset, read_dataset
from specimen.evaluation.audit import Audit, audit
from specimen.plan.records import Plan
from specimen.suites.joined_batch import join_batches
from specimen.suites.recipe import Plans, Recipe
from specimen.suites.suite import Title

FORMAT_VERSION = 1
_BATCH = "batch"
Made = Callable[[Sequence[Path]], None]
"""Called with the images that were just written, while the workers go on. It may be given none."""


class Index(BaseModel):
    title: Title
    images: int
    fingerprint: str
    illustrated: bool
    secret: bool
    remarks: list[str]
    audit: Audit


@dataclass(frozen=True)
class ImageSet:
    asset: Asset

    @cached_property
    def index(self) -> Index:
        return read_index(self.asset, FORMAT_VERSION, Index.model_validate)

    @property
    def folder(self) -> Path:
        return self.asset.folder / _BATCH

    def opened(self) -> tuple[Dataset, list[str]]:
        """With each image's digest. Images that have changed on the disk are never scored."""
        try:
            dataset = read_dataset(self.folder)
            digests = [digest_of(item.path.read_bytes()) for item in dataset.items]
            if _fingerprint(dataset, digests) == self.index.fingerprint:
                return dataset, digests
        except (InputError, OSError):
            pass
        raise SpecimenError(
            f"the kept images have changed; remove {self.asset.folder} to have them made again"
        )


def digest_of(image: bytes) -> str:
    return hashlib.sha256(image).hexdigest()


def kept(reference: str, library: Library) -> ImageSet | None:
    try:
        return ImageSet(library.find("suites", reference))
    except InputError:
        return None


def make_images(recipe: Recipe, plans: Plans, workers: int | None, made: Made) -> ImageSet:
    with recipe.library.staging() as staged:
        parts = {
            n: _part(plan, staged.parent / f"part-{n}", workers, made) for n, plan in plans.parts.items()
        }
        remarks = list(plans.remarks)
        if len(recipe.suite.parts) == 1:
            parts.popitem()[1].folder.rename(staged / _BATCH)
        else:
            remarks += (
                f"{key} was held back in {count:,} of the images, to keep a legend or an attack in sight. "
                "Its curves leave those out."
                for key, count in join_batches(parts, staged / _BATCH).items()
            )
        dataset = read_dataset(staged / _BATCH)
        title = recipe.suite.title
        swept = {key for part in recipe.suite.parts.values() for key in part.get("matched", ())}
        slices = title.slices and [n for n in title.slices if n not in swept or _has(plans, n)]
        index = Index(
            title=title.model_copy(update={"slices": slices}),
            images=len(dataset.items),
            fingerprint=_fingerprint(dataset, [digest_of(item.path.read_bytes()) for item in dataset.items]),
            illustrated=plans.illustrated,
            secret=recipe.choices.seed is not None or not recipe.bundled,
            remarks=remarks,
            audit=audit(dataset, progress=lambda *_: made([])),
        )
        write_index(staged, FORMAT_VERSION, index.model_dump(mode="json"))
        return ImageSet(recipe.library.add("suites", recipe.name, staged))


def _has(plans: Plans, sweep: str) -> bool:
    return any(sweep in plan.request.matched for plan in plans.parts.values())


def _part(plan: Plan, folder: Path, workers: int | None, made: Made) -> Batch:
    batch, waiting = Batch(folder), set(range(len(shards_of(plan))))

    def hand_on(*_: int) -> None:
        new = {number: receipt for number in sorted(waiting) if (receipt := batch.receipt(number))}
        waiting.difference_update(new)
        made([folder / one.split / row["file_name"] for one in new.values() for row in one.rows])

    return run(plan, folder, workers, hand_on)


def _fingerprint(dataset: Dataset, digests: Sequence[str]) -> str:
    """Of the images and their labels alone, so a later version that draws the same pixels gives the same."""
    lines = (f"{d} {item.file_name} {item.attack}\n" for item, d in zip(dataset.items, digests, strict=True))
    return digest_of("".join(lines).encode())
