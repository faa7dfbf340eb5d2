"""Stores, opens and lists the detectors of a library."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from specimen.core.errors import SpecimenError
from specimen.core.extra import require
from specimen.core.library import BASELINE, Asset, Library
from specimen.detectors.interface import Detector, StreamingDetector
from specimen.detectors.record import RECORD_FILE, Record
from specimen.detectors.training_set import TrainingSet

_LOADED = 8
_loading = threading.Lock()


@dataclass(frozen=True)
class Listing:
    name: str
    version: str
    record: Record

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.version}"

    def summary(self) -> dict[str, Any]:
        """The record's keys stand under `record`, and beside the name too."""
        record, steps = self.record, self.record.preprocessing
        what = record.vendor.url if record.vendor else record.arch or record.kind
        if steps:
            size = " of cards up to {} px" if record.kind == "patches" else " at {}×{}"
            what += size.format(*steps.input_size) + ", compression equalised" * bool(steps.resave_quality)
        named = {"name": self.name, "version": self.version, "what": what}
        return (
            named
            | record.model_dump(mode="json", exclude_none=True)
            | {"record": record.model_dump(mode="json")}
        )


def open_detector(reference: str, library: Library) -> Detector:
    """The detector `name` or `name@version`. The last few stay loaded."""
    asset = library.find("detectors", reference)
    with _loading:
        return _open(asset, library)


def describe_detector(reference: str, library: Library) -> Listing:
    """Loads no model, so it needs no extra."""
    asset = library.find("detectors", reference)
    return Listing(asset.name, asset.version, _read_record(asset))


def list_detectors(library: Library) -> list[Listing]:
    names = dict.fromkeys([*library.names("detectors"), BASELINE])
    return [describe_detector(name, library) for name in names]


def store(record: Record, staged: Path, name: str, library: Library, secret: bytes | None = None) -> Asset:
    (staged / RECORD_FILE).write_text(record.model_dump_json(indent=2), encoding="utf-8")
    return library.add("detectors", name, staged, secret=secret)


@lru_cache(maxsize=_LOADED)
def _open(asset: Asset, library: Library) -> Detector:
    detector = _built(asset, library)
    detector.training_set = TrainingSet.load(asset.folder)
    return detector


def _built(asset: Asset, library: Library) -> StreamingDetector:
    record = _read_record(asset)
    if record.kind == "http":
        from specimen.detectors.http.vendor import VendorDetector

        return VendorDetector(asset, record, library)
    if record.kind == "patches":
        from specimen.detectors.patches.detector import PatchDetector

        return PatchDetector(asset, record)
    if record.kind == "onnx":
        require(f"the detector {asset.name}", ("onnxruntime",))
        from specimen.detectors.onnx_detector import OnnxDetector

        return OnnxDetector(asset, record)
    require(f"the detector {asset.name}")
    from specimen.detectors.nets.detector import TorchDetector

    return TorchDetector(asset, record)


def _read_record(asset: Asset) -> Record:
    try:
        return Record.model_validate_json((asset.folder / RECORD_FILE).read_bytes())
    except ValidationError as error:
        raise SpecimenError(
            f"the detector {asset.reference} is damaged, or was stored by a newer Specimen"
        ) from error
