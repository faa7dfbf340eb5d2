"""A fixed panel of varied detectors, strong and weak, by which to judge generated documents.

It is a measuring instrument. Nothing in it may be changed to suit generated images, and tuning never uses it.
"""

from specimen.studies.panel.features import Features, Observer
from specimen.studies.panel.members import MEMBERS, Example, Panel

__all__ = ["MEMBERS", "Example", "Features", "Observer", "Panel"]
