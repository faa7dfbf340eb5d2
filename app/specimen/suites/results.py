"""What a benchmark gives."""

import logging
from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import BaseModel, Field

from specimen.evaluation.audit import Audit
from specimen.evaluation.results import Evaluation


class SuiteUsed(BaseModel):
    name: str
    version: int
    about: str
    images: int
    fingerprint: str = Field(
        description="Of the images and their labels; results compare only if it is equal"
    )
    reference: str = Field(description="What the library keeps the images under")
    choices: str = Field(description="A digest of the user's own file, seed, templates and so on")
    remarks: list[str]


class Run(BaseModel):
    """One detector's part in a benchmark."""

    name: str
    reference: str
    scores: str = Field(pattern=r"^scores-[A-Za-z0-9_-]{1,100}\.csv$", description="Its file in the folder")
    calls: int | None = Field(
        description="The images sent to a vendor in this run; null for a local detector"
    )
    stopped: str | None = Field(description="Why it did not get to the end, and so is not judged")


class Benchmark(Evaluation):
    suite: SuiteUsed
    audit: Audit
    runs: list[Run]
    folder: str | None = Field(None, description="The suite's images, as a batch; null on a service")


class Estimate(BaseModel):
    """What a benchmark would do."""

    dry_run: Literal[True] = True
    suite: str
    images: int
    kept: bool = Field(description="The images are made already")
    calls: dict[str, int] = Field(description="For each vendor, the most calls, not counting retries")
    remarks: list[str]


def calls_in_words(calls: Mapping[str, int]) -> list[str]:
    return [f"{name} will be called up to {count:,} times." for name, count in calls.items()]


def announce(calls: Mapping[str, int], remarks: Sequence[str] = ()) -> None:
    """Before the work begins. Unless a program has set up logging, this goes to standard error."""
    for notice in (*remarks, *calls_in_words(calls)):
        logging.getLogger("specimen").warning("%s", notice)
