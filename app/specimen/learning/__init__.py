"""Trains a generator on a data set. The networks and their losses are in `specimen.learned`."""

from specimen.learning.training import learn

__all__ = ["learn"]
