"""Detectors: trained here, brought as weights, or reached over HTTP. Importing this never imports torch."""

from specimen.detectors.callables import from_callable
from specimen.detectors.catalogue import Listing, describe_detector, list_detectors, open_detector
from specimen.detectors.external import add_onnx, add_url, add_weights
from specimen.detectors.faults import VendorError
from specimen.detectors.interface import Detector, Outcome, Probe, verdict_threshold
from specimen.detectors.record import Preprocessing, Record
from specimen.detectors.scorer import probe_of, score_items
from specimen.detectors.scores_file import write_scores
from specimen.detectors.settings import TrainingSettings
from specimen.detectors.train import train

__all__ = [
    "Detector",
    "Listing",
    "Outcome",
    "Preprocessing",
    "Probe",
    "Record",
    "TrainingSettings",
    "VendorError",
    "add_onnx",
    "add_url",
    "add_weights",
    "describe_detector",
    "from_callable",
    "list_detectors",
    "open_detector",
    "probe_of",
    "score_items",
    "train",
    "verdict_threshold",
    "write_scores",
]
