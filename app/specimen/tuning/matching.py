"""How far a guide's scores of twins are from its scores of their samples, class by class.

Both functions take one score for each sample and one for its twin, with NaN for a twin that got none.
`classes` names each sample's: empty for bona fide, and otherwise its attack.
"""

import numpy as np
from scipy.special import logit

from specimen.core.geometry import Array
from specimen.evaluation.statistics.metrics import measure

_SURE = 1e-9
_BANDWIDTH = 0.1


def mismatch(samples: Array, twins: Array, classes: Array) -> float:
    """From 0 to 1: the earth mover's distance in each class, with scores as ranks among the samples'.

    Ranks serve any vendor's scale. Forged twins are measured from the bona fide twins: where a legend raises
    every twin's score, a forgery must not make up for it by being subtler.
    """
    if np.nanmin([samples, twins]) >= 0 and np.nanmax([samples, twins]) <= 1:
        samples, twins = (logit(scores.clip(_SURE, 1 - _SURE)) for scores in (samples, twins))
    genuine, answered = classes == "", ~np.isnan(twins)
    if (genuine & answered).any():
        twins = np.where(genuine, twins, twins - np.nanmedian(twins[genuine]) + np.median(samples[genuine]))
    width = _BANDWIDTH * float(samples.std()) + _SURE

    def ranks(scores: Array) -> Array:
        """Smooth, so that a twin beyond all samples is still drawn towards them."""
        return np.arctan((np.sort(scores)[:, None] - samples) / width).mean(axis=1) / np.pi

    gaps = [
        np.abs(ranks(twins[own]) - ranks(samples[own])).sum()
        for own in (answered & (classes == name) for name in np.unique(classes))
    ]
    return float((sum(gaps) + (~answered).sum()) / len(samples))


def shortfall(samples: Array, twins: Array, classes: Array) -> float:
    """How much harder the forged twins are to detect than the forged samples, in AUC; 0 if they are not."""
    genuine, lost = classes == "", 0.0
    for name in np.unique(classes[~genuine]) if genuine.any() else ():
        both = genuine | (classes == name)
        own, made = (measure(scores[both], ~genuine[both]).auc for scores in (samples, twins))
        lost += max(0, own - made) * float(np.mean(classes[~genuine] == name))
    return lost
