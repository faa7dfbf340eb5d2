"""What an audit finds. It names files, but shows no subject and nothing from a header or a document."""

from typing import Literal, TypeAlias

from pydantic import BaseModel, Field

from specimen.datasets import LeftOut

Verdict: TypeAlias = Literal["leak", "clear", "undecided", "physical", "skipped"]


class ProbeResult(BaseModel):
    probe: str
    verdict: Verdict
    text: str = Field(description="The verdict in plain words")
    auc: float | None = Field(None, description="Cross-validated; null for a probe that counts")
    interval: tuple[float, float] | None = Field(None, description="Approximate 95% interval of the AUC")
    p: float | None = Field(None, description="Corrected for all the comparisons of the audit")
    attack: str | None = Field(None, description="The kind that the figures are for; null for all that count")
    count: int | None = Field(None, description="Repeated images; or shared people, portraits and scenes")
    examples: list[tuple[str, str]] = Field([], description="Some pairs of the files concerned")
    advice: str | None = Field(None, description="How to remove a leak")


class Audit(BaseModel):
    format_version: int = 1
    verdict: str
    leaks: list[ProbeResult] = Field(description="The probes that found a leak; empty when the set is clean")
    probes: list[ProbeResult]
    images: int
    bona_fide: int
    attacks: int
    people: int = Field(description="Images of one person or pair count once, as do copies of one image")
    remarks: list[str]
    left_out: list[LeftOut] = Field([], description="The files that went unchecked, and why")
