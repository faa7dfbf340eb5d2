"""The plain blend beside the deep one: time, legibility, and likeness to the photos that the card went into.

    python -m benchmarks.blending FOLDER [--count 15] [--sheet FILE]

FOLDER holds photos of documents with their corners. Needs the ml extra and Tesseract.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np
from benchmarks.ocr import readings

import specimen
from specimen.batch.contact_sheet import contact_sheet
from specimen.core.geometry import bounds, frame
from specimen.core.images import encode_png, read_rgb, write_picture
from specimen.core.process import prepare_process
from specimen.detectors import Probe
from specimen.detectors.features import embed
from specimen.evaluation.statistics.distances import fid
from specimen.scenes.intake import add_scenes


def close_up(pixels: np.ndarray, quad: object) -> bytes:
    box = bounds(np.array(quad))
    return encode_png(pixels[box.padded(box.width // 8).intersection(frame(pixels)).slices])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=15)
    parser.add_argument("--sheet", type=Path)
    asked = parser.parse_args()
    prepare_process()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SPECIMEN_HOME"] = scratch
        add_scenes(asked.folder, "photos", specimen.Library(), refine=False)
        items = specimen.read_dataset(asked.folder).items
        real = embed(
            (Probe(close_up(read_rgb(i.path), i.notes().document_quad)) for i in items), "inception-v3"
        )
        shown = []
        for blend in ("plain", "deep"):
            request = {"views": ["mobile"], "scenes": "photos", "parameters": {"mobile.blend": blend}}
            next(specimen.images(request))
            start = time.process_time()
            images = list(specimen.images(request, count=asked.count, seed=2027))
            seconds = (time.process_time() - start) / asked.count
            crops = [close_up(image.pixels, image.annotation["document_quad"]) for image in images]
            distance = fid(embed(map(Probe, crops), "inception-v3").astype(float), real.astype(float))
            read = np.mean([value == text for value, text in readings(images)])
            print(f"| {blend} | {seconds:.2f} s | {read:.1%} read | FID {distance:.0f} |", flush=True)
            shown += crops[:4]
    if asked.sheet:
        write_picture(asked.sheet, contact_sheet(shown, 250))


if __name__ == "__main__":
    main()
