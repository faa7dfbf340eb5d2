"""The photos in a user's folder, and what its sub-folders, VIA files and table say about each."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from specimen.core.errors import InputError, Problem, hint
from specimen.core.files import decode_text, parse_json, read_limited
from specimen.core.geometry import Array
from specimen.core.images import IMAGE_SUFFIXES, image_files
from specimen.core.marks import MALFORMED
from specimen.core.tables import MAX_BYTES, TABLE_SUFFIXES, column_name, read_table
from specimen.core.via import ViaImage, via_images
from specimen.scenes.scene import plain_tags

_PLACES = {"indoor": "indoor", "indoors": "indoor", "outdoor": "outdoor", "outdoors": "outdoor"}
_FILE_COLUMNS = ("file", "file_name", "filename")
_ANSWERS = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}
_UNREADABLE_SUFFIXES = frozenset({".dng", ".jxl"})


@dataclass(frozen=True)
class SourcePhoto:
    file: str
    """From the folder, with forward slashes."""
    tags: Mapping[str, str]
    annotation: ViaImage | None
    holds_document: bool | None
    """None where nothing says."""

    def corners(self) -> Array | None:
        """The region `doc_quad`, or else the only one with four corners. Raises ValueError if unclear."""
        marks = self.annotation.marks() if self.annotation else []
        named = [mark for mark in marks if mark.is_document]
        # A region that is named as a field, such as the face, is not the document.
        others = [mark for mark in marks if not mark.attributes.get("field_name")]
        quads = [mark.points for mark in named or others if len(mark.points) == 4]
        if len(named) > 1:
            raise ValueError("VIA marks several documents in it; a scene holds one")
        if len(quads) > 1:
            raise ValueError("VIA gives it several four-cornered regions; name the document's doc_quad")
        if named and not quads:
            raise ValueError("its doc_quad in VIA does not have four corners")
        return quads[0] if quads else None


def read_sources(folder: Path, tags: Mapping[str, str]) -> list[SourcePhoto]:
    """A photo's tags come from the table, else from VIA, else from its sub-folders, else from `tags`."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    others = sorted(
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    # Phones' raw formats are included, so that they are listed as failures and not passed over in silence.
    photos = {*image_files(folder), *(p for p in others if p.suffix.lower() in _UNREADABLE_SUFFIXES)}
    files = _Files(sorted(path.relative_to(folder).as_posix() for path in photos if path.is_file()))
    if not files.all:
        raise InputError(f"{folder} holds no photos ({', '.join(sorted(IMAGE_SUFFIXES))})")

    annotations: dict[str, ViaImage] = {}
    rows: dict[str, dict[str, str]] = {}
    for path in others:
        beside = path.parent.relative_to(folder).as_posix()
        if path.stem.lower() == "tags" and path.suffix.lower() in TABLE_SUFFIXES:
            rows |= _read_tags(path, beside, files)
        elif path.suffix.lower() == ".json":
            for annotation in _read_via(path):
                named = files.named(annotation.filename, beside)
                # MIDV-2020 keeps a folder's corners in a file of that folder's name.
                named = [f for f in named if PurePosixPath(f).parent.name == path.stem] or named
                if len(named) > 1:
                    raise InputError(
                        f"{path.name} annotates '{annotation.filename}', and {len(named)} photos have that "
                        "name; put the VIA file beside its photos"
                    )
                if named and (annotation.regions or named[0] not in annotations):
                    annotations[named[0]] = annotation
    return [_source(file, tags, annotations.get(file), rows.get(file, {})) for file in files.all]


def _read_via(path: Path) -> list[ViaImage]:
    content = parse_json(decode_text(read_limited(path, MAX_BYTES), path.name), path.name)
    try:
        return list(via_images(content))
    except MALFORMED:
        raise InputError(f"{path.name} is a damaged VIA project; save it again") from None


class _Files:
    def __init__(self, files: Sequence[str]) -> None:
        self.all = files
        self._by_name: dict[str, list[str]] = {}
        for file in files:
            self._by_name.setdefault(_plain(PurePosixPath(file).name), []).append(file)

    def named(self, name: str, beside: str) -> list[str]:
        """The photos that a file in the sub-folder `beside` may mean by a name or a path."""
        path = PurePosixPath(name.replace("\\", "/"))
        files = self._by_name.get(_plain(path.name), [])
        return (
            [file for file in files if file == str(beside / path)]
            or [file for file in files if file == str(path)]
            or files
        )


def _plain(name: str) -> str:
    """Windows and macOS tell names apart neither by case nor by how an accent is encoded."""
    return unicodedata.normalize("NFC", name).casefold()


def _read_tags(path: Path, beside: str, files: _Files) -> dict[str, dict[str, str]]:
    table = read_table(path, (*_FILE_COLUMNS, "place", "surface", "light", "phone", "document"))
    key = next((column for column in _FILE_COLUMNS if column in table.columns), None)
    if key is None:
        raise InputError(f"{path.name} needs a column `file` that names each photo")
    rows: dict[str, dict[str, str]] = {}
    problems = []
    for row in table.rows:
        cells = dict(row.cells)
        name = cells.pop(key, "")
        named = files.named(name, beside)
        if not named:
            problems.append(
                Problem(f"no photo is called '{name[:100]}'; {hint(name, files.all)}", row.number, key)
            )
        elif len(named) > 1:
            problems.append(
                Problem(f"'{name}' could be {' or '.join(named[:2])}; give its folder", row.number, key)
            )
        elif named[0] in rows:
            problems.append(Problem(f"'{name}' has an earlier row", row.number, key))
        elif cells.get("document", "yes").lower() not in _ANSWERS:
            problems.append(Problem("should be yes or no", row.number, "document"))
        else:
            rows[named[0]] = cells
    if problems:
        raise InputError(f"{path.name} has bad rows", problems)
    return rows


def _source(
    file: str, common: Mapping[str, str], annotation: ViaImage | None, row: Mapping[str, str]
) -> SourcePhoto:
    places = [part for part in PurePosixPath(file.lower()).parent.parts if part in _PLACES]
    tags: dict[str, str] = {}
    for given in (
        common,
        {"place": places[-1]} if places else {},
        annotation.attributes if annotation else {},
        row,
    ):
        tags |= plain_tags({column_name(key): value for key, value in given.items()})
    if place := _PLACES.get(tags.get("place", "").rstrip(".")):
        tags["place"] = place
    holds_document = _ANSWERS.get(tags.pop("document", ""))
    return SourcePhoto(file, tags, annotation, holds_document)
