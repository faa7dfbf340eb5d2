"""What to ask of an evaluation. It names no path, so it serves as the body of a request."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from specimen.core.errors import InputError, problems_of

Direction: TypeAlias = Literal["attack", "bona-fide"]
_Listed = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


class Options(BaseModel):
    """How to evaluate. Every key is optional."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    threshold: float | Literal["validation"] | None = Field(
        None, description="On the scores' own scale; `validation` fixes it there and reports on `test`"
    )
    target_apcer: float | None = Field(
        None, ge=0, lt=1, description="The APCER to keep on the validation split; by default, equal rates"
    )
    higher_means: Annotated[list[Direction], _Listed] = Field(
        [], max_length=50, description="One for all scores files, or one for each; by default, attack"
    )
    split: str | None = Field(None, description="Report on this split only")
    slices: Annotated[list[str] | None, _Listed] = Field(
        None, max_length=50, description="Columns to slice by; by default, the usual ones that vary"
    )
    detectors: Annotated[list[str], _Listed] = Field(
        [], max_length=50, description="The detectors behind the scores, which may then be sent images"
    )
    compression_images: int = Field(
        100, ge=0, le=5000, description="The most images for the compression check; 0 leaves it out"
    )
    resamples: int = Field(1000, ge=200, le=10_000, description="Resamples behind each interval")
    seed: int = Field(0, ge=0, lt=2**63, description="The same seed gives the same intervals")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.target_apcer is not None and self.threshold != "validation":
            raise ValueError("a target APCER needs the threshold `validation`")
        if self.threshold == "validation" and self.split == "validation":
            raise ValueError("a threshold that is fixed on the validation split cannot be reported on it")
        return self


def read_options(content: Options | Mapping[str, Any] | None) -> Options:
    try:
        return Options.model_validate(content or {})
    except ValidationError as error:
        raise InputError("the options have faults", problems_of(error)) from error
