"""Sheets of a collection's faces, on a colour that shows up a bad cut."""

from pathlib import Path

import cv2
from anyascii import anyascii

from specimen.core.geometry import Array, Box
from specimen.core.images import write_picture
from specimen.core.pixels import blend, solid

TILE = (140, 180)
_COLUMNS, _ROWS, _CAPTION = 10, 5, 20
_GROUND = (120, 200, 150)


class ReviewSheets:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._waiting: list[tuple[Array, str]] = []
        self._files: list[str] = []

    def add(self, face: Array, id: str) -> None:
        self._waiting.append((face, id))
        if len(self._waiting) == _COLUMNS * _ROWS:
            self.finish()

    def finish(self) -> list[str]:
        """Writes the faces that wait, and gives every sheet's name."""
        if self._waiting:
            (width, height), rows = TILE, -(-len(self._waiting) // _COLUMNS)
            sheet = solid(_GROUND, (_COLUMNS * width, rows * (height + _CAPTION)))
            for number, (face, id) in enumerate(self._waiting):
                box = Box(number % _COLUMNS * width, number // _COLUMNS * (height + _CAPTION), *TILE)
                blend(sheet[box.slices], face[..., :3].copy(), face[..., 3].copy())
                place = box.x + 3, box.bottom + 13
                cv2.putText(sheet, anyascii(id)[-18:], place, cv2.FONT_HERSHEY_SIMPLEX, 0.45, (0, 0, 0))
            self._files.append(f"review-{len(self._files) + 1}.jpg")
            write_picture(self._folder / self._files[-1], sheet)
            self._waiting.clear()
        return self._files
