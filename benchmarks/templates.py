"""How many text fields Tesseract reads exactly on each bundled template, by view and script."""

import argparse
from collections import defaultdict

from benchmarks.ocr import read_lines, rectified

import specimen
from specimen.core.geometry import Array
from specimen.core.library import Library
from specimen.people.names import script_of
from specimen.template.catalogue import bundled_names, open_template

VIEWS = ("template", "scan", "mobile")
LANGUAGES = {"LATIN": "eng", "GREEK": "ell", "CYRILLIC": "rus", "ARABIC": "ara"}


def exact_by_script(name: str, view: str, count: int, seed: int) -> dict[str, list[bool]]:
    """Whether each visible text field, on every side, was read exactly. Digits alone count as Latin."""
    sides = list(open_template(name, Library()).spec.sides)
    lines: dict[str, list[tuple[str, Array]]] = defaultdict(list)
    for image in specimen.images(templates=[name], views=[view], sides=sides, count=count, seed=seed):
        pixels = image.pixels
        for field in image.annotation["fields"].values():
            if field["kind"] in ("text", "date") and field["visible"] and (value := field["value"]):
                lines[script_of(value) or "LATIN"].append((value, rectified(pixels, field["quad"])))
    exact = {}
    for script, pairs in lines.items():
        readings = read_lines((line for _, line in pairs), LANGUAGES[script])
        exact[script] = [value == read for (value, _), read in zip(pairs, readings, strict=True)]
    return exact


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TEMPLATE", default=bundled_names())
    parser.add_argument("--count", type=int, default=50, help="documents for each template and view")
    parser.add_argument("--seed", type=int, default=2027)
    asked = parser.parse_args()
    print(f"| Template | Script | {' | '.join(VIEWS)} |\n|---|---|---|---|---|")
    for name in asked.names:
        views = [exact_by_script(name, view, asked.count, asked.seed) for view in VIEWS]
        for script in views[0]:
            shares = (f"{sum(view[script]) / len(view[script]):.1%} of {len(view[script])}" for view in views)
            print(f"| {name} | {script.title()} | {' | '.join(shares)} |", flush=True)


if __name__ == "__main__":
    main()
