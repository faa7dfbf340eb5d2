"""Finds which images are not independent of each other."""

from typing import Literal

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from specimen.core.geometry import Array
from specimen.evaluation.scores.columns import Column
from specimen.evaluation.scores.truth import Truth

Unit = Literal["person", "portrait", "image"]


def people_of(truth: Truth) -> tuple[Array, Unit]:
    """A number for each image, the same for all that a subject, a pair or a portrait ties together."""
    ties = {
        name: _numbered(column)
        for name in ("subject", "pair", "portrait")
        if (column := truth.columns.get(name)) and any(column.values)
    }
    if not ties:
        return np.arange(len(truth.attack)), "image"
    coarsest = min(ties, key=lambda name: int(ties[name].max()))
    people = ties[coarsest]
    joined = people
    for other in ties.values():
        if other is not people:
            joined = _joined(joined, other)
    # Matched sets over a few portraits can chain everyone into one group, which would leave nothing to draw.
    if 2 * (joined.max() + 1) > people.max() + 1:
        people = joined
    return people, "portrait" if coarsest == "portrait" else "person"


def _numbered(column: Column) -> Array:
    """An image with an empty cell stands alone."""
    codes = column.codes.astype(int)
    if "" in column.values:
        empty = column.values.index("")
        alone = codes == empty
        codes -= codes > empty
        codes[alone] = len(column.values) - 1 + np.arange(alone.sum())
    return codes


def _joined(first: Array, second: Array) -> Array:
    size = int(first.max() + second.max()) + 2
    links = coo_array((np.ones(len(first), bool), (first, second + first.max() + 1)), shape=(size, size))
    return connected_components(links, directed=False)[1][first].astype(int)
