"""An evaluation as text for a terminal."""

from textwrap import indent

from specimen.core.terminal import table
from specimen.evaluation.report.outline import outline
from specimen.evaluation.results import Evaluation, Extraction


def summary(evaluation: Evaluation | Extraction) -> str:
    parts = []
    for section in outline(evaluation):
        parts.append("\n  ".join([section.title, *section.lines]))
        parts += (indent(table(header, rows), "  ") for header, *rows in section.tables)
    return "\n\n".join(parts)
