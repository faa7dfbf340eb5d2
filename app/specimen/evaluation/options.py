"""What to ask of an evaluation or a comparison. Neither names a path, so each serves as a request's body."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeAlias, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from specimen.core.errors import InputError, problems_of

MAX_DETECTORS = 20

Direction: TypeAlias = Literal["attack", "bona-fide"]
Limited: TypeAlias = Literal[
    "eer",
    "bpcer10",
    "bpcer20",
    "bpcer100",
    "av_rank",
    "apcer",
    "bpcer",
    "acer",
    "non_response",
    "apnrr",
    "bpnrr",
    "pooled_eer",
]
_Listed = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_Seed = Annotated[int, Field(ge=0, lt=2**63, description="The same seed gives the same result")]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Options(_Strict):
    """How to evaluate. Every key is optional."""

    threshold: float | Literal["validation"] | None = Field(
        None, description="On the scores' own scale; `validation` fixes it there and reports on `test`"
    )
    target_apcer: float | None = Field(
        None, ge=0, lt=1, description="The APCER to keep on the validation split; by default, equal rates"
    )
    higher_means: Annotated[list[Direction], _Listed] = Field(
        [], max_length=MAX_DETECTORS, description="One for all scores files, or one for each"
    )
    split: str | None = Field(
        None, description="The split to report on, or `all`; by default `test` where there is a `train` too"
    )
    slices: Annotated[list[str] | None, _Listed] = Field(
        None, max_length=50, description="Columns to slice by; by default, those that hold a few values"
    )
    detectors: Annotated[list[str], _Listed] = Field(
        [], max_length=MAX_DETECTORS, description="Detectors behind the scores that may be sent images"
    )
    check_images: int = Field(
        100, ge=0, le=5000, description="The most images for each check that scores anew; 0 leaves them out"
    )
    compression_quality: int = Field(75, ge=1, le=100, description="Of the compression check's JPEG files")
    fail_above: dict[Limited, Annotated[float, Field(ge=0, le=1)]] = Field(
        {}, description="Metric → the highest rate, as deployed, that passes"
    )
    resamples: int = Field(1000, ge=200, le=10_000, description="Resamples behind each interval")
    seed: _Seed = 0

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.target_apcer is not None and self.threshold != "validation":
            raise ValueError("a target APCER needs the threshold `validation`")
        return self


class CompareOptions(_Strict):
    """How to compare two sets. Every key is optional."""

    network: str = Field(
        "inception-v3", pattern=r"^[\w.-]{1,100}$", description="A timm model or its short name"
    )
    max_images: int = Field(2000, ge=4, le=10_000, description="From each set, drawn at random")
    label: Literal["bona_fide", "attack"] | None = Field(None, description="Compare this class only")
    seed: _Seed = 0


M = TypeVar("M", bound=_Strict)


def read_options(model: type[M], given: M | Mapping[str, Any] | None, keys: Mapping[str, Any]) -> M:
    """`keys` outrank the given options."""
    content = given.model_dump() if isinstance(given, BaseModel) else given or {}
    try:
        return model.model_validate({**content, **keys})
    except ValidationError as error:
        raise InputError("the options have faults", problems_of(error)) from error
