"""What a tuning and a measurement give. None of it shows a sample."""

from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel, Field

from specimen.tuning.agreement import Agreement


class CaptureAgreement(BaseModel):
    """Of a set of captures with the real ones. Each dictionary is by guide."""

    likeness: float = Field(description="From 0 to 1: how alike their grain, sharpness, grids and tones are")
    mismatch: dict[str, float] = Field(description="From 0 to 1: how far apart their scores are")
    flagged: dict[str, dict[str, float]] = Field(description="By attack kind, the share called attacks")


class Tuning(BaseModel):
    profile: str = Field(description="Its name and version")
    template: str | None = Field(None, description="Null for a profile of captures, which suits any")
    guides: list[str]
    built_in_guides: list[str] = Field([], description="Those that guided, where no guide was named")
    samples: int = Field(description="Tuned on")
    held_out: int = Field(description="If 0, the figures are of the samples tuned on, and flatter")
    trials: int
    best_trial: int | None = Field(description="0 is the direct fits alone")
    calls: dict[str, int] = Field(description="Images sent to each guide")
    before: Agreement | None = Field(description="The untuned template. Null if no sample shows the template")
    after: Agreement | None = Field(description="As batches are made by default: one compression for all")
    after_matched: Agreement | None = Field(description="With match_artifacts, where the classes differ")
    captures: dict[Literal["real", "before", "after"], CaptureAgreement] = Field(
        {}, description="Without a template: the real captures, and ours untuned and tuned"
    )
    remarks: list[str]

    def capture_rows(self) -> Iterator[tuple[str, list[str]]]:
        """For a table with a column for each of `captures`."""
        columns = list(self.captures.values())
        yield "likeness", [f"{one.likeness:.3f}" for one in columns]
        for guide in (name for name in columns[0].flagged if all(name in one.flagged for one in columns)):
            yield f"{guide} mismatch", [f"{one.mismatch[guide]:.3f}" for one in columns]
            for kind in columns[0].flagged[guide]:
                title = f"{guide} flags, of {'bona fide' if kind == 'none' else kind}"
                yield title, [f"{one.flagged[guide][kind]:.1%}" for one in columns]


class Consistency(Agreement):
    profile: str
    template: str
    guides: list[str] = Field(description="Agreement with these was tuned for, so it says less")
    other: Agreement | None = Field(description="With match_artifacts the other way, where that differs")
    before: Agreement | None = Field(description="The untuned template, if asked for")
    remarks: list[str]
