"""How well and how quickly a detector finds the card, where the data has the true corners.

python -m benchmarks.card DATA...
"""

import sys
import time
from collections import defaultdict

import cv2
import numpy as np

from specimen.core.geometry import overlap
from specimen.core.images import read_rgb
from specimen.datasets import read_dataset
from specimen.scenes.card import find_card

RIGHT = 0.9  # intersection over union


def main() -> None:
    cv2.setNumThreads(1)
    for folder in sys.argv[1:]:
        views = defaultdict(list)
        for item in read_dataset(folder).items:
            pixels, true = read_rgb(item.path), item.notes().document_quad
            start = time.process_time()
            found = find_card(pixels)
            seconds = time.process_time() - start
            # OpenCV can find no intersection between polygons whose sides coincide.
            shared = overlap(found + 0.001 * (found.mean(axis=0) - found), true)
            upright = np.linalg.norm(true - found[0], axis=1).argmin() == 0
            views[item.columns.get("view", "")].append((shared, upright, seconds))
        for view, rows in views.items():
            shared, upright, seconds = np.transpose(rows)
            print(
                f"{folder} {view}: {(shared >= RIGHT).sum()} of {len(rows)} found, "
                f"{upright.sum():.0f} upright; median IoU {np.median(shared):.3f}; "
                f"mean {seconds.mean() * 1000:.1f} ms of CPU"
            )


if __name__ == "__main__":
    main()
