"""A stand-in for a vendor, for the guides: it scores every JPEG in a folder by one crude measure.

python examples/vendor.py grain|colour FOLDER SCORES.csv
"""

import csv
import sys
from pathlib import Path

import cv2
import numpy as np


def grain(pixels: np.ndarray) -> float:
    """Dots and moiré leave no part of a card smooth."""
    return float(np.median(np.abs(cv2.Laplacian(pixels[..., 1], cv2.CV_32F))) / 60)


def colour(pixels: np.ndarray) -> float:
    """Prints are paler than cards."""
    return float(1 - cv2.cvtColor(pixels, cv2.COLOR_BGR2HSV)[..., 1].mean() / 70)


if __name__ == "__main__":
    measure, folder = {"grain": grain, "colour": colour}[sys.argv[1]], Path(sys.argv[2])
    with Path(sys.argv[3]).open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(("file_name", "score"))
        for path in sorted(folder.glob("*/**/*.jpg")):
            table.writerow((path.name, round(measure(cv2.imread(str(path))), 4)))
