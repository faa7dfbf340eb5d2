"""Lists, exports and adds profiles."""

from dataclasses import dataclass

from specimen.core.errors import InputError
from specimen.core.library import Library, check_name
from specimen.plan.profile import PROFILE_FILE, Profile, open_profile, read_profile, store_profile
from specimen.template.catalogue import open_template
from specimen.template.fonts import Fonts, open_fonts
from specimen.template.template import Template
from specimen.tuning.choices import Fit, checked

MAX_BYTES = 4 * 2**20
_ANY_TEMPLATE = "utopia-id"


@dataclass(frozen=True)
class Listing:
    name: str
    version: str
    template: str | None
    guides: list[str]
    parameters: int


def describe_profile(reference: str, library: Library) -> Listing:
    stored = open_profile(reference, library)
    asset, profile = stored.asset, stored.profile
    return Listing(asset.name, asset.version, profile.template, profile.guides, len(profile.parameters))


def list_profiles(library: Library) -> list[Listing]:
    return [describe_profile(name, library) for name in library.names("profiles")]


def export_profile(reference: str, library: Library) -> bytes:
    return (open_profile(reference, library).asset.folder / PROFILE_FILE).read_bytes()


def add_profile(data: bytes, name: str, library: Library, source: str = "the profile") -> Listing:
    """Stores an exported or a written profile, if its template and fonts are here."""
    check_name(name)
    profile = read_profile(data, source)
    checked_fit(profile, template_of(profile, library), open_fonts(library))
    return describe_profile(store_profile(profile, name, library).asset.reference, library)


def template_of(profile: Profile, library: Library) -> Template:
    """At the version that was tuned on, where that is here."""
    reference = profile.template or _ANY_TEMPLATE
    try:
        return open_template(reference, library)
    except InputError:
        return open_template(reference.partition("@")[0], library)


def checked_fit(profile: Profile, template: Template, fonts: Fonts) -> Fit:
    return Fit(
        parameters=checked(profile.parameters, template, fonts, "the profile"),
        artifacts={
            label: checked(own, template, fonts, "the profile") for label, own in profile.artifacts.items()
        },
        forgers={kind: checked(own, template, fonts, "the profile") for kind, own in profile.forgers.items()},
    )
