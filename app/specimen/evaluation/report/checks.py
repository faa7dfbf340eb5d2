"""The checks that put images before a detector again: compression, and whether a batch is fit to judge it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from specimen.core.errors import InputError, SpecimenError, hint
from specimen.core.files import PathLike
from specimen.core.geometry import Array
from specimen.core.library import Library
from specimen.core.progress import Progress
from specimen.core.randomness import stream
from specimen.datasets import Dataset, Item, as_dataset
from specimen.detectors import Detector, Probe, open_detector, probe_of
from specimen.evaluation.options import Options
from specimen.evaluation.report.alterations import resaved, with_legends
from specimen.evaluation.results import Compression, Fitness, Rate
from specimen.evaluation.scores.columns import Column
from specimen.evaluation.scores.provenance import Provenance
from specimen.evaluation.scores.real import RealScores
from specimen.evaluation.scores.truth import truth_of_dataset
from specimen.evaluation.statistics.bootstrap import Resampler
from specimen.evaluation.statistics.performance import Judged
from specimen.evaluation.statistics.significance import LEVEL, p_higher

SENSITIVE = 0.10
"""The share of flipped verdicts above which a detector is said to rest on compression."""
DIVERGENT = 0.15
"""The least difference in rejection that makes a batch unfit, if chance does not explain it either."""
FAILED = "it failed when it was asked again"
_OTHER_SCALE = "its scores file may be on another scale than its scores of the samples; give --real"
_AT_ONCE = 32


@dataclass(frozen=True)
class Examiner:
    """A detector that is at hand, and the threshold to read its new scores at."""

    detector: Detector
    threshold: float
    options: Options
    scored: Callable[[int], None]
    """Told the number of images after each part."""

    def compression(self, items: Sequence[Item], people: Array, generated: bool) -> Compression | None:
        """None if a class has no image that was answered both times."""
        attack = np.array([item.label == "attack" for item in items])
        share = max(1, self.options.check_images // 2)
        rows = np.concatenate([self._drawn(np.flatnonzero(members), share) for members in (~attack, attack)])
        quality = self.options.compression_quality
        before = self._scores(probe_of(items[row]) for row in rows)
        after = self._scores(resaved(probe_of(items[row]), quality, generated) for row in rows)
        answered = ~np.isnan(before) & ~np.isnan(after)
        rows, before, after = (
            rows[answered],
            before[answered] >= self.threshold,
            after[answered] >= self.threshold,
        )
        attack, flipped = attack[rows], before != after
        if attack.all() or not attack.any():
            return None
        resampler = self._resampler(people[rows])
        return Compression(
            quality=quality,
            flipped=resampler.share(np.arange(len(rows)), flipped),
            bona_fide=resampler.share(np.flatnonzero(~attack), flipped),
            attack=resampler.share(np.flatnonzero(attack), flipped),
            accuracy_before=float((before == attack).mean()),
            accuracy_after=float((after == attack).mean()),
            sensitive=bool(flipped.mean() > SENSITIVE),
        )

    def real(self, samples: Dataset) -> RealScores:
        return RealScores(truth_of_dataset(samples), self._scores(map(probe_of, samples.items)))

    def fitness(self, samples: Dataset, real: RealScores, generated: Rate, legend: bool) -> Fitness:
        """On the genuine samples that are answered. `legend`: the evaluated images bear one."""
        chosen = [item for item in samples.items if item.label == "bona_fide"]
        people = Column.of(str(item.columns.get("subject", item.file_name)) for item in chosen).codes
        scores = [real.scores[~real.truth.attack]]
        scores.append(self._scores(with_legends(probe_of(item), item.notes()) for item in chosen))
        if any(np.isnan(one).all() for one in scores):
            raise SpecimenError(f"{self.detector.name} answered none of the samples")
        plain, marked = (
            self._resampler(people).share(np.flatnonzero(~np.isnan(one)), one >= self.threshold)
            for one in scores
        )
        legend_matters = legend and _diverge(plain, marked)
        return Fitness(
            samples=plain,
            samples_with_legend=marked,
            generated=generated,
            legend_matters=legend_matters,
            unfit=legend_matters or _diverge(plain, generated),
        )

    def _scores(self, probes: Iterable[Probe]) -> Array:
        scores: list[float | None] = []
        waiting = iter(probes)
        while part := list(islice(waiting, _AT_ONCE)):
            scores += (outcome.score for outcome in self.detector.score(part))
            self.scored(len(part))
        return np.array(scores, float)

    def _drawn(self, rows: Array, most: int) -> Array:
        return np.sort(stream(self.options.seed, "checks").permutation(rows)[:most])

    def _resampler(self, people: Array) -> Resampler:
        return Resampler(np.unique(people, return_inverse=True)[1], self.options.resamples, self.options.seed)


def detectors_at_hand(
    judged: Sequence[Judged], named: Sequence[str | Detector], library: Library, wanted: bool
) -> dict[str, Detector]:
    """Opening a model takes seconds, so one that was not named is opened only if it is `wanted`."""
    at_hand = _named_detectors(judged, named, library)
    for one in judged:
        if wanted and one.performance.name not in at_hand:
            found = _local_detector(one, library)
            if isinstance(found, str):
                one.performance.unchecked = found
            else:
                at_hand[one.performance.name] = found
    return at_hand


def run_checks(
    judged: Sequence[Judged],
    at_hand: dict[str, Detector],
    origin: Provenance,
    people: Array,
    samples: Dataset | None,
    options: Options,
    progress: Progress | None,
) -> dict[str, RealScores | str]:
    """Gives each detector's scores of the samples, for a forecast; or why they cannot serve for one."""
    found: dict[str, RealScores | str] = {}
    if samples and not at_hand:
        first = judged[0].performance
        raise InputError(f"samples cannot be put before {first.name}: {first.unchecked}; give --detector")
    each = 2 * min(options.check_images, len(origin.items or ()))
    each += sum(1 + (item.label == "bona_fide") for item in samples.items) if samples else 0
    done, total = 0, each * len(at_hand)

    def scored(images: int) -> None:
        nonlocal done
        done += images
        if progress:
            progress(min(done, total), total)

    for one in judged:
        result, detector = one.performance, at_hand.get(one.performance.name)
        if not options.check_images or not origin.items:
            result.unchecked = "it was left out" if origin.items else "the images are not at hand"
        if detector is None or not options.check_images:
            continue
        threshold = _threshold_for(detector, one)
        if result.silent or threshold is None:
            result.unchecked = "it gave no scores" if result.silent else "it has no threshold"
            continue
        examiner = Examiner(detector, threshold, options, scored)
        try:
            if origin.items:
                result.compression = examiner.compression(origin.items, people, origin.manifest is not None)
                result.unchecked = None if result.compression else "it did not answer both classes"
            if samples and result.rejected:
                real, generated = examiner.real(samples), origin.source != "outside"
                result.fitness = examiner.fitness(samples, real, result.rejected, generated)
                if generated:
                    found[result.name] = real if _same_scale(detector, one) else _OTHER_SCALE
        except InputError:
            raise
        except SpecimenError:  # a vendor that is down by now must not cost the others their report
            result.unchecked = FAILED
    return found


def read_samples(samples: PathLike | Dataset, options: Options) -> Dataset:
    """At most `check_images` of each class."""
    if not options.check_images:
        raise InputError("samples are for the fitness check, which needs --check-images above 0")
    dataset = as_dataset(samples).labelled()
    attack, rng = np.array([item.label == "attack" for item in dataset.items]), stream(options.seed, "checks")
    if attack.all():
        raise InputError("the samples hold no bona fide image, and the fitness check needs genuine ones")
    drawn = (rng.permutation(np.flatnonzero(own))[: options.check_images] for own in (~attack, attack))
    return replace(dataset, items=[dataset.items[row] for rows in drawn for row in np.sort(rows)])


def _named_detectors(
    judged: Sequence[Judged], named: Sequence[str | Detector], library: Library
) -> dict[str, Detector]:
    """The detectors that the user named, under the names of the scores that they are behind."""
    found: dict[str, Detector] = {}
    for given in named:
        detector = open_detector(given, library) if isinstance(given, str) else given
        own = [one for one in judged if _is_behind(detector, one)]
        if not own and len(judged) == len(named) == 1 and judged[0].answers.meta is None:
            own = [judged[0]]  # a vendor's file does not say whose it is
        if not own:
            known = [one.performance.reference or one.performance.name for one in judged]
            raise InputError(f"none of the scores are {detector.reference}'s; {hint(detector.name, known)}")
        found |= {one.performance.name: detector for one in own}
    return found


def _local_detector(judged: Judged, library: Library) -> Detector | str:
    """The detector that wrote the scores, or why it is not at hand. A remote one has to be named."""
    if judged.performance.reference is None:
        return "only its scores are at hand"
    try:
        detector = open_detector(judged.performance.reference, library)
    except SpecimenError:
        return "the detector cannot be opened on the machine that made this report"
    return "it is a remote detector, and was not named to be sent images" if detector.remote else detector


def _threshold_for(detector: Detector, judged: Judged) -> float | None:
    """The evaluation's threshold, unless the file may be on another scale than the detector's new scores."""
    return judged.threshold if _same_scale(detector, judged) else detector.threshold


def _same_scale(detector: Detector, judged: Judged) -> bool:
    ours = judged.answers.meta is not None or judged.performance.name == detector.name
    return ours and judged.answers.higher_means == "attack" and not judged.answers.verdict_only


def _is_behind(detector: Detector, judged: Judged) -> bool:
    reference = judged.performance.reference
    return reference == detector.reference if reference else judged.performance.name == detector.name


def _diverge(first: Rate, second: Rate) -> bool:
    low, high = sorted((first, second), key=lambda one: one.rate)
    chance = 2 * p_higher(high.count, high.images - high.count, low.count, low.images - low.count)
    return bool(high.rate - low.rate >= DIVERGENT and chance < LEVEL)
