"""The form of `template.toml`. Boxes are x, y, width and height, in pixels of the artwork."""

import re
from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator, Field, StringConstraints

from specimen.core.distributions import Choice, Distribution
from specimen.core.geometry import Box
from specimen.core.library import NAME
from specimen.core.options import Strict
from specimen.core.parameters import hex_colour
from specimen.template.parameters import (
    BarcodeParameters,
    PortraitParameters,
    SignatureParameters,
    TextParameters,
)

PLACEHOLDER = re.compile(r"\{([a-z][a-z0-9_]*)\}")
DATES = ("birth_date", "issue_date", "expiry_date")
PERSON_ATTRIBUTES = (
    *("surname", "given_names", "sex", "age", "birth_place", "height", "weight", "eye_colour"),
    *(*DATES, "group", "portrait", "locale"),
)
Side = Literal["front", "back"]
Identifier = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
FileName = Annotated[str, StringConstraints(pattern=r"^[\w][\w .-]{0,99}$")]
Text = Annotated[str, StringConstraints(max_length=200)]
Colour = Annotated[str, AfterValidator(hex_colour)]


def _invented_state(code: str) -> str:
    # UTO is ICAO's own specimen state. ISO 3166 never assigns QZA to QZZ, and ICAO 9303 uses none of them.
    if not re.fullmatch(r"UTO|QZ[A-Z]", code):
        raise ValueError("must be a code that no real state has: UTO, or QZA to QZZ")
    return code


class Issuer(Strict):
    name: Text
    code: Annotated[str, AfterValidator(_invented_state)] = "UTO"


class HolderSpec(Strict):
    """Who gets this document, and for how long."""

    locales: list[str] = Field(["en_GB"], min_length=1, max_length=100)
    ages: tuple[Annotated[int, Field(ge=0)], Annotated[int, Field(le=120)]] = (18, 80)
    validity_years: int = Field(10, ge=1, le=50)
    places: list[Text] = Field([], max_length=1000, description="Places of birth; by default, Faker's towns")


class FakerValue(Strict):
    faker: Literal["city", "street_address", "street_name", "postcode", "building_number", "job", "company"]


class Lettering(Strict):
    font: Text = Field("Noto Sans", description="A bundled family")
    size: float = Field(18, ge=6, le=400, description="Height of the em")
    weight: int = Field(400, ge=100, le=900)
    ink: Colour = "#3a4656"


class FixedText(Lettering):
    """What every card shows. Without a text, it is a filled box."""

    text: Text = ""
    box: Box
    align: Literal["left", "centre", "right"] = "left"
    fill: Colour | None = None


class SideSpec(Strict):
    artwork: FileName | None = None
    background: Colour | None = Field(None, description="In place of an artwork file; by default, white")
    pattern: Colour | None = Field(None, description="The ink of fine wavy lines over the whole side")
    texts: list[FixedText] = Field([], max_length=50)
    overlay: FileName | None = None
    legend: tuple[int, int] | None = Field(None, description="Top left of the long legend's plate")
    inpainted: FileName | None = Field(None, description="A mask: white where import made up the artwork")

    @property
    def pictures(self) -> dict[str, str]:
        """The files that it names, by key."""
        named = {"artwork": self.artwork, "overlay": self.overlay, "inpainted": self.inpainted}
        return {key: name for key, name in named.items() if name}


class _Field(Strict):
    group: ClassVar[str]
    """What a request calls this kind's parameters."""
    parameter_type: ClassVar[type]
    defaults: ClassVar[dict[str, Choice]] = {}

    side: Side = "front"
    box: Box
    caption: Text | None = Field(None, description="Printed above the box")
    parameters: dict[str, Choice] = Field({}, description="Defaults, by their short names")
    ranges: dict[str, tuple[float, float]] = Field({}, description="Narrower ranges for numeric parameters")
    annotated_as: Text | None = Field(None, description="Its name in the samples' annotations")

    @property
    def typeset(self) -> bool:
        return self.parameter_type is TextParameters


class _Line(_Field):
    group = "text"
    parameter_type = TextParameters

    baseline: float | None = Field(None, description="Its y; by default, 74% of the way down the box")
    align: Literal["left", "centre", "right"] = "left"
    min_width: float = Field(0.7, ge=0.4, le=1, description="How far a long value may be narrowed")
    min_size: float = Field(0.7, ge=0.4, le=1, description="How far it may then be shrunk")


class TextField(_Line):
    kind: Literal["text"]
    value: Text | None = Field(None, description="Text with {attribute} placeholders; default: its own name")
    case: Literal["upper", "as-given"] = "as-given"
    labels: dict[str, Text] = Field({}, description="What to print in place of a value")


class DateField(_Line):
    kind: Literal["date"]
    source: Identifier | None = Field(None, description="The date attribute; default: its own name")
    format: Text = "DD.MM.YYYY"
    months: list[Text] | None = Field(None, min_length=12, max_length=12, description="Names for MMM")
    padded: bool = Field(True, description="Whether DD and MM keep a leading zero")


class MrzField(_Field):
    group = "mrz"
    parameter_type = TextParameters
    defaults: ClassVar = {"font": "OCR-B", "size": 42}

    kind: Literal["mrz"]
    format: Literal["TD1", "TD2", "TD3"]
    document_code: Annotated[str, StringConstraints(pattern=r"^[ACIP][A-Z]?$")] = "I"


class PortraitField(_Field):
    group = "portrait"
    parameter_type = PortraitParameters

    kind: Literal["portrait"]


class GhostField(_Field):
    group = "ghost"
    parameter_type = PortraitParameters
    defaults: ClassVar = {"opacity": 0.45, "saturation": 0, "background_opacity": 0}

    kind: Literal["ghost"]


class SignatureField(_Field):
    group = "signature"
    parameter_type = SignatureParameters

    kind: Literal["signature"]


class BarcodeField(_Field):
    group = "barcode"
    parameter_type = BarcodeParameters

    kind: Literal["barcode"]


LineField = TextField | DateField
FieldSpec = TextField | DateField | MrzField | PortraitField | GhostField | SignatureField | BarcodeField


class Shape(Strict):
    """What the samples' values of one attribute look like."""

    length: tuple[int, int]
    words: int = Field(ge=1, description="At most")

    @classmethod
    def coarse(cls, shortest: int, longest: int, words: int) -> "Shape":
        """In steps of eight characters, so that it gives no sample's length."""
        return cls(length=(max(1, shortest // 8 * 8), longest // 8 * 8 + 7), words=words)


class Imported(Strict):
    """What keeps generated values like the samples' values. It holds nothing of any one sample."""

    samples: int = Field(ge=2)
    identifying: list[Identifier] = Field(
        max_length=120, description="Values that never get a valid check digit"
    )
    shapes: dict[Identifier, Shape] = Field({}, max_length=120)


class Spec(Strict):
    format_version: Literal[1]
    name: Annotated[str, StringConstraints(pattern=f"^{NAME.pattern}$")]
    title: Text
    size_mm: tuple[Annotated[float, Field(ge=30, le=210)], Annotated[float, Field(ge=30, le=210)]]
    dpi: int | None = Field(None, ge=150, le=1200, description="Where no picture decides it; by default, 300")
    corner_radius_mm: float = Field(3.18, ge=0, le=6)
    thickness_mm: float = Field(0.76, ge=0.05, le=5)
    issuer: Issuer
    holder: HolderSpec = HolderSpec()
    imported: Imported | None = None
    values: dict[Identifier, FakerValue | Distribution | Text] = Field({}, max_length=100)
    parameters: dict[str, Choice] = Field({}, description="Defaults for many fields, named as in a request")
    captions: Lettering = Lettering()
    sides: dict[Side, SideSpec] = Field(min_length=1)
    fields: dict[Identifier, Annotated[FieldSpec, Field(discriminator="kind")]] = Field(
        min_length=1, max_length=100
    )
