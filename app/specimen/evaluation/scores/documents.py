"""One decision for a document, from the images of its front and its back."""

from dataclasses import replace

import numpy as np

from specimen.core.errors import InputError
from specimen.core.geometry import Array
from specimen.detectors.actions import action_named
from specimen.evaluation.scores.answers import Answers
from specimen.evaluation.scores.inputs import Inputs
from specimen.evaluation.scores.truth import Truth

COLUMN = "document_id"
_GRAVITY = {None: 0, "accept": 1, "retake": 2, "review": 3, "reject": 4}


def per_document(given: Inputs) -> Inputs:
    """A document is an attack if any side is, and is accepted only if every side that was sent is.

    Each keeps the row of an attacked side, so that a report pictures that side. Views stay apart.
    """
    documents = _documents(given.truth)
    rows = _highest(given.truth.attack, documents)
    truth = given.truth.take(rows)
    return replace(
        given,
        truth=replace(truth, columns={name: c for name, c in truth.columns.items() if name != "side"}),
        answers=[_joined(one, documents) for one in given.answers],
        baselines={name: _joined(one, documents) for name, one in given.baselines.items()},
    )


def _documents(truth: Truth) -> Array:
    if (ids := truth.columns.get(COLUMN)) is None or "" in ids.values:
        raise InputError(
            f"{truth.source} does not say which images are of one document; generate the batch with "
            f"--side front --side back, or give every row a {COLUMN}"
        )
    view = truth.columns.get("view")
    codes = ids.codes.astype(np.int64) * len(view.values) + view.codes if view else ids.codes
    return np.unique(codes, return_inverse=True)[1]


def _joined(answers: Answers, documents: Array) -> Answers:
    """A side without a row was not sent by itself, as where a vendor gives one answer for both."""
    gravity = np.where(answers.rows == 0, -np.inf, np.nan_to_num(answers.scores, nan=np.inf))
    joined = answers.take(_highest(gravity, documents))
    if (said := answers.actions) is not None:
        ranks = np.array([_GRAVITY[action_named(text)] for text in said.values])[said.codes]
        joined = replace(joined, actions=said.take(_highest(ranks, documents)))
    if (seconds := answers.seconds) is not None:
        timed = np.bincount(documents, np.isfinite(seconds)) > 0
        joined = replace(
            joined, seconds=np.where(timed, np.bincount(documents, np.nan_to_num(seconds)), np.nan)
        )
    return joined


def _highest(values: Array, documents: Array) -> Array:
    """For each document, the first of its rows with the highest value."""
    order = np.lexsort((-values.astype(float), documents))
    return order[np.unique(documents[order], return_index=True)[1]]
