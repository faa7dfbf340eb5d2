"""A profile: control parameters that were tuned on samples, under a name."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints, ValidationError

from specimen.capture.phone import RAW
from specimen.core.distributions import Choice
from specimen.core.errors import InputError
from specimen.core.files import decode_text, parse_json
from specimen.core.library import Asset, Library
from specimen.core.options import Strict, faults_of
from specimen.core.stored import check_format

PROFILE_FILE = "profile.json"
FORMAT_VERSION = 2
Label = Literal["bona_fide", "attack"]
_FileKey = Annotated[str, StringConstraints(pattern=r"^(file|resave)\.")]
_AttackKey = Annotated[str, StringConstraints(pattern=r"^(attack|tamper|print|screen|texture)\.")]


class Profile(Strict):
    format_version: Literal[1, 2] = 2
    template: str | None = Field(
        None, description="What it was tuned on; fields' parameters are for that alone"
    )
    parameters: dict[str, Choice] = Field({}, description="Named as in a request; the same for every class")
    artifacts: dict[Label, dict[_FileKey, Choice]] = Field(
        {}, description="How each class was compressed; used only with match_artifacts"
    )
    forgers: dict[str, dict[_AttackKey, Choice]] = Field(
        {}, description="Attack kind → the parameters of that kind alone; they outrank `parameters`"
    )
    attacks: dict[str, Annotated[float, Field(gt=0, le=1e12)]] = Field(
        {}, description="Kind, or chain `a+b` → its share of the samples' attacks"
    )
    guides: list[str] = Field([], description="The detectors that guided the search, each at its version")
    tuning: dict[str, Any] = Field({}, description="How it was made; nothing of the samples' content")


@dataclass(frozen=True)
class StoredProfile:
    asset: Asset
    profile: Profile
    under: tuple[str, ...] = ()
    """The references of the profiles that it was laid over."""

    @property
    def references(self) -> list[str]:
        return [*self.under, self.asset.reference]


def read_profile(data: bytes, name: str) -> Profile:
    content = parse_json(decode_text(data, name), name)
    if isinstance(content, dict) and isinstance(found := content.get("format_version"), int):
        check_format(found, FORMAT_VERSION, name)
    try:
        profile = Profile.model_validate(content)
    except ValidationError as error:
        raise InputError(f"{name} is not a profile", faults_of(error, Profile)) from error
    if profile.format_version == 1 and profile.tuning and "mobile.noise" in profile.parameters:
        raw = {f"mobile.{name}": value for name, value in RAW.items()}  # as the phone that it was fitted with
        return profile.model_copy(update={"parameters": raw | profile.parameters})
    return profile


def store_profile(profile: Profile, name: str, library: Library) -> StoredProfile:
    with library.staging() as staged:
        text = profile.model_dump_json(indent=2, exclude_none=True)
        (staged / PROFILE_FILE).write_text(text, encoding="utf-8")
        return StoredProfile(library.add("profiles", name, staged), profile)


def open_profile(reference: str, library: Library) -> StoredProfile:
    """The profile `name` or `name@version`."""
    asset = library.find("profiles", reference)
    return StoredProfile(asset, read_profile((asset.folder / PROFILE_FILE).read_bytes(), asset.reference))


def open_profiles(references: Sequence[str], library: Library) -> StoredProfile:
    """Several as one, in which later profiles outrank earlier ones. Only one may be a template's own."""
    whole, *later = (open_profile(reference, library) for reference in references)
    for stored in later:
        first, second = whole.profile, stored.profile
        if first.template and second.template:
            raise InputError(
                f"two of the profiles were tuned on templates ({first.template} and {second.template}); "
                "name one such profile, and any number that were tuned on captures"
            )
        # A forger's own parameters would outrank what the later profile sets for all.
        kept = {
            kind: {key: choice for key, choice in own.items() if key not in second.parameters}
            for kind, own in first.forgers.items()
        }
        both = Profile(
            template=first.template or second.template,
            parameters=first.parameters | second.parameters,
            artifacts=second.artifacts or first.artifacts,
            forgers=kept | {kind: kept.get(kind, {}) | own for kind, own in second.forgers.items()},
            attacks=_mixed(first.attacks, second.attacks),
            guides=list(dict.fromkeys(first.guides + second.guides)),
        )
        whole = StoredProfile(stored.asset, both, tuple(whole.references))
    return whole


def _mixed(first: dict[str, float], second: dict[str, float]) -> dict[str, float]:
    return {kind: first.get(kind, 0) + second.get(kind, 0) for kind in first | second}
