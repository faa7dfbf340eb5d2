"""Evaluates scores files, from reading them to writing the report."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from specimen.core.errors import InputError, SpecimenError
from specimen.core.files import PathLike, write_whole
from specimen.core.geometry import Array
from specimen.core.library import Library
from specimen.core.progress import Progress
from specimen.datasets import Dataset, Item, as_dataset
from specimen.detectors import Detector
from specimen.evaluation.options import MAX_DETECTORS, Direction, Options, read_options
from specimen.evaluation.report.checks import FAILED, Examiner, local_detector, named_detectors, threshold_for
from specimen.evaluation.report.findings import failures_of, findings_of
from specimen.evaluation.report.mistakes import worst_errors
from specimen.evaluation.report.page import report_page
from specimen.evaluation.results import Data, Evaluation, Figures
from specimen.evaluation.scores.answers import Answers, read_answers
from specimen.evaluation.scores.columns import Sheet, read_sheet
from specimen.evaluation.scores.join import join
from specimen.evaluation.scores.provenance import Provenance, trained_on
from specimen.evaluation.scores.splits import reported_rows
from specimen.evaluation.scores.thresholds import threshold_of
from specimen.evaluation.scores.truth import HEADERS, Truth, truth_of_dataset, truth_of_sheet
from specimen.evaluation.statistics.bootstrap import Resampler
from specimen.evaluation.statistics.clusters import people_of
from specimen.evaluation.statistics.performance import Judged, judge
from specimen.evaluation.statistics.ranks import rank
from specimen.evaluation.statistics.slices import Slicing, slice_columns

Scores: TypeAlias = PathLike | Sequence[PathLike] | Mapping[str, PathLike]


def evaluate(
    scores: Scores,
    options: Options | Mapping[str, Any] | None = None,
    *,
    key: PathLike | Dataset | None = None,
    samples: PathLike | Dataset | None = None,
    report: PathLike | None = None,
    detectors: Sequence[str | Detector] = (),
    library: Library | None = None,
    progress: Progress | None = None,
    **keys: Any,
) -> Evaluation:
    """Error rates by ISO/IEC 30107-3 for one scores file, several, or several under names of your own.

    `key` holds the labels: DATA, or a table. `samples` are for the fitness check. `report` is an HTML file to
    write. `detectors` may be sent images, as may those of the options. `keys` outrank the options.
    """
    asked = read_options(Options, options, keys)
    page = None if report is None else _page_path(Path(report))
    genuine = None if samples is None else _genuine(samples, asked)
    dataset, known = _read_key(key)
    whole, answers = join(_read_scores(scores, asked), known)
    split, rows = reported_rows(whole, asked)
    thresholds = [threshold_of(one, whole, rows, asked) for one in answers]
    truth = whole.take(rows) if split else whole

    people, unit = people_of(truth)
    resampler = Resampler(people, asked.resamples, asked.seed)
    origin = Provenance(truth, answers, dataset, keyed=key is not None)
    slicing = Slicing(slice_columns(truth, asked.slices, people), origin.illustrated)
    judged = [
        judge(one.take(rows), threshold, source, truth, slicing, resampler)
        for one, (threshold, source) in zip(answers, thresholds, strict=True)
    ]

    for one in judged:
        one.performance.trained_on = trained_on(one.answers, split)

    named = [*asked.detectors, *([detectors] if isinstance(detectors, str) else detectors)]
    wanted = genuine is not None or (origin.items is not None and bool(asked.check_images or page))
    at_hand = _at_hand(judged, named, library or Library(), wanted)
    _check(judged, at_hand, origin, people, genuine, asked, progress)
    pictured = origin.items if origin.manifest else None
    for one in judged if pictured else ():
        one.performance.worst_errors = worst_errors(one, truth)

    data = Data(
        source=origin.source,
        images=len(rows),
        bona_fide=int((~truth.attack).sum()),
        attacks={name: len(own) for name, own in truth.of_each_kind().items()},
        split=split,
        people=int(people.max()) + 1,
        resampled_by=unit,
        resamples=asked.resamples,
        illustrated=origin.illustrated,
        guides=origin.guides,
        batch=origin.facts(),
    )
    evaluation = _concluded(judged, data, asked)
    if page:
        page.parent.mkdir(parents=True, exist_ok=True)
        write_whole(page, report_page(evaluation, pictured or (), at_hand).encode(errors="replace"))
    return evaluation


def _concluded(judged: Sequence[Judged], data: Data, options: Options) -> Evaluation:
    performances = [one.performance for one in judged]
    findings = findings_of(performances, data)
    stopped = {finding.detector for finding in findings if finding.level == "stop"}
    return Evaluation(
        **{name: getattr(performances[0], name) for name in Figures.model_fields},
        findings=findings,
        failures=failures_of(performances, options.fail_above),
        ranking=None if None in stopped else rank(judged, set(filter(None, stopped))),
        detectors=performances,
        data=data,
    )


def _at_hand(
    judged: Sequence[Judged], named: Sequence[str | Detector], library: Library, wanted: bool
) -> dict[str, Detector]:
    """Opening a model takes seconds, so one that was not named is opened only if it is `wanted`."""
    at_hand = named_detectors(judged, named, library)
    for one in judged:
        if wanted and one.performance.name not in at_hand:
            found = local_detector(one, library)
            if isinstance(found, str):
                one.performance.unchecked = found
            else:
                at_hand[one.performance.name] = found
    return at_hand


def _check(
    judged: Sequence[Judged],
    at_hand: dict[str, Detector],
    origin: Provenance,
    people: Array,
    genuine: list[Item] | None,
    options: Options,
    progress: Progress | None,
) -> None:
    if genuine and not at_hand:
        first = judged[0].performance
        raise InputError(f"samples cannot be put before {first.name}: {first.unchecked}; give --detector")
    each = sum(2 * min(options.check_images, len(images or ())) for images in (origin.items, genuine))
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
        threshold = threshold_for(detector, one)
        if result.silent or threshold is None:
            result.unchecked = "it gave no scores" if result.silent else "it has no threshold"
            continue
        examiner = Examiner(detector, threshold, options, scored)
        try:
            if origin.items:
                result.compression = examiner.compression(origin.items, people, origin.manifest is not None)
                result.unchecked = None if result.compression else "it did not answer both classes"
            if genuine and result.rejected:
                result.fitness = examiner.fitness(genuine, result.rejected, origin.source != "outside")
        except InputError:
            raise
        except SpecimenError:  # a vendor that is down by now must not cost the others their report
            result.unchecked = FAILED


def _read_scores(scores: Scores, options: Options) -> list[tuple[Sheet, Answers]]:
    if isinstance(scores, str | os.PathLike):
        scores = [scores]
    named = list(scores.items()) if isinstance(scores, Mapping) else [(None, path) for path in scores]
    if not 1 <= len(named) <= MAX_DETECTORS:
        raise InputError(f"give from 1 to {MAX_DETECTORS} scores files")
    directions: Sequence[Direction | None] = options.higher_means or (None,)
    if len(directions) not in (1, len(named)):
        raise InputError("give --higher-means once for all scores files, or once for each")
    files = [
        file
        for place, (name, path) in enumerate(named)
        for file in read_answers(Path(path), name, directions[place % len(directions)])
    ]
    if len(files) > MAX_DETECTORS:
        raise InputError(f"the files hold more than {MAX_DETECTORS} detectors; evaluate fewer at once")
    return files


def _read_key(key: PathLike | Dataset | None) -> tuple[Dataset | None, Truth | None]:
    if key is None:
        return None, None
    if isinstance(key, Dataset) or not Path(key).is_file():
        dataset = as_dataset(key)
        return dataset, truth_of_dataset(dataset)
    if (truth := truth_of_sheet(read_sheet(Path(key), HEADERS))) is None:
        raise InputError(f"the key {Path(key).name} has no column label; add one (bona_fide or attack)")
    return None, truth


def _genuine(samples: PathLike | Dataset, options: Options) -> list[Item]:
    if not options.check_images:
        raise InputError("samples are for the fitness check, which needs --check-images above 0")
    dataset = as_dataset(samples)
    if not (genuine := [item for item in dataset.labelled().items if item.label == "bona_fide"]):
        raise InputError("the samples hold no bona fide image, and the fitness check needs genuine ones")
    return genuine


def _page_path(path: Path) -> Path:
    """Checked first, so that no slip of the hand writes a report over a scores file."""
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise InputError(f"the report {path.name} should be a file that ends in .html")
    return path
