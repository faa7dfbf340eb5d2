"""Font families: the bundled ones, and folders that the operator added."""

import shutil
import tomllib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache, cached_property, lru_cache
from operator import itemgetter
from pathlib import Path
from typing import Any

import uharfbuzz as hb

from specimen.core.errors import InputError, hint
from specimen.core.library import Asset, Library, bundled, content_hash
from specimen.core.stored import read_index, write_index

FORMAT_VERSION = 1
BUNDLED = "bundled"
_FIRST_FALLBACKS = ("Noto Sans", "Noto Sans Arabic")


@dataclass(frozen=True, eq=False)
class Face:
    family: str
    path: Path
    weight: int
    italic: bool

    @cached_property
    def face(self) -> Any:
        return hb.Face(hb.Blob.from_file_path(str(self.path)))

    @cached_property
    def characters(self) -> frozenset[str]:
        return frozenset(map(chr, self.face.unicodes))


@dataclass(frozen=True)
class Family:
    name: str
    kind: str
    faces: tuple[Face, ...]

    def nearest(self, weight: int, italic: bool) -> Face:
        return min(self.faces, key=lambda face: (face.italic != italic, abs(face.weight - weight)))


@dataclass(frozen=True, eq=False)
class Fonts:
    families: dict[str, Family]
    """By lower-case name, in the order in which they stand in for a font that lacks a character."""
    references: tuple[str, ...]

    def family(self, name: str) -> Family:
        """Raises ValueError."""
        if (family := self.families.get(name.lower())) is None:
            raise ValueError(
                f"'{name}' is not a font; {hint(name, (f.name for f in self.families.values()))}"
            )
        return family

    def of_kind(self, *kinds: str) -> list[Family]:
        return [family for family in self.families.values() if family.kind in kinds]

    def fallback(self, characters: str, weight: int, italic: bool) -> Face | None:
        for family in self.families.values():
            face = family.nearest(weight, italic)
            if family.kind != "handwriting" and face.characters.issuperset(characters):
                return face
        return None


@cache
def bundled_fonts() -> Fonts:
    folder = bundled("fonts")
    index = tomllib.loads((folder / "fonts.toml").read_text("utf-8"))
    ordered = {name: index[name] for name in _FIRST_FALLBACKS} | index
    return Fonts(_families(folder, ordered), (f"{BUNDLED}@{content_hash(folder)}",))


def open_fonts(library: Library, references: Sequence[str] | None = None) -> Fonts:
    """The bundled fonts and the named collections; by default, all that were added."""
    own = bundled_fonts()
    names = library.names("fonts") if references is None else references
    added = tuple(library.find("fonts", name) for name in names if name not in (BUNDLED, *own.references))
    return _combined(added) if added else own


def add_fonts(folder: Path, name: str, library: Library) -> Asset:
    """Stores every TrueType and OpenType font below a folder."""
    if name == BUNDLED:
        raise InputError(f"'{BUNDLED}' names the fonts that come with Specimen; choose another name")
    paths = sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() in (".ttf", ".otf"))
    if not paths:
        raise InputError(f"{folder} holds no .ttf or .otf file")
    families: dict[str, Any] = {}
    with library.staging() as staged:
        for number, path in enumerate(paths):
            described = _describe(path, f"{number}{path.suffix.lower()}")
            shutil.copyfile(path, staged / described.file)
            family = families.setdefault(described.family, {"kind": "added", "faces": []})
            family["faces"].append(asdict(described))
        write_index(staged, FORMAT_VERSION, {"families": families})
        return library.add("fonts", name, staged)


@dataclass(frozen=True)
class _Described:
    family: str
    file: str
    weight: int
    italic: bool


def _describe(path: Path, file: str) -> _Described:
    face = hb.Face(hb.Blob(path.read_bytes()))
    names = (hb.OTNameIdPredefined.TYPOGRAPHIC_FAMILY, hb.OTNameIdPredefined.FONT_FAMILY)
    family = next(filter(None, (face.get_name(name) for name in names)), None)
    if not face.glyph_count or not family:
        raise InputError(f"{path.name} is not a TrueType or OpenType font")
    style = hb.Font(face).get_style_value
    return _Described(family, file, round(style(hb.StyleTag.WEIGHT)), bool(style(hb.StyleTag.ITALIC)))


@lru_cache(8)
def _combined(added: tuple[Asset, ...]) -> Fonts:
    own = bundled_fonts()
    families = dict(own.families)
    for asset in added:
        index = read_index(asset, FORMAT_VERSION, itemgetter("families"))
        for key, family in _families(asset.folder, index).items():
            families.setdefault(key, family)  # nothing replaces a bundled family: the legend is set in one
    return Fonts(families, (*own.references, *(asset.reference for asset in added)))


def _families(folder: Path, index: dict[str, Any]) -> dict[str, Family]:
    return {
        name.lower(): Family(
            name,
            entry["kind"],
            tuple(
                Face(name, folder / face["file"], face["weight"], face["italic"]) for face in entry["faces"]
            ),
        )
        for name, entry in index.items()
    }
