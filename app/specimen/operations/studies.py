"""`specimen study …`."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, StringConstraints

from specimen.core.library import Library
from specimen.core.options import Listed
from specimen.core.settings import Lane
from specimen.datasets import as_dataset
from specimen.operations.fields import Data, Detectors, Images, NamedDetector, Output
from specimen.operations.lanes import lane_for
from specimen.operations.operation import Context, Operation
from specimen.studies.table import Study

_Seeds = Annotated[int, Field(ge=1, le=100, description="Runs, each with another seed")]
_Portraits = Annotated[str, Field(description="The collection for generated faces")]
_REPORT = Output("report.html", default="augmentation.html")


class _Study(Operation[Study]):
    def keywords(self, context: Context) -> dict[str, Any]:
        """A study's function takes the request's fields by their names."""
        data = {name: as_dataset(value) for name, value in self if name in self.roles(Images) and value}
        return dict(self) | data | {"library": context.library, "progress": context.progress}

    def lane(self, library: Library) -> Lane:
        return "gpu-long"

    def summary(self, result: Study) -> str:
        return result.markdown()


class ValidityStudy(_Study):
    data: Data = Field(description="Real images of both classes, which nothing was tuned on")
    profiles: Annotated[list[str], Listed] = Field(
        min_length=1, max_length=20, description="A profile to test"
    )
    samples: Data | None = Field(
        None,
        description="Those that were tuned on, which set the floor; by default, a third of the data does",
    )
    detectors: Detectors = Field([], description="A detector of your own, to join the panel")
    count: int = Field(300, ge=20, le=10_000, description="Documents in each batch")
    untuned: bool = Field(True, description="Test the untuned template too")
    seeds: _Seeds = 3

    arguments = ("data",)
    examples: ClassVar = {"With one profile": {"data": "others", "profiles": ["ours"], "samples": "samples"}}

    def run(self, context: Context) -> Study:
        from specimen.studies.validity import validity

        return validity(**self.keywords(context))


class ConsistencyStudy(_Study):
    template: str = Field(description="The template that the samples show")
    samples: Data = Field(description="To tune on")
    check: Data = Field(description="Other people, to measure on")
    guide: NamedDetector = Field(description="The detector that guides")
    detectors: Detectors = Field([], description="Another detector to measure with")
    sizes: list[Annotated[int, Field(ge=2)]] = Field(
        [2, 20, 40], min_length=1, description="Samples to tune on"
    )
    weights: list[Annotated[float, Field(ge=0)]] = Field([0.2, 5], description="A λ to try beside 1")
    seeds: _Seeds = 3
    trials: int = Field(12, ge=1, le=1000, description="For each search")
    cyclegan_steps: int = Field(600, ge=0, description="Of the CycleGAN baseline; 0 for none")
    portraits: _Portraits = "illustrated"

    examples: ClassVar = {
        "With one guide": {"template": "our-card", "samples": "samples", "check": "others", "guide": "probe"}
    }

    def run(self, context: Context) -> Study:
        from specimen.studies.consistency import consistency

        return consistency(**self.keywords(context))

    def lane(self, library: Library) -> Lane:
        return lane_for([self.guide, *self.detectors], library, long=True)


class UtilityStudy(_Study):
    target: Data = Field(description="Labelled images that were not tuned on")
    profile: str = Field(description="Tuned on other samples of the same kind")
    archs: list[str] = Field(["resnet50"], min_length=1, description="A detector's architecture")
    count: int = Field(200, ge=20, le=100_000, description="Documents to train on")
    view: str = Field("template", description="The target's view: template, scan or mobile")
    portraits: _Portraits = "illustrated"
    seeds: _Seeds = 1

    arguments = ("target",)
    examples: ClassVar = {"With one profile": {"target": "others", "profile": "ours"}}

    def run(self, context: Context) -> Study:
        from specimen.studies.utility import utility

        return utility(**self.keywords(context))


class AugmentationStudy(_Study):
    data: Data = Field(description="Bona fide images and prints or screens, with their subjects")
    generators: list[Annotated[str, StringConstraints(to_lower=True)]] = Field(
        [], description="A kind to learn, print, screen or a texture; by default, the GANs and a simulator"
    )
    attack: str | None = Field(None, description="The kind to study, if the data has several")
    share: float = Field(0.5, gt=0, lt=1, description="Of the real training clips or people, that is at hand")
    preset: Literal["paper", "small"] | None = Field(None, description="Of the generators; by default, paper")
    steps: int | None = Field(None, ge=1, description="Of each generator's training")
    arch: str | None = Field(None, description="The detector's; gan-attacks, or resnet18 for patches")
    network: str = Field("inception-v3", pattern=r"^[\w.-]{1,100}$", description="The timm model for FID")
    seed: int = Field(0, ge=0, description="Decides the parts and every training")
    report: Annotated[Path | None, _REPORT] = Field(None, description="The report, in HTML")

    arguments = ("data",)
    examples: ClassVar = {"On a CPU": {"data": "captures", "preset": "small"}}

    def run(self, context: Context) -> Study:
        from specimen.studies.augmentation import augmentation

        asked = self.keywords(context)
        learning = {key: asked.pop(key) for key in ("preset", "steps")}
        return augmentation(learning=learning, detector={"arch": asked.pop("arch")}, **asked)

    def summary(self, result: Study) -> str:
        return result.markdown() + (f"\nThe report is {self.report}" if self.report else "")
