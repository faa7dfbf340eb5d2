"""Where a head on frozen features starts from."""

from collections.abc import Iterable

import numpy as np
import torch

from specimen.core.geometry import Array
from specimen.detectors.nets.network import Classifier

MAX_ROWS = 2000  # the solution's cost is cubic in them
_PENALTIES = 10.0 ** np.arange(-3, 2.5, 0.5)  # for each channel
_LEAST_ERROR = 0.2


def standardise(classifier: Classifier, batches: Iterable[Array]) -> None:
    """Cards of one template differ so little that a head on their raw features would hardly move."""
    count, total, squares = sum((_moments(batch) for batch in batches), np.zeros((3, 1)))
    mean = total / count
    spread = np.sqrt((squares / count - mean**2).clip(0))
    # The floor keeps a channel that never varied in training from deciding alone when it does.
    floor = 0.1 * np.median(spread[spread > 0]) if spread.any() else 1
    classifier.centre.copy_(torch.from_numpy(mean))
    classifier.spread.copy_(torch.from_numpy(spread + floor))


def start_from_ridge(
    classifier: Classifier, training: tuple[Array, Array, Array], validation: tuple[Array, Array, Array]
) -> None:
    """Each part is features, labels and weights; the validation chooses the penalty.

    Faces vary far more than the traces of a forgery. Least squares discounts such directions at once, where
    gradient descent on a few dozen images learns the faces.
    """
    centre, spread = classifier.centre.cpu().numpy(), classifier.spread.cpu().numpy()
    (rows, sign, weight), (held, held_sign, held_weight) = (
        ((features[:, 0].astype(np.float64) - centre) / spread, 2.0 * attack - 1, weights)
        for features, attack, weights in (training, validation)
    )
    middle, root = np.average(rows, axis=0, weights=weight), np.sqrt(weight)
    scaled = (rows - middle) * root[:, None]
    values, vectors = np.linalg.eigh(scaled @ scaled.T)
    shrunk = (vectors.T @ (sign * root))[:, None] / (values[:, None] + _PENALTIES * rows.shape[1])
    solutions = scaled.T @ (vectors @ shrunk)
    errors = np.average(((held - middle) @ solutions - held_sign[:, None]) ** 2, axis=0, weights=held_weight)
    # For two normal classes, 2 / error turns a fit to ±1 into log odds.
    best = solutions[:, errors.argmin()] * 2 / max(errors.min(), _LEAST_ERROR)
    with torch.no_grad():
        classifier.linear.weight.copy_(torch.from_numpy(best))
        classifier.linear.bias.fill_(-float(middle @ best))


def _moments(features: Array) -> Array:
    rows = features.reshape(-1, features.shape[-1]).astype(np.float64)
    return np.array([(rows**power).sum(axis=0) for power in range(3)])
