"""The error rates to expect on real documents, at the evaluation's threshold."""

from collections.abc import Callable
from functools import partial

import numpy as np

from specimen.core.geometry import Array
from specimen.datasets.model import UNKNOWN
from specimen.evaluation.results import Expected, Forecast
from specimen.evaluation.scores.real import RealScores
from specimen.evaluation.scores.truth import Truth
from specimen.evaluation.statistics.clusters import people_of
from specimen.evaluation.statistics.performance import Judged
from specimen.evaluation.statistics.transfer import (
    Estimate,
    NoForecastError,
    Sampled,
    expected_apcer,
    expected_bpcer,
)


def forecast_of(judged: Judged, truth: Truth, people: Array, real: RealScores, seed: int) -> Forecast | str:
    """Or why none can be given. As in the standard's rates, an image without a score is left out."""
    if (threshold := judged.threshold) is None or judged.performance.silent:
        return "it gave too few scores"
    ours = partial(_sampled, judged.answers.scores, people)
    theirs = partial(_sampled, real.scores, people_of(real.truth)[0])
    genuine, real_genuine = ours(~truth.attack), theirs(~real.truth.attack)
    kinds, real_kinds = truth.of_each_kind(), real.truth.of_each_kind()
    if len(kinds) == 1 and UNKNOWN in (*kinds, *real_kinds):  # then nothing says that they differ
        real_kinds = dict.fromkeys(kinds, real.truth.attack)
    reasons: list[str] = []

    def attempt(estimate: Callable[[], Estimate], count: int) -> Expected | None:
        try:
            found = estimate()
        except NoForecastError as error:
            reasons.append(str(error))
            return None
        return Expected(rate=found.rate, interval=found.interval, real_images=count)

    def apcer(rows: Array, real_rows: Array) -> Expected | None:
        known = theirs(real_rows)
        estimate = partial(expected_apcer, genuine, ours(rows), real_genuine, known, threshold, seed)
        return attempt(estimate, len(known.scores))

    bpcer = attempt(partial(expected_bpcer, real_genuine, threshold), len(real_genuine.scores))
    none = np.zeros(0, int)
    each = {
        kind: apcer(kinds.get(kind, truth.attack), real_kinds.get(kind, none))
        for kind in sorted({*kinds, *real_kinds})
    }
    given = {kind: one for kind, one in each.items() if one}
    if not bpcer and not given:
        return reasons[0]
    worst = max(given, key=lambda kind: given[kind].rate) if given and len(given) == len(each) else None
    lows, highs = np.transpose([one.interval for one in given.values()]).reshape(2, -1)
    return Forecast(
        bpcer=bpcer.rate if bpcer else None,
        apcer=given[worst].rate if worst else None,
        intervals={
            "bpcer": bpcer.interval if bpcer else None,
            "apcer": (lows.max(), highs.max()) if worst else None,
        },
        worst_kind=worst,
        kinds=each,
        pooled=apcer(truth.attack, real.truth.attack) if len(each) > 1 else next(iter(given.values()), None),
        real_bona_fide=len(real_genuine.scores),
        real_attacks=len(theirs(real.truth.attack).scores),
        reasons=list(dict.fromkeys(reasons)),
    )


def _sampled(scores: Array, people: Array, rows: Array) -> Sampled:
    answered = ~np.isnan(scores[rows])
    return Sampled(scores[rows][answered], len(np.unique(people[rows][answered])))
