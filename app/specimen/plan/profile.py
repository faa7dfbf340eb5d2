"""A profile: control parameters that were tuned on samples, under a name."""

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
