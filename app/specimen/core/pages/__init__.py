"""The shell of a self-contained HTML report: no script, and nothing to fetch."""

from specimen.core.pages.figures import PALETTE, Chart, chart, picture_uri
from specimen.core.pages.page import percent, render_page

__all__ = ["PALETTE", "Chart", "chart", "percent", "picture_uri", "render_page"]
