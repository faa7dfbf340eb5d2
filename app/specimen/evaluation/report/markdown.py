"""An evaluation as Markdown, for a pull request or a CI job's summary."""

import re

from specimen.evaluation.report.outline import outline
from specimen.evaluation.results import Evaluation, Extraction

# Besides marks and HTML, this stops bare addresses from becoming links.
_MARKS = re.compile(r"[\\`*_\[\]<>|#~&$@]|:(?=\S)|(?<=www)\.|^[-+]", re.IGNORECASE)


def markdown_report(evaluation: Evaluation | Extraction) -> str:
    parts = []
    for place, section in enumerate(outline(evaluation)):
        parts.append(f"{'###' if place else '##'} {_text(section.title)}")
        parts.append("\n".join(f"- {_text(line)}" for line in section.lines))
        for header, *rows in section.tables:
            lines = [[*map(_text, header)], ["---"] * len(header), *([*map(_text, row)] for row in rows)]
            parts.append("\n".join(f"| {' | '.join(line)} |" for line in lines))
    return "\n\n".join(filter(None, parts)) + "\n"


def _text(text: str) -> str:
    return _MARKS.sub(r"\\\g<0>", " ".join(text.split()))
