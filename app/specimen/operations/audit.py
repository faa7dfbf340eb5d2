"""`specimen audit`."""

from typing import ClassVar

from pydantic import Field

from specimen.core.terminal import notes, table
from specimen.datasets.model import left_out_lines
from specimen.evaluation.audit import Audit, audit
from specimen.operations.fields import DATA, Data
from specimen.operations.operation import Context, Operation


class AuditData(Operation[Audit]):
    data: Data = Field(description=DATA)

    arguments = ("data",)
    examples: ClassVar = {"Uploaded data": {"data": "samples"}}

    def run(self, context: Context) -> Audit:
        return audit(self.data, progress=context.progress)

    def summary(self, result: Audit) -> str:
        rows = [
            (
                one.probe,
                f"{one.auc:.2f} ({one.interval[0]:.2f}–{one.interval[1]:.2f})" if one.interval else "",
                "LEAK" if one.verdict == "leak" else one.verdict,
                one.text,
            )
            for one in result.probes
        ]
        lines = [
            result.verdict,
            f"Bona fide: {result.bona_fide:,}. Attacks: {result.attacks:,}. People: {result.people:,}.",
            "",
            table(("Probe", "AUC (95%)", "Verdict", ""), rows),
            *([""] if result.leaks or result.remarks else []),
        ]
        for leak in result.leaks:
            lines += [
                f"{leak.probe}: {leak.advice}",
                *(f"  {one} and {other}" for one, other in leak.examples),
            ]
        return "\n".join(lines + notes(result.remarks) + left_out_lines(result.left_out))
