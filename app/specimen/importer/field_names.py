"""What annotators call fields, and what that says about their kind."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
from anyascii import anyascii

from specimen.datasets import Region
from specimen.people import mrz

_SYNONYMS = {
    "surname": "surname surnames lastname familyname primaryidentifier nom apellidos nachname",
    "given_names": "givennames givenname firstname firstnames forename forenames prenom prenoms vorname",
    "full_name": "fullname holder holdername",
    "sex": "sex gender",
    "birth_date": "birthdate dateofbirth dob birthday born",
    "birth_place": "birthplace placeofbirth pob",
    "issue_date": "issuedate dateofissue issued issuedon issuingdate issuancedate doi validfrom",
    "expiry_date": "expirydate dateofexpiry expiry expires expiration expirationdate doe validuntil validto",
    "document_number": "documentnumber documentno docnumber docno number cardnumber passportnumber "
    "passportno licencenumber licensenumber",
    "personal_number": "personalnumber personalno personalcode nationalid nationalnumber idnumber idno",
    "nationality": "nationality citizenship",
    "height": "height",
    "weight": "weight",
    "eye_colour": "eyecolour eyecolor eyes",
    "portrait": "portrait photo photograph picture image",
}
_SHARED = {word: name for name, words in _SYNONYMS.items() for word in words.split()}
_PICTURES = {
    "ghost": "ghost",
    "signature": "signature|^sign$",
    "barcode": "barcode|qr|pdf417",
    "portrait": r"portrait|photo|picture|^image|^face(_?\d+)?$",
}
PICTURE_KINDS = tuple(_PICTURES)
_ZONE = re.compile(r"mrz|machine.?readable", re.IGNORECASE)
_ZONE_LINE = re.compile(r"[A-Z0-9<]{28,}")


def gathered(fields: Mapping[str, Region]) -> dict[str, Region]:
    """An image's regions with tidy values, and the lines of its machine-readable zone as one region."""
    regions = {
        name: replace(region, value=unicodedata.normalize("NFC", " ".join(region.value.split())))
        for name, region in fields.items()
    }
    lines = [regions.pop(name) for name in sorted(regions) if _is_zone(name, regions[name])]
    if not lines:
        return regions
    top, bottom = lines[0].quad, lines[-1].quad
    # Upright boxes around slanted lines do not join into a quad, so take the bounds of those.
    points = np.vstack([line.quad for line in lines])
    (x, y), (right, low) = points.min(axis=0), points.max(axis=0)
    upright = top[0, 1] == top[1, 1] and top[0, 0] < top[1, 0]
    quad = [[x, y], [right, y], [right, low], [x, low]] if upright else [*top[:2], *bottom[2:]]
    value = "\n".join(word for line in lines for word in line.value.split())
    return regions | {"mrz": Region(np.array(quad), value, "mrz")}


def _is_zone(name: str, region: Region) -> bool:
    whole_line = _ZONE_LINE.match(region.value) and mrz.resembles(region.value)
    return region.kind == "mrz" or bool(_ZONE.search(name) or whole_line)


def kind_of(name: str, regions: Sequence[Region]) -> str:
    """A kind of picture, `mrz`, or `text`, which includes dates."""
    told = regions[0].kind
    if told in (*PICTURE_KINDS, "mrz"):
        return told
    named = (kind for kind, pattern in _PICTURES.items() if re.search(pattern, name, re.IGNORECASE))
    return "text" if told in ("text", "date") else next(named, "text")


def field_names(annotated: Collection[str], taken: Collection[str]) -> dict[str, str]:
    """A field name for each annotated name: the shared one where the meaning is plain."""
    meant = {name: _meaning(name) for name in annotated}
    for name in annotated:
        if bare(name) in ("name", "names"):
            others = set(meant.values())
            meant[name] = (
                "given_names"
                if "surname" in others
                else "surname"
                if "given_names" in others
                else "full_name"
            )
        elif bare(name) in ("idnumber", "idno") and "document_number" not in meant.values():
            meant[name] = "document_number"
    names: dict[str, str] = {}
    for name in sorted(annotated, key=lambda name: meant[name] != name):
        names[name] = unused(meant[name] or _identifier(name), [*taken, *names.values()])
    return names


def _meaning(name: str) -> str | None:
    """A box around a value in two languages is named for both, as in `nationality/nationality_eng`."""
    return next((_SHARED[key] for key in map(bare, (name, *name.split("/"))) if key in _SHARED), None)


def unused(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name}_{number}" for number in range(2, len(taken) + 3))
    return name if name not in taken else next(other for other in numbered if other not in taken)


def bare(name: str) -> str:
    """The same for every spelling of an annotated name."""
    return re.sub(r"[^a-z0-9]+", "", anyascii(name).lower())


def _identifier(name: str) -> str:
    plain = re.sub(r"[^a-z0-9]+", "_", anyascii(name).lower()).strip("_")
    # These are a person's attributes that no card prints, and the mask's class for the legend.
    reserved = plain in ("group", "locale", "legend") or not plain[:1].isalpha()
    return (f"field_{plain}" if reserved else plain)[:34].rstrip("_")
