"""Scenes from a user's photos, as the library stores them: an index, and JPEG files."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import ceil
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from specimen.core import stored
from specimen.core.errors import InputError, hint
from specimen.core.geometry import Size, frame
from specimen.core.images import decode, encode_jpeg
from specimen.core.library import Asset
from specimen.core.randomness import derive
from specimen.scenes.cache import backdrops
from specimen.scenes.scene import Photo, Scene, Slot, plain_tags, tag_values, unmet

FORMAT_VERSION = 2  # 1 has no fingers
_USUAL_SIZE = (1080, 1920)


@dataclass(frozen=True)
class StoredPhoto:
    scene: Scene
    files: Mapping[str, Size]
    """Copies of the photo. Decoding 12 megapixels takes longer than making a picture."""
    slot: Slot | None
    """In the largest."""


@dataclass(frozen=True)
class PhotoScenes:
    asset: Asset
    photos: Mapping[str, StoredPhoto]
    splits: Mapping[str, str] | None = None
    """Each scene's split; None before they are divided."""
    _pools: dict[Any, list[Scene]] = field(default_factory=dict, init=False, repr=False, compare=False)

    @property
    def reference(self) -> str:
        return self.asset.reference

    @cached_property
    def tags(self) -> Mapping[str, tuple[str, ...]]:
        return tag_values(photo.scene.tags for photo in self.photos.values())

    def get(self, id: str) -> Scene:
        if id not in self.photos:
            raise InputError(f"'{id[:100]}' is not a scene of '{self.asset.name}'; {hint(id, self.photos)}")
        return self.photos[id].scene

    def choose(self, wish: Mapping[str, str], seed: int, split: str) -> Scene:
        wish = plain_tags(wish)
        key = (split, *sorted(wish.items()))
        if key not in self._pools:  # so that a record's cost does not grow with the collection
            self._pools[key] = self._pool(wish, split)
        pool = self._pools[key]
        return pool[derive(seed, "scene") % len(pool)]

    def divided(self, shares: Mapping[str, float], pinned: Mapping[str, str]) -> "PhotoScenes":
        for id in pinned:
            self.get(id)
        return replace(self, splits=_divide([photo.scene for photo in self.photos.values()], shares, pinned))

    def backdrop(self, id: str, size: Size | None = None) -> Photo:
        photo = self.photos[self.get(id).id]
        files = sorted(photo.files, key=lambda file: photo.files[file])
        file = next((f for f in files if size and _scale_to_fill(photo.files[f], size) <= 1), files[-1])
        path, scale = self.asset.folder / file, np.divide(photo.files[file], photo.files[files[-1]])
        try:
            pixels = backdrops.get(path, lambda: decode(path.read_bytes()))
        except (OSError, ValueError) as error:
            raise stored.damaged(self.asset, file) from error
        return Photo(pixels, photo.slot and photo.slot.scaled(scale))

    def _pool(self, wish: Mapping[str, str], split: str) -> list[Scene]:
        scenes = [p.scene for id, p in self.photos.items() if self.splits is None or self.splits[id] == split]
        if not scenes:
            raise InputError(
                f"'{self.asset.name}' has no scene left for the {split} split, and splits share none; "
                "add more photos"
            )
        if pool := [scene for scene in scenes if wish.items() <= scene.tags.items()]:
            return pool
        part = "" if len(scenes) == len(self.photos) else f"the {split} split of "
        raise unmet(wish, f"{part}'{self.asset.name}'", tag_values(scene.tags for scene in scenes))


def _divide(
    scenes: Sequence[Scene], shares: Mapping[str, float], pinned: Mapping[str, str]
) -> dict[str, str]:
    """Each scene's split. Every split gets every tag value that can go round, and then its share of each."""
    whole = sum(shares.values())
    wanted = {split: share / whole for split, share in sorted(shares.items()) if share > 0}
    strata: dict[str, list[tuple[Any, ...]]] = {
        scene.id: [(), tuple(sorted(scene.tags.items())), *sorted(scene.tags.items())] for scene in scenes
    }
    sizes = Counter(stratum for listed in strata.values() for stratum in listed)
    held = Counter((split, stratum) for id, split in pinned.items() for stratum in strata[id])

    def need(split: str, id: str) -> tuple[int, float]:
        lacking = sum(sizes[s] >= len(wanted) and not held[split, s] for s in strata[id])
        return lacking, sum(wanted[split] * sizes[s] - held[split, s] for s in strata[id])

    splits = dict(pinned)
    # The rarest go first, while there is still room to spread them.
    for id in sorted(strata, key=lambda id: (min(sizes[s] for s in strata[id]), derive(0, "split", id))):
        if id not in splits:
            splits[id] = max((need(split, id), split) for split in wanted)[1]
            held.update((splits[id], stratum) for stratum in strata[id])
    return splits


def write_photo(folder: Path, number: int, scene: Scene, photo: Photo) -> StoredPhoto:
    size = frame(photo.pixels).size
    files = {f"{number:05}.jpg": size}
    if (scale := _scale_to_fill(size, _USUAL_SIZE)) < 0.9:
        files[f"{number:05}-small.jpg"] = ceil(size[0] * scale - 1e-6), ceil(size[1] * scale - 1e-6)
    for file, wanted in files.items():
        pixels = cv2.resize(photo.pixels, wanted, interpolation=cv2.INTER_AREA)
        (folder / file).write_bytes(encode_jpeg(pixels, 94))
    return StoredPhoto(scene, files, photo.slot)


def _scale_to_fill(photo: Size, picture: Size) -> float:
    """In the way round that suits it."""
    return max(min(picture) / min(photo), max(picture) / max(photo))


def write_index(folder: Path, photos: Sequence[StoredPhoto]) -> None:
    rows = [
        {"id": p.scene.id, "tags": dict(p.scene.tags), "files": p.files, "slot": p.slot and _slot_row(p.slot)}
        for p in photos
    ]
    stored.write_index(folder, FORMAT_VERSION, {"scenes": rows})


def read_photos(asset: Asset) -> PhotoScenes:
    return PhotoScenes(asset, stored.read_index(asset, FORMAT_VERSION, _read_rows))


def _read_rows(index: Mapping[str, Any]) -> dict[str, StoredPhoto]:
    return {
        row["id"]: StoredPhoto(Scene(row["id"], row["tags"]), row["files"], _read_slot(row["slot"]))
        for row in index["scenes"]
    }


def _slot_row(slot: Slot) -> dict[str, Any]:
    return {
        "quad": slot.quad.round(2).tolist(),
        "light": slot.light.astype(float).round(3).tolist(),
        "blur": round(slot.blur, 2),
        "noise": round(slot.noise, 2),
        "fingers": [outline.round(1).tolist() for outline in slot.fingers],
    }


def _read_slot(row: Mapping[str, Any] | None) -> Slot | None:
    if row is None:
        return None
    light, fingers = np.array(row["light"], np.float32), tuple(map(np.array, row.get("fingers", ())))
    return Slot(np.array(row["quad"], float), light, row["blur"], row["noise"], fingers)
