"""Which images a benchmark runs on: its baseline's, those that are kept, or new ones."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from specimen.core.errors import InputError
from specimen.core.library import Library
from specimen.suites.folder import BenchmarkFolder, Earlier
from specimen.suites.image_set import ImageSet, Made, kept, make_images
from specimen.suites.recipe import Choices, Plans, Recipe
from specimen.suites.results import SuiteUsed
from specimen.suites.suite import BUNDLED, Title, is_bundled, read_suite

_ILLUSTRATED = (
    "The faces are illustrations, so this cannot show how real people are treated. "
    "Add synthetic photos, and name them with --portraits."
)


@dataclass(frozen=True)
class Source:
    suite: Path | None
    choices: Choices
    baseline: Path | None
    library: Library
    tries: int = 24

    @cached_property
    def earlier(self) -> Earlier | None:
        return BenchmarkFolder(self.baseline).earlier() if self.baseline else None

    @cached_property
    def recipe(self) -> Recipe:
        usual = self.earlier.suite.name if self.earlier and self.earlier.suite.name in BUNDLED else BUNDLED[0]
        suite = self.suite or Path(usual)
        return Recipe(read_suite(suite), is_bundled(suite), self.choices, self.library)

    @cached_property
    def at_hand(self) -> ImageSet | None:
        """None if the images have to be made."""
        if not self.earlier:
            return kept(self.recipe.name, self.library)
        theirs, recipe = self.earlier.suite, self.recipe
        same = (recipe.suite.name, recipe.asked) == (theirs.name, theirs.choices)
        chosen = self.choices.model_dump(exclude_none=True) or not recipe.bundled
        if (chosen and not same) or (self.suite and recipe.suite.name != theirs.name):
            raise InputError(
                f"the baseline was run on other images, of the suite {theirs.name}; to use those, leave out "
                "--suite, --seed, --template, --view, --profile, --portraits and --scenes"
            )
        if found := kept(theirs.reference, self.library):
            return self._checked(found)
        if not same:
            raise InputError(
                "the baseline's images are not kept here; to make them again, give the suite, the seed "
                "and the other choices that it was run with"
            )
        found = kept(recipe.name, self.library)
        return found and self._checked(found)

    @cached_property
    def plans(self) -> Plans:
        return self.recipe.plans(self.tries)

    @property
    def title(self) -> Title:
        return self.at_hand.index.title if self.at_hand else self.recipe.suite.title

    @property
    def count(self) -> int:
        return self.at_hand.index.images if self.at_hand else self.plans.images

    @property
    def remarks(self) -> list[str]:
        return self._remarks(self.at_hand)

    def images(self, workers: int | None, made: Made) -> ImageSet:
        return self.at_hand or self._checked(make_images(self.recipe, self.plans, workers, made))

    def used(self, images: ImageSet) -> SuiteUsed:
        return SuiteUsed(
            **images.index.title.model_dump(include={"name", "version", "about"}),
            images=images.index.images,
            fingerprint=images.index.fingerprint,
            reference=images.asset.reference,
            choices=self.earlier.suite.choices if self.earlier else self.recipe.asked,
            remarks=self._remarks(images),
        )

    def baselines(self, names: Iterable[str]) -> dict[str, Path] | None:
        """The baseline's only detector serves all. Of several, each has the one of its own name."""
        if not (self.earlier and self.baseline):
            return None
        runs = {run.name: run for run in self.earlier.runs}
        wanted = list(runs) if len(runs) == 1 else list(names)
        for name in wanted:
            if name not in runs:
                raise InputError(f"the baseline has no scores of {name}, only of {', '.join(runs)}")
            if runs[name].stopped or not (self.baseline / runs[name].scores).is_file():
                raise InputError(f"the baseline's scores of {name} are incomplete; run that benchmark again")
        return {name: self.baseline / runs[name].scores for name in wanted}

    def _remarks(self, images: ImageSet | None) -> list[str]:
        known = images.index if images else self.plans
        return [_ILLUSTRATED] * (self.title.fairness and known.illustrated) + known.remarks

    def _checked(self, images: ImageSet) -> ImageSet:
        if self.earlier and images.index.fingerprint != self.earlier.suite.fingerprint:
            raise InputError(
                "the baseline's images are not kept here, and this version or machine makes other ones; "
                "bring along the SPECIMEN_HOME that it was run with, or run the baseline again"
            )
        return images
