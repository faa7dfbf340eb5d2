"""Square patches across a card's edge, cut without scaling so that a capture's finest traces survive."""

from collections.abc import Sequence

import numpy as np

from specimen.core.geometry import Array, Box, frame, overlap


def edge_patches(pixels: Array, quad: Array, side: int, avoid: Sequence[Array] = ()) -> list[Array]:
    """Patches side by side along each edge, turned by right angles until the card is below.

    The corners are left out, and so are patches that reach out of the picture or touch a quad in `avoid`.
    """
    patches = []
    for start, end in zip(quad, np.roll(quad, -1, axis=0), strict=True):
        count = int(np.linalg.norm(end - start) // side) - 1
        turns = round(np.degrees(np.arctan2(*(end - start)[::-1])) / 90)
        for step in range(count):
            x, y = np.round(start + (end - start) * (step + 1) / (count + 1) - side / 2).astype(int).tolist()
            box = Box(x, y, side, side)
            if box.intersection(frame(pixels)) == box and not any(overlap(box.quad, one) for one in avoid):
                patches.append(np.ascontiguousarray(np.rot90(pixels[box.slices], turns)))
    return patches
