"""Reads how the samples were compressed from their files."""

import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
from PIL import JpegImagePlugin

from specimen.capture.image_file import STANDARD, FileParameters
from specimen.core.images import jpeg_settings, open_image
from specimen.plan.profile import Label
from specimen.tuning.choices import Parameters
from specimen.tuning.fits.spread import shares_of
from specimen.tuning.samples import Sample


def compression_of(file: bytes) -> FileParameters:
    with open_image(io.BytesIO(file)) as image:
        if not isinstance(image, JpegImagePlugin.JpegImageFile):
            return FileParameters("png", 100, "4:4:4", STANDARD)
        quality, subsampling, steps = jpeg_settings(image)
    tables = " ".join(map(str, steps)) if steps else STANDARD
    return FileParameters("jpeg", max(quality, 20), subsampling or "4:2:0", tables)


def file_parameters(view: str, files: Sequence[FileParameters]) -> Parameters:
    jpegs = [asdict(file) for file in files if file.format == "jpeg"]
    found = {"format": shares_of([file.format for file in files])}
    if jpegs:
        found |= {
            name: shares_of([jpeg[name] for jpeg in jpegs]) for name in ("quality", "subsampling", "tables")
        }
    return {f"file.{view}.{name}": choice for name, choice in found.items()}


def fit_compression(samples: Sequence[Sample]) -> tuple[Parameters, dict[Label, Parameters]]:
    """What every class gets; and each class's own, in the views where they differ."""
    shared: Parameters = {}
    artifacts: dict[Label, Parameters] = {}
    for view in dict.fromkeys(sample.view for sample in samples):
        files: dict[Label, list[FileParameters]] = {}
        for sample in samples:
            if sample.view == view:
                files.setdefault(sample.label, []).append(compression_of(sample.item.path.read_bytes()))
        if len(files) == 2 and _differ(*files.values()):
            shared |= file_parameters(view, files["bona_fide"])
            for label, own in files.items():
                artifacts.setdefault(label, {}).update(file_parameters(view, own))
        else:
            shared |= file_parameters(view, [file for own in files.values() for file in own])
    return shared, artifacts


def _differ(first: Sequence[FileParameters], second: Sequence[FileParameters]) -> bool:
    """In the usual format or subsampling, or in the middle two thirds of their qualities."""
    kinds = [
        Counter((f.format, f.subsampling) for f in files).most_common(1)[0][0] for files in (first, second)
    ]
    lows, highs = zip(
        *(np.percentile([f.quality for f in files], (16, 84)) for files in (first, second)), strict=True
    )
    tables = [{file.tables for file in files} for files in (first, second)]
    return kinds[0] != kinds[1] or max(lows) > min(highs) or not tables[0] & tables[1]
