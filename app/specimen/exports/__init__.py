"""A batch in the formats of other tools."""

from specimen.exports.formats import FORMATS, Exported, export, exporter
from specimen.exports.source import Source

__all__ = ["FORMATS", "Exported", "Source", "export", "exporter"]
