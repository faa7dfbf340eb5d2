"""What a detector would mean in operation: its four outcomes, its latency, and the cost of its checks."""

from typing import get_args

import numpy as np

from specimen.core.geometry import Array
from specimen.detectors.actions import Action, action_named
from specimen.evaluation.options import Options
from specimen.evaluation.results import Cost, Latency, Outcomes, Rate
from specimen.evaluation.statistics.bootstrap import Draws, Resampler
from specimen.evaluation.statistics.performance import Judged

ACTIONS: tuple[Action, ...] = get_args(Action)
_CHECKS = 1000


def operate(one: Judged, attack: Array, resampler: Resampler, options: Options) -> None:
    """Adds each of the three to the detector's figures, where its answers or the options allow."""
    answers, result = one.answers, one.performance
    if answers.seconds is not None and len(timed := answers.seconds[np.isfinite(answers.seconds)]):
        median, slow, slowest = np.quantile(timed, (0.5, 0.95, 0.99)).tolist()
        result.latency = Latency(median=median, p95=slow, p99=slowest, images=len(timed))
    if answers.actions is None and not options.prices:
        return
    taken, classes = (
        _actions(one, attack),
        {"bona_fide": np.flatnonzero(~attack), "attack": np.flatnonzero(attack)},
    )
    shares: dict[str, dict[str, Rate]] = {
        name: {action: resampler.share(rows, taken == code) for code, action in enumerate(ACTIONS)}
        for name, rows in classes.items()
        if len(rows)
    }
    result.outcomes = Outcomes(**shares)
    if options.fraud_rate is None or len(shares) < 2:
        return
    prices, fraud = options.prices, options.fraud_rate
    terms = [
        ("fraud", "attack", "accept", fraud),
        ("rejection", "bona_fide", "reject", 1 - fraud),
        *(
            (a, c, a, w)
            for a in ("review", "retake")
            for c, w in (("attack", fraud), ("bona_fide", 1 - fraud))
        ),
    ]
    parts = {"check": _CHECKS * prices.get(f"check:{result.name}", prices.get("check", 0))}
    fixed, weights, draws = parts["check"], [], []
    for price, name, action, share in terms:
        weights.append(_CHECKS * share * prices.get(price, 0))
        parts[price] = parts.get(price, 0) + weights[-1] * shares[name][action].rate
        draws.append(resampler.rates(classes[name], taken == ACTIONS.index(action), attack=name == "attack"))
    total = sum(parts.values())
    drawn = Draws.combined(lambda *rates: fixed + np.tensordot(weights, rates, 1), *draws)
    low, high = (np.quantile(ends, tail) for ends, tail in ((drawn.low, 0.025), (drawn.high, 0.975)))
    result.cost = Cost(
        per_1000=total, interval=(min(low, total), max(high, total)), parts=parts, fraud_rate=fraud
    )


def _actions(one: Judged, attack: Array) -> Array:
    """What the detector said, where it did. Else the threshold decides, and no answer is a rejection."""
    taken = np.where(one.wrong == attack, ACTIONS.index("accept"), ACTIONS.index("reject"))
    if (said := one.answers.actions) is None:
        return taken
    codes = np.array(
        [ACTIONS.index(action) if (action := action_named(text)) else -1 for text in said.values]
    )
    return np.where(codes[said.codes] >= 0, codes[said.codes], taken)
