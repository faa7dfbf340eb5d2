"""How often the document is found in photos whose corners are withheld.

    python -m benchmarks.finder FOLDER [--part development|held-out] [--refine] [--limit N]

FOLDER holds photos and a VIA file of their corners. Every third photo by name is the development part: change
the finder while looking at those only.
"""

import argparse
import time
from pathlib import Path
from statistics import median

import cv2

from specimen.core.geometry import overlap
from specimen.core.images import read_rgb
from specimen.core.segmenter import Segmenter
from specimen.scenes.finder import best_guess
from specimen.scenes.segment_anything import SecondOpinion
from specimen.scenes.sources import SourcePhoto, read_sources

RIGHT = 0.9  # intersection over union


def report(part: str, folder: Path, sources: list[SourcePhoto], segmenter: SecondOpinion | None) -> None:
    overlaps, seconds = [], []
    for source in sources:
        pixels = read_rgb(folder / source.file)
        start = time.process_time()
        finding = best_guess(pixels)
        if segmenter:
            finding = segmenter.refine(pixels, finding)
        seconds.append(time.process_time() - start)
        if finding is None:
            print(f"  {source.file:32} nothing found")
            continue
        shared = overlap(finding.quad, source.corners())
        print(f"  {source.file:32} IoU {shared:.3f}  score {finding.score:5.1f}  {finding.doubt or ''}")
        if not finding.doubt:
            overlaps.append(shared)
    right = sum(shared >= RIGHT for shared in overlaps)
    print(
        f"{part}: {right} of {len(sources)} right, {len(sources) - len(overlaps)} listed, "
        f"{len(overlaps) - right} wrong; median IoU {median(overlaps or [0]):.3f}; "
        f"median {median(seconds):.2f} s of CPU, at most {max(seconds):.2f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", choices=["development", "held-out"])
    parser.add_argument("--refine", action="store_true", help="ask Segment Anything about every photo")
    parser.add_argument("--limit", type=int, help="the most photos of each part")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    marked = [s for s in read_sources(arguments.folder, {}) if s.corners() is not None]
    parts = {"development": marked[::3], "held-out": [s for i, s in enumerate(marked) if i % 3]}
    segmenter = SecondOpinion(Segmenter()) if arguments.refine else None
    for part, sources in parts.items():
        if sources and arguments.part in (None, part):
            report(part, arguments.folder, sources[: arguments.limit], segmenter)


if __name__ == "__main__":
    main()
