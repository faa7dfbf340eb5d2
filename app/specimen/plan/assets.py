"""Everything stored that a request uses, each at one version."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from specimen.attacks.registry import Attack, with_added
from specimen.attacks.textures import open_textures
from specimen.core.errors import InputError
from specimen.core.library import Library
from specimen.generators.stored import open_generator
from specimen.people.portraits import Portraits, open_portraits
from specimen.plan.profile import StoredProfile
from specimen.plan.request import Request
from specimen.scenes import Scenes, open_scenes
from specimen.template.catalogue import open_template
from specimen.template.fonts import Fonts, open_fonts
from specimen.template.template import Template


@dataclass(frozen=True)
class Assets:
    library: Library
    templates: Mapping[str, Template]
    """By every name that the request uses, and by full reference."""
    fonts: Fonts
    portraits: Portraits
    scenes: Scenes
    attacks: Mapping[str, Attack]
    textures: Mapping[str, str]
    """Name → reference."""
    profile: StoredProfile | None

    @property
    def distinct_templates(self) -> list[Template]:
        return list({template.asset.reference: template for template in self.templates.values()}.values())


def at_hand(reference: str, library: Library) -> str:
    """A profile from elsewhere, or from before an upgrade, may name a version that is not here."""
    try:
        return open_template(reference, library).asset.reference
    except InputError:
        return reference.partition("@")[0]


def open_assets(
    request: Request, library: Library, named_elsewhere: Iterable[str], profile: StoredProfile | None
) -> Assets:
    """`named_elsewhere` are templates that rows or a design ask for, which report a wrong one.

    With a profile, the bare name of its template means the version that it was tuned on.
    """
    tuned = profile and profile.profile.template
    own = {tuned.partition("@")[0]: at_hand(tuned, library)} if tuned else {}
    templates = {name: open_template(own.get(name, name), library) for name in request.templates}
    for name in named_elsewhere:
        try:
            templates[name] = open_template(own.get(name, name), library)
        except InputError:
            continue
    names = library.names("textures") if request.textures is None else request.textures
    textures = [open_textures(name, library) for name in names]
    learned = library.names("generators") if request.generators is None else request.generators
    generators = [open_generator(name, library) for name in learned]
    return Assets(
        library,
        templates | {template.asset.reference: template for template in templates.values()},
        open_fonts(library, request.fonts),
        open_portraits(request.portraits, library),
        open_scenes(request.scenes, library),
        with_added(textures, generators),
        {collection.asset.name: collection.asset.reference for collection in textures},
        profile,
    )
