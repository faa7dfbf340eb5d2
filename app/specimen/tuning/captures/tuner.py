"""From real captures of both classes to a profile that applies to any template."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from specimen.core.errors import InputError
from specimen.core.files import write_whole
from specimen.core.library import Library, check_name
from specimen.core.pages import picture_uri, render_page
from specimen.core.permissions import FOLDER, write_private
from specimen.core.progress import Progress
from specimen.datasets import Dataset
from specimen.detectors import Detector, verdict_threshold
from specimen.detectors.transforms import decode
from specimen.plan.profile import Profile, store_profile
from specimen.template.fonts import open_fonts
from specimen.tuning.captures.samples import KINDS, PATCHES_A_PHOTO, Capture, our_captures, read_captures
from specimen.tuning.captures.search import CaptureSearch, Classes, disagreement, likeness, observe
from specimen.tuning.captures.space import capture_spaces
from specimen.tuning.captures.traits import built_in_guide
from specimen.tuning.choices import Parameters, checked
from specimen.tuning.ledger import Ledger
from specimen.tuning.objective import Objective, check_verdicts
from specimen.tuning.profiles import template_of
from specimen.tuning.results import CaptureAgreement, Tuning
from specimen.tuning.search import Trial, usual_trials
from specimen.tuning.settings import TRIALS_FILE, TuningSettings
from specimen.tuning.tuner import REPORT_FILE, SCORES_FILE, opened

_SHOWN, _SHOWN_WIDTH = 8, 192
_LEAST_PHOTOS = 3


def tune_captures(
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
    """As `run_tuning`, for settings that name no template."""
    check_name(name)
    fixed, named = _fixed(settings, library), opened([*settings.guides, *own_guides], library)
    objective = Objective.of(named, settings.ssim_weight, settings.guide_weights, settings.match)
    tuned, held, form = read_captures(samples, settings.max_samples, settings.hold_out, settings.seed)
    kinds = sorted({one.attack for one in tuned})
    held = held if {one.attack for one in held} == set(kinds) else []
    spaces = capture_spaces(kinds, settings.free, fixed)
    photos = max(_LEAST_PHOTOS, min(settings.max_samples, len(tuned)))
    count = usual_trials(list(spaces.values())) if settings.trials is None else settings.trials
    remarks = list(samples.remarks)
    if any(guide.remote for guide in named):
        each = photos * (PATCHES_A_PHOTO if form.is_patch else 1)
        if (needed := len(tuned) + len(held) + 4 * len(kinds) * each) > settings.max_calls:
            raise InputError(
                f"these samples need {needed} calls to a remote guide before any trial; "
                "raise max_calls, or lower max_samples"
            )
        if count > (affordable := (settings.max_calls - needed) // each):
            count = affordable
            remarks.append(f"the budget of {settings.max_calls} calls allows only {count} trials")
    work.mkdir(FOLDER, parents=True, exist_ok=True)
    ledger, trials = Ledger(work / SCORES_FILE, settings.max_calls), list[Trial]()

    def tick(done: float) -> None:
        if progress:
            progress(int(min(done, 99)), 100)

    def make(kind: str, changes: Parameters, share: float, seed: int = settings.seed) -> Iterator[Capture]:
        asked = max(1, round(photos * share)), fixed | changes, form, settings.portraits, seed, library
        for capture in our_captures(kind, *asked):
            tick(90 * len(trials) / (count + 2 * len(kinds)))
            yield capture

    def tried(trial: Trial) -> None:
        trials.append(trial)
        write_whole(work / TRIALS_FILE, "".join(f"{one.model_dump_json()}\n" for one in trials).encode())

    def classes(captures: Sequence[Capture], guides: Sequence[Detector]) -> Classes:
        return {k: observe((one for one in captures if one.attack == k), guides, ledger) for k in kinds}

    guides = named
    for guide in sorted(named, key=lambda one: one.remote):  # a local refusal spares the vendors
        scored = [
            (k, score) for k, seen in classes(tuned, [guide]).items() for score in seen.scores[guide.name]
        ]
        check_verdicts(guide, ["attack" if k else "bona_fide" for k, _ in scored], [s for _, s in scored])
    if not named and settings.built_in_guides:
        traits = {kind: seen.traits for kind, seen in classes(tuned, []).items()}
        attack = np.concatenate([np.full(len(rows), bool(kind)) for kind, rows in traits.items()])
        guides = built_in_guide(np.vstack(list(traits.values())), attack)
        objective = Objective.of(guides, settings.ssim_weight, None, settings.match)
        ledger = Ledger()  # its scores hold for these samples alone
    search = CaptureSearch(classes(tuned, guides), make, objective, ledger, tried)
    search.search(spaces, settings.search, count, photos, settings.seed)
    changes: Parameters = search.best.changes
    if count and not changes:
        remarks.append("no trial agreed with the samples better than the defaults do")

    # Measured on fresh photos, since the search has fitted itself to the chance in its own.
    real, fresh = classes(held or tuned, guides), partial(make, share=1, seed=settings.seed + 1)
    figures = {"real": _agreement(real, real, guides)}
    for key, its in (("before", Parameters()), ("after", changes)):
        ours = {kind: observe(fresh(kind, its), guides, ledger) for kind in kinds}
        figures[key] = _agreement(real, ours, guides)
    record = {
        "settings": settings.model_dump(mode="json", exclude={"template", "guides"}, exclude_none=True),
        "built_in_guides": [] if named else [guide.name for guide in guides],
        "samples": len(tuned),
        "held_out": len(held),
        "trials": len(trials) - 1,
        "best_trial": search.best.number,
        "captures": {key: one.model_dump(mode="json") for key, one in figures.items()},
    }
    attacks = [one.attack for one in (*tuned, *held) if one.attack]
    profile = Profile(
        parameters=dict(sorted((form.parameters | fixed | changes).items())),
        attacks={kind: round(attacks.count(kind) / len(attacks), 4) for kind in kinds if kind},
        guides=[guide.reference for guide in named],
        tuning=record,
    )
    calls = {guide.name: ledger.calls[guide.reference] for guide in named}
    known = dict.fromkeys(("before", "after", "after_matched")) | {"profile": name}
    known |= {"guides": profile.guides, "calls": calls, "remarks": remarks}
    result = Tuning.model_validate(record | known)
    if report:
        rows = {}
        for kind in kinds:
            rows[f"Real {kind or 'bona fide'}"] = _pictures(one for one in tuned if one.attack == kind)
            rows[f"Tuned {kind or 'bona fide'}"] = _pictures(fresh(kind, changes))
        parameters = profile.model_dump(mode="json", exclude_defaults=True).get("parameters", {})
        page = render_page(
            "specimen.tuning", "captures.html", result=result, rows=rows, parameters=parameters
        )
        write_private(work / REPORT_FILE, page.encode())
    if progress:  # last of all, so that a tuning that is cancelled leaves no profile
        progress(100, 100)
    return result.model_copy(update={"profile": store_profile(profile, name, library).asset.reference})


def _fixed(settings: TuningSettings, library: Library) -> Parameters:
    """The fixed parameters, once it is clear that every setting applies to captures."""
    if settings.view not in (None, "mobile") or settings.match != "scores" or any(settings.free.values()):
        raise InputError(
            "without a template, the samples are phone photos, scores are matched, and a free parameter "
            "takes no values; leave out view, match and those values, or name the template"
        )
    for key in settings.fix:
        if key.partition(".")[0] not in ("mobile", "file", *KINDS):
            raise InputError(
                f"{key[:80]} is no parameter of the camera, a screen or a print; name a template"
            )
    return checked(settings.fix, template_of(Profile(), library), open_fonts(library), "a fixed parameter")


def _agreement(real: Classes, ours: Classes, guides: Sequence[Detector]) -> CaptureAgreement:
    apart, flagged = {}, {}
    for guide in guides:
        scores = {kind: seen.scores[guide.name] for kind, seen in ours.items()}
        if np.isfinite(gap := disagreement(real, ours, guide.name)[0]):
            threshold = verdict_threshold(guide, np.concatenate(list(scores.values())))
            apart[guide.name] = gap
            flagged[guide.name] = {k or "none": float((one >= threshold).mean()) for k, one in scores.items()}
    return CaptureAgreement(likeness=likeness(real, ours), mismatch=apart, flagged=flagged)


def _pictures(captures: Iterator[Capture]) -> list[str]:
    shown = (decode(one.file) for one in islice(captures, _SHOWN))
    return [picture_uri(pixels, _SHOWN_WIDTH) for pixels in shown if pixels is not None]
