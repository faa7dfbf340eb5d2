"""A batch in the formats of other tools."""

from specimen.exports.formats import FORMATS, Exported, export, exporter
from specimen.exports.source import BatchReader

__all__ = ["FORMATS", "BatchReader", "Exported", "export", "exporter"]
