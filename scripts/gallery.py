"""Draws the docs' gallery, from bundled assets only.

python -m scripts.gallery docs
"""

import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageOps

import specimen
from specimen.attacks.registry import BUILT_IN, Presentation
from specimen.core.geometry import Box, bounds, frame
from specimen.core.images import encode_jpeg
from specimen.template.catalogue import bundled_names

_WIDTH, _GAP, _GROUND = 1500, 10, (243, 245, 249)
_WIDE_PHOTO = {"mobile.width": 1620, "mobile.height": 1080}


def one(seed: int, parameters: dict[str, Any] | None = None, **request: Any) -> specimen.Image:
    return next(specimen.images(request, count=1, seed=seed, parameters=parameters or {}))


def sheet(pictures: Sequence[np.ndarray], columns: int, aspect: float) -> bytes:
    width = (_WIDTH - _GAP) // columns - _GAP
    height = round(width / aspect)
    page = Image.new("RGB", (_WIDTH, -(-len(pictures) // columns) * (height + _GAP) + _GAP), _GROUND)
    for place, pixels in enumerate(pictures):
        cell = ImageOps.pad(Image.fromarray(pixels), (width, height), Image.Resampling.LANCZOS, _GROUND)
        page.paste(cell, (_GAP + place % columns * (width + _GAP), _GAP + place // columns * (height + _GAP)))
    return encode_jpeg(np.asarray(page), 82)


def attack(kind: str, seed: int) -> bytes:
    """The whole image, then the counterpart and the attack from close by."""
    copied = isinstance(BUILT_IN[kind], Presentation)
    keys = (
        {"views": ["mobile"], "parameters": _WIDE_PHOTO}
        if copied
        else {"parameters": {"attack.strength": 0.8}}
    )
    pair = specimen.images(keys, count=1, seed=seed, attacks={kind: 1}, paired=True)
    forged, counterpart = sorted(pair, key=lambda image: image.row["label"])
    notes = forged.annotation
    box = bounds(np.array((notes["tampered"] or [notes["fields"]["surname"]])[0]["quad"]))
    width = min(round(max(box.width, 1.5 * box.height) * 1.2) + 40, notes["width"] - 80)
    height = min(width * 2 // 3, notes["height"])
    x, y = (box.x + (box.width - width) // 2, box.y + (box.height - height) // 2)
    near = Box(
        max(0, min(x, notes["width"] - width)), max(0, min(y, notes["height"] - height)), width, height
    )
    whole = cv2.rectangle(forged.pixels, near.intersection(frame(forged.pixels)), (255, 45, 85), 4)
    return sheet([whole, counterpart.pixels[near.slices], forged.pixels[near.slices]], 3, 1.5)


def sections() -> dict[str, tuple[str, str, bytes]]:
    """By file name: a title, a caption and the picture."""
    names = bundled_names()
    photos = [one(n, views=["mobile"], templates=[names[n % 10]]).pixels for n in range(20, 32)]
    conditions = [{"mobile.condition": name} for name in ("low-light", "glare", "blur")]
    conditions += [{"mobile.device": "old"}, {"mobile.overhang": 0.3}, {"mobile.sunlight": 0.8}]
    conditions += [{"mobile.finger": 0.3, "mobile.behind": behind} for behind in ("room", "table")]
    conditions += [{"mobile.obstacle": 0.55}]
    scans = [
        {"scan.page": "a5"},
        *({"scan.page": "card", "scan.colour_mode": m} for m in ("grey", "black-and-white")),
    ]
    worn = [{f"wear.{kind}": 0.9} for kind in ("scratches", "folds", "stains", "fading", "corners")]
    found = {
        "templates": (
            "Templates",
            ", ".join(f"`{name}`" for name in names) + ".",
            sheet([one(n + 1, templates=[name]).pixels for n, name in enumerate(names)], 4, 1.5),
        ),
        "photos": ("Phone photos", "Default settings, on generated scenes.", sheet(photos, 6, 9 / 16)),
        "conditions": (
            "Conditions",
            "Low light, glare, blur, an old phone, partial framing, sunlight, a hand in a room and over a "
            "table, and something in the way.",
            sheet(
                [one(40 + n, _WIDE_PHOTO | p, views=["mobile"]).pixels for n, p in enumerate(conditions)],
                3,
                1.5,
            ),
        ),
        "scans": (
            "Scans",
            "A colour page; then grey, and black and white, cropped to the card.",
            sheet([one(5, p, views=["scan"], templates=["utopia-passport"]).pixels for p in scans], 3, 1.2),
        ),
        "wear": (
            "Wear",
            "Scratches, folds, stains, fading, worn corners, and `wear.level=heavy`.",
            sheet(
                [one(8, p, templates=["utopia-licence"]).pixels for p in (*worn, {"wear.level": "heavy"})],
                3,
                1.58,
            ),
        ),
    }
    for seed, kind in enumerate(BUILT_IN, 3):
        found[kind] = (
            f"`{kind}`",
            "The attack; then, zoomed, its untouched counterpart and the attack.",
            attack(kind, seed),
        )
    return found


def main(docs: Path) -> None:
    (docs / "pictures").mkdir(parents=True, exist_ok=True)
    lines = ["# Gallery\n", "`make docs` draws this page, from bundled assets only.\n"]
    for name, (title, caption, picture) in sections().items():
        (docs / "pictures" / f"{name}.jpg").write_bytes(picture)
        lines += [f"## {title}\n", f"{caption}\n", f"![{name}](pictures/{name}.jpg)\n"]
    (docs / "gallery.md").write_text("\n".join(lines), "utf-8")
    cover = [
        one(2).pixels,
        one(24, _WIDE_PHOTO, views=["mobile"], templates=["waqwaq-passport"]).pixels,
        one(9, _WIDE_PHOTO, views=["mobile"], templates=["utopia-licence"], attacks={"screen": 1}).pixels,
    ]
    (docs / "pictures" / "cover.jpg").write_bytes(sheet(cover, 3, 1.5))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["SPECIMEN_HOME"] = home
        main(Path(sys.argv[1]))
