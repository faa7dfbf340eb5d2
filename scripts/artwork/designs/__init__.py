"""One module for each template, with one function for each side, which prints on a `Sheet`."""

from collections.abc import Callable

from scripts.artwork.designs import (
    erewhon_licence,
    herland_permit,
    lilliput_licence,
    meropis_id,
    ruritania_id,
    utopia_id,
    utopia_licence,
    utopia_passport,
    waqwaq_passport,
    zurbagan_passport,
)
from scripts.artwork.sheet import Sheet, read_spec

from specimen.template.spec import Side

DESIGNS: dict[str, dict[Side, Callable[[Sheet], None]]] = {
    "utopia-id": {"front": utopia_id.front, "back": utopia_id.back},
    "utopia-passport": {"front": utopia_passport.front},
    "utopia-licence": {"front": utopia_licence.front, "back": utopia_licence.back},
    "ruritania-id": {"front": ruritania_id.front},
    "meropis-id": {"front": meropis_id.front, "back": meropis_id.back},
    "zurbagan-passport": {"front": zurbagan_passport.front},
    "waqwaq-passport": {"front": waqwaq_passport.front},
    "erewhon-licence": {"front": erewhon_licence.front, "back": erewhon_licence.back},
    "lilliput-licence": {"front": lilliput_licence.front},
    "herland-permit": {"front": herland_permit.front, "back": herland_permit.back},
}


def draw(name: str) -> dict[str, bytes]:
    """A template's PNG files, by the names that its spec gives them."""
    spec = read_spec(name)
    files: dict[str, bytes] = {}
    for side, design in DESIGNS[name].items():
        sheet = Sheet(spec, side)
        design(sheet)
        files |= sheet.files()
    return files
