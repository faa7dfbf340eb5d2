"""Trains a generator on a data set. The networks and their losses are in `specimen.generators`."""

from specimen.learning.trainer import learn

__all__ = ["learn"]
