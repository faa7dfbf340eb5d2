import csv
import io
from dataclasses import dataclass, field

import pytest
from PIL import Image

from specimen import images


def encoded(image, format="JPEG", **options):
    file = io.BytesIO()
    image.save(file, format, **({"quality": 90} | options))
    return file.getvalue()


@dataclass
class Card:
    """An image of a set that a test may change before it is written."""

    image: Image.Image
    row: dict
    options: dict = field(default_factory=dict)
    data: bytes | None = None

    @property
    def attack(self):
        return self.row["label"] == "attack"

    def saved(self, **options):
        return Image.open(io.BytesIO(encoded(self.image, **options))).convert("RGB")


@pytest.fixture(scope="session")
def _drawn():
    request = {"count": 60, "seed": 4, "attacks": {"inpaint-rewrite": 0.25, "crop-replace": 0.25}}
    return [(Image.fromarray(made.pixels).reduce(2), made.row) for made in images(request)]


@pytest.fixture
def cards(_drawn):
    return [
        Card(image.copy(), row | {"file_name": f"{number:03}.jpg"})
        for number, (image, row) in enumerate(_drawn)
    ]


@pytest.fixture
def written(tmp_path):
    """Writes cards as a folder with a table, without some of its columns."""

    def write(cards, without=()):
        columns = [
            key for key in dict.fromkeys(key for card in cards for key in card.row) if key not in without
        ]
        with (tmp_path / "labels.csv").open("w", newline="") as file:
            table = csv.DictWriter(file, columns, extrasaction="ignore")
            table.writeheader()
            table.writerows(card.row for card in cards)
        for card in cards:
            (tmp_path / card.row["file_name"]).write_bytes(card.data or encoded(card.image, **card.options))
        return tmp_path

    return write
