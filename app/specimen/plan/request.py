"""The request: the body of `POST /v1/batches`, and the file behind `--request`."""

from collections.abc import Mapping
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from specimen.capture.views import VIEWS, ViewName
from specimen.core.distributions import Choice, Scalar, Weight
from specimen.core.errors import InputError
from specimen.core.options import Listed, Strict, read_settings
from specimen.people.dates import DateOrder
from specimen.template.spec import Side

MAX_COUNT = 5_000_000
MAX_ROWS = 250_000
DEFAULT_COUNT = 10

Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = ("train", "validation", "test")
Share = Annotated[float, Field(ge=0, le=1)]
Level = Scalar | tuple[int, int]
"""A value, or a band of whole numbers."""

_Once = AfterValidator(lambda values: list(dict.fromkeys(values)))
_Levels = Annotated[list[Level], Field(min_length=1, max_length=1000)]


class Request(Strict):
    """What to generate. Every key is optional."""

    templates: Annotated[list[str] | dict[str, Weight], Listed] = Field(
        ["utopia-id"], min_length=1, max_length=100, description="Names, in equal shares; or name → weight"
    )
    count: int | None = Field(
        None, ge=1, le=MAX_COUNT, description=f"Documents; by default one for each row, or {DEFAULT_COUNT}"
    )
    seed: int = Field(0, ge=0, lt=2**63, description="The same request and seed give the same bytes")
    reference_date: date = Field(
        date(2027, 1, 1), ge=date(2000, 1, 1), le=date(2100, 1, 1), description="The day that ages count from"
    )
    views: Annotated[list[ViewName], Listed, _Once] = Field(["template"], min_length=1)
    sides: Annotated[list[Side], Listed, _Once] = Field(["front"], min_length=1)
    rows: list[dict[str, Scalar | None]] | None = Field(
        None, min_length=1, max_length=MAX_ROWS, description="People, as in a metadata file"
    )
    encoding: str | None = Field(
        None, max_length=40, description="The metadata file's, such as cp1257; by default it is detected"
    )
    sheet: str | None = Field(None, max_length=100, description="Which sheet of a metadata workbook to read")
    date_order: DateOrder | None = Field(None, description="How to read a date such as 03/04/1990")
    people: dict[str, Choice] = Field(
        {}, max_length=200, description="Attribute or slice label → value or distribution"
    )
    balance: dict[str, _Levels] = Field(
        {}, max_length=200, description="Every combination of these values equally often"
    )
    matched: dict[str, _Levels] = Field(
        {}, max_length=1, description="Sets of documents that differ only in this attribute or parameter"
    )
    parameters: dict[str, Choice] = Field(
        {}, max_length=1000, description="Parameter → value or distribution"
    )
    attacks: dict[str, Share] = Field({}, description="Kind, or chain `a+b` → share of the documents")
    tampered_sides: Annotated[list[Side] | None, Listed] = Field(
        None, min_length=1, description="A side that a forger may change; by default, each that has the field"
    )
    paired: bool = Field(False, description="Add a bona fide counterpart for each attack")
    splits: dict[Split, Weight] = Field({"test": 1}, min_length=1, description="Split → weight")
    masks: bool = Field(False, description="Write a field mask and a tamper mask for each image")
    profile: Annotated[list[str], Listed, _Once] | None = Field(
        None,
        max_length=10,
        description="Tuned parameters, whose template is then the default. Of several, later ones outrank",
    )
    match_artifacts: bool = Field(
        False, description="Compress each class as the profile's samples were, though that is a shortcut"
    )
    portraits: str = Field("illustrated", description="The portrait collection")
    scenes: str = Field("generated", description="The scene collection, for the mobile view")
    scene_tags: dict[str, Choice] = Field({}, max_length=200, description="Tag → value or distribution")
    fonts: list[str] | None = Field(None, description="Font collections; by default, all")
    textures: list[str] | None = Field(None, description="Texture collections; by default, all")
    generators: list[str] | None = Field(None, description="Learned generators; by default, all")

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        if sum(self.attacks.values()) > 1 + 1e-9:
            raise ValueError("the shares of the attacks add up to more than 1")
        if self.tampered_sides and not set(self.tampered_sides) < set(self.sides):
            raise ValueError("tampered_sides should be one of two sides that the batch shows")
        for name, weights in (("splits", self.splits), ("templates", self.templates)):
            if isinstance(weights, dict) and not sum(weights.values()):
                raise ValueError(f"the weights of the {name} add up to zero")
        return self

    @property
    def has_scenes(self) -> bool:
        return any(VIEWS[view].has_scene for view in self.views)


def read_request(content: Any) -> Request:
    if isinstance(content, Request):
        return content
    if not isinstance(content, Mapping):
        raise InputError('a request is a JSON object, such as {"templates": ["utopia-id"], "count": 100}')
    return read_settings(Request, content)
