"""A stored collection of portraits: its format, and choosing from it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from specimen.core import stored
from specimen.core.cache import PixelCache
from specimen.core.errors import InputError, hint
from specimen.core.geometry import Array, Size
from specimen.core.images import decode, encode_jpeg, encode_png
from specimen.core.library import Asset
from specimen.core.randomness import derive
from specimen.people.portraits.model import Portrait, Wish, span, visible_part
from specimen.people.portraits.skin_tone import skin_of, skin_tone

FORMAT_VERSION = 1
STORED_SIZE = (420, 540)  # 35×45 mm at just over 300 dpi
CACHE_BYTES = 100_000_000
_REMEMBERED_WISHES = 4096


_fitted = PixelCache(CACHE_BYTES)


@dataclass(frozen=True)
class Collection:
    asset: Asset
    portraits: Mapping[str, Portrait]
    splits: Mapping[str, str] | None = None  # by portrait id
    _matching: dict[tuple[Wish, str], list[Portrait]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )
    _tones: dict[str, str] = field(default_factory=dict, init=False, repr=False, compare=False)
    realistic = True

    @property
    def reference(self) -> str:
        return self.asset.reference

    @property
    def groups(self) -> tuple[str, ...]:
        return tuple(sorted({portrait.group for portrait in self.portraits.values()}))

    def get(self, id: str) -> Portrait:
        if id not in self.portraits:
            raise InputError(
                f"'{id[:80]}' is not a portrait in {self.asset.name}; {hint(id, self.portraits)}"
            )
        return self.portraits[id]

    def choose(self, wish: Wish, seed: int, split: str) -> Portrait:
        matching = self._matching.get((wish, split))
        if matching is None:
            if len(self._matching) >= _REMEMBERED_WISHES:
                self._matching.clear()
            matching = self._matching[wish, split] = list(filter(wish.matches, self._in_split(split)))
        if not matching:
            raise InputError(self._why_none(wish, split))
        return matching[derive(seed, "portrait") % len(matching)]

    def divided(self, shares: Mapping[str, float], pinned: Mapping[str, str]) -> "Collection":
        for id in pinned:
            self.get(id)
        return replace(self, splits=divide(list(self.portraits.values()), shares, pinned))

    def skin_tone(self, id: str) -> str:
        # Not stored, so that collections of any age have it.
        if id not in self._tones:
            self._tones[id] = skin_tone(skin_of(self._read(self.get(id))[::3, ::3]))
        return self._tones[id]

    def image(self, id: str, size: Size) -> Array:
        return _fitted.get((self.asset.version, id, size), lambda: _fit(self._read(self.get(id)), size))

    def _in_split(self, split: str) -> list[Portrait]:
        return [p for p in self.portraits.values() if self.splits is None or self.splits[p.id] == split]

    def _why_none(self, wish: Wish, split: str) -> str:
        message = f"no portrait in {self.asset.name} has {wish}"
        if elsewhere := sum(map(wish.matches, self.portraits.values())):
            return (
                f"{message} in the {split} split: splits share no portrait, and the {elsewhere} that match "
                "are in other splits. Use fewer splits, a wider wish or a larger collection"
            )
        alike = list(filter(Wish(wish.sex, group=wish.group).matches, self.portraits.values()))
        if alike:
            eyes = sorted({portrait.eye_colour or "unknown" for portrait in alike})
            ages = ", ".join(map(str, sorted({portrait.age for portrait in alike})))
            return (
                f"{message}; its {len(alike)} with {Wish(wish.sex, group=wish.group)} have the ages {ages} "
                f"and the eye colours {', '.join(eyes)}"
            )
        everyone = self.portraits.values()
        sexes = ", ".join(f"{n} {sex}" for sex, n in sorted(Counter(p.sex for p in everyone).items()))
        groups = ", ".join(f"{name} ({n})" for name, n in sorted(Counter(p.group for p in everyone).items()))
        return f"{message}; it has {sexes}, ages {span(p.age for p in everyone)}, and the groups {groups}"

    def _read(self, portrait: Portrait) -> Array:
        colour, matte = _files(self.asset.folder, portrait.id)
        try:
            pixels = cv2.cvtColor(decode(colour.read_bytes()), cv2.COLOR_RGB2RGBA)
            alpha = cv2.imdecode(np.frombuffer(matte.read_bytes(), np.uint8), cv2.IMREAD_GRAYSCALE)
            return cv2.insertChannel(alpha, pixels, 3)  # type: ignore[arg-type]
        except (OSError, ValueError, cv2.error) as error:
            raise stored.damaged(self.asset, colour.name) from error


def divide(
    portraits: Sequence[Portrait], shares: Mapping[str, float], pinned: Mapping[str, str]
) -> dict[str, str]:
    """Each portrait's split. Dealing them out in order of sex, group and age stratifies by all three."""
    total = sum(shares.values())
    wanted = {split: share / total for split, share in sorted(shares.items()) if share > 0}
    if not wanted:
        raise InputError("at least one split needs a share above zero")
    strata: dict[tuple[str, str], list[Portrait]] = {}
    for portrait in sorted(portraits, key=lambda p: (p.sex, p.group, p.age, derive(0, p.id))):
        strata.setdefault((portrait.sex, portrait.group), []).append(portrait)

    splits = dict(pinned)
    owed = dict.fromkeys(wanted, 0.0)  # carried from stratum to stratum, so that the totals come out right
    for stratum in strata.values():
        empty = set(wanted) - {pinned[p.id] for p in stratum if p.id in pinned}
        left = sum(p.id not in pinned for p in stratum)
        for portrait in stratum:
            for split, share in wanted.items():
                owed[split] += share
            if portrait.id not in pinned:
                # A small split gets a face of each sex and group before a large one gets its full share.
                splits[portrait.id] = max(
                    sorted(empty if left <= len(empty) else wanted), key=owed.__getitem__
                )
                empty.discard(splits[portrait.id])
                left -= 1
            if splits[portrait.id] in owed:
                owed[splits[portrait.id]] -= 1
    return splits


def read_collection(asset: Asset) -> Collection:
    portraits = stored.read_index(
        asset, FORMAT_VERSION, lambda index: {row["id"]: Portrait(**row) for row in index["portraits"]}
    )
    return Collection(asset, portraits)


def write_index(folder: Path, portraits: Sequence[Portrait]) -> None:
    rows = [asdict(portrait) for portrait in sorted(portraits, key=lambda portrait: portrait.id)]
    stored.write_index(folder, FORMAT_VERSION, {"portraits": rows})


def write_image(folder: Path, id: str, pixels: Array) -> None:
    """Colour and matte are stored apart, because an RGBA PNG takes five times as long to read."""
    colour, matte = _files(folder, id)
    colour.parent.mkdir(exist_ok=True)
    colour.write_bytes(encode_jpeg(cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), quality=92))
    matte.write_bytes(encode_png(cv2.extractChannel(pixels, 3)))


def _files(folder: Path, id: str) -> tuple[Path, Path]:
    stem = f"{derive(0, id):016x}"  # an id is any text, which not every file system takes as a name
    return folder / "faces" / f"{stem}.jpg", folder / "faces" / f"{stem}.png"


def _fit(pixels: Array, size: Size) -> Array:
    across, down = visible_part(size)
    height, width = pixels.shape[:2]
    x, y = int(width * (1 - across) / 2), int(height * (1 - down) / 2)
    part = pixels[y : height - y, x : width - x]
    # INTER_AREA is slow, and bilinear sampling skips no pixel until it halves the size.
    small = size[0] * 2 < part.shape[1]
    return cv2.resize(part, size, interpolation=cv2.INTER_AREA if small else cv2.INTER_LINEAR)
