"""Redraws the artwork of the named templates, or of all that have a design."""

import argparse
from pathlib import Path

from scripts.artwork.designs import DESIGNS, draw
from scripts.artwork.sheet import TEMPLATES


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.artwork", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TEMPLATE", help=", ".join(DESIGNS))
    parser.add_argument("--out", type=Path, default=TEMPLATES, help="where the templates' folders go")
    arguments = parser.parse_args()
    if unknown := sorted(set(arguments.names) - set(DESIGNS)):
        parser.error(f"there is no design for {', '.join(unknown)}; choose from {', '.join(DESIGNS)}")
    for name in arguments.names or DESIGNS:
        folder = arguments.out / name
        folder.mkdir(parents=True, exist_ok=True)
        for file_name, file in draw(name).items():
            (folder / file_name).write_bytes(file)
            print(f"{folder / file_name}  {len(file) // 1024} kB")


if __name__ == "__main__":
    main()
