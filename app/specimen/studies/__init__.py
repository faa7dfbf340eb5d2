"""Experiments that say what tuning and synthetic data are worth, on the user's own data."""

from specimen.studies.augmentation import augmentation
from specimen.studies.consistency import consistency
from specimen.studies.table import Study
from specimen.studies.utility import utility
from specimen.studies.validity import validity

__all__ = ["Study", "augmentation", "consistency", "utility", "validity"]
