"""How much each part of tuning adds to the agreement of twins with samples that it has not seen."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from specimen.batch.pipeline import Shot
from specimen.capture.image_file import encode
from specimen.core.errors import InputError
from specimen.core.library import Library
from specimen.core.progress import Progress
from specimen.datasets import Dataset, Item
from specimen.datasets.people import apart_from
from specimen.detectors import Detector
from specimen.generators.stored import Generator
from specimen.learning import learn
from specimen.plan.record import Record
from specimen.render.legend import print_legend
from specimen.studies.table import Study, counter
from specimen.template.catalogue import open_template
from specimen.tuning.agreement import Agreement, agreement
from specimen.tuning.choices import Fit
from specimen.tuning.fits.compression import fit_compression
from specimen.tuning.fits.direct import fit_directly
from specimen.tuning.holdout import divide
from specimen.tuning.judge import Judge
from specimen.tuning.ledger import Ledger
from specimen.tuning.objective import Objective, check_guides
from specimen.tuning.samples import Reader, Sample
from specimen.tuning.search import Searcher
from specimen.tuning.settings import Search
from specimen.tuning.space import spaces
from specimen.tuning.tuner import opened
from specimen.tuning.twins import Twins


def consistency(
    samples: Dataset,
    check: Dataset,
    template: str,
    guide: str | Detector,
    detectors: Sequence[str | Detector] = (),
    *,
    sizes: Sequence[int] = (2, 20, 40),
    weights: Sequence[float] = (0.2, 5),
    seeds: int = 3,
    trials: int = 12,
    cyclegan_steps: int = 600,
    portraits: str = "illustrated",
    library: Library | None = None,
    progress: Progress | None = None,
) -> Study:
    """Hyperband, the other `weights` and CycleGAN are tried at the middle size. Twins match artifacts."""
    others = apart_from(samples.items, check.items)
    if not others:
        raise InputError("every sample's person is in the check set too; the figures would flatter")
    shared, samples = len(samples.items) - len(others), replace(samples, items=others)
    library = library or Library()
    design, judges = open_template(template, library), opened([guide, *detectors], library)
    if remote := [one.name for one in judges if one.remote]:
        raise InputError(f"{remote[0]} is remote, and a study scores thousands of images; use `consistency`")
    ledger, sizes, rows = Ledger(), sorted(set(sizes)), []
    middle, tick = sizes[len(sizes) // 2], counter(progress, seeds * (2 * len(sizes) + len(weights) + 3))
    for seed in range(seeds):
        twins = Twins(design, portraits, library, seed)
        held = _shown(check, range(len(check.items)), twins)
        tuning = _Tuning(Judge(twins, ledger), judges[0], trials, seed)
        checking = Judge(twins, ledger)  # of its own, since a judge knows samples by their numbers
        for size in sizes:
            tuned = _shown(samples, divide(samples.items, size, 0, seed)[0], twins)
            for method, fit in tuning.fits(tuned, weights if size == middle else None):
                fit = fit.model_copy(update={"quantiles": {}})  # they go by the numbers of the tuned samples
                found = agreement(checking.pairs(held, fit, True, judges), judges, True)
                rows.append(_row(method, len(tuned) * (method != "untuned"), seed, found))
                if method == "SSIM only" and size == middle and cyclegan_steps:
                    with tempfile.TemporaryDirectory() as scratch:
                        adapted = _adapted(twins, tuned, fit, cyclegan_steps, seed, Path(scratch))
                        found = agreement(Judge(adapted, ledger).pairs(held, fit, True, judges), judges, True)
                    rows.append(_row("SSIM only, then CycleGAN", len(tuned), seed, found))
                tick()
    own = ", ".join(f"{name} {value:.3f}" for name, value in found.accuracy.items() if value is not None)
    remarks = [f"On {len(held)} images. The detectors' own accuracy on them: {own}."]
    remarks += [f"Samples left out, since their people are in the check set: {shared}."] * bool(shared)
    return Study(
        keys=["method", "samples"], rows=sorted(rows, key=lambda row: row["samples"]), remarks=remarks
    )


def _row(method: str, samples: int, seed: int, found: Agreement) -> dict[str, Any]:
    return {
        "method": method,
        "samples": samples,
        "seed": seed,
        "field_ssim": found.field_ssim,
        **{f"consistency {name}": value for name, value in found.consistency.items()},
        **{f"gap {name}": value for name, value in found.score_gap.items()},
    }


@dataclass(frozen=True)
class _Tuning:
    judge: Judge
    guide: Detector
    trials: int
    seed: int

    def fits(self, samples: Sequence[Sample], weights: Sequence[float] | None) -> Iterator[tuple[str, Fit]]:
        """With `weights`, the baselines and the other searches too."""
        check_guides(samples, [self.guide], self.judge)
        direct = fit_directly(samples, self.judge.twins, {}, lambda: None)
        if weights is not None:
            shared, artifacts = fit_compression(samples)
            yield "untuned", Fit()
            yield "JPEG tables only", Fit(parameters=shared | {"flat.brightness": 1}, artifacts=artifacts)
        yield "SSIM only", self._searched(samples, direct, 0, "bayes")
        yield "guided", self._searched(samples, direct, 1, "bayes")
        if weights is not None:
            yield from ((f"guided, λ = {w:g}", self._searched(samples, direct, w, "bayes")) for w in weights)
            yield "guided, Hyperband", self._searched(samples, direct, 1, "hyperband")

    def _searched(self, samples: Sequence[Sample], fit: Fit, weight: float, method: Search) -> Fit:
        twins, guides = self.judge.twins, [self.guide] if weight else []
        free = spaces(twins.template, twins.renderer.fonts, samples, fit, {}, {}, guides)
        searcher = Searcher(
            samples, fit, Objective(guides, 1, [weight] * len(guides), "verdicts"), self.judge, lambda _: None
        )
        return searcher.search(free, method, self.trials, self.seed)


def _shown(data: Dataset, places: Sequence[int], twins: Twins) -> list[Sample]:
    read = Reader(data, twins.template, twins.renderer.fonts, None).read(places)
    return [sample for sample in read if sample.card is not None]


class _Adapted(Twins):
    """Twins that a GAN has redrawn, with their legends printed anew."""

    def __init__(self, twins: Twins, generator: Generator) -> None:
        vars(self).update(vars(twins))
        self._generator = generator

    def shot(self, sample: Sample, record: Record) -> Shot:
        shot = super().shot(sample, record)
        pixels = self._generator.apply(shot.picture.pixels, 0.5, np.random.default_rng(0))
        for legend in shot.document.legends:
            print_legend(pixels, legend.text, legend.box)
        picture, capitals = replace(shot.picture, pixels=pixels), shot.document.legends[0].capitals
        file = encode(picture, record.settings["file.template"], capitals)[0]
        return replace(shot, file=file)


def _adapted(twins: Twins, samples: Sequence[Sample], fit: Fit, steps: int, seed: int, folder: Path) -> Twins:
    """The paper's baseline: CycleGAN from twins to samples. Here the samples stand where attacks would."""
    if any(sample.view != "template" for sample in samples):
        raise InputError("the CycleGAN baseline is for flat cards; give --cyclegan-steps 0")
    items = []
    for sample in samples:
        twin = twins.shot(sample, twins.record(sample, fit.of(sample, True)))
        (path := folder / twin.name).write_bytes(twin.file)
        items += [
            Item(path, path.name, "bona_fide", "none"),
            replace(sample.item, label="attack", attack="real", split=None),
        ]
    settings: dict[str, Any] = {
        "preset": "small",
        "identity": 5,
        "steps": steps,
        "size": min(max(twins.template.size), 2048),
        "seed": seed,
    }
    return _Adapted(
        twins,
        learn("cyclegan", Dataset(folder, "csv", items), "baseline", library=Library(folder), **settings),
    )
