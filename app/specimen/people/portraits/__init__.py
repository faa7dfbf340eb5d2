"""Faces for documents: illustrated ones drawn by code, and collections that the operator added."""

from collections import Counter
from dataclasses import dataclass

from specimen.core.library import Library
from specimen.people.portraits.collection import read_collection
from specimen.people.portraits.illustrated import Illustrated
from specimen.people.portraits.model import EYE_COLOURS, ILLUSTRATED, Portrait, Portraits, Wish

__all__ = [
    "EYE_COLOURS",
    "ILLUSTRATED",
    "Listing",
    "Portrait",
    "Portraits",
    "Wish",
    "list_portraits",
    "open_portraits",
]


@dataclass(frozen=True)
class Listing:
    """One source of portraits. Illustrated faces have no version, and no end to count."""

    name: str
    version: str | None
    count: int | None
    groups: dict[str, int | None]


def open_portraits(reference: str, library: Library) -> Portraits:
    """The portraits called `illustrated`, `name` or `name@version`."""
    if reference == ILLUSTRATED:
        return Illustrated()
    return read_collection(library.find("portraits", reference, built_in=(ILLUSTRATED,)))


def list_portraits(library: Library) -> list[Listing]:
    listings = [Listing(ILLUSTRATED, None, None, dict.fromkeys(Illustrated.groups))]
    for name in library.names("portraits"):
        asset = library.find("portraits", name)
        groups = Counter(portrait.group for portrait in read_collection(asset).portraits.values())
        listings.append(Listing(name, asset.version, groups.total(), dict(sorted(groups.items()))))
    return listings
