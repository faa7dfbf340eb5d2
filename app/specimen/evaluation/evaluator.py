"""Evaluates scores files, from reading them to writing the report."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from specimen.core.errors import InputError
from specimen.core.files import PathLike, write_whole
from specimen.core.geometry import Array
from specimen.core.library import Library
from specimen.core.progress import Progress
from specimen.datasets import Dataset, as_dataset
from specimen.detectors import Detector
from specimen.evaluation.options import Options, read_options
from specimen.evaluation.report.checks import detectors_at_hand, read_samples, run_checks
from specimen.evaluation.report.decision import decision_of, failures_of
from specimen.evaluation.report.findings import findings_of
from specimen.evaluation.report.junit import junit_report
from specimen.evaluation.report.markdown import markdown_report
from specimen.evaluation.report.mistakes import worst_errors
from specimen.evaluation.report.page import extraction_page, report_page
from specimen.evaluation.results import Data, Evaluation, Extraction, Figures, Gate, Limit, Localisation
from specimen.evaluation.scores.documents import per_document
from specimen.evaluation.scores.inputs import Inputs, Scores, read_inputs
from specimen.evaluation.scores.provenance import Provenance, trained_on
from specimen.evaluation.scores.real import RealScores, read_real
from specimen.evaluation.scores.splits import reported_rows
from specimen.evaluation.scores.thresholds import baseline_threshold, threshold_of
from specimen.evaluation.statistics.bootstrap import Resampler
from specimen.evaluation.statistics.clusters import people_of
from specimen.evaluation.statistics.costs import operate
from specimen.evaluation.statistics.fairness import fairness_of, groupings_of
from specimen.evaluation.statistics.forecast import forecast_of
from specimen.evaluation.statistics.gate import gate_of
from specimen.evaluation.statistics.limits import check, limited_columns, rules_of
from specimen.evaluation.statistics.localisation import localisation_of
from specimen.evaluation.statistics.performance import Judged, judge
from specimen.evaluation.statistics.ranks import rank
from specimen.evaluation.statistics.slices import slices_of, slicing_of
from specimen.evaluation.statistics.sweeps import sweeps_of


def evaluate(
    scores: Scores,
    options: Options | Mapping[str, Any] | None = None,
    *,
    key: PathLike | Dataset | None = None,
    baseline: Scores | None = None,
    real: PathLike | Sequence[PathLike] = (),
    samples: PathLike | Dataset | None = None,
    heatmaps: PathLike | None = None,
    report: PathLike | None = None,
    markdown: PathLike | None = None,
    junit: PathLike | None = None,
    detectors: Sequence[str | Detector] = (),
    library: Library | None = None,
    progress: Progress | None = None,
    amend: Callable[[Evaluation], None] = lambda _: None,
    **keys: Any,
) -> Evaluation:
    """Error rates by ISO/IEC 30107-3 for one scores file, several, or several under names of your own.

    `key` holds the labels: DATA, or a table. `baseline` holds an earlier version's scores of the same images.
    `real` holds the same detectors' scores of a few real images, for the forecast; `samples` are such images
    themselves, and serve the fitness check too. `heatmaps` is a folder of the detector's maps.
    `report`, `markdown` and `junit` are files to write.
    `detectors` may be sent images, as may those of the options. `keys` outrank the options.
    `amend` may add to the result before the files are written.
    """
    asked = read_options(Options, options, keys)
    page, notes, tests = _output(report, ".html", ".htm"), _output(markdown, ".md"), _output(junit, ".xml")
    sampled = None if samples is None else read_samples(samples, asked)
    given = read_inputs(scores, baseline, key, asked)
    given = per_document(given) if asked.per == "document" else given
    if unknown := {key for key in asked.prices if ":" in key} - {
        f"check:{one.name}" for one in given.answers
    }:
        raise InputError(f"the price {min(unknown)} names none of the detectors")
    known: dict[str, RealScores | str] = {}
    known |= read_real([real] if isinstance(real, str | os.PathLike) else real, given.answers)
    split, rows = reported_rows(given.truth, asked)
    truth = given.truth.take(rows) if split else given.truth

    people, unit = people_of(truth)
    resampler = Resampler(people, asked.resamples, asked.seed)
    origin = Provenance(truth, given.answers, given.dataset, keyed=key is not None)
    slicing = slicing_of(truth, asked.slices, limited_columns(asked.fail_above), people, origin)
    rules, groupings = rules_of(asked.fail_above, truth, slicing), groupings_of(truth, asked.fairness)
    located = None if heatmaps is None else _located(Path(heatmaps), given, origin, people, asked, progress)
    judged, gates = [], []
    for answers in given.answers:
        old = given.baselines.get(answers.name)
        one = judge(
            answers.take(rows), *threshold_of(answers, given.truth, rows, asked, old), truth, resampler
        )
        judged.append(one)
        result = one.performance
        result.trained_on = trained_on(answers, split)
        if not result.silent:
            operate(one, truth.attack, resampler, asked)
            margin = asked.fairness_margin
            result.fairness = fairness_of(groupings, one.wrong, truth, resampler, margin, origin.illustrated)
            result.slices = slices_of(slicing, one.wrong, truth.attack, resampler, result.fairness)
            result.curves = sweeps_of(slicing, one.wrong, truth, resampler, asked)
            result.worst_errors = worst_errors(one, truth) if origin.manifest else []
        if old:
            thresholds = one.threshold, baseline_threshold(old, given.truth, rows, asked)
            both = one.answers, old.take(rows)
            gates.append(gate_of(*both, thresholds, truth, slicing, people, asked, origin.private))

    named = [*asked.detectors, *([detectors] if isinstance(detectors, str) else detectors)]
    wanted = sampled is not None or (origin.items is not None and bool(asked.check_images or page))
    at_hand = detectors_at_hand(judged, named, library or Library(), wanted)
    known = run_checks(judged, at_hand, origin, people, sampled, asked, progress) | known
    for one in judged if known else ():
        scored = known.get(one.performance.name, "none of the real scores are its own")
        found = scored if isinstance(scored, str) else forecast_of(one, truth, people, scored, asked.seed)
        if isinstance(found, str):
            one.performance.no_forecast = found
        else:
            one.performance.forecast = found

    data = Data(
        source=origin.source,
        per=asked.per,
        both_sides="side" in truth.columns and len(truth.columns["side"].values) > 1,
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
    limits = [check(rule, one, truth, resampler) for one in judged for rule in rules]
    evaluation = _concluded(judged, data, limits, gates)
    evaluation.localisation = located
    amend(evaluation)
    if page:
        _write(
            page, report_page(evaluation, origin.items if origin.manifest and origin.items else (), at_hand)
        )
    if notes:
        _write(notes, markdown_report(evaluation))
    if tests:
        _write(tests, junit_report(evaluation))
    return evaluation


def evaluate_extraction(
    answers: Path,
    key: PathLike | Dataset,
    options: Options,
    report: PathLike | None = None,
    markdown: PathLike | None = None,
    progress: Progress | None = None,
) -> Extraction:
    """The same for the text that a system read from the key's images."""
    from specimen.evaluation.extraction import evaluate_text

    page, notes = _output(report, ".html", ".htm"), _output(markdown, ".md")
    found = evaluate_text(answers, as_dataset(key), options, progress)
    if page:
        _write(page, extraction_page(found, answers.stem))
    if notes:
        _write(notes, markdown_report(found))
    return found


def _located(
    maps: Path, given: Inputs, origin: Provenance, people: Array, asked: Options, progress: Progress | None
) -> Localisation:
    if len(given.answers) > 1:
        raise InputError("heat maps are of one detector; evaluate its scores by themselves")
    if not (origin.manifest and origin.items):
        raise InputError("heat maps are judged against a batch's annotations; give the batch as --key")
    return localisation_of(maps, origin.items, people, asked.resamples, asked.seed, progress)


def _concluded(judged: Sequence[Judged], data: Data, limits: list[Limit], gates: list[Gate]) -> Evaluation:
    performances = [one.performance for one in judged]
    findings = findings_of(performances, data, gates)
    stopped = {finding.detector for finding in findings if finding.level == "stop"}
    evaluation = Evaluation(
        **{name: getattr(performances[0], name) for name in Figures.model_fields},
        findings=findings,
        forecast=performances[0].forecast,
        failures=[],
        limits=limits,
        regressions=[change for gate in gates for change in gate.changes if change.regression],
        gates=gates,
        ranking=None if None in stopped else rank(judged, set(filter(None, stopped))),
        detectors=performances,
        data=data,
    )
    evaluation.failures = [f"{name}: {text}" for name, text in failures_of(evaluation)]
    evaluation.decision = decision_of(evaluation)
    return evaluation


def _output(given: PathLike | None, *suffixes: str) -> Path | None:
    """Checked first, so that no slip of the hand writes a report over a scores file."""
    if given is None:
        return None
    if (path := Path(given)).suffix.lower() not in suffixes or path.is_dir():
        raise InputError(f"the report {path.name} should be a file that ends in {suffixes[0]}")
    return path


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, text.encode(errors="replace"))
