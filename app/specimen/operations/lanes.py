"""Which lane a job that uses detectors belongs in."""

from collections.abc import Iterable

from specimen.core.library import Library
from specimen.core.settings import Lane
from specimen.detectors import describe_detector

_NEED_THE_ML_EXTRA = {"trained", "safetensors", "onnx"}


def lane_for(detectors: Iterable[object], library: Library, *, long: bool = False) -> Lane:
    """`detectors` are names. A job is `long` if it may hold its worker for minutes."""
    kinds = {describe_detector(str(name), library).record.kind for name in detectors}
    if kinds & _NEED_THE_ML_EXTRA:
        return "gpu-long" if long or "http" in kinds else "gpu"
    if "http" in kinds:
        return "cpu-vendor"
    return "cpu-long" if long else "cpu"
