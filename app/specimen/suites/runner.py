"""Runs a benchmark, from making the images to writing the report."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from specimen.core.files import write_whole
from specimen.core.progress import Progress
from specimen.datasets import Dataset, as_dataset
from specimen.detectors import Detector, Outcome, Probe, VendorError, open_detector, write_scores
from specimen.detectors.catalogue import describe_detector
from specimen.evaluation.evaluator import evaluate
from specimen.evaluation.options import Options
from specimen.evaluation.report.checks import read_samples
from specimen.evaluation.results import Evaluation, Finding
from specimen.evaluation.scores.provenance import Provenance
from specimen.evaluation.scores.truth import truth_of_dataset
from specimen.evaluation.statistics.clusters import people_of
from specimen.evaluation.statistics.fairness import groupings_of
from specimen.evaluation.statistics.limits import limited_columns, rules_of
from specimen.evaluation.statistics.slices import slicing_of
from specimen.suites.folder import JUNIT, MARKDOWN, REPORT, RESULT, BenchmarkFolder, check_apart, names_of
from specimen.suites.image_set import ImageSet
from specimen.suites.journal import Journal, read_journal
from specimen.suites.results import Benchmark, Estimate, Run, SuiteUsed, announce
from specimen.suites.scoring import score_all
from specimen.suites.source import Source
from specimen.suites.suite import Title

NOT_ASKED, STOPPED = Outcome(None, "not-asked"), Outcome(None, "stopped")


@dataclass(frozen=True)
class Runner:
    source: Source
    detectors: Sequence[str | Detector]
    out: BenchmarkFolder
    options: Options
    samples: Path | Dataset | None
    real: Sequence[Path]

    def estimate(self, samples: int | None = None) -> Estimate:
        """Checks what can be checked, and counts the calls. No model is loaded, and nothing is written.

        `samples` says how many there are, where they are not at hand.
        """
        source = self.source
        self.out.check_free()
        check_apart(self.out.path, source.baseline)
        source.baselines(self._files)
        most = source.count + self._calls_for(samples)
        calls = {
            name: max(0, most - len(read_journal(self.out.work, reference)))
            for name, (reference, remote) in zip(self._files, self._described, strict=True)
            if remote
        }
        return Estimate(
            suite=source.title.name,
            images=source.count,
            kept=source.at_hand is not None,
            calls=calls,
            remarks=source.remarks,
        )

    def run(self, workers: int | None, progress: Progress | None) -> Benchmark:
        estimate, library = self.estimate(), self.source.library
        opened = [open_detector(one, library) if isinstance(one, str) else one for one in self.detectors]
        announce(estimate.calls, estimate.remarks)
        with self.out.claimed():
            journals = [Journal(detector, self.out.work) for detector in opened]
            count = estimate.images
            made, total = 0, count * (len(journals) + (not estimate.kept))

            def tick(*_: int) -> None:
                if progress:
                    progress(min(made, count) + sum(min(len(j.answers), count) for j in journals), total)

            def score_early(paths: Sequence[Path]) -> None:
                """While the workers make the rest. A vendor is called only once the set is whole."""
                nonlocal made
                made += len(paths)
                for journal in journals:
                    if paths and not journal.remote:
                        for _ in journal.ask(Probe(path.read_bytes()) for path in paths):
                            tick()
                tick()

            images = self.source.images(workers, score_early)
            dataset, digests = images.opened()
            _check_names(dataset, self.options)
            stopped = score_all(journals, dataset.items, digests, tick)
            if len(stopped) == len(journals):
                raise VendorError(f"{'; '.join(stopped.values())}. The same command goes on from there")
            for journal, file in zip(journals, self._files.values(), strict=True):
                outcomes = (journal.answers.get(digest, NOT_ASKED) for digest in digests)
                write_scores(self.out.path / file, dataset, journal.detector, outcomes, shard=True)
            result = self._evaluated(images, dataset, journals, stopped, tick)
            write_whole(self.out.path / RESULT, result.model_dump_json().encode())
        if not stopped:
            self.out.close()
        return result

    def _evaluated(
        self,
        images: ImageSet,
        dataset: Dataset,
        journals: Sequence[Journal],
        stopped: dict[Journal, str],
        tick: Progress,
    ) -> Benchmark:
        named, suite = dict(zip(self._files, journals, strict=True)), self.source.used(images)
        scores = {name: self.out.path / file for name, file in self._files.items()}
        why = {name: stopped[journal] for name, journal in named.items() if journal in stopped}
        with tempfile.TemporaryDirectory() as scratch:
            for name in why:  # judged on the images that it got to, it could pass a limit on APCER unearned
                scores[name] = Path(scratch, self._files[name])
                outcomes = [STOPPED] * len(dataset.items)
                write_scores(scores[name], dataset, named[name].detector, outcomes, shard=True)
            evaluation = evaluate(
                scores,
                self._options(images.index.title),
                key=_without_seed(dataset) if images.index.secret else dataset,
                baseline=self.source.baselines(named),
                samples=self._samples,
                real=self.real,
                report=self.out.path / REPORT,
                markdown=self.out.path / MARKDOWN,
                junit=self.out.path / JUNIT,
                detectors=[j for j in journals if j not in stopped and (self._samples or not j.remote)],
                library=self.source.library,
                progress=tick,
                amend=partial(_amend, images, suite, why),
            )
        runs = [
            Run(
                name=name,
                reference=journal.reference,
                scores=self._files[name],
                calls=journal.calls if journal.remote else None,
                stopped=why.get(name),
            )
            for name, journal in named.items()
        ]
        own = {"suite": suite, "audit": images.index.audit, "runs": runs, "folder": str(images.folder)}
        return Benchmark.model_validate(dict(evaluation) | own)

    def _options(self, title: Title) -> Options:
        """The suite's, where the user gave none. Samples are never cut down to a suite's number of checks."""
        usual = title.model_dump(
            include={"slices"} if self.samples else {"slices", "check_images"}, exclude_none=True
        )
        return self.options.model_copy(
            update={k: v for k, v in usual.items() if k not in self.options.model_fields_set}
        )

    @cached_property
    def _described(self) -> list[tuple[str, bool]]:
        """Each detector's reference, and whether it is remote."""
        library = self.source.library
        listed = (describe_detector(one, library) if isinstance(one, str) else one for one in self.detectors)
        return [(one.reference, getattr(one, "remote", one.record.kind == "http")) for one in listed]

    @cached_property
    def _files(self) -> dict[str, str]:
        return names_of([reference for reference, _ in self._described])

    @cached_property
    def _samples(self) -> Dataset | None:
        return None if self.samples is None else as_dataset(self.samples)

    def _calls_for(self, samples: int | None) -> int:
        """Samples are sent as they are and with the legend, and some generated images are saved anew."""
        if samples is None and self._samples:
            read_samples(self._samples, self.options)
            samples = len(self._samples.items)
        most = self.options.check_images
        return min(samples, 2 * most) + min(samples, most) + max(2, most) if samples else 0


def _check_names(dataset: Dataset, options: Options) -> None:
    """A misspelt slice or limit is refused before a vendor is called."""
    truth = truth_of_dataset(dataset)
    origin, limited = Provenance(truth, [], dataset, keyed=True), limited_columns(options.fail_above)
    rules_of(
        options.fail_above, truth, slicing_of(truth, options.slices, limited, people_of(truth)[0], origin)
    )
    groupings_of(truth, options.fairness)


def _without_seed(dataset: Dataset) -> Dataset:
    """A report is handed on, and whoever has the seed can make the labels."""
    return replace(dataset, manifest={**(dataset.manifest or {}), "seed": "kept secret"})


def _amend(images: ImageSet, suite: SuiteUsed, stopped: dict[str, str], evaluation: Evaluation) -> None:
    """Adds what only a benchmark knows, before the reports are written."""
    audit, facts = images.index.audit, evaluation.data.batch
    facts.pop("checksum", None)
    own = {"suite": f"{suite.name}, version {suite.version}", "fingerprint": suite.fingerprint}
    evaluation.data.batch = own | facts | {"audit": audit.verdict}
    for finding in evaluation.findings:
        if finding.code == "no-scores" and finding.detector in stopped:
            finding.text = f"{stopped[finding.detector]}. So it is not judged."
    cautions = [("suite", remark) for remark in suite.remarks]
    cautions += [("leak", f"The audit of these images found {audit.verdict}")] if audit.leaks else []
    place = sum(finding.level == "stop" for finding in evaluation.findings)
    evaluation.findings[place:place] = [Finding(level="caution", code=c, text=text) for c, text in cautions]
    decision = evaluation.decision
    if images.index.title.fairness and decision and "Fairness" in decision.reasons:
        verdict = decision.reasons.pop("Fairness")
        if decision.outcome == "measured":
            first, stop, verdict = verdict.partition(". ")
            decision.headline = f"Fairness of {decision.detector}. {first}{stop.strip()}"
        decision.reasons = ({"Fairness": verdict} if verdict else {}) | decision.reasons
