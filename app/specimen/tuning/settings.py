"""What a user can ask of a tuning, and of a measurement."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from specimen.capture.views import ViewName
from specimen.core.distributions import Choice, Scalar
from specimen.core.options import Strict

MAX_DETECTORS = 16
TRIALS_FILE = "trials.jsonl"
Search = Literal["bayes", "hyperband"]
Match = Literal["scores", "verdicts"]
Values = Annotated[list[Scalar], Field(max_length=1000)]
_Weight = Annotated[float, Field(ge=0, le=1e6)]
_VIEW = "The view of every sample; by default, told from each image"


class TuningSettings(Strict):
    template: str | None = Field(
        None, description="The template that the samples show; without one, the camera and copies are tuned"
    )
    guides: list[str] = Field([], max_length=MAX_DETECTORS, description="Detectors to agree with")
    built_in_guides: bool = Field(
        True, description="Use the built-in guides, where none is named and the samples hold both classes"
    )
    match: Match = Field(
        "scores",
        description="Match the guides' scores class by class, or each verdict as the IDSpace paper does",
    )
    ssim_weight: _Weight = Field(1, description="λ0 of the objective")
    guide_weights: list[_Weight] | None = Field(None, description="λ of each guide; by default 1 / guides")
    search: Search = "bayes"
    trials: int | None = Field(
        None, ge=0, le=1000, description="By default 4 for each parameter, from 8 to 32; 0 for no search"
    )
    max_calls: int = Field(1000, ge=1, description="The most images that any remote guide is sent")
    free: dict[str, Values] = Field(
        {},
        max_length=40,
        description="Parameter to search → its lowest and highest number, or its options; [] for all",
    )
    fix: dict[str, Choice] = Field({}, description="Parameter → value or distribution; never changed")
    portraits: str = Field("illustrated", description="The collection that twins take their faces from")
    view: ViewName | None = Field(None, description=_VIEW)
    max_samples: int = Field(
        40, ge=1, le=200, description="The most that are tuned on; the rest are held out"
    )
    hold_out: float = Field(0.2, ge=0, le=0.5, description="The least share held out, from 12 samples on")
    seed: int = Field(0, ge=0, lt=2**32)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if both := self.free.keys() & self.fix.keys():
            raise ValueError(f"{min(both)} is both free and fixed")
        if self.free and self.trials == 0:
            raise ValueError("a free parameter needs trials")
        return self


class ConsistencySettings(Strict):
    profile: str = Field(description="The profile to measure")
    detectors: list[str] = Field([], max_length=MAX_DETECTORS)
    match_artifacts: bool = Field(False, description="Compress each class as the profile's samples were")
    before: bool = Field(False, description="Measure the untuned template too")
    portraits: str | None = Field(None, description="For twins' faces; by default, as in the tuning")
    view: ViewName | None = Field(None, description=_VIEW)
    seed: int = Field(0, ge=0, lt=2**32)
