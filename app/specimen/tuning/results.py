"""What a tuning and a measurement give. None of it shows a sample."""

from pydantic import BaseModel, Field

from specimen.tuning.agreement import Agreement


class Tuning(BaseModel):
    profile: str = Field(description="Its name and version")
    template: str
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
    remarks: list[str]


class Consistency(Agreement):
    profile: str
    template: str
    guides: list[str] = Field(description="Agreement with these was tuned for, so it says less")
    other: Agreement | None = Field(description="With match_artifacts the other way, where that differs")
    before: Agreement | None = Field(description="The untuned template, if asked for")
    remarks: list[str]
