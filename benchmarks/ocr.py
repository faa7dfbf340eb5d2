"""How many text fields Tesseract reads exactly, from images rectified by their own annotations."""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import cv2
import numpy as np

import specimen
from specimen.core.alignment import rectify
from specimen.core.geometry import Array, Box, between
from specimen.core.pixels import grey

TEMPLATES = ["utopia-id", "utopia-passport", "utopia-licence"]
_HEIGHT, _MARGIN = 40, 12


def rectified(pixels: Array, quad: Sequence[Sequence[float]]) -> Array:
    """A line of text, upright and grey, on a margin of its own ground."""
    corners = np.array(quad)
    width, height = (np.linalg.norm(corners[i] - corners[0]) for i in (1, 3))
    box = Box(0, 0, max(1, round(width * _HEIGHT / height)), _HEIGHT)
    line = grey(rectify(pixels, between(box.quad, corners), box, cv2.INTER_CUBIC))
    return np.pad(line, _MARGIN, constant_values=np.percentile(line, 75))


def read_lines(lines: Iterable[Array], language: str = "eng") -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        paths = []
        for number, line in enumerate(lines):
            paths.append(f"{folder}/{number}.pgm")
            cv2.imwrite(paths[-1], line)
        Path(folder, "list").write_text("\n".join(paths))
        command = ["tesseract", f"{folder}/list", "-", "--psm", "7", "-l", language]
        done = subprocess.run(
            command, capture_output=True, text=True, check=True, env=os.environ | {"OMP_THREAD_LIMIT": "1"}
        )
    return [text.strip() for text in done.stdout.split("\f")][: len(paths)]


def readings(images: Iterable[specimen.Image]) -> list[tuple[str, str]]:
    """Each visible text field's value, and what Tesseract reads in its quad."""
    values, lines = [], []
    for image in images:
        pixels = image.pixels
        for field in image.annotation["fields"].values():
            if field["kind"] in ("text", "date") and field["visible"] and field["value"]:
                values.append(field["value"])
                lines.append(rectified(pixels, field["quad"]))
    return list(zip(values, read_lines(lines), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=150)
    parser.add_argument("--seed", type=int, default=2027)
    asked = parser.parse_args()
    for view in ("template", "scan", "mobile"):
        pairs = readings(specimen.images(templates=TEMPLATES, views=[view], **vars(asked)))
        wrong = [pair for pair in pairs if pair[0] != pair[1]]
        print(f"{view}: {1 - len(wrong) / len(pairs):.1%} of {len(pairs):,} fields; such as {wrong[:8]}")


if __name__ == "__main__":
    main()
