"""Finds which images are not independent of each other."""

from specimen.core.geometry import Array
from specimen.datasets.people import TIES, Unit, sampling_units, tie
from specimen.evaluation.scores.truth import Truth


def people_of(truth: Truth) -> tuple[Array, Unit]:
    """A number for each image, the same for all that show one person."""
    ties = {
        name: numbers
        for name in TIES
        if (column := truth.columns.get(name)) and (numbers := tie(column.values, column.codes)) is not None
    }
    return sampling_units(len(truth.attack), ties)
