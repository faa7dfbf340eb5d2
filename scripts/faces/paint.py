"""Paints the parts that illustrated faces are made of, into the package's parts.npz.

python scripts/faces/paint.py [skin] [features] [styles] [clothes]

Naming painters repaints their parts only. Repainting changes the pixels that a seed gives.
"""

import sys

import clothes
import features
import numpy as np
import skin
import styles

from specimen.core.geometry import Array
from specimen.people.portraits.illustration.parts import FILE

PAINTERS = {"skin": skin, "features": features, "styles": styles, "clothes": clothes}


def coarse(name: str, planes: Array) -> Array:
    """Strands hide steps of four levels, and the file halves."""
    if not name.startswith(("hair/", "beard/")):
        return planes
    return np.minimum((planes.astype(int) + 2) // 4 * 4, 255).astype(np.uint8)


def main(names: list[str]) -> None:
    parts = dict(np.load(FILE)) if names else {}
    for painter in names or PAINTERS:
        parts.update((name, coarse(name, planes)) for name, planes in PAINTERS[painter].parts())
    np.savez_compressed(FILE, **dict(sorted(parts.items())))
    print(f"{len(parts)} parts, {FILE.stat().st_size:,} bytes")


if __name__ == "__main__":
    main(sys.argv[1:])
