"""From samples to a profile: direct fits, the search, and a check on samples held out."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from specimen.core.errors import InputError
from specimen.core.files import write_whole
from specimen.core.library import Library, check_name
from specimen.core.permissions import FOLDER
from specimen.core.progress import Progress
from specimen.core.scopes import Choices
from specimen.datasets import Dataset
from specimen.detectors import Detector, open_detector
from specimen.plan.profile import FORMAT_VERSION, Profile, store_profile
from specimen.template.catalogue import open_template
from specimen.tuning.agreement import Agreement, agreement
from specimen.tuning.choices import Fit, checked
from specimen.tuning.fits.direct import fit_directly
from specimen.tuning.guides import built_in_guides
from specimen.tuning.holdout import divide
from specimen.tuning.judge import Judge
from specimen.tuning.ledger import Ledger, digest
from specimen.tuning.objective import Objective, check_guides, need_both_classes
from specimen.tuning.report import report_page
from specimen.tuning.results import Tuning
from specimen.tuning.samples import Reader, Sample
from specimen.tuning.search import Searcher, Trial, usual_trials
from specimen.tuning.settings import TRIALS_FILE, TuningSettings
from specimen.tuning.space import spaces
from specimen.tuning.twins import Twins

REPORT_FILE, SCORES_FILE = "report.html", "scores.jsonl"
_TOTAL = 100


class _Meter:
    """Progress in hundredths, phase by phase."""

    def __init__(self, progress: Progress | None) -> None:
        self._progress, self._done, self._end, self._step = progress, 0.0, 0, 0.0

    def phase(self, end: int, steps: float) -> None:
        self._done, self._end, self._step = self._end, end, (end - self._end) / max(steps, 1)
        self.tick(0)

    def tick(self, steps: float = 1) -> None:
        self._done = min(self._done + steps * self._step, self._end)
        if self._progress:
            self._progress(int(self._done), _TOTAL)


def run_tuning(
    samples: Dataset,
    settings: TuningSettings,
    name: str,
    library: Library,
    work: Path,
    progress: Progress | None = None,
    *,
    own_guides: Sequence[Detector] = (),
    report: bool = True,
) -> Tuning:
    """Stores the profile `name`. `progress` cancels by raising; a second call with the same `work` resumes.

    Of the files in `work`, only the report shows samples. `own_guides` follow those that the settings name.
    """
    check_name(name)
    assert settings.template, "without one, see captures.tuner"
    template, guides = (
        open_template(settings.template, library),
        opened([*settings.guides, *own_guides], library),
    )
    objective = Objective.of(guides, settings.ssim_weight, settings.guide_weights, settings.match)
    need_both_classes([item.label for item in samples.items], guides)
    twins, meter = Twins(template, settings.portraits, library, settings.seed), _Meter(progress)
    fonts = twins.renderer.fonts
    fixed = checked(settings.fix, template, fonts, "a fixed parameter")
    work.mkdir(FOLDER, parents=True, exist_ok=True)
    judge = Judge(twins, Ledger(work / SCORES_FILE, settings.max_calls), lambda: meter.tick(0))

    reader = Reader(samples, template, fonts, settings.view)
    places, held_places = divide(samples.items, settings.max_samples, settings.hold_out, settings.seed)
    meter.phase(5, len(places) + len(held_places))
    read = [meter.tick() or sample for sample in reader.read(places + held_places)]  # type: ignore[func-returns-value]
    tuned = [sample for sample in read if sample.number in places or sample.card is None]
    shown, held = [s for s in tuned if s.card is not None], [s for s in read if s not in tuned]
    if not tuned:
        tuned, shown, held = held, held, []
    spaces(
        template, fonts, shown, Fit(parameters=fixed), settings.free, fixed, guides
    )  # refuses a bad one at once
    affordable = _affordable(settings.max_calls, guides, len(shown), len(held))
    check_guides(shown, guides, judge)
    named = guides
    if not named and settings.built_in_guides and settings.trials != 0:
        guides = built_in_guides(shown, template)
        objective = Objective.of(guides, settings.ssim_weight, None, settings.match)

    meter.phase(25 if guides else 60, len(template.spec.fields) + len(tuned))
    fit = direct_fit(tuned, twins, settings, fixed, work, meter.tick)
    remarks, trials, best = [*reader.remarks, *fit.remarks], list[Trial](), None
    figures: dict[str, Agreement | None] = dict.fromkeys(("before", "after", "after_matched"))
    if shown:
        free = spaces(template, fonts, shown, fit, settings.free, fixed, guides)
        count = usual_trials(free) if settings.trials is None else settings.trials
        if count > affordable:
            count = affordable
            remarks.append(f"the budget of {settings.max_calls} calls allows only {count} trials")
        meter.phase(92, count + 1)

        def tried(trial: Trial) -> None:
            trials.append(trial)
            write_whole(work / TRIALS_FILE, "".join(f"{t.model_dump_json()}\n" for t in trials).encode())
            meter.tick(trial.samples / len(shown))

        searcher = Searcher(shown, fit, objective, judge, tried)
        fit, best = searcher.search(free, settings.search, count, settings.seed), searcher.best.number
        meter.phase(99, 3)
        for key, its, matched in (
            ("before", Fit(), False),
            ("after", fit, False),
            ("after_matched", fit, True),
        ):
            if fit.artifacts or not matched:
                figures[key] = agreement(judge.pairs(held or shown, its, matched, guides), guides, matched)
            meter.tick()
    if failed := sum(trial.objective is None for trial in trials):
        remarks.append(f"trials for which a guide gave no score: {failed}")

    references = [guide.reference for guide in named]
    record = {
        "settings": settings.model_dump(mode="json", exclude={"template", "guides"}, exclude_none=True),
        "portraits": twins.renderer.portraits.reference,
        "built_in_guides": [] if named else [guide.name for guide in guides],
        "samples": len(tuned),
        "held_out": len(held),
        "trials": max(len(trials) - 1, 0),
        "best_trial": best,
        **{key: figure and figure.model_dump(mode="json") for key, figure in figures.items()},
    }
    profile = Profile(
        template=template.asset.reference,
        parameters=dict(sorted(fit.parameters.items())),
        artifacts=fit.artifacts,
        forgers=fit.forgers,
        attacks=_mix([*shown, *held]),
        guides=references,
        tuning=record,
    )
    calls = {guide.name: judge.ledger.calls[guide.reference] for guide in named}
    known = {"template": profile.template, "guides": references, "calls": calls, "remarks": remarks}
    result = Tuning.model_validate(record | known | {"profile": name})
    if report:
        (work / REPORT_FILE).touch(mode=0o600)
        page = report_page(result, profile, trials, held or shown, fit, judge, guides)
        (work / REPORT_FILE).write_text(page, encoding="utf-8")
    # Last of all, so that a tuning that is cancelled leaves no profile.
    meter.phase(_TOTAL, 1)
    meter.tick()
    return result.model_copy(update={"profile": store_profile(profile, name, library).asset.reference})


def opened(detectors: Sequence[str | Detector], library: Library) -> list[Detector]:
    found = [open_detector(d, library) if isinstance(d, str) else d for d in detectors]
    names = [detector.name for detector in found]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"the detector {twice[0]} is named twice")
    return found


def direct_fit(
    samples: Sequence[Sample],
    twins: Twins,
    settings: TuningSettings,
    fixed: Choices,
    work: Path,
    tick: Callable[[], None],
) -> Fit:
    """Kept in `work`, under the hash of all that decides it."""
    assets = (
        twins.template.asset.reference,
        twins.renderer.portraits.reference,
        twins.renderer.fonts.references,
    )
    seen = [
        (s.number, s.view, s.attack, s.boxes, s.values, digest(s.item.path.read_bytes())) for s in samples
    ]
    file = work / f"fit-{digest(repr((FORMAT_VERSION, assets, settings.seed, fixed, seen)).encode())}.json"
    if not file.exists():
        write_whole(
            file, fit_directly(samples, twins, fixed, tick).model_dump_json(exclude_none=True).encode()
        )
    return Fit.model_validate_json(file.read_bytes())


def _mix(samples: Sequence[Sample]) -> dict[str, float]:
    counts = Counter("+".join(sample.attack) for sample in samples if sample.attack)
    return {chain: round(count / counts.total(), 4) for chain, count in sorted(counts.items())}


def _affordable(max_calls: int, guides: Sequence[Detector], tuned: int, held: int) -> int:
    """How many trials the budget of a remote guide allows."""
    if not any(guide.remote for guide in guides):
        return 2**31
    # Each sample, the twins of the direct fits, and the twins before and after, both ways.
    needed = 2 * tuned + (4 * held or 2 * tuned)
    if needed > max_calls:
        raise InputError(
            f"these samples need {needed} calls to a remote guide before any trial; raise max_calls"
        )
    return (max_calls - needed) // max(tuned, 1)
