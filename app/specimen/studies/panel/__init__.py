"""A fixed panel of varied detectors, strong and weak, by which to judge generated documents.

It is a measuring instrument. Nothing in it may be changed to suit generated images, and tuning never uses it.
"""

from specimen.studies.panel.bench import Bench, Scored
from specimen.studies.panel.members import Panel

__all__ = ["Bench", "Panel", "Scored"]
