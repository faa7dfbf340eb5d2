"""An evaluation as text for a terminal."""

from specimen.evaluation.report.outline import outline
from specimen.evaluation.results import Evaluation


def summary(evaluation: Evaluation) -> str:
    parts = []
    for section in outline(evaluation):
        parts.append("\n  ".join([section.title, *section.lines]))
        parts += ("  " + _table(rows).replace("\n", "\n  ") for rows in section.tables)
    return "\n\n".join(parts)


def _table(lines: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
