"""What to ask of an evaluation or a comparison. Neither names a path, so each serves as a request's body."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, model_validator

from specimen.core.errors import hint
from specimen.core.options import Direction, Listed, Strict, read_settings

MAX_DETECTORS = 20

LIMITED = (
    *("apcer", "bpcer", "acer", "apnrr", "bpnrr", "non_response", "eer", "pooled_eer"),
    *("bpcer10", "bpcer20", "bpcer100", "av_rank", "apcer_at_bpcer1", "audet"),
)
_Priced = Annotated[str, Field(pattern=r"^(check(:.{1,100})?|fraud|rejection|review|retake)$")]
_Seed = Annotated[int, Field(ge=0, lt=2**63, description="The same seed gives the same result")]


def _rate(given: Any) -> Any:
    """A fraction, or a percentage with its sign."""
    found = re.fullmatch(r"(\d*[.,]?\d+) ?(%?)", str(given).strip()[:50])
    rate = float(found[1].replace(",", ".")) / (100 if found[2] else 1) if found else given
    if not isinstance(rate, int | float) or not 0 <= rate <= 1:
        raise ValueError(f"'{str(given)[:80]}' is not a rate; write a fraction such as 0.05, or 5%")
    return rate


def _limits(given: Any) -> Any:
    """From `apcer:screen=5%`, a list of such, or a mapping. The keys become `METRIC` or `METRIC:SCOPE`."""
    if isinstance(given, Mapping):
        given = [f"{name}={rate}" if isinstance(rate, str) else (name, rate) for name, rate in given.items()]
    limits = {}
    for one in given if isinstance(given, list | tuple) else [given]:
        name, rate = one if isinstance(one, tuple) else str(one).rpartition("=")[::2]
        if not name:
            raise ValueError(f"'{str(one)[:80]}' is not a limit; write bpcer=5% or apcer:screen=5%")
        word, _, scope = str(name).partition(":")
        known = {metric.replace("_", ""): metric for metric in LIMITED}
        if (metric := known.get(re.sub(r"[-_ ]", "", word.lower()))) is None:
            raise ValueError(f"'{word[:80]}' is not a rate that can be limited; {hint(word, LIMITED)}")
        if (key := f"{metric}:{scope.strip()}" if scope.strip() else metric) in limits:
            raise ValueError(f"'{key[:80]}' is limited twice")
        limits[key] = rate
    return limits


_Rate = Annotated[float, BeforeValidator(_rate)]
_Name = Annotated[str, Field(min_length=1, max_length=100)]
_Threshold = Annotated[float | None, BeforeValidator(lambda given: None if given == "none" else given)]


class Options(Strict):
    """How to evaluate. Every key is optional."""

    threshold: float | Literal["validation"] | None = Field(
        None, description="On the scores' own scale; `validation` fixes it there and reports on `test`"
    )
    target_apcer: _Rate | None = Field(
        None, ge=0, lt=1, description="The APCER to keep on the validation split; by default, equal rates"
    )
    higher_means: Annotated[list[Direction], Listed] = Field(
        [], max_length=MAX_DETECTORS, description="One for all scores files, or one for each"
    )
    names: Annotated[list[_Name], Listed] = Field(
        [], max_length=MAX_DETECTORS, description="What to call the detector of each scores file"
    )
    own_thresholds: Annotated[list[_Threshold], Listed] = Field(
        [], max_length=MAX_DETECTORS, description="One for each scores file, on its scale; `none` for none"
    )
    split: str | None = Field(
        None, description="The split to report on, or `all`; by default `test` where there is a `train` too"
    )
    slices: Annotated[list[str] | None, Listed] = Field(
        None,
        max_length=50,
        description="A column or a parameter to slice by, such as mobile.defocus; by default, all that vary",
    )
    detectors: Annotated[list[str], Listed] = Field(
        [], max_length=MAX_DETECTORS, description="Detectors behind the scores that may be sent images"
    )
    check_images: int = Field(
        100, ge=0, le=5000, description="The most images for each check that scores anew; 0 leaves them out"
    )
    compression_quality: int = Field(75, ge=1, le=100, description="Of the compression check's JPEG files")
    fail_above: Annotated[dict[str, _Rate], BeforeValidator(_limits)] = Field(
        {},
        max_length=200,
        description="The highest rate, as deployed, that passes: bpcer=5%, apcer:screen=5% or bpcer:sex:F=5%",
    )
    regression_margin: _Rate = Field(0, description="A rise over the baseline passes if it is at most this")
    curve_limit: _Rate | None = Field(
        None, description="The rate that marks a curve's breaking point; by default its limit, or else 10%"
    )
    fairness: Annotated[list[str] | None, Listed] = Field(
        None, max_length=6, description="A column that describes people; by default sex, age and group"
    )
    fairness_margin: _Rate = Field(0.05, gt=0, lt=1, description="The gap between groups to rule out")
    per: Literal["image", "document"] = Field(
        "image", description="`document` makes one decision of each document's front and back"
    )
    fraud_rate: _Rate | None = Field(None, description="The share of attacks among your checks, for the cost")
    prices: dict[_Priced, Annotated[float, Field(ge=0, le=1e12)]] = Field(
        {},
        max_length=50,
        description="What one costs you: check (or check:DETECTOR), fraud, rejection, review or retake",
    )
    resamples: int = Field(1000, ge=200, le=10_000, description="Resamples behind each interval")
    seed: _Seed = 0

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.target_apcer is not None and self.threshold != "validation":
            raise ValueError("a target APCER needs the threshold `validation`")
        if self.threshold is not None and any(own is not None for own in self.own_thresholds):
            raise ValueError("give either one threshold for all scores files, or each file's own")
        if bool(self.prices) != (self.fraud_rate is not None):
            raise ValueError("a cost needs both the fraud rate and a price")
        if len(set(self.names)) < len(self.names):
            raise ValueError("two scores files have the same name")
        return self


class CompareOptions(Strict):
    """How to compare two sets. Every key is optional."""

    network: str = Field(
        "inception-v3", pattern=r"^[\w.-]{1,100}$", description="A timm model or its short name"
    )
    max_images: int = Field(2000, ge=4, le=10_000, description="From each set, drawn at random")
    label: Literal["bona_fide", "attack"] | None = Field(None, description="Compare this class only")
    seed: _Seed = 0


M = TypeVar("M", bound=Strict)


def read_options(model: type[M], given: M | Mapping[str, Any] | None, keys: Mapping[str, Any]) -> M:
    """`keys` outrank the given options."""
    content = given.model_dump() if isinstance(given, BaseModel) else given or {}
    return read_settings(model, {**content, **keys})
