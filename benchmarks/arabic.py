"""Whether Tesseract misreads Arabic fields because of how we draw them. Needs Pillow with raqm."""

from pathlib import Path

import numpy as np
from benchmarks.ocr import read_lines, rectified
from PIL import Image, ImageDraw, ImageFont

import specimen
from specimen.core.geometry import Array
from specimen.people.names import script_of

_FONT = min(Path(__file__).parents[1].glob("fonts/dejavu-sans/*.ttf"))


def typeset(text: str) -> Array:
    """Black on white, in another font and by another engine than ours."""
    font = ImageFont.truetype(_FONT, 30)
    line = Image.new("L", (int(font.getlength(text, direction="rtl")) + 24, 64), 255)
    ImageDraw.Draw(line).text((12, 14), text, 0, font, direction="rtl")
    return np.array(line)


def main() -> None:
    fields = [
        (field["value"], rectified(image.pixels, field["quad"]))
        for image in specimen.images(templates=["waqwaq-passport"], count=20, seed=2027)
        for field in image.annotation["fields"].values()
        if field["kind"] in ("text", "date") and script_of(field["value"] or "") == "ARABIC"
    ]
    values, dates = [value for value, _ in fields], np.array([value[0].isdigit() for value, _ in fields])
    word = typeset("في")
    led = read_lines((np.hstack([line, np.minimum(word, line[0, 0])]) for _, line in fields), "ara")
    readings = {
        "Ours": read_lines((line for _, line in fields), "ara"),
        "The same values, typeset by Pillow": read_lines(map(typeset, values), "ara"),
        "Ours, with a word before each": [text.partition(" ")[2] for text in led],
    }
    print(f"| Lines | {dates.sum()} dates | {(~dates).sum()} others | All |\n|---|---|---|---|")
    for name, texts in readings.items():
        exact = np.array(texts) == values
        print(f"| {name} | {exact[dates].mean():.0%} | {exact[~dates].mean():.0%} | {exact.mean():.0%} |")


if __name__ == "__main__":
    main()
